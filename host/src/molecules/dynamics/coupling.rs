//! The thermostat, the barostat and the removal of drift together: when each is due, and their launches.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dynamics::barostats::{
    DampArgs, Measurement, PressureCoupling, ScaleBoxArgs, stage,
};
use kernels_gpu::molecules::dynamics::thermostats::{BeforeUpdateArgs, CoupleArgs, WITHOUT_THERMOSTAT, due};
use kernels_gpu::molecules::dynamics::{RESCALE, RescaleArgs};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::records::Records;

use super::classes::{Classes, HalfStep};
use super::description::{ComRemoval, DynamicsOptions, Integrator};
use super::pressure::Barostat;
use super::rotation::RotationRemoval;
use super::temperature::{Method, TemperatureControl, Thermostat};
use super::updater::Updater;
use crate::device::{Buffer, Shape, Span};
use crate::error::require;
use crate::formats::Sections;
use crate::molecules::forces::ForceField;
use crate::molecules::system::MolecularSystem;
use crate::{Device, Error, Result};

/// The names of its sections, which are part of the checkpoint's format.
pub const THERMOSTAT: &str = "thermostat";
const LAMBDAS: &str = "thermostat-factors";
pub const BAROSTAT: &str = "barostat";
pub const LAST_PRESSURE: &str = "last-pressure";
const TEMPERATURES: &str = "reference-temperatures";
const PRESSURE: &str = "reference-pressure";

pub struct Coupling {
    device: Device,
    pub classes: Classes,
    pub temperature: TemperatureControl,
    pub barostat: Option<Barostat>,
    com_removal: Option<ComRemoval>,
    rotation: Option<RotationRemoval>,
    /// Whether velocities are coupled and measured at whole steps, as under velocity Verlet.
    pub is_at_whole_steps: bool,
    /// The set points that have been changed since the start.
    changed: Sections,
    time_step: f64,
    changes: Buffer<Point>,
}

impl Coupling {
    pub fn new(
        device: &Device,
        system: &MolecularSystem,
        options: &DynamicsOptions,
        inverse_masses: &[f32],
    ) -> Result<Self> {
        let com_removal = options.com_removal;
        let classes = Classes::new(device, &system.topology.groups, inverse_masses, com_removal.is_some())?;
        let is_angular = com_removal.is_some_and(|removal| removal.is_angular);
        Ok(Self {
            device: device.clone(),
            temperature: TemperatureControl::new(device, options, system.clock.time_step, &classes.list)?,
            barostat: options.barostat.map(|barostat| Barostat::new(device, &barostat)).transpose()?,
            com_removal,
            rotation: is_angular.then(|| RotationRemoval::new(device, &classes)).transpose()?,
            is_at_whole_steps: options.integrator == Integrator::VelocityVerlet,
            changed: Sections::default(),
            time_step: system.clock.time_step,
            changes: device.buffer(2 + 2 * classes.list.len())?,
            classes,
        })
    }

    /// The bits of [`due`] in a step.
    pub fn due_at(&self, step: i64) -> u32 {
        let intervals = [
            (due::COM_REMOVAL, self.com_removal.map(|removal| removal.interval)),
            (due::THERMOSTAT, self.temperature.thermostat().map(|thermostat| thermostat.interval)),
            (due::BAROSTAT, self.barostat.as_ref().map(|barostat| barostat.interval)),
        ];
        let is_due = |interval: Option<i64>| interval.is_some_and(|interval| step % interval == 0);
        let bits: u32 =
            intervals.into_iter().filter(|&(_, interval)| is_due(interval)).map(|(bit, _)| bit).sum();
        let scales_box = self.barostat.as_ref().is_some_and(|barostat| barostat.scales_in(step));
        if scales_box { bits | due::BOX_SCALING } else { bits }
    }

