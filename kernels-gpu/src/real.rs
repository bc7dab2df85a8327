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
