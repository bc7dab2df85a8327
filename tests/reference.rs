//! Outside inputs with their answers. They are not part of the project: `MOTE_REFERENCE_DIR` names their
//! folder, and `cargo test -- --ignored` runs these tests.

use std::fs;
use std::path::PathBuf;

use approx::assert_relative_eq;
use mote::formats::read_particles;
use mote::gravity::{Gravity, Order, Precision, Settings, bodies_of, oracle};

use crate::common::{Scratch, devices, json_of, npz_array};

fn reference(name: &str) -> PathBuf {
    crate::common::reference("gravity").join(name)
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn every_file_has_its_energies() {
    // File, softening and G, then N, M, K and W.
    let cases = [
        ("plummer1k.in", 0.0, 1.0, 1024, [1.0, 0.25, -0.5]),
        ("plummer1k.in", 0.01, 1.0, 1024, [1.0, 0.25, -0.4997509050257]),
        ("nbabel-input128.txt", 0.0, 1.0, 128, [1.0, 0.25, -0.5]),
        ("nemo-p10.tsf", 0.0, 1.0, 10, [1.0, 0.15774514522384, -0.42778255160213]),
        ("plummer128.nemo", 0.0, 1.0, 128, [1.0, 0.23021439517365, -0.47350304014444]),
        ("starlab-p10.dyn", 0.0, 1.0, 10, [1.0, 0.25, -0.5]),
        ("mcluster.dat.10", 0.0, 1.0, 1000, [1.00269635118, 1951.1300297441, -4305.5220846927]),
        ("mcluster-table.txt", 0.0, 0.004300917270, 1000, [621.81911, 2655271.0627883, -5601980.9292927]),
        ("pythagorean.txt", 0.0, 1.0, 3, [12.0, 0.0, -769.0 / 60.0]),
        ("figure8.txt", 0.0, 1.0, 3, [3.0, 1.212858001158, -2.4999999929244]),
        ("kepler-e09.txt", 0.0, 1.0, 2, [1.0, 0.0049342105263158, -0.098684210526316]),
    ];
    for (name, softening, g, count, [mass, kinetic, potential]) in cases {
        let particles = read_particles(reference(name)).unwrap();
        assert_eq!(particles.len(), count);
        assert_relative_eq!(particles.total_mass(), mass, max_relative = 1e-11);
        assert_relative_eq!(particles.kinetic_energy(), kinetic, max_relative = 1e-12);
        for device in devices() {
            // McLuster's binaries are far closer than single precision resolves.
            for (precision, tolerance) in Precision::ALL.into_iter().zip([1e-6, 1e-6, 1e-12]) {
                let mut settings = Settings::new(Order::Eight, precision);
                settings.softening = softening;
                settings.g = g;
                let fields = Gravity::of_particles(device, settings, &particles).unwrap().fields().unwrap();
                assert_relative_eq!(
                    particles.potential_energy(&fields.potential),
                    potential,
                    max_relative = tolerance
                );
            }
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn mclusters_binaries_leave_every_derivative_right_in_double_single() {
    let particles = read_particles(reference("mcluster.dat.10")).unwrap();
    for device in devices() {
        let settings = Settings::new(Order::Eight, Precision::DoubleSingle);
        let bodies = bodies_of(device, settings, &particles).unwrap();
        let truth = oracle::fields(&settings, &bodies, &bodies);
        let found = Gravity::of_particles(device, settings, &particles).unwrap().fields().unwrap();
        for (level, (found, truth)) in found.vectors().into_iter().zip(truth.vectors()).enumerate() {
            let errors = oracle::relative_errors(found, truth);
            assert!(
                errors[500] < 1e-5 && errors[999] < 1e-3,
                "derivative {level}: {:e}, at worst {:e}",
                errors[500],
                errors[999]
            );
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn the_program_matches_the_forces_of_plummer1k() {
    let text = fs::read_to_string(reference("plummer1k.forces.txt")).unwrap();
    let parse = |line: &str| line.split_whitespace().map(|value| value.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = text.lines().skip(1).map(parse).collect();
    let column = |number: usize| rows.iter().map(|row| row[number]).collect::<Vec<f64>>();

    let scratch = Scratch::new();
    let path = scratch.path("forces.npz");
    for (precision, limit) in [("single", 1e-6), ("double-single", 2e-7), ("double", 1e-14)] {
        let mut command =
            scratch.mote(&format!("gravity --order 6 --precision {precision} --nearest -o forces.npz"));
        assert_eq!(json_of(command.arg(reference("plummer1k.in")))["n"], 1024);
        for (level, name) in ["acc", "jerk", "snap"].into_iter().enumerate() {
            let truth: Vec<[f64; 3]> =
                rows.iter().map(|row| [0, 1, 2].map(|axis| row[3 * level + axis])).collect();
            let errors = oracle::relative_errors(npz_array::<f64>(&path, name).1.as_chunks().0, &truth);
            let median_limit = if level == 0 { limit } else { 5.0 * limit };
            assert!(
                errors[512] <= median_limit && errors[1023] <= 100.0 * limit,
                "{name} in {precision}: {:e}, at worst {:e}",
                errors[512],
                errors[1023]
            );
        }
        assert_relative_eq!(npz_array::<f64>(&path, "pot").1[..], column(9), max_relative = 5.0 * limit);
        assert_eq!(
            npz_array::<i64>(&path, "nearest").1,
            column(10).iter().map(|&row| row as i64).collect::<Vec<_>>()
        );
        let squares: Vec<f64> = npz_array::<f64>(&path, "nearest_distance").1.iter().map(|d| d * d).collect();
        assert_relative_eq!(squares[..], column(11), max_relative = 1e-14);
    }
}
