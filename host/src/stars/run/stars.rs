//! Stars with their ids and their radii.

use std::ops::Range;

use kernels_gpu::vector::{Vector, scaled, sum};

use crate::error::require;
use crate::formats::Labels;
use crate::{Particles, Result};

/// The stars of a run at one time.
#[derive(Clone, Default)]
pub struct Stars {
    /// Ascending. A star's id is its row at the start, and one that is added later gets a fresh one.
    pub ids: Vec<u64>,
    /// Their masses, positions and velocities.
    pub particles: Particles,
    /// Empty if stars are points.
    pub radii: Vec<f64>,
}

impl Stars {
    /// Numbers them by their rows.
    pub fn new(particles: Particles, radii: Vec<f64>) -> Self {
        Self { ids: (0..particles.len() as u64).collect(), particles, radii }
    }

    /// Moves them all alike.
    pub(super) fn shift(&mut self, position: Vector<f64>, velocity: Vector<f64>) {
        let particles = &mut self.particles;
        for (vectors, offset) in [(&mut particles.position, position), (&mut particles.velocity, velocity)] {
            // Adding zero would change a negative zero.
            if offset != [0.0; 3] {
                vectors.iter_mut().for_each(|vector| *vector = sum(*vector, offset));
            }
        }
    }

    /// The stars whose ids are not among the ascending `ids`.
    pub(super) fn without(&self, ids: &[u64]) -> Self {
        let Particles { mass, position, velocity } = &self.particles;
        let mut kept = Self::default();
        for row in self.rows().filter(|&row| ids.binary_search(&self.ids[row]).is_err()) {
            kept.ids.push(self.ids[row]);
            kept.particles.push(mass[row], position[row], velocity[row]);
            kept.radii.extend(self.radii.get(row));
        }
        kept
    }

    pub(super) fn labels(&self) -> Labels<'_> {
        Labels { ids: &self.ids, radii: &self.radii }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Particles { mass, position, velocity } = &self.particles;
        let radii = if self.radii.is_empty() { mass.len() } else { self.radii.len() };
        let lengths = [self.ids.len(), mass.len(), position.len(), velocity.len(), radii];
        require!(
            lengths == [mass.len(); 5],
            "ids, masses, positions, velocities and radii differ in number: {lengths:?}"
        );
        require!(self.ids.is_sorted_by(|a, b| a < b), "the ids must ascend");
        for row in self.rows() {
            let id = self.ids[row];
            let is_finite = position[row].iter().chain(&velocity[row]).all(|number| number.is_finite());
            require!(is_finite, "body {id} (counted from 0) has a position or a velocity that is not finite");
            for (name, value) in
                [("mass", mass[row]), ("radius", self.radii.get(row).copied().unwrap_or(0.0))]
            {
                require!(
                    (0.0..f64::INFINITY).contains(&value),
                    "body {id} (counted from 0) has a {name} of {value}, which must be finite and not negative"
                );
            }
        }
        Ok(())
    }

    fn rows(&self) -> Range<usize> {
        0..self.ids.len()
    }
}

pub(super) fn reverse_velocities(particles: &mut Particles) {
    particles.velocity.iter_mut().for_each(|velocity| *velocity = scaled(-1.0, *velocity));
}
