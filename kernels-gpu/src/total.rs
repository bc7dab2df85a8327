//! Sums rows of partial results, always in the same order.

use bytemuck::{Pod, Zeroable};

use crate::kernel;
use crate::simt::{self, Kernel, Shared, Span, WARP, sum_over_warp};

/// Sums each row with a block.
pub static TOTAL: Kernel<TotalArgs> =
    kernel!(nonbonded_total, max_threads = TOTAL_THREADS, total => TotalArgs);

/// Sums every row in one thread. It is for the `cpu` device, and has no PTX.
pub static SERIAL_TOTAL: Kernel<TotalArgs> = Kernel::new("serial_total", "", 1, serial_total);

/// The arguments of `total`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TotalArgs {
    /// A row for each tally.
    pub rows: Span<f64>,
    /// Takes the sum of each.
    pub totals: Span<f64>,
    /// The length of a row.
    pub len: u64,
}

/// The block of `total`.
const TOTAL_THREADS: u32 = 512;

/// A block a row: sums it, always in the same order.
#[inline(always)]
fn total(TotalArgs { rows, totals, len }: TotalArgs) {
    let warp_sums = Shared::<f64>::declare::<{ TOTAL_THREADS / WARP }>();
    let which = simt::block_index()[0];
    let thread = simt::thread_index();
    let len = len as u32;
    let row = rows.skip_rows(which, len);
    let sum = sum_over_warp((thread..len).step_by(TOTAL_THREADS as usize).map(|index| row.get(index)).sum());
    if simt::lane() == 0 {
        warp_sums.set(thread / WARP, sum);
    }
    simt::barrier();
    if thread == 0 {
        totals.set(which, (0..TOTAL_THREADS / WARP).map(|warp| warp_sums.get(warp)).sum());
    }
}

/// One thread sums every row.
fn serial_total(TotalArgs { rows, totals, len }: TotalArgs) {
    for which in 0..totals.len() as u32 {
        let row = rows.skip_rows(which, len as u32);
        totals.set(which, (0..len as u32).fold(0.0, |sum, index| sum + row.get(index)));
    }
}
