//! Writes a stream to memory. A block owns a run of pieces, which its threads take in turn.

use bytemuck::{Pod, Zeroable};

use super::convert::{Conversion, Quad, convert};
use super::gather::part;
use super::source::{Blocks, Origin, Source, splice};
use super::{Cipher, Long, Philox};
use crate::simt::{Span, any, block_index, block_size, shuffle_xor, thread_index};
use crate::unroll;

/// The most words that one launch may write, so that no index overflows.
pub const MAX_FILL_WORDS: usize = 1 << 31;

/// The arguments of a fill. The grid must cover `out`, in blocks of whole warps.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FillArgs {
    out: Span<u32>,
    origin: Origin,
    skew: u32,
    pieces_a_block: u32,
    /// How many whole quads can be stored as they come, before the counter's first word overflows.
    plain_quads: u32,
}

impl FillArgs {
    /// `out` is aligned to 16 bytes, and gets the stream from `skew` words into its first piece.
    pub fn new(out: Span<u32>, origin: Origin, skew: u32, pieces_a_block: u32) -> Self {
        assert!(out.len() <= MAX_FILL_WORDS as u64);
        let plain_quads = if skew == 0 { origin.counter.before_carry().min(out.len() / 4) as u32 } else { 0 };
        Self { out, origin, skew, pieces_a_block, plain_quads }
    }

    /// This thread's first piece, and the end of its block's run.
    #[inline(always)]
    fn run(&self) -> (u32, u32) {
        let start = block_index()[0] * self.pieces_a_block;
        (start + thread_index(), start + self.pieces_a_block)
    }

    #[inline(always)]
    fn quads(&self) -> Span<Quad> {
        part(self.out, 0, self.out.len() / 4)
    }
}

/// Fills with any source.
#[inline(always)]
pub fn fill<S: Source>(args: FillArgs) {
    let (index, end) = args.run();
    fill_run::<S>(&args, index, end);
}

/// Fills with Philox4x32-10. This has to keep up with the memory, so its loop tests nothing, and leaves
/// skews, carries and ragged ends to the general one. `QUADS` a pass share the loading of constants.
#[inline(always)]
pub fn fill_fast<const CONVERSION: Conversion, const QUADS: usize>(mut args: FillArgs) {
    args.origin.conversion = CONVERSION;
    let (mut index, end) = args.run();
    let plain_end = end.min(args.plain_quads).saturating_sub((QUADS as u32 - 1) * block_size());
    while index < plain_end {
        let mut quads = [Quad::default(); QUADS];
        unroll!(for quad in 0..QUADS {
            let counter = args.origin.counter.plus_without_carry(index + quad as u32 * block_size());
            quads[quad] =
                convert(CONVERSION, Philox::<u32, 4>::block::<10>(args.origin.key, counter).words());
        });
        unroll!(for quad in 0..QUADS {
            args.quads().set(index, quads[quad]);
            index += block_size();
        });
    }
    fill_run::<Blocks<Philox<u32, 4>, 10>>(&args, index, end);
}

#[inline(always)]
fn fill_run<S: Source>(args: &FillArgs, mut index: u32, end: u32) {
    let end = end.min((args.out.len() as u32).div_ceil(S::WORDS as u32));
    // Long pieces are stored by pairs of lanes, so the warp must stay together.
    while if S::WORDS == 4 { index < end } else { any(index < end) } {
        let [first, second]: [Quad; 2] = bytemuck::cast(skewed_piece::<S>(args, index));
        if S::WORDS == 4 {
            store(args, index, first);
        } else {
            store_in_pairs(args, index, first, second);
        }
        index += block_size();
    }
}

/// Two lanes trade halves, and store one piece at a time. Stores of half a sector reach half the bandwidth.
#[inline(always)]
fn store_in_pairs(args: &FillArgs, index: u32, mut first: Quad, mut second: Quad) {
    let odd = index % 2 == 1;
    unroll!(for place in 0..4 {
        let traded = shuffle_xor(if odd { first[place] } else { second[place] }, 1);
        (first[place], second[place]) = if odd { (traded, second[place]) } else { (first[place], traded) };
    });
    let quad = 2 * index - u32::from(odd);
    store(args, quad, first);
    store(args, quad + 2, second);
}

/// With a skew each piece is computed twice, so that stores stay wide and aligned.
#[inline(always)]
fn skewed_piece<S: Source>(args: &FillArgs, index: u32) -> Long {
    // A loop, so that the code of a piece appears once.
    let mut next = index + args.skew.min(1);
    let mut following = Long::default();
    loop {
        let piece = S::piece(&args.origin, next);
        if next == index {
            return if args.skew == 0 { piece } else { splice(S::WORDS, piece, following, args.skew) };
        }
        next -= 1;
        following = piece;
    }
}

#[inline(always)]
fn store(args: &FillArgs, index: u32, quad: Quad) {
    let words = args.out.len() as u32;
    if index < words / 4 {
        args.quads().set(index, quad);
    } else {
        unroll!(for place in 0..3 {
            if 4 * index + (place as u32) < words {
                args.out.set(4 * index + place as u32, quad[place]);
            }
        });
    }
}
