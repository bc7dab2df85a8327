//! Sums rows of partial results, always in the same order.

use bytemuck::{Pod, Zeroable};

use crate::simt::{self, Kernel, Shared, Span, WARP, sum_over_warp};
use crate::{kernel, unroll};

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

/// Fills `N` rows of `tallies` for each row of blocks: `add` takes each of `count` items into one thread's sums, and
/// each warp writes its own. A block is whole warps, or on the `cpu` device one thread.
#[inline(always)]
pub fn tally<const N: usize>(count: u64, tallies: Span<f64>, mut add: impl FnMut(u32, &mut [f64; N])) {
    let threads = simt::grid_size()[0] * simt::block_size();
    let mut item = simt::global_index();
    let mut sums = [0.0; N];
    while u64::from(item) < count {
        add(item, &mut sums);
        item += threads;
    }
    let lanes = simt::block_size().min(WARP);
    unroll!(for which in 0..N {
        let sum = if lanes == WARP { sum_over_warp(sums[which]) } else { sums[which] };
        if simt::lane() == 0 {
            let row = simt::block_index()[1] * N as u32 + which as u32;
            tallies.set(row * (threads / lanes) + simt::global_index() / lanes, sum);
        }
    });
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
