//! Reads the whole system.

use std::sync::Arc;

use super::cursor::Field::{Int, Real};
use super::cursor::{Cursor, damaged};
use super::{ForceField, Groups, MoleculeBlock, MoleculeType, Topology, version};
use crate::formats::Parsed;

impl Topology {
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

        let intermolecular_interactions = if input.since(version::INTERMOLECULAR) && input.flag()? {
            force_field.read_lists(input, atoms)?
        } else {
            Vec::new()
        };
        if !input.since(version::NO_ELEMENT_TABLE) {
            let count = input.count("atom types")?;
            input.skip(Int, count)?.skip_before(version::NO_IMPLICIT_SOLVENT, Real, 5 * count)?;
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
