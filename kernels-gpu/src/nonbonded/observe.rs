//! Forces with energies, virial and counts of pairs. It is also the kernel that takes care over overlaps.

use bytemuck::{Pod, Zeroable};

use super::coulomb::CoulombEnergy;
use super::lennard_jones::LennardJones;
use super::term::tally;
use super::walk::{ForceArgs, MEMBERS, Members, Needs, Neighbour, Tabulated, Walk};
use crate::real::{Vector, scale_add};
use crate::simt::{self, Shared, Span, WARP, sum_over_warp};
use crate::unroll;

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
        let (separation, pair) = members.pair(args, member, other, true);
        (separation, pair.observe::<C, L>(&args.constants, separation, tallies))
    }
}

/// A warp a cluster. The tallies of an entry's eight pairs are summed in `f32`, and from there on in `f64`.
#[inline(always)]
pub fn observe<O: Observed>(args: ForceArgs) {
    let (args, cluster) = (&args, simt::global_index() / WARP);
    let mut walk = Walk::<Tabulated, false>::start(args, cluster, WARP);
    let mut members = Members::<Tabulated>::load(args, cluster);
    let mut totals = [0.0_f64; TALLIES];

    walk.until(
        args,
        walk.header.total(),
        Needs::ALL,
        #[inline(always)]
        |other| {
            let (mut total, mut tallies) = ([0.0; 3], [0.0; TALLIES]);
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

/// The arguments of `total`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TotalArgs {
    /// A row for each tally.
    pub rows: Span<f64>,
    /// Takes the sum of each.
    pub totals: Span<f64>,
    /// The length of a row.
    pub len: u64,
}

/// The block of `total`.
pub const TOTAL_THREADS: u32 = 512;

/// A block a row: sums it, always in the same order.
#[inline(always)]
pub fn total(TotalArgs { rows, totals, len }: TotalArgs) {
    let warp_sums = Shared::<f64>::declare::<{ TOTAL_THREADS / WARP }>();
    let (which, thread, len) = (simt::block_index()[0], simt::thread_index(), len as u32);
    let row = rows.skip_rows(which, len);
    let sum = sum_over_warp((thread..len).step_by(TOTAL_THREADS as usize).map(|index| row.get(index)).sum());
    if simt::lane() == 0 {
        warp_sums.set(thread / WARP, sum);
    }
    simt::barrier();
    if thread == 0 {
        totals.set(which, (0..TOTAL_THREADS / WARP).map(|warp| warp_sums.get(warp)).sum());
    }
}

/// One thread sums every row.
pub fn lone_total(TotalArgs { rows, totals, len }: TotalArgs) {
    for which in 0..totals.len() as u32 {
        let row = rows.skip_rows(which, len as u32);
        totals.set(which, (0..len as u32).fold(0.0, |sum, index| sum + row.get(index)));
    }
}
