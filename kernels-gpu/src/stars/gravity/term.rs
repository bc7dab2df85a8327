//! The pull of one point mass on another and its time derivatives: the only copy of the physics.
//!
//! `R` counts the derivatives of acceleration that are wanted: 0 at order 2, up to 3 (crackle) at order 8.

use crate::real::{Real, Scalar};
use crate::vector::{Vector, difference, dot, dot_add, scale_add, size};

/// How positions are held and pair terms computed. Sums of more than a few hundred terms are always `f64`.
pub trait Precision: 'static {
    /// The type of a pair term.
    type Term: Scalar;

    /// Whether a position is the sum of two terms, which doubles its digits.
    const SPLIT: bool;

    /// Two bodies closer than this fraction of their distance from the frame's origin have lost too many
    /// digits of their separation, and are redone in `f64`. Zero if positions are not rounded at all.
    const RESOLUTION: f64;

    /// Whether bodies are moved into a [`Frame`](super::Frame) and rounded.
    const ROUNDED: bool = Self::RESOLUTION > 0.0;
}

/// Positions and terms in `f32`.
pub struct Single;

/// Positions as two `f32`, terms in `f32`.
pub struct DoubleSingle;

/// Positions and terms in `f64`.
pub struct Double;

impl Precision for Single {
    type Term = f32;
    const SPLIT: bool = false;
    const RESOLUTION: f64 = 1.0 / (1 << 13) as f64;
}

impl Precision for DoubleSingle {
    type Term = f32;
    const SPLIT: bool = true;
    const RESOLUTION: f64 = 1.0 / (1 << 26) as f64;
}

impl Precision for Double {
    type Term = f64;
    const SPLIT: bool = false;
    const RESOLUTION: f64 = 0.0;
}

/// A point mass as the pair term sees it.
#[derive(Clone, Copy)]
pub struct Body<T, const R: usize> {
    /// The position, or its leading part.
    pub position: Vector<T>,
    /// What rounding took from `position`. Only a split precision reads it.
    pub position_low: Vector<T>,
    /// The mass.
    pub mass: T,
    /// Velocity, acceleration and jerk: the first `R` of them.
    pub rates: [Vector<T>; R],
}

impl<T, const R: usize> Body<T, R> {
    /// The body with each of its numbers converted.
    #[inline(always)]
    pub fn map<U: Copy>(&self, convert: impl Fn(&T) -> U) -> Body<U, R> {
        let mass = convert(&self.mass);
        let mut body = Body { position: [mass; 3], position_low: [mass; 3], mass, rates: [[mass; 3]; R] };
        for axis in 0..3 {
            body.position[axis] = convert(&self.position[axis]);
            body.position_low[axis] = convert(&self.position_low[axis]);
            for level in 0..R {
                body.rates[level][axis] = convert(&self.rates[level][axis]);
            }
        }
        body
    }
}

impl<T: Real, const R: usize> Body<T, R> {
    /// The vector from this body to `other`.
    #[inline(always)]
    pub fn separation<P: Precision>(&self, other: &Self) -> Vector<T> {
        let high = difference(other.position, self.position);
        if !P::SPLIT {
            return high;
        }
        let low = difference(other.position_low, self.position_low);
        [high[0] + low[0], high[1] + low[1], high[2] + low[2]]
    }
}

impl<T: Scalar, const R: usize> Body<T, R> {
    /// The softened distance below which precision `P` cannot place another body relative to this one.
    #[inline(always)]
    pub fn blur<P: Precision>(&self) -> T {
        let [x, y, z] = self.position;
        let larger = |a: T, b: T| if a > b { a } else { b };
        larger(larger(x.magnitude(), y.magnitude()), z.magnitude()) * T::round_from(P::RESOLUTION)
    }
}

/// Everything about a pair that does not depend on the masses, so that both bodies can use it.
pub struct Pair<T, const R: usize> {
    inverse: T,
    inverse_squared: T,
    /// Acceleration over `mass / distance^3`.
    separation: Vector<T>,
    /// Jerk, snap and crackle, over the same factor.
    derivatives: [Vector<T>; R],
    /// A constant, once inlined: whether sums keep [`Field::gross`].
    rounded: bool,
}

