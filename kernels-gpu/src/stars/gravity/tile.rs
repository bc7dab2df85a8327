//! What the two force kernels share: arguments, a chunk of sources in shared memory, a thread's own bodies.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::layout::{Bodies, CHUNK, ChunkSummary, Sums};
use super::term::{Body, Field, Precision};
use crate::real::{Constant, Scalar};
use crate::simt::{Shared, Span, WARP, barrier, block_index, block_size, global_index, lane, thread_index};
use crate::unroll;
use crate::vector::dot_add;

/// Arguments of the force kernels.
///
/// Block `[x, y]` takes the `x`th run of sinks, and `span` chunks of sources from chunk `y * span`.
/// A block is a whole number of warps.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ForceArgs {
    /// The bodies that feel a force, from `first_sink` on.
    pub sinks: Bodies,
    /// The bodies that exert one. None is massless.
    pub sources: Bodies,
    /// One summary a chunk of sources.
    pub summaries: Span<ChunkSummary>,
    /// Block row `y` adds to slot `y % slots`, where `slots` is a power of two.
    pub sums: Sums,
    /// In the bodies' frame.
    pub softening_squared: Constant,
    /// Takes a summary's mass to the bodies' frame.
    pub mass_scale: f64,
    /// The first of `sinks` to work on.
    pub first_sink: u32,
    /// Chunks of sources a block.
    pub span: u32,
}

impl ForceArgs {
    /// The slot that this block adds to.
    #[inline(always)]
    pub(super) fn slot(&self) -> u32 {
        block_index()[1] & (self.sums.slots - 1)
    }
}

/// The chunks of `sources` that this block's row covers.
#[inline(always)]
pub(super) fn chunks_of_row(sources: &Bodies, span: u32) -> Range<u32> {
    let first = block_index()[1] * span;
    first..sources.count.div_ceil(CHUNK).min(first + span)
}

/// Index of the first of this thread's `K` bodies. The rest follow a warp apart, so a warp's are one run.
#[inline(always)]
pub(super) fn first_of_thread<const K: usize>() -> u32 {
    (global_index() - lane()) * K as u32 + lane()
}

/// One chunk of sources in shared memory, in planes.
pub(super) struct Tile<P: Precision, const R: usize> {
    quads: Shared<<P::Term as Scalar>::Quad>,
    ids: Shared<u32>,
}

impl<P: Precision, const R: usize> Tile<P, R> {
    const QUADS: usize = Body::<P::Term, R>::quads::<P>();

    #[inline(always)]
    pub fn declare() -> Self {
        // An array's length cannot be computed from generic parameters in a type.
        let quads = match Self::QUADS {
            1 => Shared::declare::<CHUNK>(),
            2 => Shared::declare::<{ 2 * CHUNK }>(),
            3 => Shared::declare::<{ 3 * CHUNK }>(),
            4 => Shared::declare::<{ 4 * CHUNK }>(),
            5 => Shared::declare::<{ 5 * CHUNK }>(),
            _ => Shared::declare::<{ 7 * CHUNK }>(),
        };
        Self { quads, ids: Shared::declare::<CHUNK>() }
    }

    /// Replaces the contents. The whole block must call it. A partial chunk repeats its last source.
    #[inline(always)]
    pub fn load(&self, sources: &Bodies, chunk: u32) {
        barrier();
        let mut place = thread_index();
        while place < CHUNK {
            let index = sources.clamp(chunk * CHUNK + place);
            unroll!(for number in 0..(Self::QUADS) {
                self.quads.set(number as u32 * CHUNK + place, sources.quad::<P::Term>(index, number as u32));
            });
            self.ids.set(place, sources.ids.get(index));
            place += block_size();
        }
        barrier();
    }

    #[inline(always)]
    pub fn body(&self, place: u32) -> Body<P::Term, R> {
        Body::unpack::<P>(|number| self.quads.get(number * CHUNK + place))
    }

    #[inline(always)]
    pub fn id(&self, place: u32) -> u32 {
        self.ids.get(place)
    }
}

