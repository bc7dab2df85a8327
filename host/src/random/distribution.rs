//! What a fill can make.

use bytemuck::Pod;
use kernels_gpu::random::convert::{self, Conversion};

/// Integers, `u32` or `u64`, with every value equally likely.
#[derive(Clone, Copy, Debug)]
pub struct Bits;

/// Uniform in [0, 1): every multiple of 2^-24 as an `f32`, or of 2^-53 as an `f64`. Zero occurs, and 1 does not.
#[derive(Clone, Copy, Debug)]
pub struct Uniform;

/// Standard normal, by Box and Muller's transform. Always finite: within 6.67 as an `f32`, and 9.42 as an `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Normal;

/// [`Bits`], [`Uniform`] or [`Normal`], with a type `T` that it comes in.
pub trait Distribution<T: Pod>: Copy + Sealed<T> {}

/// Other crates cannot name this, and so cannot implement it.
pub trait Sealed<T> {
    #[doc(hidden)]
    const CONVERSION: Conversion;
}

macro_rules! distributions {
    ($($distribution:ty, $value:ty, $conversion:ident, $name:literal;)*) => {
        $(
            impl Distribution<$value> for $distribution {}

            impl Sealed<$value> for $distribution {
                const CONVERSION: Conversion = convert::$conversion;
            }
        )*

        /// The name on the command line, in the tuner's cache and in benchmarks.
        pub fn name_of(conversion: Conversion) -> &'static str {
            match conversion {
                $(convert::$conversion => $name,)*
                _ => unreachable!("conversions come from this table"),
            }
        }
    };
}

distributions! {
    Bits, u32, BITS_32, "u32";
    Bits, u64, BITS_64, "u64";
    Uniform, f32, UNIFORM_F32, "uniform-f32";
    Uniform, f64, UNIFORM_F64, "uniform-f64";
    Normal, f32, NORMAL_F32, "normal-f32";
    Normal, f64, NORMAL_F64, "normal-f64";
}
