//! Adds charges straight to the grid.

use bytemuck::{Pod, Zeroable};

use super::sequence::Sequence;
use super::spline::{Grid, ORDER, pick};
use super::tile::rounded_product;
use crate::fft::FixedGrid;
use crate::fft::complex::Complex;
use crate::molecules::nonbonded::layout::{Cell, NO_ATOM, Point};
use crate::simt::{self, Span, WARP};
use crate::unroll;

/// The arguments of the kernels that spread. Each uses one of the two grids.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpreadArgs {
    /// The rows of the box.
    pub cell: Span<Point>,
    /// Positions and charges.
    pub points: Span<Point>,
    /// Their order, for splines of order 4.
    pub sequence: Sequence,
    /// The grid in floating point.
    pub floating: Span<f32>,
    /// The grid in fixed point.
    pub fixed: Span<i64>,
    /// Its shape.
    pub grid: Grid,
    /// The fixed-point value of a unit of charge, in a block's tile and in that grid.
    pub scale: f32,
    /// One over that.
    pub inverse_scale: f32,
}

/// A point, or an empty one past the last.
#[inline(always)]
pub fn point_or_empty(points: Span<Point>, index: u32) -> Point {
    if u64::from(index) < points.len() { points.get(index) } else { [0.0; 4] }
}

/// A thread for each z of each point, since atomics cost by the sector and those four mostly share one.
#[inline(always)]
pub fn spread_directly<const FIXED: bool>(args: &SpreadArgs, cell: &Cell) {
    let mut task = simt::thread_index();
    while task < WARP * ORDER as u32 {
        let place = simt::block_index()[0] * WARP + task / ORDER as u32;
        let point = point_or_empty(args.points, args.sequence.index_at(place));
        if point[3] != 0.0 {
            let [x, y, z] = args.grid.splines(cell, point);
            let node = task % ORDER as u32;
            let charge = if FIXED { point[3] * args.scale } else { point[3] };
            let z_weight = pick(z.weights(), node);
            let layer = args.grid.offset(2, z.first + node);
            let x_offsets = args.grid.offsets(0, x);
            let y_offsets = args.grid.offsets(1, y);
            let x_weights = x.weights();
            let y_weights = y.weights();
            unroll!(for i in 0..ORDER {
                unroll!(for j in 0..ORDER {
                    let index = layer + x_offsets[i] + y_offsets[j];
                    let share = charge * x_weights[i] * y_weights[j];
                    if FIXED {
                        // Rounded as in a tile, so that no bit depends on which points share a block.
                        args.fixed.at(index).add(0, rounded_product(share, z_weight).into());
                    } else {
                        args.floating.at(index).add(0, share * z_weight);
                    }
                });
            });
        }
        task += simt::block_size();
    }
}

/// The arguments of [`UNFIX`](super::UNFIX).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct UnfixArgs {
    /// The grid in fixed point.
    pub fixed: FixedGrid,
    /// Takes it in floating point.
    pub floating: Span<Complex>,
}

/// A thread for each complex number.
#[inline(always)]
pub fn unfix(UnfixArgs { fixed, floating }: UnfixArgs) {
    let index = simt::global_index();
    if u64::from(index) < fixed.words.len() {
        floating.set(index, fixed.value_of(fixed.words.get(index)));
        fixed.words.set(index, [0; 2]);
    }
}

/// The arguments of [`WEIGH`](super::WEIGH).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WeighArgs {
    /// By slot: the position.
    pub points: Span<Point>,
    /// By slot: its atom, if it has one.
    pub atom_of: Span<u32>,
    /// By atom.
    pub weights: Span<f32>,
    /// By slot: takes the position, with the weight in place of the charge.
    pub weighted: Span<Point>,
}

/// Exactly a thread a slot.
#[inline(always)]
pub fn weigh(WeighArgs { points, atom_of, weights, weighted }: WeighArgs) {
    let slot = simt::global_index();
    let [x, y, z, _] = points.get(slot);
    let atom = atom_of.get(slot);
    weighted.set(slot, [x, y, z, if atom == NO_ATOM { 0.0 } else { weights.get(atom) }]);
}
