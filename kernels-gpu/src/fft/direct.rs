//! The transform along one axis as the plain sum, for the lengths that have no stages.

use bytemuck::{Pod, Zeroable};

use super::complex::Complex;
use crate::simt::{self, Span};

/// The arguments of [`DIRECT`](super::DIRECT).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DirectArgs {
    /// The grid.
    pub source: Span<Complex>,
    /// Takes its transform.
    pub target: Span<Complex>,
    /// A third grid to set to zero, unless it is empty.
    pub cleared: Span<Complex>,
    /// The axis's roots of unity.
    pub roots: Span<Complex>,
    /// From an element of a line to the next.
    pub stride: u64,
}

/// A thread for each element.
#[inline(always)]
pub fn direct(DirectArgs { source, target, cleared, roots, stride }: DirectArgs) {
    let index = simt::global_index();
    if u64::from(index) >= target.len() {
        return;
    }
    let len = (roots.len() as u32).max(1);
    let stride = (stride as u32).max(1);
    let wave = index / stride % len;
    let line = source.skip(index - wave * stride);
    let mut sum = Complex::ZERO;
    let mut root = 0;
    for element in 0..len {
        sum = sum + line.get(element * stride) * roots.get(root);
        root += wave;
        root = root.min(root.wrapping_sub(len));
    }
    target.set(index, sum);
    if !cleared.is_empty() {
        cleared.set(index, Complex::ZERO);
    }
}
