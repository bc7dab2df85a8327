//! The walk that sums the field of all but the neighbours.
//!
//! A cell gives its acceleration up to the quadrupole, and the jerk and the tide of its centre of mass. An error in the jerk at the end
//! of one step is undone at the start of the next.

use bytemuck::{Pod, Zeroable};

use super::TreeArgs;
use super::cells::{Cell, LEAF, Source};
use super::criterion::Sink;
use super::lists::Tally;
use super::walk::{Visitor, walk};
use crate::real::Real;
use crate::simt::{self, Span};
use crate::stars::ahmad_cohen::layout::RegularField;
use crate::stars::gravity::{DoubleSingle, Field, Pair, only_if};
use crate::stars::hermite::layout::THREADS;
use crate::stars::symmetric::Symmetric;
use crate::unroll;
use crate::vector::{dot, scale_add, scaled, vector};

/// Bodies at which the error is measured: a block.
pub const PROBED: u32 = THREADS;

/// Within so many of its radii, a cell's series converges too slowly for the octupole to bound its error.
const LEAST_RADII: f32 = 1.5;

struct Summation {
    sink: Sink,
    softening_squared: f32,
    /// The error that a cell may make in the acceleration.
    allowance: f32,
    field: Field<f32, 1>,
    /// The sum of mass over distance cubed.
    tide: f32,
    /// The sum of that times the outer product of the direction with itself.
    stretching: Symmetric<f32>,
}

impl Summation {
    #[inline(always)]
    fn at(args: &TreeArgs, place: u32) -> Self {
        let sink = Sink::at(args, place);
        // The frame has the whole mass, and the median distance from its origin, for its units.
        let position = sink.own.point().position;
        let allowance = args.criterion.tolerance / (1.0 + dot(position, position));
        let softening_squared = args.criterion.softening_squared;
        Self {
            sink,
            softening_squared,
            allowance,
            field: Field::splat(0.0),
            tide: 0.0,
            stretching: Zeroable::zeroed(),
        }
    }

    /// Adds a point mass if it `counts`, and returns its inverse distance.
    #[inline(always)]
    fn add(&mut self, source: &Source, counts: bool) -> f32 {
        let mut inverse = 0.0;
        let pair = Pair::between::<DoubleSingle>(
            &self.sink.own.point(),
            &source.point(),
            self.softening_squared,
            |found| {
                inverse = only_if(counts, found);
                inverse
            },
        );
        self.field.add(&pair, source.mass);
        let weight = source.mass * inverse * (inverse * inverse);
        self.tide += weight;
        self.stretching =
            self.stretching.plus_square(weight * (inverse * inverse), self.sink.own.separation(source));
        inverse
    }

    #[inline(always)]
    fn regular_field(&self) -> RegularField {
        let Field { depth, acceleration, derivatives: [jerk], .. } = self.field;
        let Symmetric([diagonal, others]) = self.stretching;
        let gradient = Symmetric([vector(|axis| 3.0 * diagonal[axis] - self.tide), scaled(3.0, others)]);
        RegularField { acceleration, depth, jerk, gradient, ..Zeroable::zeroed() }
    }
}

impl Visitor for Summation {
    #[inline(always)]
    fn must_open(&self, cell: &Cell) -> bool {
        let inverse = Real::rsqrt(self.sink.approach(&cell.centre).distance_squared);
        let angle = cell.radius * inverse;
        let octupole = angle * (cell.moments.trace() * (inverse * inverse)) * (inverse * inverse);
        let is_rough = (LEAST_RADII * angle > 1.0) | (octupole > self.allowance);
        (is_rough & (cell.centre.mass > 0.0)) | self.sink.may_have_neighbour_in_sphere(cell)
    }

    #[inline(always)]
    fn accept(&mut self, cell: &Cell) {
        let inverse = self.add(&cell.centre, true);
        let direction = scaled(inverse, self.sink.own.separation(&cell.centre));
        let turned = cell.moments.times(direction);
        let along = Real::mul_add(-2.5, dot(direction, turned), 0.5 * cell.moments.trace());
        let factor = -3.0 * (inverse * inverse) * (inverse * inverse);
        self.field.acceleration =
            scale_add(factor, scale_add(along, direction, turned), self.field.acceleration);
    }

    #[inline(always)]
    fn open_leaf(&mut self, args: &TreeArgs, first: u32) {
        unroll!(for member in 0..(LEAF as usize) {
            let source = args.source(first + member as u32);
            self.add(&source, !self.sink.is_neighbour(self.sink.approach(&source)));
        });
    }
}

/// A thread a place, in whole warps.
#[inline(always)]
pub fn distant(args: TreeArgs) {
    let place = args.first + simt::global_index();
    let mut summation = Summation::at(&args, place);
    walk(&args, &mut summation);
    if place < args.count {
        args.lists.set_regular(summation.sink.own.body, summation.regular_field());
    }
    let mut tide = summation.tide;
    unroll!(for bit in 0..5 {
        tide = tide.max(simt::shuffle_xor(tide, 1 << bit));
    });
    if simt::lane() == 0 {
        args.tally.cast::<u32>().raise(Tally::TIDE, tide.to_bits());
    }
}

/// The arguments of [`PROBE`](super::PROBE).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ProbeArgs {
    /// The distant field has been summed. The probed bodies are evenly spaced from the place `first` on.
    pub tree: TreeArgs,
    /// For each probed body, three components of the acceleration by pairs and three by the tree. Each is a run with a
    /// part from every block.
    pub partial_fields: Span<f64>,
}

/// Blocks of [`PROBED`] threads, which share the leaves.
#[inline(always)]
pub fn probe(ProbeArgs { tree, partial_fields }: ProbeArgs) {
    let probed = simt::thread_index();
    let offset = u64::from(probed) * u64::from(tree.count) / u64::from(PROBED);
    let mut summation = Summation::at(&tree, (tree.first + offset as u32) % tree.count);
    let [slice, _] = simt::block_index();
    let [slices, _] = simt::grid_size();
    let mut first = slice * LEAF;
    while first < tree.count {
        summation.open_leaf(&tree, first);
        first += slices * LEAF;
    }
    let by_tree = tree.lists.regular(summation.sink.own.body).acceleration;
    unroll!(for axis in 0..3 {
        let number = 6 * probed + axis as u32;
        partial_fields.set(number * slices + slice, summation.field.acceleration[axis].into());
        partial_fields.set((number + 3) * slices + slice, only_if(slice == 0, by_tree[axis]).into());
    });
}
