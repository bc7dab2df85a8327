//! The energy error of a run that has no folder.

use super::energy::{Energy, potentials};
use super::structure::Structure;
use crate::gravity::Settings;
use crate::ranks::Ranks;
use crate::{Device, Particles, Result};

/// A cluster's energy at one time.
pub struct EnergyAccount(Energy);

impl EnergyAccount {
    /// Evaluates the potential, in double.
    pub fn of(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        let potentials = potentials(device, &Ranks::default(), settings, particles)?;
        Ok(Self(Energy::of(particles, &potentials, &Structure::of(particles, settings.g))))
    }

    /// What `mote nbody` reports as the energy error.
    pub fn error_since(&self, start: &Self) -> f64 {
        self.0.error_since(&start.0)
    }
}
