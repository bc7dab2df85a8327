//! Sums the charges of neighbouring points in shared memory first, which spares most atomics on the grid.
//!
//! The tile holds integers, because only those have an atomic addition there that is one instruction.

use super::spline::{ORDER, Spline, pick};
use super::spread::{SpreadArgs, point_or_empty, spread_directly};
use crate::fft::divisor::Divisor;
use crate::molecules::nonbonded::layout::Cell;
use crate::simt::{self, Shared, WARP, multiply_and_add_f32 as mul_add};
use crate::unroll;
use crate::vector::{Vector, vector};

/// The most nodes in a tile.
const TILE_LEN: u32 = 2560;

/// What the largest charge may be in a tile. A node gets at most 8/27 of it, which `ROUNDER` can round.
pub const TILE_UNITS: f32 = 1.4e7;

/// In a sum with this, a number below 2^22 is rounded to an integer, which is then the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// The nearest integer to a product below 2^22.
#[inline(always)]
pub fn rounded_product(a: f32, b: f32) -> i32 {
    mul_add(a, b, ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}

/// The nodes that a warp's points touch along one axis.
#[derive(Clone, Copy)]
struct Extent {
    /// The first, in the grid.
    start: u32,
    len: u32,
    /// Where this lane's point starts among them.
    own: u32,
}

impl Extent {
    /// Each point is taken in the period nearest to that of lane `leader`. The whole warp must call it.
    #[inline(always)]
    fn new(spline: Spline, charged: bool, leader: u32, count: u32) -> Self {
        let origin = simt::shuffle(spline.first, leader) as i32;
        let count = count as i32;
        let ahead = if charged { spline.first as i32 - origin } else { 0 };
        let ahead = if 2 * ahead.abs() > count { ahead - ahead.signum() * count } else { ahead };
        let mut least = ahead;
        let mut most = ahead;
        unroll!(for bit in 0..5 {
            least = least.min(simt::shuffle_xor(least, 1 << bit));
            most = most.max(simt::shuffle_xor(most, 1 << bit));
        });
        let start = if origin + least < 0 { origin + least + count } else { origin + least };
        Self { start: start as u32, len: (most - least) as u32 + ORDER as u32, own: (ahead - least) as u32 }
    }
}

/// A block takes a [`WARP`] of points. A lane has the same one in every warp, and the warps share out its nodes.
#[inline(always)]
pub fn spread<const FIXED: bool>(args: SpreadArgs) {
    let args = &args;
    let tile = Shared::<i32>::declare::<TILE_LEN>();
    let grid = &args.grid;
    let cell = Cell::load(args.cell);
    let place = simt::block_index()[0] * WARP + simt::lane();
    let point = point_or_empty(args.points, args.sequence.index_at(place));
    let charged = point[3] != 0.0;
    let splines = grid.splines(&cell, point);
    let leader = (simt::ballot(charged) | 1).ilog2();
    let extents = vector(
        #[inline(always)]
        |axis| Extent::new(splines[axis], charged, leader, grid.counts[axis]),
    );
    let [x, y, z] = extents;
    let wraps = x.len > grid.counts[0] || y.len > grid.counts[1] || z.len > grid.counts[2];
    if wraps || x.len * y.len * z.len > TILE_LEN {
        return spread_directly::<FIXED>(args, &cell);
    }

    let mut index = simt::thread_index();
    while index < x.len * y.len * z.len {
        tile.set(index, 0);
        index += simt::block_size();
    }
    simt::barrier();
    if charged {
        fill(tile, &extents, &splines, point[3] * args.scale);
    }
    simt::barrier();
    empty::<FIXED>(tile, &extents, args);
}

#[inline(always)]
fn fill(tile: Shared<i32>, [x, y, z]: &Vector<Extent>, splines: &Vector<Spline>, charge: f32) {
    let weights = vector(|axis| splines[axis].weights());
    let mut i = simt::thread_index() / WARP;
    while i < ORDER as u32 {
        let slice = charge * pick(weights[0], i);
        unroll!(for j in 0..ORDER {
            let first = ((x.own + i) * y.len + y.own + j as u32) * z.len + z.own;
            unroll!(for k in 0..ORDER {
                tile.add(first + k as u32, rounded_product(slice * weights[1][j], weights[2][k]));
            });
        });
        i += simt::block_size() / WARP;
    }
}

/// Neighbouring threads take neighbours along z, which share sectors.
#[inline(always)]
fn empty<const FIXED: bool>(tile: Shared<i32>, [x, y, z]: &Vector<Extent>, args: &SpreadArgs) {
    let grid = &args.grid;
    let rows = Divisor::new(z.len);
    let area = y.len * z.len;
    let mut index = simt::thread_index();
    while index < area {
        let [j, k] = rows.split(index);
        let line = grid.offset(1, y.start + j) + grid.offset(2, z.start + k);
        for i in 0..x.len {
            let sum = tile.get(i * area + index);
            if sum == 0 {
                continue;
            }
            let node = grid.offset(0, x.start + i);
            if FIXED {
                args.fixed.at(line).at(node).add(0, sum.into());
            } else {
                args.floating.at(line).at(node).add(0, sum as f32 * args.inverse_scale);
            }
        }
        index += simt::block_size();
    }
}
