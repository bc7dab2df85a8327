//! `mote nbody`, as a user runs it.

mod awkward;
mod binaries;
mod folder;
#[cfg(unix)]
mod interruptions;
mod neighbours;
mod outputs;
mod resume;

use mote::Particles;
use mote::formats::read_particles;

use crate::common::{Scratch, stderr_of};
use crate::long_run::{assert_same_files, cells, contents};

/// Two equal masses on a circle of diameter 1, which they go round in 2 pi.
const CIRCLE: &str = "0.5 0.5 0 0 0 0.5 0\n0.5 -0.5 0 0 0 -0.5 0\n";

fn with_file(bodies: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.txt", bodies);
    scratch
}

fn with_cluster(count: usize) -> Scratch {
    let scratch = Scratch::new();
    scratch.json(&format!("init plummer -n {count} --seed 7 --device cpu -o in.txt"));
    scratch
}

/// What `mote nbody in.txt` says on standard error. It must end with `status`.
#[track_caller]
fn nbody(scratch: &Scratch, flags: &str, status: i32) -> String {
    stderr_of(&mut scratch.mote(&format!("nbody in.txt {flags}")), status)
}

#[track_caller]
fn bodies(scratch: &Scratch, name: &str) -> Particles {
    read_particles(scratch.path(name)).unwrap()
}

/// A column of `run/diagnostics.csv` that has no empty cell.
#[track_caller]
fn column(scratch: &Scratch, name: &str) -> Vec<f64> {
    cells(scratch, "run/diagnostics.csv", name).into_iter().map(Option::unwrap).collect()
}
