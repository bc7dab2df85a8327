//! GROMACS's run input files, as `gmx grompp` 4.6 to 2026 writes them. `docs/molecules/tpr.md` describes what is read.
//!
//! The reader says what a file asks for, whether or not mote can do it. Units are GROMACS's: nm, ps, u, e,
//! kJ/mol, K, bar and degrees. In what [`read`] returns, every index is in range and every number is finite.
//!
//! ```no_run
//! let input = mote::formats::tpr::read("topol.tpr")?;
//! let charge: f64 = input.topology.atoms().map(|atom| atom.charge).sum();
//! println!("{charge} e, with coulombtype = {}", input.parameters.nonbonded.coulombtype);
//! # Ok::<(), mote::Error>(())
//! ```

mod choices;
mod cursor;
mod features;
mod force_field;
mod free_energy;
mod groups;
mod header;
mod interactions;
mod modules;
mod molecules;
mod parameters;
mod pull;
mod rare;
mod topology;
mod version;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use crate::molecules::system::topology::{
    Atom, Cmap, ForceField, Grouping, Groups, InteractionKind, InteractionList, InteractionType,
    MoleculeBlock, MoleculeType, PairTable, ParticleKind, Residue, Topology,
};
pub use choices::{
    CommMode, ConstraintAlgorithm, CoulombType, CutoffScheme, DispersionCorrection, EwaldGeometry,
    Integrator, Modifier, Pbc, PressureCoupling, PressureCouplingType, RefcoordScaling, TemperatureCoupling,
    VdwType,
};
pub(crate) use choices::{MeshRule, RestraintWeighting, WallType};
pub(crate) use choices::{PrintedEnergy, PullGeometry, PullType};
pub use features::Feature;
pub(crate) use free_energy::FreeEnergy;
pub use parameters::{Annealing, Barostat, Nonbonded, Output, RunParameters, TemperatureGroup, Thermostat};
pub(crate) use pull::{Pull, PullCoordinate, PullGroup};
pub(crate) use rare::RareOptions;

use super::{Fault, Parsed, fault};
use crate::{Error, Result};
use cursor::Field::Real;
use header::Header;

/// Everything that a run needs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunInput {
    /// The release that wrote the file, such as `2026.3`. It is empty for a run that is described in TOML.
    pub gromacs_version: String,
    /// The version of the format, from 83 (GROMACS 4.6) to 138 (GROMACS 2026).
    pub tpx_version: u32,
    /// Whether the file holds `f64` values. Otherwise they are `f32`, widened exactly.
    pub double_precision: bool,
    /// Each row is a vector of the box.
    pub box_vectors: [[f64; 3]; 3],
    /// The rate of change of `box_vectors`, which a Parrinello-Rahman run continues from.
    pub box_velocity: [[f64; 3]; 3],
    /// One for each atom. They need not lie in the box.
    pub positions: Vec<[f64; 3]>,
    /// One for each atom, or `None` if the file has none, as for a minimisation.
    pub velocities: Option<Vec<[f64; 3]>>,
    /// The molecules and the force field.
    pub topology: Topology,
    /// The options of the `.mdp` file, as grompp settled them.
    pub parameters: RunParameters,
}

impl RunInput {
    /// Whether a release before this year's patch wrote it.
    pub(crate) fn is_older_than(&self, year: u32, patch: u32) -> bool {
        let mut numbers = self.gromacs_version.split(|letter: char| !letter.is_ascii_digit());
        let mut next = || numbers.next().and_then(|number| number.parse::<u32>().ok());
        next().is_some_and(|own_year| (own_year, next().unwrap_or(0)) < (year, patch))
    }
}

/// Reads a `.tpr` file. Fails with [`Error::File`].
pub fn read(path: impl AsRef<Path>) -> Result<RunInput> {
    open(path.as_ref()).map_err(Error::without_detail)
}

pub(super) fn open(path: &Path) -> Result<RunInput> {
    let parsed = File::open(path).map_err(Fault::from).and_then(parse);
    parsed.map_err(|fault| fault.in_file(path))
}

fn parse(mut file: File) -> Parsed<RunInput> {
    // The header comes first, so that a huge trajectory given by mistake is not loaded.
    let mut bytes = Vec::new();
    file.by_ref().take(header::MAX_BYTES).read_to_end(&mut bytes)?;
    let header = Header::read(&bytes)?;
    file.read_to_end(&mut bytes)?;
    let input = &mut header.body(&bytes)?;

    input.enter("box");
    let box_vectors = input.matrix()?;
    let box_velocity = input.skip(Real, 9)?.matrix()?; // after the box's shape, which follows from the box
    input.skip(Real, header.temperature_groups)?; // unused

    input.enter("topology");
    let topology = Topology::read(input, header.atoms)?;
    input.enter("coordinates");
    let positions = input.vectors(header.atoms)?;
    input.enter("velocities");
    let velocities = header.has_velocities.then(|| input.vectors(header.atoms)).transpose()?;
    if header.has_forces {
        input.skip(Real, header.atoms.saturating_mul(3))?;
    }

    input.enter("run parameters");
    let parameters = RunParameters::read(input)?;
    let named = topology.groups.temperature.names.len();
    let coupled = parameters.thermostat.groups.len();
    if named != coupled {
        fault!("the file is damaged: it names {named} temperature groups, and has parameters for {coupled}");
    }
    input.finish()?;

    Ok(RunInput {
        gromacs_version: header.gromacs_version,
        tpx_version: header.encoding.version,
        double_precision: header.encoding.double_precision,
        box_vectors,
        box_velocity,
        positions,
        velocities,
        topology,
        parameters,
    })
}
