//! Pulling: potentials of the distances and angles between the centres of mass of groups.
//!
//! A step finds the [`CENTRES`], then any [`CYLINDERS`], then the [`COORDINATES`], and last hands out the [`FORCES`].
//! With [`transformation`]s it finds the coordinates before and after those. [`constraints`] act after the update.

mod centres;
pub mod constraints;
mod coordinates;
mod geometry;
pub mod transformation;

use bytemuck::{Pod, Zeroable};

use super::alchemy::lambdas::LambdaPath;
use super::global_state::StepContext;
use super::nonbonded::layout::{Cell, position_of};
use super::periodic::nearest_image;
use super::places::Places;
use super::virial::VIRIALS;
use crate::kernel;
use crate::records::Records;
use crate::simt::{Kernel, Span};
use crate::vector::{Vector, difference};

/// The block of every kernel.
pub const THREADS: u32 = 256;

/// The most groups that a coordinate has. Each two in a row are joined by a link.
pub const GROUPS: usize = 6;

/// For each coordinate, its virial, its energy, and the derivative of that by lambda.
pub const TOTALS: usize = VIRIALS + 2;

/// Finds the centres, with a block for each group.
pub static CENTRES: Kernel<PullArgs> =
    kernel!(pull_centres, max_threads = THREADS, centres::centres => PullArgs);
/// Weighs the first group of a cylinder, with a block for each coordinate.
pub static CYLINDERS: Kernel<PullArgs> =
    kernel!(pull_cylinders, max_threads = THREADS, centres::cylinders => PullArgs);
/// Finds the values and the forces on the centres, with a thread for each coordinate.
pub static COORDINATES: Kernel<PullArgs> =
    kernel!(pull_coordinates, max_threads = THREADS, coordinates::coordinates => PullArgs);
/// Adds the forces, with a thread for each [`Share`].
pub static FORCES: Kernel<PullArgs> =
    kernel!(pull_forces, max_threads = THREADS, coordinates::forces => PullArgs);

/// The values of [`Coordinate::shape`].
pub mod shape {
    /// The length of the link.
    pub const DISTANCE: u32 = 0;
    /// The link along an axis.
    pub const DIRECTION: u32 = 1;
    /// The link along an axis, from those atoms of the first group that lie around it.
    pub const CYLINDER: u32 = 2;
    /// The link along an axis, in its image that is nearest to the reference.
    pub const PERIODIC_DIRECTION: u32 = 3;
    /// The first link along the second.
    pub const RELATIVE_DIRECTION: u32 = 4;
    /// The angle between two links.
    pub const ANGLE: u32 = 5;
    /// The torsion of three links.
    pub const DIHEDRAL: u32 = 6;
    /// The angle between the link and an axis.
    pub const AXIS_ANGLE: u32 = 7;
    /// An expression of earlier coordinates.
    pub const TRANSFORMATION: u32 = 8;
}

/// Some atoms with one centre. A group without any stands for a coordinate's origin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Group {
    /// Its first [`Member`].
    pub first: u32,
    /// One past its last.
    pub end: u32,
    /// The atom near which the others are taken.
    pub reference_atom: u32,
    /// Unless zero, they are taken near the centre of the step before.
    pub follows_centre: u32,
}

/// An atom of a group.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Member {
    /// The atom.
    pub atom: u32,
    /// Its part in the centre. Those of a group add up to 1.
    pub weight: f32,
}

/// What an atom gets of the force on one of a coordinate's groups.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Share {
    /// The atom, and its part.
    pub member: Member,
    /// The coordinate.
    pub coordinate: u32,
    /// The group's place among the coordinate's.
    pub place: u32,
}

/// Where a group is. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Centre {
    /// The step that it is of.
    pub step: i64,
    /// In nm.
    pub position: Vector<f64>,
}

/// A potential of one value. Lengths are in nm and angles in radians.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Coordinate {
    /// One of [`shape`].
    pub shape: u32,
    /// Unless zero, the energy is `k` times the value. Otherwise it is harmonic.
    pub is_linear: u32,
    /// The numbers of its groups, padded with zeros.
    pub groups: [u32; GROUPS],
    /// The reference at time zero.
    pub start: f64,
    /// The reference's change in a ps.
    pub rate: f64,
    /// The place of a first group that has no atoms.
    pub origin: Vector<f64>,
    /// A unit vector.
    pub axis: Vector<f32>,
    /// One for each axis that the links count, and zero for the others.
    pub mask: Vector<f32>,
    /// The least and the greatest deviation that has a force. They leave out one side for a flat bottom.
    pub bounds: [f32; 2],
    /// The force constant in both states.
    pub k: [f32; 2],
    /// Unless zero, it is held at its reference, and `k` is zero.
    pub is_constraint: u32,
    /// One over the squared radius of a cylinder.
    pub inverse_squared_radius: f32,
}

