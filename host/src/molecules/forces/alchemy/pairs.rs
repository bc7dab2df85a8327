//! The short-range forces of perturbed atoms as a term, with lists of its own.

use bytemuck::Zeroable;
use kernels_gpu::molecules::alchemy::THREADS;
use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::alchemy::pairs::{
    AtomStates, BY_STATE, ENERGIES, FORCES, OBSERVE, PairArgs, PerturbedLists, SLOPES,
};
use kernels_gpu::molecules::alchemy::search::{SEARCH, SERIAL_SEARCH, SearchArgs};
use kernels_gpu::molecules::alchemy::soft_core::PerturbedPotential;
use kernels_gpu::molecules::nonbonded::lennard_jones::Strength;
use kernels_gpu::simt::WARP;

use super::charges_of;
use crate::device::{Buffer, DeviceKind, Shape, Span};
use crate::error::require;
use crate::molecules::forces::energy_groups::GroupSums;
use crate::molecules::forces::nonbonded::pair_constants;
use crate::molecules::forces::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::molecules::system::pair_settings::Modifier;
use crate::molecules::system::topology::PairTable;
use crate::{Device, Result};

/// So many threads in all hide the latency of a few lists.
const THREADS_TO_FILL: u32 = 1 << 15;
const MOST_LANES: u32 = 512;

pub const TERM: Registration = Registration { feature: None, new };

struct PerturbedPairs {
    device: Device,
    potential: PerturbedPotential,
    states: Buffer<AtomStates>,
    is_perturbed: Buffer<u32>,
    table: Buffer<Strength<f32>>,
    type_count: u32,
    /// By list.
    atoms: Buffer<u32>,
    lengths: Buffer<u32>,
    entries: Buffer<[u32; 2]>,
    exclusion_starts: Buffer<u32>,
    exclusions: Buffer<u32>,
    lanes: u32,
    shape: Shape,
    /// The step's own state, and the foreign ones.
    state_count: usize,
    tallies: Buffer<f64>,
    groups: GroupSums,
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let topology = system.topology;
    let Some(alchemy) = system.alchemy.as_ref().filter(|_| system.has_perturbed_atoms()) else {
        return Ok(None);
    };
    let PairTable::LennardJones { c6, c12 } = &topology.force_field.pair_table else { return Ok(None) };
    let is_perturbed = Vec::from_iter(topology.atoms().map(|atom| u32::from(atom.perturbed)));
    let atoms =
        Vec::from_iter((0..is_perturbed.len() as u32).filter(|&atom| is_perturbed[atom as usize] != 0));
    let mut excluded = Vec::from_iter(atoms.iter().map(|&atom| [atom, atom]));
    excluded.extend(topology.exclusions().filter_map(|[lower, upper]| {
        [[lower, upper], [upper, lower]].into_iter().find(|pair| is_perturbed[pair[0] as usize] != 0)
    }));
    excluded.sort_unstable();
    let start_of = |atom: u32| excluded.partition_point(|pair| pair[0] < atom) as u32;
    let exclusion_starts = Vec::from_iter(atoms.iter().copied().chain([u32::MAX]).map(start_of));

    let mut constants = pair_constants(&system.pairs);
    if !alchemy.switches_force {
        constants.lennard_jones.quadratic = [0.0; 2];
        constants.lennard_jones.cubic = [0.0; 2];
    }
    let switches_potential = matches!(system.pairs.modifier, Modifier::PotentialSwitch { .. }).into();
    let states = topology
        .atoms()
        .zip(charges_of(system))
        .map(|(atom, charges)| AtomStates { charges, types: atom.states().map(|state| state.type_index) });
    let lists = atoms.len() as u32;
    let is_serial = device.info().kind == DeviceKind::Cpu;
    let lanes =
        if is_serial { 1 } else { (THREADS_TO_FILL / lists).next_power_of_two().clamp(WARP, MOST_LANES) };
    let state_count = 1 + alchemy.foreign.len();
    Ok(Some(Box::new(PerturbedPairs {
        device: device.clone(),
        potential: PerturbedPotential {
            constants,
            soft_core: alchemy.soft_core,
            switches_potential,
            padding: 0,
        },
        states: device.upload(&Vec::from_iter(states))?,
        is_perturbed: device.upload(&is_perturbed)?,
        table: device.upload(&Vec::from_iter(
            c6.iter().zip(c12).map(|(c6, c12)| [(-6.0 * c6) as f32, (12.0 * c12) as f32]),
        ))?,
        type_count: topology.force_field.atom_type_count as u32,
        atoms: device.upload(&atoms)?,
        lengths: device.buffer(atoms.len())?,
        entries: device.buffer(0)?,
        exclusion_starts: device.upload(&exclusion_starts)?,
        exclusions: device.upload(&Vec::from_iter(excluded.iter().map(|pair| pair[1])))?,
        lanes,
        shape: Shape::covering(lists * lanes, lanes.min(THREADS)),
        state_count,
        tallies: device.buffer((BY_STATE + state_count) * (lists * lanes.div_ceil(WARP)) as usize)?,
        groups: GroupSums::new(device, topology)?,
    })))
}

