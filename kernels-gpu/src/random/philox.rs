//! Philox: each round multiplies half of the words, and mixes the high halves of the products into the rest.

use super::{Cipher, Long, Word};
use crate::simt::maths;
use crate::unroll;

/// Philox with `N` words of type `W`.
pub struct Philox<W, const N: usize> {
    words: [W; N],
    /// One word for each pair of `words`.
    key: [W; 2],
}

pub trait PhiloxWord: Word {
    const MULTIPLIER_OF_TWO: Self;
    const MULTIPLIERS_OF_FOUR: [Self; 2];
    /// The fractions of the golden ratio and of the root of three.
    const KEY_STEPS: [Self; 2];

    /// The low and the high word of the product.
    fn wide_product(self, multiplier: Self) -> [Self; 2];
}

impl PhiloxWord for u32 {
    const MULTIPLIER_OF_TWO: Self = 0xd256_d193;
    const MULTIPLIERS_OF_FOUR: [Self; 2] = [0xd251_1f53, 0xcd9e_8d57];
    const KEY_STEPS: [Self; 2] = [0x9e37_79b9, 0xbb67_ae85];

    #[inline(always)]
    fn wide_product(self, multiplier: Self) -> [Self; 2] {
        maths::wide_product_u32(self, multiplier)
    }
}

impl PhiloxWord for u64 {
    const MULTIPLIER_OF_TWO: Self = 0xd2b7_4407_b1ce_6e93;
    const MULTIPLIERS_OF_FOUR: [Self; 2] = [0xd2e7_470e_e14c_6c93, 0xca5a_8263_9512_1157];
    const KEY_STEPS: [Self; 2] = [0x9e37_79b9_7f4a_7c15, 0xbb67_ae85_84ca_a73b];

    #[inline(always)]
    fn wide_product(self, multiplier: Self) -> [Self; 2] {
        maths::wide_product_u64(self, multiplier)
    }
}

impl<W: PhiloxWord, const N: usize> Cipher for Philox<W, N> {
    const WORDS: usize = N;
    const WORD_BITS: u32 = W::BITS;
    const MAX_ROUNDS: u32 = 16;
    const PERIOD: u32 = 1;

    #[inline(always)]
    fn start(key: Long, counter: Long) -> Self {
        Self { words: counter.words(), key: key.words() }
    }

    #[inline(always)]
    fn advance(&mut self, _rounds: u32) {
        let before = self.words;
        let multipliers = W::MULTIPLIERS_OF_FOUR;
        unroll!(for pair in 0..(N / 2) {
            // Of two pairs, each takes the other's product.
            let from = N / 2 - 1 - pair;
            let multiplier = if N == 2 { W::MULTIPLIER_OF_TWO } else { multipliers[from] };
            let [low, high] = before[2 * from].wide_product(multiplier);
            self.words[2 * pair] = high ^ before[2 * pair + 1] ^ self.key[pair];
            self.words[2 * pair + 1] = low;
            self.key[pair] = self.key[pair].plus(W::KEY_STEPS[pair]);
        });
    }

    #[inline(always)]
    fn finish(self) -> Long {
        Long::from_words(self.words)
    }
}
