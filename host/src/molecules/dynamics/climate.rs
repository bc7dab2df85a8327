//! The temperature and the box that pair lists are sized for. They follow the run, which may heat up or shrink.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::molecules::dynamics::BOLTZMANN;

use crate::formats::tpr::{Integrator, RunInput, TemperatureCoupling};

/// A temperature this much above or below is a change, unless it could be a fluctuation.
const WARMER: f64 = 1.05;
const COOLER: f64 = 1.25;

/// A system that has warmed up is taken to go on so for this much.
const HEADROOM: f64 = 1.15;

/// The part of its length that a side may shrink to before that is a change.
pub const SHRUNK: f64 = 0.96;

/// Steps without warming or shrinking, after which lists may live long.
const CALM_STEPS: i64 = 200;

/// Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Climate {
    pub temperature: f64,
    /// The box's diagonal.
    pub lengths: [f64; 3],
    /// The step at which the run began, or last warmed up or shrank.
    pub changed_at: i64,
}

impl Climate {
    pub fn is_calm_at(&self, step: i64) -> bool {
        step.saturating_sub(self.changed_at) >= CALM_STEPS
    }
}

/// Reads the kinetic energies of a run's temperature groups.
pub struct Thermometer {
    freedoms: Vec<f64>,
    /// The highest temperature that a thermostat holds, or zero.
    held: f64,
}

impl Thermometer {
    pub fn new(input: &RunInput) -> Self {
        let parameters = &input.parameters;
        let groups = &input.parameters.thermostat.groups;
        let is_coupled = parameters.integrator == Integrator::Sd
            || parameters.thermostat.tcoupl != TemperatureCoupling::No;
        let held = groups.iter().filter(|group| is_coupled && group.tau_t >= 0.0).map(|group| group.ref_t);
        Self {
            freedoms: groups.iter().map(|group| group.degrees_of_freedom).collect(),
            held: held.fold(0.0, f64::max),
        }
    }

    /// Before anything has been measured.
    pub fn at_start(&self, input: &RunInput) -> Climate {
        let lengths = [0, 1, 2].map(|axis| input.box_vectors[axis][axis]);
        Climate { temperature: self.held, lengths, changed_at: input.parameters.init_step }
    }

    /// The climate at a step with these kinetic energies and this box.
    pub fn follow(&self, old: Climate, step: i64, kinetic: &[f64], vectors: &[[f64; 3]; 3]) -> Climate {
        // A temperature, and its relative standard deviation.
        let reading = |kinetic: f64, freedom: f64| {
            let freedom = freedom.max(1.0);
            (2.0 * kinetic / (BOLTZMANN * freedom), (2.0 / freedom).sqrt())
        };
        let (whole, noise) = reading(kinetic.iter().sum(), self.freedoms.iter().sum());
        let groups = kinetic.iter().zip(&self.freedoms).map(|(&kinetic, &freedom)| reading(kinetic, freedom));
        let hottest =
            groups.map(|(temperature, noise)| temperature / (1.0 + 6.0 * noise)).fold(whole, f64::max);
        let doubt = 1.0 + 4.0 * noise;

        let lengths = [0, 1, 2].map(|axis| vectors[axis][axis]);
        let mut new = old;
        if hottest > old.temperature * doubt.max(WARMER) {
            new.temperature = HEADROOM * hottest;
            new.changed_at = step;
        } else if hottest <= self.held {
            new.temperature = self.held;
        } else if hottest * doubt * COOLER < old.temperature {
            new.temperature = hottest * doubt;
        }
        if lengths.iter().zip(old.lengths).any(|(&length, old)| length < SHRUNK * old) {
            new.lengths = lengths;
            new.changed_at = step;
        }
        new
    }
}
