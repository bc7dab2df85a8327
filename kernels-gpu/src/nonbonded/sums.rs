//! Where forces are added up: in floating point, or in fixed point, whose sums do not depend on their order.

use bytemuck::{Pod, Zeroable};

use crate::real::{Vector, size, vector};
use crate::simt::{self, Span};
use crate::unroll;

/// Words of a slot in fixed point: the force, and a count of terms that did not fit.
pub const FIXED_WORDS: u32 = 4;

/// A term must be below this in fixed point. Only the nearest few atoms can come close, and 128 such terms fit.
const FIXED_LIMIT: f32 = (1_u64 << 56) as f32;

/// The sum of forces on each slot. One of the two arrays is empty.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// In floating point.
    pub floating: Span<[f32; 4]>,
    /// In fixed point.
    pub fixed: Span<i64>,
    /// The fixed-point value of a unit of force: a power of two.
    pub scale: f32,
    /// One over that.
    pub inverse_scale: f32,
}

/// The words that a force adds in fixed point.
#[inline(always)]
pub fn to_fixed(force: Vector<f32>, scale: f32) -> [i64; FIXED_WORDS as usize] {
    let [x, y, z] = vector(|axis| simt::nearest_i64(force[axis] * scale));
    let fits = size(force) * scale < FIXED_LIMIT;
    [x, y, z, i64::from(!fits)]
}

impl Sums {
    /// Adds a force. `AT_ONCE` is for floating point on sm_90 only.
    ///
    /// Zero, which is all that the sentinel and the entries in the buffer get, costs no atomic.
    #[inline(always)]
    pub fn add<const AT_ONCE: bool>(&self, slot: u32, force: Vector<f32>) {
        if AT_ONCE || self.fixed.is_empty() {
            return self.floating.at(slot).add_vector::<AT_ONCE>(0, force);
        }
        let (words, sums) = (to_fixed(force, self.scale), self.fixed.skip_rows(slot, FIXED_WORDS));
        unroll!(for word in 0..4 {
            if words[word] != 0 {
                sums.add(word as u32, words[word]);
            }
        });
    }

    /// Returns a slot's sum, and clears it. It is NaN if a term did not fit.
    #[inline(always)]
    pub fn take(&self, slot: u32) -> Vector<f32> {
        if self.fixed.is_empty() {
            let [x, y, z, _] = self.floating.get(slot);
            self.floating.set(slot, [0.0; 4]);
            return [x, y, z];
        }
        let sums = self.fixed.skip_rows(slot, FIXED_WORDS);
        let (force, misfits) =
            (vector(|axis| sums.get(axis as u32) as f32 * self.inverse_scale), sums.get(3));
        unroll!(for word in 0..4 {
            sums.set(word as u32, 0);
        });
        if misfits == 0 { force } else { [f32::NAN; 3] }
    }
}
