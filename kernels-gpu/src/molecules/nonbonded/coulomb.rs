//! Electrostatics between two unit charges.

use bytemuck::{Pod, Zeroable};

use super::term::Distance;
use crate::real::{Cuttable, Real};
use crate::simt::{self, multiply_and_add_f32 as mul_add};
use crate::unroll;

/// The constants of every form. Each form reads only its own.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CoulombConstants {
    /// The reaction field's `k`.
    pub field: f32,
    /// What is subtracted from the potential.
    pub shift: f32,
    /// Ewald's splitting parameter.
    pub beta: f32,
    /// The part of force over distance that does not depend on distance: `-2k`, or the limit of the fit.
    pub offset: f32,
    /// The fit's numerator, in rising powers of `r^2`.
    pub numerator: [f32; 4],
    /// Its denominator, whose next coefficient is one.
    pub denominator: [f32; 4],
    /// Ewald's force between far atoms.
    pub tail: EwaldTail,
}

/// A form of electrostatics. For an excluded pair `1 / r` is zero, and the rest of the formula remains.
pub trait Coulomb {
    /// Whether charges count at all.
    const CHARGED: bool = true;

    /// Whether [`EwaldTail`] can stand in for it.
    const HAS_TAIL: bool = false;

    /// The repulsion over the distance.
    fn force<T: Cuttable>(constants: &CoulombConstants, r: &Distance<T>) -> T;
}

/// A form whose energy can be had too.
pub trait CoulombEnergy: Coulomb {
    /// The energy. `included` is one, or zero for an excluded pair.
    fn energy<T: Cuttable>(constants: &CoulombConstants, r: &Distance<T>, included: T) -> T;
}

/// No electrostatics.
pub struct Uncharged;

impl Coulomb for Uncharged {
    const CHARGED: bool = false;

    #[inline(always)]
    fn force<T: Cuttable>(_: &CoulombConstants, r: &Distance<T>) -> T {
        r.squared.like(0.0)
    }
}

/// `1/r + k r^2 - c`. With `k = 0` it is a plain cutoff.
pub struct ReactionField;

impl Coulomb for ReactionField {
    #[inline(always)]
    fn force<T: Cuttable>(constants: &CoulombConstants, r: &Distance<T>) -> T {
        r.inverse_squared.mul_add(r.inverse, r.squared.like(constants.offset))
    }
}

impl CoulombEnergy for ReactionField {
    #[inline(always)]
    fn energy<T: Cuttable>(constants: &CoulombConstants, r: &Distance<T>, _: T) -> T {
        r.squared.mul_add(r.squared.like(constants.field), r.inverse - r.squared.like(constants.shift))
    }
}

/// `1/r - erf(beta r)/r`, with the second term's force as a ratio of short polynomials in `r^2`.
pub struct QuickEwald;

impl Coulomb for QuickEwald {
    const HAS_TAIL: bool = true;

    #[inline(always)]
    fn force<T: Cuttable>(constants: &CoulombConstants, r: &Distance<T>) -> T {
        let numerator = polynomial(&constants.numerator, r.squared);
        let denominator = monic_polynomial(&constants.denominator, r.squared);
        numerator.mul_add(denominator.reciprocal(), ReactionField::force(constants, r))
    }
}

/// Ewald's repulsion over the distance, where that is not short: a Gaussian times three powers of `1/r^2`.
///
/// It is within 8.5e-7 of the unscreened force, and takes six instructions less than [`QuickEwald`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct EwaldTail {
    /// The Gaussian is two to the power of this times `r^2`.
    exponent: f32,
    /// In rising powers.
    amplitudes: [f32; 3],
}

impl EwaldTail {
    /// The least `beta r` that it holds for.
    pub const START: f64 = core::f64::consts::SQRT_2;

    /// For this splitting parameter. The fit minimises the largest error over the unscreened force.
    pub fn new(beta: f64) -> Self {
        let amplitudes = [1.140_420_567 * beta, 0.499_414_994 / beta, -0.088_113_933 / (beta * beta * beta)];
        let exponent = -1.000_728_799 * core::f64::consts::LOG2_E * beta * beta;
        Self { exponent: exponent as f32, amplitudes: amplitudes.map(|amplitude| amplitude as f32) }
    }

    /// The tail of one charge.
    #[inline(always)]
    pub fn times(self, charge: f32) -> Self {
        let [first, second, third] = self.amplitudes;
        Self { amplitudes: [first * charge, second * charge, third * charge], ..self }
    }

    /// What that does to another `charge`.
    #[inline(always)]
    pub fn force(&self, charge: f32, r: &Distance<f32>) -> f32 {
        let [first, second, third] = self.amplitudes;
        let powers = mul_add(mul_add(third, r.inverse_squared, second), r.inverse_squared, first);
        simt::exp2_f32(self.exponent * r.squared) * (powers * (charge * r.inverse_squared))
    }
}

