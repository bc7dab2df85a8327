//! Which stars are bound to the cluster, and which have left it. A binary or a multiple is judged as one body.

use kernels_gpu::vector::{Vector, difference, distance, dot, squared_length, weighted_mean};
use rayon::prelude::*;

use super::hierarchy::Point;
use super::physics::Physics;
use super::structure::Structure;
use crate::Particles;
use crate::stars::gravity::BODIES_A_TASK;
use crate::stars::median::median_vector;

/// In isolation, an unbound star counts as an escaper from this many half-mass radii on.
const ESCAPER_RADIUS: f64 = 2.0;

/// And it has escaped for good from this many on, if it is receding.
const ESCAPED_RADIUS: f64 = 10.0;

/// In a galaxy both hold from this many tidal radii on.
const TIDAL_RADII: f64 = 2.0;

/// The bound stars and their mean velocity are found from each other, this many times.
const ROUNDS: usize = 3;

pub struct Membership {
    /// The cluster's: the mean of its bound stars.
    pub velocity: Vector<f64>,
    pub bound_mass: f64,
    pub escapers: usize,
    /// The rows of the stars that will not come back.
    pub escaped: Vec<usize>,
}

impl Membership {
    /// A few bodies have no size of their own once one leaves, so they keep their `starting_size`.
    pub fn of(
        particles: &Particles,
        potentials: &[f64],
        structure: &Structure,
        physics: &Physics,
        starting_size: f64,
    ) -> Self {
        let carriers = carriers(particles, potentials, structure, physics);
        let rows = || rows_of(particles);
        let is_unbound = |row: usize, velocity| {
            let (point, potential) = carriers[row];
            0.5 * squared_length(difference(point.velocity, velocity)) + potential > 0.0
        };
        let bound_masses = |velocity| -> Vec<f64> {
            let is_bound = |row| structure.is_inside(row) && !is_unbound(row, velocity);
            rows().map(|row| if is_bound(row) { particles.mass[row] } else { 0.0 }).collect()
        };
        let mut velocity = structure.drift;
        if !structure.is_few() {
            // One fast star can carry the centre of mass away from all the others, but not the median.
            let members = rows().filter(|&row| structure.is_inside(row) && particles.mass[row] > 0.0);
            velocity = median_vector(&Vec::from_par_iter(members.map(|row| carriers[row].0.velocity)));
            for _ in 0..ROUNDS {
                let masses = bound_masses(velocity);
                if masses.iter().any(|&mass| mass > 0.0) {
                    velocity = weighted_mean(&masses, &particles.velocity);
                }
            }
        }
        let bound_mass = bound_masses(velocity).iter().sum();

        let is_beyond =
            |row: usize, radius: f64| distance(carriers[row].0.position, structure.centre) > radius;
        if let Some(sphere) = &structure.tidal_sphere {
            let escaped =
                Vec::from_par_iter(rows().filter(|&row| is_beyond(row, TIDAL_RADII * sphere.radius)));
            return Self { velocity, bound_mass, escapers: escaped.len(), escaped };
        }
        // A field without a tide may hold on to stars that the cluster cannot.
        let Some(half_mass_radius) = structure.half_mass_radius().filter(|_| physics.field.is_empty()) else {
            return Self { velocity, bound_mass, escapers: 0, escaped: Vec::new() };
        };
        let unbound = Vec::from_par_iter(rows().filter(|&row| is_unbound(row, velocity)));
        let size = if structure.is_few() { starting_size } else { structure.size };
        let has_escaped = |&row: &usize| {
            let (point, _) = carriers[row];
            let outward =
                dot(difference(point.position, structure.centre), difference(point.velocity, velocity));
            is_beyond(row, ESCAPED_RADIUS * size) && outward > 0.0 && point.mass < 0.5 * structure.mass
        };
        Self {
            velocity,
            bound_mass,
            escapers: unbound
                .iter()
                .filter(|&&row| is_beyond(row, ESCAPER_RADIUS * half_mass_radius))
                .count(),
            escaped: unbound.into_iter().filter(has_escaped).collect(),
        }
    }
}

fn rows_of(particles: &Particles) -> impl IndexedParallelIterator<Item = usize> {
    (0..particles.len()).into_par_iter().with_min_len(BODIES_A_TASK)
}

/// For each star, the centre of mass of its system, and the potential there of all other stars.
fn carriers(
    particles: &Particles,
    potentials: &[f64],
    structure: &Structure,
    physics: &Physics,
) -> Vec<(Point, f64)> {
    let mass = &particles.mass;
    let mut carriers =
        Vec::from_par_iter(rows_of(particles).map(|row| (Point::of_star(particles, row), potentials[row])));
    for orbit in structure.hierarchy.outermost() {
        let all: f64 = orbit.rows.iter().map(|&row| mass[row] * potentials[row]).sum();
        let outside = all - 2.0 * orbit.potential_energy(particles, physics.gravity());
        orbit.rows.iter().for_each(|&row| carriers[row] = (orbit.centre, outside / orbit.centre.mass));
    }
    // A massless body goes with the star that it is bound to.
    for pair in structure.pairs.iter().filter(|pair| pair.is_bound(physics.gravity().softening)) {
        let [first, second] = pair.rows;
        for (body, host) in [(first, second), (second, first)] {
            if mass[body] == 0.0 {
                carriers[body] = carriers[host];
            }
        }
    }
    carriers
}
