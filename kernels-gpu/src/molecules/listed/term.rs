//! What every interaction computes. Its atoms form a chain, and it sees only the links from each to the next.

use super::maths::{Number, of};
use crate::unroll;
use crate::vector::{Vector, scaled};

/// An energy, and its gradient by each of `N` links.
#[derive(Clone, Copy, Debug)]
pub struct Term<T, const N: usize> {
    /// The energy.
    pub energy: T,
    /// Its gradients.
    pub gradients: [Vector<T>; N],
}

/// An energy that depends on one number, and its derivative by that.
#[derive(Clone, Copy, Debug)]
pub struct Curve<T> {
    /// The energy.
    pub energy: T,
    /// Its derivative.
    pub slope: T,
}

impl<T: Number> Curve<T> {
    /// `k x^2 / 2`.
    #[inline(always)]
    pub fn harmonic(k: T, x: T) -> Self {
        let slope = k * x;
        Self { energy: slope * x * of(0.5), slope }
    }

    /// `k (cos - rest)^2 / (2 sin^2)`, as a function of the cosine.
    #[inline(always)]
    pub fn restricted(k: T, rest: T, cosine: T, sine_squared: T) -> Self {
        let offset = cosine - rest;
        let inverse = of::<T>(1.0) / sine_squared;
        let pull = k * offset * inverse;
        Self { energy: pull * offset * of(0.5), slope: pull * inverse * (-cosine).mul_add(rest, of(1.0)) }
    }

    /// The chain rule, given the gradients of the number.
    #[inline(always)]
    pub fn along<const N: usize>(self, mut gradients: [Vector<T>; N]) -> Term<T, N> {
        unroll!(for link in 0..N {
            gradients[link] = scaled(self.slope, gradients[link]);
        });
        Term { energy: self.energy, gradients }
    }
}
