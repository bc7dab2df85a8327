//! Does to the atoms what a coupling has decided.

use bytemuck::{Pod, Zeroable};

use super::Atoms;
use super::barostats::sheared;
use crate::molecules::nonbonded::layout::{Cell, Image, NO_ATOM, Point, position_of};
use crate::simt::{self, Span};
use crate::vector::vector;

/// The arguments of `rescale`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RescaleArgs {
    /// The atoms, and the box as it has become.
    pub atoms: Atoms,
    /// What the couplings have decided.
    pub changes: Span<Point>,
    /// Takes the offset of each image of the pair lists. If it is empty, only velocities change.
    pub offsets: Span<Point>,
}

/// Exactly a thread a slot. There are more slots than images.
#[inline(always)]
pub fn rescale(RescaleArgs { atoms, changes, offsets }: RescaleArgs) {
    let slot = simt::global_index();
    let places = &atoms.places;
    if !offsets.is_empty() && slot < Image::COUNT {
        let image = Image::numbered(slot);
        let [x, y, z] = image.offset(&Cell::load(places.cell));
        offsets.set(image.code(), [x, y, z, 0.0]);
    }
    let velocity = atoms.velocities.get(slot);
    let class = atoms.roles.get(slot).class;
    if velocity[3] > 0.0 {
        let drift = changes.get(2 + 2 * class);
        let factors = changes.get(3 + 2 * class);
        let [x, y, z] = vector(|axis| (velocity[axis] - drift[axis]) * factors[axis]);
        atoms.velocities.set(slot, [x, y, z, velocity[3]]);
    }
    if !offsets.is_empty() && atoms.atom_of.get(slot) != NO_ATOM {
        let point = places.points.get(slot);
        let strain = changes.get(0);
        let sheared = sheared(position_of(point), position_of(changes.get(1)));
        let [x, y, z] = vector(|axis| point[axis] + (point[axis] * strain[axis] + sheared[axis]));
        places.points.set(slot, [x, y, z, point[3]]);
    }
}
