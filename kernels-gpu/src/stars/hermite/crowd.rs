//! A step with many active bodies takes its forces from gravity's kernels. These two come before and after them.

use bytemuck::{Pod, Zeroable};

use super::layout::{StepArgs, plane, word};
use super::scheme::predict;
use super::select::{claim_place, publish};
use crate::simt::{self, Span};
use crate::stars::gravity::{Precision, Sums};

/// The words of [`CrowdArgs::tally`].
pub mod tally {
    /// Bodies that are due.
    pub const DUE: u32 = 0;
    /// The others.
    pub const WAITING: u32 = 1;
    /// Not zero if the terms' precision could not give some field.
    pub const SPOILED: u32 = 2;
    /// How many words there are.
    pub const LEN: usize = 3;
}

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CrowdArgs {
    /// The step ends at its `limit`. All bodies have mass.
    pub step: StepArgs,
    /// Zero at the start of the step.
    pub tally: Span<u32>,
    /// One slot, which the force kernels add to.
    pub sums: Sums,
    /// A depth below this is not trusted.
    pub shallowest: f64,
    /// The number of bodies that are due.
    pub active: u32,
    /// Numbers in a field.
    pub components: u32,
}

/// Predicts the bodies, and stores those that are due before the others. `step.active` says which is where.
///
/// A thread a body, in whole warps.
#[inline(always)]
pub fn line_up<P: Precision, const R: usize>(CrowdArgs { step: args, tally, active, .. }: CrowdArgs) {
    let index = simt::global_index();
    if index == 0 {
        args.begin_step(args.limit);
        args.clock.cast::<u32>().set(word::ACTIVE, active);
    }
    let body = index.min(args.count - 1);
    let exists = index < args.count;
    let time = args.get(plane::TIME, body);
    let predicted = predict::<R>(
        args.get(plane::MASS, body),
        &args.motion::<R>(body),
        (args.limit - time) * args.rule.unit,
    );

    let is_due = args.is_due::<R>(time, args.get(plane::STEP, body), args.limit);
    let from_front = claim_place(tally, tally::DUE, exists & is_due);
    let from_back = claim_place(tally, tally::WAITING, exists & !is_due);
    if exists {
        let place = if is_due { from_front } else { args.count - 1 - from_back };
        args.active.set(place, body);
        publish::<P, R>(&args, place, &predicted);
    }
}

/// Turns the sums into one slice of partial fields, and leaves them at zero.
///
/// A thread an active body, and a block row for each number that is summed.
#[inline(always)]
pub fn hand_over(args: CrowdArgs) {
    let sink = simt::global_index();
    let component = simt::block_index()[1];
    if sink >= args.active {
        return;
    }
    let place = Sums::place(simt::grid_size()[1], sink, component);
    let sum = args.sums.values.get(place);
    args.sums.values.set(place, 0.0);
    if component >= args.components {
        return;
    }
    if !sum.is_finite() || (component == 0 && sum < args.shallowest) {
        args.tally.raise(tally::SPOILED, 1);
    }
    // An index that is not a constant would push the scales into local memory.
    let mut scale = 0.0;
    crate::unroll!(for level in 0..5 {
        scale = if component.div_ceil(3) == level as u32 { args.step.scales[level] } else { scale };
    });
    args.step.partial_fields.set(sink * args.components + component, scale * sum);
}
