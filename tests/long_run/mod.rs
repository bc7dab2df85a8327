//! What the tests of `mote nbody` and `mote md` share.

#[cfg(unix)]
pub mod process;

use std::collections::BTreeMap;
use std::fs;

use crate::common::Scratch;

/// A column of a CSV file. An empty cell is `None`, and every other must be a finite number.
#[track_caller]
pub fn cells(scratch: &Scratch, file: &str, name: &str) -> Vec<Option<f64>> {
    let text = fs::read_to_string(scratch.path(file)).unwrap();
    let place = text.lines().next().unwrap().split(',').position(|heading| heading == name).unwrap();
    let cells = text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap());
    let numbers: Vec<Option<f64>> =
        cells.map(|cell| (!cell.is_empty()).then(|| cell.parse().unwrap())).collect();
    assert!(numbers.iter().flatten().all(|number| number.is_finite()), "{name}: {numbers:?}");
    numbers
}

/// Every file in a folder, hidden ones too.
pub fn contents(scratch: &Scratch, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

#[track_caller]
pub fn assert_same_files(scratch: &Scratch, folder: &str, other: &str) {
    let [files, others] = [folder, other].map(|folder| contents(scratch, folder));
    assert_eq!(Vec::from_iter(files.keys()), Vec::from_iter(others.keys()));
    files.iter().for_each(|(name, bytes)| assert!(*bytes == others[name], "{name} differs"));
}
