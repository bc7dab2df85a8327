//! Prediction and forces in one kernel, which keeps the card busy with any number of sinks.
//!
//! A block predicts a tile of sources into shared memory, one a thread. Its threads form *teams* of `seats`.
//! Every team holds the same sinks, `K` to a seat, and takes `seats` sources of the tile. So with one seat all
//! threads serve one sink, and with `TILE` seats each has sinks of its own.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::accumulator::{Accumulator, working};
use super::partial::{Partial, Ranked, partial_quads};
use super::records::{Quad, Scene};
use crate::real::{Constant, Scalar};
use crate::simt::{Shared, Span, WARP, any, barrier, block_index, lane, shuffle_xor, thread_index};
use crate::stars::gravity::{Body, Frame, Precision};
use crate::unroll;

/// Threads in a block and sources in a tile. It is also the longest run of terms that is summed in `f32`.
pub const TILE: u32 = 256;

/// The most quads that a thread keeps in shared memory: a partial result at order 6.
const SHARED_QUADS: u32 = partial_quads(2);

/// Arguments of the force kernels. Block `[x, y]` takes the `x`th run of sinks and the `y`th slice of sources.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ForceArgs {
    /// The sources and the sinks.
    pub scene: Scene,
    /// Receives a plane of sinks for each quad of a partial result, slice after slice.
    pub partials: Span<Quad>,
    /// The frame of `f32` terms.
    pub frame: Frame,
    /// In the frame of the terms.
    pub softening_squared: Constant,
    /// Threads in a team: a power of two, from the variant's steps to [`TILE`].
    pub seats: u32,
    /// Sources in a slice: a multiple of the variant's steps.
    pub span: u32,
}

#[inline(always)]
pub(super) fn force<P: Precision<Term: Ranked>, const R: usize, const K: usize, const STEPS: usize>(
    args: ForceArgs,
) {
    let tile = Tile {
        quads: Shared::declare::<{ SHARED_QUADS * TILE }>(),
        ids: Shared::declare::<TILE>(),
        id_ranges: Shared::declare::<{ TILE / WARP }>(),
    };
    let softening_squared = args.softening_squared.get();
    let [run, slice] = block_index();
    let seats = args.seats;
    let seat = thread_index() & (seats - 1);
    let sink = |k: usize| (run * K as u32 + k as u32) * seats + seat;
    let mut accumulators = [Accumulator::<P::Term, R>::new::<P>(&args, sink(0)); K];
    unroll!(for k in 0..K {
        accumulators[k] = Accumulator::new::<P>(&args, sink(k));
    });

    // Few groups of sources hold a sink of this warp. To find the others, which need no comparing of ids, pays
    // where there are many sinks.
    let skips_ids = K > 1;
    let mut start = slice * args.span;
    let first_place = thread_index() - seat;
    let end = args.scene.source_count.min(start + args.span);
    while start < end {
        tile.fill::<P, R>(&args, start..end, skips_ids);
        let mut place = first_place;
        // Only whole warps can stop at the end of the slice, because they vote.
        let last = (first_place + seats).min(if seats < WARP { TILE } else { end - start });
        while place < last {
            let group = place..last.min(place + WARP);
            place = group.end;
            if skips_ids && !any(tile.may_hold(group.start, &accumulators)) {
                meet::<P, R, K, STEPS, false>(&mut accumulators, &tile, start, group, softening_squared);
            } else {
                meet::<P, R, K, STEPS, true>(&mut accumulators, &tile, start, group, softening_squared);
            }
        }
        unroll!(for k in 0..K {
            accumulators[k].flush();
        });
        start += TILE;
    }

    let sinks = args.scene.sink_count;
    let partials = args.partials.skip(slice * partial_quads(R) * sinks);
    unroll!(for k in 0..K {
        let partial = join_teams(accumulators[k].partial(), tile.quads, seats);
        if thread_index() < seats && sink(k) < sinks {
            partial.write(|number, quad| partials.set(number * sinks + sink(k), quad));
        }
    });
}

