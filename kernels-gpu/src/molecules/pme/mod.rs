//! The mesh part of smooth particle-mesh Ewald (Essmann and others, 1995).
//!
//! `tile` or `spread` puts the charges on a grid, `fft` transforms it over y and z, `solve` does the rest of
//! the convolution along x, `fft` goes back, and `gather` takes the forces. `spline` and `influence` are the
//! physics. Orders other than 4 spread and gather by `any_order`. In a slanted box `sequence` orders the points.

mod any_order;
mod gather;
pub mod influence;
mod sequence;
mod solve;
pub mod spline;
mod spread;
mod tile;

pub use any_order::{GatherAnyArgs, SpreadAnyArgs};
pub use gather::{GATHER_LANES, GatherArgs};
pub use sequence::{Sequence, SequenceArgs};
pub use solve::{ConvolveArgs, SolveArgs};
pub use spread::{SpreadArgs, UnfixArgs, WeighArgs};
pub use tile::TILE_UNITS;

use crate::simt::{Kernel, WARP};
use crate::{fft, kernel};

/// The largest block of the kernels that do not transform.
pub const THREADS: u32 = WARP * spline::ORDER as u32;

/// Counts the points of each bin of a [`Sequence`].
pub static COUNT: Kernel<SequenceArgs> =
    kernel!(mesh_count, max_threads = THREADS, sequence::count => SequenceArgs);
/// Writes the sequence.
pub static PLACE: Kernel<SequenceArgs> =
    kernel!(mesh_place, max_threads = THREADS, sequence::place => SequenceArgs);
/// Adds the charges to a grid in floating point, with a block for each [`WARP`] of points.
pub static SPREAD: Kernel<SpreadArgs> =
    kernel!(mesh_spread, max_threads = THREADS, tile::spread::<false> => SpreadArgs);
/// Adds the charges to a grid in fixed point.
pub static SPREAD_FIXED: Kernel<SpreadArgs> =
    kernel!(mesh_spread_fixed, max_threads = THREADS, tile::spread::<true> => SpreadArgs);
/// Turns that grid into floating point and clears it, for a transform that cannot read it.
pub static UNFIX: Kernel<UnfixArgs> = kernel!(mesh_unfix, max_threads = THREADS, spread::unfix => UnfixArgs);
/// Transforms along x, applies the influence function, and transforms back.
pub static SOLVE: Kernel<SolveArgs> = kernel!(mesh_solve, max_threads = fft::MAX_THREADS, solve::solve::<false> => SolveArgs, max_registers = 64);
/// Solves along x, and sums each warp's energy and virial.
pub static OBSERVE: Kernel<SolveArgs> =
    kernel!(mesh_observe, max_threads = fft::MAX_THREADS, solve::solve::<true> => SolveArgs);
/// Applies the influence function to a grid that has been transformed along all axes.
pub static CONVOLVE: Kernel<ConvolveArgs> =
    kernel!(mesh_convolve, max_threads = THREADS, solve::convolve => ConvolveArgs);
/// Makes the points of a mesh for dispersion.
pub static WEIGH: Kernel<WeighArgs> = kernel!(mesh_weigh, max_threads = THREADS, spread::weigh => WeighArgs);
/// Adds the forces to their sums.
pub static GATHER: Kernel<GatherArgs> =
    kernel!(mesh_gather, max_threads = THREADS, gather::gather => GatherArgs, max_registers = 64);
/// Adds the charges to either grid, at any order.
pub static SPREAD_ANY: Kernel<SpreadAnyArgs> =
    kernel!(mesh_spread_any, max_threads = THREADS, any_order::spread => SpreadAnyArgs);
/// Adds the forces to their sums, at any order.
pub static GATHER_ANY: Kernel<GatherAnyArgs> =
    kernel!(mesh_gather_any, max_threads = THREADS, any_order::gather => GatherAnyArgs);
