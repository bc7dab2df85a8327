//! From timings to a map of the caches. It knows no device, and leaves out a figure rather than guess it.

mod banks;
mod gauge;
mod levels;
mod line;
mod plateaus;
mod replacement;
mod sector;
mod sweep;
mod tlbs;
mod translation;
mod ways;

use std::time::Duration;

use super::rig::Memory;
use super::room::PAST_CACHES;
use super::{Curve, Level, Tlb};
use crate::Result;
pub use banks::banks_of;
use gauge::Gauge;
use plateaus::Profile;

/// The strides to try for a first sweep, and its end. It need only get past L1.
const SCOUT_STRIDES: [u64; 3] = [128, 64, 32];
const SCOUT_BYTES: u64 = 4 << 20;

/// The stride if L1's line size is not found.
const FALLBACK_STRIDE: u64 = 64;

/// All that the inference is told of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// Whatever lies between L1 and DRAM is part of L2, as in PTX's model. Such parts may be close in latency.
    Gpu,
    /// Any number of caches, far apart in latency. A small step comes from where the system has put the pages.
    Cpu,
}

/// What timings alone tell of a memory.
pub struct Hierarchy {
    /// They have no times or bandwidths yet.
    pub levels: Vec<Level>,
    /// From the nearest.
    pub tlbs: Vec<Tlb>,
    /// The curves that were swept.
    pub curves: Vec<Curve>,
}

/// Runs every experiment on `memory` that there is time for.
pub fn infer(
    memory: &mut dyn Memory,
    processor: Processor,
    time_allowed: Duration,
    progress: &mut dyn FnMut(f64),
) -> Result<Hierarchy> {
    let largest = memory.bytes();
    let gauge = &mut Gauge::new(memory, time_allowed, progress);

    // Steps are sharp and in the right place only if a chain touches every line once.
    gauge.begin_stage(0.1);
    let first_line = scout(gauge, processor, largest.min(SCOUT_BYTES))?;

    gauge.begin_stage(0.6);
    let mut curve = sweep::random(gauge, first_line.unwrap_or(FALLBACK_STRIDE), largest)?;

    gauge.begin_stage(0.9);
    let mut found = levels::find(gauge, processor, &curve, first_line)?;
    let shortest_line = found.iter().filter_map(|level| level.line_bytes).min();
    if let Some(line) = shortest_line.filter(|&line| line < curve.stride && gauge.within(0.25)) {
        curve = sweep::random(gauge, line, largest)?;
        found = levels::find(gauge, processor, &curve, first_line)?;
    }
    levels::name(&mut found, processor, largest >= PAST_CACHES);

    gauge.begin_stage(0.95);
    let tlbs = tlbs::find(gauge, &found, curve.stride)?;

    gauge.begin_stage(1.0);
    let strides = [curve.stride, curve.stride / 4];
    let mut curves = vec![curve];
    for stride in strides {
        curves.push(sweep::rising(gauge, stride.max(8), largest)?);
    }
    curves.retain(|curve| !curve.points.is_empty());
    Ok(Hierarchy { levels: found, tlbs, curves })
}

/// The line size of the first cache.
fn scout(gauge: &mut Gauge, processor: Processor, largest: u64) -> Result<Option<u64>> {
    for stride in SCOUT_STRIDES {
        let curve = sweep::random(gauge, stride, largest)?;
        let profile = Profile::new(&curve.points, processor);
        if let [first, second, ..] = &levels::lasting_plateaus(gauge, &profile, stride)?[..]
            && let Some(step) = profile.step(first, second)
            && let Some(line) = line::find(gauge, step, stride)?
        {
            return Ok(Some(line));
        }
    }
    Ok(None)
}
