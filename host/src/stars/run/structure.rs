//! What can be measured of a cluster without its potential: its centre, its radii and its pairs.

use kernels_gpu::vector::{Vector, cross, difference, distance, squared_length, weighted_mean, weighted_sum};
use rayon::prelude::*;

use super::neighbours::surroundings;
use super::pairs::{Pair, bound_pairs};
use crate::Particles;

/// The shares of the mass that the Lagrangian radii enclose.
pub const MASS_PERCENTS: [u32; 7] = [1, 5, 10, 25, 50, 75, 90];
const HALF_MASS: usize = 4;

pub struct Structure {
    /// The density centre. Among too few bodies to have a density, the centre of mass.
    pub centre: Vector<f64>,
    pub core_radius: Option<f64>,
    /// About the centre. `None` if there is no mass.
    pub lagrangian_radii: Option<[f64; MASS_PERCENTS.len()]>,
    /// About the origin.
    pub angular_momentum: Vector<f64>,
    /// The velocity of the centre of mass.
    pub drift: Vector<f64>,
    /// In the frame of the centre of mass.
    pub internal_kinetic: f64,
    pub massive_bodies: usize,
    /// Those that are bound without softening.
    pub pairs: Vec<Pair>,
    /// A pair that is bound by more than this is hard: the mean kinetic energy, with each pair as one body.
    pub hard_energy: f64,
}

impl Structure {
    pub fn of(particles: &Particles, g: f64) -> Self {
        let Particles { mass, position, velocity } = particles;
        let surroundings = surroundings(particles);
        let densities: Vec<f64> = surroundings.iter().map(|around| around.density).collect();
        let densest = densities.iter().copied().fold(0.0, f64::max);
        let centre = weighted_mean(if densest > 0.0 { &densities } else { mass }, position);
        let radii: Vec<f64> = position.iter().map(|&position| distance(position, centre)).collect();
        let core_radius = (densest > 0.0).then(|| {
            let weights = || densities.iter().map(|density| (density / densest).powi(2));
            let moment: f64 = weights().zip(&radii).map(|(weight, radius)| weight * radius * radius).sum();
            (moment / weights().sum::<f64>()).sqrt()
        });

        let rows = || 0..particles.len();
        let drift = weighted_mean(mass, velocity);
        let internal_kinetic =
            rows().map(|row| 0.5 * mass[row] * squared_length(difference(velocity[row], drift))).sum();
        let massive_bodies = mass.iter().filter(|&&mass| mass > 0.0).count();
        let pairs = bound_pairs(particles, &surroundings, g);
        let binaries = || pairs.iter().filter(|pair| pair.mutual);
        let in_binaries: f64 = binaries().map(Pair::internal_kinetic_energy).sum();
        Self {
            centre,
            core_radius,
            lagrangian_radii: lagrangian_radii(mass, &radii),
            angular_momentum: weighted_sum(
                rows().map(|row| (mass[row], cross(position[row], velocity[row]))),
            ),
            drift,
            internal_kinetic,
            massive_bodies,
            hard_energy: (internal_kinetic - in_binaries)
                / (massive_bodies - binaries().count()).max(1) as f64,
            pairs,
        }
    }

    pub fn half_mass_radius(&self) -> Option<f64> {
        self.lagrangian_radii.map(|radii| radii[HALF_MASS])
    }

    /// The mutual nearest neighbours that are bound under a softening.
    pub fn binaries(&self, softening: f64) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(move |pair| pair.mutual && pair.is_bound(softening))
    }

    pub fn hard_binaries(&self, softening: f64) -> impl Iterator<Item = &Pair> {
        self.binaries(softening).filter(move |pair| pair.binding_energy(softening) > self.hard_energy)
    }
}

/// The distances of the bodies with which each share of the mass is first reached.
fn lagrangian_radii(mass: &[f64], radii: &[f64]) -> Option<[f64; MASS_PERCENTS.len()]> {
    // Half of 100 equal masses is 50 of them, however their sum was rounded.
    const ROUNDING: f64 = 1e-9;
    let mut shells: Vec<(f64, f64)> = radii.iter().copied().zip(mass.iter().copied()).collect();
    shells.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, mass) in &mut shells {
        total += *mass;
        *mass = total;
    }
    let radius = |percent: u32| {
        let wanted = total * (f64::from(percent) / 100.0 - ROUNDING);
        shells[shells.partition_point(|&(_, enclosed)| enclosed < wanted)].0
    };
    (total > 0.0).then(|| MASS_PERCENTS.map(radius))
}
