//! Forces alone: the kernel of nearly every step.

use super::coulomb::Coulomb;
use super::layout::Header;
use super::lennard_jones::LennardJones;
use super::walk::{ForceArgs, MEMBERS, Members, Mixing, Needs, Neighbour, Walk};
use crate::real::Cuttable;
use crate::simt::{self, fma_if_below};
use crate::unroll;
use crate::vector::{Vector, scale_add, vector};

/// Goes through a list's parts, each with the cheapest loop that will do.
#[inline(always)]
pub fn force<C: Coulomb, L: LennardJones, M: Mixing, T: PairTest, const SM_90: bool>(args: ForceArgs) {
    let lanes = args.lanes;
    let args = &args;
    let cluster = simt::global_index() >> args.lane_bits;
    let mut walk = Walk::<M, SM_90>::start(args, cluster, lanes);
    let mut members = Members::<M>::load(args, cluster);
    let header = walk.header;
    // Without vector atomics those are the limit, and lists that are split for a tail would scatter them.
    let has_tail = C::HAS_TAIL && SM_90;
    let far = if has_tail { Range::Tail } else { Range::Any };

    macro_rules! walk_until {
        ($end:expr, $range:expr, dispersive_members = $dispersive:expr) => {
            walk.until(
                args,
                $end,
                Needs { masks: $range == Range::Masked || !T::HOISTED, mixing: $dispersive > 0 },
                #[inline(always)]
                |other| T::meet::<C, L, M>(args, &mut members, other, $range, $dispersive),
            )
        };
    }
    macro_rules! walk_dispersive {
        (members = $dispersive:expr) => {{
            if has_tail {
                walk_until!(header.masked + header.near(), Range::Any, dispersive_members = $dispersive);
            }
            walk_until!(header.masked + header.dispersive, far, dispersive_members = $dispersive);
        }};
    }
    walk_until!(header.masked, Range::Masked, dispersive_members = MEMBERS);
    if !C::CHARGED || simt::any(header.flags & Header::MOSTLY_DISPERSIVE != 0) {
        walk_dispersive!(members = MEMBERS);
    } else {
        walk_dispersive!(members = MEMBERS / 2);
    }
    if C::CHARGED {
        walk_until!(header.total(), far, dispersive_members = 0);
    }
    members.hand_in::<SM_90>(args, lanes);
}

/// How close an entry may be to the members. It must be a constant.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    Masked,
    Any,
    /// In the tail of the electrostatics.
    Tail,
}

/// How a pair is tested for cutoff, exclusion and being an atom with itself.
pub trait PairTest {
    /// Whether the loops past the masked entries are spared the masks.
    const HOISTED: bool;

    /// The force on an entry from all members. The first `dispersive` may have Lennard-Jones terms with it.
    fn meet<C: Coulomb, L: LennardJones, M: Mixing>(
        args: &ForceArgs,
        members: &mut Members<M>,
        other: &Neighbour<M>,
        range: Range,
        dispersive: usize,
    ) -> Vector<f32>;
}

/// By selects and predicates.
pub struct BranchFree<const HOISTED: bool = true>;

impl<const HOISTED: bool> PairTest for BranchFree<HOISTED> {
    const HOISTED: bool = HOISTED;

    #[inline(always)]
    fn meet<C: Coulomb, L: LennardJones, M: Mixing>(
        args: &ForceArgs,
        members: &mut Members<M>,
        other: &Neighbour<M>,
        range: Range,
        dispersive: usize,
    ) -> Vector<f32> {
        let cutoff_squared = args.constants.cutoff_squared;
        let tail = args.constants.coulomb.tail.times(other.charge);
        let mut total = [0.0; 3];
        unroll!(for member in 0..MEMBERS {
            let (separation, pair) = members.pair_for::<L>(args, member, other, member < dispersive);
            let force = if range == Range::Tail {
                pair.force_in_tail::<L>(&args.constants, &tail, members.charge(member))
            } else {
                pair.force::<C, L>(&args.constants)
            };
            // The first term starts the total, and for that one select is less than three predicated moves.
            let add_to = |sum: Vector<f32>| match member {
                0 => scale_add(force.if_below(pair.squared, cutoff_squared, 0.0), separation, sum),
                _ => vector(|axis| {
                    fma_if_below(force, separation[axis], sum[axis], pair.squared, cutoff_squared)
                }),
            };
            total = add_to(total);
            members.forces[member] = add_to(members.forces[member]);
        });
        total
    }
}

/// The plain way, for the benchmark to compare with: a branch around each pair.
pub struct Branching;

impl PairTest for Branching {
    const HOISTED: bool = false;

    #[inline(always)]
    fn meet<C: Coulomb, L: LennardJones, M: Mixing>(
        args: &ForceArgs,
        members: &mut Members<M>,
        other: &Neighbour<M>,
        _: Range,
        dispersive: usize,
    ) -> Vector<f32> {
        let mut total = [0.0; 3];
        unroll!(for member in 0..MEMBERS {
            let (separation, pair) = members.pair_for::<L>(args, member, other, member < dispersive);
            if pair.squared < args.constants.cutoff_squared {
                let force = pair.force::<C, L>(&args.constants);
                total = scale_add(force, separation, total);
                members.forces[member] = scale_add(force, separation, members.forces[member]);
            }
        });
        total
    }
}
