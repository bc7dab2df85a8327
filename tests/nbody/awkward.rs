//! Inputs and options at the edges, and what is said about them.

use std::fs;

use approx::assert_abs_diff_eq;

use super::{CIRCLE, bodies, cells, column, nbody, with_cluster, with_file};
use crate::common::assert_mentions;

#[test]
fn bodies_that_feel_no_force_go_straight_on() {
    for (rows, count) in [("", 0), ("2 0 0 0 1 0 0\n", 1), ("0 0 0 0 1 0 0\n0 0 0 0 1 0 0\n", 2)] {
        let scratch = with_file(rows);
        let summary =
            scratch.json("nbody in.txt --until 2.5 --every 1 --snapshot-every 1 --merge-binaries 1 -o run");
        assert_eq!((summary["time"].as_f64(), summary["energy_error"].as_f64()), (Some(2.5), Some(0.0)));
        assert_eq!(bodies(&scratch, "run/final.txt").position, vec![[2.5, 0.0, 0.0]; count]);
        assert_eq!(cells(&scratch, "run/diagnostics.csv", "virial_ratio"), [None; 4]);
        assert_eq!(cells(&scratch, "run/diagnostics.csv", "core_radius"), [None; 4]);

        let said = nbody(&scratch, "--until 3 --merge-binaries 1 --resume -o run", 0);
        assert_eq!(said.contains("warning"), count == 0, "{said}");
        assert_eq!(bodies(&scratch, "run/final.txt").position, vec![[3.0, 0.0, 0.0]; count]);
    }
}

#[test]
fn a_massless_body_keeps_its_row_and_its_orbit() {
    let scratch = with_file("0 1 0 0 0 1 0\n1 0 0 0 0 0 0\n");
    let said = nbody(&scratch, "--until 1 --eta 0.02 -o run", 0);
    assert!(!said.contains("warning"), "{said}");
    assert_mentions(&said, &["massless bodies have no energy"]);
    let end = bodies(&scratch, "run/final.txt");
    assert_eq!((end.mass, end.position[1]), (vec![0.0, 1.0], [0.0; 3]));
    assert_abs_diff_eq!(end.position[0][..], [1_f64.cos(), 1_f64.sin(), 0.0], epsilon = 1e-6);
}

#[test]
fn the_error_of_a_parabolic_orbit_is_relative_to_its_parts() {
    let scratch = with_file("1 0.5 0 0 0 1 0\n1 -0.5 0 0 0 -1 0\n");
    let summary = scratch.json("nbody in.txt --until 2 --no-regularisation -o run");
    assert_abs_diff_eq!(summary["starting_energy"].as_f64().unwrap(), 0.0, epsilon = 1e-14);
    assert_abs_diff_eq!(summary["energy_scale"].as_f64().unwrap(), 2.0, epsilon = 1e-14);
    let error = summary["energy_error"].as_f64().unwrap();
    assert!(0.0 < error && error < 1e-4, "{error}");
}

#[test]
fn a_large_energy_error_is_pointed_out_once_even_in_a_moving_frame() {
    for rows in [CIRCLE, "0.5 0.5 0 0 0 0.5 1000\n0.5 -0.5 0 0 0 -0.5 1000\n"] {
        let said = nbody(&with_file(rows), "--until 9 --every 1 --order 2 --step 1 -o run", 0);
        assert_eq!(said.matches("not to be trusted").count(), 1, "{said}");
    }
}

#[test]
fn wrong_units_are_pointed_out_and_a_cold_start_is_not() {
    let scratch = with_cluster(2);
    scratch.json("init plummer -n 40 --G 0.0043 --total-mass 600 -o in.txt");
    assert_mentions(
        &nbody(&scratch, "--until 0 -o wrong", 0),
        &["K/|W| = 0.00215", "G would be 4.3e-3", "units"],
    );
    let right = nbody(&scratch, "--until 0 --G 0.0043 -o right", 0);
    assert!(right.contains("K/|W| = 0.500") && !right.contains("warning"), "{right}");

    let cold = nbody(&with_file(include_str!("../../examples/pythagorean.csv")), "--until 0 -o run", 0);
    assert!(cold.contains("K/|W| = 0") && !cold.contains("warning"), "{cold}");
}

#[test]
fn a_tight_pair_neither_hides_wrong_units_nor_fakes_them() {
    let scratch = with_cluster(40);
    let cluster = fs::read_to_string(scratch.path("in.txt")).unwrap();
    // At its apocentre, and then on a circle if G is 200.
    for (speed, flags, is_wrong) in
        [(1.0, "", false), (5000.0, "--G 200", true), (5000.0, "--G 200 --softening 1e-3", true)]
    {
        scratch.write("in.txt", format!("{cluster}0.025 1e-7 3 0 0 {speed} 0\n0.025 0 3 0 0 -{speed} 0\n"));
        let said = nbody(&scratch, &format!("--until 0 {flags} -o run --force"), 0);
        assert_eq!(said.contains("units right"), is_wrong, "{said}");
    }
}

