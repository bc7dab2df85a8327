//! A run in time: the start, the searches between runs of steps, and what is read back.

mod saving;
mod steering;

use std::time::{Duration, Instant};

use kernels_gpu::molecules::global_state::{Alarm, GlobalState};

use super::classes::HalfStep;
use super::coupling::Coupling;
use super::description::{DynamicsOptions, RunDescription};
use super::list_conditions::{GroupEnergy, ListConditions};
use super::list_schedule::{ListSchedule, ListScheduler};
use super::state::{COUPLING_ENERGY, LIST_CONDITIONS, WHOLE_STEP};
use super::stepper::{Graphs, Step, Stepper};
use super::thermodynamics::{Found, Thermodynamics, trace};
use super::updater::{UpdateOptions, Updater, read_vectors};
use super::{Observation, Start, Term, Wanted, blow_up, inverse_masses};
use crate::device::{DeviceKind, Readback};
use crate::molecules::forces::ForceField;
use crate::molecules::forces::nonbonded::ListBuffers;
use crate::molecules::system::volume_of;
use crate::{Device, Result};
use saving::Snapshot;

/// Constraints that turn too far are reported this many times.
const MOST_WARNINGS: u32 = 10;

/// A run in time.
pub struct Dynamics {
    stepper: Stepper,
    graphs: Graphs,
    thermodynamics: Thermodynamics,
    scheduler: ListScheduler,
    readback: Readback,
    /// How the present lists were made, and at which step. `None` if a search is due.
    lists: Option<(ListSchedule, i64)>,
    /// The next step to take.
    pub(super) step: i64,
    /// Under velocity Verlet: whether the velocities are already those of that step, as they are at the start.
    has_whole_step_velocities: bool,
    /// The step before which no coupling has begun, unless the run was taken over from another program.
    first_step: Option<i64>,
    energy_interval: Option<i64>,
    /// In deterministic mode: the run as the last search found it.
    snapshot: Option<Snapshot>,
    warnings: u32,
}

impl Dynamics {
    pub(super) fn new(
        device: &Device,
        run: &RunDescription,
        options: &DynamicsOptions,
        start: Start,
    ) -> Result<Self> {
        let Start { deterministic, saved, inherited, further_terms } = start;
        let system = &run.system;
        let mut field = ForceField::new(device, system, deterministic, further_terms)?;
        field.globals.seed = options.seed;
        let inverse_masses = inverse_masses(system.topology, |atom| system.mass_of(atom));
        let mut coupling = Coupling::new(device, system, options, &inverse_masses)?;
        let mut is_behind = options.velocities_are_behind;
        if let Some(sections) = inherited {
            is_behind = sections.optional::<u8>(WHOLE_STEP)?.is_none();
            coupling.adopt(sections)?;
            field.restore(sections)?;
            let coupling_energy = sections.optional_value(COUPLING_ENERGY)?.unwrap_or(0.0);
            let globals = GlobalState { coupling_energy, ..field.globals.read()? };
            field.globals.restart(system.first_step, globals)?;
        }
        let updater =
            Updater::new(&field, run, run.constraints, inverse_masses.clone(), &coupling.classes.by_atom)?;
        let conditions = match saved {
            Some(sections) => sections.value(LIST_CONDITIONS)?,
            None => ListConditions::at_start(
                system.first_step,
                coupling.temperature.highest(),
                &system.box_vectors,
            ),
        };
        let takes_steps_again = deterministic && !field.needs_host();
        let stepper = Stepper { field, updater, coupling, time_step: system.clock.time_step };
        let mut dynamics = Self {
            thermodynamics: Thermodynamics::new(system, &stepper)?,
            has_whole_step_velocities: stepper.coupling.is_at_whole_steps && !is_behind,
            stepper,
            graphs: Graphs::default(),
            scheduler: ListScheduler::new(device, system, options.lists, deterministic, conditions)?,
            readback: Readback::new(device)?,
            lists: None,
            step: system.first_step,
            first_step: inherited.is_none().then_some(system.first_step),
            energy_interval: options.energy_interval,
            snapshot: takes_steps_again.then(|| Snapshot::new(device, system.positions.len())).transpose()?,
            warnings: 0,
        };
        match saved {
            Some(sections) => dynamics.restore(sections)?,
            None => dynamics.begin(run, options.velocities, &inverse_masses)?,
        }
        Ok(dynamics)
    }

