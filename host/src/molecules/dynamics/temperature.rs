//! What holds a run's temperatures: the groups' set points, and a thermostat or Langevin's friction.

use kernels_gpu::molecules::dynamics::classes::Class;
use kernels_gpu::molecules::dynamics::thermostats::langevin::{ANNEAL, AnnealArgs, spread};
use kernels_gpu::molecules::dynamics::thermostats::{Definition, TemperatureGroup};
use kernels_gpu::records::Records;

use super::annealing::{Annealing, ScheduleBuffers};
use super::description::{DynamicsOptions, Integrator, ThermostatOptions};
use crate::device::{Buffer, Shape, Span};
use crate::molecules::forces::ForceField;
use crate::{Device, Result};

pub struct TemperatureControl {
    groups: Vec<TemperatureGroup>,
    on_device: Buffer<f64>,
    annealing: Vec<Option<Annealing>>,
    pub schedules: ScheduleBuffers,
    time_step: f64,
    pub method: Method,
}

pub enum Method {
    None,
    Thermostat(Thermostat),
    /// By class: the part of a velocity that friction leaves in a step, and the noise's spread at unit mass.
    Langevin(Buffer<[f32; 2]>),
}

pub struct Thermostat {
    pub definition: &'static Definition,
    pub interval: i64,
    /// How many links of each group's chain stand among the energies.
    pub reported_links: usize,
    /// By group.
    pub states: Buffer<f64>,
    /// By group: the factor on the velocities from the last coupling.
    pub lambdas: Buffer<f64>,
}

impl TemperatureControl {
    pub fn new(
        device: &Device,
        options: &DynamicsOptions,
        time_step: f64,
        classes: &[Class],
    ) -> Result<Self> {
        let groups = options.temperature_groups.clone();
        let method = match (options.integrator, options.thermostat) {
            (Integrator::Langevin, _) => {
                Method::Langevin(device.upload(&frictions(&groups, classes, time_step))?)
            }
            (_, None) => Method::None,
            (_, Some(ThermostatOptions { method, interval, chain_length, reports_frictions })) => {
                let definition = method.definition();
                let states = device.upload(&definition.initial_state.repeat(chain_length * groups.len()))?;
                let lambdas = device.upload(&vec![1.0; groups.len()])?;
                Method::Thermostat(Thermostat {
                    definition,
                    interval,
                    reported_links: if reports_frictions { chain_length } else { 0 },
                    states,
                    lambdas,
                })
            }
        };
        Ok(Self {
            on_device: device.upload(bytemuck::cast_slice(&groups))?,
            groups,
            annealing: options.annealing.clone(),
            schedules: ScheduleBuffers::new(device, &options.annealing)?,
            time_step,
            method,
        })
    }

    pub fn groups(&self) -> &[TemperatureGroup] {
        &self.groups
    }

    /// For a kernel.
    pub fn records(&self) -> Records<TemperatureGroup> {
        Records::new(self.on_device.span())
    }

    pub fn thermostat(&self) -> Option<&Thermostat> {
        match &self.method {
            Method::Thermostat(thermostat) => Some(thermostat),
            Method::None | Method::Langevin(_) => None,
        }
    }

    /// The time between a thermostat's couplings.
    pub fn coupling_time(&self) -> f64 {
        self.thermostat().map_or(0.0, |thermostat| thermostat.interval as f64 * self.time_step)
    }

    /// For Langevin's equation, if the run follows that.
    pub fn frictions(&self) -> Option<Span<[f32; 2]>> {
        match &self.method {
            Method::Langevin(frictions) => Some(frictions.span()),
            Method::None | Method::Thermostat(_) => None,
        }
    }

    /// Queues the setting of Langevin's noise for the step of that age, if annealing changes it.
    pub fn anneal_noise(&self, field: &ForceField, classes: Span<Class>, age: u32) -> Result<()> {
        let Some(frictions) = self.frictions().filter(|_| self.is_annealed()) else { return Ok(()) };
        let args = AnnealArgs {
            context: field.globals.context(age),
            classes,
            groups: self.records(),
            schedules: self.schedules.spans(),
            frictions,
        };
        // SAFETY: a thread a class, and their groups are in range.
        unsafe { field.device.launch(&ANNEAL, Shape::row(1, frictions.len() as u32), args) }
    }

    /// The highest temperature that is held, or zero.
    pub fn highest(&self) -> f64 {
        let is_coupled = !matches!(self.method, Method::None);
        let held = self
            .groups
            .iter()
            .zip(&self.annealing)
            .filter(|(group, _)| is_coupled && group.time_constant >= 0.0);
        let highest = |(group, schedule): (&TemperatureGroup, &Option<Annealing>)| {
            let points = schedule.iter().flat_map(|schedule| &schedule.points);
            points.map(|&[_, temperature]| temperature).fold(group.reference_temperature, f64::max)
        };
        held.map(highest).fold(0.0, f64::max)
    }

    pub fn is_annealed(&self) -> bool {
        self.annealing.iter().any(Option::is_some)
    }

    /// The thermostat's state for each group in turn. It waits for the device if that has a part in the energies.
    pub fn reported_states(&self) -> Result<Vec<f64>> {
        let thermostat = self.thermostat().filter(|thermostat| thermostat.definition.own_energy.is_some());
        thermostat.map_or(Ok(Vec::new()), |thermostat| thermostat.states.read(thermostat.states.len()))
    }

    /// The thermostat's own part of the conserved energy at a `time`, from such `states`.
    pub fn own_energy(&self, states: &[f64], time: f64) -> f64 {
        let Some(energy) = self.thermostat().and_then(|thermostat| thermostat.definition.own_energy) else {
            return 0.0;
        };
        let of_group = |(index, state): (usize, &[f64])| {
            let group = &self.groups[index];
            let annealed = self.annealing[index].as_ref().map(|schedule| schedule.at(time));
            energy(state, group, annealed.unwrap_or(group.reference_temperature))
        };
        states.chunks(states.len() / self.groups.len()).enumerate().map(of_group).sum()
    }

    /// Sets each group's temperature to hold.
    pub fn set(&mut self, temperatures: &[f64], classes: &[Class]) -> Result<()> {
        for (group, &temperature) in self.groups.iter_mut().zip(temperatures) {
            group.reference_temperature = temperature;
        }
        if let Method::Langevin(buffer) = &mut self.method {
            buffer.write(0, &frictions(&self.groups, classes, self.time_step))?;
        }
        self.on_device.write(0, bytemuck::cast_slice(&self.groups))
    }
}

fn frictions(groups: &[TemperatureGroup], classes: &[Class], time_step: f64) -> Vec<[f32; 2]> {
    let of_class = |class: &Class| {
        let group = &groups[class.temperature_group as usize];
        let kept = if group.time_constant > 0.0 { (-time_step / group.time_constant).exp() } else { 1.0 };
        [kept as f32, spread(group.reference_temperature, kept)]
    };
    classes.iter().map(of_class).collect()
}
