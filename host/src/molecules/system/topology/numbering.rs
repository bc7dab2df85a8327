//! The numbers that GROMACS's coordinate files give residues.

use super::{MoleculeType, Topology};

/// Numbers start again from 0 here, since they have five columns.
const WRAP: i64 = 100_000;

/// A number as a `.gro` file shows it.
pub fn in_five_columns(number: i64) -> i64 {
    // The sign takes a column.
    number % if number < 0 { WRAP / 10 } else { WRAP }
}

/// Chains keep their residues' numbers. Molecules of one residue are counted on from the highest of those.
#[derive(Clone, Copy)]
pub struct ResidueNumbering {
    /// `None` if the system is a single molecule.
    latest: Option<i64>,
}

impl ResidueNumbering {
    /// Before the first molecule.
    pub fn of(topology: &Topology) -> Self {
        let chains = topology.molecule_types.iter().filter(|molecule| molecule.residues.len() > 1);
        let highest =
            chains.flat_map(|chain| &chain.residues).fold(0, |highest, residue| residue.number.max(highest));
        Self { latest: topology.molecules().nth(1).map(|_| highest.into()) }
    }

    /// Passes some copies of a molecule. Returns the last one's number, unless its residues keep their own.
    pub fn advance(&mut self, molecule: &MoleculeType, copies: usize) -> Option<i64> {
        let latest = self.latest.as_mut().filter(|_| molecule.residues.len() == 1)?;
        *latest += copies as i64;
        Some(*latest)
    }
}
