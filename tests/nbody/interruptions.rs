//! Runs that are signalled, killed, or left without room.

use std::time::Duration;
use std::{fs, thread};

use super::{assert_same_files, column, nbody, with_cluster};
use crate::common::{Scratch, assert_mentions, stderr_of};
use crate::long_run::process::{Endless, make_pipe, with_file_limit};

const FLAGS: &str = "--softening 0.05 --every 0.0625 --snapshot-every 0.25 --deterministic";

fn endless(scratch: &Scratch, flags: &str) -> Endless {
    Endless::start(
        scratch.mote(&format!("nbody in.txt --until 1e5 --max-pair-steps 1e12 {FLAGS} {flags} -o run")),
    )
}

fn lines_so_far(scratch: &Scratch) -> usize {
    fs::read_to_string(scratch.path("run/diagnostics.csv")).map_or(0, |text| text.lines().count())
}

/// Takes `run` a little further, and compares it with a run that nothing happened to.
fn assert_ends_as_if_unbroken(scratch: &Scratch) {
    let until = lines_so_far(scratch) as f64 * 0.0625 + 0.3;
    nbody(scratch, &format!("--until {until} {FLAGS} --resume -o run"), 0);
    nbody(scratch, &format!("--until {until} {FLAGS} -o whole"), 0);
    assert_same_files(scratch, "run", "whole");
}

#[test]
fn a_signal_leaves_a_checkpoint_of_that_moment() {
    let scratch = with_cluster(24);
    for name in ["INT", "TERM"] {
        let lines = lines_so_far(&scratch);
        let mut run = endless(&scratch, "--resume");
        run.wait_for(|| lines_so_far(&scratch) > lines + 3);
        let (status, said) = run.signal(name);
        assert_eq!(status, Some(1), "{said}");
        assert_mentions(&said, &["a signal stopped the run", "--resume"]);
        assert_eq!(said.contains("going on from t = 0.0\n"), name == "INT", "{said}");
        assert!(scratch.path("run/diagnostics.svg").exists() && !scratch.path("run/final.txt").exists());
    }
    assert_ends_as_if_unbroken(&scratch);
}

#[test]
fn kills_at_any_moment_double_nothing_and_lose_nothing() {
    let scratch = with_cluster(24);
    // At once, with the first checkpoint, and then at odd moments between and within writes.
    drop(endless(&scratch, ""));
    endless(&scratch, "--resume").wait_for(|| scratch.path("run/checkpoint.bin").exists());
    for kill in 0..10 {
        let seconds = ["0", "0", "0.01", "300"][kill % 4];
        let lines = lines_so_far(&scratch);
        let mut run = endless(&scratch, &format!("--resume --checkpoint-seconds {seconds}"));
        run.wait_for(|| lines_so_far(&scratch) > lines);
        thread::sleep(Duration::from_micros(1300 * kill as u64));
    }
    assert_ends_as_if_unbroken(&scratch);
}

#[test]
fn a_second_run_in_one_folder_is_refused() {
    let scratch = with_cluster(24);
    let mut first = endless(&scratch, "");
    first.wait_for(|| lines_so_far(&scratch) > 1);
    for flag in ["", "--resume", "--force"] {
        assert_mentions(
            &nbody(&scratch, &format!("--until 1 {flag} --device cpu -o run"), 1),
            &["another run"],
        );
    }
    drop(first);
    assert_ends_as_if_unbroken(&scratch);
}

#[test]
fn a_run_that_was_killed_before_it_saved_a_step_remembers_its_intervals() {
    let scratch = with_cluster(24);
    endless(&scratch, "").wait_for(|| lines_so_far(&scratch) > 1);
    nbody(&scratch, "--until 0.3 --softening 0.05 --deterministic --resume -o run", 0);
    nbody(&scratch, &format!("--until 0.3 {FLAGS} -o whole"), 0);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn a_write_that_fails_keeps_the_last_checkpoint() {
    let scratch = with_cluster(24);
    nbody(&scratch, &format!("--until 5 {FLAGS} -o whole"), 0);
    // Limits in blocks of 512 bytes, each of which lets the run get further than the last.
    for (blocks, seconds, file) in [
        (0, 0, "checkpoint.bin"),
        (2, 0, "snapshot_"),
        (7, 0, "checkpoint.bin"),
        (40, 300, "diagnostics.csv"),
    ] {
        let mote = scratch
            .mote(&format!("nbody in.txt --until 5 {FLAGS} --checkpoint-seconds {seconds} --resume -o run"));
        assert_mentions(&stderr_of(&mut with_file_limit(&mote, blocks), 1), &[file, "cannot be written"]);
    }
    assert!(column(&scratch, "particle_steps").len() > 20, "only whole rows are left");
    nbody(&scratch, &format!("--until 5 {FLAGS} --resume -o run"), 0);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn a_signal_during_the_set_up_does_not_wait_for_its_end() {
    let scratch = Scratch::new();
    scratch.json("init plummer -n 100000 --unscaled -o in.txt");
    let mut run = endless(&scratch, "--device cpu");
    run.wait_for(|| scratch.path("run/.mote.lock").exists());
    let (status, said) = run.signal("INT");
    assert_eq!(status, Some(1), "{said}");
    assert_mentions(&said, &["during its set-up"]);
    assert!(!scratch.path("run/checkpoint.bin").exists());
}

#[test]
fn a_signal_ends_a_run_that_cannot_look_up_and_it_can_be_resumed() {
    let scratch = with_cluster(600);
    fs::create_dir(scratch.path("run")).unwrap();
    // The snapshot is larger than a pipe holds, and nobody reads it.
    let pipe = make_pipe(&scratch, "run/snapshot_000001.xyz");
    let flags = "--until 0.002 --snapshot-every 0.001 --deterministic";
    let run = Endless::start(scratch.mote(&format!("nbody in.txt {flags} -o run")));
    let _unread = fs::File::open(&pipe).unwrap();
    let (status, said) = run.signal("TERM");
    assert_eq!(status, Some(1), "{said}");
    assert_mentions(&said, &["within a step", "--resume"]);

    fs::remove_file(pipe).unwrap();
    nbody(&scratch, &format!("{flags} --resume -o run"), 0);
    nbody(&scratch, &format!("{flags} -o whole"), 0);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn a_run_that_is_slow_to_save_says_so_and_a_later_signal_ends_it() {
    let scratch = with_cluster(24);
    fs::create_dir(scratch.path("run")).unwrap();
    // Nobody opens it, so the plot is never written.
    make_pipe(&scratch, "run/diagnostics.svg");
    let mut run = endless(&scratch, "");
    run.wait_for(|| lines_so_far(&scratch) > 1);
    let (status, said) = run.insist("INT");
    assert_eq!(status, Some(1), "{said}");
    assert_mentions(&said, &["send the signal again", "without waiting"]);
}
