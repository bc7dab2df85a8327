//! Nosé's (1984) and Hoover's (1985) thermostat: a friction that follows its own equation of motion.
//!
//! As in GROMACS's leapfrog, the friction of a whole interval acts within the step after each coupling, on the mean of
//! that step's two velocities.

use core::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::couple::{CoupleArgs, couple};
use super::{BeforeUpdateArgs, Definition, Effect, Reading, TemperatureGroup, Thermostat};
use crate::kernel;
use crate::molecules::dynamics::{BOLTZMANN, THREADS};
use crate::records::Records;
use crate::simt::global_index;
use crate::vector::vector;

pub(super) static DEFINITION: Definition = Definition {
    couple: kernel!(md_nose_hoover, max_threads = 1, couple::<NoseHoover> => CoupleArgs),
    initial_state: &[0.0; 4],
    before_update: Some(kernel!(md_nose_hoover_damp, max_threads = THREADS, damp => BeforeUpdateArgs)),
    own_energy: Some(|state, group, temperature| {
        bytemuck::cast_slice::<_, NoseHoover>(state)[0].energy(group, temperature)
    }),
    is_split: false,
};

/// The friction of one group.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Friction {
    /// The integral of the rate over time.
    pub xi: f64,
    /// In 1/ps.
    pub rate: f64,
}

/// The thermostat's state for one group.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NoseHoover {
    /// From the last coupling on.
    pub friction: Friction,
    /// Before that coupling. GROMACS's checkpoints hold this one until the friction has acted.
    pub earlier: Friction,
}

/// One over the thermostat's mass, in which `tau-t` is the period of the temperature's oscillation.
#[inline(always)]
fn inverse_mass(group: &TemperatureGroup) -> f64 {
    let is_coupled = group.time_constant > 0.0 && group.reference_temperature > 0.0;
    let frequency = TAU / group.time_constant;
    if is_coupled { frequency * frequency / group.reference_temperature } else { 0.0 }
}

impl NoseHoover {
    fn energy(&self, group: &TemperatureGroup, temperature: f64) -> f64 {
        let Friction { xi, rate } = self.friction;
        let kinetic = if rate == 0.0 { 0.0 } else { 0.5 * rate * rate / inverse_mass(group) };
        BOLTZMANN * group.degrees_of_freedom * (kinetic + temperature * xi)
    }
}

impl Thermostat for NoseHoover {
    #[inline(always)]
    fn couple(&mut self, Reading { group, target, interval, kinetic, .. }: Reading) -> Effect {
        self.earlier = self.friction;
        if group.degrees_of_freedom > 0.0 {
            let temperature = 2.0 * kinetic / (BOLTZMANN * group.degrees_of_freedom);
            self.friction.rate += interval * inverse_mass(&group) * (temperature - target);
            self.friction.xi += 0.5 * interval * (self.earlier.rate + self.friction.rate);
        }
        Effect::NONE
    }
}

/// Leaves the velocity to which the plain kick must be added for `v' = v + kick - friction (v + v') / 2`.
#[inline(always)]
fn damp(BeforeUpdateArgs { context, atoms, classes, states, interval, time_step }: BeforeUpdateArgs) {
    let slot = global_index();
    let velocity = atoms.velocities.get(slot);
    let inverse_mass = velocity[3];
    if inverse_mass > 0.0 && !context.has_failed() {
        let group = classes.get(atoms.roles.get(slot).class).temperature_group;
        let half = 0.5 * interval * Records::<NoseHoover>::new(states).get(group).friction.rate as f32;
        let loss = half / (1.0 + half);
        let force = atoms.places.sums.get(slot);
        let [x, y, z] = vector(|axis| {
            velocity[axis] - loss * (2.0 * velocity[axis] + inverse_mass * time_step * force[axis])
        });
        atoms.velocities.set(slot, [x, y, z, inverse_mass]);
    }
}
