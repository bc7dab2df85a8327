//! The last stage of a sum whose result does not depend on the run.

use std::ops::Range;

use kernels_gpu::simt::WARP;
use kernels_gpu::total::{SERIAL_TOTAL, TOTAL, TotalArgs};

use super::{Buffer, Device, DeviceKind, Shape, Span};
use crate::Result;

impl Device {
    /// Cuts `tallies` into as many rows as there are `places`, and queues the sum of each to its place in `totals`.
    pub(crate) fn sum_rows(
        &self,
        tallies: &Buffer<f64>,
        totals: &mut Buffer<f64>,
        places: Range<usize>,
    ) -> Result<()> {
        // SAFETY: the buffer is borrowed for this.
        unsafe { self.sum_rows_to(tallies, places.len(), totals.span().skip(places.start as u32)) }
    }

    /// Cuts `tallies` into `rows`, and queues the sum of each to the start of a span. An empty row gives zero.
    ///
    /// # Safety
    /// `totals` must come from a live buffer of this device that nothing else is using.
    pub(crate) unsafe fn sum_rows_to(
        &self,
        tallies: &Buffer<f64>,
        rows: usize,
        totals: Span<f64>,
    ) -> Result<()> {
        assert!(totals.len() >= rows as u64, "room for {} of {rows} totals", totals.len());
        let args = TotalArgs {
            rows: tallies.span(),
            totals: totals.first(rows as u32),
            len: (tallies.len() / rows) as u64,
        };
        let (kernel, blocks) =
            if self.info().kind == DeviceKind::Cpu { (&SERIAL_TOTAL, 1) } else { (&TOTAL, rows) };
        // SAFETY: there is a total for each row, and one block takes it.
        unsafe { self.launch(kernel, Shape::row(blocks as u32, kernel.max_threads), args) }
    }
}

/// The shape of a kernel that sums items as `tally` does, and the rows that it fills.
pub(crate) struct Tallies {
    pub shape: Shape,
    pub rows: Buffer<f64>,
}

impl Tallies {
    /// Items that a thread sums, unless that would take more blocks than this.
    const ITEMS_A_THREAD: u32 = 4;
    const MOST_BLOCKS: u32 = 512;

    /// For `sums` sums over so many `items`, for each of so many `groups`, in blocks of `threads`.
    pub fn new(device: &Device, items: usize, threads: u32, sums: usize, groups: usize) -> Result<Self> {
        let blocks = (items as u32).div_ceil(Self::ITEMS_A_THREAD * threads).clamp(1, Self::MOST_BLOCKS);
        let row = if device.info().kind == DeviceKind::Cpu {
            Shape::row(1, 1)
        } else {
            Shape::row(blocks, threads)
        };
        let warps = row.blocks[0] * row.threads.div_ceil(WARP);
        Ok(Self { shape: row.with_rows(groups as u32), rows: device.buffer(groups * sums * warps as usize)? })
    }
}
