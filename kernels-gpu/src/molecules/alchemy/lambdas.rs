//! The coupling parameters, and how they change along a run.

use bytemuck::{Pod, Zeroable};

use crate::molecules::global_state::StepContext;
use crate::simt::{self, Span};

/// How many coupling parameters a state has.
pub const COMPONENTS: usize = 7;
/// A path may be overshot by this part of its length, since `delta-lambda` is rounded.
pub const OVERSHOOT: f64 = 1e-3;

/// A coupling parameter, in GROMACS's order.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum Component {
    /// Stands for all those that are not given by themselves.
    Remainder,
    /// Of masses.
    Mass,
    /// Of charges.
    Coulomb,
    /// Of Lennard-Jones terms.
    VanDerWaals,
    /// Of bonded terms and constraints.
    Bonded,
    /// Of restraints and pulling.
    Restraint,
}

/// The states of a run. Each is a row of [`COMPONENTS`] numbers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LambdaPath {
    /// Two states or more, which lie evenly from 0 to 1 of the global state's lambda.
    pub corners: Span<f32>,
    /// The states that the energy is compared with.
    pub foreign: Span<f32>,
    /// What the global state's lambda gains in a step.
    pub rate: f64,
    /// Past this the coupling parameters are NaN.
    pub limit: f64,
}

/// The corner before a `lambda` on a path with so many `legs`, and how far it is to the next.
#[inline(always)]
pub fn place_on_path(lambda: f64, legs: u32) -> (u32, f32) {
    /// A state's lambda is a rounded fraction, and must give that very state.
    const ROUNDING: f64 = 1e-9;
    let along = lambda.max(0.0) * f64::from(legs);
    let corner = ((along + ROUNDING) as u32).min(legs - 1);
    let rest = along - f64::from(corner);
    (corner, if rest < ROUNDING { 0.0 } else { simt::min_f32(rest as f32, 1.0) })
}

/// From `a` at 0 to `b` at 1. It is exact at both ends, and where the two are equal.
#[inline(always)]
pub fn between([a, b]: [f32; 2], part: f32) -> f32 {
    if a == b { a } else { (1.0 - part) * a + part * b }
}

impl LambdaPath {
    /// The coupling parameter of this number in a step.
    #[inline(always)]
    pub fn present(&self, context: &StepContext, component: u32) -> f32 {
        let lambda = context.lambda() + self.rate * context.step() as i64 as f64;
        let (corner, part) = place_on_path(lambda, self.corners.len() as u32 / COMPONENTS as u32 - 1);
        let corners = self.corners.skip(corner * COMPONENTS as u32 + component);
        if lambda > self.limit {
            f32::NAN
        } else {
            between([corners.get(0), corners.get(COMPONENTS as u32)], part)
        }
    }

    /// The coupling parameter for this row of blocks: the step's in the first, and then each foreign state's.
    #[inline(always)]
    pub fn of_row(&self, context: &StepContext, component: u32) -> f32 {
        match simt::block_index()[1] {
            0 => self.present(context, component),
            row => self.foreign.get((row - 1) * COMPONENTS as u32 + component),
        }
    }
}
