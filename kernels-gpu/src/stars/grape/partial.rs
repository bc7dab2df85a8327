//! What one sink has gathered from some of the sources, and how two such parts are joined.

use bytemuck::{Pod, Zeroable, cast};

use super::records::Quad;
use crate::real::Scalar;
use crate::simt::{max_f32, min_f32, shuffle_xor};
use crate::stars::gravity::Field;
use crate::unroll;

/// Quads in a partial result with `rates` derivatives of acceleration.
pub const fn partial_quads(rates: usize) -> u32 {
    (4 + 3 * rates as u32).div_ceil(2) + 1
}

/// A scalar with the machine's own minimum and maximum, which pass over NaN.
pub(super) trait Ranked: Scalar {
    fn least(self, other: Self) -> Self;
    fn most(self, other: Self) -> Self;
}

macro_rules! ranked {
    ($type:ty, $least:path, $most:path) => {
        impl Ranked for $type {
            #[inline(always)]
            fn least(self, other: Self) -> Self {
                $least(self, other)
            }

            #[inline(always)]
            fn most(self, other: Self) -> Self {
                $most(self, other)
            }
        }
    };
}

ranked!(f32, min_f32, max_f32);
ranked!(f64, f64::min, f64::max);

/// Which short run of sources comes nearest to a sink.
///
/// Nearness is a *remoteness* that grows with distance: in double the squared distance, and in `f32` minus the
/// inverse softened distance, which the pair term has anyway.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Closest {
    pub remoteness: f64,
    /// The run's first source.
    pub start: u32,
    /// The least remoteness of any other run.
    pub runner_up: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Partial<const R: usize> {
    pub field: Field<f64, R>,
    pub closest: Closest,
}

impl<const R: usize> Partial<R> {
    const COMPONENTS: usize = Field::<f64, R>::COMPONENTS;
    const FIELD_QUADS: usize = partial_quads(R) as usize - 1;

    #[inline(always)]
    pub fn empty() -> Self {
        let closest = Closest { remoteness: f64::INFINITY, start: 0, runner_up: f32::INFINITY };
        Self { field: Field::splat(0.0), closest }
    }

    /// The order of the two does not matter.
    #[inline(always)]
    pub fn join(&mut self, mut other: Self) {
        unroll!(for number in 0..(Self::COMPONENTS) {
            *self.field.component(number) += *other.field.component(number);
        });
        let ours = self.closest;
        let theirs = other.closest;
        let tied = theirs.remoteness == ours.remoteness;
        let wins = (theirs.remoteness < ours.remoteness) | (tied & (theirs.start < ours.start));
        let (winner, loser) = if wins { (theirs, ours) } else { (ours, theirs) };
        self.closest = Closest { runner_up: winner.runner_up.least(loser.remoteness as f32), ..winner };
    }

    #[inline(always)]
    pub fn write(mut self, put: impl Fn(u32, Quad)) {
        put(0, cast(self.closest));
        unroll!(for number in 0..(Self::FIELD_QUADS) {
            let second = (2 * number + 1).min(Self::COMPONENTS - 1);
            put(number as u32 + 1, [*self.field.component(2 * number), *self.field.component(second)]);
        });
    }

    #[inline(always)]
    pub fn read(get: impl Fn(u32) -> Quad) -> Self {
        let mut field = Field::splat(0.0);
        unroll!(for number in 0..(Self::COMPONENTS) {
            *field.component(number) = get(number as u32 / 2 + 1)[number % 2];
        });
        Self { field, closest: cast(get(0)) }
    }

    /// The partial result of lane `lane() ^ mask`. The whole warp must call it.
    #[inline(always)]
    pub fn of_lane(mut self, mask: u32) -> Self {
        unroll!(for number in 0..(Self::COMPONENTS) {
            *self.field.component(number) = shuffle_xor(*self.field.component(number), mask);
        });
        let [first, second]: Quad = cast(self.closest);
        Self { closest: cast([shuffle_xor(first, mask), shuffle_xor(second, mask)]), ..self }
    }
}
