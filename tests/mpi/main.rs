//! The program under Open MPI's `mpirun`: `cargo test -p host --features mpi --test mpi`.

#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "../common.rs"]
mod common;
#[path = "../fake_driver.rs"]
mod fake_driver;
#[path = "../mdrun/inputs.rs"]
mod inputs;
#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "../long_run/mod.rs"]
mod long_run;
#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "../manual/pages.rs"]
mod pages;

use std::fs;
use std::process::Command;

use common::{Scratch, assert_mentions, json_of, npz_array, stderr_of};
use fake_driver::{use_fake_driver, with_fake_driver};
use long_run::process::Endless;
use long_run::{assert_same_files, cells};
use mote::formats::read_particles;

const ORBITS: &str = "nbody in.txt --softening 0.05 --every 0.0625 --deterministic";

/// Starts so many ranks with each set of arguments.
fn mpirun(scratch: &Scratch, parts: &[(u32, &str)]) -> Command {
    let mote = scratch.mote("");
    let mut command = Command::new("mpirun");
    command.args(["--oversubscribe", "--timeout", "300"]).current_dir(scratch.path(""));
    // CI may run as root.
    command.envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")]);
    command.envs(mote.get_envs().filter_map(|(name, value)| Some((name, value?))));
    for (place, (ranks, arguments)) in parts.iter().enumerate() {
        command.args((place > 0).then_some(":")).args(["-n", &ranks.to_string()]);
        command.arg(mote.get_program()).args(arguments.split_whitespace());
    }
    command
}

/// The one JSON object that all ranks together print.
fn json(scratch: &Scratch, ranks: u32, arguments: &str) -> serde_json::Value {
    json_of(&mut mpirun(scratch, &[(ranks, arguments)]))
}

fn with_cluster(count: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.json(&format!("init plummer -n {count} --seed 7 --device cpu -o in.txt"));
    scratch
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], limit: f64) {
    assert_eq!(found.len(), expected.len());
    let largest = expected.iter().fold(0.0, |largest: f64, number| largest.max(number.abs()));
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= limit * largest, "{found} for {expected}");
    }
}

#[track_caller]
fn assert_same_end(scratch: &Scratch, folder: &str, other: &str) {
    let [found, expected] =
        [folder, other].map(|folder| read_particles(scratch.path(folder).join("final.txt")).unwrap());
    assert_near(found.position.as_flattened(), expected.position.as_flattened(), 1e-12);
    assert_near(found.velocity.as_flattened(), expected.velocity.as_flattened(), 1e-12);
    let [times, expected] =
        [folder, other].map(|folder| cells(scratch, &format!("{folder}/diagnostics.csv"), "time"));
    assert_eq!(times, expected);
}

#[test]
fn gravity_is_that_of_one_process() {
    for bodies in [2, 500] {
        let scratch = with_cluster(bodies);
        let flags = "gravity in.txt --order 8 --nearest --neighbour-radius 0.3";
        let alone = scratch.json(&format!("{flags} -o alone.npz"));
        for ranks in 1..=3 {
            let report = json(&scratch, ranks, &format!("{flags} -o shared.npz"));
            assert_eq!((&report["ranks"], &report["n"]), (&ranks.into(), &bodies.into()));
            assert_near(
                &[report["potential"].as_f64().unwrap()],
                &[alone["potential"].as_f64().unwrap()],
                1e-14,
            );
            let files = ["shared.npz", "alone.npz"].map(|name| scratch.path(name));
            for name in ["pot", "acc", "jerk", "snap", "crackle", "nearest_distance"] {
                assert_near(&npz_array(&files[0], name).1, &npz_array(&files[1], name).1, 1e-13);
            }
            for name in ["nearest", "neighbour_count"] {
                assert_eq!(npz_array::<i64>(&files[0], name), npz_array(&files[1], name));
            }
        }
    }
}

