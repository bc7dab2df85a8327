//! The cluster's own kinetic and potential energy: in its frame, and without its tails.

use super::energy::{Energy, kinetic_energy_about};
use super::structure::{FEW_BODIES, Structure};
use crate::Particles;
use crate::stars::gravity::Settings;

/// The kinetic energy of a cluster in equilibrium, in G M² over the half-mass radius.
const EQUILIBRIUM_KINETIC: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Virial {
    pub kinetic: f64,
    pub potential: f64,
}

impl Virial {
    /// `energy` is that of all stars, and `structure.drift` the frame.
    pub fn of(particles: &Particles, potentials: &[f64], structure: &Structure, energy: &Energy) -> Self {
        if structure.tidal_sphere.is_none() {
            return Self { kinetic: energy.internal_kinetic, potential: energy.potential };
        }
        let masses = structure.masses(particles);
        Self {
            kinetic: kinetic_energy_about(structure.drift, &masses, &particles.velocity),
            potential: masses.iter().zip(potentials).map(|(mass, potential)| 0.5 * mass * potential).sum(),
        }
    }

    /// K/|W|, which is 1/2 in equilibrium.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.kinetic / self.potential.abs()).filter(|ratio| ratio.is_finite())
    }

    /// With each hard binary or multiple as one body. `None` if that leaves too few bodies to be a cluster.
    pub fn of_centres(
        mut self,
        particles: &Particles,
        structure: &Structure,
        gravity: Settings,
    ) -> Option<Self> {
        // The stars' own speeds are no guide: multiples inflate them, and a cold start has none.
        let mean_mass = structure.mass / structure.massive_bodies as f64;
        let hard_energy = EQUILIBRIUM_KINETIC * gravity.g * structure.mass * mean_mass / structure.size;
        let mut bodies = structure.massive_bodies;
        let mut is_taken = vec![false; particles.len()];
        for orbit in structure.hierarchy.orbits.iter().rev() {
            let row = orbit.rows[0];
            // A sun with its planets is the system itself, and not a body in it.
            let is_minor = orbit.centre.mass <= 0.5 * structure.mass;
            if orbit.binding_energy > hard_energy && is_minor && !is_taken[row] && structure.is_inside(row) {
                self.kinetic -= orbit.kinetic_energy(particles);
                self.potential -= orbit.potential_energy(particles, gravity);
                bodies -= orbit.rows.len() - 1;
                orbit.rows.iter().for_each(|&row| is_taken[row] = true);
            }
        }
        (bodies >= FEW_BODIES).then_some(self)
    }
}
