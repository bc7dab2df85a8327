//! `energygrps`: the pair energies between each two groups. It adds no force, and works only in steps that report.

use std::sync::Arc;

use kernels_gpu::molecules::energy_groups::{
    BINS, EMPTY, EmptyArgs, KINDS, LISTS, ListArgs, PAIRS, PairArgs, THREADS, first_total,
};
use kernels_gpu::simt::WARP;

use super::ENERGY;
use super::listed::rows_of;
use super::term::{Energies, ForceStep, ForceTerm, Launches, OptionalTerm, Registration, Setup};
use crate::device::{Buffer, DeviceKind, Shape, Span};
use crate::molecules::system::topology::InteractionKind::{ChargedPair, NonbondedPair, Pair};
use crate::molecules::system::topology::Topology;
use crate::{Device, Result};

const NAMES: [&str; KINDS as usize] = ["Coul-SR", "LJ-SR", "Coul-14", "LJ-14"];

/// Where the energies of 1-4 pairs start among those.
pub const ONE_FOUR: u32 = 2;

pub const TERM: Registration = Registration { feature: None, new };

struct EnergyGroups {
    sums: GroupSums,
    /// How many of each pair's energies are reported.
    kinds: usize,
    pairs: Buffer<[u32; 4]>,
    values: Buffer<[f32; 4]>,
    /// By total: the energy of atoms with themselves.
    self_energies: Vec<f64>,
}

/// Where a term's kernels add up energies by pair of groups. It is empty unless the system has several.
pub struct GroupSums {
    device: Device,
    names: Vec<Arc<str>>,
    by_atom: Buffer<u32>,
    bins: Buffer<f64>,
}

fn groups_by_atom(topology: &Topology) -> Vec<u32> {
    (0..topology.atoms().count())
        .map(|atom| topology.groups.energy.group_of(atom).unwrap_or(0) as u32)
        .collect()
}

impl GroupSums {
    pub fn new(device: &Device, topology: &Topology) -> Result<Self> {
        let names =
            Some(topology.groups.energy.names.clone()).filter(|names| names.len() > 1).unwrap_or_default();
        Ok(Self {
            device: device.clone(),
            by_atom: device.upload(&if names.is_empty() { Vec::new() } else { groups_by_atom(topology) })?,
            bins: device.upload(&vec![0.0; (first_total(0, names.len() as u32) * BINS) as usize])?,
            names,
        })
    }

    pub fn total_count(&self) -> usize {
        self.bins.len() / BINS as usize
    }

    pub fn by_atom(&self) -> Span<u32> {
        self.by_atom.span()
    }

    pub fn bins(&self) -> Span<f64> {
        self.bins.span()
    }

    /// Queues the move of the sums to the start of `totals`.
    ///
    /// # Safety
    /// `totals` must come from a live buffer of this device that nothing else is using.
    pub unsafe fn empty_into(&self, totals: Span<f64>) -> Result<()> {
        let count = self.total_count() as u32;
        let args = EmptyArgs { bins: self.bins(), totals: totals.first(count) };
        // SAFETY: the caller's promise, and a thread a total.
        unsafe { self.device.launch(&EMPTY, Shape::covering(count, THREADS), args) }
    }

    /// The first so many `kinds` of each pair of groups, by name, with their places among the totals.
    fn places(&self, kinds: usize) -> Vec<(String, usize)> {
        let mut places = Vec::new();
        for (a, first) in (0..).zip(&self.names) {
            for (b, second) in (0..).zip(&self.names).skip(a as usize) {
                let names = NAMES[..kinds].iter().map(|kind| term_name(kind, first, second));
                places.extend(names.zip(first_total(a, b) as usize..));
            }
        }
        places
    }

    /// Adds such totals to those that have been reported.
    pub fn add_to_observables(&self, totals: &[f64], energies: &mut Energies) {
        for (name, total) in self.places(NAMES.len()) {
            energies.add_to_observable(&name, totals[total]);
        }
    }
}

/// GROMACS's name for one kind of energy between two groups.
pub fn term_name(kind: &str, first: &str, second: &str) -> String {
    format!("{kind}:{first}-{second}")
}

