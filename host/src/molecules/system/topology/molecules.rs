//! Each kind of molecule once, and the runs of its copies.

use std::fmt;
use std::sync::Arc;

use super::{ForceField, InteractionKind, InteractionList};

/// A `[ moleculetype ]`. Its atoms are counted from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MoleculeType {
    /// Its name.
    pub name: Arc<str>,
    /// Its atoms.
    pub atoms: Vec<Atom>,
    /// Its residues.
    pub residues: Vec<Residue>,
    /// One list for each kind of interaction that it has.
    pub interactions: Vec<InteractionList>,
    /// The pairs without nonbonded forces, sorted, each once with the lower atom first.
    pub exclusions: Vec<[u32; 2]>,
}

/// An atom or a virtual site, in the A state of a free-energy run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Atom {
    /// Its name, as in a `.gro` file.
    pub name: Arc<str>,
    /// The name of its type in the force field.
    pub type_name: Arc<str>,
    /// Its row in the pair table.
    pub type_index: u32,
    /// Its mass, after any repartitioning.
    pub mass: f64,
    /// Its charge.
    pub charge: f64,
    /// Whether the B state has another mass, charge or type.
    pub perturbed: bool,
    /// What it is in the B state.
    pub(crate) state_b: AtomState,
    /// Whether it is an atom, a shell or a virtual site.
    pub kind: ParticleKind,
    /// Its index into its molecule's `residues`.
    pub residue: u32,
    /// Its element, if the force field says.
    pub atomic_number: Option<u32>,
}

/// What a free-energy run can change of an atom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AtomState {
    pub mass: f64,
    pub charge: f64,
    pub type_index: u32,
}

impl Atom {
    /// Its A state and its B state.
    pub(crate) fn states(&self) -> [AtomState; 2] {
        [AtomState { mass: self.mass, charge: self.charge, type_index: self.type_index }, self.state_b]
    }
}

/// A residue of a molecule type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Residue {
    /// Its name.
    pub name: Arc<str>,
    /// Its number in the topology, the same in every copy of the molecule.
    pub number: i32,
    /// The PDB insertion code, or a space.
    pub insertion_code: char,
}

/// Copies of one molecule, one after another: a line of `[ molecules ]`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MoleculeBlock {
    /// The index into the topology's `molecule_types`.
    pub molecule_type: usize,
    /// The number of copies.
    pub count: usize,
    /// If the molecule has position restraints, the reference for each atom of the block. Unless
    /// `refcoord-scaling` is `No`, they are fractions of the box (`All`) or offsets from a centre (`COM`).
    pub restraint_positions: Vec<[f64; 3]>,
    /// The restraints' positions in the B state, if they are others.
    pub(crate) restraint_positions_b: Vec<[f64; 3]>,
}

impl MoleculeType {
    /// Each constraint's atoms and length. A rigid water has the two of its oxygen.
    pub(crate) fn constraints(&self, force_field: &ForceField) -> Vec<([u32; 2], f64)> {
        use InteractionKind::{Constraint, Settle, UnconnectedConstraint};
        let lists = self.interactions.iter();
        let lists = lists.filter(|list| matches!(list.kind(), Constraint | UnconnectedConstraint | Settle));
        let lines = lists.flat_map(|list| list.iter());
        let from_first = lines.flat_map(|(index, atoms)| {
            atoms[1..].iter().map(move |&other| ([atoms[0], other], force_field.types[index].values[0]))
        });
        from_first.collect()
    }
}

/// What a particle is: a topology's `ptype`. It displays as in `gmx dump`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParticleKind {
    /// An ordinary atom, with a mass.
    Atom,
    /// The nucleus of a polarisable atom.
    Nucleus,
    /// The shell of a polarisable atom.
    Shell,
    /// A shell on a bond.
    Bond,
    /// A point whose position follows from other atoms'.
    VirtualSite,
}

impl fmt::Display for ParticleKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Atom => "Atom",
            Self::Nucleus => "Nucleus",
            Self::Shell => "Shell",
            Self::Bond => "Bond",
            Self::VirtualSite => "VSite",
        })
    }
}