#[test]
fn motion_of_the_whole_does_not_shrink_the_energy_error() {
    let [resting, moving] = [CIRCLE, "0.5 0.5 0 0 0 0.5 1000\n0.5 -0.5 0 0 0 -0.5 1000\n"].map(|rows| {
        with_file(rows).json("nbody in.txt --until 3 --order 2 --step 0.5 -o run")["energy_error"].as_f64()
    });
    assert_abs_diff_eq!(resting.unwrap(), moving.unwrap(), epsilon = 1e-8);
}

#[test]
fn the_rows_around_one_star_follow_the_orbits() {
    let scratch = with_file("1 0 0 0 0 0 0\n0 1 0 0 0 1 0\n0 0 1 0 -1 0 0\n");
    nbody(&scratch, "--until 1 -o run", 0);
    assert_eq!(column(&scratch, "time"), [0.0, 0.25, 0.5, 0.75, 1.0]);
}

#[test]
fn bodies_in_one_place_are_named_unless_softened_or_merged() {
    let scratch = with_file(&"1 0 0 0 0 0 0\n".repeat(9));
    assert_mentions(&nbody(&scratch, "--until 1 -o run", 1), &["bodies 0 and 1", "same position"]);
    nbody(&scratch, "--until 1 --every 1 --softening 0.5 -o run", 0);
    assert_eq!(column(&scratch, "r90"), [0.0; 2]);
    nbody(&scratch, "--until 1 --merge-binaries 1e-9 -o merged", 0);
    assert_eq!(bodies(&scratch, "merged/final.txt").mass, [9.0]);
}

#[test]
fn a_collision_stops_the_run_and_keeps_the_rows_before_it() {
    let scratch = with_file("1 0.5 0 0 0 0 0\n1 -0.5 0 0 0 0 0\n");
    assert_mentions(
        &nbody(&scratch, "--until 2 --every 0.25 --no-regularisation -o run", 1),
        &["error: at t = ", "body 0", "body 1"],
    );
    assert_eq!(column(&scratch, "time"), [0.0, 0.25, 0.5, 0.75]);
    assert!(!scratch.path("run/final.txt").exists());
}

#[test]
fn options_out_of_range_are_refused_by_name() {
    let scratch = with_file(CIRCLE);
    for (flags, status, part) in [
        ("", 2, "--until"),
        ("--until -1e300", 1, "--until is -1e300"),
        ("--until 1 --position 1,2", 2, "three numbers"),
        ("--until 1 --velocity 1,2,nan", 2, "--velocity"),
        ("--until 1 --field plummer:mass=1", 2, "plummer"),
        ("--until 1 --radius 0", 2, "--radius"),
        ("--until 1 --radius 0.1 --softening 0.1", 1, "radii need regularisation"),
        ("--until 1 --no-regularisation --no-slow-down", 2, "--no-slow-down"),
        ("--until inf", 2, "--until"),
        ("--until 1 --eta 7", 2, "eta"),
        ("--until 1 --step 0.1", 2, "order 2"),
        ("--until 1 --every 0", 2, "--every"),
        ("--until 1 --checkpoint-seconds nan", 2, "--checkpoint-seconds"),
        ("--until 1 --snapshot-format npy", 2, "--snapshot-every"),
        ("--until 1 --resume --force", 2, "--force"),
        ("--until 1e300", 1, "--until is 1e300"),
        ("--until 1 --order 2 --step 1e-60", 1, "--step 1e-60"),
        ("--until 1 --every 5e-324", 2, "--every"),
        ("--until 1 --max-hours 1e300", 2, "--max-hours"),
        ("--until 1 --snapshot-every 1e-300", 1, "--snapshot-every"),
    ] {
        assert_mentions(&nbody(&scratch, &format!("{flags} -o run"), status), &[part]);
    }
    // None of them has left anything in the way.
    nbody(&scratch, "--until 0 -o run", 0);
}

#[test]
fn the_least_and_the_greatest_times_end() {
    let scratch = with_file(CIRCLE);
    for until in [5e-324, 1e-323, 1e-310, f64::MIN_POSITIVE] {
        let intervals = "--every 1e308 --snapshot-every 1e-307 --checkpoint-seconds 5e-324";
        nbody(&scratch, &format!("--until {until:?} {intervals} --force -o run"), 0);
        assert_eq!(column(&scratch, "time"), [0.0, until]);
        assert_eq!(bodies(&scratch, "run/final.txt").position[0][0], 0.5);
    }
    scratch.write("in.txt", "1 0 0 0 1 0 0\n");
    assert_eq!(scratch.json("nbody in.txt --until 1e60 --force -o run")["time"], 1e60);
}
