//! What a kernel can ask of the machine: its place in the grid, barriers, shuffles, memory and maths.
//!
//! On the GPU these are PTX instructions, and on the CPU an emulator. Nothing else knows either.
//!
//! The functions here are safe to call because they only work inside a launch, and starting a launch is
//! `unsafe`: whoever does so vouches for the kernel's indices and barriers. The emulator checks both.

pub mod float;
mod kernel;
#[doc(hidden)]
pub mod maths;
mod memory;
#[doc(hidden)]
pub mod timing;

#[cfg(not(target_os = "cuda"))]
mod emulator;
#[cfg(target_os = "cuda")]
mod ptx;

#[cfg(not(target_os = "cuda"))]
use emulator as machine;
#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
pub use emulator::{ThreadBody, emulate_block};
#[cfg(target_os = "cuda")]
use ptx as machine;

use bytemuck::Pod;

pub use kernel::{Kernel, Shape};
#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
pub use machine::POISON;
#[cfg(target_os = "cuda")]
pub(crate) use machine::declare_pair_loop;
pub use machine::{ballot, barrier, block_index, block_size, grid_size, shuffle, thread_index, warp_barrier};
#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub use machine::{declare_max_registers, declare_max_threads};
pub(crate) use machine::{
    floor_f32, fma_f32, fma_f64, fma_if_below, max_f32, min_f32, multiply_and_add_f32, nearest_i64,
    reciprocal_f32, rsqrt_f32, rsqrt_f64, sqrt_f64,
};
pub use memory::{Shared, Span};

/// Threads in a warp.
pub const WARP: u32 = 32;

/// This thread's place in its warp.
#[inline(always)]
pub fn lane() -> u32 {
    thread_index() % WARP
}

/// This thread's place among all threads along the grid's first axis.
#[inline(always)]
pub fn global_index() -> u32 {
    block_index()[0] * block_size() + thread_index()
}

/// Whether `vote` holds in any lane. The whole warp must call it.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// The 4- or 8-byte `value` of lane `lane() ^ mask`. The whole warp must call it.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn shuffle_xor<T: Pod>(value: T, mask: u32) -> T {
    const { assert!(size_of::<T>() == 4 || size_of::<T>() == 8) };
    if size_of::<T>() == 4 {
        bytemuck::cast(machine::shuffle_xor_32(bytemuck::cast(value), mask))
    } else {
        bytemuck::cast(machine::shuffle_xor_64(bytemuck::cast(value), mask))
    }
}

/// The sum of every lane's `value`, always in the same order. The whole warp must call it.
#[inline(always)]
pub fn sum_over_warp(mut value: f64) -> f64 {
    crate::unroll!(for bit in 0..5 {
        value += shuffle_xor(value, 1 << bit);
    });
    value
}

/// A `for` loop over `0..COUNT`, at most 16, that the GPU build writes out in full.
///
/// Arrays stay in registers only if every index is a constant, and rustc has no `#pragma unroll`.
#[macro_export]
macro_rules! unroll {
    (for $index:ident in 0..$count:tt $body:block) => {{
        const { assert!($count <= 16) };
        #[cfg(target_os = "cuda")]
        $crate::unroll!(@each $index $count $body 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        #[cfg(not(target_os = "cuda"))]
        #[allow(unused_parens)]
        for $index in 0..$count $body
    }};
    (@each $index:ident $count:tt $body:block $($value:literal)*) => {
        // The copies past the count never run, but the lint sees their indices.
        #[allow(unconditional_panic, unused_parens)]
        {
            $(if const { $value < $count } {
                let $index: usize = $value;
                $body
            })*
        }
    };
}

pub(crate) use machine::exp2_f32;
