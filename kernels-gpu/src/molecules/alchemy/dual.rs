//! Numbers that carry their derivative by lambda, so that the listed terms need no second formula for it.

use core::cmp::Ordering;
use core::f32::consts::TAU;
use core::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use super::lambdas::between;
use crate::real::{Real, Scalar};
use crate::{simt, unroll};

/// A value and its derivative. Only the values are compared.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Dual {
    pub value: f32,
    pub slope: f32,
}

impl Dual {
    /// A number that lambda does not change.
    #[inline(always)]
    pub fn fixed(value: f32) -> Self {
        Self { value, slope: 0.0 }
    }

    /// A parameter that goes in a straight line from one state to the other.
    #[inline(always)]
    pub fn between(states @ [a, b]: [f32; 2], lambda: f32) -> Self {
        Self { value: between(states, lambda), slope: b - a }
    }

    /// The cosine and the sine, by the series of a quarter of the angle.
    #[inline(always)]
    pub fn turn(self) -> [Self; 2] {
        let quarter = 0.25 * (self.value - TAU * simt::floor_f32(self.value / TAU + 0.5));
        let mut cosine = 1.0;
        let mut sine = 1.0;
        unroll!(for step in 0..5 {
            let power = (10 - 2 * step) as f32;
            cosine = 1.0 - cosine * quarter * quarter * (1.0 / (power * (power - 1.0)));
            sine = 1.0 - sine * quarter * quarter * (1.0 / (power * (power + 1.0)));
        });
        sine *= quarter;
        unroll!(for _doubling in 0..2 {
            [cosine, sine] = [1.0 - 2.0 * sine * sine, 2.0 * sine * cosine];
        });
        [Self { value: cosine, slope: -sine * self.slope }, Self { value: sine, slope: cosine * self.slope }]
    }
}

impl PartialEq for Dual {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialOrd for Dual {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

impl From<Dual> for f64 {
    #[inline(always)]
    fn from(dual: Dual) -> Self {
        dual.value.into()
    }
}

impl Add for Dual {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, slope: self.slope + other.slope }
    }
}

impl Sub for Dual {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { value: self.value - other.value, slope: self.slope - other.slope }
    }
}

impl Neg for Dual {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { value: -self.value, slope: -self.slope }
    }
}

impl Mul for Dual {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, slope: self.slope * other.value + self.value * other.slope }
    }
}

impl Div for Dual {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        Self { value, slope: (self.slope - value * other.slope) / other.value }
    }
}

impl Real for Dual {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::round_from(value)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self {
            value: Real::mul_add(self.value, factor.value, term.value),
            slope: (self * factor + term).slope,
        }
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        if self.value < 0.0 { -self } else { self }
    }

    #[inline(always)]
    fn rsqrt(self) -> Self {
        let value = self.value.rsqrt();
        // The slope comes first, since it is mostly zero and the cube may overflow.
        Self { value, slope: -0.5 * self.slope * value * value * value }
    }
}

impl Scalar for Dual {
    type Quad = [Self; 2];
    const ZERO: Self = Self { value: 0.0, slope: 0.0 };

    #[inline(always)]
    fn round_from(value: f64) -> Self {
        Self::fixed(value as f32)
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self.value >= other.value || other.value.is_nan() { self } else { other }
    }
}
