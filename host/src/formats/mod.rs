//! Files to plain data and back. `formats.md` under `docs/stars` and `docs/molecules` describes them.

mod columns;
pub(crate) mod cpt;
mod cpt_modular;
mod description;
#[doc(hidden)]
pub mod edr;
mod fields;
mod foreign;
mod frame;
mod grid;
#[doc(hidden)]
pub mod gro;
mod header;
mod layout;
mod lines;
mod nbody6;
mod nemo;
mod npy;
mod output;
mod output_file;
mod petar;
mod positional;
mod preamble;
mod remarks;
mod replacement;
mod rows;
mod sections;
mod snapshot;
mod starlab;
mod table;
mod target;
pub mod tpr;
mod trajectory;
#[doc(hidden)]
pub mod trr;
mod xdr;
#[doc(hidden)]
pub mod xtc;
pub(crate) mod xvg;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

pub use columns::Columns;
pub use description::read_run_input;
pub(crate) use description::{Electrostatics, describe_run, is_description, read_run_input_and_sources};
#[doc(hidden)]
pub use frame::{Frame, single};
pub use lines::MAX_LINE_BYTES;
pub(crate) use output::{Array, OutputFormat, write_arrays, write_vectors};
pub(crate) use output_file::{OutputFile, write_whole};
pub(crate) use replacement::{abandon_partial_files, intended_name};
#[doc(hidden)]
pub use sections::Sections;
pub(crate) use snapshot::{Labels, write_particles, write_stars};
pub(crate) use target::{folder_of, follow_links, is_stream};
pub(crate) use trajectory::Trajectory;

use crate::error::cannot_be;
use crate::{Error, MAX_BODIES, Particles, Result};
pub(crate) use lines::Lines;

/// What is wrong with a file. The caller adds its path.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("{0}")]
    Contents(String),
    #[error("{0}")]
    Io(io::Error),
}

impl Fault {
    pub fn in_file(self, path: &Path) -> Error {
        match self {
            Self::Contents(reason) => Error::File { path: path.into(), reason },
            Self::Io(cause) => cannot_be("read", path)(cause),
        }
    }
}

type Parsed<T> = std::result::Result<T, Fault>;

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                Self::Contents("the file ends too early: it has been cut short".into())
            }
            _ if error.raw_os_error().is_some() => Self::Io(error),
            _ => Self::Contents(error.to_string()),
        }
    }
}

/// Returns a [`Fault`].
macro_rules! fault {
    ($($message:tt)+) => {
        return Err($crate::formats::Fault::Contents(format!($($message)+)))
    };
}
use fault;

/// What a file of bodies holds.
#[derive(Default)]
pub(crate) struct Bodies {
    pub particles: Particles,
    /// Empty unless the user has named their column.
    pub radii: Vec<f64>,
    /// How the columns were taken, if not by their names in the file.
    pub by_position: Option<Columns>,
    /// The time that the file states.
    pub time: Option<f64>,
}

/// Reads a table, a CSV file, an npy array, or a snapshot of NBODY6, PeTar, NEMO or Starlab. The contents tell which
/// it is. Fails with [`Error::File`].
pub fn read_particles(path: impl AsRef<Path>) -> Result<Particles> {
    read_particles_with(path, None).map_err(Error::without_detail)
}

/// Reads bodies as [`read_particles`] does, but in the given `columns`, whatever a header says. A file that cannot be
/// read at all gives [`Error::Io`].
///
/// ```no_run
/// let stars = mote::formats::read_particles_with("stars.txt", Some("_,x,y,z,vx,vy,vz,m".parse()?))?;
/// # Ok::<(), mote::Error>(())
/// ```
pub fn read_particles_with(path: impl AsRef<Path>, columns: Option<Columns>) -> Result<Particles> {
    Ok(read_bodies(path.as_ref(), columns)?.particles)
}

pub(crate) fn read_bodies(path: &Path, columns: Option<Columns>) -> Result<Bodies> {
    let parsed = File::open(path).map_err(Fault::from).and_then(|file| parse(file, columns));
    parsed.map_err(|fault| fault.in_file(path))
}

fn parse(mut file: File, columns: Option<Columns>) -> Parsed<Bodies> {
    // A pipe cannot be rewound, so the first bytes are put back in front.
    let mut start = Vec::new();
    file.by_ref().take(foreign::START_BYTES).read_to_end(&mut start)?;
    let input = BufReader::new(start.as_slice().chain(file));
    if start.starts_with(npy::MAGIC) {
        return npy::read(input, columns);
    }
    foreign::check_start(&start)?;
    let snapshot = if let [0x92, 0x09 | 0x0b, ..] | [0x09 | 0x0b, 0x92, ..] = start[..] {
        nemo::read_binary(input)?
    } else if nbody6::is_start(&start) {
        nbody6::read(input)?
    } else {
        let mut lines = Lines::new(input);
        match lines.peek()?.split_whitespace().collect::<Vec<_>>()[..] {
            ["(Particle", ..] => starlab::read(lines)?,
            ["set", "SnapShot"] => nemo::read_text(lines)?,
            ["char", tag, ..] if tag.contains('[') => nemo::read_text(lines)?,
            _ => return table::read(lines, columns),
        }
    };
    if columns.is_some() {
        fault!("a snapshot of NBODY6, NEMO or Starlab has no columns to name: leave out --columns");
    }
    Ok(snapshot)
}

/// Refuses a number of bodies that is past the limit, before any of them is read.
fn check_count(count: u64) -> Parsed<()> {
    if count > MAX_BODIES as u64 {
        fault!("{count} bodies are more than the limit of {MAX_BODIES}");
    }
    Ok(())
}

/// Appends a body from `m x y z vx vy vz`. `place` says where in the file it stands.
fn push(particles: &mut Particles, values: [f64; 7], place: impl Fn() -> String) -> Parsed<()> {
    if let Some(column) = values.iter().position(|value| !value.is_finite()) {
        fault!("{}: {} is {}, and must be finite", place(), columns::NAMES[column], values[column]);
    }
    let [mass, x, y, z, vx, vy, vz] = values;
    if mass < 0.0 {
        fault!("{}: the mass is negative ({mass}). If another column holds it, {}", place(), columns::REMEDY);
    }
    if particles.len() == MAX_BODIES {
        fault!("{}: more bodies than the limit of {MAX_BODIES}", place());
    }
    particles.push(mass, [x, y, z], [vx, vy, vz]);
    Ok(())
}

fn checked_radius(radius: f64, place: impl Fn() -> String) -> Parsed<f64> {
    if !(0.0..f64::INFINITY).contains(&radius) {
        fault!("{}: the radius is {radius}, and must be finite and not negative", place());
    }
    Ok(radius)
}

/// A number as C or Fortran writes it. Fortran has `D` exponents, and drops the letter from one of three digits.
fn number(text: &str) -> Option<f64> {
    let long_exponent = || {
        let (mantissa, exponent) = text.split_at_checked(text.len().checked_sub(4)?)?;
        (mantissa.contains('.') && exponent.starts_with(['+', '-'])).then(|| format!("{mantissa}e{exponent}"))
    };
    text.parse()
        .ok()
        .or_else(|| text.replace(['D', 'd'], "e").parse().ok())
        .or_else(|| long_exponent()?.parse().ok())
}

/// The start of some text from a file, safe to show.
fn excerpt(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("`{}{}`", shown.escape_debug(), if shown.len() < text.len() { "..." } else { "" })
}

fn warn_of_later_snapshots() {
    log::warn!("the file holds more than one snapshot: using the first");
}
