//! The `pull-` options.

use super::choices::{PullGeometry, PullType};
use super::cursor::{Cursor, damaged};
use super::version;
use crate::formats::Parsed;
use crate::intervals::greatest_common_divisor;

/// A field is named as its option, without `pull-`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pull {
    pub cylinder_r: f64,
    pub constr_tol: f64,
    pub print_com: bool,
    pub print_ref_value: bool,
    pub print_components: bool,
    pub nstxout: i32,
    pub nstfout: i32,
    pub pbc_ref_prev_step_com: bool,
    pub xout_average: bool,
    pub fout_average: bool,
    /// The first has no atoms.
    pub groups: Vec<PullGroup>,
    pub coordinates: Vec<PullCoordinate>,
}

/// The `pull-group` options. The reader does not check atoms against the topology.
#[derive(Clone, Debug, PartialEq)]
pub struct PullGroup {
    pub atoms: Vec<i32>,
    /// One for each atom, or none.
    pub weights: Vec<f64>,
    /// Negative in a group of several atoms that is weighted by a cosine.
    pub pbcatom: i32,
}

/// The `pull-coord` options. Angles are in degrees, but in `k`.
#[derive(Clone, Debug, PartialEq)]
pub struct PullCoordinate {
    pub kind: PullType,
    pub geometry: PullGeometry,
    pub groups: Vec<u32>,
    pub dim: [bool; 3],
    pub expression: String,
    pub origin: [f64; 3],
    pub vec: [f64; 3],
    pub init: f64,
    pub rate: f64,
    pub k: f64,
    pub k_b: f64,
}

impl Pull {
    /// The steps between the readings that its two tables need, or zero if it has neither.
    pub fn reading_interval(&self) -> i64 {
        greatest_common_divisor(self.nstxout.max(0).into(), self.nstfout.max(0).into())
    }

    pub(super) fn read(input: &mut Cursor) -> Parsed<Self> {
        let group_count = input.count("pull groups")?;
        let coordinate_count = input.count("pull coordinates")?;
        let [cylinder_r, constr_tol] = input.array(Cursor::real)?;
        let [print_com, print_ref_value, print_components] = input.array(Cursor::flag)?;
        let [nstxout, nstfout] = input.array(Cursor::int)?;
        let pbc_ref_prev_step_com = input.flag()?;
        let groups = input.list(group_count, PullGroup::read)?;
        let coordinates = input.list(coordinate_count, |input| PullCoordinate::read(input, group_count))?;
        let [xout_average, fout_average] = input.array(Cursor::flag)?;
        Ok(Self {
            cylinder_r,
            constr_tol,
            print_com,
            print_ref_value,
            print_components,
            nstxout,
            nstfout,
            pbc_ref_prev_step_com,
            xout_average,
            fout_average,
            groups,
            coordinates,
        })
    }
}

impl PullGroup {
    fn read(input: &mut Cursor) -> Parsed<Self> {
        let atom_count = input.count("atoms in a group")?;
        let atoms = input.list(atom_count, Cursor::int)?;
        let weight_count = input.count("pull weights")?;
        if weight_count != 0 && weight_count != atom_count {
            damaged!(input, "a pull group has {weight_count} weights for {atom_count} atoms");
        }
        Ok(Self { atoms, weights: input.list(weight_count, Cursor::real)?, pbcatom: input.int()? })
    }
}

impl PullCoordinate {
    fn read(input: &mut Cursor, group_count: usize) -> Parsed<Self> {
        let kind = PullType::read(input)?;
        if kind == PullType::External {
            input.string()?;
        }
        let geometry = PullGeometry::read(input)?;
        let count = input.count("groups of a pull coordinate")?;
        let groups = input.list(count, |input| input.index("pull group", group_count))?;
        let dim = input.array(Cursor::int)?.map(|flag| flag != 0);
        let expression =
            if input.since(version::PULL_EXPRESSION) { input.string()?.into() } else { String::new() };
        let origin = input.array(Cursor::real)?;
        let vec = input.array(Cursor::real)?;
        input.flag()?; // pull-coord-start, which grompp has added to `init`
        let [init, rate, k, k_b] = input.array(Cursor::real)?;
        Ok(Self { kind, geometry, groups, dim, expression, origin, vec, init, rate, k, k_b })
    }

    /// Whether its value is an angle.
    pub fn is_angle(&self) -> bool {
        matches!(self.geometry, PullGeometry::Angle | PullGeometry::Dihedral | PullGeometry::AngleAxis)
    }
}
