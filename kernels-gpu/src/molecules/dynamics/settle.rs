//! SETTLE: the closed form of a rigid water's step (Miyamoto & Kollman 1992).

use bytemuck::{Pod, Zeroable};

use crate::real::{Cuttable, Real};
use crate::simt::maths::ordinary_sqrt_f32 as sqrt;
use crate::vector::{Vector, cross, difference, dot, scale_add, scaled, solution, vector};

/// An isosceles triangle about its centre of mass. The apex is the oxygen.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Triangle {
    /// From the centre to the apex.
    pub above: f32,
    /// From the centre to the base.
    pub below: f32,
    /// Half of the base.
    pub half_base: f32,
    /// One hydrogen's part of the mass.
    pub hydrogen_part: f32,
}

impl Triangle {
    /// What the constraints add to the two hydrogens' displacements. The oxygen's follows from momentum.
    ///
    /// `arms` go from the oxygen to the hydrogens before the step, and `free` after it, had there been no
    /// constraints. The result is NaN if they have moved too far.
    #[inline(always)]
    pub fn corrections(&self, arms: [Vector<f32>; 2], free: [Vector<f32>; 2]) -> [Vector<f32>; 2] {
        let oxygen = vector(|axis| -self.hydrogen_part * (free[0][axis] + free[1][axis]));

        // Constraints pull within the old plane, so heights above it are final. The oxygen has no x.
        let up = unit(cross(arms[0], arms[1]));
        let across = unit(cross(oxygen, up));
        let along = cross(up, across);
        let in_frame = |a: Vector<f32>| [dot(a, across), dot(a, along), dot(a, up)];
        let hydrogen = |arm: Vector<f32>| in_frame(vector(|axis| oxygen[axis] + arm[axis]));
        let [old_b, old_c] = arms.map(in_frame);
        let [b, c] = free.map(hydrogen);

        // The heights fix two of the triangle's angles.
        let pitch_sine = dot(oxygen, up) * self.above.reciprocal();
        let pitch_cosine = cosine(pitch_sine);
        let roll_sine = (b[2] - c[2]) * (2.0 * self.half_base * pitch_cosine).reciprocal();
        let middle = -self.below * pitch_cosine;
        let lift = self.half_base * roll_sine * pitch_sine;
        let side = -self.half_base * cosine(roll_sine);
        let b_y = middle - lift;
        let c_y = middle + lift;

        // The third is the one at which the constraints exert no torque.
        let alpha = side * (old_b[0] - old_c[0]) + old_b[1] * b_y + old_c[1] * c_y;
        let beta = side * (old_c[1] - old_b[1]) + old_b[0] * b_y + old_c[0] * c_y;
        let gamma = old_b[0] * b[1] - b[0] * old_b[1] + old_c[0] * c[1] - c[0] * old_c[1];
        let squared = alpha * alpha + beta * beta;
        let yaw_sine = (alpha * gamma - beta * sqrt(squared - gamma * gamma)) * squared.reciprocal();
        let yaw_cosine = cosine(yaw_sine);

        let correction = |x: f32, y: f32, free: Vector<f32>| {
            let (x, y) = (x * yaw_cosine - y * yaw_sine - free[0], x * yaw_sine + y * yaw_cosine - free[1]);
            scale_add(x, across, along.map(|part| part * y))
        };
        [correction(side, b_y, b), correction(-side, c_y, c)]
    }

    /// What must be added to the hydrogens' displacements for no side to change its length to first order.
    ///
    /// `stretches` are those displacements less the oxygen's. As in GROMACS, the sides are coupled as if the water had
    /// its true shape, though a barostat may just have scaled it.
    #[inline(always)]
    pub fn projections(&self, [a, b]: [Vector<f32>; 2], stretches: [Vector<f32>; 2]) -> [Vector<f32>; 2] {
        let mass_ratio = self.hydrogen_part / (1.0 - 2.0 * self.hydrogen_part);
        let height_squared = (self.above + self.below) * (self.above + self.below);
        let half_base_squared = self.half_base * self.half_base;
        let of_arm = (1.0 + mass_ratio) * (height_squared + half_base_squared);
        let at_oxygen = mass_ratio * (height_squared - half_base_squared);
        let at_hydrogen = 2.0 * half_base_squared;
        let couplings = [
            [of_arm, at_oxygen, at_hydrogen],
            [at_oxygen, of_arm, at_hydrogen],
            [at_hydrogen, at_hydrogen, 4.0 * at_hydrogen],
        ];
        let base = difference(b, a);
        let growths =
            [dot(a, stretches[0]), dot(b, stretches[1]), dot(base, difference(stretches[1], stretches[0]))];
        let [along_a, along_b, along_base] = solution(couplings, growths);
        [scale_add(-along_a, a, scaled(along_base, base)), scale_add(-along_b, b, scaled(-along_base, base))]
    }
}

#[inline(always)]
fn cosine(sine: f32) -> f32 {
    sqrt(1.0 - sine * sine)
}

#[inline(always)]
fn unit(a: Vector<f32>) -> Vector<f32> {
    let inverse = dot(a, a).rsqrt();
    a.map(|part| part * inverse)
}
