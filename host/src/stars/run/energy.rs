//! A cluster's energy, how well it is kept, and who has enough of it to leave.

use kernels_gpu::vector::{difference, distance, squared_length};
use serde::{Deserialize, Serialize};

use super::structure::Structure;
use crate::parallel::Ranks;
use crate::stars::gravity::{Order, Settings, fields_once, measuring_precision, plain_bodies_of};
use crate::{Device, Particles, Result};

/// A total energy below this share of K + |W| is too near zero to measure errors by.
const NEAR_ZERO: f64 = 1e-3;

/// An escaper is this many half-mass radii from the centre, or more.
const ESCAPE_RADIUS: f64 = 2.0;

/// The potential at each body, in double wherever a run with `settings` can afford that.
pub fn potentials(
    device: &Device,
    ranks: &Ranks,
    settings: Settings,
    particles: &Particles,
) -> Result<Vec<f64>> {
    let precision = measuring_precision(device, settings.precision, particles.len());
    let settings = Settings { order: Order::Two, precision, ..settings };
    Ok(fields_once(device, ranks, settings, &plain_bodies_of(particles)?)?.potential)
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Energy {
    /// In the input's frame.
    pub kinetic: f64,
    /// In the frame of the centre of mass.
    pub internal_kinetic: f64,
    pub potential: f64,
}

impl Energy {
    pub fn of(particles: &Particles, potentials: &[f64], structure: &Structure) -> Self {
        Self {
            kinetic: particles.kinetic_energy(),
            internal_kinetic: structure.internal_kinetic,
            potential: particles.potential_energy(potentials),
        }
    }

    pub fn total(&self) -> f64 {
        self.kinetic + self.potential
    }

    /// What errors are relative to.
    pub fn scale(&self) -> f64 {
        let total = self.total().abs();
        let parts = self.kinetic - self.potential;
        if total < NEAR_ZERO * parts { parts } else { total }
    }

    /// In the input's frame or in that of the centre of mass, whichever is larger.
    pub fn error_since(&self, start: &Self) -> f64 {
        // A lone body's internal energy is nothing but rounding.
        let internal =
            if start.potential < 0.0 { self.internal().change_since(&start.internal()) } else { 0.0 };
        self.change_since(start).max(internal)
    }

    fn change_since(&self, start: &Self) -> f64 {
        let change = (self.total() - start.total()).abs();
        if change == 0.0 { 0.0 } else { change / start.scale().max(f64::MIN_POSITIVE) }
    }

    /// Without the motion of the centre of mass, which can dwarf the rest.
    fn internal(&self) -> Self {
        Self { kinetic: self.internal_kinetic, ..*self }
    }

    /// K/|W| in the frame of the centre of mass, which is 1/2 in equilibrium.
    pub fn virial_ratio(&self) -> Option<f64> {
        Some(self.internal_kinetic / self.potential.abs()).filter(|ratio| ratio.is_finite())
    }
}

/// Counts the bodies that are far out and unbound. The members of a binary are judged by its centre of mass.
pub fn escapers(
    particles: &Particles,
    potentials: &[f64],
    structure: &Structure,
    gravity: Settings,
) -> usize {
    let Some(half_mass_radius) = structure.half_mass_radius() else { return 0 };
    let specific_energy =
        |velocity, potential| 0.5 * squared_length(difference(velocity, structure.drift)) + potential;
    let mut energies: Vec<f64> = particles
        .velocity
        .iter()
        .zip(potentials)
        .map(|(&v, &potential)| specific_energy(v, potential))
        .collect();
    for pair in structure.binaries(gravity.softening) {
        let [a, b] = pair.rows;
        let mass = &particles.mass;
        let reach = pair.separation.hypot(gravity.softening);
        let outside =
            mass[a] * potentials[a] + mass[b] * potentials[b] + 2.0 * gravity.g * mass[a] * mass[b] / reach;
        let energy =
            specific_energy(pair.centre(particles, &particles.velocity), outside / (mass[a] + mass[b]));
        energies[a] = energy;
        energies[b] = energy;
    }
    let is_far =
        |row: usize| distance(particles.position[row], structure.centre) > ESCAPE_RADIUS * half_mass_radius;
    (0..particles.len()).filter(|&row| energies[row] > 0.0 && is_far(row)).count()
}
