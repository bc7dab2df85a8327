//! A run described in TOML, for people without GROMACS. `docs/molecules/md.md` lists the keys.

mod parameters;
mod schema;
mod topology;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use schema::Electrostatics;

use super::tpr::{self, RunInput};
use super::{Fault, Parsed, gro};
use crate::{Error, Result};
use schema::{Description, Integrator};

/// A description means what these options mean to GROMACS 2026.
const TPX_VERSION: u32 = 138;

/// Reads a `.toml` description of a run, or else a `.tpr` file. Fails with [`Error::File`].
pub fn read_run_input(path: impl AsRef<Path>) -> Result<RunInput> {
    RunInput::open(path).map_err(Error::without_detail)
}

impl RunInput {
    /// Reads a run as [`read_run_input`] does, but a file that cannot be read at all gives [`Error::Io`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(read_run_input_and_sources(path.as_ref())?.0)
    }
}

/// Also names every file that was read.
pub(crate) fn read_run_input_and_sources(path: &Path) -> Result<(RunInput, Vec<PathBuf>)> {
    if !is_description(path) {
        return Ok((tpr::open(path)?, vec![path.into()]));
    }
    let text = fs::read_to_string(path).map_err(Fault::from);
    let description = text.and_then(|text| Description::parse(&text)).map_err(in_file(path))?;
    let source = path.with_file_name("").join(&description.coordinates);
    let coordinates = gro::read(&source)?;
    topology::check(&description, &coordinates).map_err(in_file(&source))?;

    let gro::Coordinates { box_vectors, positions, velocities, .. } = coordinates;
    let at_rest = velocities.iter().filter(|velocity| velocity.is_none()).count();
    if at_rest > 0 && description.run.integrator != Integrator::Steep {
        log::warn!("{} has no velocities for {at_rest} atoms, which start at rest", source.display());
    }
    let velocities = velocities.into_iter().map(Option::unwrap_or_default).collect();
    let input = description.build(box_vectors, positions, velocities).map_err(in_file(path))?;
    Ok((input, vec![path.into(), source]))
}

pub(crate) fn is_description(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The run that `text` describes, of atoms that are at rest and in no file.
pub(crate) fn describe_run(
    text: &str,
    box_vectors: [[f64; 3]; 3],
    positions: Vec<[f64; 3]>,
) -> Result<RunInput> {
    let velocities = vec![[0.0; 3]; positions.len()];
    let input = Description::parse(text)
        .and_then(|description| description.build(box_vectors, positions, velocities));
    input.map_err(|fault| Error::Invalid(fault.to_string()))
}

fn in_file(path: &Path) -> impl Fn(Fault) -> Error {
    |fault| fault.in_file(path)
}

impl Description {
    fn build(
        &self,
        box_vectors: [[f64; 3]; 3],
        positions: Vec<[f64; 3]>,
        velocities: Vec<[f64; 3]>,
    ) -> Parsed<RunInput> {
        let (topology, degrees_of_freedom) = topology::build(self, positions.len());
        Ok(RunInput {
            gromacs_version: String::new(),
            tpx_version: TPX_VERSION,
            double_precision: true,
            box_vectors,
            box_velocity: [[0.0; 3]; 3],
            positions,
            velocities: (self.run.integrator != Integrator::Steep).then_some(velocities),
            topology,
            parameters: parameters::build(self, box_vectors, degrees_of_freedom)?,
        })
    }
}