#[test]
fn orbits_are_those_of_one_process() {
    for bodies in [2, 100] {
        let scratch = with_cluster(bodies);
        let alone = scratch.json(&format!("{ORBITS} --until 0.25 -o alone"));
        for ranks in 1..=3 {
            let report = json(&scratch, ranks, &format!("{ORBITS} --until 0.25 --force -o shared"));
            assert_eq!(
                (&report["ranks"], &report["particle_steps"]),
                (&ranks.into(), &alone["particle_steps"])
            );
            assert_same_end(&scratch, "shared", "alone");
        }
    }
}

#[test]
fn groups_join_and_part_as_in_one_process() {
    let scratch = Scratch::new();
    scratch
        .json("init plummer -n 100 --binaries 0.4 --a-min 1e-4 --a-max 2e-2 --seed 1 --device cpu -o in.txt");
    for device in ["cpu", "emulator"] {
        let orbits = format!("nbody in.txt --until 0.125 --deterministic --force --device {device}");
        scratch.json(&format!("{orbits} -o alone"));
        let report = json(&scratch, 2, &format!("{orbits} -o shared"));
        assert!(report["cluster_energy_error"].as_f64().unwrap() < 1e-5, "{report}");
        let [found, expected] =
            ["shared", "alone"].map(|folder| read_particles(scratch.path(folder).join("final.txt")).unwrap());
        assert_near(found.position.as_flattened(), expected.position.as_flattened(), 1e-9);
    }
}

#[test]
fn a_checkpoint_resumes_on_any_number_of_ranks() {
    let scratch = with_cluster(100);
    json(&scratch, 2, &format!("{ORBITS} --until 0.4 -o whole"));
    for (folder, counts) in [("same", [2, 2, 2]), ("other", [3, 1, 2])] {
        for (ranks, until) in counts.into_iter().zip([0.1, 0.2, 0.4]) {
            json(&scratch, ranks, &format!("{ORBITS} --until {until} --resume -o {folder}"));
        }
    }
    assert_same_files(&scratch, "same", "whole");
    assert_same_end(&scratch, "other", "whole");
    let said = stderr_of(&mut scratch.mote(&format!("{ORBITS} --until 0.5 --resume -o same")), 0);
    assert_mentions(&said, &["another number of ranks"]);
}

#[test]
fn replicas_have_the_same_bits_on_any_number_of_ranks() {
    let scratch = inputs::with_temperatures();
    for exchange in ["", "-replex 5", "-replex 5 -nex 9"] {
        let flags = format!("mdrun -multidir r0 r1 r2 -s topol -reprod -nobackup {exchange}");
        stderr_of(&mut mpirun(&scratch, &[(1, &format!("{flags} -nsteps 22 -deffnm one"))]), 0);
        for (ranks, stage) in [(2, "-nsteps 12"), (3, "-nsteps 10 -cpi")] {
            stderr_of(&mut mpirun(&scratch, &[(ranks, &format!("{flags} -deffnm more {stage}"))]), 0);
        }
        inputs::shell(
            &scratch,
            "for r in r0 r1 r2; do cmp $r/one.trr $r/more.trr && cmp $r/one.gro $r/more.gro || exit; done",
        );
        let log = fs::read_to_string(scratch.path("r1/more.log")).unwrap();
        let has_swapped = log.lines().any(|line| line.starts_with("Repl ex") && line.contains(" x "));
        assert_eq!(has_swapped, exchange == "-replex 5");
    }
    let said = stderr_of(&mut mpirun(&scratch, &[(3, "mdrun -multidir r0 r1")]), 1);
    assert_mentions(&said, &["3 ranks are more than the 2 runs"]);
}

#[test]
fn a_signal_to_the_launcher_leaves_a_checkpoint() {
    let scratch = with_cluster(24);
    let rows =
        || fs::read_to_string(scratch.path("run/diagnostics.csv")).map_or(0, |text| text.lines().count());
    let endless = format!("{ORBITS} --until 1e5 --max-pair-steps 1e12 -o run");
    let mut run = Endless::start(mpirun(&scratch, &[(2, &endless)]));
    run.wait_for(|| rows() > 3);
    assert_ne!(run.signal("TERM").0, Some(0));

    let resumed = format!("{ORBITS} --until {} --resume -o run", rows() as f64 * 0.0625);
    let said = stderr_of(&mut scratch.mote(&resumed), 0);
    assert!(said.contains("going on from t = ") && !said.contains("from t = 0.0\n"), "{said}");
}

