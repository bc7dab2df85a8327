//! A constant acceleration of some atoms. It is no force: it has no virial, and no friction acts on it within its step.

use bytemuck::{Pod, Zeroable};

use super::{Atoms, THREADS};
use crate::kernel;
use crate::molecules::nonbonded::layout::{Point, position_of};
use crate::simt::{self, Kernel, Span};
use crate::vector::scale_add;

/// Changes the velocities before an update, with a thread for each member.
pub static ACCELERATE: Kernel<AccelerationArgs> =
    kernel!(md_accelerate, max_threads = THREADS, accelerate => AccelerationArgs);

/// The arguments of [`ACCELERATE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AccelerationArgs {
    /// All atoms.
    pub atoms: Atoms,
    /// The atoms that are accelerated.
    pub members: Span<u32>,
    /// By member.
    pub accelerations: Span<Point>,
    /// For how long it acts.
    pub kick: f32,
    /// Zero.
    pub padding: u32,
}

#[inline(always)]
fn accelerate(AccelerationArgs { atoms, members, accelerations, kick, .. }: AccelerationArgs) {
    let member = simt::global_index();
    if u64::from(member) < members.len() {
        let slot = atoms.places.slot_of.get(members.get(member));
        let velocity = atoms.velocities.get(slot);
        let [x, y, z] = scale_add(kick, position_of(accelerations.get(member)), position_of(velocity));
        atoms.velocities.set(slot, [x, y, z, velocity[3]]);
    }
}
