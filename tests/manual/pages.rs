//! The shell commands in the README and under `docs/`, and running them as a reader would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::common::{Scratch, in_checkout};

/// What a block needs beyond the program and a shell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    Nothing,
    Gromacs,
    Mpi,
    /// It builds or installs, which the scripts in `.ci` check, or it is for a cluster.
    Installing,
}

pub struct Block {
    pub script: String,
    /// What a `console` block shows.
    pub output: String,
}

impl Block {
    fn needs(&self) -> Needs {
        let uses = |programs: &[&str]| self.script.split_whitespace().any(|word| programs.contains(&word));
        match () {
            _ if uses(&["cargo", "cc", "pip", "pytest", "tar", "ptxas", "srun"]) => Needs::Installing,
            _ if uses(&["mpirun"]) => Needs::Mpi,
            _ if uses(&["gmx"]) => Needs::Gromacs,
            _ => Needs::Nothing,
        }
    }
}

/// The path and the text of every page.
pub fn pages() -> Vec<(PathBuf, String)> {
    let docs = files_under(&in_checkout("docs")).into_iter();
    let paths = docs.filter(|path| path.extension().unwrap() == "md").chain([in_checkout("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The files in a folder and in all its subfolders.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn blocks(page: &str) -> impl Iterator<Item = Block> {
    page.split("```").skip(1).step_by(2).filter_map(|fenced| match fenced.split_once('\n').unwrap() {
        ("sh", script) => Some(Block { script: script.into(), output: String::new() }),
        ("console", session) => {
            let (command, output) = session.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
            Some(Block { script: command.into(), output: output.into() })
        }
        _ => None,
    })
}

/// Runs each page's blocks of one kind in order, in a folder that has the examples and whatever `furnish` adds.
/// Returns each block with what it printed.
pub fn run_blocks(needs: Needs, furnish: impl Fn(&Scratch)) -> Vec<(Block, String)> {
    let mut done = Vec::new();
    for (path, page) in pages() {
        let scratch = Scratch::new();
        std::os::unix::fs::symlink(in_checkout("examples"), scratch.path("examples")).unwrap();
        furnish(&scratch);
        for block in blocks(&page).filter(|block| block.needs() == needs) {
            let output = shell(&scratch).arg(&block.script).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{}:\n{}\n{said}", path.display(), block.script);
            done.push((block, String::from_utf8_lossy(&output.stdout).into()));
        }
    }
    assert!(!done.is_empty(), "no block needs {needs:?}");
    done
}

/// Stops at the first command that fails.
fn shell(scratch: &Scratch) -> Command {
    let mote = scratch.mote("");
    let mut shell = Command::new("sh");
    let folder = Path::new(mote.get_program()).parent().unwrap();
    shell.arg("-ec").current_dir(scratch.path(""));
    shell.envs(mote.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
        .env("PATH", format!("{}:{}", folder.display(), env::var("PATH").unwrap()))
        .env("HOME", scratch.path(""));
    // CI may run as root, and on one core.
    shell.envs(
        ["ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"]
            .map(|name| (format!("OMPI_{name}"), "1")),
    );
    // The examples are far too large for the emulator.
    if env::var("MOTE_DEVICE").is_ok_and(|device| device == "emulator") {
        shell.env("MOTE_DEVICE", "cpu");
    }
    shell
}
