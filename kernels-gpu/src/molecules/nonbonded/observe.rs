//! Forces with energies, virial and counts of pairs. It is also the kernel that takes care over overlaps.

use super::coulomb::CoulombEnergy;
use super::lennard_jones::LennardJones;
use super::term::tally;
use super::walk::{ForceArgs, MEMBERS, Members, Needs, Neighbour, Tabulated, Walk};
use crate::simt::{self, WARP, sum_over_warp};
use crate::unroll;
use crate::vector::{Vector, scale_add};

const TALLIES: usize = tally::COUNT;

/// What passes between two atoms.
pub trait Observed {
    /// Adds a pair to `tallies`. Returns its separation, and its repulsion over the distance or else zero.
    fn pair(
        args: &ForceArgs,
        members: &Members<Tabulated>,
        member: usize,
        other: &Neighbour<Tabulated>,
        tallies: &mut [f32; TALLIES],
    ) -> (Vector<f32>, f32);
}

impl<C: CoulombEnergy, L: LennardJones> Observed for (C, L) {
    #[inline(always)]
    fn pair(
        args: &ForceArgs,
        members: &Members<Tabulated>,
        member: usize,
        other: &Neighbour<Tabulated>,
        tallies: &mut [f32; TALLIES],
    ) -> (Vector<f32>, f32) {
        let (separation, pair) = members.pair_for::<L>(args, member, other, true);
        (separation, pair.observe::<C, L>(&args.constants, separation, tallies))
    }
}

/// A warp a cluster. The tallies of an entry's eight pairs are summed in `f32`, and from there on in `f64`.
#[inline(always)]
pub fn observe<O: Observed>(args: ForceArgs) {
    let args = &args;
    let cluster = simt::global_index() / WARP;
    let mut walk = Walk::<Tabulated, false>::start(args, cluster, WARP);
    let mut members = Members::<Tabulated>::load(args, cluster);
    let mut totals = [0.0_f64; TALLIES];

    walk.until(
        args,
        walk.header.total(),
        Needs::ALL,
        #[inline(always)]
        |other| {
            let mut total = [0.0; 3];
            let mut tallies = [0.0; TALLIES];
            unroll!(for member in 0..MEMBERS {
                let (separation, force) = O::pair(args, &members, member, other, &mut tallies);
                total = scale_add(force, separation, total);
                members.forces[member] = scale_add(force, separation, members.forces[member]);
            });
            unroll!(for which in 0..TALLIES {
                totals[which] += f64::from(tallies[which]);
            });
            total
        },
    );

    members.hand_in::<false>(args, WARP);
    let clusters = args.lists.headers.len() as u32;
    unroll!(for which in 0..TALLIES {
        let total = sum_over_warp(totals[which]);
        if simt::lane() == 0 {
            args.tallies.set(which as u32 * clusters + cluster, total);
        }
    });
}
