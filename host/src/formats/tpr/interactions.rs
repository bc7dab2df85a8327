//! Reads the lists of atoms that interactions act on.

use std::ops::Range;

use super::cursor::Field::Real;
use super::cursor::{Cursor, damaged};
use super::{InteractionKind, InteractionList, InteractionType, version};
use crate::formats::Parsed;

// The numbers in between, and after, belong to the pair table, to removed terms and to mere energies.
pub const IMPLICIT_SOLVENT: Range<usize> = 28..31;
pub const LENNARD_JONES: usize = 37;
pub const BUCKINGHAM: usize = 38;
const NUMBERS: usize = 95;
/// The numbers that an older file leaves out, moving the later ones down, and the version that brought each.
const ADDED: [(usize, u32); 9] = [
    (12, version::RESTRICTED_TERMS),
    (21, version::RESTRICTED_TERMS),
    (22, version::RESTRICTED_TERMS),
    (46, version::LJ_PME),
    (53, version::FLAT_BOTTOMED_RESTRAINT),
    (65, version::SITE_1),
    (67, version::SITE_2FD),
    (76, version::DENSITY_FITTING),
    (78, version::NEURAL_NETWORK),
];

/// For each of a file's own numbers, the one in the newest format.
pub fn numbering(input: &Cursor) -> Vec<usize> {
    let absent = |number| ADDED.iter().any(|&(added, version)| added == number && !input.since(version));
    (0..NUMBERS).filter(|&number| !absent(number)).collect()
}

impl InteractionKind {
    /// Reads one set of values, and gives them the newest format's layout.
    pub(super) fn read_values(self, input: &mut Cursor) -> Parsed<Vec<f64>> {
        let names = self.value_names().split_whitespace();
        let restricted =
            matches!(self, Self::RestrictedAngle | Self::RestrictedDihedral | Self::BendingTorsion);
        if restricted && !input.since(version::RESTRICTED_B_STATE) {
            return Ok(input.list(names.count() / 2, Cursor::real)?.repeat(2));
        }
        let value =
            |name: &str| if name.starts_with('#') { input.int().map(f64::from) } else { input.real() };
        let values = names.map(value).collect::<Parsed<_>>()?;
        if self == Self::TholePolarization && !input.since(version::SHORT_THOLE) {
            input.skip(Real, 1)?; // a factor that follows from the rest
        }
        Ok(values)
    }
}

impl InteractionList {
    /// A site of N atoms is N entries in a row, each with N as its first value.
    fn check_whole_sites(&self, input: &Cursor, types: &[InteractionType]) -> Parsed<()> {
        let mut entries = self.iter().map(|(index, atoms)| (types[index].values[0], atoms[0]));
        while let Some(first @ (count, site)) = entries.next() {
            if count < 1.0 || !(1..count as usize).all(|_| entries.next() == Some(first)) {
                damaged!(input, "virtual site {site} lacks some of the {count} atoms that it is built from");
            }
        }
        Ok(())
    }
}

/// Reads the lists over `atoms` atoms, and keeps those that are not empty. The file counts the `pair_types`
/// entries of the pair table as its first types.
pub fn read_lists(
    input: &mut Cursor,
    atoms: usize,
    pair_types: usize,
    types: &mut Vec<InteractionType>,
) -> Parsed<Vec<InteractionList>> {
    let mut lists = Vec::new();
    for number in numbering(input) {
        let length = input.count("entries of an interaction list")?;
        if length == 0 {
            continue;
        }
        let Some(kind) = InteractionKind::from_number(number) else {
            damaged!(input, "it lists atoms for term {number}, which takes none");
        };
        let width = 1 + kind.atom_count();
        if length % width != 0 {
            damaged!(input, "its {kind} list has {length} entries, which is no multiple of {width}");
        }
        let mut entries = Vec::new();
        for _ in 0..length / width {
            entries.push(read_type_index(input, kind, pair_types, types)?);
            for _ in 1..width {
                entries.push(input.index("atom", atoms)?);
            }
        }
        let list = InteractionList { kind, entries };
        if kind == InteractionKind::VirtualSiteN {
            list.check_whole_sites(input, types)?;
        }
        lists.push(list);
    }
    Ok(lists)
}

fn read_type_index(
    input: &mut Cursor,
    kind: InteractionKind,
    pair_types: usize,
    types: &mut Vec<InteractionType>,
) -> Parsed<u32> {
    let stored = input.int()?;
    let index = usize::try_from(stored).ok().and_then(|stored| stored.checked_sub(pair_types));
    if let Some(index) = index.filter(|&index| types.get(index).is_some_and(|found| found.kind == kind)) {
        return Ok(index as u32);
    }
    if kind != InteractionKind::Connection {
        input.in_range(stored.into(), "interaction type", pair_types + types.len())?;
        let cause =
            if kind.is_position_restraint() { " (`gmx convert-tpr` does this to a subset)" } else { "" };
        damaged!(
            input,
            "its {kind} list refers to interaction type {stored}, which is of another kind{cause}"
        );
    }
    // grompp turns the bonds inside a QM region into connections, with 0 or -1 for a type. They get one here.
    if types.last().is_none_or(|last| last.kind != kind) {
        types.push(InteractionType { kind, values: Vec::new() });
    }
    Ok(types.len() as u32 - 1)
}
