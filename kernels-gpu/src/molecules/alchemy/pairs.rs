//! The short-range forces of perturbed atoms.

use bytemuck::{Pod, Zeroable};

use super::THREADS;
use super::lambdas::{Component, LambdaPath};
use super::search::EXCLUDED;
use super::soft_core::{Parameters, Part, PerturbedPotential};
use crate::molecules::energy_groups::{self, first_total};
use crate::molecules::global_state::StepContext;
use crate::molecules::nonbonded::layout::Cell;
use crate::molecules::nonbonded::lennard_jones::Strength;
use crate::molecules::nonbonded::term::tally::VIRIAL_AXES;
use crate::molecules::places::Places;
use crate::molecules::virial::VIRIALS;
use crate::simt::{self, Kernel, Span, WARP};
use crate::vector::{difference, dot, scaled};
use crate::{kernel, unroll};

/// After the virial come the electrostatic and the Lennard-Jones energy.
pub const ENERGIES: usize = VIRIALS;
/// Then their derivatives by lambda.
pub const SLOPES: usize = ENERGIES + 2;
/// Then the whole energy for each row of blocks.
pub const BY_STATE: usize = SLOPES + 2;

/// Adds the forces.
pub static FORCES: Kernel<PairArgs> =
    kernel!(alchemy_pairs, max_threads = THREADS, pairs::<false> => PairArgs);
/// Adds the forces and fills the tallies. Each further row of blocks has only the energy of a foreign state.
pub static OBSERVE: Kernel<PairArgs> =
    kernel!(alchemy_observe_pairs, max_threads = THREADS, pairs::<true> => PairArgs);

/// An atom in both states.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct AtomStates {
    /// Its charges, times the root of Coulomb's constant.
    pub charges: [f32; 2],
    /// Its Lennard-Jones types.
    pub types: [u32; 2],
}

/// A list for each perturbed atom, in rows of equal length. Every pair is in one list only.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PerturbedLists {
    /// By list: its atom.
    pub atoms: Span<u32>,
    /// By list.
    pub lengths: Span<u32>,
    /// Each a slot and its atom, which may be marked as [`EXCLUDED`].
    pub entries: Span<[u32; 2]>,
    /// The length of a row.
    pub room: u64,
}

impl PerturbedLists {
    #[inline(always)]
    pub(super) fn entries_of(&self, list: u32) -> Span<[u32; 2]> {
        self.entries.skip_rows(list, self.room as u32)
    }
}

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PairArgs {
    /// The step.
    pub context: StepContext,
    /// Its lambdas.
    pub path: LambdaPath,
    /// The atoms.
    pub places: Places,
    /// By atom.
    pub states: Span<AtomStates>,
    /// By pair of types.
    pub table: Span<Strength<f32>>,
    /// The pairs.
    pub lists: PerturbedLists,
    /// A row for each total, with a number for each warp, or for each block of one thread.
    pub tallies: Span<f64>,
    /// By atom: its energy group. Empty unless energies are summed by those.
    pub groups: Span<u32>,
    /// Takes those sums.
    pub bins: Span<f64>,
    /// The potential.
    pub potential: PerturbedPotential,
    /// The length of a row of the table.
    pub type_count: u32,
    /// Two to this power of threads share a list: whole warps, or on the `cpu` device one thread.
    pub lane_bits: u32,
}