    /// Unless the run goes on from another, makes it meet the constraints and takes out its drift.
    fn begin(
        &mut self,
        run: &RunDescription,
        velocities: Option<&[[f64; 3]]>,
        inverse_masses: &[f32],
    ) -> Result<()> {
        let is_continuation = run.is_continuation;
        let limit = self.stepper.longest_move();
        let Stepper { field, updater, coupling, time_step } = &mut self.stepper;
        let mut velocities = velocities.map_or_else(|| vec![[0.0; 3]; inverse_masses.len()], <[_]>::to_vec);
        updater.frozen.stop(&mut velocities);
        if !is_continuation {
            coupling.classes.remove_drift(&mut velocities, inverse_masses, coupling.drifting_axes() as usize);
        }
        let velocities: Vec<_> =
            velocities.into_iter().map(|velocity| velocity.map(|part| part as f32)).collect();

        if !is_continuation {
            updater.constrain_start(field, &run.system, |atom| atom.mass)?;
        }
        updater.set_velocities(field, &velocities)?;
        updater.search(field, ListBuffers::default(), None)?;
        if !is_continuation && (updater.is_constrained() || field.has_constraints()) {
            // Leapfrog's velocities are those of the step that led here.
            updater.follow_lambda(field, 0, -1)?;
            let back = UpdateOptions::new(0.0, -*time_step, limit).in_place();
            updater.queue(field, UpdateOptions { projects: coupling.is_at_whole_steps, ..back })?;
        }
        if !is_continuation {
            // What the start loses is no part of the conserved energy.
            let globals = blow_up::check(field, updater)?;
            updater.frozen.hold(updater.atoms(field), 0.0)?;
            coupling.stop_rotation(field, updater, 0)?;
            updater.frozen.reset(updater.atoms(field))?;
            field.globals.write(globals)?;
        }
        if coupling.goes_on_in(self.step) && !coupling.is_at_whole_steps {
            coupling.classes.measure(updater.atoms(field), HalfStep::After)?;
            coupling.couple_before_start(field, updater)?;
        }
        self.update_list_conditions().map(drop)
    }

    pub(super) fn terms(&self) -> &[Term] {
        &self.thermodynamics.terms
    }

    /// The lists' schedule, once the autotuners have settled.
    pub(super) fn tuned(&mut self) -> Result<Option<ListSchedule>> {
        let has_kernels = self.stepper.field.is_tuned()?;
        Ok(self.scheduler.winner(self.step).filter(|_| has_kernels))
    }

    /// Waits for the device, and returns what the force term of this name has noted of the latest steps.
    pub(crate) fn readings(&mut self, term: &str) -> Result<Vec<f64>> {
        blow_up::check(&self.stepper.field, &self.stepper.updater)?;
        self.stepper.field.readings(term)
    }

    /// Waits for the device, and fails if the run cannot go on.
    fn check_alarms(&mut self) -> Result<GlobalState> {
        self.check_state(self.stepper.field.globals.read()?)
    }

    fn check_state(&mut self, globals: GlobalState) -> Result<GlobalState> {
        blow_up::check_state(&self.stepper.field, &self.stepper.updater, globals)?;
        if let Some(report) = globals.report(Alarm::BoxOutOfRange) {
            blow_up::set_box(&mut self.stepper.field, globals.step_of(report) + 1, globals.box_vectors)?;
        }
        Ok(globals)
    }

    /// Checks the alarms, and has the next lists sized for the run as it is now.
    fn update_list_conditions(&mut self) -> Result<GlobalState> {
        self.request_list_conditions()?;
        self.receive_list_conditions()
    }

    fn request_list_conditions(&mut self) -> Result<()> {
        self.stepper.measure_motion(HalfStep::Before)?;
        let Stepper { field, coupling, .. } = &self.stepper;
        // SAFETY: both are this run's.
        unsafe { self.readback.request(coupling.classes.all_sums(), field.globals.span()) }
    }

