//! The grid, and the B-splines that tie a point to it.

use bytemuck::{Pod, Zeroable};

use crate::molecules::nonbonded::layout::{Cell, Point};
use crate::simt::{self, multiply_and_add_f32 as mul_add};
use crate::vector::{Vector, vector};

/// The nodes along each axis that a point touches, in the kernels that are tuned.
pub const ORDER: usize = 4;

/// The most that it may touch in the others.
pub const MAX_ORDER: u32 = 8;

/// A periodic grid of real numbers, with z running fastest.
///
/// It is transformed as a complex one: of half the length along z if that is even, and otherwise with a zero
/// after each number.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    /// Nodes along each of the box's vectors: at least the order.
    pub counts: Vector<u32>,
    /// Real numbers from a node to the next along each.
    pub strides: Vector<u32>,
}

impl Grid {
    /// The grid with these counts.
    pub fn new(counts: Vector<u32>) -> Self {
        let along_z = 1 + counts[2] % 2;
        Self { counts, strides: [counts[1] * counts[2] * along_z, counts[2] * along_z, along_z] }
    }

    /// Its counts as a complex grid.
    #[inline(always)]
    pub fn complex_counts(&self) -> Vector<u32> {
        [self.counts[0], self.counts[1], self.strides[1] / 2]
    }

    /// The splines of a point along each axis. Whatever the numbers, their nodes are in the grid.
    #[inline(always)]
    pub fn splines(&self, cell: &Cell, point: Point) -> Vector<Spline> {
        let [_, b, c] = cell.vectors;
        let z = point[2] * cell.inverse_lengths[2];
        let y = mul_add(-z, c[1], point[1]) * cell.inverse_lengths[1];
        let x = mul_add(-y, b[0], mul_add(-z, c[0], point[0])) * cell.inverse_lengths[0];
        [Spline::new(x, self.counts[0]), Spline::new(y, self.counts[1]), Spline::new(z, self.counts[2])]
    }

    /// What a node adds to an index. It may be up to one period too far.
    #[inline(always)]
    pub fn offset(&self, axis: usize, node: u32) -> u32 {
        node.min(node.wrapping_sub(self.counts[axis])) * self.strides[axis]
    }

    /// The offsets of a spline's nodes.
    #[inline(always)]
    pub fn offsets(&self, axis: usize, Spline { first, .. }: Spline) -> [u32; ORDER] {
        [
            self.offset(axis, first),
            self.offset(axis, first + 1),
            self.offset(axis, first + 2),
            self.offset(axis, first + 3),
        ]
    }

    /// The force on a charge, from the potential's slope from node to node.
    #[inline(always)]
    pub fn force(&self, cell: &Cell, charge: f32, slope: Vector<f32>) -> Vector<f32> {
        reciprocal(cell, vector(|axis| -charge * self.counts[axis] as f32 * slope[axis]))
    }
}

/// The gradient of a function that rises by `rises` along the box's vectors.
#[inline(always)]
pub fn reciprocal(cell: &Cell, rises: Vector<f32>) -> Vector<f32> {
    let [_, b, c] = cell.vectors;
    let x = rises[0] * cell.inverse_lengths[0];
    let y = mul_add(-x, b[0], rises[1]) * cell.inverse_lengths[1];
    [x, y, mul_add(-y, c[1], mul_add(-x, c[0], rises[2])) * cell.inverse_lengths[2]]
}

/// A point's place along one axis.
#[derive(Clone, Copy)]
pub struct Spline {
    /// The first of its nodes, from zero up to and including their count.
    pub first: u32,
    /// How far it is through its cell.
    fraction: f32,
}

/// A node's share of a point, and the derivative of that.
#[derive(Clone, Copy, Default)]
pub struct NodeShare {
    /// The share.
    pub weight: f32,
    /// Its derivative by the point's place, in cells.
    pub slope: f32,
}

impl NodeShare {
    /// At order 1 the first node has all.
    #[inline(always)]
    pub fn of_first_order(node: u32) -> Self {
        Self { weight: if node == 0 { 1.0 } else { 0.0 }, slope: 0.0 }
    }
}

impl Spline {
    /// The place of a point that lies on a node.
    pub const ON_A_NODE: Self = Self { first: 0, fraction: 0.0 };

