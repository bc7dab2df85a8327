//! Fills of arrays that another library keeps on the device.

use bytemuck::Pod;

use super::buffer::launch;
use super::tuning::Tuning;
use super::{Distribution, Stream};
use crate::device::{Span, Strided};
use crate::error::require;
use crate::tune::Cache;
use crate::{Device, Result};

/// The fill kernels store this many bytes at once.
const ALIGNMENT: u64 = 16;

impl Stream {
    /// Writes the values from index `first` on, row by row, and waits for that. If the table has gaps or is not
    /// aligned, they go through a buffer on the device.
    ///
    /// # Safety
    /// The table must be lent, as `device/borrowed.rs` has it.
    #[doc(hidden)]
    pub unsafe fn fill_borrowed<T: Pod, D: Distribution<T>>(
        &self,
        device: &Device,
        _distribution: D,
        first: u64,
        out: Strided,
    ) -> Result<()> {
        let Strided { address, shape: shape @ [rows, columns], strides, width } = out;
        require!(
            width == size_of::<T>() as u64,
            "values of {} bytes cannot fill an array of {width}",
            size_of::<T>()
        );
        let cursor = self.cursor::<T>(D::CONVERSION, first)?;
        let len = rows * columns;
        let is_dense = (columns == 1 || strides[1] == width as i64)
            && (rows == 1 || strides[0] == (columns * width) as i64);
        let staging = (!is_dense || address % ALIGNMENT != 0).then(|| device.buffer::<T>(len as usize));
        let staging = staging.transpose()?;
        let values = staging.as_ref().map_or(Span::from_raw_parts(address, len), |staging| staging.span());

        let words = values.cast::<u32>();
        let mut tuning = Tuning::new(Cache::of_user());
        // One fill cannot finish a sweep, so it is not timed.
        let plan = tuning.tuner(device, &cursor, words.len() as usize)?.best();
        // SAFETY: the caller's promise, or the buffer is new. Either way the words are aligned.
        unsafe { launch(device, &cursor, words, plan) }?;
        if staging.is_some() {
            // SAFETY: the caller's promise.
            unsafe { device.copy(Strided::within(values, 0, shape, [columns, 1]), out) }?;
        }
        device.synchronize()
    }
}
