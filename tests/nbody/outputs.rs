//! What a run writes.

use std::f64::consts::PI;
use std::fs;

use approx::{assert_abs_diff_eq, assert_relative_eq};

use super::{CIRCLE, USUAL_FILES, bodies, cells, column, contents, nbody, with_cluster, with_file};
use crate::common::{Scratch, assert_mentions, npy_array};

#[test]
fn every_order_ends_on_the_circle_at_the_time_asked_for() {
    let scratch = with_file(CIRCLE);
    for flags in ["--order 2 --step 0.002", "--eta 0.02", "--order 6", "--order 8"] {
        let summary = scratch.json(&format!(
            "nbody in.txt --until 1.3 --every 0.5 {flags} --no-regularisation -o run --force"
        ));
        assert_eq!((summary["time"].as_f64(), summary["finished"].as_bool()), (Some(1.3), Some(true)));
        assert_eq!(
            summary["particle_steps"].as_u64(),
            summary["block_steps"].as_u64().map(|steps| 2 * steps)
        );
        let (sin, cos) = 1.3_f64.sin_cos();
        let end = bodies(&scratch, "run/final.txt");
        assert_abs_diff_eq!(end.position[0][..], [0.5 * cos, 0.5 * sin, 0.0], epsilon = 1e-5);
        assert_abs_diff_eq!(end.velocity[1][..], [0.5 * sin, -0.5 * cos, 0.0], epsilon = 1e-5);
        assert_eq!(column(&scratch, "time"), [0.0, 0.5, 1.0, 1.3]);
        assert_abs_diff_eq!(column(&scratch, "angular_momentum_z")[..], [0.25; 4], epsilon = 1e-6);
        assert_eq!(column(&scratch, "bound_pairs"), [1.0; 4]);
    }
}

#[test]
fn the_energy_error_is_that_of_the_final_bodies() {
    let scratch = with_cluster(64);
    let summary = scratch.json("nbody in.txt --until 0.3 --softening 0.01 --precision single -o run");
    let [before, after] = ["in.txt", "run/final.txt"].map(|file| {
        let sums = scratch.json(&format!("gravity {file} --softening 0.01"));
        sums["kinetic"].as_f64().unwrap() + sums["potential"].as_f64().unwrap()
    });
    let error = summary["energy_error"].as_f64().unwrap();
    assert!(0.0 < error && error < 1e-4, "{error}");
    assert_abs_diff_eq!(error, (after / before - 1.0).abs(), epsilon = 1e-14);
    assert_eq!(column(&scratch, "energy_error").last(), Some(&error));
}

#[test]
fn outputs_do_not_change_the_orbits() {
    let scratch = with_cluster(32);
    nbody(&scratch, "--until 0.6 --deterministic -o few", 0);
    nbody(&scratch, "--until 0.6 --deterministic --every 0.1 --snapshot-every 0.07 -o run", 0);
    assert_eq!(bodies(&scratch, "few/final.txt"), bodies(&scratch, "run/final.txt"));
    assert_eq!(column(&scratch, "time"), [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]);
    let names = Vec::from_iter(contents(&scratch, "few").into_keys());
    assert_eq!(names, USUAL_FILES);
}

#[test]
fn snapshots_hold_the_bodies_at_their_times() {
    let scratch = with_cluster(8);
    nbody(&scratch, "--until 0.5 --snapshot-every 0.2 --deterministic -o run", 0);
    nbody(&scratch, "--until 0.4 --snapshot-every 1 --snapshot-format xyz --deterministic -o short", 0);
    assert_eq!(cells(&scratch, "run/snapshots.csv", "time"), [0.0, 0.2, 0.4, 0.5].map(Some));
    assert_eq!(cells(&scratch, "run/snapshots.csv", "number"), [0.0, 1.0, 2.0, 3.0].map(Some));
    for (number, same) in [(0, "in.txt"), (2, "short/final.txt"), (3, "run/final.txt")] {
        assert_eq!(bodies(&scratch, &format!("run/snapshot_00000{number}.npy")), bodies(&scratch, same));
    }
    assert!(
        scratch.path("short/snapshot_000001.xyz").exists()
            && !scratch.path("short/snapshot_000001.npy").exists()
    );

    let (shape, values) = npy_array::<f64>(&scratch.path("run/snapshot_000001.npy"));
    let xyz = fs::read_to_string(scratch.path("run/snapshot_000001.xyz")).unwrap();
    let lines: Vec<&str> = xyz.lines().collect();
    assert_eq!((shape, lines[0], lines.len()), (vec![8, 7], "8", 10));
    assert_mentions(lines[1], &["Properties=species:S:1:pos:R:3:velo:R:3:mass:R:1", "Time=0.2 "]);
    for (line, row) in lines[2..].iter().zip(values.chunks(7)) {
        let numbers: Vec<f64> =
            line.strip_prefix("X ").unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!(numbers, [&row[1..], &row[..1]].concat());
    }
}

