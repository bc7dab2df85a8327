//! Going on from a checkpoint, and refusing to.

use std::fs;

use approx::assert_abs_diff_eq;
use proptest::prelude::*;

use super::{CIRCLE, assert_same_files, bodies, cells, column, contents, nbody, with_cluster, with_file};
use crate::common::{assert_mentions, seeded, stderr_of};

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn a_run_in_stages_leaves_the_same_files_as_one_in_a_piece(
        mut stops in prop::collection::vec(0..=10_u32, 2..4),
        order in prop::sample::select(vec![2, 4, 6, 8]),
    ) {
        let scratch = with_cluster(12);
        let flags = format!("--order {order} --softening 0.05 --every 0.1 --snapshot-every 0.15 --deterministic");
        nbody(&scratch, &format!("--until 0.5 {flags} -o whole"), 0);
        stops.sort();
        for stop in stops.into_iter().chain([10]) {
            nbody(&scratch, &format!("--until {} {flags} --resume -o run", f64::from(stop) / 20.0), 0);
        }
        assert_same_files(&scratch, "run", "whole");
    }
}

#[test]
fn max_hours_stops_with_a_checkpoint_and_no_final_bodies() {
    let scratch = with_cluster(12);
    let flags = "--until 1 --every 0.25 --deterministic";
    let summary = scratch.json(&format!("nbody in.txt {flags} --max-hours 0 -o run"));
    assert!(summary["finished"] == false && summary["time"].as_f64().unwrap() < 1.0, "{summary}");
    assert!(!scratch.path("run/final.txt").exists());
    let [resumed, whole] =
        ["--resume -o run", "-o whole"].map(|rest| scratch.json(&format!("nbody in.txt {flags} {rest}")));
    assert_eq!(resumed, whole);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn intervals_are_kept_unless_new_ones_are_given() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 0.5 --every 0.25 -o run", 0);
    nbody(&scratch, "--until 0.9 --snapshot-every 0.3 --resume -o run", 0);
    nbody(&scratch, "--until 1.3 --every 0.2 --resume -o run", 0);
    assert_eq!(column(&scratch, "time"), [0.0, 0.25, 0.5, 0.75, 1.0, 1.2, 1.3]);
    assert_eq!(cells(&scratch, "run/snapshots.csv", "time"), [0.6, 0.9, 1.2, 1.3].map(Some));
}

#[test]
fn another_input_or_other_settings_are_refused_and_change_nothing() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 1 --every 1 -o run", 0);
    let before = contents(&scratch, "run");
    let changes =
        ["--order 6", "--precision single", "--softening 0.1", "--G 2", "--eta 0.1", "--merge-binaries 0.1"];
    for change in changes.into_iter().chain(["--deterministic", "--order 2 --step 0.1"]) {
        assert_mentions(&nbody(&scratch, &format!("--until 2 {change} --resume -o run"), 1), &["began with"]);
    }
    assert_mentions(
        &nbody(&scratch, "--until 2 --eta 0.1 --resume -o run", 1),
        &["--eta 0.14, and now has --eta 0.1"],
    );
    assert_mentions(&nbody(&scratch, "--until 0.5 --resume -o run", 1), &["has reached t = 1.0"]);
    scratch.write("in.txt", CIRCLE.replacen("0.5", "0.5000000000000001", 1));
    assert_mentions(&nbody(&scratch, "--until 2 --resume -o run", 1), &["another input"]);
    assert_eq!(contents(&scratch, "run"), before);

    scratch.write("same.csv", format!("m,x,y,z,vx,vy,vz\n{}", CIRCLE.replace(' ', ",")));
    assert_eq!(scratch.json("nbody same.csv --until 2 --resume -o run")["time"], 2.0);
}

