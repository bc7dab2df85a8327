//! Other libraries' streams. The numbers were printed by NumPy 2.4, JAX 0.10 and cuRAND 10.4, or are required
//! by the C++ standard.

use approx::assert_abs_diff_eq;
use mote::random::oracle::Oracle;
use mote::random::{Bits, Generator, JaxKey, Normal, Stream, Uniform, threefry2x32};

use super::values;
use crate::common::{assert_mentions, message};

#[test]
fn numpy_by_key_and_by_seed() {
    let stream = Stream::numpy([42, 0], [0; 4]);
    assert_eq!(values::<u64>(&stream, Bits, 0, 1), [0xd1f8_817d_4d62_880e]);
    assert_eq!(values::<u32>(&stream, Bits, 0, 3), [0x4d62_880e, 0xd1f8_817d, 0x5cc8_797e]);
    assert_eq!(values::<f64>(&stream, Uniform, 0, 1), [0.8201981478608876]);
    assert_eq!(values::<f32>(&stream, Uniform, 0, 2), [0.30228472, 0.8201981]);
    let firsts = [
        (0, 0x0399_e5b2_22b8_2fa9),
        (42, 0x1609_2f00_ecda_b98a),
        ((1 << 64) + 5, 0x04c6_4236_6f21_3f2f),
        (u128::MAX, 0x0d23_4583_2425_5c7a),
    ];
    for (seed, first) in firsts {
        assert_eq!(values::<u64>(&Stream::numpy_seeded(seed), Bits, 0, 1), [first]);
    }
}

#[test]
fn curand_from_every_offset_in_a_block_and_across_its_carries() {
    let seed = 0x0123_4567_89ab_cdef;
    let subsequence = 0x1_0000_0007;
    assert_eq!(values::<u32>(&Stream::curand(seed, subsequence, 5), Bits, 0, 1), [0x4329_900e]);
    let counter = [0, 0, 7, 1];
    let oracle = Oracle { generator: Generator::PHILOX4X32, key: [0x89ab_cdef, 0x0123_4567, 0, 0], counter };
    let uniform = |word: u64| f64::from(word as f32 * 2_f32.powi(-32) + 2_f32.powi(-33));
    for offset in [0, (1 << 34) - 8, u64::MAX - 3].into_iter().flat_map(|start| start..=start + 3) {
        let stream = Stream::curand(seed, subsequence, offset);
        let word = |index: u64| oracle.bits(32, u128::from(offset) + u128::from(index));
        for first in 0..4 {
            let bits = values::<u32>(&stream, Bits, first, 19);
            let doubles = values::<f64>(&stream, Uniform, first, 19);
            let singles = values::<f32>(&stream, Uniform, first, 19);
            let normals = values::<f32>(&stream, Normal, first, 19);
            for (place, index) in (first..first + 19).enumerate() {
                assert_eq!(u64::from(bits[place]), word(index));
                assert_eq!(doubles[place], (word(index) + 1) as f64 * 2_f64.powi(-32));
                assert_eq!(f64::from(singles[place]), uniform(word(index)));
                let radius = (-2.0 * uniform(word(index & !1)).ln()).sqrt();
                let (sine, cosine) = (std::f64::consts::TAU * uniform(word(index | 1))).sin_cos();
                let normal = radius * if index % 2 == 0 { sine } else { cosine };
                assert_abs_diff_eq!(f64::from(normals[place]), normal, epsilon = 1e-6);
            }
        }
    }
}

#[test]
fn curands_uniform_does_reach_one_and_its_normal_is_then_zero() {
    let stream = Stream::curand(42, 0, 66_749_999);
    assert_eq!(values::<f32>(&stream, Uniform, 0, 1), [1.0]);
    assert_eq!(values::<f32>(&stream, Normal, 0, 2), [0.0; 2]);
}

#[test]
fn jax_in_both_widths() {
    let stream = Stream::jax(JaxKey([1, 0x2345_6789]));
    assert_eq!(values::<u32>(&stream, Bits, 0, 2), [0x7cc2_8912, 0x1da9_a8b7]);
    assert_eq!(values::<u64>(&stream, Bits, 1, 2), [0xaaef_210e_b746_89b9, 0xee76_10e4_cde0_93ea]);
    assert_eq!(values::<f64>(&stream, Uniform, 0, 2), [0.928199098577682, 0.6677113209655321]);
    assert_eq!(values::<f32>(&Stream::jax(JaxKey::seeded(42)), Uniform, 0, 1)[0].to_bits(), 0x3efa_3824);
    assert_eq!(JaxKey::seeded(0).split(2).last(), Some(JaxKey([0x375f_238f, 0xcddb_151d])));

    // Past 2^32 the index carries into the counter's word 0.
    let first = (1 << 32) - 3;
    let blocks = (first..first + 9)
        .map(|index: u64| threefry2x32::<20>([1, 0x2345_6789], [(index >> 32) as u32, index as u32]));
    assert_eq!(values::<u32>(&stream, Bits, first, 9), blocks.map(|[a, b]| a ^ b).collect::<Vec<_>>());
}

#[test]
fn the_ten_thousandth_call_of_each_cpp_engine() {
    assert_eq!(values::<u32>(&Stream::cpp_philox4x32(20111115), Bits, 9999, 1), [1955073260]);
    assert_eq!(values::<u64>(&Stream::cpp_philox4x64(20111115), Bits, 9999, 1), [3409172418970261260]);
}

#[test]
fn values_that_would_not_be_the_librarys_are_refused() {
    let refusals = [
        (Stream::numpy_seeded(1).fill(Normal, 0, &mut [0_f64]), ["NumPy", "not its normal-f64"]),
        (Stream::jax(JaxKey::seeded(1)).fill(Normal, 0, &mut [0_f32]), ["JAX", "not its normal-f32"]),
        (Stream::curand(1, 0, 0).fill(Bits, 0, &mut [0_u64]), ["cuRAND", "not its u64"]),
        (Stream::curand(1, 0, 0).fill(Normal, 0, &mut [0_f64]), ["cuRAND", "not its normal-f64"]),
        (Stream::cpp_philox4x32(1).fill(Uniform, 0, &mut [0_f32]), ["C++", "not its uniform-f32"]),
    ];
    for (refusal, parts) in refusals {
        assert_mentions(&message(refusal), &parts);
    }
}
