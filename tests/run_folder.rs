//! What a user may do to the folder of either kind of run.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::thread;

use crate::common::{Scratch, assert_mentions, stderr_of};
use crate::long_run::process::{Endless, make_pipe};
use crate::long_run::{assert_same_files, contents};
use crate::md_files::with_liquid;

/// A command, and what its runs need and write.
struct Kind {
    command: &'static str,
    input: &'static str,
    /// The options for a short run, a longer one, and one without end.
    lengths: [&'static str; 3],
    table: &'static str,
    result: &'static str,
}

const KINDS: [Kind; 2] = [
    Kind {
        command: "nbody --deterministic --softening 0.05 --every 0.125 --snapshot-every 0.25",
        input: "in.txt",
        lengths: ["--until 0.3", "--until 0.6", "--until 1e5 --max-pair-steps 1e12"],
        table: "diagnostics.csv",
        result: "final.txt",
    },
    Kind {
        command: "md --deterministic",
        input: "in.toml",
        lengths: ["--steps 3", "--steps 6", "--steps -1"],
        table: "energy.csv",
        result: "final.gro",
    },
];

impl Kind {
    #[track_caller]
    fn run(&self, scratch: &Scratch, length: usize, flags: &str, status: i32) -> String {
        let arguments = format!("{} {} {} {flags}", self.command, self.input, self.lengths[length]);
        stderr_of(&mut scratch.mote(&arguments), status)
    }

