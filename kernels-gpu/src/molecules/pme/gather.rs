//! Takes each point's force from the potential on the grid.

use bytemuck::{Pod, Zeroable};

use super::sequence::Sequence;
use super::spline::{Grid, ORDER, Samples, Spline, interpolate, pick};
use super::spread::point_or_empty;
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::molecules::nonbonded::sums::Sums;
use crate::simt::{self, Span};
use crate::unroll;

/// The threads of a point. With one a warp's loads are too scattered, and four repeat too much of the splines.
pub const GATHER_LANES: u32 = 2;

/// The arguments of [`GATHER`](super::GATHER).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GatherArgs {
    /// The rows of the box.
    pub cell: Span<Point>,
    /// Positions and charges.
    pub points: Span<Point>,
    /// Their order, for splines of order 4.
    pub sequence: Sequence,
    /// The potential at each node.
    pub potential: Span<f32>,
    /// Takes the forces.
    pub sums: Sums,
    /// The shape of the grid.
    pub grid: Grid,
}

/// Two threads share out the z of each point's nodes.
#[inline(always)]
pub fn gather(args: GatherArgs) {
    let slot = args.sequence.index_at(simt::global_index() / GATHER_LANES);
    let lane = simt::thread_index() % GATHER_LANES;
    let grid = &args.grid;
    let cell = Cell::load(args.cell);
    let point = point_or_empty(args.points, slot);
    let mut slope = [0.0; 3];
    if point[3] != 0.0 {
        let [x, y, z] = grid.splines(&cell, point);
        let x = aligned(grid, 0, x);
        let y = aligned(grid, 1, y);
        unroll!(for turn in 0..(ORDER / GATHER_LANES as usize) {
            let node = turn as u32 * GATHER_LANES + lane;
            let start = grid.offset(2, z.first + node);
            let layer = interpolate(
                &x,
                &y,
                #[inline(always)]
                |offset| args.potential.at(start + offset).get(0),
            );
            slope = layer.add_slope(pick(z.weights(), node), pick(z.slopes(), node), slope);
        });
    }
    // Not in a closure: from there the compiler copied the shuffles into both arms of the branch above.
    unroll!(for axis in 0..3 {
        slope[axis] += simt::shuffle_xor(slope[axis], 1);
    });
    if point[3] != 0.0 && lane == 0 {
        args.sums.add_in_any_layout(slot, grid.force(&cell, point[3], slope));
    }
}

/// The samples in the order of their nodes modulo four. Points that share a row then read it in one instruction.
#[inline(always)]
fn aligned(grid: &Grid, axis: usize, spline: Spline) -> Samples {
    let Samples { offsets, weights, slopes } = Samples::new(grid, axis, spline);
    let by = spline.first;
    Samples { offsets: rotated(offsets, by), weights: rotated(weights, by), slopes: rotated(slopes, by) }
}

#[inline(always)]
fn rotated<T: Copy>([a, b, c, d]: [T; ORDER], by: u32) -> [T; ORDER] {
    let (a, b, c, d) = if by & 1 == 0 { (a, b, c, d) } else { (d, a, b, c) };
    let (a, b, c, d) = if by & 2 == 0 { (a, b, c, d) } else { (c, d, a, b) };
    [a, b, c, d]
}
