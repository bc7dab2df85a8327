//! Terms of the torsion about the middle one of three links. It is zero for cis, with IUPAC's sign.

use super::maths::{Number, atan2, inverse_root, of};
use super::term::{Curve, Term};
use crate::unroll;
use crate::vector::{Vector, cross, dot, scale_add, scaled};

/// An end atom whose squared distance from the axis is below this, in nm^2, defines no plane. The force would
/// grow without bound, so there is none, as in GROMACS's mixed precision.
const COLLINEAR: f64 = f32::EPSILON as f64;

/// An angle, as its cosine and sine.
pub type Turn<T> = [T; 2];

/// The angle `a + b`.
#[inline(always)]
pub(super) fn turned<T: Number>([cos_a, sin_a]: Turn<T>, [cos_b, sin_b]: Turn<T>) -> Turn<T> {
    [cos_a.mul_add(cos_b, -(sin_a * sin_b)), sin_a.mul_add(cos_b, cos_a * sin_b)]
}

/// The torsion of four atoms.
pub struct Torsion<T> {
    /// The angle. It is zero if three atoms are exactly in line.
    pub turn: Turn<T>,
    /// Its gradients.
    pub gradients: [Vector<T>; 3],
}

impl<T: Number> Torsion<T> {
    /// From their links.
    #[inline(always)]
    pub fn new([a, b, c]: [Vector<T>; 3]) -> Self {
        let over_axis = inverse_root(dot(b, b));
        let axis = scaled(over_axis, b);
        // The planes' normals. Each is as long as its end atom is far from the axis.
        let m = cross(a, axis);
        let n = cross(axis, c);
        let m_squared = dot(m, m);
        let n_squared = dot(n, n);
        let x = dot(m, n);
        let y = dot(a, n);
        // By their own length, so that they are a cosine and a sine even where they are mostly rounding.
        let norm = inverse_root(x.mul_add(x, y * y));
        let turn = if norm == T::ZERO { [of(1.0), T::ZERO] } else { [x * norm, y * norm] };

        let bent = m_squared > of(COLLINEAR) && n_squared > of(COLLINEAR);
        let lever = |squared: T| if bent { squared.rsqrt() * squared.rsqrt() } else { T::ZERO };
        let first = scaled(lever(m_squared), m);
        let last = scaled(lever(n_squared), n);
        let middle = scale_add(-dot(a, axis) * over_axis, first, scaled(-dot(c, axis) * over_axis, last));
        Self { turn, gradients: [first, middle, last] }
    }

    /// The angle less `origin`, from -pi to pi.
    #[inline(always)]
    pub fn angle_from(&self, [cosine, sine]: Turn<T>) -> T {
        let [x, y] = turned(self.turn, [cosine, -sine]);
        atan2(y, x)
    }
}

/// `k (1 + cos(multiplicity * angle - phase))`.
#[derive(Clone, Copy)]
pub struct Wave<T> {
    /// The phase.
    pub phase: Turn<T>,
    /// Half of the barrier.
    pub k: T,
    /// The number of minima.
    pub multiplicity: u32,
}

/// The sum of `count` waves.
#[inline(always)]
pub fn periodic<T: Number>(links: [Vector<T>; 3], count: u32, wave: impl Fn(u32) -> Wave<T>) -> Term<T, 3> {
    let torsion = Torsion::new(links);
    let mut curve = Curve { energy: T::ZERO, slope: T::ZERO };
    for index in 0..count {
        let Wave { phase: [cosine, sine], k, multiplicity } = wave(index);
        let mut turn = [cosine, -sine];
        let mut rate = T::ZERO;
        for _ in 0..multiplicity {
            turn = turned(turn, torsion.turn);
            rate = rate - k;
        }
        curve =
            Curve { energy: curve.energy + k.mul_add(turn[0], k), slope: rate.mul_add(turn[1], curve.slope) };
    }
    curve.along(torsion.gradients)
}

/// A polynomial in `cos(angle - pi)`, with the constant first.
#[inline(always)]
pub fn ryckaert_bellemans<T: Number>(links: [Vector<T>; 3], coefficients: [T; 6]) -> Term<T, 3> {
    let Torsion { turn: [cosine, sine], gradients } = Torsion::new(links);
    let [c0, c1, c2, c3, c4, c5] = coefficients;
    let mut energy = c5;
    let mut derivative = T::ZERO;
    unroll!(for step in 0..5 {
        derivative = derivative.mul_add(-cosine, energy);
        energy = energy.mul_add(-cosine, [c4, c3, c2, c1, c0][step]);
    });
    Curve { energy, slope: derivative * sine }.along(gradients)
}

/// `k x^2 / 2`, where `x` is how much further than `slack` the angle is from `rest`, the short way round.
#[inline(always)]
pub fn harmonic<T: Number>(links: [Vector<T>; 3], rest: Turn<T>, slack: T, k: T) -> Term<T, 3> {
    let torsion = Torsion::new(links);
    let offset = torsion.angle_from(rest);
    let excess = (offset.magnitude() - slack).larger(T::ZERO);
    Curve::harmonic(k, if offset < T::ZERO { -excess } else { excess }).along(torsion.gradients)
}

/// `k (cos angle - rest_cosine)^2 / (2 sin^2 angle)`.
#[inline(always)]
pub fn restricted<T: Number>(links: [Vector<T>; 3], rest_cosine: T, k: T) -> Term<T, 3> {
    let Torsion { turn: [cosine, sine], gradients } = Torsion::new(links);
    let Curve { energy, slope } = Curve::restricted(k, rest_cosine, cosine, sine * sine);
    Curve { energy, slope: -slope * sine }.along(gradients)
}
