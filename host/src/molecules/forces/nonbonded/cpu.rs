//! The force loop of the `cpu` device: the kernels' lists and pair terms, with a cluster across eight SIMD lanes.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, Simd, dispatch};
use kernels_gpu::molecules::nonbonded::coulomb::{
    Coulomb, CoulombEnergy, Ewald, QuickEwald, ReactionField, Uncharged,
};
use kernels_gpu::molecules::nonbonded::layout::{CLUSTER, Entry, Header, Lists, Mask, Point};
use kernels_gpu::molecules::nonbonded::lennard_jones::{
    ForceSwitch, LennardJones, PotentialSwitch, Truncated,
};
use kernels_gpu::molecules::nonbonded::mesh_dispersion::BesideMesh;
use kernels_gpu::molecules::nonbonded::sums::to_fixed;
use kernels_gpu::molecules::nonbonded::term::{Constants, Pair, tally};
use kernels_gpu::real::Cuttable;
use kernels_gpu::vector::{Vector, difference, scale_add, vector};
use rayon::prelude::*;

use super::atoms::Atoms;
use super::forces::Forces;
use super::lists::PairLists;
use super::plan::Output;
use super::potential::{CoulombForm, LennardJonesForm, Potential};
use crate::device::lanes::Eight;

pub const MEMBERS: usize = CLUSTER as usize;

/// Slots whose private sums are handed in together.
const PAGE: usize = 64;

/// Entries whose tallies are summed in `f32`, as many as the kernel has pairs in such a sum.
const TALLY_BATCH: usize = 8;

pub type Tallies<T> = [T; tally::COUNT];

/// What is worked out for eight pairs at a time.
trait Term {
    const HAS_TALLIES: bool;
    const HAS_MESH: bool;

    /// The repulsion over the distance, or zero beyond the cutoff.
    fn force<T: Cuttable>(
        pair: Pair<T>,
        constants: &Constants,
        separation: Vector<T>,
        tallies: &mut Tallies<T>,
    ) -> T;
}

struct ForceAlone<C, L>(C, L);

impl<C: Coulomb, L: LennardJones> Term for ForceAlone<C, L> {
    const HAS_TALLIES: bool = false;
    const HAS_MESH: bool = L::HAS_MESH;

    #[inline(always)]
    fn force<T: Cuttable>(pair: Pair<T>, constants: &Constants, _: Vector<T>, _: &mut Tallies<T>) -> T {
        let squared = pair.squared;
        pair.force::<C, L>(constants).if_below(
            squared,
            squared.like(constants.cutoff_squared),
            squared.like(0.0),
        )
    }
}

struct Observed<C, L>(C, L);

impl<C: CoulombEnergy, L: LennardJones> Term for Observed<C, L> {
    const HAS_TALLIES: bool = true;
    const HAS_MESH: bool = L::HAS_MESH;

    #[inline(always)]
    fn force<T: Cuttable>(
        pair: Pair<T>,
        constants: &Constants,
        separation: Vector<T>,
        tallies: &mut Tallies<T>,
    ) -> T {
        pair.observe::<C, L>(constants, separation, tallies)
    }
}

/// One thread's sums. A chunk of clusters touches few of the pages.
pub struct PrivateSums {
    forces: Vec<Vector<f32>>,
    touched: Vec<bool>,
}

impl PrivateSums {
    fn new(slots: usize) -> Self {
        Self { forces: vec![[0.0; 3]; slots], touched: vec![false; slots.div_ceil(PAGE)] }
    }

    #[inline(always)]
    pub fn add(&mut self, slot: usize, force: Vector<f32>) {
        self.forces[slot] = vector(|axis| self.forces[slot][axis] + force[axis]);
        self.touched[slot / PAGE] = true;
    }

    /// Hands in every sum that may not be zero, and clears it.
    fn drain(&mut self, mut hand_in: impl FnMut(usize, Vector<f32>)) {
        for (page, touched) in self.touched.iter_mut().enumerate().filter(|(_, touched)| **touched) {
            *touched = false;
            for (slot, force) in self.forces.iter_mut().enumerate().skip(page * PAGE).take(PAGE) {
                hand_in(slot, std::mem::take(force));
            }
        }
    }
}

pub struct Scene<'a> {
    pub potential: &'a Potential,
    pub points: &'a [Point],
    pub types: &'a [u32],
    pub offsets: &'a [Point],
    headers: &'a [Header],
    entries: &'a [u32],
    masks: &'a [u32],
    rooms: Lists,
}

