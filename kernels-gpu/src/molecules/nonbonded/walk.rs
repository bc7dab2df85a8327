//! What the force kernels share: a cluster's atoms in registers, and a thread's way through its list.
//!
//! Some lanes, from 8 to 128, share a cluster. Each holds all eight members, and takes one entry at a time.

use core::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::layout::{CLUSTER, Entry, Header, Lists, Mask, Point, Slots, position_of};
use super::lennard_jones::{LennardJones, Strength};
use super::sums::Sums;
use super::term::{Constants, Pair};
use crate::simt::{self, Span, WARP};
use crate::unroll;
use crate::vector::{Vector, difference, vector};

pub const MEMBERS: usize = CLUSTER as usize;

/// The arguments of the force kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ForceArgs {
    /// The pruned lists.
    pub lists: Lists,
    /// The atoms.
    pub slots: Slots,
    /// By an image's code: its offset.
    pub offsets: Span<Point>,
    /// The strength of each pair of types. Under LJ-PME a second such table follows, with the mesh strength first in each.
    pub table: Span<Strength<f32>>,
    /// Takes the forces.
    pub sums: Sums,
    /// Takes each cluster's tallies, from `observe` only.
    pub tallies: Span<f64>,
    /// The term's constants.
    pub constants: Constants,
    /// The length of a row of `table`.
    pub type_count: u32,
    /// The lanes that share a cluster.
    pub lanes: u32,
    /// The binary logarithm of that.
    pub lane_bits: u32,
    /// An entry for the slot that is near nothing.
    pub sentinel: u32,
    /// Zero.
    pub padding: u32,
}

/// How a pair's Lennard-Jones strength is found.
pub trait Mixing {
    /// What it needs to know of an atom.
    type Atom: Copy + Default;

    /// That, for an entry.
    fn of_entry(args: &ForceArgs, slot: u32) -> Self::Atom;

    /// That, for a member.
    #[inline(always)]
    fn of_member(args: &ForceArgs, slot: u32) -> Self::Atom {
        Self::of_entry(args, slot)
    }

    /// The strength.
    fn mix(args: &ForceArgs, member: Self::Atom, entry: Self::Atom) -> Strength<f32>;

    /// The mesh strength, which only a table has.
    #[inline(always)]
    fn mix_on_mesh(_args: &ForceArgs, _member: Self::Atom, _entry: Self::Atom) -> f32 {
        0.0
    }
}

/// A product of the two atoms' factors.
pub struct Geometric;

impl Mixing for Geometric {
    type Atom = [f32; 2];

    #[inline(always)]
    fn of_entry(args: &ForceArgs, slot: u32) -> [f32; 2] {
        args.slots.factors.at(slot).get(0)
    }

    #[inline(always)]
    fn mix(_: &ForceArgs, member: [f32; 2], entry: [f32; 2]) -> Strength<f32> {
        [-(member[0] * entry[0]), member[1] * entry[1]]
    }
}

/// Any other rule: a load from the table takes fewer instructions than Lorentz-Berthelot's arithmetic.
pub struct Tabulated;

impl Mixing for Tabulated {
    type Atom = u32;

    #[inline(always)]
    fn of_entry(args: &ForceArgs, slot: u32) -> u32 {
        args.slots.types.at(slot).get(0)
    }

    /// The start of its row.
    #[inline(always)]
    fn of_member(args: &ForceArgs, slot: u32) -> u32 {
        Self::of_entry(args, slot) * args.type_count
    }

    #[inline(always)]
    fn mix(args: &ForceArgs, member: u32, entry: u32) -> Strength<f32> {
        args.table.at(entry).at(member).get(0)
    }

    #[inline(always)]
    fn mix_on_mesh(args: &ForceArgs, member: u32, entry: u32) -> f32 {
        args.table.skip_rows(args.type_count, args.type_count).at(entry).at(member).cast::<f32>().get(0)
    }
}

/// What a loop reads of an entry besides its position and charge. It must be a constant.
#[derive(Clone, Copy)]
pub struct Needs {
    pub masks: bool,
    pub mixing: bool,
}

impl Needs {
    pub const ALL: Self = Self { masks: true, mixing: true };
}

/// The atom of an entry.
pub struct Neighbour<M: Mixing> {
    slot: u32,
    position: Vector<f32>,
    pub charge: f32,
    mixing: M::Atom,
    mask: Mask,
}

impl<M: Mixing> Neighbour<M> {
    /// For the `entry` that was read at `place`.
    #[inline(always)]
    fn load(
        args: &ForceArgs,
        needs: Needs,
        header: &Header,
        masks: Span<u32>,
        place: u32,
        entry: u32,
    ) -> Self {
        let entry = Entry(if place < header.total() { entry } else { args.sentinel });
        let point = args.slots.points.at(entry.slot()).get(0);
        let offset = args.offsets.at(entry.image()).get(0);
        let mask = if needs.masks { Mask(masks.at(place).get_once::<false>(0)) } else { Mask::PLAIN };
        Self {
            slot: entry.slot(),
            position: vector(|axis| point[axis] + offset[axis]),
            charge: point[3],
            mixing: if needs.mixing { M::of_entry(args, entry.slot()) } else { M::Atom::default() },
            mask: if place < header.masked { mask } else { Mask::PLAIN },
        }
    }
}

/// A cluster, and the forces that this thread has found it to exert.
pub struct Members<M: Mixing> {
    first_slot: u32,
    points: [Point; MEMBERS],
    mixing: [M::Atom; MEMBERS],
    pub forces: [Vector<f32>; MEMBERS],
}

