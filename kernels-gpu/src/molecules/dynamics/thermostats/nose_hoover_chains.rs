//! Nosé-Hoover chains (Martyna, Klein & Tuckerman 1992), for velocity Verlet: each link is the thermostat of the one
//! before. A coupling takes the chain through half of an interval, by the splitting of Martyna and others (1996).

use core::f64::consts::TAU;

use super::couple::{CoupleArgs, couple};
use super::nose_hoover::Friction;
use super::{Definition, Effect, Reading, StoredThermostat, TemperatureGroup};
use crate::elementary::exponential;
use crate::kernel;
use crate::molecules::dynamics::BOLTZMANN;
use crate::records::Records;
use crate::simt::Span;

pub(super) static DEFINITION: Definition = Definition {
    couple: kernel!(md_nose_hoover_chains, max_threads = 1, couple::<Chain> => CoupleArgs),
    initial_state: &[0.0; 2],
    before_update: None,
    own_energy: Some(energy),
    is_split: true,
};

/// A coupling is so many symmetric compositions, each of five parts (Suzuki 1990).
const COMPOSITIONS: u32 = 5;
const PARTS: u32 = 5;

/// The weight of all parts but the middle one, as GROMACS has it: 1 / (4 - 4^(-1/3)).
const OUTER_WEIGHT: f64 = 0.296_732_429_220_106_5;

/// The chain of one group.
struct Chain {
    links: Records<Friction>,
    degrees_of_freedom: f64,
    /// kT at the set point.
    thermal_energy: f64,
    /// The mass of every link but the first, which has it once for each degree of freedom.
    mass: f64,
    inverse_masses: [f64; 2],
}

/// `tau-t` is the period of the temperature's oscillation. Zero for a group that is not coupled.
#[inline(always)]
fn link_mass(group: &TemperatureGroup) -> f64 {
    let is_coupled = group.time_constant > 0.0 && group.degrees_of_freedom > 0.0;
    let time = group.time_constant / TAU;
    if is_coupled { time * time * BOLTZMANN * group.reference_temperature } else { 0.0 }
}

fn energy(state: &[f64], group: &TemperatureGroup, temperature: f64) -> f64 {
    let of_link = |(link, &Friction { xi, rate }): (usize, &Friction)| {
        let freedom = if link == 0 { group.degrees_of_freedom } else { 1.0 };
        freedom * (0.5 * link_mass(group) * rate * rate + BOLTZMANN * temperature * xi)
    };
    bytemuck::cast_slice(state).iter().enumerate().map(of_link).sum()
}

/// Nearly every exponent is tiny, and a thousand of them follow each other in one thread.
#[inline(always)]
fn quick_exponential(x: f64) -> f64 {
    if x.abs() < 1e-2 {
        1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0))))
    } else {
        exponential(x)
    }
}

impl StoredThermostat for Chain {
    #[inline(always)]
    fn couple_stored(
        words: Span<f64>,
        Reading { group, target, interval, kinetic_without_drift, .. }: Reading,
    ) -> Effect {
        let mass = link_mass(&group);
        if mass <= 0.0 {
            return Effect::NONE;
        }
        let chain = Self {
            links: Records::new(words),
            degrees_of_freedom: group.degrees_of_freedom,
            thermal_energy: BOLTZMANN * target,
            mass,
            inverse_masses: [1.0 / (group.degrees_of_freedom * mass), 1.0 / mass],
        };
        let mut factor = 1.0;
        for part in 0..COMPOSITIONS * PARTS {
            let weight = if part % PARTS == PARTS / 2 { 1.0 - 4.0 * OUTER_WEIGHT } else { OUTER_WEIGHT };
            let time = weight * interval * (0.5 / f64::from(COMPOSITIONS));
            for link in (0..chain.links.count()).rev() {
                chain.advance(link, 0.0, 0.5 * time, factor * factor * kinetic_without_drift);
            }
            factor *= quick_exponential(-time * chain.links.get(0).rate);
            for link in 0..chain.links.count() {
                chain.advance(link, time, 0.5 * time, factor * factor * kinetic_without_drift);
            }
        }
        // The chain's own energy accounts for what it takes.
        Effect { factor, later_gain: (1.0 - factor * factor) * kinetic_without_drift, lambda: factor }
    }
}

impl Chain {
    /// Lets a link move for `drift`, and then accelerates it for `kick`, under the friction of the next.
    #[inline(always)]
    fn advance(&self, link: u32, drift: f64, kick: f64, kinetic: f64) {
        let Friction { xi, rate } = self.links.get(link);
        let acceleration = if link == 0 {
            (2.0 * kinetic - self.degrees_of_freedom * self.thermal_energy) * self.inverse_masses[0]
        } else {
            let mass = if link == 1 { self.degrees_of_freedom * self.mass } else { self.mass };
            let before = self.links.get(link - 1).rate;
            (mass * before * before - self.thermal_energy) * self.inverse_masses[1]
        };
        let friction = if link + 1 < self.links.count() { self.links.get(link + 1).rate } else { 0.0 };
        let damping = quick_exponential(-0.5 * kick * friction);
        self.links.set(
            link,
            Friction { xi: xi + drift * rate, rate: damping * (damping * rate + kick * acceleration) },
        );
    }
}
