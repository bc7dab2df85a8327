//! When the regular steps are, and how finely the tree is opened. Both follow from what the last one has found.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::stars::ahmad_cohen::layout::Interval;
use kernels_gpu::stars::hermite::schedule::{LEVELS, level_of, step_of};
use kernels_gpu::stars::tree::Tally;

use crate::Result;
use crate::error::require;
use crate::formats::Sections;

const SCHEDULE: &str = "neighbours/schedule";

/// With more neighbours in the mean, their sums cost more than twice as many walks of the tree would.
const MOST_NEIGHBOURS: f64 = 24.0;

/// One warp sums a list, so a longer one would hold up every block step that its body takes.
const LONGEST_LIST: f64 = 2048.0;

/// The most angle, over `eta`, that an orbit in the regular field may cover in an interval.
const MOST_ANGLE: f64 = 1.5;

/// An interval doubles only if it would then stay within this share of each limit.
const HYSTERESIS: f64 = 0.8;

/// The share of the allowed error that the tree aims at, which leaves room for the scatter of its measurement.
const AIM: f64 = 0.55;

/// The most by which the tolerance falls and rises at once.
const TOLERANCE_FACTORS: [f64; 2] = [0.125, 1.5];

/// The most tolerance over the allowed error. Past that the cells' sizes alone decide which are opened.
const LOOSEST: f64 = 16.0;

/// Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Schedule {
    pub interval: Interval,
    /// For the next walk of the tree.
    pub tolerance: f64,
    /// One if the next interval may be twice as long.
    may_double: u64,
    pub statistics: Statistics,
}

/// What the neighbour scheme has done so far.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Statistics {
    /// With the one at the start.
    pub regular_steps: u64,
    /// The largest that any of those has measured.
    pub tree_error: f64,
    /// The mean length of the present lists.
    pub neighbours: f64,
}

impl Statistics {
    /// Zeros if the sections are those of a run by direct sums.
    pub(crate) fn saved_in(sections: &Sections) -> Result<Self> {
        Ok(sections
            .optional_value::<Schedule>(SCHEDULE)?
            .map(|schedule| schedule.statistics)
            .unwrap_or_default())
    }
}

/// Whether these are the sections of a run with the neighbour scheme.
pub fn is_in(sections: &Sections) -> bool {
    !sections.entries().is_empty()
}

impl Schedule {
    pub fn first(regular_step: f64, tree_error: f64) -> Self {
        let interval = Interval { length: regular_step, ..Interval::zeroed() };
        Self { interval, tolerance: AIM * tree_error, ..Self::zeroed() }
    }

    pub fn save(&self, sections: &mut Sections) {
        sections.put(SCHEDULE, &[*self]);
    }

    /// For a run that has reached `now`.
    pub fn load(sections: &Sections, now: f64) -> Result<Self> {
        let schedule: Self = sections.value(SCHEDULE)?;
        let Interval { start, length, .. } = schedule.interval;
        let is_step = level_of(length) < LEVELS && length == step_of(level_of(length));
        let is_on_time = start <= now && now < start + length && (start / length).fract() == 0.0;
        require!(is_step && is_on_time, "the saved run's regular step is out of step");
        Ok(schedule)
    }

    /// The time of the next regular step.
    pub fn end(&self) -> f64 {
        self.interval.start + self.interval.length
    }

    /// The first guess for the interval that begins at `start`.
    pub fn following(mut self, start: f64) -> Self {
        let doubled = 2.0 * self.interval.length;
        if self.may_double == 1 && doubled < 1.0 && (start / doubled).fract() == 0.0 {
            self.interval.length = doubled;
        }
        self.interval.start = start;
        self.statistics.regular_steps += 1;
        self
    }

    /// Halves the interval, unless it is then too short to count with.
    pub fn halve(&mut self) -> Result<()> {
        self.interval.length *= 0.5;
        let Interval { start, length, .. } = self.interval;
        require!(
            level_of(length) < LEVELS && start + 0.25 * length > start,
            "the neighbour scheme finds no regular step that is short enough: turn it off"
        );
        Ok(())
    }

    /// Brings the tolerance nearer to what the `measured` error asks for.
    pub fn adapt_tolerance(&mut self, measured: f64, allowed: f64) {
        let [least, most] = TOLERANCE_FACTORS;
        let wanted = AIM * allowed / measured;
        // A measurement scatters, so one that is allowed moves the tolerance only a part of the way.
        let factor = if measured <= allowed { wanted.cbrt() } else { wanted }.min(most).max(least);
        self.tolerance = (factor * self.tolerance).min(LOOSEST * allowed);
    }

    /// Takes note of the lists and the error with which the interval begins.
    pub fn settle(&mut self, demand: Demand, measured: f64) {
        self.may_double = (demand.doubled().greatest() < HYSTERESIS).into();
        self.statistics.tree_error = self.statistics.tree_error.max(measured);
        self.statistics.neighbours = demand.neighbours;
    }
}

/// How much of each limit on the interval some lists take up.
#[derive(Clone, Copy)]
pub struct Demand {
    neighbours: f64,
    /// It grows with the cube of the interval.
    of_lists: f64,
    /// It grows in proportion.
    of_tide: f64,
}

impl Demand {
    /// For an interval of this `length` in the tree's frame, where an external field allows the `longest`.
    pub fn of(tally: &Tally, [bodies, sources]: [u32; 2], [length, longest]: [f64; 2], eta: f64) -> Self {
        // A body with mass is on its own list, and is not its own neighbour.
        let mean = |entries: u64| entries.saturating_sub(sources.into()) as f64 / f64::from(bodies);
        Self {
            neighbours: mean(tally.entries),
            of_lists: (mean(tally.by_step) / MOST_NEIGHBOURS).max(f64::from(tally.longest) / LONGEST_LIST),
            of_tide: (f64::from(tally.tide).sqrt() * length / (MOST_ANGLE * eta)).max(length / longest),
        }
    }

    pub fn is_too_much(&self) -> bool {
        self.greatest() > 1.0
    }

    fn doubled(self) -> Self {
        Self { of_lists: 8.0 * self.of_lists, of_tide: 2.0 * self.of_tide, ..self }
    }

    fn greatest(&self) -> f64 {
        self.of_lists.max(self.of_tide)
    }
}
