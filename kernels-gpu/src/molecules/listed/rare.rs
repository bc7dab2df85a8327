//! Terms that few force fields have: cross terms, bending with torsion, and restraints of angles.

use super::angle::{Bend, STRAIGHT};
use super::bond::by_length;
use super::dihedral::{Torsion, Turn, turned};
use super::maths::{Number, inverse_root, of};
use super::term::{Curve, Term};
use crate::unroll;
use crate::vector::{Vector, scale_add, scaled, sum};

/// A link's length less its `rest`, with the gradient of that.
#[inline(always)]
fn stretch<T: Number>(link: Vector<T>, rest: T) -> (T, Vector<T>) {
    let Term { energy, gradients: [gradient] } =
        by_length([link], |r| Curve { energy: r - rest, slope: of(1.0) });
    (energy, gradient)
}

/// `k (r1 - rest1) (r2 - rest2)`, for the two links of an angle.
#[inline(always)]
pub fn bond_bond<T: Number>([a, b]: [Vector<T>; 2], [rest_a, rest_b, k]: [T; 3]) -> Term<T, 2> {
    let (first, by_a) = stretch(a, rest_a);
    let (second, by_b) = stretch(b, rest_b);
    Term { energy: k * first * second, gradients: [scaled(k * second, by_a), scaled(k * first, by_b)] }
}

/// `k (r3 - rest3) (r1 - rest1 + r2 - rest2)`, where `r3` is between the ends.
#[inline(always)]
pub fn bond_angle<T: Number>([a, b]: [Vector<T>; 2], [rest_a, rest_b, rest_ends, k]: [T; 4]) -> Term<T, 2> {
    let (first, by_a) = stretch(a, rest_a);
    let (second, by_b) = stretch(b, rest_b);
    let (ends, by_both) = stretch(sum(a, b), rest_ends);
    let shared = scaled(k * (first + second), by_both);
    Term {
        energy: k * ends * (first + second),
        gradients: [scale_add(k * ends, by_a, shared), scale_add(k * ends, by_b, shared)],
    }
}

/// `k sin^3(first angle) sin^3(second angle)` times a polynomial in the torsion's cosine (Bulacu et al. 2013).
#[inline(always)]
pub fn bending_torsion<T: Number>(
    links @ [a, b, c]: [Vector<T>; 3],
    k: T,
    [c0, c1, c2, c3, c4]: [T; 5],
) -> Term<T, 3> {
    let Torsion { turn: [cosine, sine], gradients } = Torsion::new(links);
    let mut polynomial = c4;
    let mut derivative = T::ZERO;
    unroll!(for step in 0..4 {
        derivative = derivative.mul_add(cosine, polynomial);
        polynomial = polynomial.mul_add(cosine, [c3, c2, c1, c0][step]);
    });
    let first = cubed_sine([a, b]);
    let second = cubed_sine([b, c]);
    let bending = k * first.energy * second.energy;
    let Term { energy, gradients: [by_a, by_b, by_c] } =
        Curve { energy: bending * polynomial, slope: -bending * derivative * sine }.along(gradients);
    let of_first = k * second.energy * polynomial;
    let of_second = k * first.energy * polynomial;
    let by_b = scale_add(of_first, first.gradients[1], scale_add(of_second, second.gradients[0], by_b));
    let gradients = [
        scale_add(of_first, first.gradients[0], by_a),
        by_b,
        scale_add(of_second, second.gradients[1], by_c),
    ];
    Term { energy, gradients }
}

#[inline(always)]
fn cubed_sine<T: Number>(links: [Vector<T>; 2]) -> Term<T, 2> {
    let Bend { cosine, sine_squared, gradients } = Bend::new(links);
    let sine = sine_squared * inverse_root(sine_squared);
    Curve { energy: sine * sine_squared, slope: sine * cosine * of(-3.0) }.along(gradients)
}

/// `k (1 - cos(multiplicity (angle - rest)))`, for the angle between two vectors.
#[inline(always)]
pub fn angle_restraint<T: Number>(
    [a, b]: [Vector<T>; 2],
    rest: Turn<T>,
    k: T,
    multiplicity: u32,
) -> Term<T, 2> {
    // A bend is between the first link's reverse and the second.
    let Bend { cosine, sine_squared, gradients: [by_reverse, by_b] } = Bend::new([scaled(of(-1.0), a), b]);
    let over_sine = if sine_squared > of(STRAIGHT) { sine_squared.rsqrt() } else { T::ZERO };
    let offset = turned([cosine, sine_squared * over_sine], [rest[0], -rest[1]]);
    let mut turn = [of(1.0), T::ZERO];
    let mut rate = T::ZERO;
    for _ in 0..multiplicity {
        turn = turned(turn, offset);
        rate = rate + k;
    }
    let curve = Curve { energy: k * (of::<T>(1.0) - turn[0]), slope: -rate * turn[1] * over_sine };
    curve.along([scaled(of(-1.0), by_reverse), by_b])
}
