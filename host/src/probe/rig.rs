//! What the probe asks of a device.

use std::ops::RangeInclusive;
use std::time::Duration;

use kernels_gpu::probe::Chain;

use super::cpu::CpuRig;
use super::estimate::Estimate;
use super::kernels::KernelRig;
use super::room::require_room;
use super::trace::{Chase, Trace};
use crate::device::DeviceKind;
use crate::error::require;
use crate::tune::Lap;
use crate::{Device, Error, Result};

/// Memory that can be timed. The inference sees nothing else, so a simulation can stand in for a device.
pub trait Memory {
    /// The most bytes that a chain may span.
    fn bytes(&self) -> u64;

    /// The mean cycles of a load, once the caches have settled to going round `chain`. Its nodes hold pointers,
    /// so its stride and the distance of its pairs are multiples of 8.
    fn latency(&mut self, chain: Chain) -> Result<f64>;

    /// A load's latency in the first lap, when the caches hold nothing of the chain but the `width` bytes that were
    /// just written at each node. `None` if a write fetches the rest of its line anyway.
    fn latency_after_writing(&mut self, _chain: Chain, _width: u64) -> Result<Option<f64>> {
        Ok(None)
    }
}

/// A way to memory other than that of ordinary loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Loads of data that no thread writes: PTX's `nc`.
    ReadOnly,
    /// Loads from constant memory.
    Constant,
}

/// A device with an array to chase in.
pub trait Rig: Memory {
    /// One measurement of the clock's rate.
    fn hertz(&mut self) -> Result<f64>;

    /// The latency in cycles and the bytes a second of shared memory, if there is any.
    fn shared(&mut self) -> Result<Option<[Estimate; 2]>>;

    /// The cycles of a warp's load from shared memory, by the words between its lanes, from 1 up. A CPU has none.
    fn conflicts(&mut self) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// The latency of another block's shared memory, if that can be read.
    fn remote_shared(&mut self) -> Result<Option<Estimate>> {
        Ok(None)
    }

    /// The memory as a `path` reaches it, if the device has that.
    fn path(&mut self, _path: Path) -> Option<Box<dyn Memory + '_>> {
        None
    }

    /// Bytes a second in reading a working set whose size is one of `sizes`, if the device can be kept busy
    /// with one.
    fn bandwidth(&mut self, sizes: RangeInclusive<u64>, first_level: bool) -> Result<Option<Estimate>>;

    /// Times each access of a chase along `chain`.
    fn trace(&mut self, chain: Chain, chase: &Chase) -> Result<Trace>;
}

/// Takes an array of `bytes` on the device.
pub fn open_rig(device: &Device, bytes: u64) -> Result<Box<dyn Rig>> {
    require_room(device, bytes)?;
    Ok(match device.info().kind {
        DeviceKind::Cpu => Box::new(CpuRig::new(device, bytes)?),
        DeviceKind::Gpu | DeviceKind::Emulator => Box::new(KernelRig::new(device, bytes)?),
    })
}

/// A wrong result shows that a timing is of something other than it claims.
pub fn confirm(right: bool, what: &str) -> Result<()> {
    require!(right, "the probe's {what} read wrong values");
    Ok(())
}

/// How long `work` takes on the device.
pub fn time(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let mut stopwatch = device.stopwatch();
    stopwatch.start();
    work()?;
    stopwatch.stop();
    device.synchronize()?;
    match stopwatch.poll() {
        Some(Lap::Took(time)) => Ok(time),
        _ => Err(Error::Driver { action: "time a kernel", reason: "the lap was lost".into() }),
    }
}

/// Bytes a second of `read`, which goes over `bytes` as many times as it is told.
pub fn read_rate(device: &Device, bytes: u64, mut read: impl FnMut(u32) -> Result<()>) -> Result<Estimate> {
    /// Long enough to hide a launch, and the misses of the first pass.
    const LONG_ENOUGH: Duration = Duration::from_millis(4);
    const SAMPLES: usize = 7;

    read(1)?;
    let mut passes = 1;
    // The shorter of two, because an interruption would pass for enough work.
    while time(device, || read(passes))?.min(time(device, || read(passes))?) < LONG_ENOUGH {
        passes *= 2;
    }
    let sample = |_| Ok(bytes as f64 * f64::from(passes) / time(device, || read(passes))?.as_secs_f64());
    Ok(Estimate::of((0..SAMPLES).map(sample).collect::<Result<Vec<_>>>()?))
}

/// The wrapping sum of `passes` over the first `words` of a rising chain of indices with a stride of one word.
pub fn sum_of_indices(words: u64, passes: u32) -> u32 {
    ((words * (words - 1) / 2) as u32).wrapping_mul(passes)
}
