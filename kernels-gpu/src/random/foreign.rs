//! The streams of cuRAND and JAX, which lay out and convert their blocks in ways of their own.

use super::convert::{NORMAL_F32, UNIFORM_F32, UNIFORM_F64};
use super::normal::{Reduced, doublings, on_circle, radius};
use super::source::{Origin, Source, splice};
use super::{Cipher, Long, Philox, Threefry, Word};
use crate::unroll;

/// cuRAND's device Philox, which takes one word for a value of any `WORDS_A_VALUE`.
pub struct Curand<const WORDS_A_VALUE: usize>;

impl<const WORDS_A_VALUE: usize> Source for Curand<WORDS_A_VALUE> {
    const WORDS: usize = 4 * WORDS_A_VALUE;
    const BLOCKS: u32 = 1;

    #[inline(always)]
    fn piece(origin: &Origin, index: u32) -> Long {
        let mut bits = Philox::<u32, 4>::block::<10>(origin.key, Self::counter(origin, index, 0));
        if origin.lead != 0 {
            let next = Philox::<u32, 4>::block::<10>(origin.key, Self::counter(origin, index, 1));
            bits = splice(4, bits, next, origin.lead);
        }
        let [a, b, c, d] = bits.words();
        if WORDS_A_VALUE == 2 {
            let uniform = |word: u32| ((f64::from(word) + 1.0) * f64::from(WORD_TO_FRACTION)).to_bits();
            return Long::from_words([uniform(a), uniform(b), uniform(c), uniform(d)]);
        }
        let values = match origin.conversion {
            UNIFORM_F32 => [curand_uniform(a), curand_uniform(b), curand_uniform(c), curand_uniform(d)],
            NORMAL_F32 => bytemuck::cast([curand_normals(a, b), curand_normals(c, d)]),
            _ => return bits,
        };
        Long::from_words::<u32, 4>(bytemuck::cast(values))
    }
}

const WORD_TO_FRACTION: f32 = 1.0 / (1_u64 << 32) as f32;

/// In (0, 1]: the top 128 words round to 1.
#[inline(always)]
fn curand_uniform(word: u32) -> f32 {
    word as f32 * WORD_TO_FRACTION + WORD_TO_FRACTION / 2.0
}

/// The sine comes first, and the radius is that of the rounded uniform.
#[inline(always)]
fn curand_normals(u: u32, v: u32) -> [f32; 2] {
    let u = curand_uniform(u);
    let halvings = doublings(u, 0);
    let excess = f32::from_bits(u.to_bits() + (halvings << 23)) - 1.0;
    let radius = if u < 1.0 { radius(Reduced { excess, halvings: halvings as f32 }) } else { 0.0 };
    let [x, y] = on_circle(radius, v);
    [y, x]
}

/// JAX's partitionable Threefry, which takes one block for a value of any `WORDS_A_VALUE`.
pub struct Jax<const WORDS_A_VALUE: usize>;

impl<const WORDS_A_VALUE: usize> Source for Jax<WORDS_A_VALUE> {
    const WORDS: usize = 4;
    const BLOCKS: u32 = 4 / WORDS_A_VALUE as u32;

    #[inline(always)]
    fn piece(origin: &Origin, index: u32) -> Long {
        let mut piece = Long::default();
        unroll!(for value in 0..(4 / WORDS_A_VALUE) {
            // JAX puts the high word first, in counters and in results.
            let [low, high]: [u32; 2] = Self::counter(origin, index, value as u32).words();
            let [high, low]: [u32; 2] =
                Threefry::<u32, 2>::block::<20>(origin.key, Long::from_words([high, low])).words();
            // Its uniforms are a random mantissa less 1, so they are a bit short.
            if WORDS_A_VALUE == 1 {
                let uniform = f32::from_bits((high ^ low) >> 9 | 1_f32.to_bits()) - 1.0;
                piece.0[value] =
                    if origin.conversion == UNIFORM_F32 { uniform.to_bits() } else { high ^ low };
            } else {
                let bits = u64::from(high) << 32 | u64::from(low);
                let uniform = f64::from_bits(bits >> 12 | 1_f64.to_bits()) - 1.0;
                let bits = if origin.conversion == UNIFORM_F64 { uniform.to_bits() } else { bits };
                bits.put(&mut piece, value);
            }
        });
        piece
    }
}
