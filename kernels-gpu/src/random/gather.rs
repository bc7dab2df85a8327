//! Reaches into buffers that are too long for a span's 32-bit indices.

use bytemuck::{Pod, Zeroable};

use crate::simt::{Span, global_index};

/// Up to `len` elements of another type, from `start` words into `words`.
#[inline(always)]
pub fn part<T: Pod>(words: Span<u32>, start: u64, len: u64) -> Span<T> {
    let [address, available]: [u64; 2] = bytemuck::cast(words);
    let fit = available.saturating_sub(start) / (size_of::<T>() / 4) as u64;
    Span::from_raw_parts(address + 4 * start, len.min(fit))
}

/// A thread for each index.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GatherArgs {
    /// The buffer.
    pub from: Span<u32>,
    /// Places in it.
    pub indices: Span<u64>,
    /// The word at each place.
    pub to: Span<u32>,
}

#[inline(always)]
pub fn gather(GatherArgs { from, indices, to }: GatherArgs) {
    let thread = global_index();
    if u64::from(thread) < indices.len() {
        to.set(thread, part(from, indices.get(thread), 1).get(0));
    }
}
