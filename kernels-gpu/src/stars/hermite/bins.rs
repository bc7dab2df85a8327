//! Which of a block's bodies lie in a cube. Each axis is cut into bins, and a table has the bodies below each as bits.

use super::layout::THREADS;
use crate::simt::{self, Shared, WARP};
use crate::unroll;
use crate::vector::Vector;

const BIN_BITS: usize = 7;
const BINS: u32 = 1 << BIN_BITS;
pub const WARPS: u32 = THREADS / WARP;

/// A bit for each body, in a word for each warp.
pub type Bodies = [u32; WARPS as usize];

/// The bins double their width after so many bits of them.
const OCTAVE_BITS: u32 = 4;

/// Keeps a block's sum of the bits of floats within a word.
const SUM_SHIFT: u32 = THREADS.ilog2() + 1;

pub struct Bins {
    /// By axis and bin: the bodies in lower bins.
    below: Shared<Bodies>,
    /// The extent of the narrowest bins, on either side of zero.
    scale: f32,
}

impl Bins {
    /// Every thread must call it, with its body's position. It also returns the block's greatest of two numbers that are
    /// not negative, among which NaN counts as the greatest.
    #[inline(always)]
    pub fn of(position: Vector<f32>, numbers: [f32; 2]) -> (Self, [f32; 2]) {
        let by_warp = Shared::<[u32; 4]>::declare::<WARPS>();
        let below = Shared::<Bodies>::declare::<{ 3 * BINS }>();
        let warp = simt::thread_index() / WARP;
        let combined = |a: [u32; 4], b: [u32; 4]| [a[0] + b[0], a[1].max(b[1]), a[2].max(b[2]), 0];
        // The mean of the bits is a geometric mean, which a few distant bodies leave alone.
        let extent = position[0].abs().max(position[1].abs()).max(position[2].abs());
        let mut totals = [extent.to_bits() >> SUM_SHIFT, numbers[0].to_bits(), numbers[1].to_bits(), 0];
        unroll!(for bit in 0..5 {
            let other = [0, 1, 2].map(|place| simt::shuffle_xor(totals[place], 1 << bit));
            totals = combined(totals, [other[0], other[1], other[2], 0]);
        });
        if simt::lane() == 0 {
            by_warp.set(warp, totals);
        }
        simt::barrier();
        let [sum, first, second, _] = (0..WARPS).map(|warp| by_warp.get(warp)).fold([0; 4], combined);
        let bins = Self { below, scale: 0.25 * f32::from_bits((sum / THREADS) << SUM_SHIFT).min(f32::MAX) };

        unroll!(for axis in 0..3 {
            let own = bins.bin_of(position[axis]);
            let mut planes = [0; BIN_BITS];
            unroll!(for bit in 0..BIN_BITS {
                planes[bit] = simt::ballot(own >> bit & 1 == 1);
            });
            for bin in (0..BINS / WARP).map(|round| WARP * round + simt::lane()) {
                // Compares all lanes' bins with this one at once, from the lowest bit up.
                let mut lower = 0;
                unroll!(for bit in 0..BIN_BITS {
                    lower = if bin >> bit & 1 == 1 { lower | !planes[bit] } else { lower & !planes[bit] };
                });
                below.cast::<u32>().set(WARPS * (BINS * axis as u32 + bin) + warp, lower);
            }
        });
        simt::barrier();
        (bins, [first, second].map(f32::from_bits))
    }

    /// It never falls as the coordinate rises, and is never the last bin.
    #[inline(always)]
    fn bin_of(&self, coordinate: f32) -> u32 {
        let bits = (coordinate.abs() + self.scale).to_bits() - self.scale.to_bits();
        let outward = (bits >> (f32::MANTISSA_DIGITS - 1 - OCTAVE_BITS)).min(BINS / 2 - 2);
        if coordinate < 0.0 { BINS / 2 - 1 - outward } else { BINS / 2 + outward }
    }

    /// All bodies within `reach` of a point along every axis, and a few more. A number that has overflowed rules nothing out.
    #[inline(always)]
    pub fn around(&self, point: Vector<f32>, reach: f32) -> Bodies {
        let mut bodies = [u32::MAX; WARPS as usize];
        if (point[0].abs() + point[1].abs() + point[2].abs() + reach).is_finite() {
            unroll!(for axis in 0..3 {
                let before = self.below.get(BINS * axis as u32 + self.bin_of(point[axis] - reach));
                let until = self.below.get(BINS * axis as u32 + self.bin_of(point[axis] + reach) + 1);
                unroll!(for warp in 0..4 {
                    bodies[warp] &= until[warp] & !before[warp];
                });
            });
        }
        bodies
    }
}
