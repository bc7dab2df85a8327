//! Which parts of a topology differ between its two states, and what is left without them.

use super::MolecularSystem;
use super::topology::{
    Atom, AtomState, InteractionKind, InteractionList, InteractionType, PairTable, Topology,
};

impl InteractionType {
    /// Each value that has a B state, in both states.
    pub(crate) fn states(&self) -> Vec<[f64; 2]> {
        let values = || self.kind.value_names().split_whitespace().zip(&self.values);
        let of_b = |name: &str| values().find(|(other, _)| other.strip_suffix("_b") == Some(name));
        values().filter_map(|(name, &a)| Some([a, *of_b(name)?.1])).collect()
    }

    pub(crate) fn is_perturbed(&self) -> bool {
        self.states().iter().any(|[a, b]| a != b)
    }
}

impl Topology {
    /// Whether some atom of the system has two states that differ in this.
    pub(crate) fn perturbs<T: PartialEq>(&self, part: impl Fn(AtomState) -> T) -> bool {
        let used = self.blocks.iter().filter(|block| block.count > 0);
        let mut atoms = used.flat_map(|block| &self.molecule_types[block.molecule_type].atoms);
        atoms.any(|atom| part(atom.states()[0]) != part(atom.state_b))
    }
}

/// Tells the listed interactions that depend on lambda.
pub struct Perturbation {
    /// By set of parameters.
    is_perturbed: Vec<bool>,
    moves_references: bool,
}

impl Perturbation {
    pub fn of(system: &MolecularSystem) -> Self {
        let topology = system.topology;
        let moves_centres = system
            .alchemy
            .as_ref()
            .is_some_and(|alchemy| alchemy.restraint_scaling_b != system.restraint_scaling);
        Self {
            is_perturbed: topology.force_field.types.iter().map(InteractionType::is_perturbed).collect(),
            moves_references: moves_centres
                || topology.blocks.iter().any(|block| !block.restraint_positions_b.is_empty()),
        }
    }

    /// Whether an interaction's forces do. `has_perturbed_atom` is asked only of a 1-4 pair.
    pub fn reaches(
        &self,
        kind: InteractionKind,
        parameters: usize,
        has_perturbed_atom: impl Fn() -> bool,
    ) -> bool {
        match kind {
            InteractionKind::Constraint | InteractionKind::UnconnectedConstraint => false,
            InteractionKind::Pair if has_perturbed_atom() => true,
            InteractionKind::PositionRestraint if self.moves_references => true,
            _ => self.is_perturbed[parameters],
        }
    }

    fn remove_from(&self, lists: &mut Vec<InteractionList>, atoms: &[&Atom]) {
        for list in lists.iter_mut() {
            let stays = |entry: &&[u32]| {
                let has_perturbed_atom = || entry[1..].iter().any(|&atom| atoms[atom as usize].perturbed);
                !self.reaches(list.kind, entry[0] as usize, has_perturbed_atom)
            };
            list.entries =
                list.entries.chunks(1 + list.kind.atom_count()).filter(stays).flatten().copied().collect();
        }
        lists.retain(|list| !list.entries.is_empty());
    }

    /// The topology for the ordinary terms: without those interactions, and with no charge or Lennard-Jones terms on
    /// perturbed atoms. Each constraint has the greater of its lengths.
    pub fn remainder_of(&self, whole: &Topology) -> Topology {
        let mut topology = whole.clone();
        if !whole.intermolecular_interactions.is_empty() {
            self.remove_from(&mut topology.intermolecular_interactions, &Vec::from_iter(whole.atoms()));
        }
        let field = &mut topology.force_field;
        let types = field.atom_type_count;
        for molecule in &mut topology.molecule_types {
            self.remove_from(&mut molecule.interactions, &Vec::from_iter(&molecule.atoms));
            for atom in molecule.atoms.iter_mut().filter(|atom| atom.perturbed) {
                atom.charge = 0.0;
                atom.type_index = types as u32;
            }
        }
        if let PairTable::LennardJones { c6, c12 } = &mut field.pair_table {
            for table in [c6, c12] {
                *table = table.chunks(types).flat_map(|row| row.iter().chain(&[0.0])).copied().collect();
                table.resize((types + 1).pow(2), 0.0);
            }
            field.atom_type_count += 1;
        }
        for parameters in &mut field.types {
            if matches!(parameters.kind, InteractionKind::Constraint | InteractionKind::UnconnectedConstraint)
            {
                parameters.values[0] = parameters.values[0].max(parameters.values[1]);
            }
        }
        topology
    }
}
