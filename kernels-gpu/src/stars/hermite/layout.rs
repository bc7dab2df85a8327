//! What the kernels of a block step share.

use bytemuck::{Pod, Zeroable};

use super::encounters::{Encounters, Reach};
use super::schedule::{LEVELS, Rule, step_of};
use super::scheme::levels;
use crate::real::Constant;
use crate::simt::{Span, WARP};
use crate::stars::gravity::{Bodies, Frame};
use crate::stars::taylor::Motion;
use crate::unroll;
use crate::vector::vector;

/// The numbers of a body, each in a plane of its own.
pub mod plane {
    /// Its mass, times G.
    pub const MASS: u32 = 0;
    /// The time that it has reached.
    pub const TIME: u32 = 1;
    /// Its step.
    pub const STEP: u32 = 2;
    /// Then x, y and z of each level of its motion.
    pub const MOTION: u32 = 3;
}

/// Where a run stands. Kernels reach its fields one by one, through [`word`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Clock {
    /// The time of the last block step.
    pub now: f64,
    /// The time of the block step under way.
    pub next: f64,
    /// Block steps so far.
    pub block_steps: u64,
    /// The sum of their active bodies.
    pub particle_steps: u64,
    /// Active bodies that have been listed.
    pub listed: u32,
    /// The number of active bodies, once all are listed.
    pub active: u32,
    /// One more than a body that cannot go on. Unless it is zero, steps do nothing.
    pub fault: u32,
    /// Bodies whose next steps are to be compared with all others.
    pub watched: u32,
    /// Neighbours that the comparison has found. Until the host has taken them, steps do nothing.
    pub sightings: u32,
    /// The largest [`excess_word`](super::encounters::excess_word) of any source so far.
    pub excess: u32,
    /// What `excess` was when the block step under way began.
    pub excess_before: u32,
    /// Zero.
    pub padding: u32,
    /// The bodies on each level.
    pub populations: [u32; LEVELS as usize],
}

impl Clock {
    /// The length of the next block step.
    pub fn finest_step(&self) -> f64 {
        step_of(self.populations.iter().rposition(|&bodies| bodies > 0).unwrap_or(0) as u32)
    }
}

/// The index of each field of a [`Clock`], in words of that field's size.
#[allow(missing_docs, reason = "they are named as the fields")]
pub mod word {
    use core::mem::offset_of;

    use super::Clock;

    pub const NOW: u32 = offset_of!(Clock, now) as u32 / 8;
    pub const NEXT: u32 = offset_of!(Clock, next) as u32 / 8;
    pub const BLOCK_STEPS: u32 = offset_of!(Clock, block_steps) as u32 / 8;
    pub const PARTICLE_STEPS: u32 = offset_of!(Clock, particle_steps) as u32 / 8;
    pub const LISTED: u32 = offset_of!(Clock, listed) as u32 / 4;
    pub const ACTIVE: u32 = offset_of!(Clock, active) as u32 / 4;
    pub const FAULT: u32 = offset_of!(Clock, fault) as u32 / 4;
    pub const WATCHED: u32 = offset_of!(Clock, watched) as u32 / 4;
    pub const SIGHTINGS: u32 = offset_of!(Clock, sightings) as u32 / 4;
    pub const EXCESS: u32 = offset_of!(Clock, excess) as u32 / 4;
    pub const EXCESS_BEFORE: u32 = offset_of!(Clock, excess_before) as u32 / 4;
    pub const POPULATIONS: u32 = offset_of!(Clock, populations) as u32 / 4;
}

/// The arguments of the kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StepArgs {
    /// The bodies' planes. Those with mass come first.
    pub planes: Span<f64>,
    /// A [`Clock`].
    pub clock: Span<u64>,
    /// The active bodies, in no order.
    pub active: Span<u32>,
    /// The predictions in double. Their ids are not used.
    pub exact: Bodies,
    /// The predictions in `frame` and the terms' precision. In double they are `exact`.
    pub rounded: Bodies,
    /// For each active body, the field from each slice of the sources.
    pub partial_fields: Span<f64>,
    /// Unless empty, this is a side step: all bodies go to `limit`, and here go their planes of position and
    /// velocity. Nothing else changes.
    pub side_step: Span<f64>,
    /// The coordinates of `rounded`.
    pub frame: Frame,
    /// What takes a potential, an acceleration and each derivative back from there.
    pub scales: [f64; 5],
    /// The square of the softening length, in the frame.
    pub rounded_softening: Constant,
    /// The square of the softening length, in the caller's units.
    pub exact_softening: f64,
    /// How steps are chosen.
    pub rule: Rule,
    /// No step ends after this.
    pub limit: f64,
    /// The number of bodies, and the length of a plane.
    pub count: u32,
    /// The number with mass.
    pub sources: u32,
    /// Empty, or for each body what to add to its field, which is zero between steps. In place of the depth stands
    /// the inverse of the longest step that the body may take next.
    pub extra: Span<f64>,
    /// Empty, or the two numbers of each body's [`Reach`].
    pub reaches: Span<f64>,
    /// The watched bodies, each with the level of its step, in no order.
    pub watched: Span<[u32; 2]>,
    /// Watched bodies, each with a neighbour, in no order. Those that do not fit are only counted.
    pub sightings: Span<[u32; 2]>,
    /// Which steps are watched, and what is looked for.
    pub encounters: Encounters,
}

