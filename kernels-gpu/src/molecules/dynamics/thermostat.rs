//! Stochastic velocity rescaling (Bussi, Donadio & Parrinello 2007).

use super::elementary::{exponential, logarithm};
use crate::random::NamedStream;
use crate::simt::sqrt_f64;

/// The coupling of one group.
#[derive(Clone, Copy)]
pub struct Thermostat {
    /// The group's degrees of freedom.
    pub freedom: f64,
    /// Half of kT.
    pub share: f64,
    /// The part of a deviation that outlasts one coupling. At one the group is not coupled.
    pub memory: f64,
}

impl Thermostat {
    /// What the group's velocities are multiplied by.
    #[inline(always)]
    pub fn factor(&self, kinetic: f64, noise: NamedStream) -> f64 {
        if self.memory >= 1.0 || kinetic <= 0.0 {
            return 1.0;
        }
        // Each degree of freedom relaxes as in Langevin's equation. One lies along the present velocities.
        let fresh = (1.0 - self.memory) * self.share / kinetic;
        let along = sqrt_f64(self.memory) + sqrt_f64(fresh) * noise.normal_f64(0)[0];
        sqrt_f64(along * along + fresh * sum_of_squares(self.freedom - 1.0, noise))
    }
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
