//! Terms of an atom's offset from a reference position.

use super::maths::{Number, inverse_root, of};
use super::term::{Curve, Term};
use crate::vector::{Vector, dot, scaled, vector};

/// `k x^2 / 2` along each axis.
#[inline(always)]
pub fn harmonic<T: Number>([offset]: [Vector<T>; 1], k: Vector<T>) -> Term<T, 1> {
    let gradient = vector(|axis| k[axis] * offset[axis]);
    Term { energy: dot(gradient, offset) * of(0.5), gradients: [gradient] }
}

/// `k (d - |radius|)^2 / 2` outside the radius, or inside it if that is negative. The distance `d` is along the
/// `axes` that are 1 and not 0, which makes a sphere, a cylinder or a layer.
#[inline(always)]
pub fn flat_bottomed<T: Number>([offset]: [Vector<T>; 1], axes: Vector<T>, radius: T, k: T) -> Term<T, 1> {
    let offset = vector(|axis| axes[axis] * offset[axis]);
    let squared = dot(offset, offset);
    let inverse = inverse_root(squared);
    let excess = squared.mul_add(inverse, -radius.magnitude());
    let acts = if radius < T::ZERO { excess < T::ZERO } else { excess > T::ZERO };
    Curve::harmonic(k, if acts { excess } else { T::ZERO }).along([scaled(inverse, offset)])
}