impl PerturbedPairs {
    fn lists(&self) -> PerturbedLists {
        let room = (self.entries.len() / self.atoms.len()) as u64;
        PerturbedLists {
            atoms: self.atoms.span(),
            lengths: self.lengths.span(),
            entries: self.entries.span(),
            room,
        }
    }

    fn rows(&self) -> usize {
        BY_STATE + self.state_count
    }
}

impl ForceTerm for PerturbedPairs {
    fn name(&self) -> &'static str {
        "alchemy-pairs"
    }

    fn total_count(&self) -> usize {
        self.rows() + self.groups.total_count()
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn follow_search(&mut self, step: &ForceStep) -> Result<bool> {
        let kernel = if self.lanes == 1 { &SERIAL_SEARCH } else { &SEARCH };
        let count = self.atoms.len();
        let mut has_grown = false;
        loop {
            let args = SearchArgs {
                places: step.places(),
                atom_of: step.nonbonded.atom_of(),
                is_perturbed: self.is_perturbed.span(),
                exclusion_starts: self.exclusion_starts.span(),
                exclusions: self.exclusions.span(),
                lists: self.lists(),
                radius_squared: step.nonbonded.search_radius().powi(2),
            };
            // SAFETY: a block a list, just after the sort. Each writes its own row, and only inside it.
            unsafe { self.device.launch(kernel, Shape::row(count as u32, kernel.max_threads), args) }?;
            let longest = self.lengths.read(count)?.into_iter().max().unwrap_or(0) as usize;
            if longest as u64 <= args.lists.room {
                return Ok(has_grown);
            }
            let room = (longest + longest / 4).next_multiple_of(WARP as usize);
            require!(
                room < (u32::MAX / 8) as usize,
                "a perturbed atom has {longest} neighbours: do they overlap?"
            );
            has_grown |= self.entries.reserve(count * room)?;
        }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = PairArgs {
            context: step.context,
            path: step.path,
            places: step.places(),
            states: self.states.span(),
            table: self.table.span(),
            lists: self.lists(),
            tallies: self.tallies.span(),
            groups: if step.is_reported { self.groups.by_atom() } else { Span::zeroed() },
            bins: self.groups.bins(),
            potential: self.potential,
            type_count: self.type_count,
            lane_bits: self.lanes.ilog2(),
        };
        // SAFETY: the caller's promise, and exactly `lanes` threads a list. Sums are atomic, and each warp has its tallies.
        unsafe {
            let Some(totals) = step.totals else { return self.device.launch(&FORCES, self.shape, args) };
            let states = if step.is_reported { self.state_count } else { 1 };
            self.device.launch(&OBSERVE, self.shape.with_rows(states as u32), args)?;
            self.device.sum_rows_to(&self.tallies, self.rows(), totals)?;
            self.groups.empty_into(totals.skip(self.rows() as u32))
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::Electrostatic, "Coulomb (SR)", totals[ENERGIES]);
        energies.add(EnergyKind::VanDerWaals, "LJ (SR)", totals[ENERGIES + 1]);
        self.groups.add_to_observables(&totals[self.rows()..], energies);
        let report = energies.alchemical();
        report.add_slope(Component::Coulomb as usize, totals[SLOPES]);
        report.add_slope(Component::VanDerWaals as usize, totals[SLOPES + 1]);
        report.add_states(&totals[BY_STATE..self.rows()]);
    }
}
