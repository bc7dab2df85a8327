//! Runs that are signalled, killed, or left without room.

use std::time::Duration;
use std::{fs, thread};

use super::{md, with_argon};
use crate::common::{Scratch, assert_mentions, stderr_of};
use crate::long_run::assert_same_files;
use crate::long_run::process::{Endless, with_file_limit};
use crate::md_files::decode;

const FLAGS: &str = "in.toml --deterministic --resume";

fn rows_so_far(scratch: &Scratch) -> usize {
    fs::read_to_string(scratch.path("run/energy.csv")).map_or(0, |text| text.lines().count())
}

/// A run in `run` that has got further than the one before.
fn under_way(scratch: &Scratch, checkpoint_seconds: &str) -> Endless {
    let rows = rows_so_far(scratch);
    let arguments = format!("md {FLAGS} --steps -1 --checkpoint-seconds {checkpoint_seconds} -o run");
    let mut run = Endless::start(scratch.mote(&arguments));
    run.wait_for(|| rows_so_far(scratch) > rows + 1);
    run
}

/// Takes `run` a little further, and compares it with a run that nothing happened to.
fn assert_ends_as_if_unbroken(scratch: &Scratch) {
    let steps = 5 * rows_so_far(scratch) + 3;
    for folder in ["run", "whole"] {
        md(scratch, &format!("{FLAGS} --steps {steps} -o {folder}"), 0);
    }
    assert_same_files(scratch, "run", "whole");
}

#[test]
fn a_signal_leaves_a_checkpoint_of_that_moment() {
    let scratch = with_argon();
    for name in ["INT", "TERM"] {
        let (status, said) = under_way(&scratch, "300").signal(name);
        assert_eq!(status, Some(1), "{said}");
        assert_mentions(&said, &["a signal stopped the run at step", "--resume"]);
        assert_eq!(said.contains("going on from step 0\n"), name == "INT", "{said}");
        assert!(scratch.path("run/energy.svg").exists() && !scratch.path("run/final.gro").exists());
    }
    assert_ends_as_if_unbroken(&scratch);
}

#[test]
fn kills_at_any_moment_double_no_frame_and_lose_none() {
    let scratch = with_argon();
    for (kill, seconds) in (0..).zip(["300", "0", "0", "0.01", "300", "0"]) {
        let _run = under_way(&scratch, seconds);
        thread::sleep(Duration::from_micros(1300 * kill));
    }
    assert_ends_as_if_unbroken(&scratch);
}

#[test]
fn a_write_that_fails_stops_the_run_and_leaves_whole_frames() {
    let scratch = with_argon();
    // Limits in blocks of 512 bytes. Only the failure ends these runs.
    for (blocks, seconds, file) in [(0, 0, "checkpoint.bin"), (40, 300, "traj.trr"), (200, 0, "traj.trr")] {
        let mote = scratch.mote(&format!("md {FLAGS} --steps -1 --checkpoint-seconds {seconds} -o run"));
        assert_mentions(&stderr_of(&mut with_file_limit(&mote, blocks), 1), &[file, "cannot be written"]);
    }
    assert!(decode::trr(&scratch.path("run/traj.trr")).len() > 10);
    assert_ends_as_if_unbroken(&scratch);
}