/// Adds the forces of some clusters' lists to the sums, and returns each cluster's tallies.
type ChunkTask<'a> = dyn Fn(&Scene, Range<usize>, &mut PrivateSums) -> Vec<Tallies<f64>> + Sync + 'a;

type ChunkLoop<'a> = fn(&Scene<'a>, Range<usize>, &mut PrivateSums) -> Vec<Tallies<f64>>;

/// As the kernels do.
pub fn add_forces(forces: &mut Forces, atoms: &Atoms, lists: &PairLists, output: Output, chunk: usize) {
    add_chunks(forces, atoms, lists, chunk, &|scene, clusters, sums| {
        scene.chunk_loop(output)(scene, clusters, sums)
    });
}

/// Shares the clusters among the threads. In fixed point the result does not depend on which takes which chunk.
pub fn add_chunks(
    forces: &mut Forces,
    atoms: &Atoms,
    lists: &PairLists,
    chunk: usize,
    run_chunk: &ChunkTask,
) {
    let layout = forces.sums(atoms);
    let scene = Scene {
        potential: &forces.potential,
        points: atoms.slot_points.on_host(),
        types: atoms.slot_types.on_host(),
        offsets: lists.offsets.on_host(),
        headers: lists.pruned.headers.on_host(),
        entries: lists.pruned.entries.on_host(),
        masks: lists.masks.on_host(),
        rooms: lists.for_forces(),
    };
    let clusters = scene.headers.len();
    let shared = Mutex::new((
        bytemuck::cast_slice_mut::<_, f32>(forces.floating.on_host_mut()),
        forces.fixed.on_host_mut(),
    ));
    let work = |sums: &mut PrivateSums, first: usize| {
        let tallies = run_chunk(&scene, first..clusters.min(first + chunk), sums);
        let (floating, fixed) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
        sums.drain(|slot, force| {
            let places = (0..).map(|word| layout.index(word, slot as u32) as usize);
            if fixed.is_empty() {
                force.into_iter().zip(places).for_each(|(part, place)| floating[place] += part);
            } else {
                for (word, place) in to_fixed(force, layout.scale).into_iter().zip(places) {
                    fixed[place] = fixed[place].wrapping_add(word);
                }
            }
        });
        tallies
    };
    let firsts = (0..clusters).into_par_iter().step_by(chunk);
    let tallies: Vec<_> =
        firsts.map_init(|| PrivateSums::new(scene.points.len()), work).flatten_iter().collect();
    for (which, row) in forces.tallies.on_host_mut().chunks_mut(clusters).enumerate() {
        row.iter_mut().zip(&tallies).for_each(|(cell, tallies)| *cell = tallies[which]);
    }
}

impl<'a> Scene<'a> {
    /// A cluster's entries, and the masks of the first few.
    #[inline(always)]
    pub fn list(&self, cluster: usize) -> (&[u32], &[u32]) {
        let header = self.headers[cluster];
        (
            &self.entries[cluster * self.rooms.room as usize..][..header.total() as usize],
            &self.masks[cluster * self.rooms.masked_room as usize..][..header.masked as usize],
        )
    }