    fn receive_list_conditions(&mut self) -> Result<GlobalState> {
        let (sums, states) = self.readback.receive()?;
        let globals = self.check_state(states[0])?;
        let tensors = self.stepper.coupling.classes.tensors_of(&sums, &[HalfStep::Before]);
        let temperature = &self.stepper.coupling.temperature;
        let groups = temperature.groups().iter().zip(&tensors);
        let energies: Vec<_> = groups
            .map(|(group, tensor)| GroupEnergy {
                kinetic: trace(tensor),
                degrees_of_freedom: group.degrees_of_freedom,
            })
            .collect();
        let conditions = self.scheduler.conditions().updated(
            self.step,
            temperature.highest(),
            &energies,
            &globals.box_vectors,
        );
        if self.scheduler.set_conditions(conditions)? {
            self.graphs.forget();
        }
        Ok(globals)
    }

    /// The lists for the next step, and that step's age.
    fn lists(&mut self) -> Result<(ListSchedule, u32)> {
        match self.lists.map(|(schedule, since)| (schedule, (self.step - since) as u32)) {
            Some((schedule, age)) if age < schedule.search.steps => Ok((schedule, age)),
            _ => Ok((self.search()?, 0)),
        }
    }

    fn search(&mut self) -> Result<ListSchedule> {
        self.scheduler.end(self.step);
        let globals = if self.lists.take().is_some() {
            self.request_list_conditions()?;
            self.stepper.updater.move_out(&self.stepper.field)?;
            self.receive_list_conditions()?
        } else {
            // A run that has just been started, resumed or steered already has its conditions.
            self.check_alarms()?
        };
        self.warn_of_rotation(&globals);
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.take(&self.stepper, &globals, self.has_whole_step_velocities)?;
        }
        self.restart(globals)?;
        let Stepper { field, updater, .. } = &mut self.stepper;

