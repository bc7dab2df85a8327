//! The tour's probe: a random chase within L1.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Sizes, Stop};
use crate::Device;
use crate::probe::inside::{Chain, open_rig};
use crate::probe::{Chase, trace};

const BYTES: u64 = 16 << 10;
const STRIDE: u64 = 32;

/// The check is exact, and takes no notice of time: one round must visit every element once.
pub fn visit(device: &Device, _: Sizes) -> Result<Vec<Stop>> {
    let accesses = (BYTES / STRIDE) as usize;
    let chase = Chase { accesses, random: true, ..Chase::new(BYTES, STRIDE) };
    let visited: BTreeSet<u64> =
        trace(device, &chase)?.accesses.iter().map(|access| 4 * u64::from(access.index)).collect();
    let missed = (0..BYTES).step_by(STRIDE as usize).filter(|offset| !visited.contains(offset)).count();

    let cycles = open_rig(device, BYTES)?.latency(Chain::rising(BYTES, STRIDE).shuffled(0))?;
    Ok(vec![Stop {
        name: "probe/chase".into(),
        n: accesses,
        error: missed as f64 / accesses as f64,
        limit: 0.0,
        passed: missed == 0,
        value: cycles,
        unit: "cycles/load",
        parameters: format!("bytes={BYTES} stride={STRIDE}"),
    }])
}
