//! Nearest neighbours and neighbour lists, exact in `f64` at nearly the speed of `f32`.
//!
//! `f32` finds only how near each group of sources comes to a sink. Whatever that cannot rule out, with a
//! margin for its rounding, is decided in `f64`. So answers depend on neither precision nor launch shape.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::layout::{Bodies, CHUNK, ChunkSummary, Frame};
use super::term::Double;
use super::tile::{chunks_of_row, first_of_thread};
use crate::simt::{
    Shared, Span, WARP, any, ballot, barrier, block_index, block_size, global_index, lane, max_f32, min_f32,
    shuffle_xor, sqrt_f64, thread_index,
};
use crate::unroll;
use crate::vector::{Vector, difference, dot, vector};

/// Sinks a thread in [`SEARCH`](super::SEARCH).
pub const SEARCH_SINKS: usize = 4;

/// Sources that share one `f32` verdict. When a sink needs a closer look, each lane takes one of them.
const GROUP: u32 = WARP;

/// A source, and how far it is from some sink.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Nearest {
    /// Without softening.
    pub distance_squared: f64,
    /// The source's address.
    pub address: u64,
}

impl Nearest {
    /// No source at all.
    pub const NONE: Self = Self { distance_squared: f64::INFINITY, address: u64::MAX };

    /// The nearer of the two. A tie goes to the lower address.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        let tied = other.distance_squared == self.distance_squared;
        let wins = other.distance_squared < self.distance_squared || tied && other.address < self.address;
        if wins { other } else { self }
    }
}

/// The squared distance that decides every neighbour question. Unfused, it has the same bits everywhere.
#[inline(always)]
pub fn distance_squared(a: Vector<f64>, b: Vector<f64>) -> f64 {
    let [x, y, z] = difference(a, b);
    x * x + y * y + z * z
}

/// Arguments of [`SEARCH`](super::SEARCH). The grid is laid out as for the force kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SearchArgs {
    /// In double.
    pub sinks: Bodies,
    /// In double, with the massless ones.
    pub sources: Bodies,
    /// The address of each source.
    pub addresses: Span<u32>,
    /// One summary a chunk of sources.
    pub summaries: Span<ChunkSummary>,
    /// Each sink lists the sources strictly nearer than the root of this.
    pub radii_squared: Span<f64>,
    /// Receives one plane of sinks for each block row.
    pub nearest: Span<Nearest>,
    /// Receives `[sink, address]` in any order, while there is room.
    pub pairs: Span<[u32; 2]>,
    /// Counts the pairs from zero, those without room too.
    pub pair_count: Span<u64>,
    /// The frame of the `f32` pass.
    pub frame: Frame,
    /// Chunks of sources a block.
    pub span: u32,
    /// Zero.
    pub padding: u32,
}

/// One sink's progress through the sources.
#[derive(Clone, Copy)]
struct NeighbourScan {
    position: Vector<f32>,
    id: u32,
    /// A group must come nearer than this to hold a listed neighbour.
    list_reach: f32,
    /// How near the nearest group comes, where it starts, and how near any other comes.
    best: f32,
    best_start: u32,
    runner_up: f32,
}