    /// A run in `run` that has written a row.
    fn under_way(&self, scratch: &Scratch, flags: &str) -> Endless {
        let arguments = format!("{} {} {} {flags} -o run", self.command, self.input, self.lengths[2]);
        let table = scratch.path("run").join(self.table);
        let mut run = Endless::start(scratch.mote(&arguments));
        run.wait_for(|| fs::read_to_string(&table).is_ok_and(|text| text.lines().count() > 1));
        run
    }
}

fn with_inputs() -> Scratch {
    let scratch = with_liquid("lj-fluid -n 256");
    scratch.json("init plummer -n 24 --device cpu -o in.txt");
    scratch
}

#[test]
fn a_run_whose_folder_is_taken_stops_and_leaves_the_new_run_alone() {
    for kind in KINDS {
        let scratch = with_inputs();
        kind.run(&scratch, 0, "-o whole", 0);
        for (is_moved, seconds) in [(false, "300"), (false, "0"), (true, "0")] {
            let first = kind.under_way(&scratch, &format!("--checkpoint-seconds {seconds}"));
            first.send("STOP");
            fs::rename(scratch.path("run"), scratch.path("moved")).unwrap();
            if !is_moved {
                fs::remove_dir_all(scratch.path("moved")).unwrap();
            }
            kind.run(&scratch, 0, "-o run", 0);
            let (status, said) = first.signal("CONT");
            assert_eq!(status, Some(1), "{said}");
            assert_mentions(&said, &["error: run"]);
            assert_same_files(&scratch, "run", "whole");
            fs::remove_dir_all(scratch.path("run")).unwrap();
        }
        kind.run(&scratch, 2, "--resume --max-hours 0 -o moved", 0);
    }
}

#[test]
fn a_run_whose_lock_is_removed_says_so() {
    for kind in KINDS {
        let scratch = with_inputs();
        let run = kind.under_way(&scratch, "");
        fs::remove_file(scratch.path("run/.mote.lock")).unwrap();
        let (status, said) = run.end();
        assert_eq!(status, Some(1), "{said}");
        assert_mentions(&said, &["was removed, moved or replaced"]);
    }
}

#[test]
fn a_table_that_something_else_replaces_or_writes_is_not_counted_by_a_checkpoint() {
    for kind in KINDS {
        for is_replaced in [true, false] {
            let scratch = with_inputs();
            let table = scratch.path("run").join(kind.table);
            let run = kind.under_way(&scratch, "");
            if is_replaced {
                fs::rename(scratch.write("edited", "mine"), table).unwrap();
            } else {
                File::options().write(true).open(table).unwrap().set_len(3).unwrap();
            }
            let before = fs::read(scratch.path("run/checkpoint.bin")).unwrap();
            let (status, said) = run.signal("TERM");
            assert_eq!(status, Some(1), "{said}");
            assert!(fs::read(scratch.path("run/checkpoint.bin")).unwrap() == before, "{said}");
        }
    }
}

#[test]
fn links_in_the_folder_and_to_it_are_written_through_and_stay() {
    for kind in KINDS {
        let scratch = with_inputs();
        kind.run(&scratch, 1, "-o whole", 0);
        let mut expected = contents(&scratch, "whole");
        expected.remove(".mote.lock");
        for folder in ["run", "far"] {
            fs::create_dir(scratch.path(folder)).unwrap();
        }
        for name in expected.keys() {
            symlink(format!("../far/{name}"), scratch.path("run").join(name)).unwrap();
        }
        kind.run(&scratch, 0, "-o run", 0);
        kind.run(&scratch, 1, "-o run", 1);
        for flag in ["--resume", "--force"] {
            let said = kind.run(&scratch, 1, &format!("{flag} -o run"), 0);
            assert_mentions(&said, &[&format!("{} is a link", kind.result)]);
            assert!(contents(&scratch, "far") == expected, "{flag}");
            assert!(expected.keys().all(|name| scratch.path("run").join(name).is_symlink()));
        }

        symlink("new", scratch.path("link")).unwrap();
        kind.run(&scratch, 1, "-o link/", 0);
        assert_same_files(&scratch, "new", "whole");
    }
}

#[test]
fn a_pipe_in_the_folder_is_written_unless_it_would_be_read_back() {
    for (kind, name) in KINDS.iter().zip(["final.txt", "traj.xtc"]) {
        let scratch = with_inputs();
        kind.run(&scratch, 0, "-o whole", 0);
        fs::create_dir(scratch.path("run")).unwrap();
        let table = make_pipe(&scratch, &format!("run/{}", kind.table));
        assert_mentions(&kind.run(&scratch, 0, "-o run", 1), &[kind.table, "plain file"]);
        fs::remove_file(table).unwrap();

        let pipe = make_pipe(&scratch, &format!("run/{name}"));
        let reader = thread::spawn(move || fs::read(pipe).unwrap());
        kind.run(&scratch, 0, "--force -o run", 0);
        assert!(!scratch.path("run").join(name).is_file());
        assert!(reader.join().unwrap() == contents(&scratch, "whole")[name]);
    }
}

#[test]
fn only_what_a_run_made_is_removed() {
    for kind in KINDS {
        let scratch = with_inputs();
        kind.run(&scratch, 0, "-o run", 0);
        let theirs =
            [".checkpoint.bin.backup", ".checkpoint.bin.a1B2c3", ".notes.0123456789abcdef.mote-partial"];
        for name in theirs {
            scratch.write(&format!("run/{name}"), "mine");
        }
        for flag in ["--resume", "--force"] {
            let partial = scratch.write("run/.checkpoint.bin.0123456789abcdef.mote-partial", "half");
            kind.run(&scratch, 1, &format!("{flag} -o run"), 0);
            assert!(!partial.exists());
            theirs.iter().for_each(|name| assert_eq!(contents(&scratch, "run")[*name], b"mine"));
        }
    }
}

#[test]
fn a_signal_ends_the_wait_for_an_input() {
    for kind in KINDS {
        let scratch = Scratch::new();
        let pipe = make_pipe(&scratch, kind.input);
        let arguments = format!("{} {} {} -o run", kind.command, kind.input, kind.lengths[0]);
        let run = Endless::start(scratch.mote(&arguments));
        let _never_written = File::options().write(true).open(pipe).unwrap();
        let (status, said) = run.signal("INT");
        assert_eq!(status, Some(1), "{said}");
        assert_mentions(&said, &["during its set-up"]);
    }
}
