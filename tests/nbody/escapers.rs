//! Stars that leave an isolated cluster: the log of them, and their removal.

use std::fs;

use approx::assert_abs_diff_eq;

use super::{assert_same_files, binary, bodies, cells, column, nbody, rows, table, with_cluster, words};
use crate::common::{Scratch, assert_mentions, npy_array};

/// Thirty bound stars. Star 0 has left already, 31 and 32 are a binary that is about to with 33 around one of them,
/// and 34 is far and unbound but on its way in.
fn with_leavers() -> Scratch {
    let scratch = with_cluster(30);
    let mut stars = vec![[0.01, 0.0, 20.0, 0.0, 0.0, 2.0, 0.0]];
    stars.extend(rows(&scratch, "in.txt"));
    let pair = binary([0.02, 4.3, 0.0, 0.0, 15.0, 0.0, 0.0], 0.5, 0.02, 0.0);
    stars.extend(pair);
    stars.push(binary(pair[1], 1.0, 0.004, 0.0)[1]);
    stars.push([0.01, 0.0, 0.0, 30.0, 0.0, 0.0, -2.0]);
    scratch.write("in.txt", table(&stars));
    scratch
}

const FLAGS: &str = "--every 0.125 --snapshot-every 0.25 --eta 0.07 --deterministic";

fn assert_logs_each_escape_once(scratch: &Scratch) {
    let kinds = words(scratch, "run/events.csv", "kind");
    let escapes = |name| {
        let all = cells(scratch, "run/events.csv", name).into_iter().zip(&kinds);
        Vec::from_iter(all.filter(|(_, kind)| *kind == "escape").map(|(cell, _)| cell.unwrap()))
    };
    assert_eq!(escapes("star"), [0.0, 31.0, 32.0, 33.0]);
    assert_eq!(escapes("time"), [0.0, 0.25, 0.25, 0.25]);
}

#[test]
fn escapers_are_logged_and_stay_unless_their_removal_is_asked_for() {
    let scratch = with_leavers();
    for until in [0.25, 0.3, 0.5] {
        nbody(&scratch, &format!("--until {until} {FLAGS} --resume -o run"), 0);
    }
    assert_logs_each_escape_once(&scratch);
    assert_eq!(npy_array::<f64>(&scratch.path("run/snapshot_000002.npy")).0, [35, 7]);
    assert_eq!(column(&scratch, "removed_energy"), [0.0; 5]);
}

#[test]
fn removed_escapers_leave_whole_and_their_energy_is_accounted() {
    let scratch = with_leavers();
    let summary = scratch.json(&format!("nbody in.txt --until 0.5 {FLAGS} --remove-escapers -o run"));
    assert_logs_each_escape_once(&scratch);
    assert_eq!(["n", "lost", "merged"].map(|name| summary[name].as_u64()), [31, 4, 0].map(Some));
    assert_eq!(column(&scratch, "stars"), [35.0, 34.0, 34.0, 31.0, 31.0]);
    assert!(column(&scratch, "particle_steps").is_sorted_by(|a, b| a < b));

    let sums = scratch.json("gravity run/final.txt");
    let left = sums["kinetic"].as_f64().unwrap() + sums["potential"].as_f64().unwrap();
    let removed = column(&scratch, "removed_energy")[4];
    assert!(removed > 2.0, "{removed}");
    assert_abs_diff_eq!(left + removed, summary["starting_energy"].as_f64().unwrap(), epsilon = 1e-5);
    assert_abs_diff_eq!(left + removed, summary["energy"].as_f64().unwrap(), epsilon = 1e-12);
    assert!(summary["cluster_energy_error"].as_f64().unwrap() < 1e-5, "{summary}");

    let (shape, values) = npy_array::<f64>(&scratch.path("run/snapshot_000002.npy"));
    assert_eq!(shape, [31, 8]);
    assert_eq!(
        Vec::from_iter(values.into_iter().step_by(8)),
        Vec::from_iter((1..=30).chain([34]).map(f64::from))
    );
    assert_eq!(bodies(&scratch, "run/snapshot_000002.npy"), bodies(&scratch, "run/final.txt"));
    let [end, xyz] = ["run/final.txt", "run/snapshot_000002.xyz"]
        .map(|name| fs::read_to_string(scratch.path(name)).unwrap());
    assert!(end.starts_with("# id m x y z vx vy vz\n1 0.03") && xyz.ends_with(" 0.01 34\n"));
    assert_mentions(&xyz, &["mass:R:1:id:I:1 "]);
}

#[test]
fn a_run_that_removes_escapers_resumes_exactly() {
    let scratch = with_leavers();
    for (until, folder) in [(0.0, "run"), (0.25, "run"), (0.3, "run"), (0.5, "run"), (0.5, "whole")] {
        nbody(&scratch, &format!("--until {until} {FLAGS} --remove-escapers --resume -o {folder}"), 0);
    }
    assert_same_files(&scratch, "run", "whole");
    assert_mentions(
        &nbody(&scratch, &format!("--until 1 {FLAGS} --resume -o run"), 1),
        &["--remove-escapers"],
    );
}

#[test]
fn one_fast_star_does_not_unbind_the_rest() {
    let scratch = with_cluster(40);
    let mut stars = rows(&scratch, "in.txt");
    stars[0][4] = 400.0;
    scratch.write("in.txt", table(&stars));
    nbody(&scratch, "--until 0 -o run", 0);
    assert!((0.9..0.98).contains(&column(&scratch, "bound_mass")[0]));
    assert_abs_diff_eq!(column(&scratch, "centre_vx")[0], 0.0, epsilon = 0.1);
}