impl PairArgs {
    /// The electrostatic and the Lennard-Jones part of an entry. `share` is a half for an atom with itself.
    #[inline(always)]
    fn parts(
        &self,
        atoms: [AtomStates; 2],
        squared: f32,
        is_excluded: bool,
        share: f32,
        lambdas: [f32; 2],
    ) -> [Part; 2] {
        let states = [0, 1].map(|state| Parameters {
            charges: share * atoms[0].charges[state] * atoms[1].charges[state],
            strength: self.table.get(atoms[0].types[state] * self.type_count + atoms[1].types[state]),
        });
        let mut parts = if is_excluded {
            [Part::default(); 2]
        } else {
            self.potential.included(squared, states, lambdas)
        };
        if is_excluded || self.potential.constants.coulomb.beta != 0.0 {
            let [energy, repulsion] = self.potential.excluded(squared);
            unroll!(for state in 0..2 {
                let charges = states[state].charges;
                let part = Part { energy: charges * energy, repulsion: charges * repulsion, slope: 0.0 };
                parts[0].add_state(state, lambdas[0], part);
            });
        }
        parts
    }
}

#[inline(always)]
fn pairs<const OBSERVE: bool>(args: PairArgs) {
    let PairArgs { places, lists, .. } = &args;
    let list = simt::global_index() >> args.lane_bits;
    let state_row = simt::block_index()[1];
    let is_present = !OBSERVE || state_row == 0;
    let lambdas = [
        args.path.of_row(&args.context, Component::Coulomb as u32),
        args.path.of_row(&args.context, Component::VanDerWaals as u32),
    ];
    let cell = Cell::load(places.cell);
    let atom = lists.atoms.get(list);
    let own_slot = places.slot_of.get(atom);
    let own_states = args.states.get(atom);
    let point = places.points.get(own_slot);
    let length = lists.lengths.get(list);
    let mut own_force = [0.0; 3];
    let mut sums = [0.0; BY_STATE];
    let mut place = simt::global_index() & ((1 << args.lane_bits) - 1);
    while place < length {
        let [slot, marked] = lists.entries_of(list).get(place);
        let other = marked & !EXCLUDED;
        let states = args.states.get(other);
        let separation = cell.separation(point, places.points.get(slot));
        let squared = dot(separation, separation);
        let is_excluded = marked != other;
        if is_excluded || squared < args.potential.constants.cutoff_squared {
            let share = if other == atom { 0.5 } else { 1.0 };
            let parts = args.parts([own_states, states], squared, is_excluded, share, lambdas);
            let force = scaled(parts[0].repulsion + parts[1].repulsion, separation);
            if is_present {
                places.sums.add_in_any_layout(slot, force);
                own_force = difference(own_force, force);
            }
            if OBSERVE {
                unroll!(for element in 0..VIRIALS {
                    let [row, column] = VIRIAL_AXES[element];
                    sums[element] += f64::from(-0.5 * separation[row] * force[column]);
                });
                unroll!(for kind in 0..2 {
                    sums[ENERGIES + kind] += f64::from(parts[kind].energy);
                    sums[SLOPES + kind] += f64::from(parts[kind].slope);
                });
                if is_present && !args.groups.is_empty() {
                    let total = first_total(args.groups.get(atom), args.groups.get(other));
                    energy_groups::add(args.bins, total, [parts[0].energy, parts[1].energy]);
                }
            }
        }
        place += 1 << args.lane_bits;
    }
    let lanes = simt::block_size().min(WARP);
    if lanes == WARP {
        unroll!(for bit in 0..5 {
            unroll!(for axis in 0..3 {
                own_force[axis] += simt::shuffle_xor(own_force[axis], 1 << bit);
            });
        });
    }
    if is_present && simt::lane() == 0 {
        places.sums.add_in_any_layout(own_slot, own_force);
    }
    if OBSERVE {
        let columns = simt::grid_size()[0] * simt::block_size() / lanes;
        let tally = |row: u32, value: f64| {
            let sum = if lanes == WARP { simt::sum_over_warp(value) } else { value };
            if simt::lane() == 0 {
                args.tallies.set(row * columns + simt::global_index() / lanes, sum);
            }
        };
        tally(BY_STATE as u32 + state_row, sums[ENERGIES] + sums[ENERGIES + 1]);
        if is_present {
            unroll!(for row in 0..BY_STATE {
                tally(row as u32, sums[row]);
            });
        }
    }
}
