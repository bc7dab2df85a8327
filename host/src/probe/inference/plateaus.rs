//! Reads a curve of latency against size as plateaus, and steps between them. It measures nothing.

use std::ops::{Range, RangeInclusive};

use super::Processor;
use super::sweep::envelope;
use crate::probe::Estimate;

/// A stretch is flat if its latencies lie within the first factor, over sizes that span the second.
const FLAT: f64 = 1.06;
const WIDE: f64 = 1.35;

/// Points that must lie on a flat stretch.
const SUPPORT: usize = 3;

/// The step up from a level is at least this many times as steep as the level's own end. The slow approach to a
/// level is not, since it only ever gets flatter.
const STEEPER: f64 = 2.0;

/// A curve that ends this many times above its last plateau has reached another level.
const ESCAPED: f64 = 1.5;

/// Shares of the loads that miss, at the low end of a capacity and at its value.
const HARDLY_ANY: f64 = 0.05;
const FEW: f64 = 0.1;

/// Factors in size over which a step rises halfway. Above the first it is not the edge of one cache, and below the
/// second it can be nothing else.
const BLURRED: f64 = 3.0;
const SHARP: f64 = 1.5;

/// A step that multiplies the latency by more than this may hide a level.
const TALL: f64 = 6.0;

/// Sizes that one level serves.
#[derive(Clone, Debug)]
pub struct Plateau {
    /// The widest flat part.
    pub sizes: RangeInclusive<u64>,
    /// The size at which its first flat part begins.
    pub start: u64,
    /// The median of the widest part, and the extremes of all. `None` if the curve only passes through this level.
    pub cycles: Option<Estimate>,
    /// Where it begins and ends, as indices into the curve.
    points: Range<usize>,
    /// The latency of its first and its last flat part.
    pub foot: f64,
    pub top: f64,
}

impl Plateau {
    /// Lets this level go on to the end of `upper`.
    pub fn extend(&mut self, upper: &Self) {
        self.points.end = upper.points.end;
        self.top = upper.top;
        if let (Some(cycles), Some(upper)) = (&mut self.cycles, upper.cycles) {
            cycles.high = upper.high;
        }
    }

    fn width(&self) -> f64 {
        *self.sizes.end() as f64 / *self.sizes.start() as f64
    }
}

/// Where a cache runs out.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The span of the chain there.
    pub bytes: Estimate,
    /// The latency before and after.
    pub hit: f64,
    pub miss: f64,
}

impl Step {
    /// The share of misses that would explain a latency.
    pub fn share_of_misses(&self, cycles: f64) -> f64 {
        (cycles - self.hit) / (self.miss - self.hit)
    }
}

pub struct Profile<'a> {
    points: &'a [(u64, f64)],
    envelope: Vec<f64>,
    /// Two levels differ in latency by at least this factor.
    distinct: f64,
}

impl<'a> Profile<'a> {
    /// Takes one point or more.
    pub fn new(points: &'a [(u64, f64)], processor: Processor) -> Self {
        let distinct = match processor {
            Processor::Gpu => 1.2,
            Processor::Cpu => 1.6,
        };
        Self { points, envelope: envelope(points), distinct }
    }

    /// The levels, from the fastest. There is at least one.
    pub fn plateaus(&self) -> Vec<Plateau> {
        let mut plateaus: Vec<Plateau> = Vec::new();
        let mut previous: Option<Plateau> = None;
        for part in self.flat_parts(0..self.points.len()) {
            match (plateaus.last_mut(), previous.replace(part.clone())) {
                (Some(level), Some(previous)) if !self.steps_up(level, &previous, &part) => {
                    level.extend(&part);
                    if part.width() > level.width() {
                        level.cycles = level.cycles.map(|cycles| Estimate { value: part.top, ..cycles });
                        level.sizes = part.sizes;
                    }
                }
                _ => plateaus.push(part),
            }
        }
        // Without these, the other levels would take the names of the first and the last.
        if plateaus.first().is_none_or(|first| first.foot > self.distinct * self.envelope[0]) {
            plateaus.insert(0, self.passing(0));
        }
        let end = self.points.len() - 1;
        if plateaus.last().is_some_and(|last| self.envelope[end] > ESCAPED.max(self.distinct) * last.top) {
            plateaus.push(self.passing(end));
        }
        plateaus
    }

