//! What a run may and may not do to its folder.

use std::fs;

use super::{CIRCLE, USUAL_FILES, column, contents, nbody, with_file};
use crate::common::{assert_mentions, stderr_of};

#[test]
fn an_earlier_run_is_kept_unless_a_run_that_can_start_is_forced() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 1 --every 1 -o run", 0);
    let before = contents(&scratch, "run");
    assert_mentions(&nbody(&scratch, "--until 2 -o run", 1), &["--resume", "--force"]);
    for unusable in ["1 2 3\n", "1 0 0 0 0 0 0\n1 0 0 0 0 0 0\n"] {
        scratch.write("in.txt", unusable);
        nbody(&scratch, "--until 2 -o run --force", 1);
    }
    let own_output = stderr_of(&mut scratch.mote("nbody ./run/../run/final.txt --until 1 -o run --force"), 1);
    assert_mentions(&own_output, &["would replace"]);
    assert_eq!(contents(&scratch, "run"), before);
}

#[test]
fn force_removes_the_earlier_runs_files_and_no_others() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 1 --every 1 --snapshot-every 0.5 --merge-binaries 0.1 -o run", 0);
    let theirs = [".final.txt.swp", "final.txt.backup", "notes.txt", "snapshot_000001.png", "snapshot_1.npy"];
    for name in theirs.iter().chain(&[".checkpoint.bin.0123456789abcdef.mote-partial"]) {
        scratch.write(&format!("run/{name}"), "mine");
    }
    nbody(&scratch, "--until 0.25 --every 1 -o run --force", 0);
    let mut left = contents(&scratch, "run");
    theirs.iter().for_each(|name| assert_eq!(left.remove(*name).unwrap(), b"mine"));
    let names = Vec::from_iter(left.into_keys());
    assert_eq!(names, USUAL_FILES);
    assert_eq!(column(&scratch, "time"), [0.0, 0.25]);
}

#[test]
fn results_without_a_checkpoint_are_not_written_over() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 0.5 --resume -o deep/run", 0);
    fs::remove_file(scratch.path("deep/run/checkpoint.bin")).unwrap();
    let before = contents(&scratch, "deep/run");
    for flag in ["", "--resume"] {
        assert_mentions(
            &nbody(&scratch, &format!("--until 1 {flag} -o deep/run"), 1),
            &["diagnostics.svg, events.csv, final.txt but no checkpoint"],
        );
    }
    assert_eq!(contents(&scratch, "deep/run"), before);
}

#[test]
fn the_folder_may_hold_the_input_but_may_not_be_a_file() {
    let scratch = with_file(CIRCLE);
    assert_mentions(&nbody(&scratch, "--until 0 -o in.txt", 1), &["in.txt", "folder"]);
    nbody(&scratch, "--until 0 -o .", 0);
    assert_eq!(fs::read_to_string(scratch.path("in.txt")).unwrap(), CIRCLE);
    assert!(scratch.path("final.txt").exists());
}

#[test]
fn resuming_a_run_without_snapshots_keeps_a_users_file_of_such_a_name() {
    let scratch = with_file(CIRCLE);
    nbody(&scratch, "--until 0.5 -o run", 0);
    let theirs = scratch.write("run/snapshot_000001.npy", "mine");
    nbody(&scratch, "--until 1 --resume -o run", 0);
    assert_eq!(fs::read(theirs).unwrap(), b"mine");
}
