//! Users' tables of bonded potentials.

use std::collections::BTreeMap;

use super::topology::{InteractionKind, InteractionType, Topology};

/// What a table is a function of.
#[derive(Clone, Copy, PartialEq)]
pub enum Variable {
    Length,
    Angle,
    Torsion,
}

/// A curve at evenly spaced points, from the start of its variable's range.
#[derive(Clone, Debug, PartialEq)]
pub struct CurveTable {
    /// In nm or radians.
    pub spacing: f64,
    /// The value, and the slope times the spacing. There are two at least.
    pub points: Vec<[f64; 2]>,
}

impl CurveTable {
    /// The kernel's rows for `k` times the curve: Hermite's cubics.
    pub fn rows(&self, k: f64) -> Vec<[f32; 4]> {
        let cubic = |ends: &[[f64; 2]]| {
            let [from, slope] = ends[0];
            let [to, last_slope] = ends[1];
            let rise = to - from;
            [from, slope, 3.0 * rise - 2.0 * slope - last_slope, slope + last_slope - 2.0 * rise]
                .map(|value| (k * value) as f32)
        };
        let head = [self.spacing.recip() as f32, (self.points.len() - 1) as f32, 0.0, 0.0];
        [head].into_iter().chain(self.points.windows(2).map(cubic)).collect()
    }
}

/// The name of the table that some parameters refer to, such as `b0`, and its variable.
pub fn table_of(parameters: &InteractionType) -> Option<(String, Variable)> {
    let (letter, variable) = match parameters.kind {
        InteractionKind::TabulatedBond | InteractionKind::TabulatedPotential => ('b', Variable::Length),
        InteractionKind::TabulatedAngle => ('a', Variable::Angle),
        InteractionKind::TabulatedDihedral => ('d', Variable::Torsion),
        _ => return None,
    };
    Some((format!("{letter}{}", parameters.values[1]), variable))
}

/// All tables that a system's interactions refer to.
pub fn tables_in(topology: &Topology) -> BTreeMap<String, Variable> {
    let types =
        topology.lists().flat_map(|list| list.iter()).map(|(index, _)| &topology.force_field.types[index]);
    types.filter_map(table_of).collect()
}