    /// Whether the thermostat has yet to finish, in this step, the coupling that the step before has begun.
    pub fn goes_on_in(&self, step: i64) -> bool {
        self.temperature.thermostat().is_some_and(|&Thermostat { definition, interval, .. }| {
            let takes_two_steps =
                if self.is_at_whole_steps { definition.is_split } else { definition.before_update.is_some() };
            takes_two_steps && step.wrapping_sub(1) % interval == 0
        })
    }

    /// The velocities that a step's kinetic energy is the mean over.
    pub fn halves(&self) -> [HalfStep; 2] {
        [if self.is_at_whole_steps { HalfStep::After } else { HalfStep::Before }, HalfStep::After]
    }

    /// The axes along which drift is removed.
    pub fn drifting_axes(&self) -> u32 {
        self.com_removal.map_or(0, |removal| removal.axes)
    }

    /// Waits for the device. By group, what the thermostat has multiplied the velocities by for a step to move the atoms.
    pub fn lambdas_at(&self, step: i64) -> Result<Vec<f64>> {
        let Some(thermostat) = self.temperature.thermostat() else { return Ok(Vec::new()) };
        let groups = thermostat.lambdas.len();
        if step.wrapping_sub((!self.is_at_whole_steps).into()) % thermostat.interval == 0 {
            thermostat.lambdas.read(groups)
        } else {
            Ok(vec![1.0; groups])
        }
    }

    /// In a step that scales the box, queues what a barostat with inertia does before the atoms move.
    pub fn accelerate_box(&self, field: &ForceField, updater: &Updater, age: u32) -> Result<()> {
        let Some(barostat) = &self.barostat else { return Ok(()) };
        let Some(inertia) = &barostat.definition.inertia else { return Ok(()) };
        self.scale_box(barostat, field, updater, age, stage::DECIDE)?;
        let args = DampArgs {
            context: field.globals.context(age),
            atoms: updater.atoms(field),
            strain: barostat.strain.span(),
        };
        // SAFETY: a thread writes its own slot.
        unsafe { self.device.launch(&inertia.damp, updater.every_slot(), args) }
    }

    /// Queues what the thermostat does before the atoms move.
    pub fn before_update(&self, field: &ForceField, updater: &Updater, age: u32) -> Result<()> {
        let Some(thermostat) = self.temperature.thermostat() else { return Ok(()) };
        let Some(kernel) = &thermostat.definition.before_update else { return Ok(()) };
        let args = BeforeUpdateArgs {
            context: field.globals.context(age),
            atoms: updater.atoms(field),
            classes: self.classes.span(),
            states: thermostat.states.span(),
            interval: self.temperature.coupling_time() as f32,
            time_step: self.time_step as f32,
        };
        // SAFETY: classes and groups are in range, and a thread writes its own slot.
        unsafe { self.device.launch(kernel, updater.every_slot(), args) }
    }

    /// Queues what is [`due`], after all that it needs has been measured.
    pub fn couple(&self, field: &ForceField, updater: &Updater, age: u32, due: u32) -> Result<()> {
        if let Some(barostat) = &self.barostat {
            let applies = if barostat.definition.inertia.is_some() {
                stage::APPLY
            } else {
                stage::DECIDE | stage::APPLY
            };
            let stages = [(due::BAROSTAT, stage::MEASURE), (due::BOX_SCALING, applies)];
            let stages = stages.into_iter().filter(|(bit, _)| due & bit != 0).map(|(_, stages)| stages).sum();
            if stages != 0 {
                self.scale_box(barostat, field, updater, age, stages)?;
            }
        }
        if due == due::BAROSTAT {
            return Ok(());
        }
        self.change_atoms(field, updater, age, due, (!self.is_at_whole_steps).into())?;
        if due & due::COM_REMOVAL != 0 {
            self.stop_rotation(field, updater, age)?;
        }
        if due == due::THERMOSTAT { Ok(()) } else { updater.frozen.reset(updater.atoms(field)) }
    }

