//! The pair energies between groups of atoms. They are found apart from the forces, which so pay nothing for them.

use bytemuck::{Pod, Zeroable};

use super::listed::bond;
use super::nonbonded::coulomb::{CoulombEnergy, Ewald, ReactionField};
use super::nonbonded::layout::{CLUSTER, Cell, Entry, Mask, position_of};
use super::nonbonded::lennard_jones::{ForceSwitch, LennardJones, PotentialSwitch, Truncated};
use super::nonbonded::term::Distance;
use super::nonbonded::{ForceArgs, mesh_dispersion};
use super::places::Places;
use crate::real::Real;
use crate::simt::{self, Kernel, Span};
use crate::vector::{difference, dot, sum};
use crate::{kernel, unroll};

/// The block of every kernel here.
pub const THREADS: u32 = 128;

/// The energies of a pair of groups: electrostatic and Lennard-Jones at short range, and then those of 1-4 pairs.
pub const KINDS: u32 = 4;

/// Each sum has so many bins, so that threads seldom meet at one.
pub const BINS: u32 = 32;

/// Adds up the pair lists, with any power of two of threads for each cluster.
pub static LISTS: Kernel<ListArgs> = kernel!(energy_groups_lists, max_threads = THREADS, lists => ListArgs);
/// Adds up listed pairs, with a thread for each.
pub static PAIRS: Kernel<PairArgs> = kernel!(energy_groups_pairs, max_threads = THREADS, pairs => PairArgs);
/// Moves the bins into the totals, with a thread for each total.
pub static EMPTY: Kernel<EmptyArgs> = kernel!(energy_groups_empty, max_threads = THREADS, empty => EmptyArgs);

/// The first total of the pair of two groups, in either order.
#[inline(always)]
pub fn first_total(a: u32, b: u32) -> u32 {
    let higher = a.max(b);
    KINDS * (higher * (higher + 1) / 2 + a.min(b))
}

/// Adds to two totals in a row. Each part is rounded to 2^-20, so sums below 2^33 are exact, and the same in any order.
#[inline(always)]
pub(super) fn add(bins: Span<f64>, total: u32, energies: [f32; 2]) {
    const ROUNDER: f64 = (3_u64 << 31) as f64;
    unroll!(for kind in 0..2 {
        if energies[kind] != 0.0 {
            let bin = (total + kind as u32) * BINS + simt::global_index() % BINS;
            bins.add(bin, f64::from(energies[kind]) + ROUNDER - ROUNDER);
        }
    });
}

/// The arguments of [`LISTS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ListArgs {
    /// The lists and the potential.
    pub pairs: ForceArgs,
    /// By slot: its atom, if it has one.
    pub atom_of: Span<u32>,
    /// By atom.
    pub groups: Span<u32>,
    /// By total.
    pub bins: Span<f64>,
    /// The forms of the potential, as they index [`OBSERVERS`](super::nonbonded::OBSERVERS).
    pub forms: [u32; 2],
}

impl ListArgs {
    /// The electrostatic and the Lennard-Jones energy of two slots within the cutoff.
    #[inline(always)]
    fn energies(&self, slots: [u32; 2], charges: f32, squared: f32, is_included: bool) -> [f32; 2] {
        let ForceArgs { constants, table, type_count, .. } = &self.pairs;
        let inverse = if is_included { squared.rsqrt() } else { 0.0 };
        let included = if is_included { 1.0 } else { 0.0 };
        let r = Distance { squared, inverse, inverse_squared: inverse * inverse };
        let potential = match self.forms[0] {
            0 => ReactionField::energy(&constants.coulomb, &r, included),
            _ => Ewald::energy(&constants.coulomb, &r, included),
        };
        let constants = &constants.lennard_jones;
        let types = self.pairs.slots.types;
        let place = types.get(slots[0]) * type_count + types.get(slots[1]);
        let strength = table.get(place);
        let mut lennard_jones = 0.0;
        if is_included && squared < constants.cutoff_squared && (strength[0] != 0.0 || strength[1] != 0.0) {
            lennard_jones = match self.forms[1] {
                1 => <ForceSwitch>::energy(constants, &r, strength),
                2 => PotentialSwitch::energy(constants, &r, strength),
                _ => Truncated::energy(constants, &r, strength),
            };
        }
        if self.forms[1] == 3 {
            let [mesh_strength, _] = table.get(type_count * type_count + place);
            lennard_jones += mesh_strength * mesh_dispersion::energy(constants, squared, included);
        }
        [if charges == 0.0 { 0.0 } else { charges * potential }, lennard_jones]
    }
}

