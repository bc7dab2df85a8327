//! The kinetic energy and the momentum of each class of atoms.

use bytemuck::{Pod, Zeroable};

use super::Atoms;
use crate::molecules::nonbonded::term::tally::VIRIAL_AXES;
use crate::simt::{self, Span};
use crate::total::tally;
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

/// A row of blocks for each class, as [`tally`] takes them.
#[inline(always)]
pub fn motion(MotionArgs { atoms: Atoms { velocities, roles, .. }, tallies }: MotionArgs) {
    let class = simt::block_index()[1];
    tally::<SUMS>(
        velocities.len(),
        tallies,
        #[inline(always)]
        |slot, sums| {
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
        },
    );
}
