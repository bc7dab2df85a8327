//! Transforms of a few numbers, in registers.

use core::f32::consts::FRAC_1_SQRT_2;
use core::f64::consts::TAU;

use super::complex::Complex;
use crate::unroll;

#[inline(always)]
pub fn two([a, b]: [Complex; 2]) -> [Complex; 2] {
    [a + b, a - b]
}

#[inline(always)]
pub fn four([a, b, c, d]: [Complex; 4]) -> [Complex; 4] {
    let [even_sum, even_difference] = two([a, c]);
    let [odd_sum, odd_difference] = two([b, d]);
    let turned = odd_difference.times_i();
    [even_sum + odd_sum, even_difference - turned, even_sum - odd_sum, even_difference + turned]
}

#[inline(always)]
pub fn eight(x: [Complex; 8]) -> [Complex; 8] {
    let even = four([x[0], x[2], x[4], x[6]]);
    let odd = four([x[1], x[3], x[5], x[7]]);
    let first = odd[1] - odd[1].times_i();
    let second = odd[2].times_i();
    let third = odd[3] + odd[3].times_i();
    [
        even[0] + odd[0],
        first.scale_add(FRAC_1_SQRT_2, even[1]),
        even[2] - second,
        third.scale_add(-FRAC_1_SQRT_2, even[3]),
        even[0] - odd[0],
        first.scale_add(-FRAC_1_SQRT_2, even[1]),
        even[2] + second,
        third.scale_add(FRAC_1_SQRT_2, even[3]),
    ]
}

/// Any odd length. Inputs `j` and `N - j` meet conjugate roots, and so do outputs, which saves three quarters.
#[inline(always)]
pub fn odd<const N: usize>(mut x: [Complex; N]) -> [Complex; N] {
    let circle = const { circle::<N>() };
    let mut result = [x[0]; N];
    unroll!(for pair in 0..(N / 2) {
        let j = pair + 1;
        [x[j], x[N - j]] = two([x[j], x[N - j]]);
        result[0] = result[0] + x[j];
    });
    unroll!(for output in 0..(N / 2) {
        let k = output + 1;
        let mut cosines = x[1].scale_add(circle[k].re, x[0]);
        let mut sines = x[N - 1].scaled(circle[k].im);
        unroll!(for pair in 0..(N / 2 - 1) {
            let j = pair + 2;
            cosines = x[j].scale_add(circle[j * k % N].re, cosines);
            sines = x[N - j].scale_add(circle[j * k % N].im, sines);
        });
        [result[N - k], result[k]] = two([cosines, sines.times_i()]);
    });
    result
}

/// `exp(2 pi i k / N)` by its series, since `cos` is not `const`.
const fn circle<const N: usize>() -> [Complex; N] {
    let mut points = [Complex::ZERO; N];
    let mut k = 0;
    while k < N {
        let angle = TAU * k as f64 / N as f64;
        let mut re = 1.0;
        let mut im = 0.0;
        let mut order = 40.0;
        while order > 0.0 {
            (re, im) = (1.0 - im * angle / order, re * angle / order);
            order -= 1.0;
        }
        points[k] = Complex { re: re as f32, im: im as f32 };
        k += 1;
    }
    points
}
