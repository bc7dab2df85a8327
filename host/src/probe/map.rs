//! The whole probe: the inference on a device, and then the figures that need none.

use std::time::{Duration, Instant};

use super::inference::{Hierarchy, Processor, banks_of, infer};
use super::rig::{Path, Rig, open_rig};
use super::room::{PAST_CACHES, WATCHDOG_BYTES, past_caches, spare_bytes};
use super::{Chase, Estimate, Level, LevelKind, MemoryMap};
use crate::device::DeviceKind;
use crate::error::require;
use crate::{Device, Result};

/// What [`map`] may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The largest working set, from 64 KiB to 8 GiB. By default it is 1 GiB on a GPU and 512 MiB on the CPU.
    /// Either way the probe takes at most half of the memory that is free.
    pub bytes: Option<u64>,
    /// No experiment is begun after this long, and what it would have found stays undetermined. One coarse sweep
    /// and the bandwidths are always measured. The default is 20 s.
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: None, time: Duration::from_secs(20) }
    }
}

const LEAST_BYTES: u64 = 64 << 10;

impl Limits {
    pub(crate) fn check(&self) -> Result<()> {
        require!(
            self.bytes.is_none_or(|bytes| (LEAST_BYTES..=Chase::MAX_BYTES).contains(&bytes)),
            "the largest working set must be from {} KiB to {} GiB",
            LEAST_BYTES >> 10,
            Chase::MAX_BYTES >> 30
        );
        Ok(())
    }
}

/// The share of the work that the inference is.
const INFERENCE_SHARE: f64 = 0.9;

/// Measures the latency, shape and bandwidth of each level of a device's memory, its TLBs and its other paths.
///
/// `progress` is told the fraction done, which rises to 1. Other work on the device disturbs the results.
pub fn map(device: &Device, limits: Limits, mut progress: impl FnMut(f64)) -> Result<MemoryMap> {
    limits.check()?;
    let processor = if device.info().kind == DeviceKind::Gpu { Processor::Gpu } else { Processor::Cpu };
    let mut rig = open_rig(device, working_bytes(device, limits)?)?;

    // This also wakes a card from its idle clock.
    rig.hertz()?;
    let mut rates = vec![rig.hertz()?];
    let mut report = |done| progress(INFERENCE_SHARE * done);
    let started = Instant::now();
    let time_left = || limits.time.saturating_sub(started.elapsed());
    let Hierarchy { mut levels, tlbs, curves } = infer(&mut *rig, processor, time_left(), &mut report)?;
    let mut paths = other_paths(&mut *rig, processor, time_left)?;
    if time_left().is_zero() {
        log::warn!("the probe ran out of time, so figures and levels may be missing");
    }
    let conflict_cycles = rig.conflicts()?;
    let banks = banks_of(&conflict_cycles);
    for (number, level) in levels.iter_mut().enumerate() {
        rates.push(rig.hertz()?);
        if let Some(sizes) = level.plateau.clone() {
            level.bytes_per_second = rig.bandwidth(sizes, number == 0)?;
        }
    }
    if let Some([latency, bandwidth]) = rig.shared()? {
        let shared = Level::new("shared", LevelKind::Shared);
        levels
            .insert(0, Level { latency_cycles: Some(latency), bytes_per_second: Some(bandwidth), ..shared });
    }
    rates.push(rig.hertz()?);

    let hertz = Estimate::of(rates);
    for level in levels.iter_mut().chain(&mut paths) {
        level.latency_ns = level.latency_cycles.map(|cycles| cycles.over(hertz).times(1e9));
    }
    progress(1.0);
    Ok(MemoryMap { levels, paths, tlbs, conflict_cycles, banks, hertz, curves })
}

fn other_paths(
    rig: &mut dyn Rig,
    processor: Processor,
    time_left: impl Fn() -> Duration,
) -> Result<Vec<Level>> {
    let mut levels_of = |path| match rig.path(path) {
        Some(mut memory) => {
            infer(&mut *memory, processor, time_left(), &mut |_| {}).map(|found| found.levels)
        }
        None => Ok(Vec::new()),
    };
    // Past its first cache, the read-only path is the ordinary one.
    let read_only = levels_of(Path::ReadOnly)?.into_iter().take(1);
    let mut paths: Vec<Level> = read_only.map(|level| Level { name: "read-only".into(), ..level }).collect();
    for (number, level) in (1..).zip(levels_of(Path::Constant)?) {
        paths.push(Level { name: format!("constant {number}"), ..level });
    }
    if let latency_cycles @ Some(_) = rig.remote_shared()? {
        paths.push(Level { latency_cycles, ..Level::new("remote shared", LevelKind::Shared) });
    }
    Ok(paths)
}

fn working_bytes(device: &Device, limits: Limits) -> Result<u64> {
    let wanted = limits.bytes.unwrap_or(past_caches(device));
    require!(
        !device.info().has_watchdog || wanted <= WATCHDOG_BYTES,
        "{} drives a display, whose watchdog leaves time for a working set of {} GiB at most",
        device.info().name,
        WATCHDOG_BYTES >> 30
    );
    // A little below what is spare, which may have shrunk by the time that it is taken.
    let bytes = wanted.min(spare_bytes(device)? / 8 * 7).max(LEAST_BYTES);
    if device.info().kind == DeviceKind::Emulator {
        log::warn!("the emulator has no caches, and counts every load as one cycle");
    } else if bytes < PAST_CACHES {
        let why = if bytes < wanted { ", because little memory is free" } else { "" };
        log::warn!(
            "the sweep ends at {bytes} bytes{why}: it takes {} MiB to be sure of seeing every cache whole",
            PAST_CACHES >> 20
        );
    }
    Ok(bytes / 16 * 16)
}
