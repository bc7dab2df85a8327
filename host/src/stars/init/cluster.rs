//! Spherical, isotropic star clusters: drawing one, and bringing it to its units.

use std::f64::consts::TAU;

use kernels_gpu::vector::{difference, scaled, sum, weighted_mean};
use rayon::prelude::*;

use super::binaries::RelativeOrbit;
use super::{Binaries, King, Kroupa, plummer};
use crate::error::require;
use crate::parallel::Ranks;
use crate::random::{NamedStream, Purpose};
use crate::stars::gravity::Settings;
use crate::stars::run::potentials;
use crate::{Device, MAX_BODIES, Particles, Result};

/// How the single stars and the binaries' centres of mass are distributed.
pub enum Model {
    /// A Plummer sphere, cut at 99.9% of its mass.
    Plummer,
    /// A King model.
    King(King),
}

/// All three are 1 in Henon units.
#[derive(Clone, Copy)]
pub struct Units {
    /// The gravitational constant.
    pub g: f64,
    /// The sum of the masses.
    pub total_mass: f64,
    /// G M² / (2 |W|), with each binary as one body.
    pub virial_radius: f64,
}

impl Units {
    /// G = M = 1 and E = -1/4.
    pub const HENON: Self = Self { g: 1.0, total_mass: 1.0, virial_radius: 1.0 };

    /// Within this range of mass and of radius, no number of the cluster overflows or underflows.
    pub(crate) const SIZES: std::ops::RangeInclusive<f64> = 1e-50..=1e50;

    fn check(self) -> Result<()> {
        Settings { g: self.g, ..Settings::default() }.check()?;
        for (name, size) in [("total mass", self.total_mass), ("virial radius", self.virial_radius)] {
            require!(
                Self::SIZES.contains(&size),
                "the {name} is {size:?}, and must be between 1e-50 and 1e50"
            );
        }
        Ok(())
    }

    /// Converts from Henon units.
    fn apply(self, particles: &mut Particles) {
        let speed = (self.g * self.total_mass / self.virial_radius).sqrt();
        stretch(particles, self.total_mass, self.virial_radius, speed);
    }
}

/// Everything that decides a cluster.
pub struct ClusterSettings {
    /// Its shape.
    pub model: Model,
    /// The number of stars, with both members of each binary.
    pub stars: u32,
    /// The seed of its random streams.
    pub seed: u64,
    /// None gives equal masses.
    pub mass_function: Option<Kroupa>,
    /// Its primordial binaries.
    pub binaries: Binaries,
    /// Its units.
    pub units: Units,
}

/// A cluster at rest at the origin.
pub struct Cluster {
    /// The members of the binaries, in rows (0, 1), (2, 3) and so on, and then the single stars.
    pub particles: Particles,
    /// The number of binaries.
    pub binaries: u32,
    /// The sum of their binding energies, which is positive.
    pub binding_energy: f64,
    /// The sum of the masses as they were drawn: in solar masses, if from a mass function.
    pub drawn_mass: f64,
}

impl ClusterSettings {
    /// A Plummer sphere of single stars of equal mass, in Henon units.
    pub fn plummer(stars: u32, seed: u64) -> Self {
        Self {
            model: Model::Plummer,
            stars,
            seed,
            mass_function: None,
            binaries: Binaries::default(),
            units: Units::HENON,
        }
    }

    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<()> {
        let stars = self.stars as usize;
        require!(
            (2..=MAX_BODIES).contains(&stars),
            "a cluster has from 2 to {MAX_BODIES} stars, not {stars}"
        );
        self.units.check()?;
        self.binaries.check(self.units.virial_radius)
    }

    /// Draws the cluster. With a `device` to sum their potential, the single stars and the binaries' centres of mass are
    /// scaled to exact virial equilibrium. Without one, their energies are left as they fall.
    pub fn draw(&self, device: Option<&Device>) -> Result<Cluster> {
        self.check()?;
        let binaries = self.binaries.count(self.stars);
        let (masses, drawn_mass) = self.draw_masses();
        let members = &masses[..2 * binaries as usize];
        let mut centres = self.draw_centres(&masses, binaries);
        // A lone binary has no energy but its own.
        if let Some(device) = device.filter(|_| centres.len() > 1) {
            scale_to_equilibrium(device, &mut centres)?;
        }
        self.units.apply(&mut centres);
        let (particles, binding_energy) = self.split_binaries(&centres, members);
        Ok(Cluster { particles, binaries, binding_energy, drawn_mass })
    }

