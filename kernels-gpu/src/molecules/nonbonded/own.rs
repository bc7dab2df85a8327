//! Joins a [`PairPotential`] from another crate to the loop of `observe`.

use core::marker::PhantomData;

use super::observe::{Observed, observe};
use super::term::{Constants, add_virial, tally};
use super::walk::{ForceArgs, Members, Neighbour, Tabulated};
use crate::pair::{Interaction, PairPotential};
use crate::simt::float::sqrt_f32;
use crate::simt::reciprocal_f32;
use crate::unroll;
use crate::vector::Vector;

/// The tally that takes the energy.
pub const ENERGY: usize = tally::LENNARD_JONES;

/// The most elements of the table that one pair of types takes.
const MAX_WIDTH: usize = 8;

/// A hash of the source that decides what the kernel reads and writes. Another crate's PTX may be older than
/// the mote that launches it, and then holds another number.
pub const REVISION: u32 = {
    let files: [&[u8]; 7] = [
        include_bytes!("../../simt/memory.rs"),
        include_bytes!("layout.rs"),
        include_bytes!("observe.rs"),
        include_bytes!("own.rs"),
        include_bytes!("sums.rs"),
        include_bytes!("term.rs"),
        include_bytes!("walk.rs"),
    ];
    let mut hash = size_of::<ForceArgs>() as u32;
    let mut file = 0;
    while file < files.len() {
        let mut rest = files[file];
        while let [byte, later @ ..] = rest {
            hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
            rest = later;
        }
        file += 1;
    }
    hash
};

/// The elements of [`ForceArgs::table`] that the parameters of one pair of types take.
#[inline(always)]
pub const fn width<P>() -> usize {
    const { assert!(size_of::<P>() <= MAX_WIDTH * 8, "a pair potential may have at most 64 bytes") };
    size_of::<P>().div_ceil(8)
}

/// Adds a pair inside the cutoff to `tallies`, and returns its repulsion over the distance.
///
/// That is NaN if the energy is not finite, or if the atoms overlap and still push each other.
#[inline(always)]
pub fn interact<P: PairPotential>(
    potential: P,
    constants: &Constants,
    separation: Vector<f32>,
    squared: f32,
    tallies: &mut [f32; tally::COUNT],
) -> f32 {
    let r = sqrt_f32(squared);
    let Interaction { energy, force } = potential.at(r);
    let at_overlap = if force == 0.0 { 0.0 } else { f32::NAN };
    let force = if squared < constants.overlap_squared { at_overlap } else { force * reciprocal_f32(r) };
    let force = if energy.is_finite() { force } else { f32::NAN };
    tallies[ENERGY] += energy;
    tallies[tally::INCLUDED] += 1.0;
    add_virial(force, separation, tallies);
    force
}

struct Own<P>(PhantomData<P>);

impl<P: PairPotential> Observed for Own<P> {
    /// A branch, where mote's own terms select: this potential need not bear the distances of padding.
    #[inline(always)]
    fn pair(
        args: &ForceArgs,
        members: &Members<Tabulated>,
        member: usize,
        other: &Neighbour<Tabulated>,
        tallies: &mut [f32; tally::COUNT],
    ) -> (Vector<f32>, f32) {
        let (separation, pair) = members.pair(args, member, other, false);
        if pair.direct_squared < args.constants.cutoff_squared {
            let potential = load::<P>(args, members.place_in_table(member, other));
            (separation, interact(potential, &args.constants, separation, pair.direct_squared, tallies))
        } else {
            (separation, 0.0)
        }
    }
}

#[inline(always)]
fn load<P: PairPotential>(args: &ForceArgs, place: u32) -> P {
    let row = args.table.skip_rows(place, width::<P>() as u32);
    let mut elements = [[0.0; 2]; MAX_WIDTH];
    unroll!(for element in 0..MAX_WIDTH {
        if element < width::<P>() {
            elements[element] = row.get(element as u32);
        }
    });
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&elements)[..size_of::<P>()])
}

/// Forces, energy and virial, with a warp a cluster.
#[inline(always)]
pub fn pair_loop<P: PairPotential>(args: ForceArgs) {
    #[cfg(target_os = "cuda")]
    crate::simt::declare_pair_loop::<P, REVISION>();
    observe::<Own<P>>(args);
}

/// Whether `ptx` was built from this loop, for a potential of this size.
#[cfg(not(target_os = "cuda"))]
pub fn is_current<P>(ptx: &str) -> bool {
    ptx.contains(&std::format!("// pair loop {REVISION}, parameters of {} bytes", size_of::<P>()))
}
