//! Atoms as users know them, for messages.

use crate::molecules::system::topology::{MoleculeType, ResidueNumbering, Topology, in_five_columns};

pub struct AtomNames {
    molecule_types: Vec<MoleculeType>,
    /// Each block's type, and how many copies follow each other.
    blocks: Vec<(usize, usize)>,
    numbering: ResidueNumbering,
}

impl AtomNames {
    pub fn new(topology: &Topology) -> Self {
        Self {
            molecule_types: topology.molecule_types.clone(),
            blocks: topology.blocks.iter().map(|block| (block.molecule_type, block.count)).collect(),
            numbering: ResidueNumbering::of(topology),
        }
    }

    /// Such as `atom 17 (CA of ALA 2, in Protein)`. The atom counts from 1, and its residue is numbered as in a
    /// `.gro` file.
    pub fn of(&self, atom: usize) -> String {
        let mut numbering = self.numbering;
        let mut rest = atom;
        for &(molecule_type, count) in &self.blocks {
            let molecule = &self.molecule_types[molecule_type];
            let size = molecule.atoms.len();
            if rest < size * count {
                let found = &molecule.atoms[rest % size];
                let residue = &molecule.residues[found.residue as usize];
                let number = numbering.advance(molecule, rest / size + 1).unwrap_or(residue.number.into());
                let [name, residue_name, molecule_name] =
                    [&found.name, &residue.name, &molecule.name].map(|name| name.escape_debug());
                return format!(
                    "atom {} ({name} of {residue_name} {}, in {molecule_name})",
                    atom + 1,
                    in_five_columns(number)
                );
            }
            numbering.advance(molecule, count);
            rest -= size * count;
        }
        format!("atom {}", atom + 1)
    }
}