impl<M: Mixing> Members<M> {
    #[inline(always)]
    pub fn load(args: &ForceArgs, cluster: u32) -> Self {
        let first_slot = cluster * CLUSTER;
        let mut points = [[0.0; 4]; MEMBERS];
        let mut mixing = [M::Atom::default(); MEMBERS];
        unroll!(for member in 0..MEMBERS {
            points[member] = args.slots.points.skip(first_slot).get(member as u32);
            mixing[member] = M::of_member(args, first_slot + member as u32);
        });
        Self { first_slot, points, mixing, forces: [[0.0; 3]; MEMBERS] }
    }

    #[inline(always)]
    pub fn charge(&self, member: usize) -> f32 {
        self.points[member][3]
    }

    /// The vector from a member to `other`, and the two as a pair under the mask.
    #[inline(always)]
    pub fn pair(
        &self,
        args: &ForceArgs,
        member: usize,
        other: &Neighbour<M>,
        dispersive: bool,
    ) -> (Vector<f32>, Pair<f32>) {
        let separation = difference(other.position, position_of(self.points[member]));
        let strength = if dispersive { Some(M::mix(args, self.mixing[member], other.mixing)) } else { None };
        let mut pair = Pair::new(separation, self.charge(member) * other.charge, strength);
        // Two selects do for cutoff, exclusion and self-pair. Under a plain mask they compile to nothing.
        pair.direct_squared = if other.mask.includes(member) { pair.squared } else { f32::INFINITY };
        pair.squared = if other.mask.pairs(member) { pair.squared } else { f32::INFINITY };
        (separation, pair)
    }

    /// As [`pair`](Self::pair), with all that a form of the Lennard-Jones potential needs.
    #[inline(always)]
    pub fn pair_for<L: LennardJones>(
        &self,
        args: &ForceArgs,
        member: usize,
        other: &Neighbour<M>,
        dispersive: bool,
    ) -> (Vector<f32>, Pair<f32>) {
        let (separation, mut pair) = self.pair(args, member, other, dispersive);
        if L::HAS_MESH && dispersive {
            pair.mesh_strength = M::mix_on_mesh(args, self.mixing[member], other.mixing);
        }
        (separation, pair)
    }

    /// Sums the forces over the lanes, and hands them in. Each exchange halves what a lane is left to sum.
    #[inline(always)]
    pub fn hand_in<const SM_90: bool>(mut self, args: &ForceArgs, lanes: u32) {
        let lane = simt::lane();
        unroll!(for round in 0..3 {
            let half = MEMBERS >> (round + 1);
            unroll!(for member in 0..(MEMBERS / 2) {
                if member < half {
                    let low = self.forces[member];
                    let high = self.forces[member + half];
                    let keeps_low = lane & half as u32 == 0;
                    self.forces[member] = vector(|axis| {
                        let kept = select_unpredictable(keeps_low, low[axis], high[axis]);
                        kept + simt::shuffle_xor(
                            select_unpredictable(keeps_low, high[axis], low[axis]),
                            half as u32,
                        )
                    });
                }
            });
        });
        let mut force = self.forces[0];
        unroll!(for round in 0..2 {
            if CLUSTER << round < lanes {
                force = vector(|axis| force[axis] + simt::shuffle_xor(force[axis], CLUSTER << round));
            }
        });
        if lane & (lanes.min(WARP) - 1) < CLUSTER {
            args.sums.add::<SM_90>(self.first_slot + lane % CLUSTER, vector(|axis| 0.0 - force[axis]));
        }
    }
}

impl Members<Tabulated> {
    /// Where a member and `other` are in a table of the pairs of types.
    #[inline(always)]
    pub fn place_in_table(&self, member: usize, other: &Neighbour<Tabulated>) -> u32 {
        self.mixing[member] + other.mixing
    }
}

/// A thread's place in a list. It reads an entry two turns ahead and its atom one turn ahead, so that no turn
/// waits for memory. Past the end it meets the sentinel.
pub struct Walk<M: Mixing, const SM_90: bool> {
    pub header: Header,
    entries: Span<u32>,
    masks: Span<u32>,
    lanes: u32,
    place: u32,
    /// The atom at `place`.
    neighbour: Neighbour<M>,
    /// The entry of the next turn, as read: it may lie past the end.
    later: u32,
}

impl<M: Mixing, const SM_90: bool> Walk<M, SM_90> {
    #[inline(always)]
    pub fn start(args: &ForceArgs, cluster: u32, lanes: u32) -> Self {
        let header = args.lists.headers.get(cluster);
        let place = simt::global_index() & (lanes - 1);
        let entries = args.lists.entries_of(cluster);
        let masks = args.lists.masks_of(cluster);
        let first = entries.get_once::<SM_90>(place);
        let later = entries.get_once::<SM_90>(place + lanes);
        let neighbour = Neighbour::load(args, Needs::ALL, &header, masks, place, first);
        Self { header, entries, masks, lanes, place, neighbour, later }
    }

    /// Gives `meet` the entries up to `end`, and hands in the force that it returns for each.
    ///
    /// Lanes go on until the whole warp is there, so `meet` must suit later entries too. No later call may need more.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn until(
        &mut self,
        args: &ForceArgs,
        end: u32,
        needs: Needs,
        mut meet: impl FnMut(&Neighbour<M>) -> Vector<f32>,
    ) {
        while simt::any(self.place < end) {
            self.place += self.lanes;
            let next = Neighbour::load(args, needs, &self.header, self.masks, self.place, self.later);
            self.later = self.entries.at(self.place + self.lanes).get_once::<SM_90>(0);
            if !needs.masks {
                self.neighbour.mask = Mask::PLAIN;
            }
            args.sums.add::<SM_90>(self.neighbour.slot, meet(&self.neighbour));
            self.neighbour = next;
        }
    }
}
