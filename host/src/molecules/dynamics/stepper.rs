//! The launches of a step, and runs of steps as graphs.

use kernels_gpu::molecules::dynamics::thermostats::due;
use kernels_gpu::molecules::nonbonded::layout::Point;

use super::classes::HalfStep;
use super::coupling::Coupling;
use super::list_schedule::ListSchedule;
use super::updater::{UpdateOptions, Updater};
use crate::Result;
use crate::device::{Cost, DeviceKind, Replay, Span};
use crate::molecules::forces::{ForceField, Measure};

/// The most runs of steps that are remembered. Any more are launched one by one.
const MOST_GRAPHS: usize = 48;

/// The most that a step of one atom takes, with a mesh and a long cutoff.
const ATOM_STEP_COST: Cost = Cost { other: 1 << 16, fp64: 64 };

/// What one step does. It decides the step's launches and all their arguments.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    /// Steps since the last search.
    age: u32,
    measure: Measure,
    /// Whether the thermostat finishes a coupling that the step before has begun.
    pub thermostat_goes_on: bool,
    /// Bits of [`due`].
    due: u32,
    /// Under velocity Verlet: whether the velocities are already those of the step itself.
    pub has_whole_step_velocities: bool,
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
        let measure = match wants_energies {
            true => Measure::Everything,
            false if due & due::BAROSTAT != 0 => Measure::Virial,
            false => Measure::Nothing,
        };
        Step {
            age,
            measure,
            thermostat_goes_on: self.coupling.goes_on_in(number),
            due,
            has_whole_step_velocities: false,
        }
    }

    /// Queues the sums of the velocities as they are.
    pub fn measure_motion(&mut self, half: HalfStep) -> Result<()> {
        self.coupling.classes.measure(self.updater.atoms(&self.field), half)
    }

    /// Queues those sums for a step, with all that it reports.
    fn measure_for(&mut self, step: Step, half: HalfStep) -> Result<()> {
        if step.measure == Measure::Everything {
            self.updater.measure_masses(&self.field, half)?;
        }
        self.measure_motion(half)
    }

    /// Queues the change of masses and constraints, if lambda changes from step to step.
    fn follow_lambda(&self, age: u32) -> Result<()> {
        if self.field.globals.steady_lambdas().is_some() {
            Ok(())
        } else {
            self.updater.follow_lambda(&self.field, age, 1)
        }
    }

    /// Queues a step.
    pub fn queue(&mut self, schedule: &ListSchedule, step: Step) -> Result<()> {
        self.open(schedule, step)?;
        self.close(step, None)
    }

    /// Queues a step's forces, and under velocity Verlet brings the velocities up to it.
    pub fn open(&mut self, schedule: &ListSchedule, step: Step) -> Result<()> {
        let Step { age, measure, thermostat_goes_on, due, has_whole_step_velocities } = step;
        self.field.prune_and_add_forces(schedule.prunes_at(age), age, measure)?;
        if self.coupling.is_at_whole_steps {
            self.follow_lambda(age)?;
        }
        if !self.coupling.is_at_whole_steps || has_whole_step_velocities {
            return Ok(());
        }
        if due & due::BOX_SCALING != 0 {
            self.coupling.accelerate_box(&self.field, &self.updater, age)?;
        }
        let half = 0.5 * self.time_step;
        let kick =
            UpdateOptions { age, projects: true, ..UpdateOptions::new(half, half, self.longest_move()) };
        self.updater.queue(&self.field, kick)?;
        let due = due & due::COM_REMOVAL | if thermostat_goes_on { due::THERMOSTAT } else { 0 };
        if due != 0 {
            self.measure_motion(HalfStep::After)?;
            self.coupling.couple(&self.field, &self.updater, age, due)?;
        }
        Ok(())
    }

    /// Queues the rest of a step, which moves the atoms. `forces` takes a copy of its forces.
    pub fn close(&mut self, step: Step, forces: Option<Span<Point>>) -> Result<()> {
        let is_verlet = self.coupling.is_at_whole_steps;
        let kick = if is_verlet { 0.5 * self.time_step } else { self.time_step };
        let update = UpdateOptions {
            age: step.age,
            measures: step.measure != Measure::Nothing,
            forces,
            frictions: self.coupling.temperature.frictions(),
            ..UpdateOptions::new(kick, self.time_step, self.longest_move())
        };
        let left_due = if is_verlet { self.move_by_verlet(step, update) } else { self.leap(step, update) }?;
        if left_due != 0 {
            self.coupling.couple(&self.field, &self.updater, step.age, left_due)?;
        }
        self.field.place_sites()
    }

    /// Returns what is still due.
    fn leap(
        &mut self,
        step @ Step { age, thermostat_goes_on, due, .. }: Step,
        update: UpdateOptions,
    ) -> Result<u32> {
        if update.measures {
            self.measure_for(step, HalfStep::Before)?;
        }
        self.follow_lambda(age)?;
        if due & due::BOX_SCALING != 0 {
            self.coupling.accelerate_box(&self.field, &self.updater, age)?;
        }
        if thermostat_goes_on {
            self.coupling.before_update(&self.field, &self.updater, age)?;
        }
        self.coupling.temperature.anneal_noise(&self.field, self.coupling.classes.span(), age)?;
        self.updater.queue(&self.field, update)?;
        if update.measures || due & !due::BOX_SCALING != 0 {
            self.measure_for(step, HalfStep::After)?;
        }
        Ok(due)
    }

    /// Returns what is still due.
    fn move_by_verlet(&mut self, step @ Step { age, due, .. }: Step, update: UpdateOptions) -> Result<u32> {
        if update.measures || due & due::THERMOSTAT != 0 {
            self.measure_for(step, HalfStep::After)?;
        }
        if due & due::THERMOSTAT != 0 {
            self.coupling.couple(&self.field, &self.updater, age, due::THERMOSTAT)?;
            self.coupling.before_update(&self.field, &self.updater, age)?;
        }
        self.updater.queue(&self.field, update)?;
        Ok(due & (due::BAROSTAT | due::BOX_SCALING))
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
        let needs_host = stepper.field.needs_host();
        let is_tuned = stepper.field.is_tuned()?;
        let carveout = stepper.field.carveout();
        // A watchdog may take a graph for one launch. Steps that long gain nothing from a graph anyway.
        let atom_steps = (stepper.field.nonbonded.points().len() * steps.len()) as u64;
        let is_too_long = device.items_a_launch(ATOM_STEP_COST).is_some_and(|most| atom_steps > most);
        let mut one_by_one = || steps.iter().try_for_each(|&step| stepper.queue(schedule, step));
        if device.info().kind == DeviceKind::Cpu || needs_host || !is_tuned || is_too_long {
            return one_by_one();
        }
        let Some(known) = self.0.iter_mut().find(|known| known.schedule == *schedule && known.steps == steps)
        else {
            if self.0.len() < MOST_GRAPHS {
                self.0.push(KnownSteps { schedule: *schedule, steps: steps.to_vec(), replay: None });
            }
            return one_by_one();
        };
        let replay = known
            .replay
            .take()
            .map_or_else(|| Replay::record_with_carveout(&device, carveout, one_by_one), Ok)?;
        // SAFETY: only the lists ever move in memory, and have not. Launches take all that changes from memory.
        unsafe { known.replay.insert(replay).launch() }
    }
}
