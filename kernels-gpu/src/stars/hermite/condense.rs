//! Between `force` and `finish`, when ranks share the sources: makes one field of each active body's slices.

use bytemuck::{Pod, Zeroable};

use crate::simt::{self, Span, WARP};

/// The arguments of [`CONDENSE`](super::CONDENSE).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CondenseArgs {
    /// A run of `slices` for each number.
    pub partial_fields: Span<f64>,
    /// Their sums.
    pub fields: Span<f64>,
    /// The active bodies, times the numbers of a field.
    pub numbers: u32,
    /// At least one.
    pub slices: u32,
}

impl CondenseArgs {
    /// The lanes that share a number.
    #[inline(always)]
    pub fn lanes(&self) -> u32 {
        1 << self.slices.clamp(1, WARP).ilog2()
    }
}

/// Whole warps, with `lanes` threads for each number.
#[inline(always)]
pub fn condense(args: CondenseArgs) {
    let lane_bits = args.lanes().ilog2();
    let number = simt::global_index() >> lane_bits;
    let part = simt::lane() & (args.lanes() - 1);
    let partial = args.partial_fields.skip(number.min(args.numbers - 1) * args.slices);
    let mut sum = 0.0;
    let mut slice = part;
    while slice < args.slices {
        sum += partial.get(slice);
        slice += args.lanes();
    }
    for bit in 0..lane_bits {
        sum += simt::shuffle_xor(sum, 1 << bit);
    }
    if part == 0 && number < args.numbers {
        args.fields.set(number, sum);
    }
}
