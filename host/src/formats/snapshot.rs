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

/// What tells stars apart in a run that can lose some.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub ids: &'a [u64],
    /// Empty if stars are points.
    pub radii: &'a [f64],
}

/// Writes rows of `m x y z vx vy vz`: as npy, CSV or XYZ if the path ends so, and otherwise as a bare table.
pub fn write_particles(output: OutputFile, particles: &Particles) -> Result<()> {
    write_stars(output, particles, None, 0.0)
}

/// Writes rows of stars, with any `labels` as an id in front and a radius at the end. A table then names its columns.
pub fn write_stars(
    output: OutputFile,
    particles: &Particles,
    labels: Option<Labels>,
    time: f64,
) -> Result<()> {
    let count = particles.len();
    let id = |body: usize| labels.map(|labels| labels.ids[body]);
    let radii = labels.map_or(&[][..], |labels| labels.radii);
    let numbers = |body| row_of(particles, body).into_iter().chain(radii.get(body).copied());
    let mut names = Vec::from_iter(labels.map(|_| "id"));
    names.extend(NAMES);
    names.extend(radii.first().map(|_| "radius"));
    let fields = |body| id(body).map(Field::Id).into_iter().chain(numbers(body).map(Field::Number));

    let extension = output.path().extension().unwrap_or_default().to_ascii_lowercase();
    output.write(|file| match extension.to_str() {
        Some("npy") => {
            let row = |body| id(body).map(|id| id as f64).into_iter().chain(numbers(body));
            write_npy(file, &[count, names.len()], (0..count).flat_map(row))
        }
        Some("csv") => {
            writeln!(file, "{}", names.join(","))?;
            write_rows(file, count, "", b',', fields)
        }
        // One frame of extended XYZ, in which every body is the dummy element X.
        Some("xyz") => {
            let mut properties = String::from("species:S:1:pos:R:3:velo:R:3:mass:R:1");
            properties.extend(radii.first().map(|_| ":radius:R:1"));
            properties.extend(labels.map(|_| ":id:I:1"));
            writeln!(file, "{count}\nProperties={properties} Time={time:?} pbc=\"F F F\"")?;
            write_rows(file, count, "X ", b' ', |body| {
                let mut row = row_of(particles, body);
                row.rotate_left(1);
                row.into_iter()
                    .chain(radii.get(body).copied())
                    .map(Field::Number)
                    .chain(id(body).map(Field::Id))
            })
        }
        _ => {
            if labels.is_some() {
                writeln!(file, "# {}", names.join(" "))?;
            }
            write_rows(file, count, "", b' ', fields)
        }
    })
}

enum Field {
    Id(u64),
    Number(f64),
}

fn row_of(particles: &Particles, body: usize) -> [f64; 7] {
    let [x, y, z] = particles.position[body];
    let [vx, vy, vz] = particles.velocity[body];
    [particles.mass[body], x, y, z, vx, vy, vz]
}

fn write_rows<Row: Iterator<Item = Field>>(
    file: &mut impl Write,
    count: usize,
    prefix: &str,
    separator: u8,
    row: impl Fn(usize) -> Row + Sync,
) -> io::Result<()> {
    let format = |first: usize| {
        let mut text = Vec::new();
        let mut digits = zmij::Buffer::new();
        for body in first..count.min(first + TASK_ROWS) {
            text.extend(prefix.as_bytes());
            for field in row(body) {
                match field {
                    Field::Id(id) => text.extend(id.to_string().as_bytes()),
                    Field::Number(value) => text.extend(digits.format(value).as_bytes()),
                }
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
