//! Reads the table of diagnostics back, for a plot.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::diagnostics::COLUMNS;
use super::structure::MASS_PERCENTS;
use crate::{Error, Result};

/// Points of time and value.
#[derive(Default)]
pub struct History {
    /// The larger of the two.
    pub energy_error: Vec<(f64, f64)>,
    pub core_radius: Vec<(f64, f64)>,
    pub lagrangian_radii: [Vec<(f64, f64)>; MASS_PERCENTS.len()],
}

/// About `most` rows of a table, evenly spread. Each has the largest energy error of those that it stands for.
pub fn history(path: &Path, most: usize) -> Result<History> {
    let column = |name| COLUMNS.iter().position(|column| *column == name).expect("one of the columns");
    let errors = ["energy_error", "cluster_energy_error"].map(column);
    let core_radius = column("core_radius");
    let read = || -> io::Result<History> {
        let rows = || File::open(path).map(|file| BufReader::new(file).lines().skip(1));
        let count = rows()?.try_fold(0_usize, |count, line| line.map(|_| count + 1))?;
        let mut history = History::default();
        let mut worst = 0.0_f64;
        for (index, line) in rows()?.enumerate() {
            let cells: Vec<Option<f64>> = line?.split(',').map(|cell| cell.parse().ok()).collect();
            let point = |column: usize| cells[0].zip(*cells.get(column)?);
            worst = errors.into_iter().filter_map(point).fold(worst, |worst, (_, error)| worst.max(error));
            if index % count.div_ceil(most).max(1) == 0 || index + 1 == count {
                history.energy_error.extend(cells[0].zip(Some(std::mem::take(&mut worst))));
                let radii = [&mut history.core_radius].into_iter().chain(&mut history.lagrangian_radii);
                radii.zip(core_radius..).for_each(|(curve, column)| curve.extend(point(column)));
            }
        }
        Ok(history)
    };
    read().map_err(|error| Error::File { path: path.into(), reason: format!("cannot be read: {error}") })
}
