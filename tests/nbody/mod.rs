//! `mote nbody`, as a user runs it.

mod awkward;
mod binaries;
mod folder;
#[cfg(unix)]
mod interruptions;
mod neighbours;
mod outputs;
mod resume;

use std::collections::BTreeMap;
use std::fs;

use mote::Particles;
use mote::formats::read_particles;

use crate::common::{Scratch, stderr_of};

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

/// A column of a CSV file. An empty cell is `None`, and every other must be a finite number.
#[track_caller]
fn cells(scratch: &Scratch, file: &str, name: &str) -> Vec<Option<f64>> {
    let text = fs::read_to_string(scratch.path(file)).unwrap();
    let place = text.lines().next().unwrap().split(',').position(|heading| heading == name).unwrap();
    let cells = text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap());
    let numbers: Vec<Option<f64>> =
        cells.map(|cell| (!cell.is_empty()).then(|| cell.parse().unwrap())).collect();
    assert!(numbers.iter().flatten().all(|number| number.is_finite()), "{name}: {numbers:?}");
    numbers
}

/// A column of `run/diagnostics.csv` that has no empty cell.
#[track_caller]
fn column(scratch: &Scratch, name: &str) -> Vec<f64> {
    cells(scratch, "run/diagnostics.csv", name).into_iter().map(Option::unwrap).collect()
}

/// Every file in a folder, hidden ones too.
fn contents(scratch: &Scratch, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

#[track_caller]
fn assert_same_files(scratch: &Scratch, folder: &str, other: &str) {
    let [files, others] = [folder, other].map(|folder| contents(scratch, folder));
    assert_eq!(Vec::from_iter(files.keys()), Vec::from_iter(others.keys()));
    files.iter().for_each(|(name, bytes)| assert!(*bytes == others[name], "{name} differs"));
}
