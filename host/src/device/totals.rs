//! The last stage of a sum whose result does not depend on the run.

use std::ops::Range;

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