    /// Whether a plateau is so short that it could be a pause in a noisy step.
    pub fn is_short(&self, plateau: &Plateau) -> bool {
        self.points[plateau.points.end - 1].0 < 2 * plateau.start
    }

    /// The step between two levels, if it is sharp enough to be one cache's.
    pub fn step(&self, lower: &Plateau, upper: &Plateau) -> Option<Step> {
        self.rise(lower, upper.foot).filter(|step| step.bytes.high <= BLURRED * step.bytes.value)
    }

    /// The beginning of a blurred step, if that is sharp. The rest is then a level that has no plateau.
    pub fn first_part_of_step(&self, lower: &Plateau, upper: &Plateau) -> Option<Step> {
        let part = self.rise(lower, upper.foot.min(TALL * lower.top));
        part.filter(|step| step.bytes.high <= SHARP * step.bytes.value)
    }

    fn rise(&self, lower: &Plateau, miss: f64) -> Option<Step> {
        let hit = lower.cycles.map(|_| lower.top)?;
        let first_above = |cycles: f64| self.envelope.partition_point(|&found| found <= cycles);
        // Before a tall step, a level that went unseen could pass for a few misses.
        let last_with = |share: f64| first_above(hit + share * (miss.min(TALL * hit) - hit)) - 1;
        let size = |index: usize| self.points[index].0 as f64;
        let low = size(last_with(HARDLY_ANY));
        let value = size(last_with(FEW));
        let high = self.points.get(first_above(hit.midpoint(miss)))?.0 as f64;
        Some(Step { bytes: Estimate { value, low, high }, hit, miss })
    }

    /// The widest flat stretch of `range`, with those that are then left on either side, in order.
    fn flat_parts(&self, range: Range<usize>) -> Vec<Plateau> {
        let stretches = range.clone().filter_map(|start| self.flat_from(start..range.end));
        let Some(widest) = stretches.max_by(|a, b| a.width().total_cmp(&b.width())) else {
            return Vec::new();
        };
        let before = range.start..widest.points.start;
        let after = widest.points.end..range.end;
        [self.flat_parts(before), vec![widest], self.flat_parts(after)].concat()
    }

    /// The flat stretch at the start of `range`, if there is one.
    fn flat_from(&self, range: Range<usize>) -> Option<Plateau> {
        let floor = self.envelope[range.start] / FLAT;
        let ceiling = self.envelope[range.start] * FLAT;
        let len = self.envelope[range.clone()].partition_point(|&cycles| cycles <= ceiling);
        let points = range.start..range.start + len;
        // One lucky measurement flattens the envelope before it, so the measurements themselves must agree.
        let on_it: Vec<_> =
            self.points[points.clone()].iter().filter(|point| (floor..=ceiling).contains(&point.1)).collect();
        let start = on_it.first()?.0;
        let end = on_it.last()?.0;
        let cycles = Estimate::of(on_it.iter().map(|point| point.1));
        let part = Plateau {
            sizes: start..=end,
            start,
            cycles: Some(cycles),
            points,
            foot: cycles.value,
            top: cycles.value,
        };
        (on_it.len() >= SUPPORT.max(len / 2) && part.width() >= WIDE).then_some(part)
    }

    /// Whether the flat part `upper` is another level than `level`, whose last flat part is `lower`.
    fn steps_up(&self, level: &Plateau, lower: &Plateau, upper: &Plateau) -> bool {
        let slope = |from: usize, to: usize| {
            (self.envelope[to] / self.envelope[from]).ln()
                / (self.points[to].0 as f64 / self.points[from].0 as f64).ln()
        };
        let first = lower.points.start;
        let last = lower.points.end - 1;
        let steepest = (last..upper.points.start).map(|index| slope(index, index + 1)).fold(0.0, f64::max);
        level.cycles.is_some_and(|cycles| upper.foot >= self.distinct * cycles.value)
            && steepest >= STEEPER * slope(first, last)
    }

    fn passing(&self, index: usize) -> Plateau {
        let bytes = self.points[index].0;
        let cycles = self.envelope[index];
        Plateau {
            sizes: bytes..=bytes,
            start: bytes,
            cycles: None,
            points: index..index + 1,
            foot: cycles,
            top: cycles,
        }
    }
}