/// Pairs that follow each other mostly have the same groups, so a thread hands in its sums only when those change.
#[inline(always)]
fn lists(args: ListArgs) {
    let ForceArgs { lists, slots, offsets, constants, lane_bits, .. } = &args.pairs;
    let cluster = simt::global_index() >> lane_bits;
    let header = lists.headers.get(cluster);
    let group_of = |slot: u32| args.groups.get(args.atom_of.get(slot));
    let mut total = 0;
    let mut sums = [0.0; 2];
    let mut place = simt::global_index() & ((1 << lane_bits) - 1);
    while place < header.total() {
        let entry = Entry(lists.entries_of(cluster).get(place));
        let mask = if place < header.masked { Mask(lists.masks_of(cluster).get(place)) } else { Mask::PLAIN };
        let other = slots.points.get(entry.slot());
        let image = sum(position_of(other), position_of(offsets.get(entry.image())));
        for member in 0..CLUSTER {
            let slot = cluster * CLUSTER + member;
            let point = slots.points.get(slot);
            let separation = difference(image, position_of(point));
            let squared = dot(separation, separation);
            if mask.pairs(member as usize) && squared < constants.cutoff_squared {
                let own_total = first_total(group_of(slot), group_of(entry.slot()));
                if own_total != total {
                    add(args.bins, total, sums);
                    total = own_total;
                    sums = [0.0; 2];
                }
                let is_included = mask.includes(member as usize);
                let energies = args.energies([slot, entry.slot()], point[3] * other[3], squared, is_included);
                sums = [sums[0] + energies[0], sums[1] + energies[1]];
            }
        }
        place += 1 << lane_bits;
    }
    add(args.bins, total, sums);
}

/// The arguments of [`PAIRS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PairArgs {
    /// The atoms.
    pub places: Places,
    /// By pair: its atoms, its electrostatic total, and whether it is an exclusion from the meshes.
    pub pairs: Span<[u32; 4]>,
    /// By pair: its row of a listed pair, or for an exclusion Ewald's beta, the mesh strength and the square of its beta.
    pub values: Span<[f32; 4]>,
    /// By total.
    pub bins: Span<f64>,
}

#[inline(always)]
fn pairs(PairArgs { places, pairs, values, bins }: PairArgs) {
    let index = simt::global_index();
    if u64::from(index) >= pairs.len() {
        return;
    }
    let [first, second, total, is_exclusion] = pairs.get(index);
    let [a, b, c, d] = values.get(index);
    let [from, to] = [first, second].map(|atom| places.points.get(places.slot_of.get(atom)));
    let link = Cell::load(places.cell).separation(from, to);
    let charges = from[3] * to[3];
    let energies = if is_exclusion != 0 {
        let squared = dot(link, link);
        [charges * Ewald::exclusion(a, squared)[0], b * mesh_dispersion::exclusion(c, squared)[0]]
    } else {
        let (term, coulomb) = bond::pair([link], a, b, c * charges + d);
        [coulomb, term.energy]
    };
    add(bins, total, energies);
}

/// The arguments of [`EMPTY`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct EmptyArgs {
    /// By total. They are left as zeros.
    pub bins: Span<f64>,
    /// Takes their sums.
    pub totals: Span<f64>,
}

#[inline(always)]
fn empty(EmptyArgs { bins, totals }: EmptyArgs) {
    let total = simt::global_index();
    if u64::from(total) < totals.len() {
        let mut sum = 0.0;
        for bin in total * BINS..(total + 1) * BINS {
            sum += bins.get(bin);
            bins.set(bin, 0.0);
        }
        totals.set(total, sum);
    }
}
