//! Between the order of the input, which searches and outputs take, and that of the slots.

use bytemuck::{Pod, Zeroable};

use super::{Atoms, Mover, Role};
use crate::molecules::nonbonded::layout::{NO_ATOM, Point};
use crate::simt::{self, Span};

/// The arguments of `move_in`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MoveInArgs {
    /// Just after a search, which has filled in the positions. It takes the velocities and the roles.
    pub atoms: Atoms,
    /// By atom: the position that was searched.
    pub points: Span<Point>,
    /// By atom: the velocity, and one over the mass.
    pub velocities: Span<Point>,
    /// By atom.
    pub roles: Span<Role>,
    /// Takes the movers.
    pub movers: Span<Mover>,
    /// A count from zero, by which they are packed in no fixed order. If it is empty, there is one for each slot.
    pub packed: Span<u32>,
    /// By atom: takes that position and that velocity, unless it is empty.
    pub copies: Span<Point>,
}

/// Exactly a thread a slot.
#[inline(always)]
pub fn move_in(MoveInArgs { atoms, points, velocities, roles, movers, packed, copies }: MoveInArgs) {
    let slot = simt::global_index();
    let atom = atoms.atom_of.get(slot);
    let mut velocity = [0.0; 4];
    let mut role = Role::new(Role::IDLE);
    if atom != NO_ATOM {
        velocity = velocities.get(atom);
        role = roles.get(atom);
        if !copies.is_empty() {
            copies.set(2 * atom, points.get(atom));
            copies.set(2 * atom + 1, velocity);
        }
    }
    atoms.velocities.set(slot, velocity);
    atoms.roles.set(slot, role);

    let mut mover = Mover { shape: role.shape, slots: [slot; 3] };
    if role.shape < Role::UNCONSTRAINED {
        let [first, second] = role.hydrogens.map(|hydrogen| atoms.places.slot_of.get(hydrogen));
        mover.slots = [slot, first, second];
    }
    if packed.is_empty() {
        movers.set(slot, mover);
    } else if role.shape != Role::IDLE {
        movers.set(packed.fetch_add(0, 1), mover);
    }
}

/// The arguments of `unsort`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct UnsortArgs {
    /// By slot: its atom, if it has one.
    pub atom_of: Span<u32>,
    /// By slot.
    pub from: Span<Point>,
    /// By atom.
    pub to: Span<Point>,
}

/// Exactly a thread a slot.
#[inline(always)]
pub fn unsort(UnsortArgs { atom_of, from, to }: UnsortArgs) {
    let slot = simt::global_index();
    let atom = atom_of.get(slot);
    let value = from.get(slot);
    if atom != NO_ATOM {
        to.set(atom, value);
    }
}
