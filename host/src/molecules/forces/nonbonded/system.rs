//! The atoms, as plain arrays.

use kernels_gpu::molecules::nonbonded::OMITTED;

use crate::Result;
use crate::error::require;

/// The most atoms in a system.
pub const MAX_ATOMS: usize = 1 << 24;

/// The most Lennard-Jones types.
pub const MAX_TYPES: usize = 4096;

/// How two types' `sigma` make the pair's. Its `epsilon` is always the geometric mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CombinationRule {
    /// The geometric mean.
    Geometric,
    /// The arithmetic mean.
    LorentzBerthelot,
}

/// The `c6` and `c12` in `c12/r^12 - c6/r^6`, for each pair of types.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PairTable {
    types: usize,
    coefficients: Vec<[f64; 2]>,
}

impl PairTable {
    /// From `[c6, c12]` for each pair of `types` types, which must be the same in either order.
    pub fn from_fn(types: usize, mut coefficients: impl FnMut(usize, usize) -> [f64; 2]) -> Result<Self> {
        require!(types <= MAX_TYPES, "{types} Lennard-Jones types are more than the limit of {MAX_TYPES}");
        let pairs = || (0..types).flat_map(|a| (0..types).map(move |b| (a, b)));
        let table = Self { types, coefficients: pairs().map(|(a, b)| coefficients(a, b)).collect() };
        for (a, b) in pairs() {
            let one = table.get(a, b);
            let other = table.get(b, a);
            require!(
                one.iter().all(|value| value.abs() <= 1e30),
                "types {a} and {b} have a c6 and c12 of {one:?}, which must be finite and at most 1e30"
            );
            // A table that was computed in another order, or stored in `f32`, may differ by rounding.
            require!(
                (0..2).all(|power| (one[power] - other[power]).abs() <= 3e-7 * one[power].abs())
                    || other.iter().any(|value| value.is_nan()),
                "the Lennard-Jones table is not symmetric: types {a} and {b} have {one:?} and {other:?}"
            );
        }
        Ok(table)
    }

    /// From each type's `[sigma, epsilon]`, as in `4 epsilon ((sigma/r)^12 - (sigma/r)^6)`.
    pub fn combined(rule: CombinationRule, types: &[[f64; 2]]) -> Result<Self> {
        for (index, [sigma, epsilon]) in types.iter().enumerate() {
            require!(
                *sigma >= 0.0 && *epsilon >= 0.0,
                "type {index} has a sigma of {sigma} and an epsilon of {epsilon}, and both must be zero or more"
            );
        }
        Self::from_fn(types.len(), |a, b| {
            let sigma = match rule {
                CombinationRule::Geometric => (types[a][0] * types[b][0]).sqrt(),
                CombinationRule::LorentzBerthelot => 0.5 * (types[a][0] + types[b][0]),
            };
            [6, 12].map(|power| 4.0 * (types[a][1] * types[b][1]).sqrt() * sigma.powi(power))
        })
    }

    /// The number of types.
    pub fn types(&self) -> usize {
        self.types
    }

    /// `[c6, c12]` for two types.
    ///
    /// # Panics
    /// If there is no such type.
    pub fn get(&self, a: usize, b: usize) -> [f64; 2] {
        self.coefficients[a * self.types..][..self.types][b]
    }
}

/// Atoms in a periodic box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct System {
    /// The box's vectors, as rows: the first along x, and the second in the xy plane. They may tilt any way.
    pub cell: [[f64; 3]; 3],
    /// Each atom's position, in or out of the box.
    pub positions: Vec<[f64; 3]>,
    /// Its charge.
    pub charges: Vec<f64>,
    /// Its Lennard-Jones type, from 0.
    pub types: Vec<u32>,
    /// The Lennard-Jones coefficients.
    pub table: PairTable,
    /// Pairs of atoms, from 0, that have no Lennard-Jones term and no `1/r`. Order and repeats do not matter.
    pub exclusions: Vec<[u32; 2]>,
}

impl System {
    /// Checks all but the box and the positions' values.
    pub(super) fn check(&self) -> Result<()> {
        let atoms = self.positions.len();
        let types = self.table.types;
        check_count(atoms)?;
        for (name, count) in [("charges", self.charges.len()), ("types", self.types.len())] {
            require!(count == atoms, "there are {atoms} positions but {count} {name}");
        }
        for (atom, (&charge, &atom_type)) in self.charges.iter().zip(&self.types).enumerate() {
            require!(
                charge.abs() <= 1e6,
                "atom {atom} has a charge of {charge}, which must be finite and at most 1e6"
            );
            require!(
                (atom_type as usize) < types,
                "atom {atom} has type {atom_type}, but the table has {types} types, from 0"
            );
        }
        let count = self.exclusions.len();
        let limit = u32::MAX as usize / 2;
        require!(count < limit, "{count} exclusions are more than the limit of {limit}");
        for &[a, b] in &self.exclusions {
            require!(
                (a.max(b) as usize) < atoms,
                "atoms {a} and {b} are excluded, but there are {atoms} atoms, from 0"
            );
        }
        Ok(())
    }

    /// Where each atom's exclusions start, and the atoms that they name. Every pair is there from both ends.
    /// Those whose place in `omitted` is true are marked so.
    pub(super) fn exclusions_by_atom(&self, omitted: &[bool]) -> (Vec<u32>, Vec<u32>) {
        let both_ways = || {
            self.exclusions.iter().enumerate().flat_map(|(index, &[a, b])| {
                let mark = if omitted.get(index) == Some(&true) { OMITTED } else { 0 };
                [[a, b | mark], [b, a | mark]]
            })
        };
        let mut starts = vec![0; self.positions.len() + 1];
        both_ways().for_each(|[atom, _]| starts[atom as usize] += 1);
        for atom in 1..starts.len() {
            starts[atom] += starts[atom - 1];
        }
        // Each start is at its end for now, and counts down to where it belongs.
        let mut others = vec![0; 2 * self.exclusions.len()];
        for [atom, other] in both_ways() {
            starts[atom as usize] -= 1;
            others[starts[atom as usize] as usize] = other;
        }
        (starts, others)
    }
}

pub(super) fn check_count(atoms: usize) -> Result<()> {
    require!(atoms <= MAX_ATOMS, "{atoms} atoms are more than the limit of {MAX_ATOMS}");
    Ok(())
}