    /// De Boor's recursion: a node's share at an `order`, from the weights of the node before and its own at one less.
    #[inline(always)]
    pub fn share(self, order: u32, node: u32, [before, own]: [f32; 2]) -> NodeShare {
        let rising = self.fraction + (order as f32 - 1.0 - node as f32);
        let falling = (node as f32 + 1.0) - self.fraction;
        NodeShare {
            weight: mul_add(rising, before, falling * own) / (order as f32 - 1.0),
            slope: before - own,
        }
    }

    /// The shares of all nodes at an `order`. Those past it are zero.
    #[inline(always)]
    pub fn shares(self, order: u32) -> [NodeShare; MAX_ORDER as usize] {
        let mut shares: [NodeShare; MAX_ORDER as usize] =
            core::array::from_fn(|node| NodeShare::of_first_order(node as u32));
        for higher in 2..=order {
            for node in (0..higher as usize).rev() {
                let before = if node == 0 { 0.0 } else { shares[node - 1].weight };
                shares[node] = self.share(higher, node as u32, [before, shares[node].weight]);
            }
        }
        shares
    }

    #[inline(always)]
    fn new(periods: f32, count: u32) -> Self {
        // From 0 to the count, or else NaN, which is cast to zero and stays in the fraction.
        let nodes = (periods - simt::floor_f32(periods)) * count as f32;
        let first = nodes as u32;
        Self { first, fraction: nodes - first as f32 }
    }

    /// Each node's share, at order 4.
    #[inline(always)]
    pub fn weights(self) -> [f32; ORDER] {
        let outer = |t: f32| t * t * (t * (1.0 / 6.0));
        let inner = |t: f32| mul_add(t * t, mul_add(t, 0.5, -1.0), 2.0 / 3.0);
        let t = self.fraction;
        let rest = 1.0 - self.fraction;
        [outer(rest), inner(t), inner(rest), outer(t)]
    }

    /// The derivatives of those.
    #[inline(always)]
    pub fn slopes(self) -> [f32; ORDER] {
        let t = self.fraction;
        let rest = 1.0 - self.fraction;
        [-0.5 * rest * rest, t * mul_add(t, 1.5, -2.0), rest * mul_add(rest, -1.5, 2.0), 0.5 * t * t]
    }
}

/// One of a spline's values. An index that is not a constant would move them out of the registers.
#[inline(always)]
pub(super) fn pick<T: Copy>([a, b, c, d]: [T; ORDER], node: u32) -> T {
    let (low, high) = if node & 1 == 0 { (a, c) } else { (b, d) };
    if node & 2 == 0 { low } else { high }
}

/// The potential and its slopes along x and y, over one z of a point's nodes.
#[inline(always)]
pub fn interpolate(x: &Samples, y: &Samples, potential: impl Fn(u32) -> f32) -> Layer {
    let mut layer = Layer { value: 0.0, slopes: [0.0; 2] };
    crate::unroll!(for i in 0..ORDER {
        let mut value = 0.0;
        let mut slope = 0.0;
        crate::unroll!(for j in 0..ORDER {
            let node = potential(x.offsets[i] + y.offsets[j]);
            value = mul_add(node, y.weights[j], value);
            slope = mul_add(node, y.slopes[j], slope);
        });
        layer.value = mul_add(value, x.weights[i], layer.value);
        layer.slopes =
            [mul_add(value, x.slopes[i], layer.slopes[0]), mul_add(slope, x.weights[i], layer.slopes[1])];
    });
    layer
}

/// A spline at its nodes.
pub struct Samples {
    /// As [`Grid::offsets`].
    pub offsets: [u32; ORDER],
    /// As [`Spline::weights`].
    pub weights: [f32; ORDER],
    /// As [`Spline::slopes`].
    pub slopes: [f32; ORDER],
}

impl Samples {
    /// The samples of the spline along `axis`.
    #[inline(always)]
    pub fn new(grid: &Grid, axis: usize, spline: Spline) -> Self {
        Self { offsets: grid.offsets(axis, spline), weights: spline.weights(), slopes: spline.slopes() }
    }
}

/// What [`interpolate`] finds.
pub struct Layer {
    value: f32,
    slopes: [f32; 2],
}

impl Layer {
    /// Adds its part of the potential's slope to a sum, given the spline along z at its node.
    #[inline(always)]
    pub fn add_slope(&self, weight: f32, slope: f32, [x, y, z]: Vector<f32>) -> Vector<f32> {
        [
            mul_add(self.slopes[0], weight, x),
            mul_add(self.slopes[1], weight, y),
            mul_add(self.value, slope, z),
        ]
    }
}
