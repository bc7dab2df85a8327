//! The part of a counting sort that turns the counts of bins into places.

use kernels_gpu::molecules::nonbonded::{Bins, SCAN, SCAN_THREADS, SERIAL_SCAN, ScanArgs, THREADS};
use kernels_gpu::simt::WARP;

use crate::device::{Buffer, DeviceKind, Shape};
use crate::{Device, Result};

pub struct BinStarts {
    device: Device,
    counts: [u32; 3],
    bin_starts: Buffer<u32>,
    column_starts: Buffer<u32>,
}

impl BinStarts {
    /// For so many bins along each axis.
    pub fn new(device: &Device, counts: [u32; 3]) -> Result<Self> {
        let columns = (counts[0] * counts[1]) as usize;
        Ok(Self {
            device: device.clone(),
            counts,
            bin_starts: device.buffer(columns * (counts[2] as usize + 1))?,
            column_starts: device.buffer(columns + 1)?,
        })
    }

    /// For a kernel.
    pub fn bins(&self) -> Bins {
        let bin_starts = self.bin_starts.span();
        let column_starts = self.column_starts.span();
        Bins { bin_starts, column_starts, counts: self.counts, padding: 0 }
    }

    /// Readies the bins to be counted into.
    pub fn clear(&mut self) -> Result<()> {
        self.bin_starts.zero()
    }

    /// Queues the turn of counts into starts. Each column starts at a `multiple`.
    pub fn scan(&mut self, multiple: u32) -> Result<()> {
        let Bins { bin_starts, column_starts, counts: [x, y, bins], .. } = self.bins();
        let columns = x * y;
        let within = ScanArgs { rows: bin_starts, padded_sums: column_starts, len: bins, multiple };
        let across =
            ScanArgs { rows: column_starts, padded_sums: column_starts.first(0), len: columns, multiple };
        let scan = if self.device.info().kind == DeviceKind::Cpu { &SERIAL_SCAN } else { &SCAN };
        let block_for = |len: u32, most: u32| len.next_multiple_of(WARP).min(most).min(scan.max_threads);
        // SAFETY: a block a row, and each row has a place for its sum.
        unsafe {
            self.device.launch(scan, Shape::row(columns, block_for(bins, THREADS)), within)?;
            self.device.launch(scan, Shape::row(1, block_for(columns, SCAN_THREADS)), across)
        }
    }
}
