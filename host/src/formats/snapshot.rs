//! Bodies as a table, CSV, npy or extended XYZ. Numbers have the fewest digits that read back exactly.

use std::io::{self, Write};

use rayon::prelude::*;

use super::OutputFile;
use super::columns::NAMES;
use super::output::write_npy;
use crate::{Particles, Result};

/// Rows that one thread formats at a time.
const TASK_ROWS: usize = 512;

/// Rows that are held as text at a time.
const BATCH_ROWS: usize = 64 * TASK_ROWS;

/// Writes rows of `m x y z vx vy vz`: as npy, CSV or XYZ if the path ends so, and otherwise as a bare table.
pub fn write_particles(output: OutputFile, particles: &Particles) -> Result<()> {
    let count = particles.len();
    let row = |body| row_of(particles, body);
    let extension = output.path().extension().unwrap_or_default().to_ascii_lowercase();
    if extension == "xyz" {
        return write_xyz(output, particles, 0.0);
    }
    output.write(|file| match extension.to_str() {
        Some("npy") => write_npy(file, &[count, NAMES.len()], (0..count).flat_map(row)),
        Some("csv") => {
            writeln!(file, "{}", NAMES.join(","))?;
            write_rows(file, count, "", b',', row)
        }
        _ => write_rows(file, count, "", b' ', row),
    })
}

/// Writes one frame of extended XYZ, in which every body is the dummy element X.
pub fn write_xyz(output: OutputFile, particles: &Particles, time: f64) -> Result<()> {
    output.write(|file| {
        writeln!(file, "{}", particles.len())?;
        writeln!(file, "Properties=species:S:1:pos:R:3:velo:R:3:mass:R:1 Time={time:?} pbc=\"F F F\"")?;
        write_rows(file, particles.len(), "X ", b' ', |body| {
            let mut row = row_of(particles, body);
            row.rotate_left(1);
            row
        })
    })
}

fn row_of(particles: &Particles, body: usize) -> [f64; 7] {
    let [x, y, z] = particles.position[body];
    let [vx, vy, vz] = particles.velocity[body];
    [particles.mass[body], x, y, z, vx, vy, vz]
}

fn write_rows(
    file: &mut impl Write,
    count: usize,
    prefix: &str,
    separator: u8,
    row: impl Fn(usize) -> [f64; 7] + Sync,
) -> io::Result<()> {
    let format = |first: usize| {
        let mut text = Vec::new();
        let mut digits = zmij::Buffer::new();
        for body in first..count.min(first + TASK_ROWS) {
            text.extend(prefix.as_bytes());
            for value in row(body) {
                text.extend(digits.format(value).as_bytes());
                text.push(separator);
            }
            text.pop();
            text.push(b'\n');
        }
        text
    };
    for first in (0..count).step_by(BATCH_ROWS) {
        let tasks = (first..count.min(first + BATCH_ROWS)).into_par_iter().step_by(TASK_ROWS);
        tasks.map(format).collect::<Vec<_>>().iter().try_for_each(|text| file.write_all(text))?;
    }
    Ok(())
}
