//! The kinetic energy and the momentum of each class of atoms.

use bytemuck::{Pod, Zeroable};

use super::Atoms;
use crate::molecules::nonbonded::term::tally::VIRIAL_AXES;
use crate::simt::{self, Span, WARP};
use crate::unroll;

/// A class's sums start with the tensor of kinetic energy, in the order of the virial. Then comes this.
pub const MOMENTUM: usize = 6;

/// How many sums a class has.
pub const SUMS: usize = 9;

/// Where a tensor's diagonal is.
pub const DIAGONAL: [usize; 3] = [0, 3, 5];

/// The arguments of [`motion`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MotionArgs {
    /// The atoms.
    pub atoms: Atoms,
    /// A row for each sum of each class, with a number for each warp.
    pub tallies: Span<f64>,
}

/// A row of any number of blocks for each class. A block is whole warps, or on the `cpu` device one thread.
#[inline(always)]
pub fn motion(MotionArgs { atoms: Atoms { velocities, roles, .. }, tallies }: MotionArgs) {
    let class = simt::block_index()[1];
    let threads = simt::grid_size()[0] * simt::block_size();
    let mut slot = simt::global_index();
    let mut sums = [0.0; SUMS];
    while u64::from(slot) < velocities.len() {
        let velocity = velocities.get(slot);
        if roles.get(slot).class == class && velocity[3] > 0.0 {
            let mass = velocity[3].recip();
            unroll!(for element in 0..6 {
                let [row, column] = VIRIAL_AXES[element];
                sums[element] += f64::from(0.5 * mass * velocity[row] * velocity[column]);
            });
            unroll!(for axis in 0..3 {
                sums[MOMENTUM + axis] += f64::from(mass * velocity[axis]);
            });
        }
        slot += threads;
    }
    let lanes = simt::block_size().min(WARP);
    unroll!(for which in 0..SUMS {
        let sum = if lanes == WARP { simt::sum_over_warp(sums[which]) } else { sums[which] };
        if simt::lane() == 0 {
            let row = class * SUMS as u32 + which as u32;
            tallies.set(row * (threads / lanes) + simt::global_index() / lanes, sum);
        }
    });
}
