//! Complex numbers in single precision.

use core::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use crate::simt::multiply_and_add_f32 as mul_add;

/// A complex number.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Complex {
    /// The real part.
    pub re: f32,
    /// The imaginary part.
    pub im: f32,
}

impl Complex {
    /// Zero.
    pub const ZERO: Self = Self { re: 0.0, im: 0.0 };

    /// The conjugate.
    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    /// The product with `i`.
    #[inline(always)]
    pub fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }

    /// The product with a real number.
    #[inline(always)]
    pub fn scaled(self, factor: f32) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// `self * factor + term`.
    #[inline(always)]
    pub fn scale_add(self, factor: f32, term: Self) -> Self {
        Self { re: mul_add(self.re, factor, term.re), im: mul_add(self.im, factor, term.im) }
    }

    /// The square of the magnitude.
    #[inline(always)]
    pub fn power(self) -> f32 {
        mul_add(self.re, self.re, self.im * self.im)
    }
}

impl Add for Complex {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        self.scale_add(other.re, self.times_i().scaled(other.im))
    }
}
