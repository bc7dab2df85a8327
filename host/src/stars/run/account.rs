//! The energy error of a run that has no folder.

use super::energy::{Energy, potentials};
use super::start::warn_of_units;
use super::structure::Structure;
use crate::parallel::Ranks;
use crate::stars::gravity::Settings;
use crate::{Device, Particles, Result};

/// A cluster's energy at one time.
pub struct EnergyAccount(Energy);

impl EnergyAccount {
    /// Evaluates the potential, in double.
    pub fn of(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        Ok(Self(measure(device, settings, particles, &Structure::of(particles, settings.g))?))
    }

    /// The energy at the start of a run, with a warning if it suggests that G does not fit the units.
    pub fn at_start(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        let structure = Structure::of(particles, settings.g);
        let energy = measure(device, settings, particles, &structure)?;
        // A program may turn warnings into errors, so a cluster that is merely hot or cold gets none.
        if energy.virial_ratio().is_some_and(|ratio| !(0.01..10.0).contains(&ratio)) {
            warn_of_units(&energy, &structure, settings.g, settings.softening);
        }
        Ok(Self(energy))
    }

    /// What `mote nbody` reports as the energy error.
    pub fn error_since(&self, start: &Self) -> f64 {
        self.0.error_since(&start.0)
    }
}

fn measure(
    device: &Device,
    settings: Settings,
    particles: &Particles,
    structure: &Structure,
) -> Result<Energy> {
    let potentials = potentials(device, &Ranks::default(), settings, particles)?;
    Ok(Energy::of(particles, &potentials, structure))
}
