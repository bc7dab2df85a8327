//! Tables with any strides, in either width, and copies between them.

use bytemuck::{Pod, Zeroable};

use super::threads_in_grid;
use crate::simt::{Span, global_index};

/// A table of numbers in device memory, each aligned to its width. Like a span, it is only a description.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Strided {
    /// The address of row 0 and column 0.
    pub address: u64,
    /// Rows and columns.
    pub shape: [u64; 2],
    /// Bytes to the next row, and to the next column.
    pub strides: [i64; 2],
    /// Bytes in a number: 4 or 8.
    pub width: u64,
}

impl Strided {
    /// A table that starts `first` numbers into `numbers`. Here `strides` count numbers.
    ///
    /// # Panics
    /// If it does not fit.
    pub fn within<T: Pod>(numbers: Span<T>, first: u64, shape: [u64; 2], strides: [u64; 2]) -> Self {
        let ([address, len], width): ([u64; 2], _) = (bytemuck::cast(numbers), size_of::<T>() as u64);
        assert!(
            shape.contains(&0) || first + (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1] < len
        );
        let strides = strides.map(|stride| (stride * width) as i64);
        Self { address: address + first * width, shape, strides, width }
    }

    #[inline(always)]
    fn element<T: Pod>(&self, row: u64, column: u64) -> Span<T> {
        let offset = row as i64 * self.strides[0] + column as i64 * self.strides[1];
        Span::from_raw_parts(self.address.wrapping_add_signed(offset), 1)
    }

    /// Reads an `f32` or an `f64`.
    #[inline(always)]
    pub(super) fn get(&self, row: u64, column: u64) -> f64 {
        if self.width == 4 {
            self.element::<f32>(row, column).get(0).into()
        } else {
            self.element(row, column).get(0)
        }
    }
}

/// The words in which a copy reports. Each is raised to the number of rows from the first at fault to the end.
pub mod fault {
    /// A number was not finite.
    pub const NOT_FINITE: u32 = 0;
    /// A number was too large for an `f32`.
    pub const TOO_LARGE: u32 = 1;
    /// How many words there are.
    pub const COUNT: usize = 2;
}

/// Arguments of [`COPY`](super::COPY). Any number of threads will do.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CopyArgs {
    /// Floats, or anything if both tables have one width.
    pub from: Strided,
    /// Of the same shape.
    pub to: Strided,
    /// Where each row goes, unless this is empty.
    pub rows: Span<u32>,
    /// Takes word of each [`fault`], unless it is empty.
    pub faults: Span<u32>,
}

#[inline(always)]
pub(super) fn copy(CopyArgs { from, to, rows, faults }: CopyArgs) {
    let mut index = u64::from(global_index());
    while index < from.shape[0] * from.shape[1] {
        let source = index / from.shape[1].max(1);
        let column = index % from.shape[1].max(1);
        let row = if rows.is_empty() { source } else { rows.get(source as u32).into() };
        let value = from.get(source, column);
        match (from.width, to.width) {
            (4, 4) => to.element::<u32>(row, column).set(0, from.element(source, column).get(0)),
            (_, 4) => to.element(row, column).set(0, value as f32),
            _ => to.element(row, column).set(0, value),
        }
        let fits = if to.width == 4 { (value as f32).is_finite() } else { value.is_finite() };
        if !fits && !faults.is_empty() {
            let word = if value.is_finite() { fault::TOO_LARGE } else { fault::NOT_FINITE };
            faults.raise(word, (from.shape[0] - row) as u32);
        }
        index += u64::from(threads_in_grid());
    }
}
