//! The program, as a user runs it.

use std::fs;

use approx::assert_relative_eq;

use crate::common::{Scratch, assert_mentions, npz_array, stderr_of};

/// Burrau's three bodies, on the corners of a 3-4-5 triangle. One is given a speed.
const TRIANGLE: &str = "3 1 3 0 0 0 2\n4 -2 -1 0 0 0 0\n5 1 -1 0 0 0 0\n";

fn with_triangle() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("triangle.txt", TRIANGLE);
    scratch
}

#[test]
fn gravity_writes_every_array_in_input_order() {
    let scratch = with_triangle();
    let summary =
        scratch.json("gravity triangle.txt --order 8 --G 2 --nearest --neighbour-radius 4.5 -o out.npz");
    assert_eq!(
        (summary["n"].as_u64(), summary["mass"].as_f64(), summary["kinetic"].as_f64()),
        (Some(3), Some(12.0), Some(6.0))
    );
    assert_relative_eq!(summary["potential"].as_f64().unwrap(), -769.0 / 30.0, max_relative = 1e-15);

    let path = scratch.path("out.npz");
    for name in ["acc", "jerk", "snap", "crackle"] {
        assert_eq!(npz_array::<f64>(&path, name).0, [3, 3]);
    }
    assert_relative_eq!(
        npz_array::<f64>(&path, "acc").1[6..],
        [-8.0 / 9.0, 6.0 / 16.0, 0.0],
        max_relative = 1e-15
    );
    assert_relative_eq!(npz_array::<f64>(&path, "pot").1[0], -4.1, max_relative = 1e-15);
    assert_eq!(npz_array::<i64>(&path, "nearest").1, [2, 2, 1]);
    assert_eq!(npz_array::<f64>(&path, "nearest_distance").1, [4.0, 3.0, 3.0]);
    assert_eq!(npz_array::<i64>(&path, "neighbours").1, [2, 2, 0, 1]);
    assert_eq!(npz_array::<i64>(&path, "neighbours_offsets").1, [0, 1, 2, 4]);
}

#[test]
fn gravity_writes_csv_and_copes_with_one_body_or_none() {
    let scratch = Scratch::new();
    scratch.write("one.txt", "2 0 0 0 0 0 0\n");
    scratch.json("gravity one.txt --order 2 --precision single --nearest --neighbour-radius 1 -o out.csv");
    let expected = "acc_x,acc_y,acc_z,pot,nearest,nearest_distance,neighbour_count,neighbours\n0.0,0.0,0.0,0.0,-1,inf,0,\n";
    assert_eq!(fs::read_to_string(scratch.path("out.csv")).unwrap(), expected);

    scratch.write("none.txt", "");
    assert_mentions(
        &stderr_of(&mut scratch.mote("gravity none.txt --order 8 --nearest -o out.npz"), 0),
        &["no bodies"],
    );
    assert_eq!(npz_array::<f64>(&scratch.path("out.npz"), "crackle").0, [0, 3]);
}

#[test]
fn equal_ids_in_a_file_do_not_switch_gravity_off() {
    let scratch = Scratch::new();
    scratch.write("nbabel.txt", "-1 1 0 0 0 0 0 0\n-1 1 2 0 0 0 0 0\n");
    assert_relative_eq!(
        scratch.json("gravity nbabel.txt")["potential"].as_f64().unwrap(),
        -0.5,
        max_relative = 1e-15
    );
}

#[test]
fn wrong_usage_exits_with_2() {
    let scratch = with_triangle();
    for (arguments, cause) in [
        ("--order 3", "2, 4, 6 or 8"),
        ("--precision half", "double-single"),
        ("--softening -1", "softening"),
        ("--G nan", "G is NaN"),
        ("--neighbour-radius -2", "zero or more"),
        ("-o out.txt", ".npz or .csv"),
        ("--device tpu", "gpu:N"),
    ] {
        assert_mentions(
            &stderr_of(&mut scratch.mote(&format!("gravity triangle.txt {arguments}")), 2),
            &[cause],
        );
    }
}