#[inline(always)]
pub(super) fn search(args: SearchArgs) {
    let tile = Shared::<[f32; 4]>::declare::<CHUNK>();
    let first = first_of_thread::<SEARCH_SINKS>();
    let sink = |k: usize| first + k as u32 * WARP;
    let mut scans = [NeighbourScan::new(&args, first); SEARCH_SINKS];
    unroll!(for k in 0..SEARCH_SINKS {
        scans[k] = NeighbourScan::new(&args, sink(k));
    });

    let chunks = chunks_of_row(&args.sources, args.span);
    for chunk in chunks.clone() {
        load_tile(&args, tile, chunk);
        let summary = args.summaries.get(chunk);
        let mut may_meet_itself = false;
        unroll!(for k in 0..SEARCH_SINKS {
            may_meet_itself |= summary.may_hold(scans[k].id);
        });
        let screened = any(may_meet_itself);
        for group in 0..CHUNK / GROUP {
            let least = match screened {
                true => least_in_group::<1, true>(&scans, tile, group),
                false => least_in_group::<8, false>(&scans, tile, group),
            };
            let start = chunk * CHUNK + group * GROUP;
            unroll!(for k in 0..SEARCH_SINKS {
                scans[k].rank(least[k], start);
                let mut lanes = ballot(least[k] < scans[k].list_reach);
                while lanes != 0 {
                    list_if_inside(&args, sink(k) - lane() + lanes.trailing_zeros(), start + lane());
                    lanes &= lanes - 1;
                }
            });
        }
    }

    let covered = chunks.start * CHUNK..args.sources.count.min(chunks.end * CHUNK);
    unroll!(for k in 0..SEARCH_SINKS {
        let nearest = scans[k].settle(&args, sink(k), covered.clone());
        if sink(k) < args.sinks.count {
            args.nearest.set(block_index()[1] * args.sinks.count + sink(k), nearest);
        }
    });
}

/// The least squared distance from each scan to a group of the tile. `SCREENED` passes over its own id.
#[inline(always)]
fn least_in_group<const STEPS: usize, const SCREENED: bool>(
    scans: &[NeighbourScan; SEARCH_SINKS],
    tile: Shared<[f32; 4]>,
    group: u32,
) -> [f32; SEARCH_SINKS] {
    let mut least = [f32::INFINITY; SEARCH_SINKS];
    for round in 0..GROUP / STEPS as u32 {
        unroll!(for step in 0..STEPS {
            let [x, y, z, id] = tile.get(group * GROUP + round * STEPS as u32 + step as u32);
            unroll!(for k in 0..SEARCH_SINKS {
                let r = difference([x, y, z], scans[k].position);
                if !SCREENED || id.to_bits() != scans[k].id {
                    least[k] = min_f32(least[k], dot(r, r));
                }
            });
        });
    }
    least
}

/// Places past the last source hold NaN, which every minimum and comparison passes over.
#[inline(always)]
fn load_tile(args: &SearchArgs, tile: Shared<[f32; 4]>, chunk: u32) {
    barrier();
    let mut place = thread_index();
    while place < CHUNK {
        let index = chunk * CHUNK + place;
        let mut entry = [f32::NAN; 4];
        if index < args.sources.count {
            let [x, y, z] = rough_position(args, &args.sources, index);
            entry = [x, y, z, f32::from_bits(args.sources.ids.get(index))];
        }
        tile.set(place, entry);
        place += block_size();
    }
    barrier();
}

#[inline(always)]
fn exact_position(bodies: &Bodies, index: u32) -> Vector<f64> {
    bodies.get::<Double, 0>(index).position
}

/// Clamping keeps squares finite, and can only bring two points nearer.
#[inline(always)]
fn rough_position(args: &SearchArgs, bodies: &Bodies, index: u32) -> Vector<f32> {
    const EDGE: f32 = (1_u64 << 60) as f32;
    let placed = args.frame.place(exact_position(bodies, index));
    vector(|axis| max_f32(-EDGE, min_f32(placed[axis] as f32, EDGE)))
}

impl NeighbourScan {
    #[inline(always)]
    fn new(args: &SearchArgs, sink: u32) -> Self {
        let index = args.sinks.clamp(sink);
        let position = rough_position(args, &args.sinks, index);
        let id = args.sinks.ids.get(index);
        let far = f32::INFINITY;
        let mut scan = Self { position, id, list_reach: 0.0, best: far, best_start: 0, runner_up: far };
        if sink < args.sinks.count && args.radii_squared.get(sink) > 0.0 {
            scan.list_reach = scan.reach(args, args.radii_squared.get(sink));
        }
        scan
    }

