//! The step itself, in one launch: forces to velocities to positions, under the constraints.

use bytemuck::{Pod, Zeroable};

use super::THREADS;
use super::atom::{Atom, Atoms};
use super::lincs::{Lincs, Solver};
use super::settle::Triangle;
use crate::listed::{VIRIALS, Virial};
use crate::nonbonded::layout::Cell;
use crate::real::{Cuttable, Vector, vector};
use crate::simt::{self, Span};
use crate::unroll;

/// The arguments of [`update`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct UpdateArgs {
    /// The atoms. Each with a mass is in exactly one of the three sets below.
    pub atoms: Atoms,
    /// Those under LINCS.
    pub lincs: Lincs,
    /// Rigid waters: the oxygen, the hydrogens, and which of the `triangles` they form.
    pub waters: Span<[u32; 4]>,
    /// Their shapes.
    pub triangles: Span<Triangle>,
    /// The atoms without constraints.
    pub loners: Span<u32>,
    /// Takes the constraints' virial: a row an element, with a number for each warp.
    pub tallies: Span<f64>,
}

impl UpdateArgs {
    /// The blocks for each set, in the order of the launch. LINCS's take longest, so they start first.
    #[inline(always)]
    pub fn blocks(&self) -> [u32; 3] {
        let covering = |items: u64| (items as u32).div_ceil(THREADS);
        [self.lincs.batches.len() as u32 - 1, covering(self.waters.len()), covering(self.loners.len())]
    }
}

/// Where a thread sums arms times pulls, if they are wanted. A pull is a mass times the displacement it is given.
pub trait Pulls {
    fn add(&mut self, factor: f32, arm: Vector<f32>, pull: Vector<f32>);
}

impl Pulls for () {
    #[inline(always)]
    fn add(&mut self, _: f32, _: Vector<f32>, _: Vector<f32>) {}
}

impl Pulls for Virial {
    #[inline(always)]
    fn add(&mut self, factor: f32, arm: Vector<f32>, pull: Vector<f32>) {
        Virial::add(self, factor, arm, pull);
    }
}

/// A block a batch of LINCS, then a thread a water, then a thread a lone atom.
#[inline(always)]
pub fn update<const LANGEVIN: bool, const VIRIAL: bool>(args: UpdateArgs) {
    if !VIRIAL {
        return step::<LANGEVIN>(&args, &mut ());
    }
    let mut virial = Virial::default();
    step::<LANGEVIN>(&args, &mut virial);
    virial.hand_in(args.tallies, (args.tallies.len() / VIRIALS as u64) as u32);
}

#[inline(always)]
fn step<const LANGEVIN: bool>(args: &UpdateArgs, virial: &mut impl Pulls) {
    let (atoms, block, [batches, waters, _]) = (&args.atoms, simt::block_index()[0], args.blocks());
    let item_after = |blocks: u32| simt::global_index() - blocks * THREADS;
    if atoms.page.is_frozen() {
        return;
    }
    if block < batches {
        Solver::step::<LANGEVIN>(&args.lincs, atoms, block, virial);
    } else if block < batches + waters {
        if u64::from(item_after(batches)) < args.waters.len() {
            step_water::<LANGEVIN>(args, item_after(batches), virial);
        }
    } else if u64::from(item_after(batches + waters)) < args.loners.len() {
        let mut atom = Atom::kicked(atoms, args.loners.get(item_after(batches + waters)));
        if LANGEVIN {
            atom.stir(atoms);
        }
        atom.finish::<LANGEVIN>(atoms);
    }
}

#[inline(always)]
fn step_water<const LANGEVIN: bool>(args: &UpdateArgs, water: u32, virial: &mut impl Pulls) {
    let (atoms, water) = (&args.atoms, args.waters.get(water));
    let (triangle, cell) = (args.triangles.get(water[3]), Cell::load(atoms.places.cell));
    let mut molecule = vector(
        #[inline(always)]
        |which| Atom::kicked(atoms, water[which]),
    );
    let arms = [1, 2].map(|hydrogen| cell.separation(molecule[0].point, molecule[hydrogen].point));
    settle(&triangle, atoms.stride.virial_factor(), arms, &mut molecule, virial);
    if LANGEVIN {
        unroll!(for which in 0..3 {
            molecule[which].stir(atoms);
        });
        settle(&triangle, 0.0, arms, &mut molecule, &mut ());
    }
    unroll!(for which in 0..3 {
        molecule[which].finish::<LANGEVIN>(atoms);
    });
}

#[inline(always)]
fn settle(
    triangle: &Triangle,
    virial_factor: f32,
    arms: [Vector<f32>; 2],
    molecule: &mut [Atom; 3],
    virial: &mut impl Pulls,
) {
    let [oxygen, first, second] = molecule;
    let free = |arm: Vector<f32>, hydrogen: &Atom| {
        vector(|axis| arm[axis] + (hydrogen.displacement[axis] - oxygen.displacement[axis]))
    };
    let corrections = triangle.corrections(arms, [free(arms[0], first), free(arms[1], second)]);
    let (mass, hydrogens) = (first.inverse_mass.reciprocal(), [first, second]);
    unroll!(for which in 0..2 {
        let pull = corrections[which].map(|part| part * mass);
        virial.add(virial_factor, arms[which], pull);
        unroll!(for axis in 0..3 {
            hydrogens[which].displacement[axis] += corrections[which][axis];
            oxygen.displacement[axis] -= oxygen.inverse_mass * pull[axis];
        });
    });
}