#[test]
fn a_failure_exits_with_1_and_loses_nothing() {
    let scratch = with_triangle();
    let old = scratch.write("old.csv", "m,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n");
    let before = fs::read(&old).unwrap();
    scratch.write("twins.txt", format!("{TRIANGLE}1 1 3 0 0 0 0\n"));
    scratch.write("short.txt", format!("{TRIANGLE}1 1\n"));
    for (arguments, cause) in [
        ("twins.txt -o old.csv", "bodies 0 and 3"),
        ("short.txt -o old.csv", "short.txt: line 4"),
        ("missing.txt -o old.csv", "missing.txt"),
        ("old.csv -o ./old.csv", "is the input"),
        ("triangle.txt -o nowhere/out.csv", "no folder nowhere"),
        ("triangle.txt --device gpu:4096 -o old.csv", "driver"),
    ] {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("gravity {arguments}")), 1), &[cause]);
        assert_eq!(fs::read(&old).unwrap(), before);
    }
}

#[test]
fn two_tours_at_once_pass_and_share_a_cache() {
    let scratch = Scratch::new();
    let tours = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| scratch.json(""))).map(|tour| tour.join().unwrap())
    });
    for tour in tours {
        let rows = tour["rows"].as_array().unwrap();
        assert!(
            rows.len() >= 3
                && rows.iter().all(|row| row["passed"] == true && row["value"].as_f64() > Some(0.0))
        );
        let kept = scratch.json("tune list")["entries"].as_array().unwrap().clone();
        for row in rows.iter().filter(|row| row["name"].as_str().unwrap().starts_with("gravity/")) {
            assert_eq!(kept.iter().filter(|entry| entry["name"] == row["name"]).count(), 1);
        }
    }
}

#[test]
fn the_tiny_tour_has_small_inputs_and_takes_no_command() {
    let scratch = Scratch::new();
    let rows = scratch.json("--tiny")["rows"].as_array().unwrap().clone();
    assert!(
        rows.len() >= 3 && rows.iter().all(|row| row["passed"] == true && row["n"].as_u64() <= Some(4096))
    );
    assert_eq!(rows[0]["n"], 200);
    assert_mentions(&stderr_of(&mut scratch.mote("--tiny devices"), 2), &["--tiny is for the tour"]);
}

#[test]
fn winners_are_found_listed_used_and_cleared() {
    let scratch = Scratch::new();
    let winner =
        scratch.json("tune run --bodies 100 --order 2 --precision single")["rows"][0]["winner"].clone();
    let entry = &scratch.json("tune list")["entries"][0];
    assert_eq!((&entry["name"], &entry["winner"]), (&"gravity/all-pairs/2/single".into(), &winner));

    let bench = scratch.json("bench gravity --bodies 100");
    let rows = bench["rows"].as_array().unwrap();
    assert_eq!(
        (&rows[0]["name"], &rows[0]["unit"], &rows[0]["parameters"]),
        (&entry["name"], &"Ginteractions/s".into(), &winner)
    );
    for name in ["gravity/sinks/6/double", "gravity/all-pairs/4/double-single/neighbours"] {
        assert!(rows.iter().any(|row| row["name"] == name && row["value"].as_f64() > Some(0.0)), "{name}");
    }

    assert!(scratch.json("tune clear")["removed"].as_u64() > Some(1));
    assert_eq!(scratch.json("tune list")["entries"], serde_json::json!([]));
}

#[test]
fn a_cache_that_cannot_be_written_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("cache", "a file where the folder should be");
    let mut command = scratch.mote("tune run --bodies 50 --order 2 --precision double");
    assert_mentions(&stderr_of(&mut command, 0), &["warning: cannot keep the tuning"]);
}

#[test]
fn every_candidate_passes_tune_verify() {
    let scratch = Scratch::new();
    let devices =
        std::env::var("MOTE_DEVICE").map_or(vec!["cpu".into(), "emulator".into()], |device| vec![device]);
    for device in devices {
        let report = scratch.json(&format!("tune verify --device {device}"));
        let rows = report["rows"].as_array().unwrap();
        assert!(rows.len() >= 12 && rows.iter().all(|row| row["candidates"].as_u64() > Some(1)));
    }
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_launcher_gets_a_warning_from_a_build_without_mpi() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "1 0 0 0 0 0 0\n");
    let said = stderr_of(scratch.mote("gravity in.txt").env("OMPI_COMM_WORLD_SIZE", "4"), 0);
    assert_mentions(&said, &["without MPI", "4 ranks"]);
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish"] {
        let report = Scratch::new().json(&format!("completions {shell}"));
        assert_mentions(report["script"].as_str().unwrap(), &["nbody", "merge-binaries"]);
    }
}
