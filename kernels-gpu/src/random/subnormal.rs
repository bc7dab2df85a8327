//! A 32-bit word whose products go through a GPU's `f64` unit. Philox gives the same bits with it.

use core::ops::BitXor;

use bytemuck::{Pod, Zeroable};

use super::philox::PhiloxWord;
use super::{Long, Word};
use crate::simt::maths;

/// A word, and the zero above it that makes the pair a subnormal `f64`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subnormal {
    word: u32,
    zero: u32,
}

impl Subnormal {
    #[inline(always)]
    const fn new(word: u32) -> Self {
        Self { word, zero: 0 }
    }
}

impl From<u32> for Subnormal {
    #[inline(always)]
    fn from(word: u32) -> Self {
        Self::new(word)
    }
}

impl BitXor for Subnormal {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self { word: self.word ^ other.word, ..self }
    }
}

impl Word for Subnormal {
    const BITS: u32 = 32;

    #[inline(always)]
    fn get(long: Long, place: usize) -> Self {
        Self::new(long.0[place])
    }

    #[inline(always)]
    fn put(self, long: &mut Long, place: usize) {
        long.0[place] = self.word;
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self::new(self.word.plus(other.word))
    }
}

impl PhiloxWord for Subnormal {
    const MULTIPLIER_OF_TWO: Self = Self::new(u32::MULTIPLIER_OF_TWO);
    const MULTIPLIERS_OF_FOUR: [Self; 2] =
        [Self::new(u32::MULTIPLIERS_OF_FOUR[0]), Self::new(u32::MULTIPLIERS_OF_FOUR[1])];
    const KEY_STEPS: [Self; 2] = [Self::new(u32::KEY_STEPS[0]), Self::new(u32::KEY_STEPS[1])];

    #[inline(always)]
    fn wide_product(self, multiplier: Self) -> [Self; 2] {
        let [word, zero] = maths::high_product_by_f64([self.word, self.zero], multiplier.word);
        [Self::new(self.word.wrapping_mul(multiplier.word)), Self { word, zero }]
    }
}
