//! Reads each kind of molecule, and the runs of its copies.

use std::sync::Arc;

use super::cursor::Field::{Int, Short};
use super::cursor::{Cursor, damaged};
use super::{Atom, ForceField, MoleculeBlock, MoleculeType, ParticleKind, Residue};
use crate::formats::Parsed;
use crate::molecules::system::topology::AtomState;

impl MoleculeType {
    pub(super) fn read(input: &mut Cursor, names: &[Arc<str>], force_field: &mut ForceField) -> Parsed<Self> {
        let name = input.pick("name", names)?;
        let atom_count = input.count("atoms in a molecule")?;
        let residue_count = input.count("residues")?;
        // An atom's names come later, so the molecule's stands in until then.
        let mut atoms = input
            .list(atom_count, |input| Atom::read(input, &name, force_field.atom_type_count, residue_count))?;
        for atom in &mut atoms {
            atom.name = input.pick("name", names)?;
        }
        for atom in &mut atoms {
            atom.type_name = input.pick("name", names)?;
        }
        input.skip(Int, atom_count)?; // the B state's type names
        let residues = input.list(residue_count, |input| {
            let name = input.pick("name", names)?;
            Ok(Residue { name, number: input.int()?, insertion_code: input.byte()?.into() })
        })?;
        let interactions = force_field.read_lists(input, atom_count)?;
        let charge_groups = input.count("charge groups")?;
        input.skip(Int, charge_groups + 1)?;
        let exclusions = read_exclusions(input, atom_count)?;
        Ok(Self { name, atoms, residues, interactions, exclusions })
    }
}

impl Atom {
    fn read(input: &mut Cursor, name: &Arc<str>, atom_types: usize, residues: usize) -> Parsed<Self> {
        let [mass, charge, mass_b, charge_b] = input.array(Cursor::real)?;
        let [type_a, type_b] = input.array(|input| input.unsigned(Short))?;
        Ok(Self {
            name: name.clone(),
            type_name: name.clone(),
            type_index: input.in_range(type_a as i64, "atom type", atom_types)?,
            mass,
            charge,
            perturbed: (mass, charge, type_a) != (mass_b, charge_b, type_b),
            state_b: AtomState {
                mass: mass_b,
                charge: charge_b,
                type_index: input.in_range(type_b as i64, "atom type", atom_types)?,
            },
            kind: read_particle_kind(input)?,
            residue: input.index("residue", residues)?,
            atomic_number: u32::try_from(input.int()?).ok().filter(|&number| number > 0),
        })
    }
}

fn read_particle_kind(input: &mut Cursor) -> Parsed<ParticleKind> {
    use ParticleKind::{Atom, Bond, Nucleus, Shell, VirtualSite};
    let number = input.int()?;
    match [Atom, Nucleus, Shell, Bond, VirtualSite].get(number as usize) {
        Some(&kind) => Ok(kind),
        None => damaged!(input, "ptype has the unknown value {number}"),
    }
}

/// The file has a row for each atom, which holds the atom itself and its partners on both sides.
fn read_exclusions(input: &mut Cursor, atoms: usize) -> Parsed<Vec<[u32; 2]>> {
    let rows = input.count("rows of exclusions")?;
    let total = input.count("exclusions")?;
    if rows != atoms {
        damaged!(input, "a molecule of {atoms} atoms has exclusions for {rows}");
    }
    let offsets = input.list(rows + 1, Cursor::int)?;
    if offsets[0] != 0 || !offsets.is_sorted() || offsets[rows] as usize != total {
        damaged!(input, "the offsets of a molecule's exclusions do not rise from 0 to {total}");
    }
    let mut pairs = Vec::new();
    for (atom, row) in (0..).zip(offsets.windows(2)) {
        for _ in row[0]..row[1] {
            let partner = input.index("atom", atoms)?;
            if partner != atom {
                pairs.push([partner.min(atom), partner.max(atom)]);
            }
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    Ok(pairs)
}

impl MoleculeBlock {
    pub(super) fn read(input: &mut Cursor, molecule_types: &[MoleculeType]) -> Parsed<Self> {
        let molecule_type = input.index("molecule type", molecule_types.len())? as usize;
        let molecule = &molecule_types[molecule_type];
        // Their coordinates are still to come, so the bytes left limit the molecules too.
        let count = input.count("molecules")?;
        if molecule.atoms.is_empty() && count > 0 {
            damaged!(input, "it has {count} molecules without atoms");
        }
        let stored = input.skip(Int, 1)?.count("restraint positions")?; // after the molecule's size, again
        let mut restraint_positions = input.vectors(stored)?;
        let stored_b = input.count("restraint positions")?;
        let mut restraint_positions_b = input.vectors(stored_b)?;

        let restrained = molecule.interactions.iter().any(|list| list.kind().is_position_restraint());
        // Splitting a block around a QM region leaves each part with the positions of the whole.
        let needed = if restrained { count * molecule.atoms.len() } else { 0 };
        if stored < needed {
            damaged!(input, "a block of {needed} atoms has restraint positions for {stored}");
        }
        restraint_positions.truncate(needed);
        restraint_positions_b.truncate(needed);
        if restraint_positions_b.len() < needed || restraint_positions_b == restraint_positions {
            restraint_positions_b = Vec::new();
        }
        Ok(Self { molecule_type, count, restraint_positions, restraint_positions_b })
    }
}
