//! The sums over a body's neighbours.

use super::layout::{Interval, Lists, Row, StepArgs};
use super::team::Team;
use crate::simt;
use crate::stars::gravity::{Body, Double, Field, Pair};
use crate::unroll;
use crate::vector::{difference, dot};

/// A body's list.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    args: &'a StepArgs,
    lists: &'a Lists,
    pub body: u32,
    home: u32,
    /// Whether bodies may have changed since the list was made.
    is_old: bool,
}

/// What the neighbours do at a body.
pub struct Near {
    pub field: Field<f64, 1>,
    /// The part of it from those that are too close for their pull to be smooth.
    pub abrupt: Field<f64, 1>,
    /// The largest square of a speed over a distance.
    pub passing: f64,
    /// The largest mass of a pair over its distance cubed.
    pub falling: f64,
}

impl<'a> Neighbours<'a> {
    /// From the last regular step.
    #[inline(always)]
    pub fn old(args: &'a StepArgs, body: u32, row: &Row) -> Self {
        Self { args, lists: &args.lists, body, home: row.links.home, is_old: true }
    }

    /// From `lists` that have just been made.
    #[inline(always)]
    pub fn new(args: &'a StepArgs, lists: &'a Lists, body: u32) -> Self {
        Self { args, lists, body, home: body, is_old: false }
    }

    /// The regular field that goes with the list of an `interval`, at `time`, where the body is `sink`.
    #[inline(always)]
    pub fn regular<const IN_FIELD: bool>(
        &self,
        interval: &Interval,
        time: f64,
        sink: &Body<f64, 1>,
    ) -> Field<f64, 1> {
        self.lists.distant(self.home).extrapolated::<_, IN_FIELD>(
            interval,
            (time - interval.start) * self.args.rule.unit,
            sink,
        )
    }

    /// Visits this lane's part of them: each one's number, its row, and the share of its mass that the list stands for.
    #[inline(always)]
    pub fn for_each(&self, team: Team, mut visit: impl FnMut(u32, &Row, f64)) {
        let [start, len] = self.lists.extents.get(self.home);
        let mut entry = team.member();
        while entry < len {
            let mut other = self.lists.entries.get(start + entry);
            let mut row = self.args.rows.get(other);
            let mut next_heir = if self.is_old { row.links.heir } else { 0 };
            let mut share = 1.0;
            loop {
                if next_heir != 0 {
                    let heir = self.args.heirs.get(next_heir - 1);
                    other = heir.body;
                    row = self.args.rows.get(other);
                    share = heir.share;
                    next_heir = heir.next;
                }
                if other != self.body {
                    visit(other, &row, share);
                }
                if next_heir == 0 {
                    break;
                }
            }
            entry += team.lanes();
        }
    }

    /// At `time`, where the body is `sink`. A pull is abrupt if the source covers its distance within `abrupt_time`.
    /// The whole warp must call it.
    #[inline(always)]
    pub fn sum(&self, team: Team, sink: &Body<f64, 1>, time: f64, abrupt_time: Option<f64>) -> Near {
        let mut near =
            Near { field: Field::splat(0.0), abrupt: Field::splat(0.0), passing: 0.0, falling: 0.0 };
        self.for_each(
            team,
            #[inline(always)]
            |_, row, share| {
                let source = row.predicted::<1>(time, self.args.rule.unit);
                let mut inverse = 0.0;
                let pair = Pair::between::<Double>(sink, &source, self.args.softening_squared, |found| {
                    inverse = found;
                    found
                });
                let v = difference(source.rates[0], sink.rates[0]);
                let passing = dot(v, v) * (inverse * inverse);
                near.field.add(&pair, share * source.mass);
                if abrupt_time.is_some_and(|time| passing * (time * time) > 1.0) {
                    near.abrupt.add(&pair, share * source.mass);
                }
                near.passing = near.passing.max(passing);
                near.falling = near.falling.max((sink.mass + source.mass) * inverse * (inverse * inverse));
            },
        );
        for mask in team.masks() {
            add_across(&mut near.field, mask);
            if abrupt_time.is_some() {
                add_across(&mut near.abrupt, mask);
            }
            near.passing = near.passing.max(simt::shuffle_xor(near.passing, mask));
            near.falling = near.falling.max(simt::shuffle_xor(near.falling, mask));
        }
        near
    }
}

#[inline(always)]
fn add_across(field: &mut Field<f64, 1>, mask: u32) {
    unroll!(for number in 0..(Field::<f64, 1>::COMPONENTS) {
        let sum = field.component(number);
        *sum += simt::shuffle_xor(*sum, mask);
    });
}

/// `first + factor * second`.
#[inline(always)]
pub fn plus(mut first: Field<f64, 1>, factor: f64, mut second: Field<f64, 1>) -> Field<f64, 1> {
    unroll!(for number in 0..(Field::<f64, 1>::COMPONENTS) {
        *first.component(number) += factor * *second.component(number);
    });
    first
}
