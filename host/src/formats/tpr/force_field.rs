//! The parameters of the interactions.

use super::cursor::{Cursor, Field, damaged};
use super::interactions::{
    self, BUCKINGHAM, IMPLICIT_SOLVENT, InteractionKind, InteractionList, LENNARD_JONES,
};
use crate::formats::{Parsed, fault};

/// The parameters of every interaction, with the combination rule already applied.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ForceField {
    /// The number of nonbonded atom types. grompp drops those that no atom has.
    pub atom_type_count: usize,
    /// The van der Waals parameters of each pair of atom types.
    pub pair_table: PairTable,
    /// The power of 1/r that `c12` multiplies. It is 12 unless the topology says otherwise.
    pub repulsion_power: f64,
    /// The factor on the Coulomb energy of an [`InteractionKind::Pair`].
    pub fudge_qq: f64,
    /// The parameter sets that interaction lists refer to.
    pub types: Vec<InteractionType>,
    /// The grids that [`InteractionKind::Cmap`] types refer to.
    pub cmap: Cmap,
}

/// Square tables: the entry for atom types i and j is at `i * atom_type_count + j`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PairTable {
    /// V = c12 / r^12 - c6 / r^6.
    LennardJones {
        /// The attraction.
        c6: Vec<f64>,
        /// The repulsion.
        c12: Vec<f64>,
    },
    /// V = a exp(-b r) - c / r^6.
    Buckingham {
        /// The repulsion at no distance.
        a: Vec<f64>,
        /// One over its range.
        b: Vec<f64>,
        /// The attraction.
        c: Vec<f64>,
    },
}

/// One set of parameters of a listed interaction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InteractionType {
    /// The functional form.
    pub kind: InteractionKind,
    /// The values that the kind's documentation names, in that order.
    pub values: Vec<f64>,
}

/// Energy maps over two dihedral angles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cmap {
    /// The number of points along each angle, evenly spaced from -180 degrees.
    pub side: usize,
    /// At `phi * side + psi` of each grid: V, dV/dphi, dV/dpsi and d²V/dphi dpsi, by degree.
    pub grids: Vec<Vec<[f64; 4]>>,
}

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
