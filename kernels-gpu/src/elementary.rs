//! The logarithm, the exponential and the cosine in `f64`, by their series: the same bits everywhere, but too slow for a loop over pairs.

use core::f64::consts::{LN_2, TAU};

/// Of a positive, normal number.
#[inline(always)]
pub fn logarithm(x: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let doublings = (x.to_bits() >> FRACTION_BITS) as i64 - 1023;
    let rest = f64::from_bits((x.to_bits() % (1 << FRACTION_BITS)) | (1023 << FRACTION_BITS));
    let ratio = (rest - 1.0) / (rest + 1.0);
    let series = (0..18).rev().fold(0.0, |sum, term| sum * ratio * ratio + 2.0 / f64::from(2 * term + 1));
    doublings as f64 * LN_2 + ratio * series
}

/// To 1e-13 from -60 to 60. Below that it is zero.
#[inline(always)]
pub fn exponential(x: f64) -> f64 {
    const SQUARINGS: u32 = 8;
    let small = x * (1.0 / f64::from(1 << SQUARINGS));
    let series = (1..14).rev().fold(1.0, |sum, term| 1.0 + sum * small * (1.0 / f64::from(term)));
    if x < -60.0 { 0.0 } else { (0..SQUARINGS).fold(series, |power, _| power * power) }
}

/// To 1e-12 for angles up to a thousand, and as well as the angle is known beyond.
#[inline(always)]
pub fn cosine(angle: f64) -> f64 {
    let turns = angle * (1.0 / TAU);
    let rest = TAU * (turns - turns as i64 as f64);
    (1..20)
        .rev()
        .fold(1.0, |sum, term| 1.0 - sum * rest * rest * (1.0 / f64::from(2 * term * (2 * term - 1))))
}
