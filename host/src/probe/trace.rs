//! The fine-grained chase: every access of one thread, with its index and its latency.

use kernels_gpu::probe::Chain;
use kernels_gpu::probe::trace::LONG_RECORD;
use kernels_gpu::simt::timing::CacheOperator;

use super::rig::{confirm, open_rig};
use super::room::WATCHDOG_NODES;
use crate::device::DeviceKind;
use crate::error::require;
use crate::{Device, Result};

/// What to [`trace`]: a thread follows `j = a[j]` through an array of `u32`, and wraps round at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chase {
    /// The size of the array: a multiple of 4, and at most [`MAX_BYTES`](Self::MAX_BYTES).
    pub bytes: u64,
    /// The chase visits the multiples of this many bytes. A multiple of 4, and at most `bytes`.
    pub stride: u64,
    /// How many accesses to record, at most [`MAX_ACCESSES`](Self::MAX_ACCESSES).
    pub accesses: usize,
    /// Visit the same elements in a fixed random order.
    pub random: bool,
    /// Empty the caches first, in place of warming them.
    pub cold: bool,
    /// How to load. The `cpu` device has only [`CacheOperator::All`].
    pub operator: CacheOperator,
}

impl Chase {
    /// The largest array.
    pub const MAX_BYTES: u64 = Chain::MAX_BYTES;

    /// The longest record. It is kept in shared memory.
    pub const MAX_ACCESSES: usize = LONG_RECORD as usize;

    /// 512 warm accesses in rising order, through all caches.
    pub fn new(bytes: u64, stride: u64) -> Self {
        Self { bytes, stride, accesses: 512, random: false, cold: false, operator: CacheOperator::All }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { bytes, stride, accesses, .. } = *self;
        require!(
            (4..=Self::MAX_BYTES).contains(&bytes) && bytes.is_multiple_of(4),
            "the array is {bytes} bytes, and must be a multiple of 4 from 4 bytes to {} GiB",
            Self::MAX_BYTES >> 30
        );
        require!(
            (4..=bytes).contains(&stride) && stride.is_multiple_of(4),
            "the stride is {stride} bytes, and must be a multiple of 4 from 4 to the array's {bytes}"
        );
        require!(
            (1..=Self::MAX_ACCESSES).contains(&accesses),
            "{accesses} accesses were asked for, and the record holds 1 to {}",
            Self::MAX_ACCESSES
        );
        Ok(())
    }
}

/// One load of a [`Trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The element that was read: it is `4 * index` bytes into the array.
    pub index: u32,
    /// How long that took, without the clock's own cost.
    pub cycles: u32,
}

/// The record of a chase.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The loads, in order.
    pub accesses: Vec<Access>,
    /// The clock's own cost, which has been taken off each of them.
    pub clock_cycles: u32,
}

impl Trace {
    /// From what each access read, and the difference of the clock around it.
    pub(super) fn of_record(
        chain: Chain,
        record: impl Iterator<Item = (u32, u32)>,
        clock_cycles: u32,
    ) -> Result<Self> {
        let mut index = chain.index(0);
        let mut position = 0;
        let accesses = record.map(|(value, cycles)| {
            let access = Access { index, cycles: cycles.saturating_sub(clock_cycles) };
            index = value;
            position = chain.after(position, 1);
            confirm(index == chain.index(position), "chase").map(|()| access)
        });
        Ok(Self { accesses: accesses.collect::<Result<_>>()?, clock_cycles })
    }
}

/// Runs a chase, and times each of its accesses.
pub fn trace(device: &Device, chase: &Chase) -> Result<Trace> {
    chase.check()?;
    require!(
        device.info().kind != DeviceKind::Cpu || chase.operator == CacheOperator::All,
        "the cpu device has no cache operator `{}`: it has only `ca`",
        chase.operator.suffix()
    );
    let chain = Chain::rising(chase.bytes, chase.stride);
    require!(
        !device.info().has_watchdog || chase.cold || chain.nodes() <= WATCHDOG_NODES,
        "{} drives a display, whose watchdog leaves time to warm {WATCHDOG_NODES} elements, not {}: take a smaller \
         array or a longer stride",
        device.info().name,
        chain.nodes()
    );
    open_rig(device, chain.bytes())?.trace(if chase.random { chain.shuffled(0) } else { chain }, chase)
}
