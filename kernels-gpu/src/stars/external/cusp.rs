//! The centre of a halo or a bulge, where the force turns round at once.
//!
//! No derivative tells a body that is aimed straight at it, so its steps must shrink with its distance.

use bytemuck::{Pod, Zeroable};

use super::Component;
use crate::vector::{Vector, length};

/// The most of its distance from a cusp that a body may cover in a step.
const MOST_TRAVEL: f64 = 0.5;

/// The step across a cusp covers this share of its scale radius, and gets about that share of its depth wrong.
const CROSSING: f64 = 1e-7;

/// The cusp of a field, if it has one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Cusp {
    /// How far the step across it goes. Infinite if there is none.
    crossing: f64,
}

impl Cusp {
    /// Of a field with these `components`.
    pub fn of(components: &[Component]) -> Self {
        let cusps =
            components.iter().filter(|component| matches!(component.kind, Component::NFW | Component::BULGE));
        Self {
            crossing: cusps.map(|component| CROSSING * component.parameters[1]).fold(f64::INFINITY, f64::min),
        }
    }

    /// Whether the field has one.
    pub fn exists(self) -> bool {
        self.crossing.is_finite()
    }

    /// For a body at this `position`. It may be infinite.
    #[inline(always)]
    pub fn longest_step(self, position: Vector<f64>, velocity: Vector<f64>) -> f64 {
        (MOST_TRAVEL * length(position)).max(self.crossing) / length(velocity)
    }
}
