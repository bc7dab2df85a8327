//! What is simulated, whichever file it came from. It can say only what the engine can do.

mod atom_names;
pub mod pair_settings;
pub mod site_definitions;
pub mod topology;

use std::collections::BTreeMap;

use kernels_gpu::molecules::global_state::{Clock, Matrix};

pub use atom_names::AtomNames;
use pair_settings::Settings;
use topology::Topology;

/// Atoms at the start of a run, and the forces on them.
#[derive(Clone)]
pub struct MolecularSystem<'a> {
    /// What the atoms are. The pair table is one of Lennard-Jones terms.
    pub topology: &'a Topology,
    /// Each row is a vector of the box.
    pub box_vectors: Matrix,
    /// By atom.
    pub positions: &'a [[f64; 3]],
    /// The step that those are of.
    pub first_step: i64,
    /// The time at each step.
    pub clock: Clock,
    /// The forms and cutoffs of the pair forces.
    pub pairs: Settings,
    /// The points of PME's grid along each vector of the box, if `pairs` are those of an Ewald sum.
    pub pme_grid: [u32; 3],
    /// The order of its splines.
    pub pme_order: u32,
    /// What is corrected for beyond the Lennard-Jones cutoff, if anything is.
    pub dispersion: Option<DispersionOptions>,
    /// How the reference positions of restraints follow the box.
    pub restraint_scaling: RestraintScaling<'a>,
    /// The options of further force terms, by names such as `electric-field-x-E0`. Each term reads its own.
    pub module_options: &'a BTreeMap<String, f64>,
}

/// `DispCorr`.
#[derive(Clone, Copy)]
pub struct DispersionOptions {
    /// Whether the repulsion is corrected for as well.
    pub with_repulsion: bool,
    /// Whether the virial is corrected as well as the energy.
    pub with_pressure: bool,
}

/// `refcoord-scaling`.
#[derive(Clone, Copy)]
pub enum RestraintScaling<'a> {
    /// The references stay where they are.
    None,
    /// The references are fractions of the box.
    All,
    /// The references are offsets from these fractions of the box: one for all, or one for each of `comm-grps`.
    Centres(&'a [[f64; 3]]),
}

/// The volume of a box whose vectors form a lower triangle.
pub fn volume_of(vectors: &Matrix) -> f64 {
    vectors[0][0] * vectors[1][1] * vectors[2][2]
}
