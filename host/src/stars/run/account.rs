//! How well the energy is kept: what it was at the start, and what its errors are measured against.

use serde::{Deserialize, Serialize};

use super::energy::{Energy, Removed, potentials, scale_of};
use super::physics::Physics;
use super::structure::Structure;
use super::virial::Virial;
use crate::parallel::Ranks;
use crate::stars::external::ExternalField;
use crate::stars::gravity::Settings;
use crate::{Device, Particles, Result};

/// A cluster as it began. Names here are part of the checkpoint's format.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Account {
    pub start: Energy,
    pub virial_ratio: Option<f64>,
    /// The internal energy, with each hard binary or multiple as one body. A few bodies have their whole energy.
    pub cluster_energy: f64,
    pub scales: Scales,
    pub size: f64,
    pub dynamical_time: f64,
    is_isolated: bool,
}

/// What errors are relative to. Zero means that there is no such energy.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Scales {
    pub total: f64,
    internal: f64,
    pub cluster: f64,
}

/// Relative errors of the energy.
#[derive(Clone, Copy)]
pub struct EnergyErrors {
    /// Against the whole energy, in the input's frame or in that of the centre of mass, whichever gives more.
    pub total: f64,
    /// Against the cluster's own.
    pub cluster: f64,
}

impl Account {
    pub(super) fn new(
        start: Energy,
        virial: Virial,
        particles: &Particles,
        structure: &Structure,
        physics: &Physics,
    ) -> Self {
        let is_isolated = physics.field.is_empty();
        let scales = Scales::of(&start, is_isolated);
        let (cluster_energy, cluster) = match virial.of_centres(particles, structure, physics.gravity()) {
            Some(Virial { kinetic, potential }) => (kinetic + potential, scale_of(&[kinetic, potential])),
            None if is_isolated => (virial.kinetic + virial.potential, scales.internal),
            None => (start.total(), scales.total),
        };
        let size = structure.size;
        let dynamical_time = size * (size / (physics.gravity().g * structure.mass)).sqrt();
        Self {
            start,
            virial_ratio: virial.ratio(),
            cluster_energy,
            scales: Scales { cluster, ..scales },
            size,
            dynamical_time: if dynamical_time.is_finite() { dynamical_time } else { 0.0 },
            is_isolated,
        }
    }

    /// Takes the scales of `larger` where those are greater, as when stars have been added.
    pub(super) fn widen_to(&mut self, larger: &Self) {
        self.scales.total = self.scales.total.max(larger.scales.total);
        self.scales.internal = self.scales.internal.max(larger.scales.internal);
        self.scales.cluster = self.scales.cluster.max(larger.scales.cluster);
        self.size = self.size.max(larger.size);
        self.dynamical_time = self.dynamical_time.max(larger.dynamical_time);
    }

    pub fn errors(&self, energy: &Energy) -> EnergyErrors {
        self.scales.errors(&self.start, energy, self.is_isolated)
    }
}

impl Scales {
    fn of(start: &Energy, is_isolated: bool) -> Self {
        // A lone body's internal energy is nothing but rounding.
        let has_internal = is_isolated && start.potential < 0.0;
        let internal = if has_internal { scale_of(&[start.internal_kinetic, start.potential]) } else { 0.0 };
        Self {
            total: scale_of(&[start.kinetic, start.potential, start.external]),
            internal,
            cluster: internal,
        }
    }

    fn errors(&self, start: &Energy, energy: &Energy, is_isolated: bool) -> EnergyErrors {
        let relative = |change: f64, scale: f64| if scale > 0.0 { change.abs() / scale } else { 0.0 };
        let change = energy.total() - start.total();
        let own_change = if is_isolated { energy.internal() - start.internal() } else { change };
        EnergyErrors {
            total: relative(change, self.total).max(relative(own_change, self.internal)),
            cluster: relative(own_change, self.cluster),
        }
    }
}

/// The energy of isolated stars at one time.
pub struct EnergyAccount(Energy);

impl EnergyAccount {
    /// Evaluates the potential, in double wherever a run with `settings` would.
    pub fn of(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        let potentials = potentials(device, &Ranks::default(), settings, particles)?;
        Ok(Self(Energy::of(particles, &potentials, &ExternalField::default(), Removed::default())))
    }

    /// What `mote nbody` reports as the energy error.
    pub fn error_since(&self, start: &Self) -> f64 {
        Scales::of(&start.0, true).errors(&start.0, &self.0, true).total
    }
}
