//! Where forces are added up: in floating point, or in fixed point, whose sums do not depend on their order.

use bytemuck::{Pod, Zeroable};

use super::layout::position_of;
use crate::simt::{self, Span};
use crate::unroll;
use crate::vector::{Vector, size, vector};

/// Words of a slot's sum. In fixed point the fourth adds up the sizes of the large terms, to tell if the sum fits.
pub const WORDS: u32 = 4;

/// What the sizes of a slot's large terms may add up to in fixed point. It is half of what a word holds.
pub const FIXED_RANGE: f32 = (1_u64 << 62) as f32;

/// The least large term. The other half of a word holds a smaller term from each of the most atoms that there can be.
const LARGE: f32 = (1_u64 << 38) as f32;

/// [`FIXED_RANGE`] in units of the least large term, as the fourth word counts.
pub const MOST_LARGE: f32 = FIXED_RANGE / LARGE;

/// The sum of forces on each slot. Only one of the arrays is not empty.
///
/// Atomics cost by the 32-byte sector that they touch. So where each moves one number, each axis has a row of
/// its own, in which a warp's neighbouring slots share sectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// In floating point, for vector atomics.
    pub vectors: Span<[f32; 4]>,
    /// In floating point, in rows.
    pub floating: Span<f32>,
    /// In fixed point, in rows.
    pub fixed: Span<i64>,
    /// The length of a row.
    pub slots: u64,
    /// The fixed-point value of a unit of force: a power of two.
    pub scale: f32,
    /// One over that.
    pub inverse_scale: f32,
}

/// The words that a force adds in fixed point.
#[inline(always)]
pub fn to_fixed(force: Vector<f32>, scale: f32) -> [i64; WORDS as usize] {
    let [x, y, z] = vector(|axis| simt::nearest_i64(force[axis] * scale));
    [x, y, z, if is_small(force, scale) { 0 } else { large_size(force, scale) }]
}

#[inline(always)]
fn is_small(force: Vector<f32>, scale: f32) -> bool {
    size(force) * scale < LARGE
}

/// In units of the least large term, rounded up. NaN has a size that does not fit.
#[inline(always)]
fn large_size(force: Vector<f32>, scale: f32) -> i64 {
    let units = size(force) * scale / LARGE;
    (simt::min_f32(units, MOST_LARGE) as u32 + 1).into()
}

impl Sums {
    /// Adds a force. `SM_90` is for `vectors`, and needs sm_90.
    ///
    /// Zero, which is all that the sentinel and the entries in the buffer get, costs no atomic.
    #[inline(always)]
    pub fn add<const SM_90: bool>(&self, slot: u32, force: Vector<f32>) {
        if force[0].to_bits() | force[1].to_bits() | force[2].to_bits() == 0 {
            return;
        }
        if SM_90 {
            self.vectors.at(slot).add_vector(0, force);
        } else if self.fixed.is_empty() {
            unroll!(for axis in 0..3 {
                self.floating.add(self.index(axis, slot), force[axis]);
            });
        } else {
            let words = to_fixed(force, self.scale);
            unroll!(for axis in 0..3 {
                self.fixed.add(self.index(axis, slot), words[axis]);
            });
            if !is_small(force, self.scale) {
                core::hint::cold_path();
                self.fixed.add(self.index(3, slot), large_size(force, self.scale));
            }
        }
    }

    /// Adds a force on any GPU, whichever way the sums lie.
    #[inline(always)]
    pub fn add_in_any_layout(&self, slot: u32, force: Vector<f32>) {
        if self.vectors.is_empty() {
            return self.add::<false>(slot, force);
        }
        let numbers = self.vectors.at(slot).cast::<f32>();
        unroll!(for axis in 0..3 {
            numbers.add(axis as u32, force[axis]);
        });
    }

    /// Where a slot's word is in the rows.
    #[inline(always)]
    pub fn index(&self, word: usize, slot: u32) -> u32 {
        word as u32 * self.slots as u32 + slot
    }

    /// A slot's sum. It is NaN if it may have left the range of fixed point.
    #[inline(always)]
    pub fn get(&self, slot: u32) -> Vector<f32> {
        if !self.vectors.is_empty() {
            return position_of(self.vectors.get(slot));
        }
        if self.fixed.is_empty() {
            return vector(|axis| self.floating.get(self.index(axis, slot)));
        }
        let force = vector(|axis| self.fixed.get(self.index(axis, slot)) as f32 * self.inverse_scale);
        if self.fixed.get(self.index(3, slot)) < MOST_LARGE as i64 { force } else { [f32::NAN; 3] }
    }

    /// Sets it to zero.
    #[inline(always)]
    pub fn clear(&self, slot: u32) {
        if !self.vectors.is_empty() {
            self.vectors.set(slot, [0.0; 4]);
        } else if self.fixed.is_empty() {
            unroll!(for axis in 0..3 {
                self.floating.set(self.index(axis, slot), 0.0);
            });
        } else {
            unroll!(for word in 0..4 {
                self.fixed.set(self.index(word, slot), 0);
            });
        }
    }

    /// Both.
    #[inline(always)]
    pub fn take(&self, slot: u32) -> Vector<f32> {
        let force = self.get(slot);
        self.clear(slot);
        force
    }
}
