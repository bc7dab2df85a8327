//! Collisions and exchanges: radii, the log, and what is left of the stars.

use std::fs;

use approx::{assert_abs_diff_eq, assert_relative_eq};

use super::{CIRCLE, assert_same_files, cells, column, nbody, rows, with_file, words};
use crate::common::{assert_mentions, npy_array, stderr_of};

/// Stars 1 and 3 fall together from rest, far from the others. The last column is the radius.
const FALLING: &str = "1e-9 0 900 0 0 0 0 0\n1 0 0 0 0 0 0 0.1\n1e-9 0 0 900 0 0 0 0.5\n3 1 0 0 0 0 0 0.2\n";
const COLUMNS: &str = "--columns m,x,y,z,vx,vy,vz,radius";

/// How long they take to come within 0.3.
fn time_of_contact() -> f64 {
    (0.21_f64.sqrt() + 0.3_f64.sqrt().acos()) / 8_f64.sqrt()
}

#[test]
fn stars_that_touch_merge_and_the_log_and_the_outputs_say_which() {
    let scratch = with_file(FALLING);
    let summary =
        scratch.json(&format!("nbody in.txt {COLUMNS} --until 1 --every 0.25 --snapshot-every 1 -o run"));
    assert_eq!((summary["n"].as_u64(), summary["lost"].as_u64()), (Some(3), Some(1)));
    assert!(summary["energy_error"].as_f64().unwrap() < 1e-6, "{summary}");
    assert_eq!(words(&scratch, "run/events.csv", "kind"), ["collision"]);
    let logged = |name| cells(&scratch, "run/events.csv", name)[0];
    assert_eq!(["star", "other", "former"].map(logged), [Some(3.0), Some(1.0), None]);
    assert_relative_eq!(logged("time").unwrap(), time_of_contact(), max_relative = 1e-3);
    assert_relative_eq!(logged("energy").unwrap(), -3.0, max_relative = 1e-5);
    assert_eq!(column(&scratch, "stars"), [4.0, 4.0, 4.0, 3.0, 3.0]);

    let (shape, values) = npy_array::<f64>(&scratch.path("run/snapshot_000001.npy"));
    assert_eq!((shape, [values[0], values[9], values[17]]), (vec![3, 9], [0.0, 2.0, 0.5]));
    let merged = [3.0, 4.0, 0.75, 0.0, 0.0, 0.0, 0.0, 0.0, 0.009_f64.cbrt()];
    assert_abs_diff_eq!(values[18..], merged, epsilon = 1e-6);
    assert!(
        fs::read_to_string(scratch.path("run/final.txt"))
            .unwrap()
            .starts_with("# id m x y z vx vy vz radius\n")
    );
    let again = "nbody run/final.txt --columns _,m,x,y,z,vx,vy,vz,radius --until 0 -o again";
    assert!(!stderr_of(&mut scratch.mote(again), 0).contains("overruled"));
}

#[test]
fn a_run_that_ends_just_after_a_collision_logs_it_once_however_it_goes_on() {
    let scratch = with_file(FALLING);
    let flags = format!("{COLUMNS} --every 0.25 --deterministic --resume");
    for (share, collisions) in [(0.99, 0), (1.002, 1), (1.01, 1), (2.0, 1)] {
        nbody(&scratch, &format!("--until {} {flags} -o run", share * time_of_contact()), 0);
        assert_eq!(words(&scratch, "run/events.csv", "kind").len(), collisions);
        assert_eq!(rows(&scratch, "run/final.txt").len(), 4 - collisions);
    }
    nbody(&scratch, &format!("--until {} {flags} -o whole", 2.0 * time_of_contact()), 0);
    assert_same_files(&scratch, "run", "whole");
    scratch.write("in.txt", FALLING.replace("0.2\n", "0.21\n"));
    assert_mentions(&nbody(&scratch, &format!("--until 9 {flags} -o run"), 1), &["another input"]);
}

#[test]
fn one_radius_for_all_serves_backwards_too() {
    let scratch = with_file("1 0 0 0 0 0 0\n3 1 0 0 0 0 0\n");
    nbody(&scratch, "--radius 0.15 --until -1 -o run", 0);
    assert_relative_eq!(
        cells(&scratch, "run/events.csv", "time")[0].unwrap(),
        -time_of_contact(),
        max_relative = 1e-3
    );
}

#[test]
fn a_radius_is_only_taken_where_it_is_asked_for_and_makes_sense() {
    let scratch = with_file(&format!("m x y z vx vy vz radius\n{}", CIRCLE.replace('\n', " 9\n")));
    assert_eq!(scratch.json("nbody in.txt --until 0.1 -o run")["n"], 2);
    for (flags, status, part) in [
        (format!("{COLUMNS} --radius 1"), 2, "not both"),
        (format!("{COLUMNS},radius"), 2, "radius once"),
        (format!("{COLUMNS} --no-regularisation"), 1, "need regularisation"),
        ("--columns m,radius,y,z,vx,vy,vz,x".into(), 1, "line 3: the radius is -0.5"),
    ] {
        assert_mentions(&nbody(&scratch, &format!("--until 1 {flags} --force -o run"), status), &[part]);
    }
}

#[test]
fn a_pair_that_is_merged_at_the_start_keeps_its_volume() {
    let scratch = with_file(FALLING);
    nbody(&scratch, &format!("{COLUMNS} --until 0 --merge-binaries 2 --snapshot-every 1 -o run"), 0);
    let (_, values) = npy_array::<f64>(&scratch.path("run/snapshot_000000.npy"));
    assert_abs_diff_eq!(
        [values[8], values[17], values[26]][..],
        [0.0, 0.009_f64.cbrt(), 0.5],
        epsilon = 1e-15
    );
}

#[test]
fn a_run_that_cannot_go_on_names_the_stars_by_id_and_keeps_its_checkpoint() {
    // Star 0 is removed first, so that the rows of the two that fall together are no longer their ids.
    let scratch = with_file("1e-6 0 0 100 0 0 9\n1 0.5 0 0 0 0 0\n1 -0.5 0 0 0 0 0\n");
    let flags = "--no-regularisation --remove-escapers --every 0.25 --resume -o run";
    assert_eq!(scratch.json(&format!("nbody in.txt --until 0.5 {flags}"))["lost"], 1);
    let before = fs::read(scratch.path("run/checkpoint.bin")).unwrap();
    assert_mentions(&nbody(&scratch, &format!("--until 2 {flags}"), 1), &["t = 7.85", "body 1", "body 2"]);
    assert!(fs::read(scratch.path("run/checkpoint.bin")).unwrap() == before);
}
