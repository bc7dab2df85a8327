//! Each kind of molecule once, and the runs of its copies.

use std::sync::Arc;

use super::choices::ParticleKind;
use super::cursor::Field::{Int, Real, Short};
use super::cursor::{Cursor, damaged};
use super::force_field::ForceField;
use super::interactions::{InteractionKind, InteractionList};
use crate::formats::Parsed;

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
    /// Whether it is an atom, a shell or a virtual site.
    pub kind: ParticleKind,
    /// Its index into its molecule's `residues`.
    pub residue: u32,
    /// Its element, if the force field says.
    pub atomic_number: Option<u32>,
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
            kind: ParticleKind::read(input)?,
            residue: input.index("residue", residues)?,
            atomic_number: u32::try_from(input.int()?).ok().filter(|&number| number > 0),
        })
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
        input.skip(Real, 3 * stored_b)?;

        let restrained = molecule.interactions.iter().any(|list| list.kind().is_position_restraint());
        // Splitting a block around a QM region leaves each part with the positions of the whole.
        let needed = if restrained { count * molecule.atoms.len() } else { 0 };
        if stored < needed {
            damaged!(input, "a block of {needed} atoms has restraint positions for {stored}");
        }
        restraint_positions.truncate(needed);
        Ok(Self { molecule_type, count, restraint_positions })
    }
}
