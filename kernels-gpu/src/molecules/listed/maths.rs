//! Transcendental functions. They are plain arithmetic, so every device computes them alike.

use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};
use core::ops::Div;

use crate::real::Scalar;
use crate::unroll;

/// An `f32` or an `f64`.
pub trait Number: Scalar + Div<Output = Self> {}

impl<T: Scalar + Div<Output = T>> Number for T {}

/// The nearest `T`.
#[inline(always)]
pub fn of<T: Number>(value: f64) -> T {
    T::round_from(value)
}

/// One over the root, or zero at zero: a vector of no length has no direction for a force to take.
#[inline(always)]
pub fn inverse_root<T: Number>(square: T) -> T {
    if square > of(1e-36) { square.rsqrt() } else { T::ZERO }
}

/// The angle of the point `(x, y)`, from -pi to pi. The origin's is zero.
#[inline(always)]
pub fn atan2<T: Number>(y: T, x: T) -> T {
    let steep = y.magnitude() > x.magnitude();
    let (short, long) = if steep { (x.magnitude(), y.magnitude()) } else { (y.magnitude(), x.magnitude()) };
    // Measured from an axis or a diagonal, whichever is nearer, the angle is at most pi/8.
    let diagonal = short > long * of(SQRT_2 - 1.0);
    let (rise, run) = if diagonal { (short - long, short + long) } else { (short, long) };
    let tangent = if run == T::ZERO { T::ZERO } else { rise / run };

    let mut series = T::ZERO;
    unroll!(for step in 0..16 {
        let power = 15 - step;
        if power < series_length::<T>() {
            series = series.mul_add(-(tangent * tangent), of(1.0 / (2 * power + 1) as f64));
        }
    });
    let angle = tangent.mul_add(series, if diagonal { of(FRAC_PI_4) } else { T::ZERO });
    let angle = if steep { of::<T>(FRAC_PI_2) - angle } else { angle };
    let angle = if x < T::ZERO { of::<T>(PI) - angle } else { angle };
    if y < T::ZERO { -angle } else { angle }
}

/// `exp(x) - 1`, for `x` up to 32.
#[inline(always)]
pub fn exp_m1<T: Number>(x: T) -> T {
    let small = x.larger(of(-32.0)) * of(1.0 / 64.0);
    let mut value = T::ZERO;
    unroll!(for step in 0..16 {
        let power = 16 - step;
        if power <= series_length::<T>() {
            let factor = small * of(1.0 / power as f64);
            value = value.mul_add(factor, factor);
        }
    });
    unroll!(for _doubling in 0..6 {
        value = value.mul_add(value, value + value);
    });
    value
}

/// The terms after which both series have converged.
#[inline(always)]
const fn series_length<T>() -> usize {
    if size_of::<T>() == 4 { 9 } else { 16 }
}