        // The kernels are tuned first, since that would blur the times of whole steps.
        let schedule = self.scheduler.begin(self.step, field.is_tuned()?);
        let copies = self.snapshot.as_mut().map(|snapshot| &mut snapshot.atoms);
        if updater.search(field, schedule.buffers(), copies)? {
            self.graphs.forget();
            self.scheduler.abandon();
        }
        self.lists = Some((schedule, self.step));
        Ok(schedule)
    }

    /// Counts ages from the next step, and has the forces take the box that any barostat has made. A search must follow.
    fn restart(&mut self, mut globals: GlobalState) -> Result<()> {
        let Stepper { field, coupling, .. } = &mut self.stepper;
        if let Some(barostat) = &mut coupling.barostat {
            let upright = blow_up::set_box(field, self.step, globals.box_vectors)?;
            if upright != globals.box_vectors {
                barostat.change_vectors(&globals.box_vectors, &upright)?;
                globals.box_vectors = upright;
            }
        }
        field.globals.restart(self.step, globals)
    }

    fn warn_of_rotation(&mut self, globals: &GlobalState) {
        if let Some(report) =
            globals.report(Alarm::ConstraintRotation).filter(|_| self.warnings < MOST_WARNINGS)
        {
            self.warnings += 1;
            log::warn!(
                "at step {} a constraint of {} turned by more than lincs-warnangle, as happens before a system blows up{}",
                globals.step_of(report),
                self.stepper.field.names.of(report.atom()),
                if self.warnings == MOST_WARNINGS { "; this is the last such warning" } else { "" }
            );
        }
    }

    /// Measuring changes the bits of the forces, so the steps of `nstenergy` do so whether anybody looks or not.
    fn has_energies(&self, step: i64) -> bool {
        self.energy_interval.is_some_and(|interval| step % interval == 0)
    }

    /// What a step from the next on must do.
    fn plan(&self, number: i64, age: u32, wants_energies: bool) -> Step {
        let mut plan = self.stepper.plan(number, age, wants_energies || self.has_energies(number));
        plan.has_whole_step_velocities = self.has_whole_step_velocities && number == self.step;
        plan.thermostat_goes_on &=
            !(self.stepper.coupling.is_at_whole_steps && self.first_step == Some(number));
        plan
    }

    /// Under velocity Verlet, brings the velocities up to the next step. That changes no bit of what follows.
    fn reach_whole_step(&mut self) -> Result<()> {
        if !self.stepper.coupling.is_at_whole_steps || self.has_whole_step_velocities {
            return Ok(());
        }
        let (schedule, age) = self.lists()?;
        self.stepper.open(&schedule, self.plan(self.step, age, false))?;
        self.has_whole_step_velocities = true;
        self.stepper.field.nonbonded.take_sums().map(drop)
    }

    /// On a card only the schedule that has won comes up often enough to repay a recording. The emulator replays
    /// all that it can, so that short tests find an argument that has gone stale.
    fn is_worth_recording(&self, schedule: ListSchedule) -> bool {
        self.stepper.field.device.info().kind == DeviceKind::Emulator
            || self.scheduler.winner(self.step) == Some(schedule)
    }

    pub(super) fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        let started = Instant::now();
        while self.step < until {
            let (schedule, age) = self.lists()?;
            let count = i64::from(schedule.search.steps - age).min(until.saturating_sub(self.step));
            let numbers = (self.step..self.step + count).zip(age..);
            let steps: Vec<_> = numbers.map(|(number, age)| self.plan(number, age, false)).collect();
            if self.is_worth_recording(schedule) {
                self.graphs.queue(&mut self.stepper, &schedule, &steps)?;
            } else {
                steps.iter().try_for_each(|&step| self.stepper.queue(&schedule, step))?;
            }
            self.step += count;
            self.has_whole_step_velocities = false;
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(self.step >= until)
    }

    pub(super) fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        let (schedule, age) = self.lists()?;
        let step = self.step;
        let plan = self.plan(step, age, wanted.energies);
        let mut globals = self.check_alarms()?;
        let is_verlet = self.stepper.coupling.is_at_whole_steps;
        if is_verlet {
            self.stepper.open(&schedule, plan)?;
            globals = self.check_alarms()?;
        }
        let Stepper { field, updater, coupling, .. } = &mut self.stepper;
        let time = globals.clock.time_at(step);
        let thermostat_states =
            if wanted.energies { coupling.temperature.reported_states()? } else { Vec::new() };
        let positions = if wanted.positions { updater.positions(field)? } else { Vec::new() };
        let mut observation = Observation {
            step,
            time,
            thermostat_factors: if wanted.energies && !is_verlet {
                coupling.lambdas_at(step)?
            } else {
                Vec::new()
            },
            box_vectors: globals.box_vectors,
            positions: field.unwrapped(&globals.box_vectors, positions),
            velocities: if wanted.velocities { updater.velocities_with_sites(field)? } else { Vec::new() },
            ..Observation::default()
        };
        // Virtual sites are left at zero.
        let mut forces = field.device.buffer(if wanted.forces { updater.atom_count() } else { 0 })?;
        forces.zero()?;

        if !is_verlet {
            self.stepper.open(&schedule, plan)?;
        }
        self.stepper.close(plan, Some(forces.span()))?;
        self.step += 1;
        self.has_whole_step_velocities = false;
        if !(wanted.energies || wanted.forces) {
            return Ok(observation);
        }
        // The box that this step leaves may be out of range, which is a fault only of the next.
        let after = blow_up::check(&self.stepper.field, &self.stepper.updater)?;
        observation.forces = read_vectors(&forces)?;
        if wanted.energies {
            if is_verlet {
                observation.thermostat_factors = self.stepper.coupling.lambdas_at(step)?;
            }
            let mut potentials = self.stepper.field.potentials(volume_of(&globals.box_vectors))?;
            let found = Found { globals, time, thermostat_states };
            observation.energies =
                self.thermodynamics.values(&self.stepper, &mut potentials, &found, &after.box_vectors)?;
            observation.free_energy = potentials.free_energy;
        }
        Ok(observation)
    }
}
