//! Prediction by Taylor series. Nothing is fused, so that every device gives the same bits.

use super::gravity::Body;
use crate::unroll;
use crate::vector::{Vector, vector};

/// Position and its derivatives, not divided by factorials.
pub type Motion = [Vector<f64>; 8];

/// The body after `step`, with `R` derivatives of its position, from the levels of `motion` up to `last`.
#[inline(always)]
pub fn predict<const R: usize>(mass: f64, motion: &Motion, last: usize, step: f64) -> Body<f64, R> {
    let mut rates = [[0.0; 3]; R];
    unroll!(for level in 0..R {
        rates[level] = series(motion, level + 1, last, step);
    });
    Body { position: series(motion, 0, last, step), position_low: [0.0; 3], mass, rates }
}

/// One level after `step`, from those up to `last`. In a kernel both must be constants.
#[inline(always)]
pub fn series(motion: &Motion, level: usize, last: usize, step: f64) -> Vector<f64> {
    let mut sum = motion[last];
    unroll!(for done in 0..7 {
        if level + done < last {
            let next = last - 1 - done;
            let factor = step * (1.0 / (next - level + 1) as f64);
            sum = vector(|axis| motion[next][axis] + factor * sum[axis]);
        }
    });
    sum
}
