//! The whole system, kept as blocks of molecules and expanded on request.

use std::iter;
use std::sync::Arc;

use super::cursor::Field::Int;
use super::cursor::{Cursor, damaged};
use super::force_field::ForceField;
use super::groups::Groups;
use super::interactions::{InteractionKind, InteractionList};
use super::molecules::{Atom, MoleculeBlock, MoleculeType};
use super::version;
use crate::formats::Parsed;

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

    /// Whether any molecule of the system, or the system itself, has interactions of a kind.
    pub(crate) fn has(&self, kind: InteractionKind) -> bool {
        let used = self.blocks.iter().filter(|block| block.count > 0);
        let in_molecules = used.flat_map(|block| &self.molecule_types[block.molecule_type].interactions);
        in_molecules.chain(&self.intermolecular_interactions).any(|list| list.kind() == kind)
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

    pub(super) fn read(input: &mut Cursor, atoms: usize) -> Parsed<Self> {
        let count = input.count("names")?;
        let names = input.list(count, |input| Ok(Arc::from(input.string()?)))?;
        let name = input.pick("name", &names)?;
        let mut force_field = ForceField::read(input)?;
        let count = input.count("molecule types")?;
        let molecule_types =
            input.list(count, |input| MoleculeType::read(input, &names, &mut force_field))?;
        let count = input.count("molecule blocks")?;
        let blocks = input.list(count, |input| MoleculeBlock::read(input, &molecule_types))?;

        let size = |block: &MoleculeBlock| {
            block.count as u128 * molecule_types[block.molecule_type].atoms.len() as u128
        };
        let in_blocks: u128 = blocks.iter().map(size).sum();
        let stated = input.int()?;
        if in_blocks != atoms as u128 || stated as usize != atoms {
            damaged!(
                input,
                "its molecules have {in_blocks} atoms, its topology {stated} and its header {atoms}"
            );
        }

        let intermolecular_interactions =
            if input.flag()? { force_field.read_lists(input, atoms)? } else { Vec::new() };
        if !input.since(version::NO_ELEMENT_TABLE) {
            let count = input.count("atom types")?;
            input.skip(Int, count)?;
        }
        force_field.read_cmap(input)?;
        let groups = Groups::read(input, &names, atoms)?;
        let exclusion_group = read_exclusion_group(input, atoms)?;
        Ok(Self {
            name,
            force_field,
            molecule_types,
            blocks,
            intermolecular_interactions,
            exclusion_group,
            groups,
        })
    }
}

fn read_exclusion_group(input: &mut Cursor, atoms: usize) -> Parsed<Vec<u32>> {
    let count = if input.since(version::EXCLUSION_GROUP) { input.long()? } else { 0 };
    let count = input.fitting(count, "atoms in the exclusion group")?;
    let mut group = input.list(count, |input| input.index("atom", atoms))?;
    group.sort_unstable();
    group.dedup();
    Ok(group)
}
