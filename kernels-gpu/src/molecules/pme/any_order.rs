//! Spreading and gathering with splines of any order. Eight lanes share a point, and each holds one node of each axis.

use bytemuck::{Pod, Zeroable};

use super::gather::GatherArgs;
use super::spline::{Grid, MAX_ORDER, NodeShare};
use super::spread::{SpreadArgs, point_or_empty};
use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::simt::{self, multiply_and_add_f32 as mul_add};
use crate::unroll;
use crate::vector::Vector;

/// The arguments of the kernel that spreads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpreadAnyArgs {
    /// Whichever of its grids is not empty takes the charges.
    pub spread: SpreadArgs,
    /// The nodes along each axis that a point touches.
    pub order: u64,
}

/// The arguments of the kernel that gathers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GatherAnyArgs {
    /// As for order 4.
    pub gather: GatherArgs,
    /// The nodes along each axis that a point touches.
    pub order: u64,
}

#[inline(always)]
fn shuffle(value: f32, lane: u32) -> f32 {
    f32::from_bits(simt::shuffle(value.to_bits(), lane))
}

/// A lane's node along one axis.
#[derive(Clone, Copy)]
struct Node {
    offset: u32,
    share: NodeShare,
}

impl Node {
    /// The node of another lane of the same point. The whole warp must call it.
    #[inline(always)]
    fn of_lane(&self, node: u32) -> Self {
        let lane = (simt::lane() & !(MAX_ORDER - 1)) | node;
        let share =
            NodeShare { weight: shuffle(self.share.weight, lane), slope: shuffle(self.share.slope, lane) };
        Self { offset: simt::shuffle(self.offset, lane), share }
    }
}

/// The whole warp must call it. A lane past the order gets no share, at the first node.
#[inline(always)]
fn nodes_of(grid: &Grid, cell: &Cell, point: Point, order: u32) -> Vector<Node> {
    let node = simt::lane() % MAX_ORDER;
    let splines = grid.splines(cell, point);
    let mut nodes = [Node { offset: 0, share: NodeShare::of_first_order(node) }; 3];
    for higher in 2..order + 1 {
        unroll!(for axis in 0..3 {
            let own = nodes[axis].share.weight;
            let before = shuffle(own, (simt::lane() + simt::WARP - 1) % simt::WARP);
            nodes[axis].share =
                splines[axis].share(higher, node, [if node == 0 { 0.0 } else { before }, own]);
        });
    }
    unroll!(for axis in 0..3 {
        nodes[axis].offset = grid.offset(axis, splines[axis].first + if node < order { node } else { 0 });
    });
    nodes
}

/// [`MAX_ORDER`] threads a point, in whole warps. They take its nodes along z, which share sectors.
#[inline(always)]
pub fn spread(SpreadAnyArgs { spread: args, order }: SpreadAnyArgs) {
    let order = order as u32;
    let point = point_or_empty(args.points, simt::global_index() / MAX_ORDER);
    let [x, y, z] = nodes_of(&args.grid, &Cell::load(args.cell), point, order);
    let has_node = point[3] != 0.0 && simt::lane() % MAX_ORDER < order;
    let charge = point[3] * z.share.weight * if args.fixed.is_empty() { 1.0 } else { args.scale };
    for i in 0..order {
        let x = x.of_lane(i);
        for j in 0..order {
            let y = y.of_lane(j);
            let index = x.offset + y.offset + z.offset;
            let share = charge * x.share.weight * y.share.weight;
            if has_node && args.fixed.is_empty() {
                args.floating.at(index).add(0, share);
            } else if has_node {
                args.fixed.at(index).add(0, simt::nearest_i64(share));
            }
        }
    }
}

/// [`MAX_ORDER`] threads a point, in whole warps.
#[inline(always)]
pub fn gather(GatherAnyArgs { gather: args, order }: GatherAnyArgs) {
    let order = order as u32;
    let slot = simt::global_index() / MAX_ORDER;
    let cell = Cell::load(args.cell);
    let point = point_or_empty(args.points, slot);
    let [x, y, z] = nodes_of(&args.grid, &cell, point, order);
    let mut slope = [0.0; 3];
    for i in 0..order {
        let x = x.of_lane(i);
        let mut row = NodeShare { weight: 0.0, slope: 0.0 };
        for j in 0..order {
            let y = y.of_lane(j);
            let potential = args.potential.at(x.offset + y.offset + z.offset).get(0);
            row.weight = mul_add(potential, y.share.weight, row.weight);
            row.slope = mul_add(potential, y.share.slope, row.slope);
        }
        slope[0] = mul_add(row.weight * z.share.weight, x.share.slope, slope[0]);
        slope[1] = mul_add(row.slope * z.share.weight, x.share.weight, slope[1]);
        slope[2] = mul_add(row.weight * z.share.slope, x.share.weight, slope[2]);
    }
    unroll!(for bit in 0..3 {
        unroll!(for axis in 0..3 {
            slope[axis] += simt::shuffle_xor(slope[axis], 1 << bit);
        });
    });
    if point[3] != 0.0 && simt::lane().is_multiple_of(MAX_ORDER) {
        args.sums.add_in_any_layout(slot, args.grid.force(&cell, point[3], slope));
    }
}
