//! The first kernel of a block step: finds its time, predicts the bodies, and lists those that are due.

use super::layout::{StepArgs, plane, word};
use super::schedule::{LEVELS, step_of};
use super::scheme::predict;
use crate::gravity::{Double, Precision, rounded};
use crate::simt::{self, WARP};

/// A thread a body, in whole warps.
#[inline(always)]
pub fn select<P: Precision, const R: usize>(args: StepArgs) {
    let (words, times) = (args.clock.cast::<u32>(), args.clock.cast::<f64>());
    let (index, lane) = (simt::global_index(), simt::lane());
    // Read ahead of the clock, so that the two wait for memory together.
    let body = index.min(args.count - 1);
    let (mass, motion) = (args.get(plane::MASS, body), args.motion::<R>(body));
    let (time, step) = (args.get(plane::TIME, body), args.get(plane::STEP, body));

    let mut finest = 0;
    crate::unroll!(for part in 0..((LEVELS / WARP) as usize) {
        let first = part as u32 * WARP;
        let occupied = simt::ballot(words.get(word::POPULATIONS + first + lane) != 0);
        finest = occupied.checked_ilog2().map_or(finest, |level| first + level);
    });
    let is_side_step = !args.side_step.is_empty();
    let next = if is_side_step { args.limit } else { times.get(word::NOW) + step_of(finest) };
    let goes_on = (next <= args.limit) & (words.get(word::FAULT) == 0) & (index < args.count);
    if index == 0 {
        times.set(word::NEXT, next);
    }

    // Leapfrog's bodies all take the shortest step that any of them wants.
    let is_due = goes_on & (is_side_step | (R == 0) | (time + step == next));
    if is_due | (goes_on & (body < args.sources)) {
        let predicted = predict::<R>(mass, &motion, (next - time) * args.rule.unit);
        args.exact.set::<Double, R>(body, &predicted);
        if P::ROUNDED {
            args.rounded.set::<P, R>(body, &rounded(&predicted, &args.frame));
        }
    }

    let due = simt::ballot(is_due);
    if due != 0 {
        let first =
            simt::shuffle(if lane == 0 { words.fetch_add(word::LISTED, due.count_ones()) } else { 0 }, 0);
        if is_due {
            args.active.set(first + (due & ((1 << lane) - 1)).count_ones(), body);
        }
    }
}