#[test]
fn a_damaged_or_later_checkpoint_is_refused_and_changes_nothing() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 1 --every 1 -o run", 0);
    let good = fs::read(scratch.path("run/checkpoint.bin")).unwrap();
    let refuse = |bytes: &[u8], part: &str| {
        scratch.write("run/checkpoint.bin", bytes);
        let before = contents(&scratch, "run");
        assert_mentions(
            &nbody(&scratch, "--until 2 --resume --device cpu -o run", 1),
            &["checkpoint.bin", part],
        );
        assert_eq!(contents(&scratch, "run"), before);
    };
    for place in [0, 8, 12, 40, good.len() / 2, good.len() - 20, good.len() - 1] {
        let mut flipped = good.clone();
        flipped[place] ^= 1;
        refuse(&flipped, "damaged");
        refuse(&good[..place], "damaged");
    }
    let mut later = good[..good.len() - 4].to_vec();
    later[8] = 200;
    later.extend(crc32fast::hash(&later).to_le_bytes());
    refuse(&later, "version 200");
}

#[test]
fn a_table_that_was_edited_is_refused_and_one_that_was_moved_starts_again() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 1 --every 0.5 -o run", 0);
    let edited = fs::read_to_string(scratch.path("run/diagnostics.csv")).unwrap().replace(',', ";");
    let path = scratch.write("run/diagnostics.csv", &edited);
    assert_mentions(&nbody(&scratch, "--until 2 --resume -o run", 1), &["diagnostics.csv", "has changed"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), edited);
    fs::remove_file(path).unwrap();
    assert_mentions(&nbody(&scratch, "--until 2 --resume -o run", 0), &["is gone"]);
    assert_eq!(column(&scratch, "time"), [1.0, 1.5, 2.0]);
}

#[test]
fn auto_takes_the_cpu_for_a_few_bodies_and_on_resuming_the_device_of_the_checkpoint() {
    let scratch = with_file(CIRCLE);
    let said = stderr_of(&mut scratch.mote("nbody in.txt --until 0.1 --device auto -o small"), 0);
    assert!(said.contains("on CPU") && !said.contains("warning"), "{said}");

    let first = scratch.json("nbody in.txt --until 0.1 -o run");
    assert_eq!(
        scratch.json("nbody in.txt --until 0.2 --device auto --resume -o run")["device"],
        first["device"]
    );
    let moved = nbody(&scratch, "--until 0.2 --device emulator --resume -o small", 0);
    assert_mentions(&moved, &["another kind of device"]);
    assert_mentions(&nbody(&scratch, "--until 0.3 --device auto --resume -o small", 0), &["on emulator"]);
}

/// The fixture is from `mote nbody in.txt --until 1 --eta 0.02 --every 0.5 --snapshot-every 0.5 --device cpu`.
/// It stands for the checkpoints that users have, so it is never made again.
#[test]
fn a_checkpoint_of_version_1_goes_on() {
    let scratch = with_file(CIRCLE);
    fs::create_dir(scratch.path("run")).unwrap();
    scratch.write("run/checkpoint.bin", include_bytes!("version_1/checkpoint.bin"));
    scratch.write("run/diagnostics.csv", include_bytes!("version_1/diagnostics.csv"));
    scratch.write("run/snapshots.csv", include_bytes!("version_1/snapshots.csv"));
    assert_mentions(
        &nbody(&scratch, "--until 2 --eta 0.02 --resume -o run", 0),
        &["not regularised", "going on from t = 1.0"],
    );
    let end = bodies(&scratch, "run/snapshot_000004.npy");
    assert_abs_diff_eq!(end.position[0][..], [0.5 * 2_f64.cos(), 0.5 * 2_f64.sin(), 0.0], epsilon = 1e-7);
    assert_eq!(column(&scratch, "time"), [0.0, 0.5, 1.0, 1.5, 2.0]);
    assert!(column(&scratch, "energy_error").iter().all(|&error| error < 1e-8));
    let table = fs::read_to_string(scratch.path("run/diagnostics.csv")).unwrap();
    assert!(table.lines().all(|line| line.split(',').count() == 25), "{table}");
    assert!(!scratch.path("run/events.csv").exists());

    let summary = scratch.json("nbody in.txt --until 3 --eta 0.02 --resume -o run");
    assert_eq!(
        (summary["regularised"].as_bool(), summary["cluster_energy"].as_f64()),
        (Some(false), Some(-0.125))
    );
}