fn new(setup: &Setup) -> Result<OptionalTerm> {
    let &Setup { device, unperturbed: system, nonbonded, flexible_exclusions, .. } = setup;
    let topology = system.topology;
    let force_field = &topology.force_field;
    let groups = &topology.groups.energy;
    if groups.names.len() < 2 {
        return Ok(None);
    }
    let by_atom = groups_by_atom(topology);
    let types = Vec::from_iter(topology.atoms().map(|atom| atom.type_index));
    let total_of = |a: u32, b: u32| first_total(by_atom[a as usize], by_atom[b as usize]);

    let mut self_energies = vec![0.0; first_total(0, groups.names.len() as u32) as usize];
    for (atom, &atom_type) in (0..).zip(&types) {
        let totals = &mut self_energies[total_of(atom, atom) as usize..];
        totals
            .iter_mut()
            .zip(nonbonded.self_energies_of(atom as usize, atom_type))
            .for_each(|(total, own)| *total += own);
    }

    let mut pairs = Vec::new();
    let mut values = Vec::new();
    for (first, list) in
        topology.all_lists().filter(|(_, list)| matches!(list.kind(), Pair | ChargedPair | NonbondedPair))
    {
        let kind = if list.kind() == NonbondedPair { 0 } else { ONE_FOUR };
        for (parameters, atoms) in list.iter() {
            let [a, b] = [first + atoms[0], first + atoms[1]];
            pairs.push([a, b, total_of(a, b) + kind, 0]);
            values.extend(rows_of(system, &force_field.types[parameters])?);
        }
    }
    if let Some(exclusions) = flexible_exclusions {
        let mesh = system.pairs.dispersion_mesh.map(|mesh| (mesh, mesh.table(force_field)));
        for [a, b] in exclusions.all(topology) {
            let place = types[a as usize] as usize * force_field.atom_type_count + types[b as usize] as usize;
            let [strength, beta_squared] = mesh
                .as_ref()
                .map_or([0.0; 2], |(mesh, table)| [mesh.strength(table[place]), mesh.beta.powi(2) as f32]);
            pairs.push([a, b, total_of(a, b), 1]);
            values.push([exclusions.beta as f32, strength, beta_squared, 0.0]);
        }
    }
    Ok(Some(Box::new(EnergyGroups {
        sums: GroupSums::new(device, topology)?,
        kinds: if setup.system.topology.has(Pair) || topology.has(ChargedPair) { KINDS } else { ONE_FOUR }
            as usize,
        pairs: device.upload(&pairs)?,
        values: device.upload(&values)?,
        self_energies,
    })))
}

impl ForceTerm for EnergyGroups {
    fn name(&self) -> &'static str {
        "energy-groups"
    }

    /// It walks the pair lists, which the step may prune.
    fn launches(&self) -> Launches {
        Launches::InOrder
    }

    fn total_count(&self) -> usize {
        self.self_energies.len()
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let Some(totals) = step.totals.filter(|_| step.is_reported) else { return Ok(()) };
        let device = &self.sums.device;
        let bins = self.sums.bins();
        let lanes = if device.info().kind == DeviceKind::Cpu { WARP / 4 } else { WARP };
        let (pairs, forms) = step.nonbonded.walk_with(lanes);
        let of_lists =
            ListArgs { pairs, atom_of: step.nonbonded.atom_of(), groups: self.sums.by_atom(), bins, forms };
        let of_pairs =
            PairArgs { places: step.places(), pairs: self.pairs.span(), values: self.values.span(), bins };
        let covering = |items: u64| Shape::covering(items as u32, THREADS);
        // SAFETY: the caller's promise, and exactly `lanes` threads a cluster. The bins are added to atomically.
        unsafe {
            device.launch(&LISTS, covering(pairs.lists.headers.len() * u64::from(lanes)), of_lists)?;
            device.launch(&PAIRS, covering(of_pairs.pairs.len()), of_pairs)?;
            self.sums.empty_into(totals)
        }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        for (name, total) in self.sums.places(self.kinds) {
            energies.observe(name, ENERGY, totals[total] + self.self_energies[total], None);
        }
    }
}
