//! The launches of a force kernel: one for a whole job, or under a watchdog as many as keep each short.

use std::ops::Range;

use kernels_gpu::stars::gravity::{Bodies, CHUNK, ForceArgs, Scheme, Sums};

use super::plan::{Algorithm, Job, KernelPlan, Plan, candidates};
use crate::Result;
use crate::device::{Cost, Device, pieces};
use crate::parallel::Ranks;

/// A multiprocessor with fewer threads than this takes hardly less time.
const BUSY_THREADS: u32 = 256;

/// The cost of a pair in `f64`, which grows with the order as the size of a body does.
pub fn exact_pair_cost(scheme: &Scheme) -> Cost {
    let instructions = 16 * scheme.exact_quads;
    Cost { other: instructions, fp64: instructions }
}

/// The cost of a pair in the scheme's own precision. With `f32` terms only the long sums are `f64`.
pub fn pair_cost(scheme: &Scheme) -> Cost {
    let exact = exact_pair_cost(scheme);
    if scheme.rounded_quads > 0 { Cost { fp64: 1, ..exact } } else { exact }
}

/// Whether a watchdog rules `plan` out. A block of the mutual kernel must meet all its sources in one launch.
pub fn is_too_long(device: &Device, scheme: &Scheme, job: &Job, plan: &Plan) -> bool {
    let Plan::Kernel(plan @ KernelPlan { algorithm: Algorithm::Mutual, .. }) = plan else { return false };
    let pairs = u64::from(plan.sinks_a_block()) * u64::from(job.sources);
    device.items_a_launch(pair_cost(scheme)).is_some_and(|most| pairs > most)
}

/// Adds the pull of the job's sources on its sinks. Its cuts change no bit of a deterministic sum.
///
/// # Safety
/// `args` must hold all sinks and sources of `job`, from index 0 and neither empty, with summaries and sums that
/// cover them.
pub unsafe fn add_forces(
    device: &Device,
    scheme: &Scheme,
    job: &Job,
    plan: &KernelPlan,
    args: ForceArgs,
) -> Result<()> {
    let launch = |sinks: Range<u32>, chunks: Range<u32>| {
        let span = plan.span(job);
        let (part, args) = match plan.algorithm {
            Algorithm::Mutual => mutual_part(scheme, job, args, sinks),
            Algorithm::OneSided => one_sided_part(job, args, sinks, chunks),
        };
        let shape = plan.shape(&part).with_rows(part.chunks().div_ceil(span));
        // SAFETY: the caller's promise. Blocks are whole warps, and the sums are only added to atomically.
        unsafe { device.launch(&plan.variant(scheme).kernel, shape, ForceArgs { span, ..args }) }
    };
    let sinks = job.first_sink..job.first_sink + job.sinks;
    let Some(pairs) = device.items_a_launch(pair_cost(scheme)) else { return launch(sinks, 0..job.chunks()) };
    for chunks in windows(device, job, plan, pairs) {
        let blocks = pairs / (chunks.len() as u64 * u64::from(CHUNK * plan.sinks_a_block()));
        let blocks = blocks.clamp(1, job.sinks.div_ceil(plan.sinks_a_block()).into()) as u32;
        pieces(sinks.clone(), blocks * plan.sinks_a_block())
            .try_for_each(|strip| launch(strip, chunks.clone()))?;
    }
    Ok(())
}

/// The chunks of sources of each launch: whole block rows, or parts of one if a single block would take too long.
fn windows(device: &Device, job: &Job, plan: &KernelPlan, pairs: u64) -> Vec<Range<u32>> {
    let chunks_within =
        |pairs: u64, sinks: u32| (pairs / u64::from(sinks * CHUNK)).clamp(1, job.chunks().into()) as u32;
    let a_block = chunks_within(pairs / u64::from(device.info().processors), plan.per_thread * BUSY_THREADS);
    let span = plan.span(job);
    let len = match plan.algorithm {
        Algorithm::Mutual => job.chunks(),
        Algorithm::OneSided if span > a_block => {
            return pieces(0..job.chunks(), span).flat_map(|row| pieces(row, a_block)).collect();
        }
        Algorithm::OneSided => (chunks_within(pairs, plan.sinks_a_block()) / span).max(1) * span,
    };
    pieces(0..job.chunks(), len).collect()
}