    fn chunk_loop(&self, output: Output) -> ChunkLoop<'a> {
        match self.potential.lennard_jones {
            LennardJonesForm::Geometric | LennardJonesForm::Table => {
                self.chunk_loop_with::<Truncated>(output)
            }
            LennardJonesForm::ForceSwitch => self.chunk_loop_with::<ForceSwitch>(output),
            LennardJonesForm::PotentialSwitch => self.chunk_loop_with::<PotentialSwitch>(output),
            LennardJonesForm::BesideMesh => match (output, self.potential.observed_forms()[0]) {
                (Output::Forces, _) => Self::chunk::<ForceAlone<QuickEwald, BesideMesh>>,
                (Output::Everything, 0) => Self::chunk::<Observed<ReactionField, BesideMesh>>,
                (Output::Everything, _) => Self::chunk::<Observed<Ewald, BesideMesh>>,
            },
        }
    }

    fn chunk_loop_with<L: LennardJones>(&self, output: Output) -> ChunkLoop<'a> {
        match (output, self.potential.coulomb) {
            (Output::Forces, CoulombForm::Uncharged) => Self::chunk::<ForceAlone<Uncharged, L>>,
            (Output::Forces, CoulombForm::ReactionField) => Self::chunk::<ForceAlone<ReactionField, L>>,
            (Output::Forces, CoulombForm::Ewald) => Self::chunk::<ForceAlone<QuickEwald, L>>,
            (_, CoulombForm::Uncharged | CoulombForm::ReactionField) => {
                Self::chunk::<Observed<ReactionField, L>>
            }
            (_, CoulombForm::Ewald | CoulombForm::FarEwald) => Self::chunk::<Observed<Ewald, L>>,
        }
    }

    /// Adds the forces of some clusters' lists to `sums`, and returns each cluster's tallies, if `T` has any.
    fn chunk<T: Term>(&self, clusters: Range<usize>, sums: &mut PrivateSums) -> Vec<Tallies<f64>> {
        let mut all_tallies = Vec::new();
        for cluster in clusters {
            let tallies = dispatch!(Level::new(), simd => self.cluster::<_, T>(simd, cluster, sums));
            all_tallies.extend(T::HAS_TALLIES.then_some(tallies));
        }
        all_tallies
    }

    #[inline(always)]
    fn cluster<S: Simd, T: Term>(&self, simd: S, cluster: usize, sums: &mut PrivateSums) -> Tallies<f64> {
        let Potential { constants, table, type_count, .. } = self.potential;
        let header = self.headers[cluster];
        let first = cluster * MEMBERS;
        let (entries, masks) = self.list(cluster);
        let points = &self.points[first..][..MEMBERS];
        let types = &self.types[first..][..MEMBERS];
        let [x, y, z, charges] = [0, 1, 2, 3].map(
            #[inline(always)]
            |part| Eight::from_fn(simd, |member| points[member][part]),
        );
        let zero = Eight::splat(simd, 0.0);
        let infinity = Eight::splat(simd, f32::INFINITY);

        let mut exerted = [zero; 3];
        let mut totals = [0.0; tally::COUNT];
        // Entries in a row mostly have one type.
        let mut strength_with = (usize::MAX, [zero; 2]);
        let mut mesh_strength = zero;
        for (batch, entries) in entries.chunks(TALLY_BATCH).enumerate() {
            let mut tallies = [zero; tally::COUNT];
            for (place, &entry) in (batch * TALLY_BATCH..).zip(entries) {
                let slot = Entry(entry).slot() as usize;
                let point = self.points[slot];
                let offset = self.offsets[Entry(entry).image() as usize];
                let separation = difference(
                    vector(
                        #[inline(always)]
                        |axis| zero.like(point[axis] + offset[axis]),
                    ),
                    [x, y, z],
                );
                let mut pair = Pair::new(separation, charges * zero.like(point[3]), None);
                if place < (header.masked + header.dispersive) as usize {
                    let entry_type = self.types[slot] as usize;
                    if strength_with.0 != entry_type {
                        let row = &table[entry_type * type_count..];
                        let strength = [0, 1].map(
                            #[inline(always)]
                            |power| Eight::from_fn(simd, |member| row[types[member] as usize][power]),
                        );
                        strength_with = (entry_type, strength);
                        if T::HAS_MESH {
                            let row = &row[type_count * type_count..];
                            mesh_strength = Eight::from_fn(simd, |member| row[types[member] as usize][0]);
                        }
                    }
                    pair.strength = Some(strength_with.1);
                    pair.mesh_strength = mesh_strength;
                }
                if let Some(&mask) = masks.get(place) {
                    let lacks = |has: fn(Mask, usize) -> bool| {
                        Eight::from_fn(simd, |member| f32::from(u8::from(!has(Mask(mask), member))))
                    };
                    pair.direct_squared = infinity.if_below(zero, lacks(Mask::includes), pair.squared);
                    pair.squared = infinity.if_below(zero, lacks(Mask::pairs), pair.squared);
                }
                let force = T::force(pair, constants, separation, &mut tallies);
                exerted = scale_add(force, separation, exerted);
                sums.add(
                    slot,
                    vector(
                        #[inline(always)]
                        |axis| (force * separation[axis]).sum(),
                    ),
                );
            }
            if T::HAS_TALLIES {
                for (total, tally) in totals.iter_mut().zip(&tallies) {
                    *total += tally.as_slice().iter().map(|&part| f64::from(part)).sum::<f64>();
                }
            }
        }
        for member in 0..MEMBERS {
            sums.add(first + member, vector(|axis| -exerted[axis].as_slice()[member]));
        }
        totals
    }
}
