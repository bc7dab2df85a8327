//! The atoms of a topology, as the pair forces take them.

use super::system::check_count;
use super::{PairTable, System};
use crate::error::require;
use crate::molecules::system::topology::{self, Topology};
use crate::{Error, Result};

/// A group of atoms that all exclude each other takes little room in a topology, and its square here.
const MAX_EXCLUSION_GROUP: usize = 10_000;

impl System {
    pub(crate) fn of(topology: &Topology, cell: [[f64; 3]; 3], positions: &[[f64; 3]]) -> Result<Self> {
        let topology::PairTable::LennardJones { c6, c12 } = &topology.force_field.pair_table else {
            return Err(Error::Unsupported { options: vec!["the Buckingham potential".into()] });
        };
        check_count(positions.len())?;
        let group = topology.exclusion_group.len();
        require!(
            group <= MAX_EXCLUSION_GROUP,
            "{group} atoms all exclude each other, and the limit is {MAX_EXCLUSION_GROUP}"
        );
        let types = topology.force_field.atom_type_count;
        Ok(Self {
            cell,
            positions: positions.to_vec(),
            charges: topology.atoms().map(|atom| atom.charge).collect(),
            types: topology.atoms().map(|atom| atom.type_index).collect(),
            table: PairTable::from_fn(types, |a, b| [c6[a * types + b], c12[a * types + b]])?,
            exclusions: topology.exclusions().collect(),
        })
    }
}
