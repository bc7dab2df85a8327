//! What LJ-PME puts on its mesh: a `c6` for each pair of types that follows from the two types' own.

use super::topology::{ForceField, PairTable};

/// LJ-PME.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DispersionMesh {
    /// The splitting parameter.
    pub beta: f64,
    /// Whether sigmas are averaged, as Lorentz and Berthelot do. Otherwise the rule is geometric.
    pub averages_sigmas: bool,
}

/// The part of the dispersion that the mesh lacks at the distance `x / beta`.
pub fn short_range_part(x: f64) -> f64 {
    let z = x * x;
    (-z).exp() * (1.0 + z + 0.5 * z * z)
}

impl DispersionMesh {
    /// From the `[c6, c12]` of each of two types with itself.
    pub fn combine(&self, a: [f64; 2], b: [f64; 2]) -> f64 {
        let geometric = (a[0] * b[0]).max(0.0).sqrt();
        if !self.averages_sigmas || geometric == 0.0 || a[1] <= 0.0 || b[1] <= 0.0 {
            return geometric;
        }
        let [first, second] = [a, b].map(|[c6, c12]| (c12 / c6).powf(1.0 / 6.0));
        geometric * (0.25 * (first + second).powi(2) / (first * second)).powi(3)
    }

    /// For each pair of a force field's types, as in its pair table.
    pub fn table(&self, force_field: &ForceField) -> Vec<f64> {
        let PairTable::LennardJones { c6, c12 } = &force_field.pair_table else { return Vec::new() };
        let own = || c6.iter().zip(c12).step_by(force_field.atom_type_count + 1).map(|(&c6, &c12)| [c6, c12]);
        own().flat_map(|a| own().map(move |b| self.combine(a, b))).collect()
    }

    /// The mesh strength that the kernels take for a `c6`.
    pub fn strength(&self, c6: f64) -> f32 {
        (c6 * self.beta.powi(6)) as f32
    }
}