/// The mutual kernel would go through the chunks before its sinks, only to pass over them. So they are left out.
fn mutual_part(scheme: &Scheme, job: &Job, args: ForceArgs, sinks: Range<u32>) -> (Job, ForceArgs) {
    let passed = sinks.start / CHUNK * CHUNK;
    let first_sink = sinks.start - passed;
    let part = Job { first_sink, sinks: sinks.len() as u32, sources: job.sources - passed, ..*job };
    let args = ForceArgs {
        sinks: among(args.sinks, passed..sinks.end),
        sources: among(args.sources, passed..job.sources),
        summaries: args.summaries.skip(passed / CHUNK),
        sums: Sums { values: args.sums.values.skip(Sums::place(scheme.summed, passed, 0)), ..args.sums },
        first_sink,
        ..args
    };
    (part, args)
}

fn one_sided_part(job: &Job, args: ForceArgs, sinks: Range<u32>, chunks: Range<u32>) -> (Job, ForceArgs) {
    let sources = chunks.start * CHUNK..job.sources.min(chunks.end * CHUNK);
    let part =
        Job { first_sink: sinks.start, sinks: sinks.len() as u32, sources: sources.len() as u32, ..*job };
    // In deterministic mode each block row has a slot of its own.
    let first_slot = job.fixed_span.map_or(0, |span| chunks.start / span);
    let args = ForceArgs {
        sinks: among(args.sinks, 0..sinks.end),
        sources: among(args.sources, sources),
        summaries: args.summaries.skip(chunks.start),
        sums: Sums { values: args.sums.values.skip(first_slot * args.sums.slot_len), ..args.sums },
        first_sink: sinks.start,
        ..args
    };
    (part, args)
}

/// Some of `bodies`, numbered from 0.
pub fn among(bodies: Bodies, some: Range<u32>) -> Bodies {
    let Bodies { quads, ids, stride, .. } = bodies;
    Bodies { quads: quads.skip(some.start), ids: ids.skip(some.start), stride, count: some.len() as u32 }
}

/// The best guess among the plans of `algorithm` that a watchdog allows.
fn untuned_plan(device: &Device, scheme: &Scheme, algorithm: Algorithm, job: &Job) -> Option<KernelPlan> {
    let plans = candidates(device, scheme, job).into_iter();
    plans.filter(|plan| !is_too_long(device, scheme, job, plan)).find_map(|plan| match plan {
        Plan::Kernel(plan) if plan.algorithm == algorithm => Some(plan),
        _ => None,
    })
}

fn untuned_job(algorithm: Algorithm, sinks: u32, sources: u32) -> Job {
    let mutual = algorithm == Algorithm::Mutual;
    Job { first_sink: 0, sinks, sources, mutual, fixed_span: None, share: Ranks::default().share() }
}

/// Whether [`add_untuned`] can take all pairs among up to `bodies` with the mutual kernel.
pub fn has_mutual_plan(device: &Device, scheme: &Scheme, bodies: u32) -> bool {
    untuned_plan(device, scheme, Algorithm::Mutual, &untuned_job(Algorithm::Mutual, bodies, bodies)).is_some()
}

/// Adds the pull of all of `args.sources` on all of `args.sinks`, for sizes that change too often to be tuned.
///
/// # Safety
/// Neither set may be empty, and the summaries and sums must cover them.
///
/// # Panics
/// If the device runs no kernels, or [`has_mutual_plan`] denies the one that is asked for.
pub unsafe fn add_untuned(
    device: &Device,
    scheme: &Scheme,
    algorithm: Algorithm,
    args: ForceArgs,
) -> Result<()> {
    let job = untuned_job(algorithm, args.sinks.count, args.sources.count);
    let plan = untuned_plan(device, scheme, algorithm, &job).expect("the device has a plan");
    // SAFETY: the caller's promise.
    unsafe { add_forces(device, scheme, &job, &plan, args) }
}
