//! How bodies and sums lie in memory. A warp's accesses to either coalesce.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::term::{Body, Field, Precision};
use crate::real::{Real, Scalar};
use crate::simt::{Span, WARP};
use crate::unroll;
use crate::vector::{Vector, vector};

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
        Self::from_words::<P>(|index| quads[index / Self::PER_QUAD][index % Self::PER_QUAD])
    }

    #[inline(always)]
    fn from_words<P: Precision>(word: impl Fn(usize) -> T) -> Self {
        let mut rates = [[T::ZERO; 3]; R];
        unroll!(for level in 0..R {
            rates[level] = vector(|axis| word(Self::first_rate::<P>() + 3 * level + axis));
        });
        let position_low = if P::SPLIT { vector(|axis| word(4 + axis)) } else { [T::ZERO; 3] };
        Self { position: vector(&word), position_low, mass: word(3), rates }
    }

    /// The quads of a body, and zeros after them.
    #[inline(always)]
    pub fn pack<P: Precision>(&self) -> [T::Quad; MAX_QUADS] {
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

    /// Reads a body that will stay in registers for long.
    ///
    /// A wide load fixes which register bank each word lands in, and puts a sink's x in the same bank as the
    /// source's. Reading word by word lets the GPU's compiler avoid that clash.
    #[inline(always)]
    pub fn get_by_words<P: Precision, const R: usize>(&self, index: u32) -> Body<P::Term, R> {
        let per_quad = Body::<P::Term, R>::PER_QUAD;
        Body::from_words::<P>(|word| {
            let quad = self.quads.skip((word / per_quad) as u32 * self.stride + index);
            quad.cast().get((word % per_quad) as u32)
        })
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
///
/// A slot is a run of groups of 32 sinks, and a group is a run of 32 numbers for each component. So all the
/// sums of one thread lie at constant offsets from one address.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// All slots.
    pub values: Span<f64>,
    /// Numbers in a slot.
    pub slot_len: u32,
    /// The number of copies.
    pub slots: u32,
}

impl Sums {
    /// Where in a slot one component of a sink lies, if a field has `components`.
    #[inline(always)]
    pub const fn place(components: u32, sink: u32, component: u32) -> u32 {
        (sink / WARP * components + component) * WARP + sink % WARP
    }

    /// The sums of `sink` in `slot`.
    #[inline(always)]
    pub(super) fn of<P: Precision, const R: usize>(&self, slot: u32, sink: u32) -> SinkSums<P, R> {
        SinkSums(
            self.values.skip(slot * self.slot_len + Self::place(SinkSums::<P, R>::COMPONENTS, sink, 0)),
            PhantomData,
        )
    }
}

/// The accumulators of one sink in one slot.
pub(super) struct SinkSums<P, const R: usize>(Span<f64>, PhantomData<P>);

impl<P: Precision, const R: usize> SinkSums<P, R> {
    const COMPONENTS: u32 = Field::<f64, R>::summed::<P>() as u32;

    /// The sums of the sink that comes `warps` warps later.
    #[inline(always)]
    pub fn later(&self, warps: usize) -> Self {
        Self(self.0.skip(Sums::place(Self::COMPONENTS, warps as u32 * WARP, 0)), PhantomData)
    }

    /// Adds a partial sum, which if `WEIGHTED` is a field times `mass`.
    #[inline(always)]
    pub fn add<const WEIGHTED: bool>(self, mut field: Field<P::Term, R>, mass: P::Term) {
        // Far fewer instructions than a division.
        let root = if WEIGHTED { Real::rsqrt(mass.into()) } else { 1.0 };
        unroll!(for number in 0..(Self::COMPONENTS as usize) {
            self.0.add(number as u32 * WARP, (*field.component(number)).into() * (root * root));
        });
    }

    /// Spoils the sum, so that the sink is redone in `f64`.
    #[inline(always)]
    pub fn spoil(self) {
        self.0.add(0, f64::NAN);
    }
}

/// The coordinates in which `f32` terms are computed: centred on the bodies, which saves digits, and scaled,
/// which keeps any units within range.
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
    pub const HEAVIEST: f64 = (1 << 10) as f64;

    /// Products of masses may underflow if one is lighter than this.
    pub const LIGHTEST_PAIRED: f64 = 1.0 / (1_u64 << 40) as f64;

    /// Terms may have underflowed if a prediction carried a body beyond this coordinate.
    pub const HORIZON: f64 = (1 << 26) as f64;

    /// Terms may have underflowed if a sink's potential is shallower than this.
    pub const SHALLOWEST: f64 = 1.0 / (1_u64 << 40) as f64;

    /// Terms may have underflowed if the gross sum of a sink's snap or crackle is less than this.
    pub const FAINTEST: f64 = 1.0 / (1_u128 << 90) as f64;

    /// A position in this frame.
    #[inline(always)]
    pub fn place(&self, position: Vector<f64>) -> Vector<f64> {
        vector(|axis| (position[axis] - self.origin[axis]) * self.length_scale)
    }
}