    /// Queues the coupling that a run's first step acts on, which would have ended the step before.
    pub fn couple_before_start(&self, field: &ForceField, updater: &Updater) -> Result<()> {
        self.change_atoms(field, updater, 0, due::THERMOSTAT, 0)
    }

    /// Queues the removal of rotation, if the run has that.
    pub fn stop_rotation(&self, field: &ForceField, updater: &Updater, age: u32) -> Result<()> {
        self.rotation.as_ref().map_or(Ok(()), |rotation| rotation.queue(field, updater, &self.classes, age))
    }

    fn change_atoms(
        &self,
        field: &ForceField,
        updater: &Updater,
        age: u32,
        due: u32,
        steps_ahead: i64,
    ) -> Result<()> {
        let barostat = self.barostat.as_ref().filter(|_| due & due::BOX_SCALING != 0);
        let thermostat = self.temperature.thermostat();
        let kernel = thermostat.map_or(&WITHOUT_THERMOSTAT, |thermostat| &thermostat.definition.couple);
        let changes = self.changes.span();
        let args = CoupleArgs {
            context: field.globals.context(age),
            after: self.classes.sums(HalfStep::After),
            groups: self.temperature.records(),
            states: thermostat.map_or(Span::zeroed(), |thermostat| thermostat.states.span()),
            schedules: self.temperature.schedules.spans(),
            lambdas: thermostat.map_or(Span::zeroed(), |thermostat| thermostat.lambdas.span()),
            box_scaling: Records::new(barostat.map_or(Span::zeroed(), |barostat| barostat.scaling.span())),
            steps_ahead,
            changes,
            interval: self.temperature.coupling_time(),
            due,
            drifting_axes: self.drifting_axes(),
        };
        let offsets = barostat.map_or(Span::zeroed(), |_| field.nonbonded.offsets());
        let rescale = RescaleArgs { atoms: updater.atoms(field), changes, offsets };
        // SAFETY: classes and groups are in range. A thread writes its own slot and image.
        unsafe {
            self.device.launch(kernel, Shape::row(1, 1), args)?;
            self.device.launch(&RESCALE, updater.every_slot(), rescale)
        }
    }

    fn scale_box(
        &self,
        barostat: &Barostat,
        field: &ForceField,
        updater: &Updater,
        age: u32,
        stages: u32,
    ) -> Result<()> {
        let args = ScaleBoxArgs {
            context: field.globals.context(age),
            cell: field.places().cell,
            before: self.classes.sums(self.halves()[0]),
            after: self.classes.sums(HalfStep::After),
            virials: field.virials(),
            constraint_virial: updater.virial.span(),
            coupling: barostat.records(),
            state: barostat.state.span(),
            measurement: Records::new(barostat.measurement.span()),
            box_scaling: Records::new(barostat.scaling.span()),
            strain: barostat.strain.span(),
            cutoff: field.cutoff,
            height_factor: field.height_factor(),
            stages: stages.into(),
        };
        // SAFETY: one thread, and the force field's parts of the virial lie within its totals.
        unsafe { self.device.launch(&barostat.definition.scale_box, Shape::row(1, 1), args) }
    }

    /// Sets the temperature to hold in each group, in K.
    pub fn set_temperatures(&mut self, temperatures: &[f64]) -> Result<()> {
        let groups = self.temperature.groups().len();
        require!(!matches!(self.temperature.method, Method::None), "the run holds no temperature");
        require!(!self.temperature.is_annealed(), "annealing sets this run's temperatures");
        require!(
            temperatures.len() == groups,
            "{} temperatures are given for {groups} groups",
            temperatures.len()
        );
        let is_valid = |temperature: &f64| temperature.is_finite() && *temperature >= 0.0;
        require!(temperatures.iter().all(is_valid), "a temperature must be finite, and zero or more");
        if let Some(barostat) =
            self.barostat.as_mut().filter(|barostat| barostat.definition.needs_temperature)
        {
            let temperature = temperatures[0];
            let are_equal = temperatures.iter().all(|&other| other == temperature);
            require!(are_equal, "the barostat needs one temperature for all groups");
            barostat.set_coupling(PressureCoupling { temperature, ..barostat.coupling() })?;
        }
        self.changed.put(TEMPERATURES, temperatures);
        self.temperature.set(temperatures, &self.classes.list)
    }

