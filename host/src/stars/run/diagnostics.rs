//! The table of diagnostics: making a row, and reading the rows back for a plot.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::energy::{Energy, escapers};
use super::structure::{MASS_PERCENTS, Structure};
use crate::stars::gravity::Settings;
use crate::{Error, Particles, Result};

const BEFORE_RADII: [&str; 13] = [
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
];
const ENERGY_ERROR: usize = 2;
const CORE_RADIUS: usize = BEFORE_RADII.len() - 1;
const AFTER_RADII: &str = "bound_pairs,hard_pairs,escapers,block_steps,particle_steps";

pub fn header() -> String {
    let radii = MASS_PERCENTS.map(|percent| format!("r{percent}"));
    format!("{},{},{AFTER_RADII}\n", BEFORE_RADII.join(","), radii.join(","))
}

/// All bodies at one time.
pub struct Sample {
    pub time: f64,
    pub particles: Particles,
    pub potentials: Vec<f64>,
    /// Block steps and particle steps so far.
    pub steps: [u64; 2],
}

pub struct Row {
    pub time: f64,
    pub energy: Energy,
    pub text: String,
}

impl Sample {
    /// What does not exist, such as the core of three bodies, is an empty cell.
    pub fn row(&self, structure: &Structure, gravity: Settings, start: &Energy) -> Row {
        let energy = Energy::of(&self.particles, &self.potentials, structure);
        let mut numbers =
            [self.time, energy.total(), energy.error_since(start), energy.kinetic, energy.potential]
                .map(Some)
                .to_vec();
        numbers.push(energy.virial_ratio());
        numbers.extend(structure.angular_momentum.into_iter().chain(structure.centre).map(Some));
        numbers.push(structure.core_radius);
        numbers.extend(
            (0..MASS_PERCENTS.len()).map(|share| structure.lagrangian_radii.map(|radii| radii[share])),
        );
        let counts = [
            structure.binaries(gravity.softening).count(),
            structure.hard_binaries(gravity.softening).count(),
            escapers(&self.particles, &self.potentials, structure, gravity),
        ];
        let cells = numbers.iter().map(|number| number.map_or(String::new(), |number| format!("{number:?}")));
        let counts =
            counts.into_iter().map(|count| count as u64).chain(self.steps).map(|count| count.to_string());
        Row { time: self.time, energy, text: cells.chain(counts).collect::<Vec<_>>().join(",") + "\n" }
    }
}

/// Points of time and value.
#[derive(Default)]
pub struct History {
    pub energy_error: Vec<(f64, f64)>,
    pub core_radius: Vec<(f64, f64)>,
    pub lagrangian_radii: [Vec<(f64, f64)>; MASS_PERCENTS.len()],
}

/// About `most` rows of a table, evenly spread. Each has the largest energy error of those that it stands for.
pub fn history(path: &Path, most: usize) -> Result<History> {
    let read = || -> io::Result<History> {
        let rows = || File::open(path).map(|file| BufReader::new(file).lines().skip(1));
        let count = rows()?.try_fold(0_usize, |count, line| line.map(|_| count + 1))?;
        let mut history = History::default();
        let mut worst = 0.0_f64;
        for (index, line) in rows()?.enumerate() {
            let cells: Vec<Option<f64>> = line?.split(',').map(|cell| cell.parse().ok()).collect();
            let point = |column: usize| cells[0].zip(*cells.get(column)?);
            worst = worst.max(point(ENERGY_ERROR).map_or(0.0, |(_, error)| error));
            if index % count.div_ceil(most).max(1) == 0 || index + 1 == count {
                history.energy_error.extend(cells[0].zip(Some(std::mem::take(&mut worst))));
                let radii = [&mut history.core_radius].into_iter().chain(&mut history.lagrangian_radii);
                radii.zip(CORE_RADIUS..).for_each(|(curve, column)| curve.extend(point(column)));
            }
        }
        Ok(history)
    };
    read().map_err(|error| Error::File { path: path.into(), reason: format!("cannot be read: {error}") })
}
