//! Stochastic velocity rescaling (Bussi, Donadio & Parrinello 2007).

use bytemuck::{Pod, Zeroable};

use super::couple::{CoupleArgs, couple};
use super::{Definition, Effect, Reading, Thermostat};
use crate::elementary::{exponential, logarithm};
use crate::kernel;
use crate::molecules::dynamics::BOLTZMANN;
use crate::random::NamedStream;
use crate::simt::sqrt_f64;

pub(super) static DEFINITION: Definition = Definition {
    couple: kernel!(md_v_rescale, max_threads = 1, couple::<VRescale> => CoupleArgs),
    initial_state: &[],
    before_update: None,
    own_energy: None,
    is_split: false,
};

/// It has no state.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct VRescale;

impl Thermostat for VRescale {
    #[inline(always)]
    fn couple(&mut self, reading: Reading) -> Effect {
        rescale(
            &reading,
            #[inline(always)]
            || own_draws(&reading),
        )
    }
}

/// A normal number, and the sum of the squares of one for each other degree of freedom.
#[inline(always)]
pub(super) fn own_draws(Reading { group, noise, .. }: &Reading) -> [f64; 2] {
    [noise.normal_f64(0)[0], sum_of_squares(group.degrees_of_freedom - 1.0, *noise)]
}

/// One coupling, with such `draws`.
#[inline(always)]
pub(super) fn rescale(reading: &Reading, draws: impl FnOnce() -> [f64; 2]) -> Effect {
    let &Reading { group, target, interval, kinetic_without_drift, .. } = reading;
    if group.time_constant < 0.0 || group.degrees_of_freedom <= 0.0 || kinetic_without_drift <= 0.0 {
        return Effect::NONE;
    }
    // Each degree of freedom relaxes as in Langevin's equation. One lies along the present velocities.
    let decay = exponential(-interval / group.time_constant.abs());
    let variance = (1.0 - decay) * (0.5 * BOLTZMANN * target) / kinetic_without_drift;
    let [normal, squares] = draws();
    let along = sqrt_f64(decay) + sqrt_f64(variance) * normal;
    let factor = sqrt_f64(along * along + variance * squares);
    Effect { factor, later_gain: 0.0, lambda: factor }
}

/// The sum of the squares of `count` normal numbers, which need not be whole: twice a gamma variate, by Marsaglia
/// and Tsang's method (2000). It takes the stream's draws from 1 on.
#[inline(always)]
pub fn sum_of_squares(count: f64, noise: NamedStream) -> f64 {
    if count <= 0.0 {
        return 0.0;
    }
    // The method needs a shape of at least one, so it draws for one more, and a power of a uniform takes that off.
    let shape = 0.5 * count;
    let scale = shape + 2.0 / 3.0;
    let mut draw = 1;
    loop {
        let [normal, _] = noise.normal_f64(draw);
        let uniforms = noise.uniform_f64(draw + 1);
        let root = 1.0 + normal / sqrt_f64(9.0 * scale);
        let cube = root * root * root;
        let bound = 0.5 * normal * normal + scale * (1.0 - cube + logarithm(cube));
        if root > 1e-6 && logarithm(1.0 - uniforms[0]) < bound {
            return 2.0 * scale * cube * exponential(logarithm(1.0 - uniforms[1]) / shape);
        }
        draw += 2;
    }
}
