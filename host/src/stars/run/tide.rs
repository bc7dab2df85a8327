//! Tells a cluster in a galaxy from its tails.

use kernels_gpu::vector::{distance, weighted_mean};

use super::hierarchy::{Hierarchy, Point};
use super::physics::Physics;
use crate::Particles;

/// The search for the tidal radius shrinks its error about threefold in a round.
const MOST_ROUNDS: usize = 32;

pub struct TidalSphere {
    /// The tidal radius of the mass inside it.
    pub radius: f64,
    /// By row. A binary or a multiple is inside or outside as a whole.
    pub inside: Vec<bool>,
}

impl TidalSphere {
    /// About the star with the greatest of the `weights`, or about one that outweighs all that such a sphere holds.
    /// `None` where the tide compresses.
    pub fn of(
        particles: &Particles,
        hierarchy: &Hierarchy,
        weights: &[f64],
        physics: &Physics,
    ) -> Option<Self> {
        let mass = &particles.mass;
        let sphere = Self::shrunk(particles, hierarchy, weights, physics)?;
        let held: f64 = masked(mass, &sphere.inside).iter().sum();
        // A star's own mass is no part of its density.
        let is_outweighed = mass.iter().any(|&mass| mass > held);
        if is_outweighed { Self::shrunk(particles, hierarchy, mass, physics) } else { Some(sphere) }
    }

    /// Shrinks from all stars onto the one with the greatest of the `weights`, by which the centre is averaged.
    fn shrunk(
        particles: &Particles,
        hierarchy: &Hierarchy,
        weights: &[f64],
        physics: &Physics,
    ) -> Option<Self> {
        let carriers: Vec<Point> =
            (0..particles.len()).map(|row| hierarchy.carrier(particles, row)).collect();
        let densest = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]))?;
        let Point { position: mut centre, mut velocity, .. } = carriers[densest];
        let mut mass = particles.total_mass();
        let mut sphere: Option<Self> = None;
        for _ in 0..MOST_ROUNDS {
            let radius = physics.field.tidal_radius(centre, velocity, physics.gravity().g * mass)?;
            let inside: Vec<bool> =
                carriers.iter().map(|star| distance(star.position, centre) <= radius).collect();
            let masses = masked(&particles.mass, &inside);
            let weights = masked(weights, &inside);
            if weights.iter().all(|&weight| weight == 0.0) {
                break;
            }
            mass = masses.iter().sum();
            centre = weighted_mean(&weights, &particles.position);
            velocity = weighted_mean(&masses, &particles.velocity);
            let is_settled = sphere.as_ref().is_some_and(|last| last.inside == inside);
            sphere = Some(Self { radius, inside });
            if is_settled {
                break;
            }
        }
        sphere
    }
}

/// The values of the rows that are wanted, and zero for the rest.
pub fn masked(values: &[f64], wanted: &[bool]) -> Vec<f64> {
    values.iter().zip(wanted).map(|(&value, &is_wanted)| if is_wanted { value } else { 0.0 }).collect()
}
