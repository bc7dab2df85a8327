//! The number types that physics is written over.

use core::ops::{Add, IndexMut, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::simt;

/// An `f32`, an `f64`, or SIMD lanes of either. Nothing is fused unless it is written as `mul_add`.
pub trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// `value` in the type of `self`. SIMD lanes can only be made from other lanes.
    fn constant(self, value: f64) -> Self;

    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;

    /// The absolute value.
    fn magnitude(self) -> Self;

    /// `1 / sqrt(self)` within two units in the last place. Not finite at zero.
    fn rsqrt(self) -> Self;
}

/// An `f32` or SIMD lanes of it, with what a term needs that has a cutoff.
pub trait Cuttable: Real {
    /// `1 / self` within a unit in the last place.
    fn reciprocal(self) -> Self;

    /// `self` where `value < limit`, and `otherwise` elsewhere.
    fn if_below(self, value: Self, limit: Self, otherwise: Self) -> Self;

    /// `self`, or zero where that is more.
    fn positive_part(self) -> Self;

    /// `value` in the type of `self`.
    #[inline(always)]
    fn like(self, value: f32) -> Self {
        self.constant(value.into())
    }
}

impl Cuttable for f32 {
    #[inline(always)]
    fn reciprocal(self) -> Self {
        simt::reciprocal_f32(self)
    }

    #[inline(always)]
    fn if_below(self, value: Self, limit: Self, otherwise: Self) -> Self {
        if value < limit { self } else { otherwise }
    }

    #[inline(always)]
    fn positive_part(self) -> Self {
        simt::max_f32(self, 0.0)
    }
}

/// A single `f32` or `f64`.
pub trait Scalar: Real + Pod + PartialOrd + Into<f64> + Send + Sync {
    /// As many as fill 16 bytes, the widest load.
    type Quad: Pod + IndexMut<usize, Output = Self>;

    /// Zero.
    const ZERO: Self;

    /// The nearest value to `value`.
    fn round_from(value: f64) -> Self;

    /// The larger of two, or the one that is not NaN.
    fn larger(self, other: Self) -> Self;
}

macro_rules! scalar {
    ($type:ty, $fma:ident, $rsqrt:ident) => {
        impl Real for $type {
            #[inline(always)]
            fn constant(self, value: f64) -> Self {
                Self::round_from(value)
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                simt::$fma(self, factor, term)
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn rsqrt(self) -> Self {
                simt::$rsqrt(self)
            }
        }

        impl Scalar for $type {
            type Quad = [Self; 16 / size_of::<Self>()];

            const ZERO: Self = 0.0;

            #[inline(always)]
            fn round_from(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                self.max(other)
            }
        }
    };
}

scalar!(f32, fma_f32, rsqrt_f32);
scalar!(f64, fma_f64, rsqrt_f64);

/// A kernel's argument in both widths. Converted in the kernel it would take a register; as it is, an
/// instruction reads it straight from the arguments.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Constant {
    wide: f64,
    narrow: [f32; 2],
}

impl Constant {
    /// Holds `value`.
    pub fn new(value: f64) -> Self {
        Self { wide: value, narrow: [value as f32, 0.0] }
    }

    /// The value as a `T`.
    #[inline(always)]
    pub fn get<T: Scalar>(self) -> T {
        bytemuck::try_cast(self.narrow[0]).unwrap_or_else(|_| T::round_from(self.wide))
    }
}

/// A vector in three dimensions.
pub type Vector<T> = [T; 3];

/// The vector whose component along each axis is `component(axis)`.
#[inline(always)]
pub fn vector<T>(mut component: impl FnMut(usize) -> T) -> Vector<T> {
    [component(0), component(1), component(2)]
}

/// `a - b`.
#[inline(always)]
pub fn difference<T: Real>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// `a . b`.
#[inline(always)]
pub fn dot<T: Real>(a: Vector<T>, b: Vector<T>) -> T {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}

/// `a . b + term`, in as many instructions as `a . b`.
#[inline(always)]
pub fn dot_add<T: Real>(a: Vector<T>, b: Vector<T>, term: T) -> T {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0].mul_add(b[0], term)))
}

/// The sum of the components' magnitudes, which is within a factor of two of the length.
#[inline(always)]
pub fn size<T: Real>(a: Vector<T>) -> T {
    a[0].magnitude() + a[1].magnitude() + a[2].magnitude()
}

/// `factor * a + b`.
#[inline(always)]
pub fn scale_add<T: Real>(factor: T, a: Vector<T>, b: Vector<T>) -> Vector<T> {
    [factor.mul_add(a[0], b[0]), factor.mul_add(a[1], b[1]), factor.mul_add(a[2], b[2])]
}
