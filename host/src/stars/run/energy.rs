//! The energy of the stars at one time.

use kernels_gpu::vector::{Vector, difference, squared_length, weighted_mean};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::parallel::Ranks;
use crate::stars::external::ExternalField;
use crate::stars::gravity::{
    BODIES_A_TASK, Order, Precision, Settings, fields_once, measuring_precision, plain_bodies_of,
};
use crate::{Device, Particles, Result};

/// A total energy below this share of K + |W| is too near zero to measure errors by.
const NEAR_ZERO: f64 = 1e-3;

/// The potential at each body, in double wherever a run with `settings` can afford that.
pub fn potentials(
    device: &Device,
    ranks: &Ranks,
    settings: Settings,
    particles: &Particles,
) -> Result<Vec<f64>> {
    let precision = measuring_precision(device, settings.precision, particles.len());
    potentials_in(precision, device, ranks, settings, particles)
}

/// The potential at each body, in a `precision` that need not be that of the `settings`.
pub fn potentials_in(
    precision: Precision,
    device: &Device,
    ranks: &Ranks,
    settings: Settings,
    particles: &Particles,
) -> Result<Vec<f64>> {
    let settings = Settings { order: Order::Two, precision, ..settings };
    Ok(fields_once(device, ranks, settings, &plain_bodies_of(particles)?)?.potential)
}

/// Names here are part of the checkpoint's format.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Energy {
    /// In the input's frame.
    pub kinetic: f64,
    /// In the frame of the centre of mass.
    pub internal_kinetic: f64,
    /// Of the stars among themselves.
    pub potential: f64,
    /// Of the stars in the galaxy.
    #[serde(default)]
    pub external: f64,
    #[serde(default)]
    pub removed: Removed,
}

/// What collisions, the removal of stars and steering have taken from the system.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Removed {
    pub total: f64,
    /// In the frame of the centre of mass.
    pub internal: f64,
}

impl Removed {
    /// A merger leaves the centre of mass as it was, and so takes the same in both frames.
    pub fn with_collisions(self, dissipated: f64) -> Self {
        Self { total: self.total + dissipated, internal: self.internal + dissipated }
    }
}

impl Energy {
    pub fn of(particles: &Particles, potentials: &[f64], field: &ExternalField, removed: Removed) -> Self {
        let Particles { mass, position, velocity } = particles;
        let mut external = 0.0;
        if !field.is_empty() {
            let depths = position.par_iter().with_min_len(BODIES_A_TASK).map(|&at| field.potential(at));
            // That sum halves each term, since it is for pairs.
            external = 2.0 * particles.potential_energy(&depths.collect::<Vec<_>>());
        }
        Self {
            kinetic: particles.kinetic_energy(),
            internal_kinetic: kinetic_energy_about(weighted_mean(mass, velocity), mass, velocity),
            potential: particles.potential_energy(potentials),
            external,
            removed,
        }
    }

    /// What the integration should keep constant.
    pub fn total(&self) -> f64 {
        self.kinetic + self.potential + self.external + self.removed.total
    }

    /// The total without the motion of the centre of mass, which can dwarf the rest. A galaxy changes it.
    pub fn internal(&self) -> f64 {
        self.internal_kinetic + self.potential + self.removed.internal
    }

    /// What must count as removed for this energy to be the same as `earlier`, if nothing counts yet.
    pub fn short_of(&self, earlier: &Self) -> Removed {
        Removed { total: earlier.total() - self.total(), internal: earlier.internal() - self.internal() }
    }
}

/// What errors in a sum of energies are relative to.
pub fn scale_of(parts: &[f64]) -> f64 {
    let total = parts.iter().sum::<f64>().abs();
    let magnitudes: f64 = parts.iter().map(|part| part.abs()).sum();
    if total < NEAR_ZERO * magnitudes { magnitudes } else { total }
}

pub fn kinetic_energy_about(drift: Vector<f64>, mass: &[f64], velocity: &[Vector<f64>]) -> f64 {
    mass.iter().zip(velocity).map(|(mass, &v)| 0.5 * mass * squared_length(difference(v, drift))).sum()
}