impl StepArgs {
    #[inline(always)]
    pub(super) fn get(&self, plane: u32, body: u32) -> f64 {
        self.planes.get(plane * self.count + body)
    }

    #[inline(always)]
    pub(super) fn set(&self, plane: u32, body: u32, value: f64) {
        self.planes.set(plane * self.count + body, value);
    }

    #[inline(always)]
    pub(super) fn reach(&self, body: u32) -> Reach {
        Reach::among(self.reaches, body)
    }

    /// Sets the clock for a block step that ends at `next`. One thread must call it.
    #[inline(always)]
    pub(super) fn begin_step(&self, next: f64) {
        let words = self.clock.cast::<u32>();
        words.set(word::EXCESS_BEFORE, words.get(word::EXCESS));
        words.set(word::WATCHED, 0);
        self.clock.cast::<f64>().set(word::NEXT, next);
    }

    /// Whether a body at `time` moves to `next`. Leapfrog's bodies all take the shortest step that any of them wants.
    #[inline(always)]
    pub(super) fn is_due<const R: usize>(&self, time: f64, step: f64, next: f64) -> bool {
        !self.side_step.is_empty() | (R == 0) | (time + step == next)
    }

    #[inline(always)]
    pub(super) fn motion<const R: usize>(&self, body: u32) -> Motion {
        let mut motion = [[0.0; 3]; 8];
        unroll!(for level in 0..(levels(R)) {
            motion[level] = vector(|axis| self.get(plane::MOTION + (3 * level + axis) as u32, body));
        });
        motion
    }
}

/// Threads in a block of each kernel.
pub const THREADS: u32 = 128;

/// Warps in such a block. In the force kernel each takes its own share of a slice.
pub const WARPS: u32 = THREADS / WARP;

/// The most blocks of a launch that goes through the active bodies: as many as an H100 runs at once.
pub const MAX_BLOCKS: u32 = 528;

/// How the pairs of a block step are cut into *items*: a *group* of active bodies and a *slice* of the sources.
///
/// It depends on the numbers of bodies alone, and so do the bits of every sum.
#[derive(Clone, Copy)]
pub struct Split {
    /// The number of groups.
    pub groups: u32,
    /// The number of slices.
    pub slices: u32,
    /// Sources in a warp's share of a slice.
    pub share: u32,
}

impl Split {
    /// A share is a multiple of this, which is the most that the pair loop is unrolled.
    pub const GRAIN: u32 = 8;

    /// Items come in up to this many rounds of all blocks. With more, the last matters less.
    const MOST_ROUNDS: u32 = 8;

    /// A smaller share costs more in sums than it gains in time.
    const LEAST_SHARE: u32 = 16;

    /// Another round is worth its overhead if shares stay this large.
    const GOOD_SHARE: u32 = 128;

    /// Active bodies in a group at an order.
    pub const fn group_len(rates: usize) -> u32 {
        if rates <= 1 { 2 * WARP } else { WARP }
    }

    /// For one or more active bodies.
    #[inline(always)]
    pub fn new<const R: usize>(active: u32, sources: u32) -> Self {
        let groups = active.div_ceil(Self::group_len(R));
        let good_items = groups.saturating_mul(sources / (WARPS * Self::GOOD_SHARE));
        let rounds = (good_items / MAX_BLOCKS).clamp(1, Self::MOST_ROUNDS);
        let slices = (rounds * MAX_BLOCKS / groups).max(1);
        let share = sources.div_ceil(slices * WARPS).next_multiple_of(Self::GRAIN).max(Self::LEAST_SHARE);
        Self { groups, slices: sources.div_ceil(share * WARPS).max(1), share }
    }

    /// The most slices that a group can have.
    pub fn most_slices(sources: u32) -> u32 {
        sources.div_ceil(Self::LEAST_SHARE * WARPS).max(1)
    }

    /// The most partial fields that a step can have.
    pub fn most_fields(rates: usize, count: u32, sources: u32) -> u64 {
        let by_items = (Self::MOST_ROUNDS * MAX_BLOCKS * Self::group_len(rates)).max(count);
        u64::from(by_items).min(u64::from(count) * u64::from(Self::most_slices(sources)))
    }
}
