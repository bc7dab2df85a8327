//! The sources and the cells, and how they are made.

use bytemuck::{Pod, Zeroable};

use super::TreeArgs;
use crate::quads;
use crate::simt;
use crate::simt::float::sqrt_f32;
use crate::stars::gravity::{Body, DoubleSingle};
use crate::stars::symmetric::Symmetric;
use crate::vector::{Vector, difference, dot, scale_add, scaled, vector};

/// Sources in a leaf.
pub const LEAF: u32 = 8;

/// Children of any other cell.
pub const CHILDREN: u32 = 4;

/// Quads of a source.
pub const SOURCE_QUADS: u32 = 3;

/// Quads of a cell.
pub const CELL_QUADS: u32 = 7;

/// A body in the frame, or the centre of mass of a cell.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Source {
    position: Vector<f32>,
    pub mass: f32,
    position_low: Vector<f32>,
    /// The cube root of its mass over the mean, and at least one. A cell has the greatest of its bodies'.
    pub weight: f32,
    pub velocity: Vector<f32>,
    /// The body's number, or [`Source::NO_BODY`].
    pub body: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub centre: Source,
    /// The second moments of its mass about the centre.
    pub moments: Symmetric<f32>,
    /// No body is further from the centre. It is negative if there are none.
    pub radius: f32,
    /// No body is faster relative to the centre.
    pub speed: f32,
    /// How far its bodies reach from the centre along each axis: down, and up.
    pub extents: [Vector<f32>; 2],
    padding: [f32; 2],
}

impl Source {
    pub const NO_BODY: u32 = u32::MAX;

    #[inline(always)]
    pub fn point(&self) -> Body<f32, 1> {
        Body {
            position: self.position,
            position_low: self.position_low,
            mass: self.mass,
            rates: [self.velocity],
        }
    }

    #[inline(always)]
    pub fn separation(&self, other: &Self) -> Vector<f32> {
        self.point().separation::<DoubleSingle>(&other.point())
    }

    #[inline(always)]
    fn at(self, place: Vector<f64>) -> Self {
        let position = vector(|axis| place[axis] as f32);
        Self {
            position,
            position_low: vector(|axis| (place[axis] - f64::from(position[axis])) as f32),
            ..self
        }
    }

    #[inline(always)]
    fn moved(self, by: Vector<f32>) -> Self {
        self.at(vector(|axis| f64::from(self.position[axis]) + f64::from(self.position_low[axis] + by[axis])))
    }
}

impl Cell {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.radius < 0.0
    }

    /// The union of so many parts. The first is empty only if all are.
    #[inline(always)]
    fn of(parts: u32, part: impl Fn(u32) -> Self) -> Self {
        let first = part(0);
        if first.is_empty() {
            return first;
        }
        let mut total = Source { body: Source::NO_BODY, ..Source::zeroed() };
        for part in (0..parts).map(&part).filter(|part| !part.is_empty()) {
            let Source { mass, weight, velocity, .. } = part.centre;
            total.mass += mass;
            total.weight = total.weight.max(weight);
            total.position = scale_add(mass, first.centre.separation(&part.centre), total.position);
            total.velocity = scale_add(mass, difference(velocity, first.centre.velocity), total.velocity);
        }
        let inverse_mass = if total.mass >= f32::MIN_POSITIVE { 1.0 / total.mass } else { 0.0 };
        let Source { position, position_low, .. } = first.centre.moved(scaled(inverse_mass, total.position));
        let velocity = scale_add(inverse_mass, total.velocity, first.centre.velocity);
        let mut cell =
            Self { centre: Source { position, position_low, velocity, ..total }, ..Self::zeroed() };
        for part in (0..parts).map(&part).filter(|part| !part.is_empty()) {
            cell.include(&part);
        }
        let corner = vector(|axis| cell.extents[0][axis].max(cell.extents[1][axis]));
        cell.radius = cell.radius.min(sqrt_f32(dot(corner, corner)));
        cell
    }

    /// Adds a part to the moments and the bounds.
    #[inline(always)]
    fn include(&mut self, part: &Self) {
        let r = self.centre.separation(&part.centre);
        let v = difference(part.centre.velocity, self.centre.velocity);
        self.moments = self.moments.plus(part.moments).plus_square(part.centre.mass, r);
        self.radius = self.radius.max(sqrt_f32(dot(r, r)) + part.radius);
        self.speed = self.speed.max(sqrt_f32(dot(v, v)) + part.speed);
        self.extents[0] = vector(|axis| self.extents[0][axis].max(part.extents[0][axis] - r[axis]));
        self.extents[1] = vector(|axis| self.extents[1][axis].max(part.extents[1][axis] + r[axis]));
    }
}

impl TreeArgs {
    #[inline(always)]
    pub(super) fn source(&self, place: u32) -> Source {
        quads::read::<_, _, { SOURCE_QUADS as usize }>(self.sources.skip_rows(place, SOURCE_QUADS))
    }

    #[inline(always)]
    pub(super) fn cell(&self, number: u32) -> Cell {
        quads::read::<_, _, { CELL_QUADS as usize }>(self.cells.skip_rows(number, CELL_QUADS))
    }
}

/// A thread a place, up to a whole leaf. Copies of the last body without mass fill that up.
#[inline(always)]
pub fn gather(args: TreeArgs) {
    let place = simt::global_index();
    if place >= args.count.next_multiple_of(LEAF) {
        return;
    }
    let body = args.keys.get(place.min(args.count - 1))[1] as u32;
    let exact = args.rows.get(body).predicted::<1>(args.time, args.unit);
    let frame = &args.frame;
    let speed_scale = frame.length_scale * frame.time_unit;
    let mass = exact.mass * frame.mass_scale;
    let mut source = Source {
        mass: mass as f32,
        weight: args.criterion.weight(mass),
        velocity: vector(|axis| ((exact.rates[0][axis] - frame.drift[axis]) * speed_scale) as f32),
        body,
        ..Source::zeroed()
    };
    if place < args.count {
        args.order.set(place, body);
        args.lists.set_anchor(body, [exact.position, exact.rates[0]]);
    } else {
        source.mass = 0.0;
        source.body = Source::NO_BODY;
    }
    let placed = source.at(frame.place(exact.position));
    quads::write::<_, _, { SOURCE_QUADS as usize }>(args.sources.skip_rows(place, SOURCE_QUADS), placed);
}

/// The arguments of [`BUILD`](super::BUILD).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BuildArgs {
    /// The levels below have been made.
    pub tree: TreeArgs,
    /// The number of the level's first cell.
    pub first: u32,
    /// The cells of the level.
    pub count: u32,
}

/// A thread a cell.
#[inline(always)]
pub fn build(BuildArgs { tree, first, count }: BuildArgs) {
    let index = simt::global_index();
    if index >= count {
        return;
    }
    let number = first + index;
    let cell = if number < tree.first_leaf {
        Cell::of(CHILDREN, |child| tree.cell(CHILDREN * number + 1 + child))
    } else if index * LEAF < tree.count {
        Cell::of(LEAF, |member| Cell { centre: tree.source(index * LEAF + member), ..Cell::zeroed() })
    } else {
        Cell { radius: -1.0, ..Cell::zeroed() }
    };
    quads::write::<_, _, { CELL_QUADS as usize }>(tree.cells.skip_rows(number, CELL_QUADS), cell);
}
