//! A block step between two regular steps.

use bytemuck::{Pod, Zeroable};

use super::conclude::conclude;
use super::layout::StepArgs;
use super::near::{Neighbours, plus};
use super::team::Team;
use crate::simt::{self, Span};
use crate::stars::hermite::discount::OwnField;
use crate::stars::hermite::extra::{add_external, take_extra};
use crate::stars::hermite::finish::count_step;

/// Any number of blocks.
#[inline(always)]
pub fn irregular<const IN_FIELD: bool>(args: StepArgs) {
    let active = simt::shuffle(args.active.count.get(0), 0);
    let next = args.next();
    if simt::global_index() == 0 {
        args.previous.count.set(0, 0);
        if active > 0 {
            count_step(args.clock, next, active);
        }
    }
    let rule = &args.rule;
    let mut team = Team::first(active);
    while team.warp_has_work() {
        let body = args.active.bodies.get(team.place());
        let row = args.rows.get(body);
        let neighbours = Neighbours::old(&args, body, &row);
        let sink = row.predicted(next, rule.unit);
        let near = neighbours.sum(team, &sink, next, None);
        let mut stepped = None;
        if team.leads() {
            // Read again, since the sum needs the registers.
            let row = args.rows.get(body);
            let interval = args.batch.get(0).interval;
            let mut field = plus(near.field, 1.0, neighbours.regular::<IN_FIELD>(&interval, next, &sink));
            let own = IN_FIELD.then(|| OwnField::of(&field));
            let longest = take_extra(args.extra, body, &mut field);
            let (motion, step) = rule.advance::<1>(row.mass, &row.motion(), &field, own, [row.time, next]);
            let step = step.and_then(|step| rule.shortened(step.min(interval.length), longest, next));
            stepped = row.after(next, &motion, step);
        }
        conclude(&args, team, neighbours, &near, stepped);
        team = team.following();
    }
}

/// The arguments of [`EXTERNAL`](super::EXTERNAL).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ExternalArgs {
    /// The step whose bodies have been listed.
    pub step: StepArgs,
    /// The components of the field.
    pub components: Span<u64>,
}

/// Any number of blocks.
#[inline(always)]
pub fn external(ExternalArgs { step: args, components }: ExternalArgs) {
    let active = args.active.count.get(0);
    let mut place = simt::global_index();
    while place < active {
        let body = args.active.bodies.get(place);
        add_external(
            components,
            &args.rows.get(body).predicted::<1>(args.next(), args.rule.unit),
            args.extra,
            body,
        );
        place += simt::grid_size()[0] * simt::block_size();
    }
}
