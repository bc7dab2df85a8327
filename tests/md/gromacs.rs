//! Twenty steps, against those of GROMACS in double precision.

use std::collections::HashMap;

use mote::md::{Observation, Simulation};

use super::{EVERYTHING, distance, input, observe_at, term};
use crate::common::devices;

struct Answers {
    energies: HashMap<&'static str, f64>,
    positions: Vec<[f32; 3]>,
}

impl Answers {
    fn parse(text: &'static str) -> Self {
        let rows = text.lines().map(|row| row.split_once(',').unwrap());
        let (positions, energies): (Vec<_>, Vec<_>) = rows.partition(|(name, _)| *name == "position");
        let vector = |text: &str| text.split(',').map(|number| number.parse().unwrap()).collect::<Vec<f32>>();
        Self {
            energies: energies.into_iter().map(|(name, value)| (name, value.parse().unwrap())).collect(),
            positions: positions.into_iter().map(|(_, text)| vector(text).try_into().unwrap()).collect(),
        }
    }

    fn furthest_miss(&self, found: &Observation) -> f64 {
        assert_eq!(found.positions.len(), self.positions.len());
        let pairs = found.positions.iter().zip(&self.positions);
        pairs.map(|(&position, &truth)| distance(&found.box_vectors, position, truth)).fold(0.0, f64::max)
    }
}

#[test]
fn positions_and_every_energy_are_gromacs_s_under_each_kind_of_constraint() {
    for (name, answers) in [
        ("rods", include_str!("fixtures/rods.csv")),
        ("triangles", include_str!("fixtures/triangles.csv")),
        ("sites", include_str!("fixtures/sites.csv")),
    ] {
        let input = input(name);
        let answers = Answers::parse(answers);
        for device in devices() {
            let mut simulation = Simulation::new(device, &input, false).unwrap();
            let found = observe_at(&mut simulation, 20, EVERYTHING);
            let miss = answers.furthest_miss(&found);
            println!("{name} on {}: {miss:.1e} nm", device.info().name);
            assert!(miss < 2e-5, "{name} misses by {miss} nm");

            // Without a thermostat GROMACS has no column for what is conserved.
            for (term, value) in simulation
                .terms()
                .iter()
                .zip(&found.energies)
                .filter(|(term, _)| term.name != "Conserved En.")
            {
                let truth = answers.energies[term.name.as_str()];
                // A constraint's force is its correction over the step squared, so a rounded position shows in it.
                let bound = match term.unit {
                    "bar" | "bar nm" => 15.0,
                    "K" => 0.02,
                    _ if term.name.starts_with("Vir-") => 2.5,
                    _ => 0.15,
                };
                assert!((value - truth).abs() < bound, "{name}: {} is {value}, not {truth}", term.name);
            }
        }
    }
}

#[test]
fn parrinello_rahman_moves_the_box_as_gromacs_does() {
    let input = input("swinging");
    let answers = Answers::parse(include_str!("fixtures/swinging.csv"));
    for device in devices() {
        let mut simulation = Simulation::new(device, &input, false).unwrap();
        let found = observe_at(&mut simulation, 20, EVERYTHING);
        for name in ["Box-Vel-XX", "Box-Vel-YY", "Box-Vel-ZZ"] {
            let rate = found.energies[simulation.terms().iter().position(|term| term.name == name).unwrap()];
            approx::assert_relative_eq!(rate, answers.energies[name], max_relative = 1e-3);
        }
        for (axis, name) in ["Box-X", "Box-Y", "Box-Z"].into_iter().enumerate() {
            let start = input.box_vectors[axis][axis];
            let ratio = (found.box_vectors[axis][axis] - start) / (answers.energies[name] - start);
            assert!((ratio - 1.0).abs() < 2e-3, "{name} changes {ratio} times as much");
        }
        let tilt = |vectors: [[f64; 3]; 3]| [vectors[2][0] / vectors[0][0], vectors[2][1] / vectors[1][1]];
        approx::assert_relative_eq!(
            tilt(found.box_vectors)[..],
            tilt(input.box_vectors),
            max_relative = 1e-12
        );
    }
}

#[test]
fn steepest_descent_takes_gromacs_s_path() {
    let input = input("descent");
    let answers = Answers::parse(include_str!("fixtures/descent.csv"));
    for device in devices() {
        let mut simulation = Simulation::new(device, &input, false).unwrap();
        let found = observe_at(&mut simulation, 6, EVERYTHING);
        // It has fallen by a thousand, in moves of 0.01 to 0.025 nm.
        approx::assert_abs_diff_eq!(
            term(&simulation, &found, "Potential"),
            answers.energies["Potential"],
            epsilon = 1.0
        );
        assert!(answers.furthest_miss(&found) < 1e-3, "{}", answers.furthest_miss(&found));
        assert!(
            (distance(&found.box_vectors, found.positions[24], found.positions[25]) - 0.099).abs() < 1e-5
        );
    }
}
