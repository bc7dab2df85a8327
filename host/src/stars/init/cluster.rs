//! Spherical, isotropic star clusters: drawing one, and bringing it to its units.

use std::f64::consts::TAU;

use kernels_gpu::vector::{difference, weighted_mean};
use rayon::prelude::*;

use super::{King, Kroupa, plummer};
use crate::parallel::Ranks;
use crate::random::{NamedStream, Purpose};
use crate::stars::gravity::Settings;
use crate::stars::run::potentials;
use crate::{Device, Particles, Result};

pub enum Model {
    Plummer,
    King(King),
}

/// All three are 1 in Henon units.
#[derive(Clone, Copy)]
pub struct Units {
    pub g: f64,
    pub total_mass: f64,
    /// G M² / (2 |W|).
    pub virial_radius: f64,
}

impl Units {
    /// Converts from Henon units.
    pub fn apply(self, particles: &mut Particles) {
        let speed = (self.g * self.total_mass / self.virial_radius).sqrt();
        stretch(particles, self.total_mass, self.virial_radius, speed);
    }
}

/// A sample in Henon units, at rest at the origin, and the sum of its masses as they were drawn.
pub fn draw_cluster(model: &Model, masses: Option<&Kroupa>, count: u32, seed: u64) -> (Particles, f64) {
    let draw = |row: u32| {
        let [mass, place, motion] = [Purpose::Masses, Purpose::Positions, Purpose::Velocities]
            .map(|purpose| NamedStream::new(seed, purpose, 0, row));
        // Draw 0 of a stream is for the direction.
        let [enclosed, _] = place.uniform_f64(1);
        let trials = (1..).map(|draw| motion.uniform_f64(draw));
        let (radius, speed) = match model {
            Model::Plummer => plummer::radius_and_speed(enclosed, trials),
            Model::King(king) => king.radius_and_speed(enclosed, trials),
        };
        let mass = masses.map_or(1.0, |masses| masses.quantile(mass.uniform_f64(0)[0]));
        (mass, (on_sphere(radius, place.uniform_f64(0)), on_sphere(speed, motion.uniform_f64(0))))
    };
    let (mass, (position, velocity)) = (0..count).into_par_iter().map(draw).unzip();
    let mut particles = Particles { mass, position, velocity };

    let drawn_mass = particles.total_mass();
    particles.mass.iter_mut().for_each(|mass| *mass /= drawn_mass);
    for vectors in [&mut particles.position, &mut particles.velocity] {
        let centre = weighted_mean(&particles.mass, vectors);
        vectors.iter_mut().for_each(|vector| *vector = difference(*vector, centre));
    }
    (particles, drawn_mass)
}

/// Makes K = 1/4 and W = -1/2 exactly, which a sample in Henon units has only on average.
pub fn scale_to_equilibrium(device: &Device, particles: &mut Particles) -> Result<()> {
    let settings = Settings { deterministic: true, ..Settings::default() };
    let potential = particles.potential_energy(&potentials(device, &Ranks::default(), settings, particles)?);
    stretch(particles, 1.0, -2.0 * potential, (0.25 / particles.kinetic_energy()).sqrt());
    Ok(())
}

fn stretch(particles: &mut Particles, mass: f64, length: f64, speed: f64) {
    let Particles { mass: masses, position, velocity } = particles;
    for (values, factor) in
        [(&mut masses[..], mass), (position.as_flattened_mut(), length), (velocity.as_flattened_mut(), speed)]
    {
        values.iter_mut().for_each(|value| *value *= factor);
    }
}

fn on_sphere(radius: f64, [height, turn]: [f64; 2]) -> [f64; 3] {
    let z = 2.0 * height - 1.0;
    let (sin, cos) = libm::sincos(TAU * turn);
    let ring = radius * (1.0 - z * z).sqrt();
    [ring * cos, ring * sin, radius * z]
}
