//! Bodies that are bound to their nearest neighbours, each pair taken as if it were alone.

use std::f64::consts::TAU;

use kernels_gpu::vector::{Vector, difference, distance, squared_length, weighted_mean};
use rayon::prelude::*;

use super::neighbours::Surroundings;
use crate::Particles;
use crate::stars::gravity::BODIES_A_TASK;

#[derive(Clone, Copy)]
pub struct Pair {
    /// Ascending.
    pub rows: [usize; 2],
    /// Both have mass, and each is the other's nearest. A body is in one such pair at most.
    pub mutual: bool,
    pub separation: f64,
    /// G times the sum of the masses.
    attraction: f64,
    reduced_mass: f64,
    speed_squared: f64,
}

impl Pair {
    /// The energy of the relative motion for a unit of reduced mass.
    fn specific_energy(&self, softening: f64) -> f64 {
        0.5 * self.speed_squared - self.attraction / self.separation.hypot(softening)
    }

    pub fn is_bound(&self, softening: f64) -> bool {
        self.specific_energy(softening) < 0.0
    }

    pub fn binding_energy(&self, softening: f64) -> f64 {
        -self.reduced_mass * self.specific_energy(softening)
    }

    pub fn internal_kinetic_energy(&self) -> f64 {
        0.5 * self.reduced_mass * self.speed_squared
    }

    /// Kepler's, for a bound pair. Inside the softening length the force is harmonic, and it falls no further.
    pub fn period(&self, softening: f64) -> f64 {
        let axis = (-0.5 * self.attraction / self.specific_energy(softening)).max(softening);
        TAU * axis * (axis / self.attraction).sqrt()
    }

    /// The mean by mass of its members' positions or velocities.
    pub fn centre(&self, particles: &Particles, vectors: &[Vector<f64>]) -> Vector<f64> {
        weighted_mean(&self.rows.map(|row| particles.mass[row]), &self.rows.map(|row| vectors[row]))
    }
}

/// Every body that would be bound to its nearest massive neighbour without softening, each pair once.
pub fn bound_pairs(particles: &Particles, surroundings: &[Surroundings], g: f64) -> Vec<Pair> {
    let Particles { mass, position, velocity } = particles;
    let pair_of = |row: usize| {
        let other = surroundings[row].nearest()?;
        let mutual = surroundings[other].nearest() == Some(row);
        let total = mass[row] + mass[other];
        (!mutual || row < other).then(|| Pair {
            rows: [row.min(other), row.max(other)],
            mutual,
            separation: distance(position[row], position[other]),
            attraction: g * total,
            reduced_mass: mass[row] * (mass[other] / total),
            speed_squared: squared_length(difference(velocity[row], velocity[other])),
        })
    };
    let rows = (0..particles.len()).into_par_iter().with_min_len(BODIES_A_TASK);
    rows.filter_map(pair_of).filter(|pair| pair.is_bound(0.0)).collect()
}