/// A ratio of polynomials, most often in `z = (beta r)^2`, in rising powers. The denominator's next coefficient is one.
///
/// Each minimises the largest relative error up to `beta r = reach`, by Lawson's reweighted least squares.
pub struct Fit<const ABOVE: usize, const BELOW: usize> {
    /// The largest `beta r` that it holds for.
    pub reach: f64,
    /// The numerator.
    pub numerator: [f64; ABOVE],
    /// The denominator.
    pub denominator: [f64; BELOW],
}

/// Fits of `(erf(x)/x - 2 exp(-z)/sqrt(pi))/z` for [`QuickEwald`], within 1.1e-6 and 3.2e-6. They reach as
/// far as an `erfc(beta r)` of 1e-5 and 1e-6.
pub const QUICK_FITS: [Fit<5, 4>; 2] = [
    Fit {
        reach: 3.13,
        numerator: [426.80065736, -18.917424428, 9.0130516896, -0.13892102601, 4.6572387274e-3],
        denominator: [567.36398863, 315.25336512, 79.634308235, 11.418025877],
    },
    Fit {
        reach: 3.47,
        numerator: [334.20995319, -9.9528803436, 7.1795303582, -3.9004692189e-2, 2.2501202739e-3],
        denominator: [444.28021690, 253.30164728, 66.471482764, 9.9835791387],
    },
];

/// A fit to the force of the long-range part, within 9e-8.
const FORCE_FIT: Fit<6, 7> = Fit {
    reach: Ewald::REACH,
    numerator: [9801824.2904, -49093.399226, 263727.93585, 5978.3592950, 1728.0949464, 28.516347298],
    denominator: [
        13029962.035,
        7752676.4279,
        2210279.3952,
        396198.27707,
        49658.457969,
        4193.1206858,
        320.77002775,
    ],
};

/// `erf(x)/x`, within 1.4e-8.
const ENERGY_FIT: Fit<7, 6> = Fit {
    reach: Ewald::REACH,
    numerator: [
        1293416.8680,
        236754.64559,
        68392.290083,
        5829.8333023,
        609.53463842,
        14.943390785,
        2.8398733428e-2,
    ],
    denominator: [1146260.8382, 591905.85601, 143283.67702, 21036.555560, 2001.3307185, 122.87608562],
};

impl<const ABOVE: usize, const BELOW: usize> Fit<ABOVE, BELOW> {
    /// Its value.
    #[inline(always)]
    pub fn at<T: Cuttable>(&self, z: T) -> T {
        polynomial(&self.numerator, z) * monic_polynomial(&self.denominator, z).reciprocal()
    }
}

/// The real-space part of an Ewald sum, as accurate as `f32` allows.
pub struct Ewald;

impl Ewald {
    /// The largest `beta r` that it holds for.
    pub const REACH: f64 = 6.0;

    /// What takes a pair of unit charges out of the mesh's sum, at any distance: the energy `-erf(beta r)/r`, and its
    /// repulsion over the distance.
    #[inline(always)]
    pub fn exclusion(beta: f32, squared: f32) -> [f32; 2] {
        let z = squared * (beta * beta);
        if z < (Self::REACH * Self::REACH) as f32 {
            return [-beta * ENERGY_FIT.at(z), -beta * beta * beta * FORCE_FIT.at(z)];
        }
        let inverse = squared.rsqrt();
        [-inverse, -inverse * inverse * inverse]
    }
}

impl Coulomb for Ewald {
    #[inline(always)]
    fn force<T: Cuttable>(&CoulombConstants { beta, .. }: &CoulombConstants, r: &Distance<T>) -> T {
        let screening = FORCE_FIT.at(r.squared * r.squared.like(beta * beta));
        screening.mul_add(screening.like(-beta * beta * beta), r.inverse_squared * r.inverse)
    }
}

impl CoulombEnergy for Ewald {
    #[inline(always)]
    fn energy<T: Cuttable>(
        &CoulombConstants { beta, shift, .. }: &CoulombConstants,
        r: &Distance<T>,
        included: T,
    ) -> T {
        let screening = ENERGY_FIT.at(r.squared * r.squared.like(beta * beta));
        included.mul_add(included.like(-shift), screening.mul_add(screening.like(-beta), r.inverse))
    }
}

#[inline(always)]
fn polynomial<T: Cuttable, C: Copy + Into<f64>, const N: usize>(coefficients: &[C; N], x: T) -> T {
    horner(coefficients, x, x.constant(coefficients[N - 1].into()))
}

#[inline(always)]
fn monic_polynomial<T: Cuttable, C: Copy + Into<f64>, const N: usize>(coefficients: &[C; N], x: T) -> T {
    horner(coefficients, x, x + x.constant(coefficients[N - 1].into()))
}

/// Goes on from `sum`, which has taken in the last coefficient.
#[inline(always)]
fn horner<T: Cuttable, C: Copy + Into<f64>, const N: usize>(coefficients: &[C; N], x: T, mut sum: T) -> T {
    unroll!(for step in 0..(N - 1) {
        sum = sum.mul_add(x, x.constant(coefficients[N - 2 - step].into()));
    });
    sum
}
