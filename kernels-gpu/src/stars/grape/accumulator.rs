//! What a thread of a force kernel keeps for each of its sinks.

use super::force::ForceArgs;
use super::partial::{Closest, Partial, Ranked};
use crate::real::Scalar;
use crate::stars::gravity::{Body, Field, Frame, Pair, Precision, distance_squared, only_if, rounded};
use crate::unroll;
use crate::vector::vector;

/// A body as the terms of precision `P` take it.
#[inline(always)]
pub(super) fn working<P: Precision, const R: usize>(body: &Body<f64, R>, frame: &Frame) -> Body<P::Term, R> {
    if P::ROUNDED {
        return rounded(body, frame);
    }
    let same = |of: [f64; 3]| vector(|axis| P::Term::round_from(of[axis]));
    let position = same(body.position);
    let mut rates = [position; R];
    unroll!(for level in 0..R {
        rates[level] = same(body.rates[level]);
    });
    Body { position, position_low: position, mass: P::Term::round_from(body.mass), rates }
}

/// One sink's progress through the sources.
#[derive(Clone, Copy)]
pub(super) struct Accumulator<T, const R: usize> {
    body: Body<T, R>,
    pub id: u32,
    /// The sum over the present tile, and that over those before.
    recent: Field<T, R>,
    earlier: Field<f64, R>,
    /// As in [`Closest`].
    remoteness: T,
    start: u32,
    runner_up: T,
}

impl<T: Ranked, const R: usize> Accumulator<T, R> {
    #[inline(always)]
    pub fn new<P: Precision<Term = T>>(args: &ForceArgs, index: u32) -> Self {
        let sink = args.scene.sink::<R>(index);
        let far = T::round_from(f64::INFINITY);
        Self {
            body: working::<P, R>(&sink.body(), &args.frame),
            id: sink.id,
            recent: Field::splat(T::ZERO),
            earlier: Field::splat(0.0),
            remoteness: far,
            start: 0,
            runner_up: far,
        }
    }

    /// Adds the pull of a source, and returns its remoteness.
    #[inline(always)]
    pub fn add_source<P: Precision<Term = T>>(
        &mut self,
        source: &Body<T, R>,
        is_other: bool,
        softening_squared: T,
    ) -> T {
        let mut remoteness = T::ZERO;
        let pair = Pair::between::<P>(&self.body, source, softening_squared, |inverse| {
            if P::ROUNDED {
                remoteness = -only_if(is_other, inverse);
                return only_if(is_other, inverse);
            }
            let exact = |body: &Body<T, R>| vector(|axis| body.position[axis].into());
            let squared = distance_squared(exact(&self.body), exact(source));
            remoteness = T::round_from(if is_other { squared } else { f64::INFINITY });
            // Order 2 has no ids, and knows the sink itself only by its position.
            let is_itself = R == 0 && squared + softening_squared.into() == 0.0;
            only_if(is_other & !is_itself & (source.mass != T::ZERO), inverse)
        });
        self.recent.add(&pair, source.mass);
        remoteness
    }

    #[inline(always)]
    pub fn rank(&mut self, remoteness: T, start: u32) {
        self.runner_up = self.runner_up.least(self.remoteness.most(remoteness));
        self.start = if remoteness < self.remoteness { start } else { self.start };
        self.remoteness = self.remoteness.least(remoteness);
    }

    #[inline(always)]
    pub fn flush(&mut self) {
        unroll!(for number in 0..(Field::<T, R>::COMPONENTS) {
            *self.earlier.component(number) += (*self.recent.component(number)).into();
        });
        self.recent = Field::splat(T::ZERO);
    }

    #[inline(always)]
    pub fn partial(&self) -> Partial<R> {
        let remoteness = self.remoteness.into();
        let runner_up = self.runner_up.into() as f32;
        Partial { field: self.earlier, closest: Closest { remoteness, start: self.start, runner_up } }
    }
}
