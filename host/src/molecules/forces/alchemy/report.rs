//! How the energy of one configuration depends on lambda.

use kernels_gpu::molecules::alchemy::lambdas::{COMPONENTS, Component};

use crate::molecules::forces::{ENERGY, Put};
use crate::molecules::system::alchemy::{Alchemy, Lambdas};

/// GROMACS's names of the derivatives, by [`Component`].
const SLOPE_NAMES: [&str; 6] =
    ["dVremain/dl", "dEkin/dl", "dVcoul/dl", "dVvdw/dl", "dVbonded/dl", "dVrestraint/dl"];

/// The derivatives of the energy, and its differences to the foreign states.
#[derive(Clone, Debug, PartialEq)]
pub struct FreeEnergyReport {
    /// The state that they are of.
    pub lambdas: Lambdas,
    /// By foreign state: its energy, less this one's.
    pub differences: Vec<f64>,
    /// With the kinetic energy, whether `differences` count that or not.
    pub whole_differences: Vec<f64>,
    slopes: [f64; COMPONENTS],
    separate: [bool; COMPONENTS],
    foreign: Vec<Lambdas>,
    compares_masses: bool,
}

impl FreeEnergyReport {
    /// To which nothing has been added.
    pub(super) fn blank(alchemy: &Alchemy) -> Self {
        Self {
            lambdas: [0.0; COMPONENTS],
            differences: vec![0.0; alchemy.foreign.len()],
            whole_differences: vec![0.0; alchemy.foreign.len()],
            slopes: [0.0; COMPONENTS],
            separate: alchemy.separate,
            foreign: alchemy.foreign.to_vec(),
            compares_masses: alchemy.compares_masses,
        }
    }

    pub(super) fn add_slope(&mut self, component: usize, slope: f64) {
        self.slopes[if self.separate[component] { component } else { Component::Remainder as usize }] +=
            slope;
    }

    /// Adds a term's energies: in this state, and then in each foreign one.
    pub(super) fn add_states(&mut self, energies: &[f64]) {
        for sums in [&mut self.differences, &mut self.whole_differences] {
            sums.iter_mut().zip(&energies[1..]).for_each(|(sum, energy)| *sum += energy - energies[0]);
        }
    }

    /// Adds an energy that is linear in a component.
    pub(crate) fn add_linear(&mut self, component: Component, slope: f64) {
        let index = component as usize;
        self.add_slope(index, slope);
        let is_compared = component != Component::Mass || self.compares_masses;
        for (place, state) in self.foreign.iter().enumerate() {
            // The kernels have every lambda in `f32`, so only then is the present state no distance from itself.
            let difference = slope * (f64::from(state[index] as f32) - self.lambdas[index]);
            self.whole_differences[place] += difference;
            self.differences[place] += if is_compared { difference } else { 0.0 };
        }
    }

    /// The derivative by a component that is separate. That by the remainder holds all others.
    pub fn slope(&self, component: usize) -> f64 {
        self.slopes[component]
    }

    /// Calls `put` with each of those.
    pub fn list(&self, put: Put) {
        for (component, name) in
            SLOPE_NAMES.into_iter().enumerate().filter(|&(component, _)| self.separate[component])
        {
            put(name, ENERGY, self.slopes[component]);
        }
    }
}
