//! What can be measured of a cluster without its potential: its centre, its radii, its pairs and its multiples.

use kernels_gpu::vector::{Vector, distance, length, weighted_mean};
use rayon::prelude::*;

use super::energy::kinetic_energy_about;
use super::hierarchy::Hierarchy;
use super::neighbours::surroundings;
use super::pairs::{Pair, bound_pairs};
use super::physics::Physics;
use super::tide::{TidalSphere, masked};
use crate::Particles;
use crate::stars::median::median;

/// The shares of the mass that the Lagrangian radii enclose.
pub const MASS_PERCENTS: [u32; 7] = [1, 5, 10, 25, 50, 75, 90];
const QUARTER_MASS: usize = 3;
const HALF_MASS: usize = 4;

/// Fewer bodies than this are no cluster.
pub const FEW_BODIES: usize = 10;

/// Where there is a tidal sphere, the cluster is what that holds.
pub struct Structure {
    /// The density centre. Among too few bodies to have a density, the centre of mass.
    pub centre: Vector<f64>,
    pub core_radius: Option<f64>,
    /// About the centre. `None` if there is no mass.
    pub lagrangian_radii: Option<[f64; MASS_PERCENTS.len()]>,
    /// The half-mass radius. Around one dominant star, the median distance.
    pub size: f64,
    pub tidal_sphere: Option<TidalSphere>,
    pub mass: f64,
    /// The velocity of the centre of mass.
    pub drift: Vector<f64>,
    pub massive_bodies: usize,
    /// The pairs that are bound without softening, among all stars.
    pub pairs: Vec<Pair>,
    /// A pair that is bound by more than this is hard: the mean kinetic energy, with each pair as one body.
    pub hard_energy: f64,
    /// Of all stars.
    pub hierarchy: Hierarchy,
}

impl Structure {
    pub fn of(particles: &Particles, physics: &Physics) -> Self {
        let Particles { mass, position, velocity } = particles;
        let surroundings = surroundings(particles);
        let densities: Vec<f64> = surroundings.iter().map(|around| around.density).collect();
        let (hierarchy, mut profile) = rayon::join(
            || Hierarchy::of(particles, &surroundings, physics.gravity()),
            || Profile::of(position, mass, &densities),
        );
        // A cluster around the galaxy's centre has no tidal radius.
        let is_satellite = !physics.field.is_empty()
            && profile.lagrangian_radii.is_some_and(|radii| length(profile.centre) > radii[QUARTER_MASS]);
        let weights = if profile.core_radius.is_some() { &densities } else { mass };
        let tidal_sphere =
            is_satellite.then(|| TidalSphere::of(particles, &hierarchy, weights, physics)).flatten();

        let everyone = vec![true; particles.len()];
        let inside = tidal_sphere.as_ref().map_or(&everyone, |sphere| &sphere.inside);
        let masses = masked(mass, inside);
        if tidal_sphere.is_some() {
            profile = Profile::of(position, &masses, &masked(&densities, inside));
        }
        let drift = weighted_mean(&masses, velocity);
        let massive_bodies = masses.iter().filter(|&&mass| mass > 0.0).count();
        let pairs = bound_pairs(particles, &surroundings, physics.gravity().g);
        let binaries = || pairs.iter().filter(|pair| pair.mutual && pair.rows.iter().all(|&row| inside[row]));
        let in_binaries: f64 = binaries().map(Pair::internal_kinetic_energy).sum();
        let hard_energy = (kinetic_energy_about(drift, &masses, velocity) - in_binaries)
            / (massive_bodies - binaries().count()).max(1) as f64;
        Self {
            centre: profile.centre,
            core_radius: profile.core_radius,
            lagrangian_radii: profile.lagrangian_radii,
            size: profile.size(position, inside),
            mass: masses.iter().sum(),
            tidal_sphere,
            drift,
            massive_bodies,
            pairs,
            hard_energy,
            hierarchy,
        }
    }

    pub fn half_mass_radius(&self) -> Option<f64> {
        self.lagrangian_radii.map(|radii| radii[HALF_MASS])
    }

    pub fn is_inside(&self, row: usize) -> bool {
        self.tidal_sphere.as_ref().is_none_or(|sphere| sphere.inside[row])
    }

    /// The masses of the cluster's stars, and zero for the rest.
    pub fn masses(&self, particles: &Particles) -> Vec<f64> {
        let mass = &particles.mass;
        self.tidal_sphere.as_ref().map_or_else(|| mass.clone(), |sphere| masked(mass, &sphere.inside))
    }

    pub fn is_few(&self) -> bool {
        self.massive_bodies < FEW_BODIES
    }

    /// The mutual nearest neighbours that are bound under a softening.
    pub fn binaries(&self, softening: f64) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(move |pair| pair.mutual && pair.is_bound(softening))
    }

    pub fn hard_binaries(&self, softening: f64) -> impl Iterator<Item = &Pair> {
        self.binaries(softening).filter(move |pair| pair.binding_energy(softening) > self.hard_energy)
    }
}

/// How mass lies about the centre.
struct Profile {
    centre: Vector<f64>,
    core_radius: Option<f64>,
    lagrangian_radii: Option<[f64; MASS_PERCENTS.len()]>,
}

impl Profile {
    fn of(position: &[Vector<f64>], mass: &[f64], densities: &[f64]) -> Self {
        let densest = densities.iter().copied().fold(0.0, f64::max);
        let centre = weighted_mean(if densest > 0.0 { densities } else { mass }, position);
        let radii: Vec<f64> = position.iter().map(|&position| distance(position, centre)).collect();
        let core_radius = (densest > 0.0).then(|| {
            let weights = || densities.iter().map(|density| (density / densest).powi(2));
            let moment: f64 = weights().zip(&radii).map(|(weight, radius)| weight * radius * radius).sum();
            (moment / weights().sum::<f64>()).sqrt()
        });
        Self { centre, core_radius, lagrangian_radii: lagrangian_radii(mass, &radii) }
    }

    fn size(&self, position: &[Vector<f64>], inside: &[bool]) -> f64 {
        let Some(radii) = self.lagrangian_radii else { return 0.0 };
        let members = position.iter().zip(inside).filter(|(_, is_inside)| **is_inside);
        let median = median(members.map(|(&at, _)| distance(at, self.centre)));
        // One star can hold half of the mass, and says nothing about the orbits around it.
        if radii[HALF_MASS] < 0.1 * median { median } else { radii[HALF_MASS] }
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
