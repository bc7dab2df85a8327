//! Threefry: each round adds, rotates and xors pairs of words, and every fourth adds the key.

use super::{Cipher, Long, Word};
use crate::simt::maths;
use crate::unroll;

/// Threefry with `N` words of type `W`.
pub struct Threefry<W, const N: usize> {
    words: [W; N],
    /// These and `resting_key` are the key and its parity, which move on by one place for each injection.
    keys: [W; N],
    resting_key: W,
    injections: u32,
}

pub trait ThreefryWord: Word {
    const PARITY: Self;
    /// By round.
    const ROTATIONS_OF_TWO: [u32; 8];
    /// By pair, then by round.
    const ROTATIONS_OF_FOUR: [[u32; 8]; 2];

    /// The wrapping sum of two words of the state.
    fn mixing_sum(self, other: Self) -> Self;

    /// Rotated left by a constant.
    fn rotated(self, bits: u32) -> Self;
}

impl ThreefryWord for u32 {
    const PARITY: Self = 0x1bd1_1bda;
    const ROTATIONS_OF_TWO: [u32; 8] = [13, 15, 26, 6, 17, 29, 16, 24];
    const ROTATIONS_OF_FOUR: [[u32; 8]; 2] =
        [[10, 11, 13, 23, 6, 17, 25, 18], [26, 21, 27, 5, 20, 11, 10, 20]];

    /// Rotations and xors alone fill a GPU's logic unit. Moving rotations to the multiplier too gains nothing.
    #[inline(always)]
    fn mixing_sum(self, other: Self) -> Self {
        maths::sum_by_multiplier_u32(self, other)
    }

    #[inline(always)]
    fn rotated(self, bits: u32) -> Self {
        self.rotate_left(bits)
    }
}

impl ThreefryWord for u64 {
    const PARITY: Self = 0x1bd1_1bda_a9fc_1a22;
    const ROTATIONS_OF_TWO: [u32; 8] = [16, 42, 12, 31, 16, 32, 24, 21];
    const ROTATIONS_OF_FOUR: [[u32; 8]; 2] =
        [[14, 52, 23, 5, 25, 46, 58, 32], [16, 57, 40, 37, 33, 12, 22, 32]];

    #[inline(always)]
    fn mixing_sum(self, other: Self) -> Self {
        self.plus(other)
    }

    #[inline(always)]
    fn rotated(self, bits: u32) -> Self {
        maths::rotate_left_u64(self, bits)
    }
}

impl<W: ThreefryWord, const N: usize> Threefry<W, N> {
    #[inline(always)]
    fn mix(&mut self, round: usize) {
        unroll!(for pair in 0..(N / 2) {
            // Of two pairs, the odd words change partners every round.
            let even = 2 * pair;
            let odd = (2 * (pair + round) + 1) % N;
            let bits = if N == 2 { W::ROTATIONS_OF_TWO[round] } else { W::ROTATIONS_OF_FOUR[pair][round] };
            self.words[even] = self.words[even].mixing_sum(self.words[odd]);
            self.words[odd] = self.words[odd].rotated(bits) ^ self.words[even];
        });
    }

    #[inline(always)]
    fn inject_key(&mut self) {
        let keys = self.keys;
        unroll!(for place in 0..N {
            let last = place == N - 1;
            let key = if last { keys[place].plus(self.injections.into()) } else { keys[place] };
            self.words[place] = self.words[place].plus(key);
            self.keys[place] = if last { self.resting_key } else { keys[place + 1] };
        });
        self.resting_key = keys[0];
        self.injections += 1;
    }
}

impl<W: ThreefryWord, const N: usize> Cipher for Threefry<W, N> {
    const WORDS: usize = N;
    const WORD_BITS: u32 = W::BITS;
    const MAX_ROUNDS: u32 = if N == 2 { 32 } else { 72 };
    const PERIOD: u32 = 8;

    #[inline(always)]
    fn start(key: Long, counter: Long) -> Self {
        let keys = key.words::<W, N>();
        let mut parity = W::PARITY;
        unroll!(for place in 0..N {
            parity = parity ^ keys[place];
        });
        let mut state = Self { words: counter.words(), keys, resting_key: parity, injections: 0 };
        state.inject_key();
        state
    }

    #[inline(always)]
    fn advance(&mut self, rounds: u32) {
        unroll!(for round in 0..8 {
            if rounds <= round as u32 {
                return;
            }
            self.mix(round);
            if round % 4 == 3 {
                self.inject_key();
            }
        });
    }

    #[inline(always)]
    fn finish(self) -> Long {
        Long::from_words(self.words)
    }
}
