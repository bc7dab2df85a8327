//! Orders the points by where they are on the grid.
//!
//! Slots follow upright columns. In a slanted box those cut across the grid, and a warp's nodes would not fit in a tile.

use bytemuck::{Pod, Zeroable};

use super::spline::Grid;
use crate::molecules::nonbonded::Bins;
use crate::molecules::nonbonded::layout::{Cell, FAR, Point};
use crate::simt::{self, Span};
use crate::vector::{Vector, vector};

/// The order in which to take the points: one more than each index, with zeros for gaps. If it is empty, they are
/// taken as they lie.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Sequence(pub Span<u32>);

impl Sequence {
    /// The index of the point at a place. That of a gap is past any point.
    #[inline(always)]
    pub fn index_at(self, place: u32) -> u32 {
        if self.0.is_empty() { place } else { self.0.get(place).wrapping_sub(1) }
    }
}

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SequenceArgs {
    /// The rows of the box.
    pub cell: Span<Point>,
    /// By slot: the position.
    pub points: Span<Point>,
    /// By slot: its turn among the points of its bin.
    pub turns: Span<u32>,
    /// The result, which is zero at first.
    pub sequence: Sequence,
    /// Bins over the grid, whose starts are zero at first.
    pub bins: Bins,
    /// The shape of the grid.
    pub grid: Grid,
    /// The bins to a node along each axis.
    pub densities: Vector<f32>,
    /// Zero.
    pub padding: u32,
}

/// The column and the bin of a slot, unless it is empty.
#[inline(always)]
fn bin_of(args: &SequenceArgs, slot: u32) -> Option<[u32; 2]> {
    let point = args.points.get(slot);
    let splines = args.grid.splines(&Cell::load(args.cell), point);
    let [x, y, z] = vector(|axis| {
        ((splines[axis].first as f32 * args.densities[axis]) as u32).min(args.bins.counts[axis] - 1)
    });
    (point[0] != FAR).then_some([args.bins.column(x, y), z])
}

/// Exactly a thread a slot: counts the points of each bin.
#[inline(always)]
pub fn count(args: SequenceArgs) {
    let slot = simt::global_index();
    let Some([column, bin]) = bin_of(&args, slot) else { return };
    args.turns.set(slot, args.bins.of_column(column).fetch_add(bin, 1));
}

/// Exactly a thread a slot: puts it among those of its bin.
#[inline(always)]
pub fn place(args: SequenceArgs) {
    let slot = simt::global_index();
    let Some([column, bin]) = bin_of(&args, slot) else { return };
    let [first, _] = args.bins.places(column, [bin; 2]);
    args.sequence.0.set(first + args.turns.get(slot), slot + 1);
}
