//! `mote md`, as a user runs it.

#[cfg(unix)]
mod interruptions;
mod outputs;
mod resume;

use std::fs;

use crate::common::{Scratch, stderr_of};
use crate::long_run::cells;
use crate::md_files::{edit, fixture, with_liquid};

/// 256 atoms of argon in `in.toml`, with every output at an interval of its own.
fn with_argon() -> Scratch {
    let scratch = with_liquid("lj-fluid -n 256");
    let outputs = "energies = 5\nxtc = 4\npositions = 12\nvelocities = 18\nforces = 24";
    edit(&scratch, "in.toml", &[("energies = 100\nxtc = 500", outputs)]);
    scratch
}

/// 648 atoms of water in `in.tpr`, from step 7 to step 20.
fn with_oxygens() -> Scratch {
    let scratch = Scratch::new();
    fs::copy(fixture("oxygens.tpr"), scratch.path("in.tpr")).unwrap();
    scratch
}

/// What `mote md` says on standard error. It must end with `status`.
#[track_caller]
fn md(scratch: &Scratch, arguments: &str, status: i32) -> String {
    stderr_of(&mut scratch.mote(&format!("md {arguments}")), status)
}

#[track_caller]
fn column(scratch: &Scratch, name: &str) -> Vec<f64> {
    cells(scratch, "run/energy.csv", name).into_iter().map(Option::unwrap).collect()
}
