//! SIMD vectors as a number type for pair terms. Use them only inside `fearless_simd::dispatch!`.

use std::marker::PhantomData;
use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdFloatElement, f32x8};
use kernels_gpu::real::{Cuttable, Real, Scalar};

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

/// A vector `V` of `T`, in instruction set `S`.
#[derive(Clone, Copy)]
pub struct Packed<S, T, V>(V, PhantomData<(S, T)>);

/// As many `T` as the widest register holds.
pub type Lanes<S, T> = Packed<S, T, <T as Element>::Vector<S>>;

/// Eight `f32`, whatever the registers hold.
pub type Eight<S> = Packed<S, f32, f32x8<S>>;

impl<S: Simd, T: Element, V: SimdFloat<S, Element = T>> Packed<S, T, V> {
    pub const LEN: usize = V::LEN;

    #[inline(always)]
    fn new(vector: V) -> Self {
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
    pub fn from_slice(simd: S, values: &[T]) -> Self {
        Self::new(SimdBase::from_slice(simd, values))
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        self.0.as_slice()
    }

    #[inline(always)]
    pub fn sum(self) -> T {
        self.0.reduce_sum()
    }

    /// Zero in the lanes where `a` and `b` have the same bits.
    #[inline(always)]
    pub fn zero_where_same(self, a: Self, b: Self) -> Self {
        Self::new(a.0.to_bits().simd_eq(b.0.to_bits()).select(self.constant(0.0).0, self.0))
    }

    /// The first [`LEN`](Self::LEN) of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self::new(V::from_slice(simd, &values[..V::LEN]))
    }

    /// The lesser of each pair of lanes, but `self` in the lanes where `a` and `b` have the same bits.
    #[inline(always)]
    pub fn least_unless_same(self, other: Self, a: Self, b: Self) -> Self {
        Self::new(a.0.to_bits().simd_eq(b.0.to_bits()).select(self.0, self.0.min(other.0)))
    }

    /// NaN in the lanes that exceed `limit`.
    #[inline(always)]
    pub fn nan_above(self, limit: Self) -> Self {
        Self::new(self.0.simd_gt(limit.0).select(self.constant(f64::NAN).0, self.0))
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<S: Simd, T: Element, V: SimdFloat<S, Element = T>> $trait for Packed<S, T, V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(<V as $trait>::$method(self.0, other.0))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl<S: Simd, T: Element, V: SimdFloat<S, Element = T>> Neg for Packed<S, T, V> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.0)
    }
}

impl<S: Simd, T: Element, V: SimdFloat<S, Element = T>> Real for Packed<S, T, V> {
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

impl<S: Simd> Cuttable for Eight<S> {
    #[inline(always)]
    fn reciprocal(self) -> Self {
        Self::new(self.0.recip())
    }

    #[inline(always)]
    fn if_below(self, value: Self, limit: Self, otherwise: Self) -> Self {
        Self::new(value.0.simd_lt(limit.0).select(self.0, otherwise.0))
    }

    #[inline(always)]
    fn positive_part(self) -> Self {
        Self::new(self.0.max(0.0))
    }
}