impl<T: Real, const R: usize> Pair<T, R> {
    /// The pair seen from `sink`. `screen` gets the inverse softened distance and returns it, or zero to
    /// leave the pair out.
    ///
    /// With r, v, a and j the differences source minus sink, and s^2 = r.r + softening^2
    /// (Nitadori & Makino 2008, New Astronomy 13, 498):
    ///
    /// ```text
    /// alpha = r.v / s^2                                               J = v - 3 alpha r
    /// beta  = (v.v + r.a) / s^2 + alpha^2                             S = a - 6 alpha J - 3 beta r
    /// gamma = (3 v.a + r.j) / s^2 + alpha (3 beta - 4 alpha^2)        C = j - 9 alpha S - 9 beta J - 3 gamma r
    /// ```
    #[inline(always)]
    pub fn between<P: Precision>(
        sink: &Body<T, R>,
        source: &Body<T, R>,
        softening_squared: T,
        screen: impl FnOnce(T) -> T,
    ) -> Self {
        let r = sink.separation::<P>(source);
        let inverse = screen(dot_add(r, r, softening_squared).rsqrt());
        let inverse_squared = inverse * inverse;
        let number = |value| inverse.constant(value);

        let mut derivatives = [r; R];
        if R >= 1 {
            let v = difference(source.rates[0], sink.rates[0]);
            let alpha = dot(r, v) * inverse_squared;
            let jerk = scale_add(number(-3.0) * alpha, r, v);
            derivatives[0] = jerk;
            if R >= 2 {
                let a = difference(source.rates[1], sink.rates[1]);
                let alpha_squared = alpha * alpha;
                let beta = dot_add(r, a, dot(v, v)).mul_add(inverse_squared, alpha_squared);
                let snap = scale_add(number(-3.0) * beta, r, scale_add(number(-6.0) * alpha, jerk, a));
                derivatives[1] = snap;
                if R >= 3 {
                    let j = difference(source.rates[2], sink.rates[2]);
                    let lower = alpha * number(-4.0).mul_add(alpha_squared, number(3.0) * beta);
                    let gamma = dot_add(r, j, number(3.0) * dot(v, a)).mul_add(inverse_squared, lower);
                    let crackle =
                        scale_add(number(-9.0) * beta, jerk, scale_add(number(-9.0) * alpha, snap, j));
                    derivatives[2] = scale_add(number(-3.0) * gamma, r, crackle);
                }
            }
        }
        Self { inverse, inverse_squared, separation: r, derivatives, rounded: P::ROUNDED }
    }
}

/// A running sum of pair terms at one body, with G = 1.
#[derive(Clone, Copy)]
pub struct Field<T, const R: usize> {
    /// The sum of mass over distance: minus the potential.
    pub depth: T,
    /// The acceleration.
    pub acceleration: Vector<T>,
    /// Jerk, snap and crackle: the first `R` of them.
    pub derivatives: [Vector<T>; R],
    /// For snap and crackle from `f32` terms, the sum of the terms' sizes. The members of a tight binary have huge,
    /// opposite accelerations, whose terms cancel at every other body; this tells how many digits that has left.
    pub gross: [T; R],
}

impl<T: Real, const R: usize> Field<T, R> {
    /// How many numbers a field has.
    pub const COMPONENTS: usize = 4 + 3 * R;

    /// How many are summed in precision `P`: those, and any gross sums.
    pub const fn summed<P: Precision>() -> usize {
        Self::COMPONENTS + if P::ROUNDED { R.saturating_sub(1) } else { 0 }
    }

    /// A field with `value` in every component.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self { depth: value, acceleration: [value; 3], derivatives: [[value; 3]; R], gross: [value; R] }
    }

    /// The components by number: depth, acceleration, each derivative, then the gross sums from snap on.
    #[inline(always)]
    pub fn component(&mut self, number: usize) -> &mut T {
        match number {
            0 => &mut self.depth,
            1..4 => &mut self.acceleration[number - 1],
            _ if number >= Self::COMPONENTS => &mut self.gross[number - Self::COMPONENTS + 1],
            _ => &mut self.derivatives[(number - 4) / 3][(number - 4) % 3],
        }
    }

    /// Adds what the pair's sink feels from a source of `mass`.
    #[inline(always)]
    pub fn add(&mut self, pair: &Pair<T, R>, mass: T) {
        let depth = mass * pair.inverse;
        self.add_weighted(pair, depth, depth * pair.inverse_squared);
    }

    /// Adds a pair to both its bodies, given the product of their masses. Each sum gains its field **times its
    /// own mass**, which must be divided out later.
    ///
    /// The two terms are then equal and opposite, so their instructions share operands. That matters on a GPU,
    /// whose registers cannot supply three fresh operands every cycle.
    #[inline(always)]
    pub fn add_mutual(sink: &mut Self, source: &mut Self, pair: &Pair<T, R>, mass_product: T) {
        let depth = mass_product * pair.inverse;
        let weight = depth * pair.inverse_squared;
        sink.add_weighted(pair, depth, weight);
        source.add_weighted(pair, depth, -weight);
    }

    #[inline(always)]
    fn add_weighted(&mut self, pair: &Pair<T, R>, depth: T, weight: T) {
        self.depth = self.depth + depth;
        self.acceleration = scale_add(weight, pair.separation, self.acceleration);
        for level in 0..R {
            self.derivatives[level] = scale_add(weight, pair.derivatives[level], self.derivatives[level]);
            if pair.rounded && level > 0 {
                self.gross[level] =
                    weight.magnitude().mul_add(size(pair.derivatives[level]), self.gross[level]);
            }
        }
    }
}