#[test]
fn the_ranks_store_one_winner() {
    let scratch = Scratch::new();
    let report = json(&scratch, 3, "tune run --bodies 600 --order 4 --precision double");
    let stored = scratch.json("tune list")["entries"].as_array().unwrap().clone();
    assert_eq!(stored.len(), 1);
    assert_eq!(stored[0]["winner"], report["rows"][0]["winner"]);
    assert_mentions(&stored[0].to_string(), &["on 3 ranks"]);

    let rows = json(&scratch, 2, "bench ranks --bodies 200")["rows"].as_array().unwrap().clone();
    assert!(rows.len() == 4 && rows.iter().all(|row| row["value"].as_f64().unwrap() > 0.0), "{rows:?}");
}

#[test]
fn an_error_on_any_rank_ends_all_and_is_said_once() {
    let scratch = with_cluster(20);
    scratch.write("twins.txt", "1 0 0 0 0 0 0\n1 0 0 0 0 0 0\n");
    scratch.write("far.txt", "1 0 0 0 0 0 0\n1 1e200 0 0 0 0 0\n");
    let [gravity, orbits] = ["gravity in.txt -o out.npz", "nbody in.txt --until 1 -o run"];
    let no_card = |command: &str| format!("{command} --device gpu:4000");
    for (parts, status, words) in [
        (vec![(3, "gravity missing.txt")], 1, "missing.txt"),
        (vec![(3, "gravity twins.txt")], 1, "same position"),
        (vec![(3, "gravity in.txt --order 5")], 2, "choose 2, 4, 6 or 8"),
        (vec![(3, "gravity far.txt")], 1, "1e200"),
        (vec![(2, gravity), (1, &no_card(gravity))], 1, "error: rank 2: "),
        (vec![(1, orbits), (1, &no_card(orbits))], 1, "error: rank 1: "),
        (vec![(1, gravity), (1, "gravity twins.txt")], 1, "one command"),
    ] {
        let said = stderr_of(&mut mpirun(&scratch, &parts), status);
        assert_eq!(said.matches("error: ").count(), 1, "{said}");
        assert_mentions(&said, &[words]);
    }
    assert!(!scratch.path("out.npz").exists() && !scratch.path("run/final.txt").exists());
}

#[test]
fn ranks_take_the_cards_in_turn_or_those_that_they_name() {
    for (parts, expected) in [
        (vec![(4, "auto")], "0 1 2 0"),
        (vec![(3, "gpu:1")], "1 2 0"),
        (vec![(1, "gpu:2"), (2, "gpu:0")], "2 0 0"),
    ] {
        let scratch = with_fake_driver();
        let commands =
            Vec::from_iter(parts.iter().map(|part| format!("gravity two.txt --device {}", part.1)));
        let parts = Vec::from_iter(parts.iter().zip(&commands).map(|(part, command)| (part.0, &command[..])));
        let mut command = use_fake_driver(mpirun(&scratch, &parts), &scratch, "none");
        assert_mentions(&stderr_of(command.env("FAKE_CARDS", "3"), 1), &["the fake compiler objects"]);

        for (rank, card) in expected.split(' ').enumerate() {
            assert_eq!(fs::read_to_string(scratch.path(&rank.to_string())).unwrap(), card, "{parts:?}");
        }
    }
}

#[test]
fn other_commands_run_alone_and_say_so() {
    let said = stderr_of(Scratch::new().mote("random --count 4").env("SLURM_STEP_NUM_TASKS", "4"), 0);
    assert_mentions(&said, &["each of the 4 ranks does this alone"]);
}

#[test]
fn the_manuals_commands_run() {
    pages::run_blocks(pages::Needs::Mpi, |_| {});
}
