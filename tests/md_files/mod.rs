//! The files of molecular runs: GROMACS's formats, descriptions in TOML, and `mote init lj-fluid|water`.

pub mod decode;
mod description;
mod gro;
mod init;
mod trajectories;

use std::fs;
use std::path::PathBuf;

use crate::common::{Scratch, in_checkout};

/// `make.sh` there says how GROMACS wrote each.
pub fn fixture(name: &str) -> PathBuf {
    in_checkout("tests/md_files/fixtures").join(name)
}

/// A folder with `in.toml` and `in.gro`. `arguments` are those of `mote init`.
pub fn with_liquid(arguments: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.json(&format!("init {arguments} -o in.toml"));
    scratch
}

/// Replaces some text in a file, which must have it.
#[track_caller]
pub fn edit(scratch: &Scratch, name: &str, changes: &[(&str, &str)]) {
    let mut text = fs::read_to_string(scratch.path(name)).unwrap();
    for (old, new) in changes {
        assert!(text.contains(old), "`{old}` is not in: {text}");
        text = text.replacen(old, new, 1);
    }
    scratch.write(name, text);
}

/// The changes that make a description from `mote init lj-fluid` that of a minimisation.
pub const TO_MINIMISATION: [(&str, &str); 2] = [
    ("\"md\"  # or \"sd\" or \"steep\"\ndt = 0.01", "\"steep\""),
    ("[thermostat]\ntemperature = 120.0\ntau = 1.0", ""),
];

pub fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f32>().sqrt()
}
