//! The launches of a step, and runs of steps as graphs.

use kernels_gpu::molecules::dynamics::thermostats::due;
use kernels_gpu::molecules::nonbonded::layout::Point;

use super::classes::HalfStep;
use super::coupling::Coupling;
use super::list_schedule::ListSchedule;
use super::updater::{UpdateOptions, Updater};
use crate::Result;
use crate::device::{Cost, DeviceKind, Replay, Span};
use crate::molecules::forces::ForceField;

/// The most runs of steps that are remembered. Any more are launched one by one.
const MOST_GRAPHS: usize = 48;

/// The most that a step of one atom takes, with a mesh and a long cutoff.
const ATOM_STEP_COST: Cost = Cost { other: 1 << 16, fp64: 64 };

/// What one step does. It decides the step's launches and all their arguments.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    /// Steps since the last search.
    age: u32,
    /// Whether it sums energies and virials.
    measures: bool,
    /// Whether the thermostat acts before the atoms move.
    acts_before_update: bool,
    /// Bits of [`due`], for its end.
    due: u32,
}

/// The parts of a system that a step goes through.
pub struct Stepper {
    pub field: ForceField,
    pub updater: Updater,
    pub coupling: Coupling,
    pub time_step: f64,
}

impl Stepper {
    /// No atom of a sound system moves this far in a step.
    pub fn longest_move(&self) -> f64 {
        0.5 * self.field.cutoff
    }

    /// What a step must do, given whether its energies are wanted.
    pub fn plan(&self, number: i64, age: u32, wants_energies: bool) -> Step {
        let due = self.coupling.due_at(number);
        let measures = wants_energies || due & due::BAROSTAT != 0;
        Step { age, measures, acts_before_update: self.coupling.acts_before_update(number), due }
    }

    /// Queues the pruning of the lists, if the step of that age begins with one.
    pub fn prune_if_due(&mut self, schedule: &ListSchedule, age: u32) -> Result<()> {
        if age > 0 && age.is_multiple_of(schedule.prune.steps) {
            self.field.nonbonded.prune()
        } else {
            Ok(())
        }
    }

    /// Queues the sums of the velocities as they are.
    pub fn measure_motion(&mut self, half: HalfStep) -> Result<()> {
        self.coupling.classes.measure(self.updater.atoms(&self.field), half)
    }

    /// Queues a step. `forces` takes a copy of its forces.
    pub fn queue(&mut self, schedule: &ListSchedule, step: Step, forces: Option<Span<Point>>) -> Result<()> {
        let Step { age, measures, acts_before_update, due } = step;
        self.prune_if_due(schedule, age)?;
        self.field.add_forces(age, measures)?;
        if measures {
            self.measure_motion(HalfStep::Before)?;
        }
        if due & due::BOX_SCALING != 0 {
            self.coupling.accelerate_box(&self.field, &self.updater, age)?;
        }
        if acts_before_update {
            self.coupling.before_update(&self.field, &self.updater, age)?;
        }
        let plain = UpdateOptions::new(self.time_step, self.time_step, self.longest_move());
        let frictions = self.coupling.temperature.frictions();
        self.updater.queue(&self.field, UpdateOptions { age, measures, forces, frictions, ..plain })?;
        if measures || due & !due::BOX_SCALING != 0 {
            self.measure_motion(HalfStep::After)?;
        }
        if due != 0 {
            self.coupling.couple(&self.field, &self.updater, age, due)?;
        }
        self.field.place_sites()
    }
}

/// The runs of steps that have come up. One that comes up again is recorded.
#[derive(Default)]
pub struct Graphs(Vec<KnownSteps>);

struct KnownSteps {
    schedule: ListSchedule,
    steps: Vec<Step>,
    replay: Option<Replay>,
}

impl Graphs {
    /// Must be called when the lists have moved in memory.
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Queues steps that follow each other between two searches.
    pub fn queue(&mut self, stepper: &mut Stepper, schedule: &ListSchedule, steps: &[Step]) -> Result<()> {
        let device = stepper.field.device.clone();
        let is_tuned = stepper.field.is_tuned()?;
        // A watchdog may take a graph for one launch. Steps that long gain nothing from a graph anyway.
        let atom_steps = (stepper.field.nonbonded.points().len() * steps.len()) as u64;
        let is_too_long = device.items_a_launch(ATOM_STEP_COST).is_some_and(|most| atom_steps > most);
        let mut one_by_one = || steps.iter().try_for_each(|&step| stepper.queue(schedule, step, None));
        if device.info().kind == DeviceKind::Cpu || !is_tuned || is_too_long {
            return one_by_one();
        }
        let Some(known) = self.0.iter_mut().find(|known| known.schedule == *schedule && known.steps == steps)
        else {
            if self.0.len() < MOST_GRAPHS {
                self.0.push(KnownSteps { schedule: *schedule, steps: steps.to_vec(), replay: None });
            }
            return one_by_one();
        };
        let replay = known.replay.take().map_or_else(|| Replay::record(&device, one_by_one), Ok)?;
        // SAFETY: only the lists ever move in memory, and have not. Launches take all that changes from memory.
        unsafe { known.replay.insert(replay).launch() }
    }
}
