//! The parameters of the interactions.

use super::InteractionKind;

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
