//! Between another library's arrays on the device and mote's own buffers: what the host does for its own arrays.

mod roster;
mod strided;
mod survey;
mod wrap;

pub use roster::{DealArgs, SummariseArgs, mass_class};
pub use strided::{CopyArgs, Strided, fault};
pub use survey::{CentreArgs, SAMPLE, SurveyArgs, finding};
pub use wrap::WrapArgs;

use crate::kernel;
use crate::simt::{Kernel, block_size, grid_size, shuffle_xor};

/// The block size of every kernel here.
pub const THREADS: u32 = 128;

/// Copies a table of numbers.
pub const COPY: Kernel<CopyArgs> = kernel!(borrowed_copy, max_threads = THREADS, strided::copy => CopyArgs);

/// Finds the median position and velocity of a sample of bodies.
pub const CENTRE: Kernel<CentreArgs> =
    kernel!(borrowed_centre, max_threads = THREADS, survey::centre => CentreArgs);

/// Checks bodies, and finds their extremes.
pub const SURVEY: Kernel<SurveyArgs> =
    kernel!(borrowed_survey, max_threads = THREADS, survey::survey => SurveyArgs);

/// Counts bodies by class of mass, or puts them in that order.
pub const DEAL: Kernel<DealArgs> = kernel!(borrowed_deal, max_threads = THREADS, roster::deal => DealArgs);

/// Summarises each chunk of sources.
pub const SUMMARISE: Kernel<SummariseArgs> =
    kernel!(borrowed_summarise, max_threads = THREADS, roster::summarise => SummariseArgs);

/// Checks atoms' positions, and wraps them into the box.
pub const WRAP: Kernel<WrapArgs> = kernel!(borrowed_wrap, max_threads = THREADS, wrap::wrap => WrapArgs);

#[inline(always)]
fn threads_in_grid() -> u32 {
    grid_size()[0] * block_size()
}

/// A NaN in `other` is passed over.
#[inline(always)]
fn larger(value: f64, other: f64) -> f64 {
    if other > value { other } else { value }
}

/// The whole warp must call it.
#[inline(always)]
fn largest_in_warp(mut value: f64) -> f64 {
    crate::unroll!(for bit in 0..5 {
        value = larger(value, shuffle_xor(value, 1 << bit));
    });
    value
}
