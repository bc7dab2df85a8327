//! How bodies and sums lie in memory. Both are stored in planes, so that a warp's accesses coalesce.

use bytemuck::{Pod, Zeroable};

use super::term::{Body, Field, Precision};
use crate::real::{Scalar, Vector, vector};
use crate::simt::Span;
use crate::unroll;

/// Sources are taken this many at a time. It is also the longest run of terms that a sink sums in `f32`.
pub const CHUNK: u32 = 128;

/// Sixteen bytes of a body.
pub type Quad = [u32; 4];

/// The most quads that a body takes: order 8 in double.
const MAX_QUADS: usize = 7;

impl<T: Scalar, const R: usize> Body<T, R> {
    const PER_QUAD: usize = size_of::<Quad>() / size_of::<T>();

    /// Position and mass come first, so any order's bodies can be read as order 2's.
    const fn first_rate<P: Precision>() -> usize {
        if P::SPLIT { 7 } else { 4 }
    }

    /// How many quads a body takes.
    pub const fn quads<P: Precision>() -> usize {
        (Self::first_rate::<P>() + 3 * R).div_ceil(Self::PER_QUAD)
    }

    /// Assembles a body from its quads, given by number.
    #[inline(always)]
    pub fn unpack<P: Precision>(quad: impl Fn(u32) -> T::Quad) -> Self {
        let mut quads = [T::Quad::zeroed(); MAX_QUADS];
        unroll!(for number in 0..(Self::quads::<P>()) {
            quads[number] = quad(number as u32);
        });
        let word = |index: usize| quads[index / Self::PER_QUAD][index % Self::PER_QUAD];
        let mut rates = [[T::ZERO; 3]; R];
        unroll!(for level in 0..R {
            rates[level] = vector(|axis| word(Self::first_rate::<P>() + 3 * level + axis));
        });
        let position_low = if P::SPLIT { vector(|axis| word(4 + axis)) } else { [T::ZERO; 3] };
        Self { position: vector(word), position_low, mass: word(3), rates }
    }

    #[inline(always)]
    fn pack<P: Precision>(&self) -> [T::Quad; MAX_QUADS] {
        let mut quads = [T::Quad::zeroed(); MAX_QUADS];
        let mut put = |index: usize, value| quads[index / Self::PER_QUAD][index % Self::PER_QUAD] = value;
        put(3, self.mass);
        unroll!(for axis in 0..3 {
            put(axis, self.position[axis]);
            if P::SPLIT {
                put(4 + axis, self.position_low[axis]);
            }
            for level in 0..R {
                put(Self::first_rate::<P>() + 3 * level + axis, self.rates[level][axis]);
            }
        });
        quads
    }
}

/// A set of bodies in one precision: quad `q` of body `i` is at `q * stride + i`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bodies {
    /// The planes.
    pub quads: Span<Quad>,
    /// One id a body. Bodies with equal ids do not interact.
    pub ids: Span<u32>,
    /// The length of a plane.
    pub stride: u32,
    /// How many bodies take part, from the first.
    pub count: u32,
}

impl Bodies {
    /// Quad `number` of body `index`.
    #[inline(always)]
    pub fn quad<T: Scalar>(&self, index: u32, number: u32) -> T::Quad {
        self.quads.cast().get(number * self.stride + index)
    }

    /// Reads a body.
    #[inline(always)]
    pub fn get<P: Precision, const R: usize>(&self, index: u32) -> Body<P::Term, R> {
        Body::unpack::<P>(|number| self.quad::<P::Term>(index, number))
    }

    /// Writes a body.
    #[inline(always)]
    pub fn set<P: Precision, const R: usize>(&self, index: u32, body: &Body<P::Term, R>) {
        let quads = body.pack::<P>();
        unroll!(for number in 0..(Body::<P::Term, R>::quads::<P>()) {
            self.quads.cast().set(number as u32 * self.stride + index, quads[number]);
        });
    }

    /// `index`, or the last body's if it is past the end. Idle lanes work on that copy.
    #[inline(always)]
    pub fn clamp(&self, index: u32) -> u32 {
        index.min(self.count - 1)
    }
}

/// What the pair loops need to know about a chunk of sources without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ChunkSummary {
    /// The smallest id.
    pub lowest_id: u32,
    /// The largest id.
    pub highest_id: u32,
    /// The smallest mass that is not zero.
    pub lightest: f64,
}

impl ChunkSummary {
    /// False only if no source of the chunk has this id.
    #[inline(always)]
    pub fn may_hold(&self, id: u32) -> bool {
        id.wrapping_sub(self.lowest_id) <= self.highest_id - self.lowest_id
    }
}

/// `f64` accumulators, zero between evaluations. There are `slots` copies of every sink's field.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// Component `c` of sink `i` in slot `s` is at `(c * slots + s) * stride + i`.
    pub values: Span<f64>,
    /// The length of a plane.
    pub stride: u32,
    /// The number of copies.
    pub slots: u32,
}

impl Sums {
    /// Where one number lies in `values`.
    #[inline(always)]
    pub fn place(&self, component: u32, slot: u32, sink: u32) -> u32 {
        (component * self.slots + slot) * self.stride + sink
    }

    /// Adds a partial sum.
    #[inline(always)]
    pub fn add<T: Scalar, const R: usize>(&self, slot: u32, sink: u32, mut field: Field<T, R>) {
        unroll!(for number in 0..(Field::<T, R>::COMPONENTS) {
            self.values.add(self.place(number as u32, slot, sink), (*field.component(number)).into());
        });
    }

    /// Spoils a sink's sum, so that it is redone in `f64`.
    #[inline(always)]
    pub fn spoil(&self, sink: u32) {
        self.values.add(self.place(0, 0, sink), f64::NAN);
    }
}

/// The coordinates in which `f32` terms are computed: centred on the bodies, which saves digits, and scaled
/// by powers of two, which keeps any units within range and changes no digit.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    /// Subtracted from positions.
    pub origin: Vector<f64>,
    /// Subtracted from velocities.
    pub drift: Vector<f64>,
    /// Multiplies lengths.
    pub length_scale: f64,
    /// Multiplies masses.
    pub mass_scale: f64,
    /// Multiplies a quantity once more for each time that it has been differentiated.
    pub time_unit: f64,
}

impl Frame {
    /// The frame that changes nothing.
    pub const IDENTITY: Self =
        Self { origin: [0.0; 3], drift: [0.0; 3], length_scale: 1.0, mass_scale: 1.0, time_unit: 1.0 };

    /// The largest coordinate of a fitted frame. The inverse cube of it is well inside `f32`.
    pub const EXTENT: f64 = (1 << 20) as f64;

    /// The largest mass of a fitted frame.
    pub const HEAVIEST: f64 = (1 << 30) as f64;

    /// Terms may have underflowed if a prediction carried a body beyond this coordinate.
    pub const HORIZON: f64 = (1 << 26) as f64;

    /// Terms may have underflowed if a sink's potential is shallower than this.
    pub const SHALLOWEST: f64 = 1.0 / (1_u64 << 40) as f64;

    /// A position in this frame.
    #[inline(always)]
    pub fn place(&self, position: Vector<f64>) -> Vector<f64> {
        vector(|axis| (position[axis] - self.origin[axis]) * self.length_scale)
    }
}
