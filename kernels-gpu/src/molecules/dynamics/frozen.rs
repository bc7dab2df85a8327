//! Atoms that are held still along some axes. The update itself knows nothing of them.

use bytemuck::{Pod, Zeroable};

use super::{Atoms, THREADS};
use crate::kernel;
use crate::molecules::nonbonded::layout::Point;
use crate::simt::{self, Kernel, Span};
use crate::unroll;

/// One over the mass of an atom that is frozen along all axes, so that constraints move only their other ends.
pub const IMMOBILE: f32 = 1e-20;

/// Before an update: notes the positions, and sets the velocities that the kick is going to cancel.
pub static HOLD: Kernel<FrozenArgs> = kernel!(md_frozen_hold, max_threads = THREADS, hold => FrozenArgs);
/// Undoes what constraints, noise and couplings have done along the frozen axes since then.
pub static RESET: Kernel<FrozenArgs> = kernel!(md_frozen_reset, max_threads = THREADS, reset => FrozenArgs);

/// The arguments of both, which have a thread for each member.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FrozenArgs {
    /// All atoms.
    pub atoms: Atoms,
    /// The atoms that are frozen, each with a bit for each of its frozen axes.
    pub members: Span<[u32; 2]>,
    /// By member: its position before the update.
    pub anchors: Span<Point>,
    /// For how long the update lets forces act.
    pub kick: f32,
    /// Zero.
    pub padding: u32,
}

impl FrozenArgs {
    /// This thread's slot and frozen axes, if it has a member.
    #[inline(always)]
    fn own(&self) -> Option<(u32, u32)> {
        let member = simt::global_index();
        (u64::from(member) < self.members.len()).then(|| {
            let [atom, axes] = self.members.get(member);
            (self.atoms.places.slot_of.get(atom), axes)
        })
    }
}

#[inline(always)]
fn hold(args: FrozenArgs) {
    let Some((slot, axes)) = args.own() else { return };
    let atoms = &args.atoms;
    let force = atoms.places.sums.get(slot);
    let mut velocity = atoms.velocities.get(slot);
    unroll!(for axis in 0..3 {
        if axes >> axis & 1 != 0 {
            velocity[axis] = -(velocity[3] * args.kick) * force[axis];
        }
    });
    atoms.velocities.set(slot, velocity);
    args.anchors.set(simt::global_index(), atoms.places.points.get(slot));
}

#[inline(always)]
fn reset(args: FrozenArgs) {
    let Some((slot, axes)) = args.own() else { return };
    let atoms = &args.atoms;
    let anchor = args.anchors.get(simt::global_index());
    let mut point = atoms.places.points.get(slot);
    let mut velocity = atoms.velocities.get(slot);
    unroll!(for axis in 0..3 {
        if axes >> axis & 1 != 0 {
            point[axis] = anchor[axis];
            velocity[axis] = 0.0;
        }
    });
    atoms.places.points.set(slot, point);
    atoms.velocities.set(slot, velocity);
}
