//! Arrays that another library keeps in a device's memory.
//!
//! Such an array is *lent* if every element is aligned and in live memory of the device, and nothing else uses
//! it from the work so far in [`Device::stream`] until the call returns. No two elements of an output may overlap.

use bytemuck::Pod;
use kernels_gpu::borrowed::{COPY, CopyArgs, THREADS};

use super::{Device, Shape, Span, Strided};
use crate::Result;
use crate::error::require;

/// Enough to keep the memory busy. Threads go round if there is more to copy.
const BLOCKS_A_PROCESSOR: u32 = 16;

impl Device {
    /// A GPU's `CUstream`, in its primary context.
    #[doc(hidden)]
    pub fn stream(&self) -> Option<usize> {
        self.0.gpu.as_ref().map(|gpu| gpu.queue() as usize)
    }

    /// Waits for the device, and returns a table of `T` row by row.
    ///
    /// # Safety
    /// The table must be lent.
    #[doc(hidden)]
    pub unsafe fn read_borrowed<T: Pod>(&self, from: Strided) -> Result<Vec<T>> {
        let [rows, columns] = from.shape;
        let copy = self.buffer::<T>((rows * columns) as usize)?;
        // SAFETY: the caller's promise, and the buffer is new.
        unsafe { self.copy(from, Strided::within(copy.span(), 0, from.shape, [columns, 1])) }?;
        copy.read(copy.len())
    }

    /// Queues a copy.
    ///
    /// # Safety
    /// Each table must be lent, or lie in a live buffer of this device. They must not overlap.
    pub(crate) unsafe fn copy(&self, from: Strided, to: Strided) -> Result<()> {
        let none = Span::from_raw_parts(0, 0);
        // SAFETY: the caller's promise.
        unsafe { self.scatter(CopyArgs { from, to, rows: none, faults: none }) }
    }

    /// Queues a copy that may also reorder and check.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy). The spans must be live, and `rows` empty or a permutation.
    pub(crate) unsafe fn scatter(&self, args: CopyArgs) -> Result<()> {
        let CopyArgs { from, to, .. } = args;
        require!(
            from.shape == to.shape,
            "an array of {:?} numbers cannot fill one of {:?}",
            from.shape,
            to.shape
        );
        assert!([from.width, to.width].iter().all(|width| matches!(width, 4 | 8)));
        let blocks = (from.shape[0] * from.shape[1]).div_ceil(THREADS.into());
        let blocks = blocks.min((BLOCKS_A_PROCESSOR * self.info().processors).into()) as u32;
        // SAFETY: the caller's promise, and each element has one thread.
        unsafe { self.launch(&COPY, Shape::row(blocks, THREADS), args) }
    }
}

/// Row `row` of a table, as a table.
pub(crate) fn row_of(table: Strided, row: u64) -> Strided {
    assert!(row < table.shape[0]);
    let address = table.address.wrapping_add_signed(row as i64 * table.strides[0]);
    Strided { address, shape: [1, table.shape[1]], ..table }
}
