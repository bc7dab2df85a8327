//! `mote nbody`, as a user runs it.

mod ahmad_cohen;
mod awkward;
mod backwards;
mod binaries;
mod catalogues;
mod clusters;
mod encounters;
mod escapers;
mod folder;
mod galaxy;
#[cfg(unix)]
mod interruptions;
mod neighbours;
mod outputs;
mod regularisation;
mod resume;

use std::fs;

use mote::Particles;
use mote::formats::read_particles;

use crate::common::{Scratch, stderr_of};
use crate::long_run::{assert_same_files, cells, contents};

/// Two equal masses on a circle of diameter 1, which they go round in 2 pi.
const CIRCLE: &str = "0.5 0.5 0 0 0 0.5 0\n0.5 -0.5 0 0 0 -0.5 0\n";

/// What a finished run leaves, unless it is asked for more.
const USUAL_FILES: [&str; 7] = [
    ".mote.lock",
    "binaries.csv",
    "checkpoint.bin",
    "diagnostics.csv",
    "diagnostics.svg",
    "events.csv",
    "final.txt",
];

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

/// A column of a CSV file, as text.
#[track_caller]
fn words(scratch: &Scratch, file: &str, name: &str) -> Vec<String> {
    let text = fs::read_to_string(scratch.path(file)).unwrap();
    let place = text.lines().next().unwrap().split(',').position(|heading| heading == name).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().into()).collect()
}

/// The bodies in a file, each as `m x y z vx vy vz`.
#[track_caller]
fn rows(scratch: &Scratch, name: &str) -> Vec<[f64; 7]> {
    let Particles { mass, position, velocity } = bodies(scratch, name);
    let row = |((m, [x, y, z]), [vx, vy, vz]): ((f64, [f64; 3]), [f64; 3])| [m, x, y, z, vx, vy, vz];
    mass.into_iter().zip(position).zip(velocity).map(row).collect()
}

fn table(rows: &[[f64; 7]]) -> String {
    rows.iter().map(|row| row.map(|number| format!("{number:?}")).join(" ") + "\n").collect()
}

/// Splits a body in two, of which the first has `share` of the mass. They are at their apocentre, if G is 1.
fn binary(centre: [f64; 7], share: f64, axis: f64, eccentricity: f64) -> [[f64; 7]; 2] {
    let [m, x, y, z, vx, vy, vz] = centre;
    let separation = axis * (1.0 + eccentricity);
    let speed = (m * (1.0 - eccentricity) / separation).sqrt();
    [(share, share - 1.0), (1.0 - share, share)]
        .map(|(share, lever)| [share * m, x + lever * separation, y, z, vx, vy + lever * speed, vz])
}
