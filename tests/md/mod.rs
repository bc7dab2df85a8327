//! Molecular dynamics, against GROMACS and against what statistical mechanics demands.

mod conservation;
mod ensembles;
mod exclusions;
mod failures;
mod gromacs;
mod large_box;
mod list_drift;
mod minimisation;
mod nearest_image;
mod reference;
mod resuming;
mod sites;
mod steering;
mod stepwise;
mod terms;

use std::time::Duration;

use mote::Device;
use mote::formats::tpr::{self, PressureCoupling, RunInput, TemperatureCoupling};
use mote::md::{Observation, Simulation, Wanted};

use crate::common::{Scratch, devices, in_checkout};

const EVERYTHING: Wanted = Wanted { energies: true, positions: true, velocities: true, forces: true };
const ENERGIES: Wanted = Wanted { energies: true, positions: false, velocities: false, forces: false };

macro_rules! fixtures {
    ($($name:ident)+) => {
        &[$((stringify!($name), include_bytes!(concat!("fixtures/", stringify!($name), ".tpr")))),+]
    };
}

/// `fixtures/make.sh` says what each is.
fn input(name: &str) -> RunInput {
    const FIXTURES: &[(&str, &[u8])] =
        fixtures!(rods triangles sites swinging descent gas berendsen quench field);
    read(FIXTURES.iter().find(|(known, _)| *known == name).expect("a fixture's name").1)
}

/// A small system that is hard to get right. Expected values for these are those of GROMACS 2026.3.
fn awkward(name: &str) -> RunInput {
    tpr::read(in_checkout(&format!("tests/md/fixtures/awkward/{name}.tpr"))).unwrap()
}

/// One of an observation's energies.
#[track_caller]
fn term(simulation: &Simulation, observation: &Observation, name: &str) -> f64 {
    observation.energies[simulation.terms().iter().position(|term| term.name == name).expect("the term")]
}

fn read(bytes: impl AsRef<[u8]>) -> RunInput {
    tpr::read(Scratch::new().write("topol.tpr", bytes)).unwrap()
}

/// For runs that are too long for the emulator.
fn quickest_device() -> &'static Device {
    &devices()[0]
}

fn couple_temperature(input: &mut RunInput, temperature: f64, time: f64) {
    let thermostat = &mut input.parameters.thermostat;
    thermostat.tcoupl = TemperatureCoupling::VRescale;
    thermostat.nsttcouple = 5;
    thermostat.ensemble_temperature = Some(temperature);
    thermostat.groups.iter_mut().for_each(|group| (group.ref_t, group.tau_t) = (temperature, time));
}

fn couple_pressure(
    input: &mut RunInput,
    method: PressureCoupling,
    pressure: f64,
    compressibility: f64,
    time: f64,
) {
    let barostat = &mut input.parameters.barostat;
    let diagonal = |x| [[x, 0.0, 0.0], [0.0, x, 0.0], [0.0, 0.0, x]];
    barostat.pcoupl = method;
    barostat.nstpcouple = 5;
    barostat.tau_p = time;
    barostat.ref_p = diagonal(pressure);
    barostat.compressibility = diagonal(compressibility);
}

fn observe_at(simulation: &mut Simulation, step: i64, wanted: Wanted) -> Observation {
    assert!(simulation.advance(step, Duration::MAX).unwrap());
    simulation.observe(wanted).unwrap()
}

/// The energies of a run at regular steps.
struct Series {
    names: Vec<String>,
    rows: Vec<Vec<f64>>,
}

impl Series {
    fn of(input: &RunInput, samples: i64, interval: i64) -> Self {
        let mut simulation = Simulation::new(quickest_device(), input, true).unwrap();
        let rows = (1..=samples)
            .map(|sample| observe_at(&mut simulation, sample * interval, ENERGIES).energies)
            .collect();
        Self { names: simulation.terms().iter().map(|term| term.name.clone()).collect(), rows }
    }

    fn column(&self, name: &str) -> Vec<f64> {
        let column = self.names.iter().position(|known| known == name).unwrap_or_else(|| panic!("no {name}"));
        self.rows.iter().map(|row| row[column]).collect()
    }

    /// The mean and the variance.
    fn moments(&self, name: &str) -> [f64; 2] {
        let values = self.column(name);
        let count = self.rows.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        [mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count]
    }

    fn range(&self, name: &str) -> f64 {
        let values = self.column(name).into_iter();
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    }
}

/// Between the nearest images.
fn distance(vectors: &[[f64; 3]; 3], a: [f32; 3], b: [f32; 3]) -> f64 {
    let mut separation = [0, 1, 2].map(|axis| f64::from(a[axis]) - f64::from(b[axis]));
    for row in (0..3).rev() {
        let turns = (separation[row] / vectors[row][row]).round();
        separation = [0, 1, 2].map(|axis| separation[axis] - turns * vectors[row][axis]);
    }
    separation.iter().map(|part| part * part).sum::<f64>().sqrt()
}
