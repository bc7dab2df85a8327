//! A kernel cannot be stopped once it runs. So a long job that may be interrupted goes in strips of sinks.

use std::ops::Range;

use super::plan::{Job, KernelPlan, Plan};
use super::scene::Scene;
use crate::Result;
use crate::device::{DeviceKind, Interrupt};

const PAIRS_ON_A_GPU: u64 = 1 << 35;
const PAIRS_ON_THE_EMULATOR: u64 = 1 << 20;

/// In deterministic mode only sinks are spread over a card, and this many fill a multiprocessor.
const SINKS_A_PROCESSOR: u32 = 2048;

/// Calls `add` with this rank's sinks: all at once, unless the thread's work is guarded by an [`Interrupt`].
pub fn in_strips(
    scene: &Scene,
    job: &Job,
    plan: &Plan,
    mut add: impl FnMut(Range<u32>) -> Result<()>,
) -> Result<()> {
    let own = plan.sinks(job);
    // The loops of the `cpu` device poll by themselves.
    let (Plan::Kernel(plan), Some(interrupt)) = (plan, Interrupt::current()) else { return add(own) };
    let len = strip_len(scene, job, plan);
    for first in own.clone().step_by(len as usize) {
        if first > own.start {
            scene.device.synchronize()?;
        }
        interrupt.poll();
        add(first..own.end.min(first + len))?;
    }
    Ok(())
}

/// Whole blocks, as for the shares of ranks.
fn strip_len(scene: &Scene, job: &Job, plan: &KernelPlan) -> u32 {
    let info = scene.device.info();
    let is_slow = info.has_slow_fp64() && scene.scheme.rounded_quads == 0;
    let on_a_gpu = PAIRS_ON_A_GPU / if is_slow { info.fp64_ratio.into() } else { 1 };
    let (pairs, least) = match (info.kind, job.fixed_span) {
        (DeviceKind::Gpu, Some(_)) => (on_a_gpu, SINKS_A_PROCESSOR * info.processors),
        (DeviceKind::Gpu, None) => (on_a_gpu, 1),
        _ => (PAIRS_ON_THE_EMULATOR, 1),
    };
    let sinks = (pairs / u64::from(job.sources)).min(job.sinks.into()) as u32;
    sinks.max(least).next_multiple_of(plan.sinks_a_block())
}
