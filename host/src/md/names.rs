//! Atoms as users know them, for messages.

use crate::formats::tpr::{MoleculeType, Topology};

/// The molecules of a system: each kind, and how many copies follow each other.
pub struct AtomNames(Vec<(MoleculeType, usize)>);

impl AtomNames {
    pub fn new(topology: &Topology) -> Self {
        let blocks = topology.blocks.iter();
        Self(
            blocks.map(|block| (topology.molecule_types[block.molecule_type].clone(), block.count)).collect(),
        )
    }

    /// Such as `atom 17 (CA of ALA 2, in Protein)`. It counts from 1, as GROMACS's files do.
    pub fn of(&self, atom: usize) -> String {
        let mut rest = atom;
        for (molecule, count) in &self.0 {
            let size = molecule.atoms.len();
            if rest < size * count {
                let found = &molecule.atoms[rest % size];
                let residue = &molecule.residues[found.residue as usize];
                let [name, residue_name, molecule_name] =
                    [&found.name, &residue.name, &molecule.name].map(|name| name.escape_debug());
                return format!(
                    "atom {} ({name} of {residue_name} {}, in {molecule_name})",
                    atom + 1,
                    residue.number
                );
            }
            rest -= size * count;
        }
        format!("atom {}", atom + 1)
    }
}