/// The `K` sinks that a thread keeps in registers, and their sums over the present chunk.
pub(super) struct Own<P: Precision, const R: usize, const K: usize> {
    pub first: u32,
    pub bodies: [Body<P::Term, R>; K],
    pub ids: [u32; K],
    pub fields: [Field<P::Term, R>; K],
}

impl<P: Precision, const R: usize, const K: usize> Own<P, R, K> {
    #[inline(always)]
    pub fn load(args: &ForceArgs) -> Self {
        let first = args.first_sink + first_of_thread::<K>();
        let blank = Body::unpack::<P>(|_| Zeroable::zeroed());
        let mut own =
            Self { first, bodies: [blank; K], ids: [0; K], fields: [Field::splat(Scalar::ZERO); K] };
        unroll!(for k in 0..K {
            let index = args.sinks.clamp(own.index(k));
            own.bodies[k] = args.sinks.get_by_words::<P, R>(index);
            own.ids[k] = args.sinks.ids.get(index);
        });
        own
    }

    #[inline(always)]
    pub fn index(&self, k: usize) -> u32 {
        self.first + k as u32 * WARP
    }

    /// Whether a source in the chunk may share its id with one of these sinks. Usually none can in the whole
    /// warp, and the pair loop need not compare ids.
    #[inline(always)]
    pub fn may_meet_itself(&self, summary: &ChunkSummary) -> bool {
        let mut met = false;
        unroll!(for k in 0..K {
            met |= summary.may_hold(self.ids[k]);
        });
        met
    }

    /// Moves the sums over one chunk to the `f64` accumulators, and spoils those of pairs that are too close
    /// for `P`. `MUTUAL` says that the sums come from [`Field::add_mutual`].
    #[inline(always)]
    pub fn flush<const MUTUAL: bool>(&mut self, args: &ForceArgs, chunk: u32, summary: &ChunkSummary) {
        // A source at distance d adds at least `lightest / d` to the depth. So the depth, which the pair
        // loop sums anyway, clears nearly every sink at no cost. The half allows for rounding.
        let lightest = P::Term::round_from(0.5 * summary.lightest * args.mass_scale);
        let sums = args.sums.of::<P, R>(args.slot(), self.first);
        let mut suspects = 0_u32;
        unroll!(for k in 0..K {
            if self.index(k) < args.sinks.count {
                let body = &self.bodies[k];
                let field = self.fields[k];
                sums.later(k).add::<MUTUAL>(field, body.mass);
                let least = if MUTUAL { lightest * body.mass } else { lightest };
                if P::ROUNDED && field.depth * body.blur::<P>() >= least {
                    suspects |= 1 << k;
                }
            }
            self.fields[k] = Field::splat(Scalar::ZERO);
        });
        while suspects != 0 {
            spoil_close_pairs::<P, R, MUTUAL>(args, self.index(suspects.trailing_zeros() as usize), chunk);
            suspects &= suspects - 1;
        }
    }
}

#[inline(always)]
fn spoil_close_pairs<P: Precision, const R: usize, const MUTUAL: bool>(
    args: &ForceArgs,
    sink: u32,
    chunk: u32,
) {
    let body = args.sinks.get::<P, 0>(sink);
    let blur = body.blur::<P>();
    for source in chunk * CHUNK..args.sources.count.min((chunk + 1) * CHUNK) {
        let r = body.separation::<P>(&args.sources.get::<P, 0>(source));
        let too_close = dot_add(r, r, args.softening_squared.get()) < blur * blur;
        if too_close && args.sources.ids.get(source) != args.sinks.ids.get(sink) {
            args.sums.of::<P, R>(0, sink).spoil();
            if MUTUAL {
                args.sums.of::<P, R>(0, source).spoil();
            }
        }
    }
}

/// `inverse` for a pair that counts, and otherwise zero, which makes all its terms zero.
#[inline(always)]
pub fn only_if<T: Scalar>(counts: bool, inverse: T) -> T {
    if counts { inverse } else { T::ZERO }
}
