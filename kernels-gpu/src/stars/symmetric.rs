//! Symmetric matrices in three dimensions.

use bytemuck::{Pod, Zeroable};

use crate::real::Real;
use crate::vector::{Vector, scaled, sum, vector};

/// The diagonal, and then yz, zx and xy.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Symmetric<T>(pub [Vector<T>; 2]);

impl<T: Real> Symmetric<T> {
    #[inline(always)]
    pub fn plus(self, Self([diagonal, others]): Self) -> Self {
        Self([sum(self.0[0], diagonal), sum(self.0[1], others)])
    }

    /// With `weight` times the outer product of `r` with itself added.
    #[inline(always)]
    pub fn plus_square(self, weight: T, r: Vector<T>) -> Self {
        let Self([diagonal, others]) = self;
        let weighted = scaled(weight, r);
        Self([
            vector(|axis| weighted[axis].mul_add(r[axis], diagonal[axis])),
            vector(|axis| weighted[(axis + 1) % 3].mul_add(r[(axis + 2) % 3], others[axis])),
        ])
    }

    #[inline(always)]
    pub fn times(&self, by: Vector<T>) -> Vector<T> {
        let Self([diagonal, others]) = self;
        vector(|axis| {
            let [next, last] = [(axis + 1) % 3, (axis + 2) % 3];
            others[last].mul_add(by[next], others[next].mul_add(by[last], diagonal[axis] * by[axis]))
        })
    }

    #[inline(always)]
    pub fn trace(&self) -> T {
        self.0[0][0] + self.0[0][1] + self.0[0][2]
    }
}