    /// More than the `f32` squared distance of any source whose true one is at most `distance_squared`.
    #[inline(always)]
    fn reach(&self, args: &SearchArgs, distance_squared: f64) -> f32 {
        const ROUNDING: f32 = 8.0 * f32::EPSILON;
        let distance = (sqrt_f64(distance_squared) * args.frame.length_scale) as f32;
        let [x, y, z] = self.position;
        let reach = distance + ROUNDING * (distance + x.abs() + y.abs() + z.abs());
        reach * reach + f32::MIN_POSITIVE
    }

    #[inline(always)]
    fn rank(&mut self, least: f32, start: u32) {
        self.runner_up = min_f32(self.runner_up, max_f32(self.best, least));
        self.best_start = if least < self.best { start } else { self.best_start };
        self.best = min_f32(self.best, least);
    }

    /// The nearest of the `covered` sources. It is in the best group, unless another is too near to tell: then
    /// the whole warp, which must call this together, goes through them all.
    #[inline(always)]
    fn settle(&self, args: &SearchArgs, sink: u32, covered: Range<u32>) -> Nearest {
        let start = self.best_start.max(covered.start);
        let mut nearest = nearest_of(args, args.sinks.clamp(sink), start..covered.end.min(start + GROUP), 1);
        let mut lanes =
            ballot(sink < args.sinks.count && self.runner_up < self.reach(args, nearest.distance_squared));
        while lanes != 0 {
            let owner = lanes.trailing_zeros();
            let mut found =
                nearest_of(args, sink - lane() + owner, covered.start + lane()..covered.end, WARP);
            for level in 0..WARP.ilog2() {
                let distance_squared = shuffle_xor(found.distance_squared, 1 << level);
                found =
                    found.or(Nearest { distance_squared, address: shuffle_xor(found.address, 1 << level) });
            }
            nearest = if lane() == owner { found } else { nearest };
            lanes &= lanes - 1;
        }
        nearest
    }
}

/// The nearest to `sink` of every `step`th of some sources.
#[inline(always)]
fn nearest_of(args: &SearchArgs, sink: u32, sources: Range<u32>, step: u32) -> Nearest {
    let position = exact_position(&args.sinks, sink);
    let id = args.sinks.ids.get(sink);
    let mut nearest = Nearest::NONE;
    let mut index = sources.start;
    while index < sources.end {
        let distance_squared = distance_squared(position, exact_position(&args.sources, index));
        if distance_squared <= nearest.distance_squared && args.sources.ids.get(index) != id {
            nearest = nearest.or(Nearest { distance_squared, address: args.addresses.get(index).into() });
        }
        index += step;
    }
    nearest
}

#[inline(always)]
fn list_if_inside(args: &SearchArgs, sink: u32, source: u32) {
    let present = source < args.sources.count;
    let source = args.sources.clamp(source);
    let separation =
        distance_squared(exact_position(&args.sinks, sink), exact_position(&args.sources, source));
    let inside = separation < args.radii_squared.get(sink);
    if present & inside & (args.sources.ids.get(source) != args.sinks.ids.get(sink)) {
        let place = args.pair_count.fetch_add(0, 1);
        if place < args.pairs.len() {
            args.pairs.set(place as u32, [sink, args.addresses.get(source)]);
        }
    }
}

/// Arguments of [`MERGE_NEAREST`](super::MERGE_NEAREST). Launch a thread a sink.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MergeArgs {
    /// The planes that a search wrote. The first receives the nearest of all.
    pub nearest: Span<Nearest>,
    /// The length of a plane.
    pub sinks: u32,
    /// The number of planes.
    pub planes: u32,
}

#[inline(always)]
pub(super) fn merge_nearest(args: MergeArgs) {
    let sink = global_index();
    if sink < args.sinks {
        let mut nearest = Nearest::NONE;
        for plane in 0..args.planes {
            nearest = nearest.or(args.nearest.get(plane * args.sinks + sink));
        }
        args.nearest.set(sink, nearest);
    }
}