#[test]
fn a_displaced_plummer_sphere_has_its_radii_about_its_own_centre() {
    let scratch = Scratch::new();
    scratch.json("init plummer -n 8000 --unscaled -o sphere.txt");
    let sphere = bodies(&scratch, "sphere.txt");
    let rows = sphere.position.iter().zip(&sphere.velocity);
    let row = |([x, y, z], [vx, vy, vz]): (&[f64; 3], &[f64; 3])| {
        format!("1.25e-4 {} {y} {z} {vx} {} {vz}\n", x + 30.0, vy + 2.0)
    };
    scratch.write("in.txt", rows.map(row).collect::<String>());
    let said = nbody(&scratch, "--until 0 --order 2 -o run", 0);
    assert!(said.contains("K/|W| = 0.") && !said.contains("warning"), "{said}");

    let only = |name: &str| column(&scratch, name)[0];
    let scale = 3.0 * PI / 16.0;
    for percent in [5, 10, 25, 50, 75, 90] {
        let expected = scale / ((f64::from(percent) / 100.0).powf(-2.0 / 3.0) - 1.0).sqrt();
        assert_relative_eq!(only(&format!("r{percent}")), expected, max_relative = 0.06);
    }
    // The mean of r² over the cube of Plummer's density is 0.3 b².
    assert_relative_eq!(only("core_radius"), 0.3_f64.sqrt() * scale, max_relative = 0.1);
    assert_abs_diff_eq!([only("centre_x"), only("centre_y")][..], [30.0, 0.0], epsilon = 0.04);
    assert_abs_diff_eq!(only("angular_momentum_z"), 60.0, epsilon = 0.03);
    assert_abs_diff_eq!(only("virial_ratio"), 0.5, epsilon = 0.02);
    assert_eq!((only("escapers"), only("hard_pairs"), column(&scratch, "time")), (0.0, 0.0, vec![0.0]));
}

#[test]
fn an_escaper_is_far_and_unbound_and_a_binary_is_judged_as_one_body() {
    let scratch = with_cluster(50);
    let cluster = fs::read_to_string(scratch.path("in.txt")).unwrap();
    let leaving = "1e-6 50 0 0 1 0 0";
    let far_and_bound = "1e-6 0 50 0 0.1 0 0";
    let fast_and_near = "1e-6 0 0 0.1 9 0 0";
    let resting_binary = "0.01 0 0 50 0 1.2 0\n0.01 0.005 0 50 0 -1.2 0";
    scratch
        .write("in.txt", format!("{cluster}{leaving}\n{far_and_bound}\n{fast_and_near}\n{resting_binary}\n"));
    nbody(&scratch, "--until 0 -o run", 0);
    assert_eq!(column(&scratch, "escapers"), [1.0]);
    assert_eq!(column(&scratch, "hard_pairs"), [1.0]);
}

#[test]
fn the_plot_has_a_curve_through_every_row_for_each_radius() {
    let scratch = with_cluster(16);
    nbody(&scratch, "--until 0.5 --every 0.05 -o run", 0);
    let svg = fs::read_to_string(scratch.path("run/diagnostics.svg")).unwrap();
    assert_mentions(&svg, &["<svg", "relative energy error", "50% of mass", "core", "</svg>"]);
    let points = |line: &str| line.split_once("points=").map_or(0, |(_, points)| points.matches(',').count());
    assert_eq!(svg.lines().filter(|line| points(line) == 11).count(), 8);
}

#[test]
fn the_benchmark_times_whole_runs_and_checks_their_energy() {
    let report = Scratch::new().json("bench nbody --device emulator");
    let row = &report["rows"][0];
    assert!(row["name"] == "nbody/plummer64" && row["unit"] == "s" && row["value"].as_f64() > Some(0.0));
    assert!(row["error"].as_f64().unwrap() < 2.6e-7);
    assert_eq!(report["rows"][2]["name"], "nbody/binaries64");
}
