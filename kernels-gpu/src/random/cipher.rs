//! What Philox and Threefry have in common: a key and a counter go through rounds, and come out as a block.
//!
//! Both are from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (SC11).

use super::Long;
use crate::unroll;

/// A block on its way through the rounds.
pub trait Cipher: Sized {
    /// The words in a counter, and in a block.
    const WORDS: usize;

    /// The bits in a word.
    const WORD_BITS: u32;

    /// The width of a block in 32-bit words.
    const WIDTH: usize = Self::WORDS * Self::WORD_BITS as usize / 32;

    /// The most rounds that are defined.
    const MAX_ROUNDS: u32;

    /// The number of rounds after which the code repeats.
    const PERIOD: u32;

    /// The state before the first round.
    fn start(key: Long, counter: Long) -> Self;

    /// Does a period of rounds, or `rounds` if that is less.
    fn advance(&mut self, rounds: u32);

    /// The block so far.
    fn finish(self) -> Long;

    /// The block, by straight code.
    #[inline(always)]
    fn block<const ROUNDS: u32>(key: Long, counter: Long) -> Long {
        let mut state = Self::start(key, counter);
        unroll!(for period in 0..(ROUNDS.div_ceil(Self::PERIOD) as usize) {
            state.advance(ROUNDS - period as u32 * Self::PERIOD);
        });
        state.finish()
    }

    /// The block, by a loop.
    #[inline(always)]
    fn looped_block(key: Long, counter: Long, rounds: u32) -> Long {
        let mut state = Self::start(key, counter);
        let mut done = 0;
        while done < rounds {
            state.advance(rounds - done);
            done += Self::PERIOD;
        }
        state.finish()
    }
}
