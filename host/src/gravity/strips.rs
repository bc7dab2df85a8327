//! A kernel cannot be stopped once it runs. So a long job that may be interrupted goes in strips of sinks.

use std::ops::Range;

use super::plan::{Job, KernelPlan, Plan};
use crate::Result;
use crate::device::{Device, DeviceKind, Interrupt};

const PAIRS_ON_A_GPU: u64 = 1 << 35;
const PAIRS_ON_THE_EMULATOR: u64 = 1 << 20;

/// In deterministic mode only sinks are spread over a card, and this many fill a multiprocessor.
const SINKS_A_PROCESSOR: u32 = 2048;

/// Calls `add` with this rank's sinks: all at once, unless the thread's work is guarded by an [`Interrupt`].
pub fn in_strips(
    device: &Device,
    job: &Job,
    plan: &Plan,
    mut add: impl FnMut(Range<u32>) -> Result<()>,
) -> Result<()> {
    let own = plan.sinks(job);
    // The loops of the `cpu` device poll by themselves.
    let (Plan::Kernel(plan), Some(interrupt)) = (plan, Interrupt::current()) else { return add(own) };
    let len = strip_len(device, job, plan);
    for first in own.clone().step_by(len as usize) {
        if first > own.start {
            device.synchronize()?;
        }
        interrupt.poll();
        add(first..own.end.min(first + len))?;
    }
    Ok(())
}

/// Whole blocks, as for the shares of ranks.
fn strip_len(device: &Device, job: &Job, plan: &KernelPlan) -> u32 {
    let (pairs, least) = match (device.info().kind, job.fixed_span) {
        (DeviceKind::Gpu, Some(_)) => (PAIRS_ON_A_GPU, SINKS_A_PROCESSOR * device.info().processors),
        (DeviceKind::Gpu, None) => (PAIRS_ON_A_GPU, 1),
        _ => (PAIRS_ON_THE_EMULATOR, 1),
    };
    let sinks = (pairs / u64::from(job.sources)).min(job.sinks.into()) as u32;
    sinks.max(least).next_multiple_of(plan.per_thread * plan.threads)
}
