//! Fourier transforms of lines in shared memory, of any length whose factors are [`RADICES`], and a slow one of any other.
//!
//! All are forward, `X[k] = sum x[j] exp(-2 pi i j k / n)`. The inverse is that of the mirrored input.

mod butterfly;
pub mod complex;
mod direct;
pub(crate) mod divisor;
mod fixed;
pub(crate) mod lines;
mod planes;

pub use direct::DirectArgs;
pub use fixed::FixedGrid;
pub use lines::{Axis, RADICES, RADIX_BITS};
pub use planes::{FixedPlaneArgs, PlaneArgs};

use crate::kernel;
use crate::simt::Kernel;

/// The largest block of a kernel that transforms.
pub const MAX_THREADS: u32 = 512;

/// Transforms a stack of planes along their rows, their columns or both.
pub static PLANES: Kernel<PlaneArgs> =
    kernel!(fft_planes, max_threads = MAX_THREADS, planes::planes => PlaneArgs, max_registers = 64);
/// Transforms planes that are in fixed point.
pub static FIXED_PLANES: Kernel<FixedPlaneArgs> = kernel!(fft_fixed_planes, max_threads = MAX_THREADS, planes::fixed_planes => FixedPlaneArgs, max_registers = 64);
/// Transforms a grid along one axis of any length, into another grid.
pub static DIRECT: Kernel<DirectArgs> =
    kernel!(fft_direct, max_threads = MAX_THREADS, direct::direct => DirectArgs);
