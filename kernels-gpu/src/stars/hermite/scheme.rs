//! One step of one body: Hermite's schemes (Makino & Aarseth 1992; Nitadori & Makino 2008), and leapfrog.
//!
//! `R` counts the derivatives of acceleration that the forces give: 0 at order 2, up to 3 at order 8. Nothing is
//! fused, since the CPU calls these outside SIMD dispatch.

use crate::simt::sqrt_f64;
use crate::stars::gravity::{Body, Field};
use crate::stars::taylor::{self, Motion, series};
use crate::unroll;
use crate::vector::{Vector, vector};

/// How many levels of its [`Motion`] a body keeps. Leapfrog keeps an estimate of jerk, only to choose its step.
#[inline(always)]
pub const fn levels(rates: usize) -> usize {
    if rates == 0 { 4 } else { 2 * rates + 2 }
}

const FACTORIALS: [f64; 6] = [1.0, 1.0, 2.0, 6.0, 24.0, 120.0];

/// By how many derivatives of a function are known at both ends of a step: the weights of its integral.
const QUADRATURE: [[f64; 5]; 6] = [
    [0.0; 5],
    [1.0 / 2.0, 0.0, 0.0, 0.0, 0.0],
    [1.0 / 2.0, 1.0 / 12.0, 0.0, 0.0, 0.0],
    [1.0 / 2.0, 1.0 / 10.0, 1.0 / 120.0, 0.0, 0.0],
    [1.0 / 2.0, 3.0 / 28.0, 1.0 / 84.0, 1.0 / 1680.0, 0.0],
    [1.0 / 2.0, 1.0 / 9.0, 1.0 / 72.0, 1.0 / 1008.0, 1.0 / 30240.0],
];

/// The body after `step`, by its Taylor series.
#[inline(always)]
pub fn predict<const R: usize>(mass: f64, motion: &Motion, step: f64) -> Body<f64, R> {
    taylor::predict(mass, motion, if R == 0 { 2 } else { 2 * R + 1 }, step)
}

/// The body at the end of `step`, given the field where it was predicted to be. Also its acceleration, jerk, snap
/// and crackle half as far on, for the choice of the next step.
#[inline(always)]
pub fn correct<const R: usize>(old: &Motion, field: &Field<f64, R>, step: f64) -> (Motion, [Vector<f64>; 4]) {
    let mut new = [[0.0; 3]; 8];
    let rate = 1.0 / step;
    new[2] = field.acceleration;
    new[3..3 + R].copy_from_slice(&field.derivatives);
    new[1] = integrate::<R, 1>(old, &new, step);
    if R == 0 {
        new[0] = predict::<R>(0.0, old, step).position;
        new[3] = vector(|axis| (new[2][axis] - old[2][axis]) * rate);
        new[4] = vector(|axis| (new[3][axis] - old[3][axis]) * rate);
    } else {
        new[0] = integrate::<R, 0>(old, &new, step);
        unroll!(for axis in 0..3 {
            [new[R + 3][axis], new[R + 4][axis]] = next_derivatives::<R>(old, &new, axis, step, rate);
        });
    }
    // Judged at their start, steps would be too long going into an encounter and too short coming out, which makes
    // the energy drift.
    let half = 0.5 * step;
    (new, [series(&new, 2, 5, half), series(&new, 3, 5, half), series(&new, 4, 5, half), new[5]])
}

/// Level `LEVEL` at the end of the step, from all the levels above it that are known at both ends.
#[inline(always)]
fn integrate<const R: usize, const LEVEL: usize>(old: &Motion, new: &Motion, step: f64) -> Vector<f64> {
    let known = R + 2 - LEVEL;
    let mut sum = [0.0; 3];
    unroll!(for done in 0..(R + 2 - LEVEL) {
        let order = known - 1 - done;
        let start = old[LEVEL + 1 + order];
        let end = new[LEVEL + 1 + order];
        let ends =
            vector(
                |axis| {
                    if order.is_multiple_of(2) { start[axis] + end[axis] } else { start[axis] - end[axis] }
                },
            );
        sum = vector(|axis| step * (sum[axis] + QUADRATURE[known][order] * ends[axis]));
    });
    vector(|axis| old[LEVEL][axis] + sum[axis])
}

/// The two derivatives past those that the forces give, of the polynomial that fits both ends of the step.
#[inline(always)]
fn next_derivatives<const R: usize>(
    old: &Motion,
    new: &Motion,
    axis: usize,
    step: f64,
    rate: f64,
) -> [f64; 2] {
    let mut differences = [0.0; 4];
    let mut at_end = [0.0; 4];
    let mut power = 1.0;
    let mut scale = 1.0;
    unroll!(for order in 0..(R + 1) {
        power *= if order > 0 { step } else { 1.0 };
        let weight = power * (1.0 / FACTORIALS[order]);
        differences[order] = old[2 + order][axis] * weight;
        at_end[order] = new[2 + order][axis] * weight;
        scale *= rate;
    });
    // Newton's divided differences, in units of the step. Each pass takes in the end once more.
    unroll!(for pass in 0..(R + 1) {
        let mut before = at_end[pass];
        unroll!(for starts in 0..(R + 1) {
            before -= differences[starts];
            differences[starts] = before;
        });
    });
    let [d0, d1, d2, d3] = differences;
    [
        (d0 + d1 + d2 + d3) * FACTORIALS[R + 1] * scale,
        (d1 + 2.0 * d2 + 3.0 * d3) * FACTORIALS[R + 2] * scale * rate,
    ]
}

/// The square root in Aarseth's criterion, from acceleration, jerk, snap and crackle. It is NaN if all vanish.
///
/// Acceleration counts as `floor` more than it is. At a centre of symmetry it is all rounding error, which would
/// shrink the step for ever.
#[inline(always)]
pub fn timescale(derivatives: &[Vector<f64>; 4], floor: f64) -> f64 {
    let size = |level: usize| {
        let [x, y, z] = derivatives[level];
        sqrt_f64(x * x + y * y + z * z)
    };
    let acceleration = size(0) + floor;
    let jerk = size(1);
    let snap = size(2);
    let crackle = size(3);
    sqrt_f64((acceleration * snap + jerk * jerk) / (jerk * crackle + snap * snap))
}
