//! Vectors in three dimensions, for the kernels and the host alike.

use crate::real::Real;
use crate::simt::sqrt_f64;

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

/// `factor * a`.
#[inline(always)]
pub fn scaled<T: Real>(factor: T, a: Vector<T>) -> Vector<T> {
    vector(|axis| factor * a[axis])
}

/// `a + b`.
#[inline(always)]
pub fn sum<T: Real>(a: Vector<T>, b: Vector<T>) -> Vector<T> {
    vector(|axis| a[axis] + b[axis])
}

/// `a x b`.
#[inline(always)]
pub fn cross<T: Real>([ax, ay, az]: Vector<T>, [bx, by, bz]: Vector<T>) -> Vector<T> {
    [ay.mul_add(bz, -(az * by)), az.mul_add(bx, -(ax * bz)), ax.mul_add(by, -(ay * bx))]
}

/// The `x` with `dot(rows[i], x) = right[i]`, by Cramer's rule.
#[inline(always)]
pub fn solution<T: Real + core::ops::Div<Output = T>>(
    [a, b, c]: [Vector<T>; 3],
    right: Vector<T>,
) -> Vector<T> {
    let across = cross(b, c);
    let determinant = dot(a, across);
    let times = scale_add(right[2], cross(a, b), scale_add(right[1], cross(c, a), scaled(right[0], across)));
    vector(|axis| times[axis] / determinant)
}

/// `a . a`. It is not fused, since on the host that would be a call into the maths library.
#[inline(always)]
pub fn squared_length([x, y, z]: Vector<f64>) -> f64 {
    x * x + y * y + z * z
}

/// `a . b`. It is not fused, since on the host that would be a call into the maths library.
#[inline(always)]
pub fn inner(a: Vector<f64>, b: Vector<f64>) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// `|a|`.
#[inline(always)]
pub fn length(a: Vector<f64>) -> f64 {
    sqrt_f64(squared_length(a))
}

/// `|a - b|`.
#[inline(always)]
pub fn distance(a: Vector<f64>, b: Vector<f64>) -> f64 {
    length(difference(a, b))
}

/// The sum of each vector times its weight.
pub fn weighted_sum(terms: impl IntoIterator<Item = (f64, Vector<f64>)>) -> Vector<f64> {
    terms.into_iter().fold([0.0; 3], |total, (weight, term)| sum(total, scaled(weight, term)))
}

/// The mean of vectors, or the origin if none has weight.
pub fn weighted_mean(weights: &[f64], vectors: &[Vector<f64>]) -> Vector<f64> {
    let total: f64 = weights.iter().sum();
    let shares = weights.iter().map(|weight| if total > 0.0 { weight / total } else { 0.0 });
    weighted_sum(shares.zip(vectors.iter().copied()))
}
