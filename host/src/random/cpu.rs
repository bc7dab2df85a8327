//! Fills on the CPU, from the same sources as the kernels, in loops that the compiler vectorises.

use fearless_simd::{Level, dispatch};
use kernels_gpu::random::convert::{self, Conversion, Quad};
use kernels_gpu::random::{Blocks, Cipher, Curand, Jax, LOOPED, Origin, Philox, Source, Threefry};
use rayon::prelude::*;

use super::stream::Cursor;
use super::{Generator, Library};

/// The words of one core's task.
const TASK: usize = 1 << 15;

/// Words that stay in the first cache between being made and being converted.
const TILE: usize = 1 << 11;

/// Writes the words from `cursor` on.
pub fn fill(cursor: &Cursor, words: &mut [u32]) {
    if words.len() <= TASK {
        return fill_task(*cursor, words);
    }
    let tasks = words.par_chunks_mut(TASK).enumerate();
    tasks.for_each(|(task, words)| fill_task(cursor.plus((task * TASK) as u128), words));
}

fn fill_task(mut cursor: Cursor, mut words: &mut [u32]) {
    let piece_words = cursor.fill.piece_words as usize;
    while !words.is_empty() {
        let skew = cursor.skew as usize;
        let mut done = words.len().min(TILE) / piece_words * piece_words;
        if skew == 0 && done > 0 {
            fill_pieces(&cursor, &mut words[..done]);
        } else {
            let piece = &mut [0; 8][..piece_words];
            fill_pieces(&cursor, piece);
            done = words.len().min(piece_words - skew);
            words[..done].copy_from_slice(&piece[skew..][..done]);
        }
        cursor = cursor.plus(done as u128);
        words = &mut words[done..];
    }
}

fn fill_pieces(cursor: &Cursor, words: &mut [u32]) {
    let wide = matches!(cursor.origin.conversion, convert::BITS_64 | convert::UNIFORM_F64);
    let fill = match (cursor.library, wide) {
        (Some(Library::Curand), false) => foreign::<Curand<1>>,
        (Some(Library::Curand), true) => foreign::<Curand<2>>,
        (Some(Library::Jax), false) => foreign::<Jax<1>>,
        (Some(Library::Jax), true) => foreign::<Jax<2>>,
        _ => match cursor.generator {
            Generator::PHILOX2X32 => own::<Philox<u32, 2>, 10>,
            Generator::PHILOX4X32 => own::<Philox<u32, 4>, 10>,
            Generator::PHILOX2X64 => own::<Philox<u64, 2>, 10>,
            Generator::PHILOX4X64 => own::<Philox<u64, 4>, 10>,
            Generator::THREEFRY2X32 => own::<Threefry<u32, 2>, 20>,
            Generator::THREEFRY4X32 => own::<Threefry<u32, 4>, 20>,
            Generator::THREEFRY2X64 => own::<Threefry<u64, 2>, 20>,
            Generator::THREEFRY4X64 => own::<Threefry<u64, 4>, 20>,
            other => LOOPED_FILLS[other.family],
        },
    };
    fill(&cursor.origin, words);
}

/// In the order of the table of kernels.
const LOOPED_FILLS: [fn(&Origin, &mut [u32]); 8] = [
    own::<Philox<u32, 2>, LOOPED>,
    own::<Philox<u32, 4>, LOOPED>,
    own::<Philox<u64, 2>, LOOPED>,
    own::<Philox<u64, 4>, LOOPED>,
    own::<Threefry<u32, 2>, LOOPED>,
    own::<Threefry<u32, 4>, LOOPED>,
    own::<Threefry<u64, 2>, LOOPED>,
    own::<Threefry<u64, 4>, LOOPED>,
];

fn foreign<S: Source>(&origin: &Origin, words: &mut [u32]) {
    dispatch!(Level::new(), _simd => for (index, piece) in words.chunks_exact_mut(S::WORDS).enumerate() {
        piece.copy_from_slice(&S::piece(&origin, index as u32).0[..S::WORDS]);
    });
}

/// Two passes, so that there is a loop for each generator and each conversion, not for each pair of them.
fn own<C: Cipher, const ROUNDS: u32>(&origin: &Origin, words: &mut [u32]) {
    // The loop vectorises only if it does not carry.
    let before_carry = origin.counter.before_carry().min((words.len() / C::WIDTH) as u64);
    let (head, tail) = words.split_at_mut(before_carry as usize * C::WIDTH);
    blocks::<C, ROUNDS>(origin, head);
    blocks::<C, ROUNDS>(Origin { counter: origin.counter.plus(before_carry.into()), ..origin }, tail);
    convert_in_place(origin.conversion, words.as_chunks_mut().0);
}

#[inline(never)]
fn blocks<C: Cipher, const ROUNDS: u32>(origin: Origin, words: &mut [u32]) {
    dispatch!(Level::new(), _simd => for (index, block) in words.chunks_exact_mut(C::WIDTH).enumerate() {
        let counter = origin.counter.plus_without_carry(index as u32);
        block.copy_from_slice(&Blocks::<C, ROUNDS>::block(&origin, counter).0[..C::WIDTH]);
    });
}

fn convert_in_place(conversion: Conversion, quads: &mut [Quad]) {
    #[inline(always)]
    fn each<const CONVERSION: Conversion>(quads: &mut [Quad]) {
        for quad in quads {
            *quad = convert::convert(CONVERSION, *quad);
        }
    }
    dispatch!(Level::new(), _simd => match conversion {
        convert::UNIFORM_F32 => each::<{ convert::UNIFORM_F32 }>(quads),
        convert::UNIFORM_F64 => each::<{ convert::UNIFORM_F64 }>(quads),
        convert::NORMAL_F32 => each::<{ convert::NORMAL_F32 }>(quads),
        convert::NORMAL_F64 => each::<{ convert::NORMAL_F64 }>(quads),
        _ => {}
    });
}
