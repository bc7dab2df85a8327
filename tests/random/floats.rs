//! Uniform and normal values, above all from the bits that break conversions.

use mote::random::oracle::{NORMAL_ULPS, Oracle};
use mote::random::{Bits, Generator, Normal, Stream, Uniform};

use super::{COUNTER, KEY, judged, values};

/// A Philox4x32 stream whose first block is `wanted`, found by running the rounds backwards under a zero key.
pub fn starting_with(wanted: [u32; 4], rounds: u32) -> (Oracle, Stream) {
    let undo = |multiplier: u32, low: u32| {
        // An odd number to the power 2^31 - 1 is its inverse.
        let factor = low.wrapping_mul(multiplier.wrapping_pow(u32::MAX >> 1));
        (factor, factor.carrying_mul(multiplier, 0).1)
    };
    let counter = (0..rounds).rev().fold(wanted, |[a, b, c, d], round| {
        let (first, first_high) = undo(0xd251_1f53, d);
        let (third, third_high) = undo(0xcd9e_8d57, b);
        let keys = [0x9e37_79b9, 0xbb67_ae85].map(|step| round.wrapping_mul(step));
        [first, a ^ third_high ^ keys[0], third, c ^ first_high ^ keys[1]]
    });
    let generator = Generator::PHILOX4X32.with_rounds(rounds).unwrap();
    let (oracle, stream) = judged(generator, [0; 4], counter.map(|word| u64::from(word) << 32));
    assert_eq!(values::<u32>(&stream, Bits, 0, 4), wanted);
    (oracle, stream)
}

#[track_caller]
pub fn assert_normals_are_accurate(oracle: &Oracle, stream: &Stream, first: u64, count: usize) {
    let narrow = values::<f32>(stream, Normal, first, count).into_iter().map(f64::from).collect();
    for (width, epsilon, found) in
        [(32, f32::EPSILON.into(), narrow), (64, f64::EPSILON, values(stream, Normal, first, count))]
    {
        for (found, index) in found.into_iter().zip(u128::from(first)..) {
            let truth = oracle.normal(width, index);
            let ulp = truth.abs().log2().floor().exp2() * epsilon;
            assert!(
                (found - truth).abs() <= NORMAL_ULPS * ulp,
                "{found} for {truth} at {index} of {oracle:?}"
            );
        }
    }
}

#[test]
fn uniforms_reach_zero_and_use_their_last_bit_but_never_reach_one() {
    // Ten rounds have kernels of their own.
    for rounds in [10, 11] {
        let (_, stream) = starting_with([0, 0x1ff, 0xffff_ff80, u32::MAX], rounds);
        let below_one = 1_f32.next_down();
        assert_eq!(values::<f32>(&stream, Uniform, 0, 4), [0.0, 1.0 - below_one, below_one, below_one]);
        let (_, stream) = starting_with([0x7ff, 0, u32::MAX, u32::MAX], rounds);
        assert_eq!(values::<f64>(&stream, Uniform, 0, 2), [0.0, 1_f64.next_down()]);
        let (_, stream) = starting_with([0x800, 0, 0, 1 << 31], rounds);
        assert_eq!(values::<f64>(&stream, Uniform, 0, 2), [1.0 - 1_f64.next_down(), 0.5]);
    }
}

#[test]
fn zero_bits_give_the_largest_normal_and_not_the_logarithm_of_zero() {
    for rounds in [10, 11] {
        let (_, stream) = starting_with([0; 4], rounds);
        let largest = |bits: f64| (2.0 * bits * 2_f64.ln()).sqrt();
        let narrow = values::<f32>(&stream, Normal, 0, 4);
        approx::assert_ulps_eq!(narrow[..], [largest(32.0) as f32, 0.0, largest(32.0) as f32, 0.0]);
        approx::assert_ulps_eq!(values::<f64>(&stream, Normal, 0, 8)[..2], [largest(64.0), 0.0]);
    }
}

#[test]
fn normals_are_accurate_at_the_edges_of_every_range() {
    let beside = |edge: u64| {
        [1 << 32, 2, 1, 0].into_iter().flat_map(move |gap| [edge.wrapping_sub(gap), edge.wrapping_add(gap)])
    };
    let root_of_half = 0xb504_f333_f9de_6484;
    let radii = [0, 1 << 32, 1 << 63, root_of_half, root_of_half >> 1, root_of_half >> 40]
        .into_iter()
        .flat_map(beside);
    let angles = (0..8).map(|eighth| eighth << 61).flat_map(beside);
    for (case, (u, v)) in radii.cycle().zip(angles.cycle().take(200)).enumerate() {
        let [[u_low, u_high], [v_low, v_high]] = [u, v].map(|word| [word as u32, (word >> 32) as u32]);
        for block in [[u_low, u_high, v_low, v_high], [u_high, v_high, u_low, v_low]] {
            let (oracle, stream) = starting_with(block, 10 + case as u32 % 2);
            assert_normals_are_accurate(&oracle, &stream, 0, 4);
        }
    }
}

#[test]
fn many_normals_are_accurate() {
    let (oracle, stream) = judged(Generator::PHILOX4X32, KEY, COUNTER);
    assert_normals_are_accurate(&oracle, &stream, 0, 50_000);
}

#[test]
fn normals_have_the_moments_of_independent_standard_ones() {
    const COUNT: usize = 400_000;
    let stream = Stream::seeded(Generator::PHILOX4X32, 1).unwrap();
    let narrow = values::<f32>(&stream, Normal, 0, COUNT).into_iter().map(f64::from).collect();
    for sample in [narrow, values::<f64>(&stream, Normal, 0, COUNT)] {
        // Powers of a value and of the next one, with the mean of their product and a bound on its variance.
        for (own, next, mean, variance) in [
            (1, 0, 0.0, 1.0),
            (2, 0, 1.0, 2.0),
            (3, 0, 0.0, 15.0),
            (4, 0, 3.0, 96.0),
            (1, 1, 0.0, 1.0),
            (2, 2, 1.0, 12.0),
        ] {
            let sum: f64 = sample.windows(2).map(|pair| pair[0].powi(own) * pair[1].powi(next)).sum();
            let deviations = (sum / COUNT as f64 - mean) / f64::sqrt(variance / COUNT as f64);
            assert!(deviations.abs() < 4.0, "powers {own} and {next} are {deviations} deviations out");
        }
    }
}

/// A better polynomial would pass the other tests, and change the results of everyone's simulations.
#[test]
fn normals_keep_the_bits_that_were_released() {
    let stream = Stream::seeded(Generator::PHILOX4X32, 1).unwrap();
    let narrow =
        values::<f32>(&stream, Normal, 0, 100_000).into_iter().map(|value| u64::from(value.to_bits()));
    let wide = values::<f64>(&stream, Normal, 0, 100_000).into_iter().map(f64::to_bits);
    assert_eq!([narrow.sum(), wide.fold(0, u64::wrapping_add)], [213314633210884, 6594655620877843852]);
}
