//! The shape of a force launch. The number of sinks changes with every call, so a model picks it, not a tuner.

use kernels_gpu::simt::WARP;
use kernels_gpu::stars::grape::{FINISH_THREADS, Scheme, TILE, Variant};

use crate::device::Shape;

/// Blocks of a force kernel that a multiprocessor holds.
const RESIDENT: u32 = 2;

/// What a thread spends on filling a tile, on joining one sink's teams, and on ranking a run, in pair terms.
const FILL_COST: f32 = 12.0;
const JOIN_COST: f32 = 8.0;
const RANK_COST: f32 = 0.2;

pub struct Plan {
    pub variant: &'static Variant,
    /// Threads in a team.
    pub seats: u32,
    /// Sources in a slice.
    pub span: u32,
    pub slices: u32,
    /// The runs of sinks, one a block.
    runs: u32,
}

impl Plan {
    /// Neither count is zero.
    pub fn quickest(scheme: &Scheme, sinks: u32, sources: u32, processors: u32) -> Self {
        let places = RESIDENT * processors;
        let plans = scheme.variants.iter().flat_map(|variant| {
            (variant.steps.ilog2()..=TILE.ilog2()).map(move |level| {
                let runs = sinks.div_ceil(variant.per_thread << level);
                // Few runs get as many slices as fill the card once. Many get short blocks, which even out.
                let slices = if 8 * runs <= places { places / runs } else { (8 * places).div_ceil(runs) };
                // Large teams gain from stopping within a tile, since all multiprocessors then get equal work.
                let unit = if 1 << level > WARP { variant.steps } else { TILE };
                let span = sources.div_ceil(slices).next_multiple_of(unit).max(TILE);
                Self { variant, seats: 1 << level, span, slices: sources.div_ceil(span), runs }
            })
        });
        let timed = plans.map(|plan| (plan.estimate(processors), plan));
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a scheme has variants").1
    }

    pub fn shape(&self) -> Shape {
        Shape::row(self.runs, TILE).with_rows(self.slices)
    }

    /// The time of the busiest multiprocessor.
    fn estimate(&self, processors: u32) -> f32 {
        let per_thread = self.variant.per_thread as f32;
        let steps = self.variant.steps as f32;
        let pairs = self.seats as f32 * (per_thread * (1.0 + RANK_COST / steps) + 0.1);
        let filling = self.span.div_ceil(TILE) as f32 * FILL_COST;
        let block = filling + self.span as f32 / TILE as f32 * pairs + JOIN_COST * per_thread;
        block * (self.runs * self.slices).div_ceil(processors).max(RESIDENT) as f32
    }
}

/// Threads that add up a sink's slices. A multiprocessor gathers slowly, so few sinks are spread over many.
pub fn finishing_team(sinks: u32, processors: u32) -> u32 {
    1 << (processors * FINISH_THREADS / sinks).clamp(WARP, FINISH_THREADS).ilog2()
}