    /// Sets the pressure to hold along each axis, in bar.
    pub fn set_pressure(&mut self, reference_pressure: [f64; 3]) -> Result<()> {
        let barostat = self.barostat.as_mut();
        let barostat = barostat.ok_or_else(|| Error::Invalid("the run holds no pressure".into()))?;
        let shared = barostat.coupling().shared(reference_pressure);
        let is_shared =
            |axis: usize| (shared[axis] - reference_pressure[axis]).abs() <= 1e-15 * shared[axis].abs();
        require!(
            (0..3).all(is_shared),
            "the pressures {reference_pressure:?} must be finite, and equal along the axes that are scaled together"
        );
        self.changed.put(PRESSURE, &reference_pressure);
        barostat.set_coupling(PressureCoupling { reference_pressure, ..barostat.coupling() })
    }

    /// Waits for the device if there is any state, and adds that and any changed set points.
    pub fn save(&self, sections: &mut Sections) -> Result<()> {
        sections.extend(&self.changed);
        let mut states = Vec::new();
        if let Some(thermostat) = self.temperature.thermostat() {
            states.extend([(THERMOSTAT, &thermostat.states), (LAMBDAS, &thermostat.lambdas)]);
        }
        if let Some(barostat) = &self.barostat {
            states.push((BAROSTAT, &barostat.state));
            states.extend(
                barostat.definition.inertia.is_some().then_some((LAST_PRESSURE, &barostat.measurement)),
            );
        }
        for (name, state) in states.into_iter().filter(|(_, state)| !state.is_empty()) {
            sections.put(name, &state.read(state.len())?);
        }
        Ok(())
    }

    pub fn restore(&mut self, sections: &Sections) -> Result<()> {
        if let Some(temperatures) = sections.optional(TEMPERATURES)? {
            self.set_temperatures(&temperatures)?;
        }
        if let Some(pressure) = sections.optional_value(PRESSURE)? {
            self.set_pressure(pressure)?;
        }
        if let Some(thermostat) =
            self.temperature.thermostat().filter(|thermostat| !thermostat.states.is_empty())
        {
            sections.array_of_len::<f64>(THERMOSTAT, thermostat.states.len())?;
        }
        if let Some(barostat) = self.barostat.as_mut().filter(|barostat| !barostat.state.is_empty()) {
            sections.array_of_len::<f64>(BAROSTAT, barostat.state.len())?;
            let spent = Measurement { status: Measurement::SPENT, ..Measurement::zeroed() };
            barostat.measurement.write(0, bytemuck::cast_slice(&[spent]))?;
        }
        self.adopt(sections)
    }

    /// Takes whichever states the sections have.
    pub fn adopt(&mut self, sections: &Sections) -> Result<()> {
        let mut states = Vec::new();
        if let Method::Thermostat(thermostat) = &mut self.temperature.method {
            states.extend([(THERMOSTAT, &mut thermostat.states), (LAMBDAS, &mut thermostat.lambdas)]);
        }
        if let Some(barostat) = &mut self.barostat {
            states.extend([(BAROSTAT, &mut barostat.state), (LAST_PRESSURE, &mut barostat.measurement)]);
        }
        for (name, state) in states.into_iter().filter(|(_, state)| !state.is_empty()) {
            if sections.optional::<f64>(name)?.is_some() {
                state.write(0, &sections.array_of_len(name, state.len())?)?;
            }
        }
        Ok(())
    }
}
