//! A tree of the bodies, which lists each one's neighbours and sums the field of all the others.
//!
//! The bodies are sorted along a Hilbert curve, and a cell is a run of them, so the tree needs no pointers. Its numbers
//! are `f32` in a frame that fits the bodies, with positions in double-single. Every sum has a fixed order.

mod cells;
mod criterion;
mod distant;
mod lists;
mod sort;
mod walk;

use bytemuck::{Pod, Zeroable};

use super::ahmad_cohen::layout::{Lists, Rows};
use super::gravity::Frame;
use super::hermite::layout::THREADS;
use crate::kernel;
use crate::simt::{Kernel, Span};
pub use cells::{BuildArgs, CELL_QUADS, CHILDREN, LEAF, SOURCE_QUADS};
pub use criterion::Criterion;
pub use distant::{PROBED, ProbeArgs};
pub use lists::Tally;
pub use sort::{SAMPLED, SampleArgs, SortArgs};

/// The arguments of the kernels that make and walk the tree. A *place* is a position in the sorted order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TreeArgs {
    /// The bodies.
    pub rows: Rows,
    /// Empty, or the two numbers of each body's reach.
    pub reaches: Span<f64>,
    /// Each body's distance along the curve, and its number.
    pub keys: Span<[u64; 2]>,
    /// The body at each place.
    pub order: Span<u32>,
    /// The predicted bodies by place, filled up to whole leaves.
    pub sources: Span<[f32; 4]>,
    /// The children of cell `n` start at `4 n + 1`.
    pub cells: Span<[f32; 4]>,
    /// What the walks write.
    pub lists: Lists,
    /// A [`Tally`], which is zero before a walk.
    pub tally: Span<u64>,
    /// The coordinates of the sources and the cells.
    pub frame: Frame,
    /// The time to which the bodies are predicted, in the longest step.
    pub time: f64,
    /// The longest step.
    pub unit: f64,
    /// Which bodies are neighbours, and which cells are opened.
    pub criterion: Criterion,
    /// The number of bodies.
    pub count: u32,
    /// The number of the first cell that is a leaf.
    pub first_leaf: u32,
    /// The place at which a walk's sinks start.
    pub first: u32,
    /// Not zero if [`LIST`] is to write the neighbours that it has counted before.
    pub fills: u32,
}

/// Predicts a few bodies, to which the host fits the frame.
pub const SAMPLE: Kernel<SampleArgs> =
    kernel!(tree_sample, max_threads = THREADS, sort::sample => SampleArgs);

/// Finds the keys.
pub const KEY: Kernel<TreeArgs> = kernel!(tree_key, max_threads = THREADS, sort::key => TreeArgs);

/// One pass of a bitonic sort of the keys.
pub const SORT: Kernel<SortArgs> =
    kernel!(tree_sort, max_threads = THREADS, sort::sort => SortArgs).starting_early();

/// Writes the order and the sources.
pub const GATHER: Kernel<TreeArgs> = kernel!(tree_gather, max_threads = THREADS, cells::gather => TreeArgs);

/// Makes the cells of one level from those below.
pub const BUILD: Kernel<BuildArgs> = kernel!(tree_build, max_threads = THREADS, cells::build => BuildArgs);

/// Counts or writes each body's neighbours.
pub const LIST: Kernel<TreeArgs> = kernel!(tree_list, max_threads = THREADS, lists::list => TreeArgs);

/// Sums the field of the bodies that are not its neighbours.
pub const DISTANT: Kernel<TreeArgs> =
    kernel!(tree_distant, max_threads = THREADS, distant::distant => TreeArgs, max_registers = 64);

/// Sums that field pair by pair at a few bodies, which measures the tree's error.
pub const PROBE: Kernel<ProbeArgs> = kernel!(tree_probe, max_threads = THREADS, distant::probe => ProbeArgs);