/// Adds the sources at some places of the tile to each of the thread's sinks. Only whole runs of `STEPS` are ranked
/// for nearness, which leaves one instruction a pair.
#[inline(always)]
fn meet<
    P: Precision<Term: Ranked>,
    const R: usize,
    const K: usize,
    const STEPS: usize,
    const SCREENED: bool,
>(
    accumulators: &mut [Accumulator<P::Term, R>; K],
    tile: &Tile,
    tile_start: u32,
    mut places: Range<u32>,
    softening_squared: P::Term,
) {
    while places.start < places.end {
        let mut least = [P::Term::ZERO; K];
        unroll!(for step in 0..STEPS {
            let place = places.start + step as u32;
            let source = Body::unpack::<P>(|number| tile.quads.cast().get(number * TILE + place));
            unroll!(for k in 0..K {
                let is_other = !SCREENED || tile.ids.get(place) != accumulators[k].id;
                let remoteness = accumulators[k].add_source::<P>(&source, is_other, softening_squared);
                least[k] = if step == 0 { remoteness } else { least[k].least(remoteness) };
            });
        });
        unroll!(for k in 0..K {
            accumulators[k].rank(least[k], tile_start + places.start);
        });
        places.start += STEPS as u32;
    }
}

/// Leaves the sum over all teams with the first. The whole block must call it.
#[inline(always)]
fn join_teams<const R: usize>(mut partial: Partial<R>, shared: Shared<Quad>, seats: u32) -> Partial<R> {
    barrier();
    let thread = thread_index();
    let mut half = TILE / 2;
    while half >= seats {
        if (half..2 * half).contains(&thread) {
            partial.write(|number, quad| shared.set(number * TILE + thread, quad));
        }
        barrier();
        if thread < half {
            partial.join(Partial::read(|number| shared.get(number * TILE + thread + half)));
        }
        half /= 2;
    }
    partial
}

/// Predicted sources in shared memory, in planes.
struct Tile {
    quads: Shared<Quad>,
    ids: Shared<u32>,
    /// For each group of a warp's worth: the lowest id, and how far the highest lies above it.
    id_ranges: Shared<[u32; 2]>,
}

impl Tile {
    /// The whole block must call it. Places past the end of `sources` get a massless one, beyond all others.
    #[inline(always)]
    fn fill<P: Precision, const R: usize>(&self, args: &ForceArgs, sources: Range<u32>, with_ranges: bool) {
        let place = thread_index();
        let record = args.scene.record::<R>(sources.start + place);
        let mut body = working::<P, R>(&record.predicted(args.scene.clock), &args.frame);
        if sources.start + place >= sources.end {
            body.position[0] = P::Term::round_from(if P::ROUNDED { 1e18 } else { 1e150 });
            body.mass = P::Term::ZERO;
        }
        let quads = body.pack::<P>();
        let mut lowest = record.id;
        let mut highest = record.id;
        for level in 0..if with_ranges { WARP.ilog2() } else { 0 } {
            lowest = lowest.min(shuffle_xor(lowest, 1 << level));
            highest = highest.max(shuffle_xor(highest, 1 << level));
        }
        barrier();
        unroll!(for number in 0..(Body::<P::Term, R>::quads::<P>()) {
            self.quads.cast().set(number as u32 * TILE + place, quads[number]);
        });
        self.ids.set(place, record.id);
        if lane() == 0 {
            self.id_ranges.set(place / WARP, [lowest, highest - lowest]);
        }
        barrier();
    }

    /// False only if no source in the group around `place` shares its id with one of `accumulators`.
    #[inline(always)]
    fn may_hold<T, const R: usize, const K: usize>(
        &self,
        place: u32,
        accumulators: &[Accumulator<T, R>; K],
    ) -> bool {
        let [lowest, width] = self.id_ranges.get(place / WARP);
        let mut found = false;
        unroll!(for k in 0..K {
            found |= accumulators[k].id.wrapping_sub(lowest) <= width;
        });
        found
    }
}
