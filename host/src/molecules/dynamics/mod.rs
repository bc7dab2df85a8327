//! Molecular dynamics and minimisation. `docs/molecules/dynamics.md` has the methods.

mod acceleration;
mod annealing;
mod blow_up;
mod classes;
mod constraints;
mod coupling;
pub mod description;
mod drift;
mod frozen;
mod integrator;
mod list_conditions;
mod list_schedule;
mod minimiser;
mod network;
mod perturbed;
mod pressure;
mod rotation;
pub(crate) mod state;
mod stepper;
mod temperature;
mod thermodynamics;
mod updater;

use std::time::Duration;

pub use drift::DriftModel;
pub use integrator::Dynamics;
pub(crate) use state::upgrade_state;

use super::forces::alchemy::FreeEnergyReport;
use super::forces::term::ForceTerm;
use super::system::topology::{Atom, ParticleKind, Topology};
use crate::formats::Sections;
use crate::{Device, Result};
use description::{Method, RunDescription};
use minimiser::Minimiser;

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
    /// With the energies: by temperature group, what the thermostat has multiplied the velocities by for this step.
    pub thermostat_factors: Vec<f64>,
    /// With the energies of a free-energy run: how they depend on lambda.
    pub free_energy: Option<FreeEnergyReport>,
    /// Each atom is in or near the box, so molecules are not whole.
    pub positions: Vec<[f32; 3]>,
    /// The velocities of half a step before, or under velocity Verlet of the step itself. A minimisation has none.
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
    /// The energy that it has reached.
    pub potential: f64,
    /// The largest force there.
    pub largest_force: f64,
    /// The atom that feels it, counted from 0.
    pub atom: usize,
    /// The root of the mean square of all atoms' forces.
    pub rms_force: f64,
}

/// How a simulation starts.
#[derive(Default)]
pub struct Start<'a> {
    /// Whether the same calls must give the same bits on a kind of device.
    pub deterministic: bool,
    /// A [`state`](Simulation::state) of the same run to go on from.
    pub saved: Option<&'a Sections>,
    /// For a run that takes over from another program: whichever sections of its couplings' state are known.
    pub inherited: Option<&'a Sections>,
    /// A caller's own forces, beside those of the system.
    pub further_terms: Vec<Box<dyn ForceTerm>>,
}

/// A system on its way through a run. It shares its device with any others.
pub struct Simulation(Engine);

enum Engine {
    Dynamics(Box<Dynamics>),
    Minimiser(Box<Minimiser>),
}

impl Simulation {
    /// At the run's first step, or where it was saved.
    pub fn start(device: &Device, run: &RunDescription, start: Start) -> Result<Self> {
        Ok(Self(match &run.method {
            Method::Dynamics(options) => Engine::Dynamics(Dynamics::new(device, run, options, start)?.into()),
            Method::Minimisation(options) => {
                Engine::Minimiser(Minimiser::new(device, run, *options, start)?.into())
            }
        }))
    }

    /// All that is needed to go on. Fails if the system has blown up.
    pub fn state(&mut self) -> Result<Sections> {
        match &mut self.0 {
            Engine::Dynamics(dynamics) => dynamics.state(),
            Engine::Minimiser(minimiser) => minimiser.state(),
        }
    }

    /// What steers the run, unless it is a minimisation.
    pub fn dynamics(&mut self) -> Option<&mut Dynamics> {
        match &mut self.0 {
            Engine::Dynamics(dynamics) => Some(dynamics),
            Engine::Minimiser(_) => None,
        }
    }

    /// The next step to take.
    pub fn step(&self) -> i64 {
        match &self.0 {
            Engine::Dynamics(dynamics) => dynamics.step,
            Engine::Minimiser(minimiser) => minimiser.step,
        }
    }

    /// What an observation's energies are.
    pub fn terms(&self) -> &[Term] {
        match &self.0 {
            Engine::Dynamics(dynamics) => dynamics.terms(),
            Engine::Minimiser(minimiser) => &minimiser.terms,
        }
    }

    /// Takes the steps before `until`, unless a minimisation ends first. Returns `false` if it stopped short, after
    /// about `patience`. The device may still be at work, so a blow-up may show only in a later call.
    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        match &mut self.0 {
            Engine::Dynamics(dynamics) => dynamics.advance(until, patience),
            Engine::Minimiser(minimiser) => minimiser.advance(until, patience),
        }
    }

    /// Takes one step, and returns the state that it began from. Leapfrog's energies need both ends of a step.
    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        match &mut self.0 {
            Engine::Dynamics(dynamics) => dynamics.observe(wanted),
            Engine::Minimiser(minimiser) => minimiser.observe(wanted),
        }
    }

    /// Where a minimisation stands, if this is one.
    pub fn minimum(&self) -> Option<Minimum> {
        match &self.0 {
            Engine::Dynamics(_) => None,
            Engine::Minimiser(minimiser) => Some(minimiser.minimum()),
        }
    }

    /// The schedule of the pair lists, once the autotuners have settled.
    pub(crate) fn tuned(&mut self) -> Result<Option<String>> {
        match &mut self.0 {
            Engine::Dynamics(dynamics) => Ok(dynamics.tuned()?.map(|schedule| {
                format!(
                    "{schedule}, buffers {:.3} and {:.3} nm",
                    schedule.search.buffer, schedule.prune.buffer
                )
            })),
            Engine::Minimiser(_) => Ok(Some(String::new())),
        }
    }
}

/// One over each atom's mass, or zero for a virtual site.
fn inverse_masses(topology: &Topology, mass_of: impl Fn(&Atom) -> f64) -> Vec<f32> {
    let inverse =
        |atom: &Atom| if atom.kind == ParticleKind::Atom { mass_of(atom).recip() as f32 } else { 0.0 };
    topology.atoms().map(inverse).collect()
}
