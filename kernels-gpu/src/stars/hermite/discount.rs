//! Aarseth's criterion in an external field.
//!
//! The criterion keeps errors small beside the size of an orbit. In a galaxy that would be thousands of parsecs, while
//! stars must be placed and predicted well beside their distances from each other. So the field's acceleration and jerk
//! count only by the root of that distance over the one from its centre. A predictor's error in the field is then as
//! small beside the stars' distance as it would be in an orbit of that size.

use bytemuck::{Pod, Zeroable};

use crate::simt::sqrt_f64;
use crate::vector::{Vector, difference, length, scaled};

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

/// A body among the others, without the external field.
#[derive(Clone, Copy)]
pub struct OwnField {
    /// Whether others feel it.
    pub is_source: bool,
    /// Minus their potential.
    pub depth: f64,
    /// By them alone.
    pub acceleration: Vector<f64>,
}

impl Discount {
    /// Acceleration, jerk, snap and crackle as the criterion must take them, for a body at a `position` with this whole
    /// `acceleration`.
    #[inline(always)]
    pub fn apply(
        &self,
        [first, second, snap, crackle]: [Vector<f64>; 4],
        own: OwnField,
        [position, acceleration]: [Vector<f64>; 2],
    ) -> [Vector<f64>; 4] {
        let pull = length(own.acceleration);
        // Both are NaN or infinite where nothing pulls, which `min` passes over.
        let to_others = (own.depth / pull).min(self.total_mass / own.depth);
        let distance = if own.is_source { to_others.min(self.spacing) } else { to_others };
        let of_field = sqrt_f64((distance / length(position)).min(1.0)).max(LEAST_SHARE);
        let counted = pull + of_field * length(difference(acceleration, own.acceleration));
        let share = (counted / length(acceleration)).min(1.0);
        [scaled(share, first), scaled(share, second), snap, crackle]
    }
}
