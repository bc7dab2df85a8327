//! Close encounters whose outcomes are known, from `MOTE_REFERENCE_DIR`.

use std::f64::consts::PI;
use std::fs;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use kernels_gpu::vector::{cross, difference, length, squared_length};
use mote::formats::read_particles;
use mote::gravity::{Order, Precision};
use mote::nbody::{Regularisation, Settings};
use mote::{Device, Particles};

use super::{energy, evolved, miss, regularised, settings};
use crate::common::{devices, reference};

/// Two bodies, their semi-major axis and their eccentricity.
type Binary = ([usize; 2], f64, f64);

struct Case {
    name: &'static str,
    end: f64,
    binaries: &'static [Binary],
    /// For the relative axis and the eccentricity, with the default options.
    by_default: [f64; 2],
    /// For those, the positions and the relative energy, with short steps and no slow-down.
    at_best: [f64; 4],
}

const CASES: [Case; 6] = [
    Case {
        name: "kepler",
        end: 2000.0 * PI + 1.0,
        binaries: &[([0, 1], 1.0, 0.999999)],
        by_default: [1e-9, 1e-12],
        at_best: [1e-9, 1e-12, 1e-5, 1e-9],
    },
    Case {
        name: "kozai",
        end: 12000.0,
        binaries: &[([0, 1], 0.9999379901, 0.170044777)],
        by_default: [2e-3, 1e-2],
        at_best: [1e-6, 1e-6, 1e-4, 1e-9],
    },
    Case {
        name: "exchange",
        end: 100.0,
        binaries: &[([0, 2], 0.5823858112, 0.786819585)],
        by_default: [1e-3, 1e-3],
        at_best: [1e-7, 1e-7, 1e-6, 1e-10],
    },
    Case {
        name: "binary_binary",
        end: 80.0,
        binaries: &[([0, 2], 0.4637584149, 0.5976255363), ([1, 3], 0.9946341201, 0.2436714276)],
        by_default: [1e-3, 1e-3],
        at_best: [1e-7, 1e-7, 1e-6, 1e-10],
    },
    Case {
        name: "pythagorean",
        end: 100.0,
        binaries: &[([1, 2], 0.5524948858, 0.9887100028)],
        by_default: [1e-3, 1e-3],
        at_best: [1e-3, 1e-4, f64::INFINITY, 1e-10],
    },
    Case {
        name: "hard_binary_64",
        end: 0.1875,
        binaries: &[([0, 1], 0.0009999550658, 0.5815867584)],
        by_default: [1e-3, 1e-3],
        at_best: [1e-6, 1e-5, 1e-6, 1e-8],
    },
];

fn start(name: &str) -> Particles {
    read_particles(reference(&format!("few-body/{name}.txt"))).unwrap()
}

fn by_default() -> Settings {
    regularised(Regularisation::WithSlowDown, 0.14)
}

/// The semi-major axis and the eccentricity.
fn elements(bodies: &Particles, [first, second]: [usize; 2]) -> [f64; 2] {
    let mass = bodies.mass[first] + bodies.mass[second];
    let r = difference(bodies.position[second], bodies.position[first]);
    let v = difference(bodies.velocity[second], bodies.velocity[first]);
    let axis = (2.0 / length(r) - squared_length(v) / mass).recip();
    [axis, (1.0 - squared_length(cross(r, v)) / (mass * axis)).sqrt()]
}

fn assert_binaries(case: &Case, end: &Particles, tolerances: [f64; 2]) {
    for &(pair, axis, eccentricity) in case.binaries {
        let found = elements(end, pair);
        println!("{}: {found:?}", case.name);
        assert_relative_eq!(found[0], axis, max_relative = tolerances[0]);
        assert_abs_diff_eq!(found[1], eccentricity, epsilon = tolerances[1]);
    }
}

fn energy_error(device: &Device, start: &Particles, end: &Particles) -> f64 {
    (energy(device, &by_default(), end) / energy(device, &by_default(), start) - 1.0).abs()
}

fn expected_positions(case: &Case) -> Vec<[f64; 3]> {
    let table = fs::read_to_string(reference(&format!("few-body/{}.expected.txt", case.name))).unwrap();
    let numbers = |row: &str| row.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<f64>>();
    let rows = table.lines().filter(|row| !row.starts_with('#')).map(numbers);
    rows.filter(|row| (row[0] - case.end).abs() < 1e-9).map(|row| [row[2], row[3], row[4]]).collect()
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn the_default_options_give_the_binaries_elements() {
    for device in devices() {
        for case in &CASES {
            assert_binaries(
                case,
                &evolved(device, by_default(), &start(case.name), case.end),
                case.by_default,
            );
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn short_steps_without_slow_down_give_the_positions_too() {
    for device in devices() {
        for case in &CASES {
            let [axis, eccentricity, position, energy] = case.at_best;
            let start = start(case.name);
            let end = evolved(device, regularised(Regularisation::WithoutSlowDown, 0.02), &start, case.end);
            assert_binaries(case, &end, [axis, eccentricity]);
            // A hard binary in a cluster makes thousands of its own steps, so only the others are placed so well.
            let first = if start.len() > 4 { 2 } else { 0 };
            let miss = miss(&end.position[first..], &expected_positions(case)[first..]);
            let error = energy_error(device, &start, &end);
            assert!(miss < position && error < energy, "{}: {miss:e}, {error:e}", case.name);
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn an_asteroid_is_deflected_by_mars_with_or_without_regularisation() {
    let flybys = [
        ("flyby_ejected", 2.24, [0.452462, 0.764274, -0.432220]),
        ("flyby_missed", 1.76, [0.347374, 0.588851, -0.283220]),
    ];
    let mut softened = settings(Order::Four, Precision::DoubleSingle, 0.14);
    softened.gravity.softening = 1e-7;
    let plain = [(Order::Two, 0.03), (Order::Four, 0.14), (Order::Six, 0.14), (Order::Eight, 0.14)]
        .map(|(order, eta)| settings(order, Precision::Double, eta));
    for device in devices() {
        for (name, time, expected) in flybys {
            for settings in plain.into_iter().chain([softened, by_default()]) {
                let end = evolved(device, settings, &start(name), time);
                assert!(
                    miss(&end.position[2..], &[expected]) < 2e-3,
                    "{name}, {settings:?}: {:?}",
                    end.position
                );
            }
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn the_giant_planets_keep_their_orbits() {
    let device = &devices()[0];
    let start = start("giants");
    let end = evolved(device, by_default(), &start, 745_000.0);
    assert!(energy_error(device, &start, &end) < 1e-6);
    assert_abs_diff_eq!(elements(&end, [0, 1])[0], 5.20, epsilon = 0.01);
}
