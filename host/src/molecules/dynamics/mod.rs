//! Molecular dynamics and minimisation, as a GROMACS run input describes them. `docs/molecules/md.md` has the methods.

mod blow_up;
mod climate;
mod constraints;
mod coupling;
mod descent;
mod force_field;
mod integrator;
mod mover;
mod names;
mod options;
mod renewal;
mod single_point;
mod state;
mod stepper;
mod thermodynamics;

use std::time::Duration;

pub use force_field::Potentials;
pub(crate) use options::check_force_field;
pub use single_point::evaluate;

use crate::error::require;
use crate::formats::tpr::{self, Integrator, ParticleKind, RunInput};
use crate::{Device, Result};
use descent::Descent;
use integrator::Dynamics;
use state::State;

/// A column of a run's energies.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// GROMACS's name for it.
    pub name: String,
    /// Its unit.
    pub unit: &'static str,
}

/// What an [`Observation`] is to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "they are named as the observation's fields")]
pub struct Wanted {
    pub energies: bool,
    pub positions: bool,
    pub velocities: bool,
    pub forces: bool,
}

/// The state at the start of a step. What was not wanted is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The step's number.
    pub step: i64,
    /// Its time in ps. In a minimisation it is the step's number.
    pub time: f64,
    /// Each row is a vector of the box.
    pub box_vectors: [[f64; 3]; 3],
    /// One for each of [`Simulation::terms`].
    pub energies: Vec<f64>,
    /// Each atom is in or near the box, so molecules are not whole.
    pub positions: Vec<[f32; 3]>,
    /// Those of half a step before. A minimisation has none.
    pub velocities: Vec<[f32; 3]>,
    /// Without those of the constraints in a run, and with them in a minimisation.
    pub forces: Vec<[f32; 3]>,
}

/// Where a minimisation stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Minimum {
    /// Whether it has converged, or can get no lower in single precision.
    pub has_ended: bool,
    /// Whether the largest force is below `emtol`.
    pub converged: bool,
    /// The lowest energy so far.
    pub potential: f64,
    /// The largest force there.
    pub largest_force: f64,
    /// The atom that feels it, counted from 0.
    pub atom: usize,
}

/// A system on a device, on its way through a run.
pub struct Simulation(Method);

enum Method {
    Dynamics(Box<Dynamics>),
    Descent(Box<Descent>),
}

impl Simulation {
    /// Refuses the options that mote lacks, all in one message.
    pub fn check(input: &RunInput) -> Result<()> {
        require!(!input.positions.is_empty(), "the system has no atoms");
        options::check_run(input)
    }

    /// At the input's first step. If it is `deterministic`, the same calls give the same bits on a kind of device.
    pub fn new(device: &Device, input: &RunInput, deterministic: bool) -> Result<Self> {
        Self::open(device, input, deterministic, None)
    }

    /// Goes on from a [`state`](Self::state) of a run of the same input.
    pub fn resume(device: &Device, input: &RunInput, deterministic: bool, state: &[u8]) -> Result<Self> {
        Self::open(device, input, deterministic, Some(State::from_bytes(state, input.positions.len())?))
    }

    fn open(device: &Device, input: &RunInput, deterministic: bool, saved: Option<State>) -> Result<Self> {
        Self::check(input)?;
        if input.topology.groups.energy.names.len() > 1 {
            log::warn!("energygrps changes no force, and mote reports no energies between groups");
        }
        Ok(Self(match input.parameters.integrator {
            Integrator::Steep => Method::Descent(Descent::new(device, input, deterministic, saved)?.into()),
            _ => Method::Dynamics(Dynamics::new(device, input, deterministic, saved)?.into()),
        }))
    }

    /// All that is needed to go on. Fails if the system has blown up.
    pub fn state(&mut self) -> Result<Vec<u8>> {
        match &mut self.0 {
            Method::Dynamics(dynamics) => Ok(dynamics.state()?.to_bytes()),
            Method::Descent(descent) => Ok(descent.state().to_bytes()),
        }
    }

    /// The next step to take.
    pub fn step(&self) -> i64 {
        match &self.0 {
            Method::Dynamics(dynamics) => dynamics.step,
            Method::Descent(descent) => descent.step,
        }
    }

    /// What an observation's energies are.
    pub fn terms(&self) -> &[Term] {
        match &self.0 {
            Method::Dynamics(dynamics) => dynamics.terms(),
            Method::Descent(descent) => &descent.terms,
        }
    }

    /// Takes the steps before `until`, unless a minimisation ends first. Returns `false` if it stopped short, after
    /// about `patience`. The device may still be at work, so a blow-up may show only in a later call.
    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        match &mut self.0 {
            Method::Dynamics(dynamics) => dynamics.advance(until, patience),
            Method::Descent(descent) => descent.advance(until, patience),
        }
    }

    /// Takes one step, and returns the state that it began from. Leapfrog's energies need both ends of a step.
    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        match &mut self.0 {
            Method::Dynamics(dynamics) => dynamics.observe(wanted),
            Method::Descent(descent) => descent.observe(wanted),
        }
    }

    /// Where a minimisation stands, if this is one.
    pub fn minimum(&self) -> Option<Minimum> {
        match &self.0 {
            Method::Dynamics(_) => None,
            Method::Descent(descent) => Some(descent.minimum()),
        }
    }

    /// How lists are renewed, once the autotuners have settled.
    pub(crate) fn tuned(&mut self) -> Result<Option<String>> {
        match &mut self.0 {
            Method::Dynamics(dynamics) => Ok(dynamics.tuned()?.map(|renewal| {
                format!("{renewal}, buffers {:.3} and {:.3} nm", renewal.search.buffer, renewal.prune.buffer)
            })),
            Method::Descent(_) => Ok(Some(String::new())),
        }
    }
}

/// Zero for a virtual site.
fn inverse_masses(input: &RunInput, mass_of: impl Fn(&tpr::Atom) -> f64) -> Vec<f32> {
    let inverse =
        |atom: &tpr::Atom| if atom.kind == ParticleKind::Atom { mass_of(atom).recip() as f32 } else { 0.0 };
    input.topology.atoms().map(inverse).collect()
}
