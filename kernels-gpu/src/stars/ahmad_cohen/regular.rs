//! The steps in which every body takes on a new list and a new regular field.

use bytemuck::{Pod, Zeroable};

use super::conclude::conclude;
use super::layout::{Interval, Links, Lists, Row, StepArgs};
use super::near::{Neighbours, plus};
use super::team::Team;
use crate::simt::{self, Span, sqrt_f64};
use crate::stars::gravity::Field;
use crate::stars::hermite::discount::OwnField;
use crate::stars::hermite::extra::take_extra;
use crate::stars::hermite::finish::count_step;
use crate::stars::taylor::Motion;
use crate::unroll;
use crate::vector::{size, vector};

/// A first step is this share of `eta` times the shortest timescale among the neighbours.
const CAUTION: f64 = 0.25;

/// The arguments of [`REGULAR`](super::REGULAR) and [`FIRST`](super::FIRST).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RegularArgs {
    /// All bodies are active. Its lists and its batch are of the interval that ends.
    pub step: StepArgs,
    /// From the bodies as predicted for the end of the step.
    pub lists: Lists,
    /// The interval that begins.
    pub interval: Interval,
    /// Unless empty, this is a side step: here go the planes of position and velocity, and nothing else changes.
    pub side_step: Span<f64>,
}

/// Any number of blocks.
#[inline(always)]
pub fn regular<const IN_FIELD: bool>(RegularArgs { step: args, lists, interval, side_step }: RegularArgs) {
    let count = simt::shuffle(args.active.count.get(0), 0);
    let next = interval.start;
    if (simt::global_index() == 0) & side_step.is_empty() {
        count_step(args.clock, next, count);
    }
    let rule = &args.rule;
    let ended = args.batch.get(0).interval;
    let elapsed = (next - ended.start) * rule.unit;
    // Only a body that has been flung off its course can come so close without having been a neighbour.
    let abrupt_time = Some(ended.length.min(interval.length) * rule.unit);
    let mut team = Team::first(count);
    while team.warp_has_work() {
        let body = args.active.bodies.get(team.place());
        let row = args.rows.get(body);
        let sink = row.predicted(next, rule.unit);
        let before = Neighbours::old(&args, body, &row);
        let after = Neighbours::new(&args, &lists, body);
        let old = before.sum(team, &sink, next, abrupt_time);
        let new = after.sum(team, &sink, next, abrupt_time);
        let mut stepped = None;
        if team.leads() {
            let mut extra = Field::splat(0.0);
            let longest = take_extra(args.extra, body, &mut extra);
            let assumed =
                plus(plus(old.field, 1.0, before.regular::<IN_FIELD>(&ended, next, &sink)), 1.0, extra);
            let actual =
                plus(plus(new.field, 1.0, after.regular::<false>(&interval, next, &sink)), 1.0, extra);
            let mut missed = plus(plus(actual, -1.0, new.abrupt), -1.0, plus(assumed, -1.0, old.abrupt));

            let own = IN_FIELD.then(|| OwnField::of(&plus(assumed, -1.0, extra)));
            let (mut motion, step) =
                rule.advance::<1>(row.mass, &row.motion(), &assumed, own, [row.time, next]);
            if IN_FIELD {
                // In a quick orbit about the field's centre, what was missed has mostly cancelled.
                let squared_angle = elapsed * elapsed * size(extra.acceleration) / size(sink.position);
                missed = plus(Field::splat(0.0), squared_angle.max(1.0).recip(), missed);
            }
            correct(&mut motion, &missed, elapsed, old.falling);
            if side_step.is_empty() {
                let step = step.and_then(|step| rule.shortened(step.min(interval.length), longest, next));
                stepped = renewed(&row, body, next, (motion, step), &actual);
            } else {
                unroll!(for number in 0..6 {
                    side_step.set(number as u32 * count + body, motion[number / 3][number % 3]);
                });
            }
        }
        if side_step.is_empty() {
            conclude(&args, team, after, &new, stepped);
        }
        team = team.following();
    }
}

/// Adds the integrals of the cubic that starts as zero, and after `elapsed` is the field that was `missed`.
#[inline(always)]
fn correct(motion: &mut Motion, missed: &Field<f64, 1>, elapsed: f64, falling: f64) {
    let Field { acceleration, derivatives: [jerk], .. } = *missed;
    // A pair's orbit may turn by many radians in an interval. What would move its members apart then only turns with
    // them, so their positions are corrected less.
    let moving = (elapsed * elapsed).min(1.0 / falling);
    motion[0] =
        vector(|axis| motion[0][axis] + moving * (0.15 * acceleration[axis] - elapsed / 30.0 * jerk[axis]));
    motion[1] =
        vector(|axis| motion[1][axis] + elapsed * (0.5 * acceleration[axis] - elapsed / 12.0 * jerk[axis]));
}

/// A body with the new lists' `field`, unless it cannot go on.
#[inline(always)]
fn renewed(
    row: &Row,
    body: u32,
    time: f64,
    (mut motion, step): (Motion, Option<f64>),
    field: &Field<f64, 1>,
) -> Option<Row> {
    motion[2] = field.acceleration;
    motion[3] = field.derivatives[0];
    let is_finite = size(motion[2]) + size(motion[3]) < f64::INFINITY;
    Row { links: Links { home: body, heir: 0 }, ..*row }.after(time, &motion, step.filter(|_| is_finite))
}

/// Any number of blocks.
#[inline(always)]
pub fn first(RegularArgs { step: args, lists, interval, .. }: RegularArgs) {
    let rule = &args.rule;
    let now = interval.start;
    let mut team = Team::first(simt::shuffle(args.active.count.get(0), 0));
    while team.warp_has_work() {
        let body = args.active.bodies.get(team.place());
        let row = args.rows.get(body);
        let neighbours = Neighbours::new(&args, &lists, body);
        let sink = row.predicted(now, rule.unit);
        let near = neighbours.sum(team, &sink, now, None);
        let mut started = None;
        if team.leads() {
            let mut field = plus(near.field, 1.0, neighbours.regular::<false>(&interval, now, &sink));
            take_extra(args.extra, body, &mut field);
            let eta = rule.eta_over_unit * rule.unit;
            let longest = CAUTION * eta / sqrt_f64(near.passing.max(near.falling));
            let step = rule.shortened(row.step.min(interval.length), longest, now);
            started = renewed(&row, body, now, (row.motion(), step), &field);
        }
        conclude(&args, team, neighbours, &near, started);
        team = team.following();
    }
}
