//! Runs the force loops over the lists, and brings their sums back to the atoms.

use kernels_gpu::molecules::nonbonded::layout::{Entry, Point};
use kernels_gpu::molecules::nonbonded::lennard_jones::Strength;
use kernels_gpu::molecules::nonbonded::sums::{Sums, WORDS};
use kernels_gpu::molecules::nonbonded::term::tally;
use kernels_gpu::molecules::nonbonded::{COLLECT, CollectArgs, ForceArgs};

use super::atoms::Atoms;
use super::cpu;
use super::lists::PairLists;
use super::plan::{Output, Plan};
use super::potential::Potential;
use super::status::Status;
use crate::Result;
use crate::device::{Buffer, Shape};

pub struct Forces {
    pub potential: Potential,
    pub table: Buffer<Strength<f32>>,
    /// By slot, and zero between evaluations. One of these two is empty.
    pub floating: Buffer<[f32; 4]>,
    pub fixed: Buffer<i64>,
    /// Whether the sums that await collection are vectors, and not rows.
    in_vectors: bool,
    /// A row a tally, with a number for each cluster.
    pub tallies: Buffer<f64>,
    totals: Buffer<f64>,
    /// By atom.
    pub results: Buffer<Point>,
}

impl Forces {
    pub fn new(atoms: &Atoms, potential: Potential, deterministic: bool) -> Result<Self> {
        let device = &atoms.device;
        let slots = row_len(atoms);
        let mut forces = Self {
            table: device.upload(&potential.table)?,
            floating: device.buffer(if deterministic { 0 } else { slots })?,
            fixed: device.buffer(if deterministic { slots * WORDS as usize } else { 0 })?,
            tallies: device.buffer(tally::COUNT * atoms.clusters() as usize)?,
            totals: device.buffer(tally::COUNT)?,
            results: device.buffer(atoms.points.len())?,
            potential,
            in_vectors: false,
        };
        forces.floating.zero()?;
        forces.fixed.zero()?;
        Ok(forces)
    }

    pub fn sums(&self, atoms: &Atoms) -> Sums {
        let scale = self.potential.fixed_scale;
        let all = self.floating.span();
        let none = self.floating.first(0);
        let (vectors, floating) = if self.in_vectors { (all, none.cast()) } else { (none, all.cast()) };
        let slots = row_len(atoms) as u64;
        Sums { vectors, floating, fixed: self.fixed.span(), slots, scale, inverse_scale: scale.recip() }
    }

    /// Adds every listed pair's force to the sums. The lists must be whole, and the plan one for `output`.
    pub fn add(&mut self, atoms: &Atoms, lists: &PairLists, output: Output, plan: &Plan) -> Result<()> {
        let (kernel, lanes, threads) = match *plan {
            Plan::Kernel { kernel, lanes, threads } => (kernel, lanes, threads),
            Plan::Cpu { chunk } => {
                cpu::add_forces(self, atoms, lists, output, chunk as usize);
                return Ok(());
            }
        };
        self.in_vectors = plan.needs_sm_90();
        let args = self.args(atoms, lists, lanes);
        // SAFETY: exactly `lanes` threads a cluster. Entries name slots and images that exist, the rows have room
        // to be read ahead, and all sums are atomic.
        unsafe { atoms.device.launch(kernel, Shape::covering(atoms.clusters() * lanes, threads), args) }
    }

    /// For a kernel with so many threads for each cluster.
    pub fn args(&self, atoms: &Atoms, lists: &PairLists, lanes: u32) -> ForceArgs {
        ForceArgs {
            lists: lists.for_forces(),
            slots: atoms.slots(),
            offsets: lists.offsets.span(),
            table: self.table.span(),
            sums: self.sums(atoms),
            tallies: self.tallies.span(),
            constants: self.potential.constants,
            type_count: self.potential.type_count as u32,
            lanes,
            lane_bits: lanes.ilog2(),
            sentinel: Entry::new(atoms.atom_of.len() as u32, 0).0,
            padding: 0,
        }
    }

    /// Moves the sums to `results`, and notes in `status` if one is suspect.
    pub fn collect(&mut self, atoms: &Atoms, output: Output, status: &Status) -> Result<()> {
        let args = CollectArgs {
            sums: self.sums(atoms),
            atom_of: atoms.atom_of.span(),
            forces: self.results.span(),
            status: status.span(),
            limit: if output == Output::Forces { self.potential.suspect_force } else { f32::INFINITY },
            padding: 0,
        };
        // SAFETY: a thread a slot, and no two slots hold one atom.
        unsafe { atoms.device.launch(&COLLECT, atoms.every_slot(), args) }
    }

    /// The sum of each tally, from the last evaluation that had them.
    pub fn totals(&mut self, atoms: &Atoms) -> Result<Vec<f64>> {
        atoms.device.sum_rows(&self.tallies, &mut self.totals, 0..tally::COUNT)?;
        self.totals.read(tally::COUNT)
    }
}

/// The slots and the sentinel, and enough more that each row starts a cache line.
fn row_len(atoms: &Atoms) -> usize {
    atoms.slot_points.len().next_multiple_of(32)
}
