//! At the end of some steps: how the velocities are to change, by the thermostat, the barostat and the removal of drift.

use bytemuck::{Pod, Zeroable};

use super::annealing::Schedules;
use super::{Effect, Reading, StoredThermostat, TemperatureGroup, Thermostat};
use crate::kernel;
use crate::molecules::dynamics::barostats::BoxScaling;
use crate::molecules::dynamics::classes::{ClassSums, trace};
use crate::molecules::global_state::StepContext;
use crate::molecules::nonbonded::layout::Point;
use crate::random::{NamedStream, Purpose};
use crate::records::Records;
use crate::simt::{Kernel, Span};
use crate::vector::{Vector, vector};

/// What a step is due for, as bits.
pub mod due {
    /// Removing the motion of centres of mass.
    pub const COM_REMOVAL: u32 = 1;
    /// The thermostat.
    pub const THERMOSTAT: u32 = 2;
    /// Measuring the pressure for the barostat.
    pub const BAROSTAT: u32 = 4;
    /// Scaling the box.
    pub const BOX_SCALING: u32 = 8;
}

/// The arguments of a thermostat's kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CoupleArgs {
    /// The run's global state.
    pub context: StepContext,
    /// The motion that the step has left.
    pub after: ClassSums,
    /// The temperature groups.
    pub groups: Records<TemperatureGroup>,
    /// By group: the thermostat's state.
    pub states: Span<f64>,
    /// Their set points, where those change with time.
    pub schedules: Schedules,
    /// By group: takes the factor of each coupling.
    pub lambdas: Span<f64>,
    /// How the box has just been scaled, if that was due.
    pub box_scaling: Records<BoxScaling>,
    /// Takes each axis's scaling less one, and the shear. Then for each class, the velocity to take off and the factors to apply.
    pub changes: Span<Point>,
    /// The time between the thermostat's couplings.
    pub interval: f64,
    /// How many steps after the context's the coupling acts: one, or zero if that step is yet to move the atoms.
    pub steps_ahead: i64,
    /// Bits of [`due`].
    pub due: u32,
    /// Drift is removed along so many axes, from x on.
    pub drifting_axes: u32,
}

/// For a run that only removes drift or has a barostat.
pub static WITHOUT_THERMOSTAT: Kernel<CoupleArgs> =
    kernel!(md_couple, max_threads = 1, couple::<NoThermostat> => CoupleArgs);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct NoThermostat;

impl Thermostat for NoThermostat {
    #[inline(always)]
    fn couple(&mut self, _: Reading) -> Effect {
        Effect::NONE
    }
}

/// One thread.
#[inline(always)]
pub fn couple<T: StoredThermostat>(args: CoupleArgs) {
    let scaling = if args.is_due(due::BOX_SCALING) { args.box_scaling.get(0) } else { BoxScaling::NONE };
    let put = |index, [x, y, z]: Vector<f64>| args.changes.set(index, [x as f32, y as f32, z as f32, 0.0]);
    put(0, scaling.factors.map(|factor| factor - 1.0));
    put(1, scaling.shear);
    for group in 0..args.groups.count() {
        let effect = if args.is_due(due::THERMOSTAT) { args.couple_group::<T>(group) } else { Effect::NONE };
        let factors = scaling.divisors.map(|divisor| effect.factor / divisor);
        let mut gain = effect.later_gain;
        for class in 0..args.after.count() {
            if args.after.classes.get(class).temperature_group == group {
                let drift = args.drift(class);
                put(2 + 2 * class, drift);
                put(3 + 2 * class, factors);
                let before = args.after.kinetic(class);
                let left = args.after.kinetic_without(class, drift);
                gain += trace(vector(|axis| factors[axis] * factors[axis] * left[axis] - before[axis]));
            }
        }
        args.context.note_gain(gain);
    }
}

impl CoupleArgs {
    #[inline(always)]
    fn is_due(&self, bit: u32) -> bool {
        self.due & bit != 0 && !self.context.has_failed()
    }

    /// The velocity that is taken off a class in this step.
    #[inline(always)]
    fn drift(&self, class: u32) -> Vector<f64> {
        let drift = if self.is_due(due::COM_REMOVAL) { self.after.drift(class) } else { [0.0; 3] };
        vector(|axis| if (axis as u32) < self.drifting_axes { drift[axis] } else { 0.0 })
    }

    #[inline(always)]
    fn couple_group<T: StoredThermostat>(&self, group: u32) -> Effect {
        let parameters = self.groups.get(group);
        let next_time = self.context.clock().time_at(self.context.step() as i64 + self.steps_ahead);
        let mut reading = Reading {
            group: parameters,
            target: self.schedules.target(group, next_time, parameters.reference_temperature),
            interval: self.interval,
            kinetic: 0.0,
            kinetic_without_drift: 0.0,
            noise: NamedStream::new(self.context.seed, Purpose::Thermostat, self.context.step(), group),
            seed: self.context.seed,
            step: self.context.step().wrapping_add_signed(self.steps_ahead),
        };
        for class in 0..self.after.count() {
            if self.after.classes.get(class).temperature_group == group {
                reading.kinetic += trace(self.after.kinetic(class));
                reading.kinetic_without_drift += trace(self.after.kinetic_without(class, self.drift(class)));
            }
        }
        let words = self.states.len() as u32 / self.groups.count().max(1);
        let effect = T::couple_stored(self.states.skip(group * words).first(words), reading);
        self.lambdas.set(group, effect.lambda);
        effect
    }
}
