//! Spherical distributions of mass, of unit strength, as functions of the squared radius s.

use crate::elementary::{exponential, logarithm};
use crate::simt::sqrt_f64;

/// What is known of a distribution at one radius.
pub struct Profile {
    /// Minus the potential.
    pub depth: f64,
    /// The mass inside the radius, over its cube: the acceleration is minus this times the position.
    pull: f64,
    /// 4 pi times the density.
    density: f64,
    /// d ln(density) / d ln(s).
    slope: f64,
    /// d(slope) / d ln(s).
    curvature: f64,
}

impl Profile {
    /// The potential -1 / r.
    #[inline(always)]
    pub fn point_mass(squared: f64) -> Self {
        let depth = 1.0 / sqrt_f64(squared);
        Self { depth, pull: depth * depth * depth, density: 0.0, slope: 0.0, curvature: 0.0 }
    }

    /// The potential ln(r).
    #[inline(always)]
    pub fn isothermal(squared: f64) -> Self {
        let pull = 1.0 / squared;
        Self { depth: -0.5 * logarithm(squared), pull, density: pull, slope: -1.0, curvature: 0.0 }
    }

    /// The potential -ln(1 + r / a) / r of Navarro, Frenk & White.
    #[inline(always)]
    pub fn nfw(squared: f64, scale: f64) -> Self {
        let radius = sqrt_f64(squared);
        let inverse_sum = 1.0 / (scale + radius);
        let fraction = radius * inverse_sum;
        let (depth, mass) = if radius < scale {
            // The mass, ln(1 + r / a) - r / (a + r), cancels near the centre. With t = r / (2 a + r) the logarithm is
            // 2 atanh(t), whose first term can be subtracted on paper.
            let inverse_span = 1.0 / (2.0 * scale + radius);
            let t = radius * inverse_span;
            let series = (1..18).rev().fold(0.0, |sum, term| (sum + 2.0 / f64::from(2 * term + 1)) * t * t);
            ((2.0 + series) * inverse_span, t * (fraction + series))
        } else {
            let log = logarithm(1.0 + radius / scale);
            (log / radius, log - fraction)
        };
        Self {
            depth,
            pull: mass / squared / radius,
            density: inverse_sum * inverse_sum / radius,
            slope: -0.5 - fraction,
            curvature: -0.5 * fraction * scale * inverse_sum,
        }
    }

    /// A density proportional to r^-1.8 exp(-y), where y = (r / cutoff)^2. The mass inside r is an incomplete gamma
    /// function of y of order 0.6, and the potential of the shells outside is one of order 0.1.
    #[inline(always)]
    pub fn bulge(squared: f64, cutoff: f64) -> Self {
        const GAMMA_OF_0_6: f64 = 1.489_192_248_812_817;
        const GAMMA_OF_0_1: f64 = 9.513_507_698_668_732;
        /// Past this y, less than 1e-22 of the mass is outside.
        const EDGE: f64 = 50.0;
        /// Below this y the series converges faster than the continued fraction.
        const CROSSOVER: f64 = 2.0;

        let y = squared / (cutoff * cutoff);
        if y > EDGE {
            return Self::point_mass(squared);
        }
        let radius = sqrt_f64(squared);
        // y^0.1 exp(-y) / Gamma(0.6) / cutoff.
        let weight = exponential(0.1 * logarithm(y) - y) / (GAMMA_OF_0_6 * cutoff);
        let (from_inside, from_outside) = if y < CROSSOVER {
            let central_depth = GAMMA_OF_0_1 / (GAMMA_OF_0_6 * cutoff);
            (weight * lower_gamma_ratio(0.6, y), central_depth - weight * lower_gamma_ratio(0.1, y))
        } else {
            (1.0 / radius - weight * upper_gamma_ratio(0.6, y), weight * upper_gamma_ratio(0.1, y))
        };
        Self {
            depth: from_inside + from_outside,
            pull: from_inside / squared,
            density: 2.0 * weight / squared,
            slope: -0.9 - y,
            curvature: -y,
        }
    }

    /// s^k d^k(pull) / ds^k for k from 0 to 3, by differentiating Poisson's equation: 2 s d(pull)/ds = density - 3 pull.
    #[inline(always)]
    pub fn pull_derivatives(&self) -> [f64; 4] {
        let Self { pull, density, slope, curvature, .. } = *self;
        let first = 0.5 * density - 1.5 * pull;
        let second = 0.5 * density * slope - 2.5 * first;
        let third = 0.5 * density * (slope * (slope - 1.0) + curvature) - 3.5 * second;
        [pull, first, second, third]
    }
}

/// The lower incomplete gamma function over y^order exp(-y), for y up to 2. Its series is summed as one fraction, since
/// a GPU divides slowly.
#[inline(always)]
fn lower_gamma_ratio(order: f64, y: f64) -> f64 {
    let (mut numerator, mut denominator) = (1.0, 1.0);
    for term in (1..24).rev() {
        denominator *= order + f64::from(term);
        numerator = denominator + y * numerator;
    }
    numerator / (order * denominator)
}

/// The upper incomplete gamma function over y^order exp(-y), for y from 2, by Legendre's continued fraction.
#[inline(always)]
fn upper_gamma_ratio(order: f64, y: f64) -> f64 {
    let (mut numerator, mut denominator) = (0.0, 1.0);
    for term in (0..36).rev() {
        let (level, next) = (f64::from(term), f64::from(term + 1));
        let outer = (y + (2.0 * level + 1.0 - order)) * denominator - next * (next - order) * numerator;
        (numerator, denominator) = (denominator, outer);
    }
    numerator / denominator
}
