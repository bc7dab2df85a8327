//! The third kernel: adds up each active body's field, corrects it, and chooses its next step.

use super::discount::OwnField;
use super::encounters::{excess_of, excess_word};
use super::extra::take_extra;
use super::layout::{Split, StepArgs, plane, word};
use super::schedule::level_of;
use super::scheme::levels;
use crate::simt::{self, Span, WARP};
use crate::stars::gravity::Field;
use crate::stars::taylor::Motion;
use crate::unroll;

/// Slices that a lane sums, if there are enough lanes.
const SLICES_A_LANE: u32 = 2;

/// Any number of blocks. With many slices there are few bodies, and up to a warp shares each.
#[inline(always)]
pub fn finish<const R: usize, const IN_FIELD: bool>(args: StepArgs) {
    let words = args.clock.cast::<u32>();
    let active = simt::shuffle(words.get(word::ACTIVE), 0);
    let top_excess = excess_of(words.get(word::EXCESS_BEFORE));
    if active == 0 {
        return;
    }
    let next = args.clock.cast::<f64>().get(word::NEXT);
    if simt::global_index() == 0 {
        move_clock(&args, next, active);
    }

    let slices = Split::new::<R>(active, args.sources).slices;
    let lane_bits = (slices / SLICES_A_LANE).clamp(1, WARP).ilog2();
    let part = simt::lane() & ((1 << lane_bits) - 1);
    let components = Field::<f64, R>::COMPONENTS as u32;
    let mut sink = simt::global_index() >> lane_bits;
    while simt::any(sink < active) {
        let place = sink.min(active - 1);
        let body = args.active.get(place);
        let mass = args.get(plane::MASS, body);
        let old = args.motion::<R>(body);
        let times = [args.get(plane::TIME, body), next];

        let partial = args.partial_fields.skip(place * components * slices);
        let mut field = Field::<f64, R>::splat(0.0);
        let mut slice = part;
        while slice < slices {
            unroll!(for number in 0..(Field::<f64, R>::COMPONENTS) {
                *field.component(number) += partial.get(number as u32 * slices + slice);
            });
            slice += 1 << lane_bits;
        }
        for bit in 0..lane_bits {
            unroll!(for number in 0..(Field::<f64, R>::COMPONENTS) {
                let sum = field.component(number);
                *sum += simt::shuffle_xor(*sum, 1 << bit);
            });
        }

        if part == 0 && sink < active {
            let own = IN_FIELD.then(|| OwnField::of(&field));
            let longest = take_extra(args.extra, body, &mut field);
            let (new, step) = args.rule.advance::<R>(mass, &old, &field, own, times);
            if args.side_step.is_empty() {
                let wanted = step.unwrap_or(0.0) * args.rule.unit;
                let safe_step = args.encounters.safe_step_for(wanted, &new, field.depth, top_excess);
                let longest = longest.min(args.encounters.longest_step(safe_step));
                match step.and_then(|step| args.rule.shortened(step, longest, next)) {
                    Some(step) => {
                        store::<R>(&args, body, &new, next, step);
                        watch(&args, body, step, safe_step);
                    }
                    None => words.raise(word::FAULT, body + 1),
                }
                let excess = args.encounters.excess(new[1], field.depth);
                if mass > 0.0 && excess > top_excess {
                    words.raise(word::EXCESS, excess_word(excess));
                }
            } else {
                unroll!(for number in 0..6 {
                    args.side_step.set(number as u32 * args.count + body, new[number / 3][number % 3]);
                });
            }
        }
        sink += (simt::grid_size()[0] * simt::block_size()) >> lane_bits;
    }
}

#[inline(always)]
fn move_clock(args: &StepArgs, next: f64, active: u32) {
    args.clock.cast::<u32>().set(word::LISTED, 0);
    if args.side_step.is_empty() {
        count_step(args.clock, next, active);
    }
}

/// Moves the clock to the end of a block step of so many `active` bodies. One thread must call it.
#[inline(always)]
pub fn count_step(clock: Span<u64>, next: f64, active: u32) {
    clock.cast::<f64>().set(word::NOW, next);
    clock.fetch_add(word::BLOCK_STEPS, 1);
    clock.fetch_add(word::PARTICLE_STEPS, active.into());
}

#[inline(always)]
fn watch(args: &StepArgs, body: u32, step: f64, safe_step: f64) {
    if args.encounters.is_watched(step * args.rule.unit, safe_step, args.reach(body)) {
        let place = args.clock.cast::<u32>().fetch_add(word::WATCHED, 1);
        args.watched.set(place, [body, level_of(step)]);
    }
}

#[inline(always)]
fn store<const R: usize>(args: &StepArgs, body: u32, motion: &Motion, time: f64, step: f64) {
    let words = args.clock.cast::<u32>();
    let old_step = args.get(plane::STEP, body);
    if step != old_step {
        words.fetch_add(word::POPULATIONS + level_of(old_step), u32::MAX);
        words.fetch_add(word::POPULATIONS + level_of(step), 1);
        args.set(plane::STEP, body, step);
    }
    args.set(plane::TIME, body, time);
    unroll!(for level in 0..(levels(R)) {
        unroll!(for axis in 0..3 {
            args.set(plane::MOTION + (3 * level + axis) as u32, body, motion[level][axis]);
        });
    });
}
