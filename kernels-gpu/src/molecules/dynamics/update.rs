//! The step itself, in one launch: forces to velocities to positions, under the constraints.

use bytemuck::{Pod, Zeroable};

use super::THREADS;
use super::atom::{Atom, Mode, Mover, NO_REMAINDER, Role, Step};
use super::lincs::{Lincs, Solver};
use super::settle::Triangle;
use super::star::{StarLane, step_star};
use crate::molecules::nonbonded::layout::Cell;
use crate::molecules::virial::{VIRIALS, Virial, write_warp_sums};
use crate::real::Cuttable;
use crate::simt::{self, Span};
use crate::unroll;
use crate::vector::{Vector, vector};

/// What a step measures of the constraints: their virial, and then their derivative of the energy by lambda.
pub const CONSTRAINT_TOTALS: usize = VIRIALS + 1;

/// The arguments of `update`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct UpdateArgs {
    /// The step.
    pub step: Step,
    /// The atoms that it moves under LINCS, whose roles are idle.
    pub lincs: Lincs,
    /// The other atoms.
    pub movers: Span<Mover>,
    /// The shapes of rigid waters.
    pub triangles: Span<Triangle>,
    /// A row for each of [`CONSTRAINT_TOTALS`], with a number for each warp.
    pub tallies: Span<f64>,
}

/// Where a thread sums arms times corrections, if the virial is wanted. A correction is a mass times a displacement.
pub trait ConstraintVirial {
    fn add(&mut self, factor: f32, arm: Vector<f32>, correction: Vector<f32>);

    /// Adds to the derivative by lambda.
    fn add_slope(&mut self, slope: impl FnOnce() -> f32);
}

impl ConstraintVirial for () {
    #[inline(always)]
    fn add(&mut self, _: f32, _: Vector<f32>, _: Vector<f32>) {}

    #[inline(always)]
    fn add_slope(&mut self, _: impl FnOnce() -> f32) {}
}

#[derive(Default)]
struct Measured {
    virial: Virial,
    slope: f32,
}

impl ConstraintVirial for Measured {
    #[inline(always)]
    fn add(&mut self, factor: f32, arm: Vector<f32>, correction: Vector<f32>) {
        self.virial.add(factor, arm, correction);
    }

    #[inline(always)]
    fn add_slope(&mut self, slope: impl FnOnce() -> f32) {
        self.slope += slope();
    }
}

/// A block a batch of LINCS, since those take longest. Then the blocks of the stars, and exactly a thread a mover.
#[inline(always)]
pub fn update<M: Mode, const VIRIAL: bool, const LANES: u32>(args: UpdateArgs) {
    if !VIRIAL {
        return take_part::<M, LANES>(&args, &mut ());
    }
    let mut measured = Measured::default();
    take_part::<M, LANES>(&args, &mut measured);
    let warps = (args.tallies.len() / CONSTRAINT_TOTALS as u64) as u32;
    measured.virial.write_warp_sums(args.tallies, warps);
    if !args.lincs.length_slopes.is_empty() {
        write_warp_sums(args.tallies, warps, VIRIALS as u32, measured.slope);
    }
}

#[inline(always)]
fn take_part<M: Mode, const LANES: u32>(args: &UpdateArgs, virial: &mut impl ConstraintVirial) {
    let step = &args.step;
    let block = simt::block_index()[0];
    let batches = args.lincs.batches.len() as u32 - 1;
    let before_movers = batches + args.lincs.stars.lanes.len() as u32 / THREADS;
    let mover = args.movers.get(simt::global_index().saturating_sub(before_movers * THREADS));
    let has_stars = (batches..before_movers).contains(&block);
    let lane = if has_stars {
        args.lincs.stars.lanes.get(simt::global_index() - batches * THREADS)
    } else {
        StarLane::IDLE
    };
    if step.context.has_failed() {
        return;
    }
    if block < batches {
        Solver::<LANES>::step::<M>(&args.lincs, step, block, virial);
    } else if has_stars {
        step_star::<M>(&args.lincs, step, lane, virial);
    } else if mover.shape == Role::UNCONSTRAINED {
        let [mut atom] = Atom::kicked::<M, 1>(step, [mover.slots[0]]);
        if M::LANGEVIN {
            atom.add_friction_and_noise(step);
        }
        atom.finish::<M>(step, NO_REMAINDER);
    } else if mover.shape != Role::IDLE {
        step_water::<M>(step, args.triangles.get(mover.shape), mover.slots, virial);
    }
}

#[inline(always)]
fn step_water<M: Mode>(step: &Step, triangle: Triangle, slots: [u32; 3], virial: &mut impl ConstraintVirial) {
    let cell = Cell::load(step.atoms.places.cell);
    let mut molecule = Atom::kicked::<M, 3>(step, slots);
    let arms = [1, 2].map(|hydrogen| cell.separation(molecule[0].point, molecule[hydrogen].point));
    settle::<M>(&triangle, step.size.virial_factor, arms, &mut molecule, virial);
    if M::LANGEVIN {
        unroll!(for which in 0..3 {
            molecule[which].add_friction_and_noise(step);
        });
        settle::<M>(&triangle, 0.0, arms, &mut molecule, &mut ());
    }
    unroll!(for which in 0..3 {
        molecule[which].finish::<M>(step, NO_REMAINDER);
    });
}

#[inline(always)]
fn settle<M: Mode>(
    triangle: &Triangle,
    virial_factor: f32,
    arms: [Vector<f32>; 2],
    molecule: &mut [Atom; 3],
    virial: &mut impl ConstraintVirial,
) {
    let [oxygen, first, second] = molecule;
    let free = |arm: Vector<f32>, hydrogen: &Atom| {
        vector(|axis| arm[axis] + (hydrogen.displacement[axis] - oxygen.displacement[axis]))
    };
    let shifts = if M::PROJECTS {
        triangle.projections(arms, [free([0.0; 3], first), free([0.0; 3], second)])
    } else {
        triangle.corrections(arms, [free(arms[0], first), free(arms[1], second)])
    };
    let mass = first.inverse_mass.reciprocal();
    let hydrogens = [first, second];
    unroll!(for which in 0..2 {
        let correction = shifts[which].map(|part| part * mass);
        virial.add(virial_factor, arms[which], correction);
        unroll!(for axis in 0..3 {
            hydrogens[which].displacement[axis] += shifts[which][axis];
            oxygen.displacement[axis] -= oxygen.inverse_mass * correction[axis];
        });
    });
}
