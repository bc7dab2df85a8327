//! An energy map over two consecutive torsions, interpolated bicubically.

use core::f64::consts::TAU;

use super::dihedral::Torsion;
use super::maths::{Number, atan2, of};
use super::term::{Curve, Term};
use crate::vector::{Vector, scale_add, scaled};

/// The map has `side` points along each angle, from -pi on. `point(first * side + second)` is the energy there, its
/// derivatives by the first and by the second angle, and the mixed one, with the grid's spacing as the unit.
#[inline(always)]
pub fn cmap<T: Number>([a, b, c, d]: [Vector<T>; 4], side: u32, point: impl Fn(u32) -> [T; 4]) -> Term<T, 4> {
    let phi = Torsion::new([a, b, c]);
    let psi = Torsion::new([b, c, d]);
    let points = of::<T>(side.into());
    let per_radian = points * of(1.0 / TAU);
    let (rows, x) = locate(&phi, side, points);
    let (columns, y) = locate(&psi, side, points);

    // Along the second angle on both rows: the energy, and its derivative by the first.
    let (low, low_rate) = across(point(rows[0] * side + columns[0]), point(rows[0] * side + columns[1]), y);
    let (high, high_rate) = across(point(rows[1] * side + columns[0]), point(rows[1] * side + columns[1]), y);
    let Curve { energy, slope } = hermite([low.energy, high.energy], [low_rate.energy, high_rate.energy], x);
    let by_psi = hermite([low.slope, high.slope], [low_rate.slope, high_rate.slope], x).energy * per_radian;
    let by_phi = slope * per_radian;
    let phi = phi.gradients;
    let psi = psi.gradients;
    let gradients = [
        scaled(by_phi, phi[0]),
        scale_add(by_phi, phi[1], scaled(by_psi, psi[0])),
        scale_add(by_phi, phi[2], scaled(by_psi, psi[1])),
        scaled(by_psi, psi[2]),
    ];
    Term { energy, gradients }
}

/// The grid lines on both sides of an angle, and how far it is from the first to the second.
#[inline(always)]
fn locate<T: Number>(torsion: &Torsion<T>, side: u32, points: T) -> ([u32; 2], T) {
    let place = atan2(torsion.turn[1], torsion.turn[0]).mul_add(of(1.0 / TAU), of(0.5)) * points;
    let below = (place.into() as u32).min(side - 1);
    ([below, if below + 1 == side { 0 } else { below + 1 }], place - of(below.into()))
}

#[inline(always)]
fn across<T: Number>(from: [T; 4], to: [T; 4], t: T) -> (Curve<T>, Curve<T>) {
    (hermite([from[0], to[0]], [from[2], to[2]], t), hermite([from[1], to[1]], [from[3], to[3]], t))
}

/// The cubic that has these values and slopes at 0 and 1.
#[inline(always)]
fn hermite<T: Number>(values: [T; 2], slopes: [T; 2], t: T) -> Curve<T> {
    let rise = values[1] - values[0];
    let cubic = rise.mul_add(of(-2.0), slopes[0] + slopes[1]);
    let quadratic = rise - slopes[0] - cubic;
    Curve {
        energy: cubic.mul_add(t, quadratic).mul_add(t, slopes[0]).mul_add(t, values[0]),
        slope: (cubic * of(3.0)).mul_add(t, quadratic + quadratic).mul_add(t, slopes[0]),
    }
}
