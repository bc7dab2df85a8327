//! Thermostats. Each is a file with a [`Thermostat`] and its [`Definition`], and a line in [`ThermostatMethod`].

pub mod annealing;
mod berendsen;
mod couple;
pub mod langevin;
pub mod nose_hoover;
mod nose_hoover_chains;
pub mod v_rescale;
mod v_rescale_matched;

use bytemuck::{Pod, Zeroable};

pub use couple::{CoupleArgs, WITHOUT_THERMOSTAT, due};

use super::Atoms;
use super::classes::Class;
use super::methods::methods;
use crate::molecules::global_state::StepContext;
use crate::random::NamedStream;
use crate::records::Records;
use crate::simt::{Kernel, Span};

methods! {
    /// The choices of `tcoupl`.
    ThermostatMethod:
    Berendsen in berendsen = "Berendsen",
    NoseHoover in nose_hoover = "Nose-Hoover",
    NoseHooverChains in nose_hoover_chains = "Nose-Hoover chains",
    VRescale in v_rescale = "V-rescale",
    VRescaleMatched in v_rescale_matched = "V-rescale with GROMACS's numbers",
}

/// The set point of one temperature group, and how tightly it is held.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TemperatureGroup {
    /// Its degrees of freedom.
    pub degrees_of_freedom: f64,
    /// `ref-t`, in K. Under annealing it is the temperature at `tinit`.
    pub reference_temperature: f64,
    /// `tau-t`, in ps.
    pub time_constant: f64,
}

/// What a thermostat is told about a group at the end of a step at which it is due.
#[derive(Clone, Copy)]
pub struct Reading {
    /// The group's parameters.
    pub group: TemperatureGroup,
    /// The temperature to hold in the next step.
    pub target: f64,
    /// The time between couplings.
    pub interval: f64,
    /// The kinetic energy that the step has left.
    pub kinetic: f64,
    /// The kinetic energy that remains once any motion of centres of mass that is due has been removed.
    pub kinetic_without_drift: f64,
    /// The group's own random numbers for this step.
    pub noise: NamedStream,
    /// The run's seed.
    pub seed: u64,
    /// The step in which the coupling acts.
    pub step: u64,
}

/// What a thermostat does to a group.
#[derive(Clone, Copy)]
pub struct Effect {
    /// What the velocities are multiplied by at once.
    pub factor: f64,
    /// The energy that its [`Definition::before_update`] is going to put in.
    pub later_gain: f64,
    /// What the velocities are multiplied by in all, for the energy file.
    pub lambda: f64,
}

impl Effect {
    /// No change.
    pub const NONE: Self = Self { factor: 1.0, later_gain: 0.0, lambda: 1.0 };
}

/// The physics of a thermostat. The value itself is its state for one group, in words of 8 bytes. Checkpoints store
/// that, so its layout must last.
pub trait Thermostat: Pod {
    /// Couples a group once.
    fn couple(&mut self, reading: Reading) -> Effect;
}

/// A thermostat whose state stays in memory, since its length is not fixed.
pub trait StoredThermostat {
    /// Couples a group once, whose state is in these `words`.
    fn couple_stored(words: Span<f64>, reading: Reading) -> Effect;
}

impl<T: Thermostat> StoredThermostat for T {
    #[inline(always)]
    fn couple_stored(words: Span<f64>, reading: Reading) -> Effect {
        let states = Records::<T>::new(words);
        let mut state = states.get(0);
        let effect = state.couple(reading);
        states.set(0, state);
        effect
    }
}

/// What the host needs of a thermostat.
pub struct Definition {
    /// `couple::couple` for this thermostat.
    pub couple: Kernel<CoupleArgs>,
    /// The state of each group, or of each link of its chain, at the start of a run.
    pub initial_state: &'static [f64],
    /// Acts on the atoms in the step after each coupling, before they move. It has exactly a thread a slot.
    pub before_update: Option<Kernel<BeforeUpdateArgs>>,
    /// A group's part of the conserved energy, if that follows from its state.
    pub own_energy: Option<OwnEnergy>,
    /// Whether a coupling is only half of one, and the other half follows the next step's first kick.
    pub is_split: bool,
}

/// Takes a group's state, its parameters, and the temperature that it is held at now.
pub type OwnEnergy = fn(&[f64], &TemperatureGroup, f64) -> f64;

/// The arguments of [`Definition::before_update`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BeforeUpdateArgs {
    /// The run's global state.
    pub context: StepContext,
    /// The atoms.
    pub atoms: Atoms,
    /// Their classes.
    pub classes: Span<Class>,
    /// By temperature group: the thermostat's state.
    pub states: Span<f64>,
    /// The time between couplings.
    pub interval: f32,
    /// The time step.
    pub time_step: f32,
}
