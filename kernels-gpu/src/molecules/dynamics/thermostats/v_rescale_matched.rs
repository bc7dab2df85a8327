//! Stochastic velocity rescaling with the very numbers that GROMACS draws for a seed, from its release 2022 on.
//!
//! As there, the factor is applied within the next step.

use bytemuck::{Pod, Zeroable};

use super::berendsen::SCALE;
use super::couple::{CoupleArgs, couple};
use super::v_rescale::{own_draws, rescale};
use super::{Definition, Effect, Reading, Thermostat};
use crate::elementary::logarithm;
use crate::kernel;
use crate::random::block::threefry2x64;
use crate::simt::sqrt_f64;

/// The second word of the key: the number of the thermostat's stream, and at the top the width of its counter less one.
const STREAM: u64 = 0x5000 | 63 << 57;

pub(super) static DEFINITION: Definition = Definition {
    couple: kernel!(md_v_rescale_matched, max_threads = 1, couple::<Matched> => CoupleArgs),
    initial_state: &[1.0],
    before_update: Some(SCALE),
    own_energy: None,
    is_split: false,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Matched {
    /// What the next step multiplies the group's velocities by.
    lambda: f64,
}

impl Thermostat for Matched {
    #[inline(always)]
    fn couple(&mut self, reading: Reading) -> Effect {
        let shape = 0.5 * (reading.group.degrees_of_freedom - 1.0);
        let Effect { lambda, .. } = rescale(
            &reading,
            #[inline(always)]
            || {
                // Only a group of one atom has too few degrees of freedom for the gamma variate.
                if shape <= 1.0 {
                    return own_draws(&reading);
                }
                let mut stream = Stream { seed: reading.seed, step: reading.step, drawn: 0 };
                [stream.normals()[0], 2.0 * stream.gamma(shape)]
            },
        );
        self.lambda = lambda;
        Effect { factor: 1.0, later_gain: (lambda * lambda - 1.0) * reading.kinetic_without_drift, lambda }
    }
}

struct Stream {
    seed: u64,
    step: u64,
    drawn: u64,
}

impl Stream {
    #[inline(always)]
    fn uniform(&mut self) -> f64 {
        let [even, odd] = threefry2x64::<20>([self.seed, STREAM], [self.step, self.drawn / 2]);
        let bits = if self.drawn.is_multiple_of(2) { even } else { odd };
        self.drawn += 1;
        bits as f64 / (1_u128 << 64) as f64
    }

    /// By Marsaglia's polar method.
    #[inline(always)]
    fn normals(&mut self) -> [f64; 2] {
        loop {
            let x = 2.0 * self.uniform() - 1.0;
            let y = 2.0 * self.uniform() - 1.0;
            let squared = x * x + y * y;
            if squared > 0.0 && squared <= 1.0 {
                let factor = sqrt_f64(-2.0 * logarithm(squared) / squared);
                return [factor * x, factor * y];
            }
        }
    }

    /// By Marsaglia and Tsang's method (2000), for a shape above one.
    #[inline(always)]
    fn gamma(&mut self, shape: f64) -> f64 {
        let scale = shape - 1.0 / 3.0;
        let mut normals = [0.0; 2];
        let mut has_spare = false;
        loop {
            normals = if has_spare { [normals[1], 0.0] } else { self.normals() };
            has_spare = !has_spare;
            let root = 1.0 + normals[0] / sqrt_f64(9.0 * scale);
            let cube = root * root * root;
            let bound = 0.5 * normals[0] * normals[0] + scale * (1.0 - cube + logarithm(cube));
            if root > 0.0 && logarithm(self.uniform()) < bound {
                return scale * cube;
            }
        }
    }
}
