//! Terms of the angle at the middle one of three atoms. Angles are in radians.

use super::bond;
use super::maths::{Number, atan2, inverse_root, of};
use super::term::{Curve, Term};
use crate::vector::{Vector, cross, dot, scale_add, scaled, sum};

/// Below this squared sine, rounding decides which way the angle bends.
pub(super) const STRAIGHT: f64 = 1e-12;

pub(super) struct Bend<T> {
    pub cosine: T,
    /// From the cross product, so that it is accurate near a straight angle.
    pub sine_squared: T,
    /// The cosine's.
    pub gradients: [Vector<T>; 2],
}

impl<T: Number> Bend<T> {
    #[inline(always)]
    pub fn new([a, b]: [Vector<T>; 2]) -> Self {
        let over_a = inverse_root(dot(a, a));
        let over_b = inverse_root(dot(b, b));
        let a = scaled(over_a, a);
        let b = scaled(over_b, b);
        let normal = cross(a, b);
        Self {
            cosine: -dot(a, b),
            sine_squared: dot(normal, normal),
            gradients: [scaled(over_a, cross(a, normal)), scaled(over_b, cross(normal, b))],
        }
    }
}

/// A straight angle feels no force.
#[inline(always)]
pub(super) fn by_angle<T: Number>(links: [Vector<T>; 2], curve: impl Fn(T) -> Curve<T>) -> Term<T, 2> {
    let Bend { cosine, sine_squared, gradients } = Bend::new(links);
    let over_sine = if sine_squared > of(STRAIGHT) { sine_squared.rsqrt() } else { T::ZERO };
    let Curve { energy, slope } = curve(atan2(sine_squared * over_sine, cosine));
    Curve { energy, slope: -slope * over_sine }.along(gradients)
}

/// `k (angle - rest)^2 / 2`.
#[inline(always)]
pub fn harmonic<T: Number>(links: [Vector<T>; 2], rest: T, k: T) -> Term<T, 2> {
    by_angle(links, |angle| Curve::harmonic(k, angle - rest))
}

/// `k (cos angle - rest_cosine)^2 / 2`.
#[inline(always)]
pub fn cosine_harmonic<T: Number>(links: [Vector<T>; 2], rest_cosine: T, k: T) -> Term<T, 2> {
    let bend = Bend::new(links);
    Curve::harmonic(k, bend.cosine - rest_cosine).along(bend.gradients)
}

/// A harmonic term of the cosine over the squared sine, which keeps the angle from becoming straight.
#[inline(always)]
pub fn restricted<T: Number>(links: [Vector<T>; 2], rest_cosine: T, k: T) -> Term<T, 2> {
    let bend = Bend::new(links);
    Curve::restricted(k, rest_cosine, bend.cosine, bend.sine_squared).along(bend.gradients)
}

/// A harmonic angle, and a harmonic bond between its ends.
#[inline(always)]
pub fn urey_bradley<T: Number>(links: [Vector<T>; 2], [rest, k, span, k_span]: [T; 4]) -> Term<T, 2> {
    let Term { energy, gradients: [first, second] } = harmonic(links, rest, k);
    let Term { energy: stretch, gradients: [both] } = bond::harmonic([sum(links[0], links[1])], span, k_span);
    Term { energy: energy + stretch, gradients: [sum(first, both), sum(second, both)] }
}

/// `k d^2 / 2`, where `d` is the middle atom's distance from `weight * first + (1 - weight) * last`.
#[inline(always)]
pub fn linear<T: Number>([a, b]: [Vector<T>; 2], k: T, weight: T) -> Term<T, 2> {
    let other = weight - of(1.0);
    let offset = scale_add(weight, a, scaled(other, b));
    Term {
        energy: k * dot(offset, offset) * of(0.5),
        gradients: [scaled(k * weight, offset), scaled(k * other, offset)],
    }
}
