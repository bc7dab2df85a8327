//! Aarseth's criterion in an external field.
//!
//! The criterion keeps errors small beside the size of an orbit. In a galaxy that would be thousands of parsecs, while
//! stars must be placed and predicted well beside their distances from each other. So the field's acceleration and jerk
//! count only by the root of that distance over the one from its centre. A predictor's error in the field is then as
//! small beside the stars' distance as it would be in an orbit of that size.

use bytemuck::{Pod, Zeroable};

use crate::simt::sqrt_f64;
use crate::stars::gravity::Field;
use crate::vector::{Vector, difference, length, scaled, sum};

/// The least share of the field that counts, which makes steps some 300 times shorter than its orbits need.
const LEAST_SHARE: f64 = 1e-5;

/// What the criterion must know of all bodies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Discount {
    /// A distance between near bodies, or infinity. It stands for the light ones, which a source does not feel.
    pub spacing: f64,
    /// The mass of all bodies, times G.
    pub total_mass: f64,
}

/// What the other bodies alone do to one.
#[derive(Clone, Copy, Default)]
pub struct OwnField {
    /// Minus their potential.
    pub depth: f64,
    /// Their acceleration and jerk. That is zero at order 2.
    pub rates: [Vector<f64>; 2],
}

impl OwnField {
    /// From their `field`.
    #[inline(always)]
    pub fn of<const R: usize>(field: &Field<f64, R>) -> Self {
        let jerk = field.derivatives.first().copied().unwrap_or_default();
        Self { depth: field.depth, rates: [field.acceleration, jerk] }
    }
}

impl Discount {
    /// The acceleration and the jerk that the criterion must leave out, for a body of this `mass` at a `position` that
    /// has these `whole` ones.
    #[inline(always)]
    pub fn of(
        &self,
        mass: f64,
        position: Vector<f64>,
        whole: [Vector<f64>; 2],
        own: OwnField,
    ) -> [Vector<f64>; 2] {
        // Both are NaN or infinite where nothing pulls, which `min` passes over.
        let to_others = (own.depth / length(own.rates[0])).min(self.total_mass / own.depth);
        let distance = if mass > 0.0 { to_others.min(self.spacing) } else { to_others };
        let share = sqrt_f64((distance / length(position)).min(1.0)).max(LEAST_SHARE);
        let left_out = |level: usize| scaled(1.0 - share, difference(whole[level], own.rates[level]));
        [left_out(0), left_out(1)]
    }
}

/// Acceleration, jerk, snap and crackle without what is `left_out`, if they are of a time so far `ahead` of that.
#[inline(always)]
pub fn discounted(derivatives: [Vector<f64>; 4], left_out: [Vector<f64>; 2], ahead: f64) -> [Vector<f64>; 4] {
    let [acceleration, jerk, snap, crackle] = derivatives;
    let later = sum(left_out[0], scaled(ahead, left_out[1]));
    [difference(acceleration, later), difference(jerk, left_out[1]), snap, crackle]
}
