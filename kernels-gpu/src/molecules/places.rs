//! Where the kernels find the atoms.

use bytemuck::{Pod, Zeroable};

use crate::molecules::nonbonded::layout::Point;
use crate::molecules::nonbonded::sums::Sums;
use crate::simt::Span;

/// The atoms of a run. Molecules need not be whole.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Places {
    /// The three rows of a [`Cell`](crate::molecules::nonbonded::layout::Cell).
    pub cell: Span<Point>,
    /// By atom: its slot.
    pub slot_of: Span<u32>,
    /// By slot: position, and charge times the root of Coulomb's constant over the permittivity.
    pub points: Span<Point>,
    /// By slot: the forces.
    pub sums: Sums,
}
