//! What the command and Python both point out: odd units, harmful softening, and a large energy error.

use kernels_gpu::vector::{distance, length};

use super::account::Account;
use super::diagnostics::Row;
use super::regularisation::obstacle;
use super::structure::{FEW_BODIES, Structure};
use super::virial::Virial;
use crate::Particles;
use crate::stars::gravity::Settings;
use crate::stars::hermite;

/// A relative energy error that earns a warning.
const LARGE_ERROR: f64 = 1e-3;

pub fn warn_of_units(mut virial: Virial, structure: &Structure, gravity: Settings) {
    let Settings { g, softening, .. } = gravity;
    // The inner motion of a few tight pairs can outweigh the whole cluster's, so each counts as one body.
    let tight = structure.half_mass_radius().unwrap_or(0.0) / structure.massive_bodies as f64;
    let mut bodies = structure.massive_bodies;
    let pairs = structure.binaries(0.0).filter(|pair| pair.rows.iter().all(|&row| structure.is_inside(row)));
    for pair in pairs.filter(|pair| pair.separation < tight) {
        virial.kinetic -= pair.internal_kinetic_energy();
        virial.potential += pair.internal_kinetic_energy() + pair.binding_energy(softening);
        bodies -= 1;
    }
    // A few bodies swing far from the mean of 1/2 in the course of one orbit.
    let plausible = if bodies < FEW_BODIES { 0.01..10.0 } else { 0.05..1.0 };
    // Bodies at rest say nothing about their units.
    if let Some(ratio) = virial.ratio().filter(|ratio| *ratio > 1e-25 && !plausible.contains(ratio)) {
        log::warn!(
            "K/|W| is {ratio:.1e} with tight pairs as single bodies, and would be 0.5 in equilibrium, for which G would \
             be {:.1e}, not {g:?}. Are the units right? Solar masses, pc and km/s need --G 0.00430092, and time is \
             then in units of 0.978 Myr",
            2.0 * ratio * g
        );
    }
}

pub fn warn_of_softening(structure: &Structure, softening: f64) {
    let unbound = || structure.hard_binaries(0.0).filter(|pair| !pair.is_bound(softening));
    let Some(closest) = unbound().min_by(|a, b| a.separation.total_cmp(&b.separation)) else { return };
    log::warn!(
        "--softening {softening:?} unbinds {} of the {} hard pairs, which will fly apart at their orbital speeds: \
         bodies {} and {} (counted from 0) are {:.1e} apart. Without softening such pairs are regularised, and \
         --merge-binaries {:.0e} replaces them by their centres of mass",
        unbound().count(),
        structure.hard_binaries(0.0).count(),
        closest.rows[0],
        closest.rows[1],
        closest.separation,
        1.5 * unbound().map(|pair| pair.separation).fold(softening, f64::max)
    );
}

/// Returns whether it warned.
pub fn warn_of_energy_error(row: &Row, account: &Account, settings: &hermite::Settings) -> bool {
    let (error, measure, scale) = match row.errors.cluster > row.errors.total {
        true => (row.errors.cluster, "the cluster's own", account.scales.cluster),
        false => (row.errors.total, "itself", account.scales.total),
    };
    if error <= LARGE_ERROR {
        return false;
    }
    let fact = format!("the energy is off by {error:.1e} of {measure} at t = {:?}", row.time);
    if error * scale < row.rounding {
        log::warn!(
            "{fact}, but it cannot be measured better: the tightest binaries are so far from the origin that their \
             separations have too few digits"
        );
        return true;
    }
    let encounters = obstacle(settings).map_or(String::new(), |obstacle| {
        format!(". If close encounters are the cause, a run without {obstacle} regularises them")
    });
    log::warn!(
        "{fact}, so the orbits are not to be trusted: take shorter steps (--eta, --step), or raise --order or \
         --precision{encounters}"
    );
    true
}

/// How far the energy may be off only because the stars of binaries are given by their absolute positions.
pub fn rounding_of_binaries(particles: &Particles, structure: &Structure, gravity: Settings) -> f64 {
    let Particles { mass, position, .. } = particles;
    let errors = structure.binaries(gravity.softening).map(|pair| {
        let [a, b] = pair.rows;
        let reach = distance(position[a], position[b]).hypot(gravity.softening);
        gravity.g * mass[a] * mass[b] / reach * (f64::EPSILON * length(position[a]) / reach)
    });
    errors.fold(0.0, f64::hypot)
}
