//! From random bits to values. Sixteen bytes of bits always become sixteen bytes of values.

use super::Long;
use super::normal::normal_pair;

/// Sixteen bytes, the widest store.
pub type Quad = [u32; 4];

/// What values to make. A plain number, because it travels in a kernel's arguments.
pub type Conversion = u32;

/// The 32-bit integers.
pub const BITS_32: Conversion = 0;
/// The 64-bit integers, each with its low half first.
pub const BITS_64: Conversion = 1;
/// Multiples of 2^-24 in [0, 1).
pub const UNIFORM_F32: Conversion = 2;
/// Multiples of 2^-53 in [0, 1).
pub const UNIFORM_F64: Conversion = 3;
/// Standard normal `f32`.
pub const NORMAL_F32: Conversion = 4;
/// Standard normal `f64`.
pub const NORMAL_F64: Conversion = 5;

#[inline(always)]
fn wide_words(bits: Quad) -> [u64; 2] {
    Long::from_words(bits).words()
}

/// The top 24 bits of each word. Rounding all 32 could give 1.
#[inline(always)]
pub fn uniform_f32([a, b, c, d]: Quad) -> [f32; 4] {
    let uniform = |word: u32| (word >> 8) as f32 * (f32::EPSILON / 2.0);
    [uniform(a), uniform(b), uniform(c), uniform(d)]
}

/// The top 53 bits of each 64.
#[inline(always)]
pub fn uniform_f64(bits: Quad) -> [f64; 2] {
    let uniform = |word: u64| (word >> 11) as f64 * (f64::EPSILON / 2.0);
    let [a, b] = wide_words(bits);
    [uniform(a), uniform(b)]
}

/// Two pairs.
#[inline(always)]
pub fn normal_f32(bits: Quad) -> [f32; 4] {
    let [a, b] = normal_pair(bits[0], bits[1]);
    let [c, d] = normal_pair(bits[2], bits[3]);
    [a, b, c, d]
}

/// One pair.
#[inline(always)]
pub fn normal_f64(bits: Quad) -> [f64; 2] {
    let [u, v] = wide_words(bits);
    normal_pair(u, v)
}

/// The bytes of the values that `bits` give.
#[inline(always)]
pub fn convert(conversion: Conversion, bits: Quad) -> Quad {
    let quad_of = |[a, b]: [f64; 2]| Long::from_words([a.to_bits(), b.to_bits()]).words();
    match conversion {
        UNIFORM_F32 => bytemuck::cast(uniform_f32(bits)),
        UNIFORM_F64 => quad_of(uniform_f64(bits)),
        NORMAL_F32 => bytemuck::cast(normal_f32(bits)),
        NORMAL_F64 => quad_of(normal_f64(bits)),
        _ => bits,
    }
}
