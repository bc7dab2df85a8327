//! The words that generators mix, and the long numbers that keys, counters and blocks are.

use core::ops::BitXor;

use bytemuck::{Pod, Zeroable};

use crate::unroll;

/// A key, a counter or a block of up to 256 bits, least significant first. A generator ignores the bits past
/// its own width, so a counter wraps where it should.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Long(pub [u32; 8]);

impl Long {
    /// The number that starts with these words.
    #[inline(always)]
    pub fn from_words<W: Word, const N: usize>(words: [W; N]) -> Self {
        let mut long = Self::default();
        unroll!(for place in 0..N {
            words[place].put(&mut long, place);
        });
        long
    }

    /// The first `N` words.
    #[inline(always)]
    pub fn words<W: Word, const N: usize>(self) -> [W; N] {
        let mut words = [W::zeroed(); N];
        unroll!(for place in 0..N {
            words[place] = W::get(self, place);
        });
        words
    }

    /// The sum, carried through every word.
    #[inline(always)]
    pub fn plus(self, amount: u128) -> Self {
        let [a, b, c, d] = self.words::<u64, 4>().map(u128::from);
        let (low, carry) = (b << 64 | a).overflowing_add(amount);
        let high = (d << 64 | c).wrapping_add(carry.into());
        Self::from_words([low as u64, (low >> 64) as u64, high as u64, (high >> 64) as u64])
    }

    /// How many numbers from this one on differ only in their first 32 bits.
    #[inline(always)]
    pub fn before_carry(self) -> u64 {
        (1 << 32) - u64::from(self.0[0])
    }

    /// The sum, if the first 32 bits do not overflow. A loop can then hoist what depends on the others.
    #[inline(always)]
    pub fn plus_without_carry(mut self, amount: u32) -> Self {
        self.0[0] = self.0[0].wrapping_add(amount);
        self
    }
}

/// A `u32` or a `u64`.
pub trait Word: Pod + From<u32> + BitXor<Output = Self> {
    /// Its width.
    const BITS: u32;

    /// Word `place` of a long number.
    fn get(long: Long, place: usize) -> Self;

    /// Overwrites it.
    fn put(self, long: &mut Long, place: usize);

    /// The sum, which wraps.
    fn plus(self, other: Self) -> Self;
}

impl Word for u32 {
    const BITS: u32 = 32;

    #[inline(always)]
    fn get(long: Long, place: usize) -> Self {
        long.0[place]
    }

    #[inline(always)]
    fn put(self, long: &mut Long, place: usize) {
        long.0[place] = self;
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

impl Word for u64 {
    const BITS: u32 = 64;

    #[inline(always)]
    fn get(long: Long, place: usize) -> Self {
        Self::from(long.0[2 * place + 1]) << 32 | Self::from(long.0[2 * place])
    }

    #[inline(always)]
    fn put(self, long: &mut Long, place: usize) {
        long.0[2 * place] = self as u32;
        long.0[2 * place + 1] = (self >> 32) as u32;
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}
