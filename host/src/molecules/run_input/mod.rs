//! From GROMACS's options to the engine's own description of a run. What that cannot say is refused here, by name.

mod alchemy;
mod expression;
mod method;
mod pull;
mod refusals;
mod short_range;
mod slab;
mod system;

pub use alchemy::path_of;
pub use method::is_modular;
pub use short_range::{from_run_input, warn_of_sites};

use super::dynamics::description::RunDescription;
use super::dynamics::{Simulation, Start};
use super::forces::{Potentials, single_point};
use super::system::MolecularSystem;
use crate::error::require;
use crate::formats::Sections;
use crate::formats::tpr::{Feature, RunInput};
use crate::{Device, Result};
use refusals::Refusals;

impl RunInput {
    /// Fails with [`Error::Unsupported`](crate::Error::Unsupported) if `mote md` lacks some of its options.
    pub fn check_supported(&self) -> Result<()> {
        RunDescription::of(self).map(drop)
    }
}

impl<'a> MolecularSystem<'a> {
    /// Refuses only the options that would change energies or forces.
    pub fn of(input: &'a RunInput) -> Result<Self> {
        let mut refused = Refusals::default();
        let system = system::describe(input, &mut refused);
        refused.or(system)
    }
}

impl<'a> RunDescription<'a> {
    /// Refuses the options that mote lacks, all in one message.
    pub fn of(input: &'a RunInput) -> Result<Self> {
        require!(!input.positions.is_empty(), "the system has no atoms");
        let mut refused = Refusals::default();
        let system = system::describe(input, &mut refused);
        refused.add(system::missing_features(input).map(Feature::to_string));
        let method = method::describe(input, &mut refused);
        let constraints = method::constraints(input, &mut refused);
        method::check_atoms(input, &mut refused);
        let (system, method) = refused.or(system.zip(method))?;
        let frozen = method::frozen_atoms(input);
        Ok(Self { system, method, constraints, frozen, is_continuation: input.parameters.continuation })
    }
}

impl Simulation {
    /// At the input's first step. If it is `deterministic`, the same calls give the same bits on a kind of device.
    pub fn new(device: &Device, input: &RunInput, deterministic: bool) -> Result<Self> {
        Self::start(device, &RunDescription::of(input)?, Start { deterministic, ..Start::default() })
    }

    /// Goes on from a [`state`](Self::state) of a run of the same input.
    pub fn resume(device: &Device, input: &RunInput, deterministic: bool, state: &Sections) -> Result<Self> {
        let start = Start { deterministic, saved: Some(state), ..Start::default() };
        Self::start(device, &RunDescription::of(input)?, start)
    }
}

/// Every term of the force field at an input's coordinates, and the force on each atom.
pub fn evaluate(
    device: &Device,
    input: &RunInput,
    deterministic: bool,
) -> Result<(Potentials, Vec<[f64; 3]>)> {
    single_point(device, &MolecularSystem::of(input)?, deterministic)
}
