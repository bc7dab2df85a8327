//! Runs to a negative time.

use std::fs;

use approx::assert_abs_diff_eq;

use super::{
    CIRCLE, assert_same_files, bodies, cells, column, contents, nbody, rows, table, with_cluster, with_file,
};
use crate::common::assert_mentions;

#[test]
fn a_run_backwards_is_the_run_forwards_with_velocities_reversed() {
    let reversed = |[m, x, y, z, vx, vy, vz]: [f64; 7]| [m, x, y, z, -vx, -vy, -vz];
    let scratch = with_cluster(16);
    nbody(&scratch, "--until -0.5 --every 0.2 --snapshot-every 0.3 --deterministic -o run", 0);
    assert_eq!(column(&scratch, "time"), [0.0, -0.2, -0.4, -0.5]);
    assert_eq!(cells(&scratch, "run/snapshots.csv", "time"), [0.0, -0.3, -0.5].map(Some));
    assert_eq!(bodies(&scratch, "run/snapshot_000000.npy"), bodies(&scratch, "in.txt"));
    let svg = fs::read_to_string(scratch.path("run/diagnostics.svg")).unwrap();
    assert_mentions(&svg, &["\n-0.3\n", "\n-0.5\n"]);

    scratch.write("in.txt", table(&Vec::from_iter(rows(&scratch, "in.txt").into_iter().map(reversed))));
    nbody(&scratch, "--until 0.5 --deterministic -o forwards", 0);
    let mirrored = Vec::from_iter(rows(&scratch, "forwards/final.txt").into_iter().map(reversed));
    assert_eq!(rows(&scratch, "run/final.txt"), mirrored);
}

#[test]
fn a_circle_is_where_it_was() {
    let scratch = with_file(CIRCLE);
    assert_eq!(scratch.json("nbody in.txt --until -1e0 --eta 0.02 -o run")["time"], -1.0);
    let (sin, cos) = (-1_f64).sin_cos();
    let expected = [0.5, 0.5 * cos, 0.5 * sin, 0.0, -0.5 * sin, 0.5 * cos, 0.0];
    assert_abs_diff_eq!(rows(&scratch, "run/final.txt")[0][..], expected, epsilon = 1e-7);
    assert!(column(&scratch, "angular_momentum_z").iter().all(|spin| (spin - 0.25).abs() < 1e-7));
}

#[test]
fn it_resumes_exactly_and_does_not_turn_round() {
    let scratch = with_cluster(12);
    let flags = "--every 0.1 --snapshot-every 0.15 --deterministic --resume";
    for (until, folder) in [(-0.2, "run"), (-0.33, "run"), (-0.5, "run"), (-0.5, "whole")] {
        nbody(&scratch, &format!("--until {until} {flags} -o {folder}"), 0);
    }
    assert_same_files(&scratch, "run", "whole");
    assert_mentions(
        &nbody(&scratch, &format!("--until 1 {flags} -o run"), 1),
        &["began with negative --until"],
    );
    assert_mentions(&nbody(&scratch, &format!("--until -0.4 {flags} -o run"), 1), &["has reached t = -0.5"]);
    assert_eq!(contents(&scratch, "run"), contents(&scratch, "whole"));
}
