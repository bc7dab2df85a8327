//! Whether a position is within a radius of any atom of a cluster.

use super::layout::{CLUSTER, FAR, Point, position_of};
use crate::simt::{Span, max_f32, min_f32, multiply_and_add_f32};
use crate::unroll;
use crate::vector::{Vector, difference, vector};

const MEMBERS: usize = CLUSTER as usize;

/// The spheres around a cluster's atoms.
///
/// `|p - a|^2` is `|p|^2 + (|a|^2 - 2 a.p)`, and only the bracket differs between atoms: three instructions each.
pub struct Reach {
    /// The first atom. Everything is relative to it, so that the squares stay small.
    origin: Vector<f32>,
    /// `-2a`, by axis.
    slopes: Vector<[f32; MEMBERS]>,
    /// `|a|^2`.
    offsets: [f32; MEMBERS],
    radius_squared: f32,
    /// How far a squared distance may be off.
    rounding: f32,
    /// The corners of the box around the atoms.
    pub bounds: [Vector<f32>; 2],
}

impl Reach {
    /// For the cluster that starts `points`. It must hold an atom.
    #[inline(always)]
    pub fn new(points: Span<Point>, radius: f32) -> Self {
        let origin = position_of(points.get(0));
        let mut slopes = [[0.0; MEMBERS]; 3];
        let mut offsets = [0.0; MEMBERS];
        let mut low = origin;
        let mut high = origin;
        let mut extent_squared = 0.0;
        unroll!(for member in 0..MEMBERS {
            let position = position_of(points.get(member as u32));
            let position = if position[0] < FAR { position } else { origin };
            let relative = difference(position, origin);
            [slopes[0][member], slopes[1][member], slopes[2][member]] = vector(|axis| -2.0 * relative[axis]);
            offsets[member] = square(relative);
            extent_squared = max_f32(extent_squared, offsets[member]);
            low = vector(|axis| min_f32(low[axis], position[axis]));
            high = vector(|axis| max_f32(high[axis], position[axis]));
        });
        // In a gas a cluster is wide, and the squares cancel. Rounding must never lose a pair.
        let rounding = 32.0 * f32::EPSILON * (extent_squared + radius * radius);
        Self {
            origin,
            slopes,
            offsets,
            radius_squared: radius * radius + rounding,
            rounding,
            bounds: [low, high],
        }
    }

    /// The spheres of a smaller `radius`.
    #[inline(always)]
    pub fn within(&self, radius: f32) -> Self {
        Self { radius_squared: radius * radius + self.rounding, ..*self }
    }

    /// Whether `position + offset` is inside.
    #[inline(always)]
    pub fn covers(&self, position: Vector<f32>, offset: Vector<f32>) -> bool {
        self.includes(self.squared_distance(position, offset))
    }

    /// Whether a place at such a squared distance is inside.
    #[inline(always)]
    pub fn includes(&self, squared_distance: f32) -> bool {
        squared_distance < self.radius_squared
    }

    /// From `position + offset` to the nearest atom.
    #[inline(always)]
    pub fn squared_distance(&self, position: Vector<f32>, offset: Vector<f32>) -> f32 {
        let p = vector(|axis| position[axis] + (offset[axis] - self.origin[axis]));
        // The first atom's bracket is zero.
        let mut least = 0.0;
        unroll!(for other in 0..(MEMBERS - 1) {
            let mut bracket = self.offsets[other + 1];
            unroll!(for axis in 0..3 {
                bracket = multiply_and_add_f32(self.slopes[axis][other + 1], p[axis], bracket);
            });
            least = min_f32(least, bracket);
        });
        square(p) + least
    }
}

#[inline(always)]
fn square([x, y, z]: Vector<f32>) -> f32 {
    multiply_and_add_f32(x, x, multiply_and_add_f32(y, y, z * z))
}
