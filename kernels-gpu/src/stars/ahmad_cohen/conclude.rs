//! The end of a body's step: looks ahead among its neighbours, and settles its next step.

use super::layout::{Row, StepArgs, level_word};
use super::near::{Near, Neighbours};
use super::team::Team;
use crate::simt;
use crate::stars::hermite::encounters::Reach;
use crate::stars::hermite::layout::{plane, word};
use crate::stars::hermite::scan::record_sighting;
use crate::stars::hermite::schedule::level_of;
use crate::stars::taylor::Motion;

/// Covers the difference between a body's predicted and corrected motion.
const MARGIN: f64 = 2.0;

impl Row {
    /// This body at the end of a step, unless it cannot go on.
    #[inline(always)]
    pub(super) fn after(&self, time: f64, motion: &Motion, step: Option<f64>) -> Option<Self> {
        step.map(|step| Self { time, step, motion: [motion[0], motion[1], motion[2], motion[3]], ..*self })
    }
}

/// Writes the body to `stepped`. Only the leader's `row` counts. The whole warp must call it.
#[inline(always)]
pub fn conclude(args: &StepArgs, team: Team, neighbours: Neighbours, near: &Near, row: Option<Row>) {
    let body = neighbours.body;
    let mut looks_ahead = false;
    if let Some(row) = row.filter(|_| team.leads()) {
        args.stepped.set(team.place(), row);
        looks_ahead = may_sight(args, body, near, row.step * args.rule.unit);
    }
    let step = row.map(|row| row.step);

    let mut longest = f64::INFINITY;
    let looking = simt::ballot(looks_ahead);
    if looking != 0 {
        simt::warp_barrier();
        if team.leader_is_among(looking) {
            longest = look_ahead(args, team, neighbours);
        }
        for mask in team.masks() {
            longest = longest.min(simt::shuffle_xor(longest, mask));
        }
    }
    if team.leads() {
        settle(
            args,
            team.place(),
            body,
            step.and_then(|step| args.rule.shortened(step, longest, args.next())),
        );
    }
}

/// False only if no neighbour bears on the next step, or is for the host to learn of.
#[inline(always)]
fn may_sight(args: &StepArgs, body: u32, near: &Near, step: f64) -> bool {
    let wide_time = args.encounters.wide_time;
    let may_jump = MARGIN * near.passing * (2.0 * step) * (2.0 * step) > 1.0;
    let may_pair = MARGIN * near.falling * wide_time * wide_time > 1.0;
    may_jump | may_pair | (Reach::among(args.reaches, body).radius > 0.0)
}

/// Records this lane's sightings, and returns the longest step that jumps over none of its neighbours.
#[inline(always)]
fn look_ahead(args: &StepArgs, team: Team, neighbours: Neighbours) -> f64 {
    let unit = args.rule.unit;
    let row = args.stepped.get(team.place());
    let own = row.predicted::<2>(row.time, unit);
    let reach = Reach::among(args.reaches, neighbours.body);
    let mut longest = f64::INFINITY;
    neighbours.for_each(
        team,
        #[inline(always)]
        |other, others_row, _| {
            let sighting =
                args.encounters.sight(&own, row.step * unit, reach, &others_row.predicted(row.time, unit));
            if sighting.is_near {
                record_sighting(args.clock.cast(), args.sightings, [neighbours.body, other]);
            }
            longest = longest.min(sighting.longest);
        },
    );
    longest
}

#[inline(always)]
fn settle(args: &StepArgs, place: u32, body: u32, step: Option<f64>) {
    let words = args.clock.cast::<u32>();
    let Some(step) = step else {
        words.raise(word::FAULT, body + 1);
        args.stepped.set(place, args.rows.get(body));
        return;
    };
    let old_step = args.rows.pairs(body).cast::<f64>().get(plane::STEP);
    args.stepped.pairs(place).cast::<f64>().set(plane::STEP, step);
    if step != old_step {
        words.fetch_add(word::POPULATIONS + level_of(old_step), u32::MAX);
        words.fetch_add(word::POPULATIONS + level_of(step), 1);
        args.levels.cast::<u32>().set(body, level_word(step));
    }
}
