//! The table of energies: making its rows, and reading them back.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::Result;
use crate::error::cannot_be;
use crate::molecules::dynamics::Term;

pub fn header(terms: &[Term]) -> String {
    // A name may end in that of one of the user's groups.
    let cell = |Term { name, .. }: &Term| match name.replace(char::is_control, " ") {
        name if name.contains([',', '"']) => format!(",\"{}\"", name.replace('"', "\"\"")),
        name => format!(",{name}"),
    };
    format!("step,time{}\n", terms.iter().map(cell).collect::<String>())
}

/// Numbers read back exactly.
pub fn row(step: i64, time: f64, energies: &[f64]) -> String {
    format!("{step},{time:?}{}\n", energies.iter().map(|value| format!(",{value:?}")).collect::<String>())
}

/// Hands over the time and the energies of each row in turn.
pub fn read_back(path: &Path, mut take: impl FnMut(f64, &[f64])) -> Result<()> {
    let mut read = || -> io::Result<()> {
        for line in BufReader::new(File::open(path)?).lines().skip(1) {
            let cells: Vec<f64> = line?
                .split(',')
                .map(|cell| cell.parse().map_err(io::Error::other))
                .collect::<io::Result<_>>()?;
            if let [_, time, energies @ ..] = &cells[..] {
                take(*time, energies);
            }
        }
        Ok(())
    };
    read().map_err(cannot_be("read", path))
}