    fn stream(&self, purpose: Purpose, row: u32) -> NamedStream {
        NamedStream::new(self.seed, purpose, 0, row)
    }

    /// Each star's share of the mass, and the sum of the masses as they were drawn.
    fn draw_masses(&self) -> (Vec<f64>, f64) {
        let draw = |row| match &self.mass_function {
            Some(function) => function.quantile(self.stream(Purpose::Masses, row).uniform_f64(0)[0]),
            None => 1.0,
        };
        let mass = (0..self.stars).into_par_iter().map(draw).collect();
        let drawn = Particles { mass, ..Particles::default() };
        let total = drawn.total_mass();
        (drawn.mass.iter().map(|mass| mass / total).collect(), total)
    }

    /// The binaries' centres of mass and then the single stars, in Henon units. A binary draws for its first row.
    fn draw_centres(&self, masses: &[f64], binaries: u32) -> Particles {
        let draw = |centre: u32| {
            let row = centre + centre.min(binaries);
            let companion = if centre < binaries { masses[row as usize + 1] } else { 0.0 };
            let place = self.stream(Purpose::Positions, row);
            let motion = self.stream(Purpose::Velocities, row);
            // Draw 0 of a stream is for the direction.
            let [enclosed, _] = place.uniform_f64(1);
            let trials = (1..).map(|draw| motion.uniform_f64(draw));
            let (radius, speed) = match &self.model {
                Model::Plummer => plummer::radius_and_speed(enclosed, trials),
                Model::King(king) => king.radius_and_speed(enclosed, trials),
            };
            let position = on_sphere(radius, place.uniform_f64(0));
            let velocity = on_sphere(speed, motion.uniform_f64(0));
            (masses[row as usize] + companion, (position, velocity))
        };
        let (mass, (position, velocity)) = (0..self.stars - binaries).into_par_iter().map(draw).unzip();
        let mut centres = Particles { mass, position, velocity };
        for vectors in [&mut centres.position, &mut centres.velocity] {
            let mean = weighted_mean(&centres.mass, vectors);
            vectors.iter_mut().for_each(|vector| *vector = difference(*vector, mean));
        }
        centres
    }

    /// Replaces the first centres by two stars each, whose shares of the mass are `members`. Returns the stars and the
    /// sum of the binding energies.
    fn split_binaries(&self, centres: &Particles, members: &[f64]) -> (Particles, f64) {
        let Units { g, total_mass, virial_radius } = self.units;
        let axes = self.binaries.axes(virial_radius);
        let (pairs, _) = members.as_chunks::<2>();
        let mut stars = Particles::default();
        let mut binding_energy = 0.0;
        for (centre, shares) in pairs.iter().enumerate() {
            let [first, second] = shares.map(|share| share * total_mass);
            let both = first + second;
            let orbit =
                RelativeOrbit::draw(self.stream(Purpose::Binaries, 2 * centre as u32), axes, g * both);
            for (mass, lever) in [(first, -second / both), (second, first / both)] {
                let position = sum(centres.position[centre], scaled(lever, orbit.position));
                let velocity = sum(centres.velocity[centre], scaled(lever, orbit.velocity));
                stars.push(mass, position, velocity);
            }
            binding_energy += g * first * second / (2.0 * orbit.semi_major_axis);
        }
        for single in pairs.len()..centres.len() {
            stars.push(centres.mass[single], centres.position[single], centres.velocity[single]);
        }
        (stars, binding_energy)
    }
}

/// Makes K = 1/4 and W = -1/2 exactly, which a sample in Henon units has only on average.
fn scale_to_equilibrium(device: &Device, particles: &mut Particles) -> Result<()> {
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
