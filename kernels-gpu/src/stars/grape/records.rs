//! What the host and the card exchange: sources, sinks and answers.
//!
//! `R` counts the derivatives of acceleration that are wanted, as in the pair term.

use bytemuck::{Pod, Zeroable};

use crate::simt::Span;
use crate::stars::gravity::Body;
use crate::stars::taylor::{self, Motion};
use crate::unroll;
use crate::vector::{Vector, size, vector};

/// Sixteen bytes, the widest load.
pub type Quad = [f64; 2];

/// A point mass as a client stores it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Source<const R: usize> {
    /// The mass.
    pub mass: f64,
    /// When it is in this state.
    pub time: f64,
    /// The position.
    pub position: Vector<f64>,
    /// The velocity.
    pub velocity: Vector<f64>,
    /// Acceleration and jerk, then snap and crackle, not divided by factorials.
    pub derivatives: [[Vector<f64>; 2]; R],
}

/// The time that sources are predicted to.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    /// The time.
    pub time: f64,
    /// How many predictions have been asked for.
    pub epoch: u64,
}

/// A stored source.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Record<const R: usize> {
    /// Its address. [`STAGE`](super::STAGE) relies on this coming first.
    pub address: u32,
    /// A sink with the same id neither feels it nor counts it as a neighbour.
    pub id: u32,
    /// The clock's epoch when it was stored. It stays where it is until the next prediction.
    pub epoch: u64,
    /// Its mass and motion.
    pub source: Source<R>,
}

/// A place at which the field is wanted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sink<const R: usize> {
    /// The position.
    pub position: Vector<f64>,
    /// Velocity and acceleration: the first `R` of them.
    pub rates: [Vector<f64>; R],
    /// Its list holds the sources strictly nearer than the root of this.
    pub radius_squared: f64,
    /// Sources with this id are passed over.
    pub id: u32,
    /// Zero.
    pub padding: u32,
}

/// What a sink receives.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Answer<const R: usize> {
    /// The potential, which is negative.
    pub potential: f64,
    /// The acceleration.
    pub acceleration: Vector<f64>,
    /// Jerk and snap: the first `R` of them.
    pub derivatives: [Vector<f64>; R],
    /// To the nearest source, without softening. Infinite if there is none.
    pub distance_squared: f64,
    /// That source's address. Of several at one distance, the lowest.
    pub nearest_address: u32,
    /// Its id.
    pub nearest_id: u32,
    /// Not zero if `f32` could not give the field.
    pub field_in_doubt: u32,
    /// Not zero if `f32` could not tell which source is nearest.
    pub nearest_in_doubt: u32,
}

macro_rules! plain_data {
    ($($type:ident),*) => {$(
        // SAFETY: numbers only, for which zero is valid.
        unsafe impl<const R: usize> Zeroable for $type<R> {}
        // SAFETY: `repr(C)`, and the `u32` come in pairs, so there is no padding for any `R`.
        unsafe impl<const R: usize> Pod for $type<R> {}
    )*};
}

plain_data!(Source, Record, Sink, Answer);

/// Assembles a value from its pieces, given by number.
#[inline(always)]
fn assemble<T: Pod, Piece: Pod>(piece: impl Fn(u32) -> Piece) -> T {
    let mut value = T::zeroed();
    let pieces: &mut [Piece] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut value));
    unroll!(for number in 0..(size_of::<T>() / size_of::<Piece>()) {
        pieces[number] = piece(number as u32);
    });
    value
}

impl<const R: usize> Record<R> {
    /// Its size in quads.
    pub const QUADS: u32 = (size_of::<Self>() / size_of::<Quad>()) as u32;

    /// The source at the clock's time, by its Taylor series.
    #[inline(always)]
    pub fn predicted(&self, clock: Clock) -> Body<f64, R> {
        let Source { mass, time, .. } = self.source;
        let step = if self.epoch == clock.epoch { 0.0 } else { clock.time - time };
        taylor::predict(mass, &self.source.motion(), 2 * R + 1, step)
    }
}

impl<const R: usize> Source<R> {
    #[inline(always)]
    fn motion(&self) -> Motion {
        let mut motion = [[0.0; 3]; 8];
        motion[0] = self.position;
        motion[1] = self.velocity;
        unroll!(for pair in 0..R {
            motion[2 * pair + 2] = self.derivatives[pair][0];
            motion[2 * pair + 3] = self.derivatives[pair][1];
        });
        motion
    }
}

impl<const R: usize> Sink<R> {
    /// Its size in `f64`.
    pub const WORDS: u32 = (size_of::<Self>() / size_of::<f64>()) as u32;

    /// Built number by number. Whole vectors would go by way of the stack, where a CPU stalls on reading them back.
    #[inline(always)]
    pub fn new(id: u32, position: &Vector<f64>, rates: [&Vector<f64>; R], radius_squared: f64) -> Self {
        let position = vector(|axis| position[axis]);
        let mut sink = Self { position, rates: [position; R], radius_squared, id, padding: 0 };
        unroll!(for level in 0..R {
            sink.rates[level] = vector(|axis| rates[level][axis]);
        });
        sink
    }

    /// The sink as the pair term sees it.
    #[inline(always)]
    pub fn body(&self) -> Body<f64, R> {
        Body { position: self.position, position_low: [0.0; 3], mass: 0.0, rates: self.rates }
    }
}

impl<const R: usize> Answer<R> {
    /// Its size in `f64`.
    pub const WORDS: u32 = (size_of::<Self>() / size_of::<f64>()) as u32;

    /// The answer where there are no sources.
    #[inline(always)]
    pub fn empty() -> Self {
        Self { distance_squared: f64::INFINITY, ..Self::zeroed() }
    }

    /// The nearest source's id as C has it, or -1 if there is none.
    pub fn nearest_or_minus_one(&self) -> i32 {
        if self.distance_squared.is_finite() { self.nearest_id.cast_signed() } else { -1 }
    }

    /// Whether the potential, the acceleration and its derivatives all are.
    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        let mut sum = self.potential.abs() + size(self.acceleration);
        unroll!(for level in 0..R {
            sum += size(self.derivatives[level]);
        });
        sum.is_finite()
    }
}

/// The sources and sinks of one call, on one card.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Scene {
    /// Quad `q` of this card's record `i` is at `q * stride + i`.
    pub records: Span<Quad>,
    /// One sink after another.
    pub sinks: Span<f64>,
    /// What the sources are predicted to.
    pub clock: Clock,
    /// The length of a plane of `records`.
    pub stride: u32,
    /// How many records take part, from the first. At least one.
    pub source_count: u32,
    /// How many sinks there are. At least one.
    pub sink_count: u32,
    /// Zero.
    pub padding: u32,
}

impl Scene {
    /// A record, or the last one if `index` is past the end.
    #[inline(always)]
    pub(super) fn record<const R: usize>(&self, index: u32) -> Record<R> {
        let index = index.min(self.source_count - 1);
        assemble(|number| self.records.get(number * self.stride + index))
    }

    /// A sink, or the last one if `index` is past the end.
    #[inline(always)]
    pub(super) fn sink<const R: usize>(&self, index: u32) -> Sink<R> {
        let words = self.sinks.skip_rows(index.min(self.sink_count - 1), Sink::<R>::WORDS);
        assemble(|number| words.get(number))
    }
}
