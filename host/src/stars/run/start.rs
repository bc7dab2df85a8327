//! Where a run starts, worked out on the host alone so that the device can be opening meanwhile.

use kernels_gpu::vector::distance;
use serde::{Deserialize, Serialize};

use super::energy::Energy;
use super::merge::merge_binaries;
use super::options::Options;
use super::recorder::Records;
use super::sections::state_in;
use super::structure::Structure;
use crate::device::DeviceKind;
use crate::run::{Folder, Identity, StoredKind};
use crate::stars::hermite::State;
use crate::{Particles, Result};

/// How far a run has come, as its checkpoint holds it. Names here are part of the file's format.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    #[serde(with = "StoredKind")]
    pub device: DeviceKind,
    /// Older checkpoints lack it.
    pub ranks: Option<u32>,
    pub time: f64,
    pub bodies: usize,
    pub records: Records,
}

pub(super) enum Origin {
    Input {
        particles: Particles,
        merged_rows: Option<Vec<usize>>,
        /// The records of a run that was killed before it had saved any step.
        planned: Option<Records>,
    },
    Checkpoint {
        progress: Progress,
        state: State,
    },
}

pub struct Start {
    pub(super) identity: Identity,
    pub(super) origin: Origin,
}

impl Start {
    pub fn new(mut particles: Particles, options: &Options, folder: &Folder) -> Result<Self> {
        options.check()?;
        let identity = options.identity(&particles);
        let g = options.settings.gravity.g;
        let checkpoint = folder.checkpoint(&identity)?;
        if let Some(checkpoint) = checkpoint.as_ref().filter(|checkpoint| !checkpoint.is_at_start()) {
            let progress = checkpoint.progress()?;
            let state = state_in(checkpoint)?;
            return Ok(Self { identity, origin: Origin::Checkpoint { progress, state } });
        }
        let planned = checkpoint
            .map(|checkpoint| checkpoint.progress::<Progress>())
            .transpose()?
            .map(|progress| progress.records);
        let merged_rows = options.merge_radius.map(|radius| merge_binaries(&mut particles, radius, g));
        Ok(Self { identity, origin: Origin::Input { particles, merged_rows, planned } })
    }

    /// How many bodies are integrated.
    pub fn bodies(&self) -> usize {
        match &self.origin {
            Origin::Input { particles, .. } => particles.len(),
            Origin::Checkpoint { progress, .. } => progress.bodies,
        }
    }

    /// The kind of device that the run has been on so far.
    pub fn device(&self) -> Option<DeviceKind> {
        match &self.origin {
            Origin::Input { .. } => None,
            Origin::Checkpoint { progress, .. } => Some(progress.device),
        }
    }
}

/// A power of two between an eighth and a quarter of the dynamical time, unless that makes too many rows.
pub(super) fn usual_row_interval(particles: &Particles, structure: &Structure, options: &Options) -> f64 {
    const MOST_ROWS: f64 = 512.0;
    let attraction = options.settings.gravity.g * particles.total_mass();
    let mut distances: Vec<f64> =
        particles.position.iter().map(|&at| distance(at, structure.centre)).collect();
    distances.sort_unstable_by(f64::total_cmp);
    let median = distances.get(distances.len() / 2);
    let half_mass = structure.half_mass_radius();
    // One star can hold half of the mass, and says nothing about the orbits around it.
    let radius = median
        .zip(half_mass)
        .map(|(&median, half_mass)| if half_mass < 0.1 * median { median } else { half_mass });
    let dynamical_time = radius.map_or(0.0, |radius| radius * (radius / attraction).sqrt());
    let interval = (dynamical_time / 4.0).max(2.0 * options.until / MOST_ROWS);
    if interval.is_normal() { interval.log2().floor().exp2() } else { 1.0 }
}

pub(super) fn warn_of_units(energy: &Energy, structure: &Structure, g: f64, softening: f64) {
    // The inner motion of a few tight pairs can outweigh the whole cluster's, so each counts as one body.
    let tight = structure.half_mass_radius().unwrap_or(0.0) / structure.massive_bodies as f64;
    let mut energy = *energy;
    let mut bodies = structure.massive_bodies;
    for pair in structure.binaries(0.0).filter(|pair| pair.separation < tight) {
        energy.internal_kinetic -= pair.internal_kinetic_energy();
        energy.potential += pair.internal_kinetic_energy() + pair.binding_energy(softening);
        bodies -= 1;
    }
    // A few bodies swing far from the mean of 1/2 in the course of one orbit.
    let plausible = if bodies < 10 { 0.01..10.0 } else { 0.05..1.0 };
    // Bodies at rest say nothing about their units.
    if let Some(ratio) = energy.virial_ratio().filter(|ratio| *ratio > 1e-25 && !plausible.contains(ratio)) {
        log::warn!(
            "K/|W| is {ratio:.1e} with tight pairs as single bodies, and would be 0.5 in equilibrium, for which G would \
             be {:.1e}, not {g:?}. Are the units right? Solar masses, pc and km/s need --G 0.00430092, and time is \
             then in units of 0.978 Myr",
            2.0 * ratio * g
        );
    }
}

pub(super) fn warn_of_softening(structure: &Structure, softening: f64) {
    let unbound = || structure.hard_binaries(0.0).filter(|pair| !pair.is_bound(softening));
    let Some(closest) = unbound().min_by(|a, b| a.separation.total_cmp(&b.separation)) else { return };
    log::warn!(
        "--softening {softening:?} unbinds {} of the {} hard pairs, which will fly apart at their orbital speeds: \
         bodies {} and {} (counted from 0) are {:.1e} apart. --merge-binaries {:.0e} replaces such pairs by their \
         centres of mass",
        unbound().count(),
        structure.hard_binaries(0.0).count(),
        closest.rows[0],
        closest.rows[1],
        closest.separation,
        1.5 * unbound().map(|pair| pair.separation).fold(softening, f64::max)
    );
}
