//! The threads that build one list together.

use crate::simt::{self, WARP};

/// Teams in a block.
pub const TEAMS: u32 = 4;

/// A whole warp, or for the `cpu` device a lone thread, which then never has to wait for another.
pub struct Team<const SIZE: u32>;

impl<const SIZE: u32> Team<SIZE> {
    const ALONE: bool = {
        assert!(SIZE == 1 || SIZE == WARP);
        SIZE == 1
    };

    /// Its number in the grid.
    #[inline(always)]
    pub fn index() -> u32 {
        // The shuffle tells the compiler that the whole warp agrees.
        Self::share(simt::global_index() / SIZE, 0)
    }

    /// This thread's place in it.
    #[inline(always)]
    pub fn lane() -> u32 {
        if Self::ALONE { 0 } else { simt::thread_index() % SIZE }
    }

    /// A bit for each lane in which `vote` holds.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn ballot(vote: bool) -> u32 {
        if Self::ALONE { vote.into() } else { simt::ballot(vote) }
    }

    /// The `value` of lane `source`.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn share(value: u32, source: u32) -> u32 {
        if Self::ALONE { value } else { simt::shuffle(value, source) }
    }

    /// A bit for each of `count` items, at most 32, that passes a test. The lanes share the tests.
    #[inline(always)]
    pub fn select(count: u32, passes: impl Fn(u32) -> bool) -> u32 {
        if Self::ALONE {
            (0..count).map(|item| u32::from(passes(item)) << item).sum()
        } else {
            simt::ballot((Self::lane() < count) & passes(Self::lane()))
        }
    }

    /// The sum over the lanes before this one, and over all.
    #[inline(always)]
    pub fn sums(mut sum: u32) -> (u32, u32) {
        let mut before = 0;
        crate::unroll!(for bit in 0..(SIZE.ilog2() as usize) {
            let other = simt::shuffle_xor(sum, 1 << bit);
            before += if Self::lane() >> bit & 1 != 0 { other } else { 0 };
            sum += other;
        });
        (before, sum)
    }

    /// Makes the lanes' writes visible to each other.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn barrier() {
        if !Self::ALONE {
            simt::warp_barrier();
        }
    }

    /// Shares `count` items among the lanes.
    #[inline(always)]
    pub fn share_out(count: u32, mut take: impl FnMut(u32)) {
        let mut item = Self::lane();
        while item < count {
            take(item);
            item += SIZE;
        }
    }

    /// Gives each lane that is `wanted` a place after `count` others, in order, and counts them in.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn queue(count: &mut u32, wanted: bool) -> u32 {
        let votes = Self::ballot(wanted);
        let place = *count + if Self::ALONE { 0 } else { (votes & ((1 << Self::lane()) - 1)).count_ones() };
        *count += votes.count_ones();
        place
    }
}
