//! A row of diagnostics: all that is measured of the stars at one time.

use kernels_gpu::vector::{Vector, cross, difference, weighted_sum};

use super::account::{Account, EnergyErrors};
use super::energy::{Energy, Removed};
use super::events::Event;
use super::membership::Membership;
use super::physics::Physics;
use super::stars::Stars;
use super::structure::{MASS_PERCENTS, Structure};
use super::virial::Virial;
use super::warnings::rounding_of_binaries;
use crate::Particles;

/// Readers count on their order, so new ones go at the end.
pub const COLUMNS: [&str; 36] = [
    "time",
    "energy",
    "energy_error",
    "kinetic",
    "potential",
    "virial_ratio",
    "angular_momentum_x",
    "angular_momentum_y",
    "angular_momentum_z",
    "centre_x",
    "centre_y",
    "centre_z",
    "core_radius",
    "r1",
    "r5",
    "r10",
    "r25",
    "r50",
    "r75",
    "r90",
    "bound_pairs",
    "hard_pairs",
    "escapers",
    "block_steps",
    "particle_steps",
    "cluster_energy_error",
    "external_energy",
    "removed_energy",
    "centre_vx",
    "centre_vy",
    "centre_vz",
    "mass",
    "bound_mass",
    "tidal_radius",
    "stars",
    "multiples",
];

/// The columns of a run from before there were catalogues.
pub(super) const FIRST_COLUMNS: usize = 25;

/// The stars at one time.
#[derive(Clone)]
pub struct Moment {
    pub time: f64,
    pub stars: Stars,
    /// Block steps and particle steps so far.
    pub steps: [u64; 2],
    pub removed: Removed,
    /// Events by now, which the cluster will only report after further steps.
    pub pending: Vec<Event>,
}

/// With the potential of the other stars at each.
pub struct Sample {
    pub moment: Moment,
    pub potentials: Vec<f64>,
}

/// A value of the diagnostics.
#[derive(Clone, Copy)]
pub enum Cell {
    /// `None` for what does not exist, such as the core of three bodies.
    Number(Option<f64>),
    /// Of bodies or of steps.
    Count(u64),
}

pub struct Row {
    pub time: f64,
    pub energy: Energy,
    pub errors: EnergyErrors,
    /// How far the rounding of the binaries' coordinates may put the energy off.
    pub rounding: f64,
    pub stars: usize,
    /// The ids of the stars that have left for good.
    pub escaped: Vec<u64>,
    /// In the order of the columns.
    pub cells: Vec<Cell>,
}

impl Sample {
    pub fn energy(&self, physics: &Physics) -> Energy {
        Energy::of(&self.moment.stars.particles, &self.potentials, &physics.field, self.moment.removed)
    }

    pub fn row(&self, structure: &Structure, physics: &Physics, account: &Account) -> Row {
        let Moment { time, ref stars, steps, .. } = self.moment;
        let particles = &stars.particles;
        let softening = physics.gravity().softening;
        let energy = self.energy(physics);
        let errors = account.errors(&energy);
        let members = Membership::of(particles, &self.potentials, structure, physics, account.size);
        let number = |value: f64| Cell::Number(Some(value));
        let count = |count: usize| Cell::Count(count as u64);

        let mut cells =
            [time, energy.total(), errors.total, energy.kinetic, energy.potential].map(number).to_vec();
        cells.push(Cell::Number(Virial::of(particles, &self.potentials, structure, &energy).ratio()));
        cells.extend(angular_momentum(particles, structure, physics).map(number));
        cells.extend(structure.centre.map(number));
        cells.push(Cell::Number(structure.core_radius));
        let radii = structure.lagrangian_radii.map_or([None; MASS_PERCENTS.len()], |radii| radii.map(Some));
        cells.extend(radii.map(Cell::Number));
        cells.push(count(structure.binaries(softening).count()));
        cells.push(count(structure.hard_binaries(softening).count()));
        cells.push(count(members.escapers));
        cells.extend(steps.map(Cell::Count));
        cells.extend([errors.cluster, energy.external, energy.removed.total].map(number));
        cells.extend(members.velocity.map(number));
        cells.extend([particles.total_mass(), members.bound_mass].map(number));
        cells.push(Cell::Number(structure.tidal_sphere.as_ref().map(|sphere| sphere.radius)));
        cells.push(count(particles.len()));
        cells.push(count(structure.hierarchy.outermost().filter(|orbit| orbit.rows.len() > 2).count()));
        Row {
            time,
            energy,
            errors,
            rounding: rounding_of_binaries(particles, structure, physics.gravity()),
            stars: particles.len(),
            escaped: members.escaped.iter().map(|&row| stars.ids[row]).collect(),
            cells,
        }
    }
}

impl Row {
    pub fn line(&self, columns: usize) -> String {
        let spell = |cell: &Cell| match cell {
            Cell::Number(number) => number.map_or(String::new(), |number| format!("{number:?}")),
            Cell::Count(count) => count.to_string(),
        };
        Vec::from_iter(self.cells[..columns].iter().map(spell)).join(",") + "\n"
    }
}

/// About the origin. In a galaxy, where that would be the orbit's, it is the cluster's spin about its centre.
fn angular_momentum(particles: &Particles, structure: &Structure, physics: &Physics) -> Vector<f64> {
    let [centre, drift] =
        if physics.field.is_empty() { [[0.0; 3]; 2] } else { [structure.centre, structure.drift] };
    let moment = |row: usize| {
        cross(difference(particles.position[row], centre), difference(particles.velocity[row], drift))
    };
    let members = (0..particles.len()).filter(|&row| structure.is_inside(row));
    weighted_sum(members.map(|row| (particles.mass[row], moment(row))))
}
