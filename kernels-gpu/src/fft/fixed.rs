//! A complex grid in fixed point, whose sums do not depend on their order.

use bytemuck::{Pod, Zeroable};

use super::complex::Complex;
use crate::simt::Span;

/// Such a grid, in device memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FixedGrid {
    /// Each element's real and imaginary part.
    pub words: Span<[i64; 2]>,
    /// What a word of one stands for.
    pub inverse_scale: f32,
    /// Zero.
    pub padding: u32,
}

impl FixedGrid {
    /// An element in floating point.
    #[inline(always)]
    pub fn value_of(&self, [re, im]: [i64; 2]) -> Complex {
        Complex { re: re as f32 * self.inverse_scale, im: im as f32 * self.inverse_scale }
    }
}
