//! Masses and constraints that depend on lambda.

use bytemuck::{Pod, Zeroable};

use super::lincs::Constraint;
use super::{Atoms, THREADS};
use crate::kernel;
use crate::molecules::alchemy::lambdas::{Component, LambdaPath, between};
use crate::molecules::global_state::StepContext;
use crate::molecules::nonbonded::layout::position_of;
use crate::simt::{self, Kernel, Span};
use crate::total::tally;
use crate::vector::dot;

/// Sets the masses and the constraints to the step's, with a thread for one of each.
pub static FOLLOW: Kernel<FollowArgs> =
    kernel!(md_follow_lambda, max_threads = THREADS, follow => FollowArgs);
/// Sums the derivative of the kinetic energy by lambda, as [`tally`] does.
pub static KINETIC_SLOPE: Kernel<SlopeArgs> =
    kernel!(md_kinetic_slope, max_threads = THREADS, kinetic_slope => SlopeArgs);

/// An atom whose mass changes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct PerturbedMass {
    /// In both states.
    pub masses: [f32; 2],
    /// The atom.
    pub atom: u32,
    /// Zero.
    pub padding: u32,
}

/// A constraint whose length changes, or the mass at one of its ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct PerturbedConstraint {
    /// In both states.
    pub lengths: [f32; 2],
    /// Its place among all constraints.
    pub number: u32,
    /// The part of its reduced mass that it has there.
    pub share: f32,
}

/// The arguments of [`FOLLOW`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FollowArgs {
    /// The step.
    pub context: StepContext,
    /// Its lambdas.
    pub path: LambdaPath,
    /// All atoms.
    pub atoms: Atoms,
    /// The atoms whose masses change.
    pub masses: Span<PerturbedMass>,
    /// All constraints.
    pub constraints: Span<Constraint>,
    /// The constraints whose lengths change.
    pub perturbed: Span<PerturbedConstraint>,
    /// For each of those, the masses of one end in both states, and then those of the other.
    pub ends: Span<[f32; 4]>,
    /// The lengths are those of so many steps later, for the positions that the step makes.
    pub steps_ahead: f64,
}

#[inline(always)]
fn follow(args: FollowArgs) {
    let index = simt::global_index();
    let lambda = args.path.present(&args.context, Component::Mass as u32);
    if u64::from(index) < args.masses.len() {
        let PerturbedMass { masses, atom, .. } = args.masses.get(index);
        let slot = args.atoms.places.slot_of.get(atom);
        let [x, y, z, _] = args.atoms.velocities.get(slot);
        args.atoms.velocities.set(slot, [x, y, z, between(masses, lambda).recip()]);
    }
    if u64::from(index) < args.perturbed.len() {
        let PerturbedConstraint { lengths, number, share } = args.perturbed.get(index);
        let [a, b, c, d] = args.ends.get(index);
        let mass = share / (between([a, b], lambda).recip() + between([c, d], lambda).recip());
        let ahead = (args.steps_ahead * args.path.rate) as f32;
        let length = between(lengths, args.path.present(&args.context, Component::Bonded as u32) + ahead);
        args.constraints.set(number, Constraint { length, mass, ..args.constraints.get(number) });
    }
}

/// The arguments of [`KINETIC_SLOPE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SlopeArgs {
    /// All atoms.
    pub atoms: Atoms,
    /// The atoms whose masses change.
    pub masses: Span<PerturbedMass>,
    /// A number for each warp.
    pub tallies: Span<f64>,
}

#[inline(always)]
fn kinetic_slope(SlopeArgs { atoms, masses, tallies }: SlopeArgs) {
    tally::<1>(
        masses.len(),
        tallies,
        #[inline(always)]
        |index, sums| {
            let PerturbedMass { masses: [a, b], atom, .. } = masses.get(index);
            let velocity = position_of(atoms.velocities.get(atoms.places.slot_of.get(atom)));
            sums[0] += f64::from(0.5 * (b - a) * dot(velocity, velocity));
        },
    );
}
