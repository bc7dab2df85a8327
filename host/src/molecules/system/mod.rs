//! What is simulated, whichever file it came from. It can say only what the engine can do.

pub mod alchemy;
mod atom_names;
pub mod curve_table;
pub mod dispersion_mesh;
pub mod pair_settings;
pub mod perturbation;
pub mod pulling;
pub mod site_definitions;
pub mod slab;
pub mod topology;

use std::collections::BTreeMap;

use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::global_state::{Clock, Matrix};

use alchemy::Alchemy;
pub use atom_names::AtomNames;
pub use curve_table::CurveTable;
use pair_settings::Settings;
use pulling::Pulling;
use slab::Slab;
use topology::{Atom, Topology};

/// Atoms at the start of a run, and the forces on them.
#[derive(Clone)]
pub struct MolecularSystem<'a> {
    /// What the atoms are. The pair table is one of Lennard-Jones terms.
    pub topology: &'a Topology,
    /// Each row is a vector of the box.
    pub box_vectors: Matrix,
    /// By atom.
    pub positions: &'a [[f64; 3]],
    /// What is particular to a box that is not periodic along z, if this is one.
    pub slab: Option<Slab>,
    /// The step that the positions are of.
    pub first_step: i64,
    /// The time at each step.
    pub clock: Clock,
    /// The forms and cutoffs of the pair forces.
    pub pairs: Settings,
    /// The points of PME's grid along each vector of the box, if `pairs` are those of any Ewald sum.
    pub pme_grid: [u32; 3],
    /// The order of its splines.
    pub pme_order: u32,
    /// The energy of the box's dipole, if the Ewald sum has one.
    pub dipole: Option<DipoleCorrection>,
    /// What is corrected for beyond the Lennard-Jones cutoff, if anything is.
    pub dispersion: Option<DispersionOptions>,
    /// How the reference positions of restraints follow the box.
    pub restraint_scaling: RestraintScaling<'a>,
    /// How the topology's distance restraints act.
    pub distance_restraints: DistanceRestraintOptions,
    /// What is pulled, if anything is.
    pub pulling: Option<Pulling>,
    /// How it goes from the topology's A state to its B state, if it does.
    pub alchemy: Option<Alchemy<'a>>,
    /// The tables that the topology refers to, by their names.
    pub tables: &'a BTreeMap<String, CurveTable>,
    /// The options of further force terms, by names such as `electric-field-x-E0`. Each term reads its own.
    pub module_options: &'a BTreeMap<String, f64>,
}

impl MolecularSystem<'_> {
    /// Whether lambda changes any of its atoms.
    pub fn has_perturbed_atoms(&self) -> bool {
        self.alchemy.is_some() && self.topology.atoms().any(|atom| atom.perturbed)
    }

    /// An atom's mass at the first step.
    pub fn mass_of(&self, atom: &Atom) -> f64 {
        let lambda = self
            .alchemy
            .as_ref()
            .map_or(0.0, |alchemy| alchemy.path.at_step(self.first_step)[Component::Mass as usize]);
        atom.mass + lambda * (atom.state_b.mass - atom.mass)
    }
}

/// What surrounds the images of an Ewald sum. Each has the energy over the squared dipole, times the volume.
#[derive(Clone, Copy)]
pub enum DipoleCorrection {
    /// A dielectric, around a sphere of them.
    Sphere(f64),
    /// Nothing, above and below a sheet of them.
    Sheet(f64),
}

/// The options of distance restraints.
#[derive(Clone, Copy, Default)]
pub struct DistanceRestraintOptions {
    /// `disre-fc`.
    pub force_constant: f64,
    /// Whether the force on several pairs is the energy's gradient. Otherwise each gets an equal share.
    pub is_conservative: bool,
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
#[derive(Clone, Copy, PartialEq)]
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
