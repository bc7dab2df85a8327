//! The functions of floats that `core` lacks. They also work outside a launch.

use super::machine;

/// `a * b + c`, rounded once. The compiler fuses nothing by itself.
#[inline(always)]
pub fn mul_add_f32(a: f32, b: f32, c: f32) -> f32 {
    machine::fma_f32(a, b, c)
}

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn mul_add_f64(a: f64, b: f64, c: f64) -> f64 {
    machine::fma_f64(a, b, c)
}

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt_f32(x: f32) -> f32 {
    instructions::sqrt(x)
}

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt_f64(x: f64) -> f64 {
    machine::sqrt_f64(x)
}

/// `e^x`. Its relative error grows with the argument, and is about `1e-7 (2 + |x|)`. A subnormal result is zero.
#[inline(always)]
pub fn exp_f32(x: f32) -> f32 {
    machine::exp2_f32(x * core::f32::consts::LOG2_E)
}

/// The natural logarithm. The GPU's is an approximation: near 1 its absolute error, not the relative one, is
/// about 2e-7.
#[inline(always)]
pub fn ln_f32(x: f32) -> f32 {
    instructions::log2(x) * core::f32::consts::LN_2
}

#[cfg(target_os = "cuda")]
mod instructions {
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.sqrt.rn.f"]
        pub safe fn sqrt(x: f32) -> f32;
        #[link_name = "llvm.nvvm.lg2.approx.f"]
        pub safe fn log2(x: f32) -> f32;
    }
}

#[cfg(not(target_os = "cuda"))]
mod instructions {
    #[inline(always)]
    pub fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    #[inline(always)]
    pub fn log2(x: f32) -> f32 {
        x.log2()
    }
}
