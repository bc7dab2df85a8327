//! Runs that are signalled, killed, or left without room.

use std::fs;

use super::{mdrun, text, with_input};
use crate::common::{Scratch, assert_mentions, stderr_of};
use crate::long_run::process::{Endless, with_file_limit};
use crate::md_files::decode;

const FLAGS: &str = "-s topol -deffnm run -reprod -cpi";

fn bytes_so_far(scratch: &Scratch) -> u64 {
    scratch.path("run.trr").metadata().map_or(0, |file| file.len())
}

/// A run that has got further than the one before.
fn under_way(scratch: &Scratch, minutes: &str) -> Endless {
    let bytes = bytes_so_far(scratch);
    let mut run = Endless::start(scratch.mote(&format!("mdrun {FLAGS} -nsteps -1 -cpt {minutes}")));
    run.wait_for(|| bytes_so_far(scratch) > bytes + 20_000);
    run
}

/// Takes the run a little further, and compares it with one that nothing happened to.
fn assert_ends_as_if_unbroken(scratch: &Scratch) {
    mdrun(scratch, &format!("{FLAGS} -nsteps 3"), 0);
    let steps = decode::trr(&scratch.path("run.trr")).last().unwrap().step;
    mdrun(scratch, &format!("-s topol -deffnm whole -reprod -nsteps {steps}"), 0);
    for extension in ["edr", "trr", "gro"] {
        let [run, whole] =
            ["run", "whole"].map(|name| fs::read(scratch.path(&format!("{name}.{extension}"))).unwrap());
        assert!(run == whole, "{extension}");
    }
}

#[test]
fn a_signal_or_the_clock_leaves_a_checkpoint_and_no_configuration() {
    let scratch = with_input();
    let run = under_way(&scratch, "15");
    assert_mentions(&mdrun(&scratch, FLAGS, 1), &["another run is writing this log"]);
    let (status, said) = run.signal("TERM");
    assert_eq!(status, Some(1), "{said}");
    assert_mentions(&said, &["a signal stopped the run at step", "-cpi"]);
    assert_mentions(
        &mdrun(&scratch, &format!("{FLAGS} -nsteps -1 -maxh 1e-6"), 0),
        &["-maxh stopped the run"],
    );
    assert!(text(&scratch, "run.log").contains("Performance:") && !scratch.path("run.gro").exists());
    assert_ends_as_if_unbroken(&scratch);
}

#[test]
fn kills_and_failed_writes_double_no_frame_and_lose_none() {
    let scratch = with_input();
    for minutes in ["15", "0", "15", "0"] {
        under_way(&scratch, minutes);
    }
    let mote = scratch.mote(&format!("mdrun {FLAGS} -nsteps -1 -cpt 0"));
    let blocks = bytes_so_far(&scratch) as u32 / 512 + 100;
    assert_mentions(&stderr_of(&mut with_file_limit(&mote, blocks), 1), &["run.trr", "cannot be written"]);
    assert_ends_as_if_unbroken(&scratch);
}
