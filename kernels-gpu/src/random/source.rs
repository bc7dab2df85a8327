//! Streams as pure functions of an index, in pieces of 16 or 32 bytes.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::convert::{Conversion, Quad, convert};
use super::{Cipher, Long};
use crate::unroll;

/// Everything that decides the values of a stream, from some piece on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Origin {
    /// The key.
    pub key: Long,
    /// The counter of the first block.
    pub counter: Long,
    /// The number of rounds, for sources that loop.
    pub rounds: u32,
    /// The kind of value.
    pub conversion: Conversion,
    /// Words of the first block that come before the stream. Only cuRAND has any.
    pub lead: u32,
}

/// A stream of values.
pub trait Source {
    /// The 32-bit words in a piece: 4 or 8.
    const WORDS: usize;

    /// The blocks that a piece takes.
    const BLOCKS: u32;

    /// The values of a piece, in the first [`WORDS`](Self::WORDS) words.
    fn piece(origin: &Origin, index: u32) -> Long;

    /// The counter of one of a piece's blocks.
    #[inline(always)]
    fn counter(origin: &Origin, index: u32, block: u32) -> Long {
        origin.counter.plus((u64::from(index) * u64::from(Self::BLOCKS) + u64::from(block)).into())
    }
}

/// In place of a number of rounds: take it from the origin, and loop.
pub const LOOPED: u32 = 0;

/// mote's own streams: the blocks at consecutive counters, end to end.
pub struct Blocks<C, const ROUNDS: u32>(PhantomData<C>);

impl<C: Cipher, const ROUNDS: u32> Blocks<C, ROUNDS> {
    /// The block at `counter`, with the origin's key and rounds.
    #[inline(always)]
    pub fn block(origin: &Origin, counter: Long) -> Long {
        match ROUNDS {
            LOOPED => C::looped_block(origin.key, counter, origin.rounds),
            _ => C::block::<ROUNDS>(origin.key, counter),
        }
    }
}

impl<C: Cipher, const ROUNDS: u32> Source for Blocks<C, ROUNDS> {
    const WORDS: usize = if C::WIDTH == 8 { 8 } else { 4 };
    const BLOCKS: u32 = (Self::WORDS / C::WIDTH) as u32;

    #[inline(always)]
    fn piece(origin: &Origin, index: u32) -> Long {
        let mut bits = Self::block(origin, Self::counter(origin, index, 0));
        if Self::BLOCKS == 2 {
            [bits.0[2], bits.0[3]] = Self::block(origin, Self::counter(origin, index, 1)).words();
        }
        let [first, second]: [Quad; 2] = bytemuck::cast(bits);
        let second = if Self::WORDS == 8 { values(origin, second) } else { second };
        bytemuck::cast([values(origin, first), second])
    }
}

/// The emulator's kernels share one copy, which keeps the build short.
#[cfg_attr(target_os = "cuda", inline(always))]
#[cfg_attr(not(target_os = "cuda"), inline(never))]
fn values(origin: &Origin, bits: Quad) -> Quad {
    convert(origin.conversion, bits)
}

/// The piece of `words` words that starts `skew` words into `first` and runs on into `second`.
#[inline(always)]
pub fn splice(words: usize, first: Long, second: Long, skew: u32) -> Long {
    let mut both = [0; 16];
    unroll!(for place in 0..8 {
        if place < words {
            both[place] = first.0[place];
            both[words + place] = second.0[place];
        }
    });
    // One conditional move for each bit of the skew keeps every index constant.
    unroll!(for bit in 0..3 {
        let moves = 1 << bit < words && skew & 1 << bit != 0;
        unroll!(for place in 0..16 {
            both[place] =
                core::hint::select_unpredictable(moves, both[(place + (1 << bit)) % 16], both[place]);
        });
    });
    let [spliced, _]: [Long; 2] = bytemuck::cast(both);
    spliced
}
