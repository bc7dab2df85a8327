//! Reads the parameters of the interactions.

use super::cursor::{Cursor, Field, damaged};
use super::interactions::{self, BUCKINGHAM, IMPLICIT_SOLVENT, LENNARD_JONES};
use super::{Cmap, ForceField, InteractionKind, InteractionList, InteractionType, PairTable};
use crate::formats::{Parsed, fault};

impl ForceField {
    /// Reads all but the CMAP grids, which the file keeps further on.
    pub(super) fn read(input: &mut Cursor) -> Parsed<Self> {
        let atom_type_count = input.count("atom types")?;
        let count = input.count("interaction types")?;
        let numbering = interactions::numbering(input);
        let numbers = input.list(count, |input| input.pick("kind of interaction", &numbering))?;
        let repulsion_power = input.number(Field::Double)?;
        let fudge_qq = input.real()?;

        let Some((pairs, listed)) = numbers.split_at_checked(atom_type_count.saturating_pow(2)) else {
            damaged!(
                input,
                "{count} interaction types are too few for the pairs of {atom_type_count} atom types"
            );
        };
        let pair_table = if pairs.iter().all(|&number| number == LENNARD_JONES) {
            let [c6, c12] = read_columns(input, pairs.len())?;
            PairTable::LennardJones { c6, c12 }
        } else if pairs.iter().all(|&number| number == BUCKINGHAM) {
            let [a, b, c] = read_columns(input, pairs.len())?;
            PairTable::Buckingham { a, b, c }
        } else {
            damaged!(input, "its pair table is neither all Lennard-Jones nor all Buckingham");
        };
        let types = listed.iter().map(|&number| match InteractionKind::from_number(number) {
            Some(kind) => Ok(InteractionType { kind, values: kind.read_values(input)? }),
            None if IMPLICIT_SOLVENT.contains(&number) => {
                fault!("it has terms of implicit solvent, which GROMACS 2019 removed: run grompp again")
            }
            None => damaged!(input, "it has a listed interaction type for term {number}, which takes none"),
        });
        let types = types.collect::<Parsed<_>>()?;
        let cmap = Cmap { side: 0, grids: Vec::new() };
        Ok(Self { atom_type_count, pair_table, repulsion_power, fudge_qq, types, cmap })
    }

    pub(super) fn read_lists(&mut self, input: &mut Cursor, atoms: usize) -> Parsed<Vec<InteractionList>> {
        interactions::read_lists(input, atoms, self.atom_type_count.pow(2), &mut self.types)
    }

    pub(super) fn read_cmap(&mut self, input: &mut Cursor) -> Parsed<()> {
        let count = input.count("CMAP grids")?;
        let side = input.int()?;
        // With no grids, the side may never have been set.
        if count > 0 {
            let side = input.fitting(side.into(), "CMAP points")?;
            if side == 0 {
                damaged!(input, "its CMAP grids have no points");
            }
            let grid =
                |input: &mut Cursor| input.list(side.saturating_pow(2), |input| input.array(Cursor::real));
            self.cmap = Cmap { side, grids: input.list(count, grid)? };
        }
        for map in self.types.iter().filter(|map| map.kind == InteractionKind::Cmap) {
            for &grid in &map.values {
                input.in_range(grid as i64, "CMAP grid", count)?;
            }
        }
        Ok(())
    }
}

fn read_columns<const N: usize>(input: &mut Cursor, rows: usize) -> Parsed<[Vec<f64>; N]> {
    let rows: Vec<[f64; N]> = input.list(rows, |input| input.array(Cursor::real))?;
    Ok(std::array::from_fn(|column| rows.iter().map(|row| row[column]).collect()))
}
