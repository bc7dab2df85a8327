//! The whole system, kept as blocks of molecules and expanded on request.

mod force_field;
mod groups;
mod interactions;
mod molecules;
mod numbering;
mod whole;

use std::iter;
use std::sync::Arc;

pub use force_field::{Cmap, ForceField, InteractionType, PairTable};
pub use groups::{Grouping, Groups};
pub use interactions::{InteractionKind, InteractionList};
pub use molecules::{Atom, AtomState, MoleculeBlock, MoleculeType, ParticleKind, Residue};
pub use numbering::{ResidueNumbering, in_five_columns};
pub use whole::spanning_tree;

/// What the atoms are and how they interact. The system's atoms are counted from 0, in input order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Topology {
    /// The title in `[ system ]`.
    pub name: Arc<str>,
    /// The parameters of the interactions.
    pub force_field: ForceField,
    /// Each kind of molecule once.
    pub molecule_types: Vec<MoleculeType>,
    /// The molecules in input order.
    pub blocks: Vec<MoleculeBlock>,
    /// `[ intermolecular_interactions ]`, over the system's atoms.
    pub intermolecular_interactions: Vec<InteractionList>,
    /// Atoms of the system that all exclude each other, such as a QM region. Sorted, each once.
    pub exclusion_group: Vec<u32>,
    /// The index groups of the run.
    pub groups: Groups,
}

impl Topology {
    /// Every molecule in input order, after the index of its first atom.
    pub fn molecules(&self) -> impl Iterator<Item = (u32, &MoleculeType)> {
        let copies =
            |block: &MoleculeBlock| iter::repeat_n(&self.molecule_types[block.molecule_type], block.count);
        self.blocks.iter().flat_map(copies).scan(0, |next, molecule| {
            let first = *next;
            *next += molecule.atoms.len() as u32;
            Some((first, molecule))
        })
    }

    /// Every atom in input order.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.molecules().flat_map(|(_, molecule)| &molecule.atoms)
    }

    /// The lists of each block's molecule, and those between molecules.
    pub(crate) fn lists(&self) -> impl Iterator<Item = &InteractionList> {
        let used = self.blocks.iter().filter(|block| block.count > 0);
        let in_molecules = used.flat_map(|block| &self.molecule_types[block.molecule_type].interactions);
        in_molecules.chain(&self.intermolecular_interactions)
    }

    /// The lists of every molecule and those between them, each after the atom that it counts from.
    pub(crate) fn all_lists(&self) -> impl Iterator<Item = (u32, &InteractionList)> {
        let in_molecules = self.molecules().map(|(first, molecule)| (first, &molecule.interactions));
        let all = in_molecules.chain([(0, &self.intermolecular_interactions)]);
        all.flat_map(|(first, lists)| lists.iter().map(move |list| (first, list)))
    }

    /// Whether any molecule of the system, or the system itself, has interactions of a kind.
    pub(crate) fn has(&self, kind: InteractionKind) -> bool {
        self.lists().any(|list| list.kind() == kind)
    }

    /// Every pair of the system's atoms without nonbonded forces, once, with the lower atom first. Those within
    /// molecules come sorted, and the pairs of the `exclusion_group` follow.
    pub fn exclusions(&self) -> impl Iterator<Item = [u32; 2]> {
        let group = &self.exclusion_group;
        let in_molecules = self.molecules().flat_map(|(first, molecule)| {
            molecule.exclusions.iter().map(move |pair| pair.map(|atom| first + atom))
        });
        let in_group = (0..group.len())
            .flat_map(move |lower| group[lower + 1..].iter().map(move |&upper| [group[lower], upper]));
        in_molecules.filter(|pair| pair.iter().any(|atom| group.binary_search(atom).is_err())).chain(in_group)
    }
}
