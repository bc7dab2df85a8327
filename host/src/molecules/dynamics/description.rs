//! A run as the engine sees it. It can say only what the engine can do.

use kernels_gpu::molecules::dynamics::barostats::{BarostatMethod, PressureCoupling};
use kernels_gpu::molecules::dynamics::thermostats::{TemperatureGroup, ThermostatMethod};
use kernels_gpu::molecules::global_state::Matrix;

pub use super::annealing::Annealing;
use crate::molecules::system::MolecularSystem;

/// A system, and how its atoms move.
pub struct RunDescription<'a> {
    /// The atoms and their forces.
    pub system: MolecularSystem<'a>,
    /// What moves them.
    pub method: Method<'a>,
    /// How exactly constraints are met.
    pub constraints: ConstraintOptions,
    /// The atoms that are held still, each with the axes along which it is.
    pub frozen: Vec<(u32, [bool; 3])>,
    /// Whether the start is taken as it is. Otherwise it is constrained, and its drift is removed.
    pub is_continuation: bool,
}

/// What moves the atoms.
pub enum Method<'a> {
    /// Their equations of motion.
    Dynamics(Box<DynamicsOptions<'a>>),
    /// A search for the nearest minimum.
    Minimisation(MinimisationOptions),
}

/// The options of LINCS.
#[derive(Clone, Copy)]
pub struct ConstraintOptions {
    /// The order of its series.
    pub order: u32,
    /// Its corrections for rotation.
    pub iterations: u32,
    /// The rotation in one step that it warns of, in degrees.
    pub warning_angle: f64,
    /// The part of its length by which no step may leave a constraint off, if there is such a demand.
    pub tolerance: Option<f64>,
}

impl ConstraintOptions {
    /// In place of SHAKE with this `shake-tol`.
    pub fn to_tolerance(tolerance: f64) -> Self {
        /// Single precision can tell no less.
        const LEAST: f64 = 2e-6;
        let iterations = if tolerance < 5e-5 { 5 } else { 3 };
        Self { order: 8, iterations, warning_angle: 90.0, tolerance: Some(tolerance.max(LEAST)) }
    }
}

/// The options of a minimisation.
#[derive(Clone, Copy)]
pub struct MinimisationOptions {
    /// How it chooses its directions.
    pub method: MinimisationMethod,
    /// `emstep`, in nm.
    pub step_size: f64,
    /// The greatest force at which it has converged.
    pub tolerance: f64,
}

/// How a minimisation chooses its directions.
#[derive(Clone, Copy)]
pub enum MinimisationMethod {
    /// Along the forces.
    SteepestDescent,
    /// Polak and Ribière's.
    ConjugateGradients {
        /// The steps between returns to the forces, if there are any.
        restart_interval: Option<i64>,
    },
    /// BFGS with a limited memory.
    Lbfgs {
        /// How many steps it remembers.
        corrections: usize,
    },
}

/// The removal of the motion of centres of mass.
#[derive(Clone, Copy)]
pub struct ComRemoval {
    /// The steps between removals.
    pub interval: i64,
    /// It acts along so many axes, from x on.
    pub axes: u32,
    /// Whether it stops the rotation about them too.
    pub is_angular: bool,
}

/// The options of a run in time. Intervals are in steps, and count from step 0.
pub struct DynamicsOptions<'a> {
    /// The equations of motion.
    pub integrator: Integrator,
    /// The seed of all noise.
    pub seed: u64,
    /// By atom, at the start under velocity Verlet and otherwise half a step before. Without them the atoms are at rest.
    pub velocities: Option<&'a [[f64; 3]]>,
    /// Whether they are half a step before the start under velocity Verlet too.
    pub velocities_are_behind: bool,
    /// One for each of the topology's temperature groups.
    pub temperature_groups: Vec<TemperatureGroup>,
    /// For each of them, how its set point changes with time, if it does.
    pub annealing: Vec<Option<Annealing>>,
    /// What holds their temperatures, besides Langevin's equation.
    pub thermostat: Option<ThermostatOptions>,
    /// What holds the pressure.
    pub barostat: Option<BarostatOptions>,
    /// What stops the centres of mass.
    pub com_removal: Option<ComRemoval>,
    /// The atoms that have a constant acceleration, each with that.
    pub accelerations: Vec<(u32, [f64; 3])>,
    /// Between the steps that sum energies whether anybody looks or not, if there are any.
    pub energy_interval: Option<i64>,
    /// What the pair lists may miss.
    pub lists: ListOptions,
}

/// The equations of motion.
#[derive(Clone, Copy, PartialEq)]
pub enum Integrator {
    /// Newton's.
    Leapfrog,
    /// Newton's, with velocities at whole steps.
    VelocityVerlet,
    /// With friction and noise.
    Langevin,
}

/// A thermostat.
#[derive(Clone, Copy)]
pub struct ThermostatOptions {
    /// Which.
    pub method: ThermostatMethod,
    /// The steps between couplings.
    pub interval: i64,
    /// The links of each group's chain. One for a thermostat that has none.
    pub chain_length: usize,
    /// Whether each link's friction stands among the energies.
    pub reports_frictions: bool,
}

/// A barostat.
#[derive(Clone, Copy)]
pub struct BarostatOptions {
    /// Which.
    pub method: BarostatMethod,
    /// The steps between couplings.
    pub interval: i64,
    /// Its set point and its strength.
    pub coupling: PressureCoupling,
    /// How fast the box changes at the start.
    pub box_velocity: Matrix,
}

/// What the pair lists may miss.
#[derive(Clone, Copy)]
pub struct ListOptions {
    /// The allowed drift of an atom's energy, in kJ/mol/ps. Without it the stated lifetime and buffer hold.
    pub energy_tolerance: Option<f64>,
    /// The allowed error in the mean pressure, in bar.
    pub pressure_tolerance: Option<f64>,
    /// `nstlist`.
    pub stated_steps: u32,
    /// `rlist` less the cutoff.
    pub stated_buffer: f64,
    /// The time in which friction makes every atom forget its velocity, if it does.
    pub friction_time: Option<f64>,
}
