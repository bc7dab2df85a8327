//! Terms of one distance.

use super::maths::{Number, exp_m1, inverse_root, of};
use super::term::{Curve, Term};
use crate::vector::{Vector, dot, scaled};

#[inline(always)]
pub(super) fn by_length<T: Number>([link]: [Vector<T>; 1], curve: impl Fn(T) -> Curve<T>) -> Term<T, 1> {
    let squared = dot(link, link);
    let inverse = inverse_root(squared);
    let Curve { energy, slope } = curve(squared * inverse);
    Term { energy, gradients: [scaled(slope * inverse, link)] }
}

/// `k (r - rest)^2 / 2`.
#[inline(always)]
pub fn harmonic<T: Number>(links: [Vector<T>; 1], rest: T, k: T) -> Term<T, 1> {
    by_length(links, |r| Curve::harmonic(k, r - rest))
}

/// `k (r^2 - rest^2)^2 / 4`.
#[inline(always)]
pub fn quartic<T: Number>(links: [Vector<T>; 1], rest_squared: T, k: T) -> Term<T, 1> {
    let Curve { energy, slope } = Curve::harmonic(k, dot(links[0], links[0]) - rest_squared);
    Curve { energy: energy * of(0.5), slope }.along(links)
}

/// `depth (1 - exp(-beta (r - rest)))^2`.
#[inline(always)]
pub fn morse<T: Number>(links: [Vector<T>; 1], rest: T, depth: T, beta: T) -> Term<T, 1> {
    by_length(
        links,
        #[inline(always)]
        |r| {
            let fall = exp_m1(beta * (rest - r));
            Curve { energy: depth * fall * fall, slope: depth * beta * fall.mul_add(fall, fall) * of(-2.0) }
        },
    )
}

/// Zero from `low` to `high`, and harmonic on both sides. Past `linear` the force grows no more.
#[inline(always)]
pub fn flat_bottomed<T: Number>(links: [Vector<T>; 1], [low, high, linear, k]: [T; 4]) -> Term<T, 1> {
    by_length(links, |r| {
        if r < low {
            Curve::harmonic(k, r - low)
        } else if r <= high || r <= linear {
            Curve::harmonic(k, (r - high).larger(T::ZERO))
        } else {
            let Curve { energy, slope } = Curve::harmonic(k, linear - high);
            Curve { energy: slope.mul_add(r - linear, energy), slope }
        }
    })
}

/// `c12/r^12 - c6/r^6 + charges/r`. The term's energy is the first two, and the last is returned beside it.
#[inline(always)]
pub fn pair<T: Number>(links: [Vector<T>; 1], c6: T, c12: T, charges: T) -> (Term<T, 1>, T) {
    // Atoms may share a place only if nothing acts between them.
    let idle = c6.magnitude() + c12.magnitude() + charges.magnitude() == T::ZERO;
    let inverse = if idle { T::ZERO } else { dot(links[0], links[0]).rsqrt() };
    let square = inverse * inverse;
    let sixth = square * square * square;
    let dispersion = c6 * sixth;
    let repulsion = c12 * sixth * sixth;
    let coulomb = charges * inverse;
    let slope = dispersion.mul_add(of(6.0), repulsion.mul_add(of(-12.0), -coulomb)) * square;
    (Curve { energy: repulsion - dispersion, slope }.along(links), coulomb)
}