impl Coordinate {
    /// The value that it is pulled to.
    #[inline(always)]
    pub fn reference_at(&self, time: f64) -> f64 {
        self.start + self.rate * time
    }
}

/// The greatest reference of an angle. One of 180 degrees may have been rounded up.
pub const WIDEST_ANGLE: f64 = core::f64::consts::PI + 1e-6;

/// The first group of a cylinder, with weights that fall to zero at its radius.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cylinder {
    /// The point of the axis near which its atoms are taken.
    pub base: Vector<f64>,
    /// The sum of the weights.
    pub weight: f64,
    /// How far along the axis its centre is from the base.
    pub height: f64,
    /// The gradient of the height by the base, across the axis, with the opposite sign.
    pub slope: Vector<f64>,
}

/// A coordinate in one step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Reading {
    /// Its value.
    pub value: f64,
    /// The value that it is pulled to.
    pub reference: f64,
    /// Minus the derivative of the energy.
    pub force: f64,
    /// The vectors between its groups.
    pub links: [Vector<f64>; GROUPS / 2],
    /// The centres of those.
    pub centres: [Vector<f64>; GROUPS],
}

/// A reading is too long for one record, and is written as so many vectors.
const PARTS: usize = size_of::<Reading>() / size_of::<Vector<f64>>();

/// The arguments of every kernel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PullArgs {
    /// The step and the time.
    pub context: StepContext,
    /// The step's lambdas, unless it has no corners.
    pub path: LambdaPath,
    /// The atoms.
    pub places: Places,
    /// The groups.
    pub groups: Span<Group>,
    /// Their atoms.
    pub members: Span<Member>,
    /// By group, for even and for odd steps. So a step can be evaluated again, and still find the one before.
    pub centres: Records<Centre>,
    /// The coordinates.
    pub coordinates: Records<Coordinate>,
    /// By coordinate.
    pub cylinders: Records<Cylinder>,
    /// By coordinate: the force on each of its groups, and in the fourth number that along the coordinate.
    pub group_forces: Span<[f32; 4]>,
    /// By coordinate: its value, and the force that later ones pass to it. Empty without transformations.
    pub chain: Span<[f64; 2]>,
    /// One for each atom of each group of each coordinate.
    pub shares: Span<Share>,
    /// A ring of rows, each with a [`Reading`] of every coordinate. A step that is a multiple of `interval` fills one.
    pub readings: Records<Vector<f64>>,
    /// Zero if no readings are kept.
    pub interval: u64,
    /// Takes the totals, unless it is empty.
    pub totals: Span<f64>,
}

impl PullArgs {
    #[inline(always)]
    fn centre_index(&self, group: u32, step: u64) -> u32 {
        2 * group + (step & 1) as u32
    }

    #[inline(always)]
    fn centre_of(&self, group: u32) -> Vector<f64> {
        self.centres.get(self.centre_index(group, self.context.step())).position
    }

    /// Where a coordinate's [`Reading`] of this step starts, if it is kept.
    #[inline(always)]
    fn reading_index(&self, coordinate: u32) -> Option<u32> {
        let step = self.context.step();
        if self.interval == 0 || !step.is_multiple_of(self.interval) {
            return None;
        }
        let count = self.coordinates.count();
        let row = (step / self.interval) as u32 % (self.readings.count() / (count * PARTS as u32));
        Some((row * count + coordinate) * PARTS as u32)
    }

    #[inline(always)]
    fn position_of(&self, atom: u32) -> Vector<f64> {
        position_of(self.places.points.get(self.places.slot_of.get(atom))).map(f64::from)
    }
}

/// The shortest vector from one place to an image of another.
#[inline(always)]
fn separation(cell: &Cell, from: Vector<f64>, to: Vector<f64>) -> Vector<f32> {
    nearest_image(&cell.vectors, cell.inverse_lengths, difference(to, from).map(|part| part as f32))
}
