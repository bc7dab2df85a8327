//! SIMD vectors as a number type for pair terms. Use them only inside `fearless_simd::dispatch!`.

use std::marker::PhantomData;
use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdFloatElement};
use kernels_gpu::real::{Real, Scalar};

/// A scalar that SIMD registers hold.
pub trait Element: Scalar + SimdFloatElement {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    /// The scalar with these bits, so that an integer can travel in a lane.
    fn with_bits(bits: u32) -> Self;
}

impl Element for f32 {
    type Vector<S: Simd> = S::f32s;

    #[inline(always)]
    fn with_bits(bits: u32) -> Self {
        Self::from_bits(bits)
    }
}

impl Element for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn with_bits(bits: u32) -> Self {
        Self::from_bits(bits.into())
    }
}

/// As many `T` as the widest register of instruction set `S` holds.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd, T: Element>(T::Vector<S>, PhantomData<S>);

impl<S: Simd, T: Element> Lanes<S, T> {
    pub const LEN: usize = T::Vector::<S>::LEN;

    #[inline(always)]
    fn new(vector: T::Vector<S>) -> Self {
        Self(vector, PhantomData)
    }

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self::new(SimdBase::splat(simd, value))
    }

    #[inline(always)]
    pub fn from_fn(simd: S, lane: impl FnMut(usize) -> T) -> Self {
        Self::new(SimdBase::from_fn(simd, lane))
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        self.0.as_slice()
    }

    /// Zero in the lanes where `a` and `b` have the same bits.
    #[inline(always)]
    pub fn zero_where_same(self, a: Self, b: Self) -> Self {
        Self::new(a.0.to_bits().simd_eq(b.0.to_bits()).select(self.constant(0.0).0, self.0))
    }

    /// NaN in the lanes that exceed `limit`.
    #[inline(always)]
    pub fn nan_above(self, limit: Self) -> Self {
        Self::new(self.0.simd_gt(limit.0).select(self.constant(f64::NAN).0, self.0))
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<S: Simd, T: Element> $trait for Lanes<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(<T::Vector<S> as $trait>::$method(self.0, other.0))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl<S: Simd, T: Element> Neg for Lanes<S, T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.0)
    }
}

impl<S: Simd, T: Element> Real for Lanes<S, T> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.0.token(), T::round_from(value))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self::new(self.0.mul_add(factor.0, term.0))
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        Self::new(self.0.abs())
    }

    #[inline(always)]
    fn rsqrt(self) -> Self {
        Self::new(self.0.sqrt().recip())
    }
}
