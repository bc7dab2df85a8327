//! Changes to all atoms between two steps: those of a coupling, and those of a search.

use bytemuck::{Pod, Zeroable};

use crate::listed::Places;
use crate::nonbonded::layout::{Cell, Image, Point};
use crate::real::vector;
use crate::simt::{self, Span};

/// The arguments of [`rescale`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RescaleArgs {
    /// The positions, and the box as it has become.
    pub places: Places,
    /// By atom: the velocity, and one over the mass.
    pub velocities: Span<Point>,
    /// By atom: its class.
    pub classes: Span<u32>,
    /// What `couple` has decided.
    pub changes: Span<Point>,
    /// Takes the offset of each image of the pair lists. If it is empty, only velocities change.
    pub offsets: Span<Point>,
}

/// A thread an atom, and at least one an image.
#[inline(always)]
pub fn rescale(RescaleArgs { places, velocities, classes, changes, offsets }: RescaleArgs) {
    let index = simt::global_index();
    if !offsets.is_empty() && index < Image::COUNT {
        let image = Image::numbered(index);
        let [x, y, z] = image.offset(&Cell::load(places.cell));
        offsets.set(image.code(), [x, y, z, 0.0]);
    }
    if u64::from(index) >= velocities.len() {
        return;
    }
    let (velocity, class) = (velocities.get(index), classes.get(index));
    if velocity[3] > 0.0 {
        let (drift, factors) = (changes.get(1 + 2 * class), changes.get(2 + 2 * class));
        let [x, y, z] = vector(|axis| (velocity[axis] - drift[axis]) * factors[axis]);
        velocities.set(index, [x, y, z, velocity[3]]);
    }
    if !offsets.is_empty() {
        let (point, strain) = (places.points.get(index), changes.get(0));
        let [x, y, z] = vector(|axis| point[axis] + point[axis] * strain[axis]);
        places.points.set(index, [x, y, z, point[3]]);
        places.slot_points.set(places.slot_of.get(index), [x, y, z, point[3]]);
    }
}

/// The arguments of [`adopt`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AdoptArgs {
    /// The positions, just after a search.
    pub places: Places,
    /// By atom: the velocity.
    pub velocities: Span<Point>,
    /// By atom: takes the position that was searched and the velocity, unless it is empty.
    pub copies: Span<Point>,
}

/// A thread an atom. From here to the next search an atom and its slot move alike.
#[inline(always)]
pub fn adopt(AdoptArgs { places, velocities, copies }: AdoptArgs) {
    let atom = simt::global_index();
    if u64::from(atom) >= velocities.len() {
        return;
    }
    if !copies.is_empty() {
        copies.set(2 * atom, places.points.get(atom));
        copies.set(2 * atom + 1, velocities.get(atom));
    }
    places.points.set(atom, places.slot_points.get(places.slot_of.get(atom)));
}
