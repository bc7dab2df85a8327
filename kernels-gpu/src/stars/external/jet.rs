//! Numbers that carry their time derivatives through arithmetic.

use core::ops::{Add, Mul};

use crate::simt::sqrt_f64;
use crate::stars::gravity::Body;
use crate::unroll;

/// A quantity and its first three time derivatives. None depends on a higher one, so the compiler drops those that are
/// not read.
#[derive(Clone, Copy)]
pub struct Jet([f64; 4]);

impl Jet {
    /// One coordinate of a body.
    #[inline(always)]
    pub fn along<const R: usize>(body: &Body<f64, R>, axis: usize) -> Self {
        let mut levels = [body.position[axis], 0.0, 0.0, 0.0];
        unroll!(for level in 0..R {
            levels[level + 1] = body.rates[level][axis];
        });
        Self(levels)
    }

    #[inline(always)]
    pub fn value(self) -> f64 {
        self.0[0]
    }

    #[inline(always)]
    pub fn derivative(self, order: usize) -> f64 {
        self.0[order]
    }

    /// A function f of this quantity s, given s^k d^k f / ds^k for k from 0 to 3. Unlike the bare derivatives, those all
    /// have the size of f, and cannot overflow in large or small units.
    #[inline(always)]
    pub fn compose(self, [f0, f1, f2, f3]: [f64; 4]) -> Self {
        let [_, u1, u2, u3] = (self * (1.0 / self.value())).0;
        Self([f0, f1 * u1, f2 * u1 * u1 + f1 * u2, (f3 * u1 * u1 + 3.0 * f2 * u2) * u1 + f1 * u3])
    }

    /// One over the square root.
    #[inline(always)]
    pub fn inverse_root(self) -> Self {
        let inverse = 1.0 / sqrt_f64(self.value());
        self.compose([inverse, -0.5 * inverse, 0.75 * inverse, -1.875 * inverse])
    }
}

impl Add for Jet {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]])
    }
}

impl Add<f64> for Jet {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, constant: f64) -> Self {
        self.0[0] += constant;
        self
    }
}

impl Mul for Jet {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([
            a[0] * b[0],
            a[1] * b[0] + a[0] * b[1],
            a[2] * b[0] + 2.0 * a[1] * b[1] + a[0] * b[2],
            a[3] * b[0] + 3.0 * (a[2] * b[1] + a[1] * b[2]) + a[0] * b[3],
        ])
    }
}

impl Mul<f64> for Jet {
    type Output = Self;

    #[inline(always)]
    fn mul(self, constant: f64) -> Self {
        let a = self.0;
        Self([a[0] * constant, a[1] * constant, a[2] * constant, a[3] * constant])
    }
}
