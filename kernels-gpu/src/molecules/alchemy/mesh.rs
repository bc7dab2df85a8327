//! The charges that PME's meshes take between two states, and what a uniform medium adds.
//!
//! A mesh's energy is quadratic in its charges. So the weighted mean of the two states' energies is the energy of the mean
//! charges, plus `lambda (1 - lambda)` times that of the charges' changes alone, which few atoms have.

use bytemuck::{Pod, Zeroable};

use super::THREADS;
use super::lambdas::{COMPONENTS, Component, LambdaPath, between};
use crate::molecules::dynamics::motion::DIAGONAL;
use crate::molecules::global_state::StepContext;
use crate::molecules::listed::maths::inverse_root;
use crate::molecules::nonbonded::layout::{NO_ATOM, Point};
use crate::molecules::virial::VIRIALS;
use crate::simt::{self, Kernel, Span};
use crate::{kernel, unroll};

/// Makes the points of a mesh, with exactly a thread a slot.
pub static CHARGE: Kernel<ChargeArgs> = kernel!(alchemy_charge, max_threads = THREADS, charge => ChargeArgs);
/// Notes the step's lambdas, and the virial that they give a uniform medium, in one thread.
pub static NOTE: Kernel<NoteArgs> = kernel!(alchemy_note, max_threads = 1, note => NoteArgs);

/// The values of [`ChargeArgs::kind`].
pub mod kind {
    /// The charges at the step's lambda.
    pub const MEAN: u32 = 0;
    /// Their changes, times the root of `lambda (1 - lambda)`.
    pub const CHANGE: u32 = 1;
    /// The charges at a given lambda.
    pub const GIVEN: u32 = 2;
}

/// The arguments of [`CHARGE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ChargeArgs {
    /// The step.
    pub context: StepContext,
    /// Its lambdas.
    pub path: LambdaPath,
    /// By slot: the position.
    pub points: Span<Point>,
    /// By slot: its atom, if it has one.
    pub atom_of: Span<u32>,
    /// By atom, in both states.
    pub charges: Span<[f32; 2]>,
    /// By slot: takes the position and the charge.
    pub charged: Span<Point>,
    /// One of [`kind`].
    pub kind: u32,
    /// For [`kind::GIVEN`].
    pub lambda: f32,
}

#[inline(always)]
fn charge(args: ChargeArgs) {
    let slot = simt::global_index();
    let [x, y, z, _] = args.points.get(slot);
    let atom = args.atom_of.get(slot);
    let lambda = args.path.present(&args.context, Component::Coulomb as u32);
    let states @ [a, b] = if atom == NO_ATOM { [0.0; 2] } else { args.charges.get(atom) };
    let mixing = lambda * (1.0 - lambda);
    let charge = match args.kind {
        kind::MEAN => between(states, lambda),
        kind::CHANGE => mixing * inverse_root(mixing) * (b - a),
        _ => between(states, args.lambda),
    };
    args.charged.set(slot, [x, y, z, charge]);
}

/// The arguments of [`NOTE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NoteArgs {
    /// The step.
    pub context: StepContext,
    /// Its lambdas.
    pub path: LambdaPath,
    /// Takes the virial, which is diagonal, and then the lambdas.
    pub totals: Span<f64>,
    /// What each diagonal element gains from state A to state B, times the volume: by charges, and by dispersion.
    pub gains: [f64; 2],
}

#[inline(always)]
fn note(NoteArgs { context, path, totals, gains }: NoteArgs) {
    let lambda = |component: u32| f64::from(path.present(&context, component));
    let [a, b, c] = context.box_vectors().get(0);
    let gain =
        gains[0] * lambda(Component::Coulomb as u32) + gains[1] * lambda(Component::VanDerWaals as u32);
    unroll!(for axis in 0..3 {
        totals.set(DIAGONAL[axis] as u32, gain / (a[0] * b[1] * c[2]));
    });
    for component in 0..COMPONENTS as u32 {
        totals.set(VIRIALS as u32 + component, lambda(component));
    }
}
