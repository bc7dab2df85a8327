//! The first kernel of a block step: finds its time, predicts the bodies, and lists those that are due.

use super::layout::{StepArgs, plane, word};
use super::schedule::{LEVELS, step_of};
use super::scheme::predict;
use crate::simt::{self, Span, WARP};
use crate::stars::gravity::{Body, Double, Precision, rounded};

/// A thread a body, in whole warps.
#[inline(always)]
pub fn select<P: Precision, const R: usize>(args: StepArgs) {
    let words = args.clock.cast::<u32>();
    let times = args.clock.cast::<f64>();
    let index = simt::global_index();
    // Read ahead of the clock, so that the two wait for memory together.
    let body = index.min(args.count - 1);
    let mass = args.get(plane::MASS, body);
    let motion = args.motion::<R>(body);
    let time = args.get(plane::TIME, body);
    let step = args.get(plane::STEP, body);

    let finest = finest_step(words);
    let next = if args.side_step.is_empty() { times.get(word::NOW) + finest } else { args.limit };
    let is_held = (words.get(word::FAULT) | words.get(word::SIGHTINGS)) != 0;
    let goes_on = (next <= args.limit) & !is_held & (index < args.count);
    if index == 0 {
        args.begin_step(next);
    }

    let is_due = goes_on & args.is_due::<R>(time, step, next);
    if is_due | (goes_on & (body < args.sources)) {
        publish::<P, R>(&args, body, &predict::<R>(mass, &motion, (next - time) * args.rule.unit));
    }
    let place = claim_place(words, word::LISTED, is_due);
    if is_due {
        args.active.set(place, body);
    }
}

/// The shortest step of any body, by the `words` of the clock. The whole warp must call it.
#[inline(always)]
pub fn finest_step(words: Span<u32>) -> f64 {
    let mut finest = 0;
    crate::unroll!(for part in 0..((LEVELS / WARP) as usize) {
        let first = part as u32 * WARP;
        let occupied = simt::ballot(words.get(word::POPULATIONS + first + simt::lane()) != 0);
        finest = occupied.checked_ilog2().map_or(finest, |level| first + level);
    });
    step_of(finest)
}

/// Stores a prediction for the pair loops.
#[inline(always)]
pub(super) fn publish<P: Precision, const R: usize>(args: &StepArgs, place: u32, predicted: &Body<f64, R>) {
    args.exact.set::<Double, R>(place, predicted);
    if P::ROUNDED {
        args.rounded.set::<P, R>(place, &rounded(predicted, &args.frame));
    }
}

/// Gives each lane that wants one a place in a list, whose length is `words[counter]`. The whole warp must call it.
#[inline(always)]
pub(super) fn claim_place(words: Span<u32>, counter: u32, wants_one: bool) -> u32 {
    let lanes = simt::ballot(wants_one);
    let lane = simt::lane();
    if lanes == 0 {
        return 0;
    }
    let first = simt::shuffle(if lane == 0 { words.fetch_add(counter, lanes.count_ones()) } else { 0 }, 0);
    first + (lanes & ((1 << lane) - 1)).count_ones()
}
