//! After `finish`: compares the watched bodies with all others, shortens their steps, and lists their neighbours.

use bytemuck::{Pod, Zeroable};

use super::bins::{Bins, Bodies, WARPS};
use super::layout::{StepArgs, THREADS, plane, word};
use super::schedule::{level_of, step_of};
use crate::simt::{self, Shared, Span, WARP};
use crate::stars::gravity::Body;
use crate::stars::taylor;
use crate::vector::{Vector, difference, dot, size, vector};

/// The arguments of [`OUTLINE`](super::OUTLINE) and [`SCAN`](super::SCAN).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScanArgs {
    /// The step that has just ended.
    pub step: StepArgs,
    /// Two for each watched body, which the first kernel leaves for the second.
    pub outlines: Span<[f32; 4]>,
    /// The first of the watched bodies to take.
    pub first: u32,
    /// The most to take.
    pub most: u32,
}

impl ScanArgs {
    /// One past the last of the watched bodies to take.
    #[inline(always)]
    fn end(&self) -> u32 {
        self.step.clock.cast::<u32>().get(word::WATCHED).min(self.first.saturating_add(self.most))
    }

    #[inline(always)]
    fn origin(&self) -> Body<f64, 2> {
        just_stepped(&self.step, self.step.watched.get(self.first)[0])
    }
}

/// A little more than the square root of the 8 in [`horizon`](super::encounters::Encounters::horizon).
const MARGIN: f32 = 2.85;

/// A body in `f32`, relative to one of the watched.
struct Rough {
    position: Vector<f32>,
    velocity: Vector<f32>,
}

/// A watched body. Its lengths and its step are times [`MARGIN`].
struct Watched {
    rough: Rough,
    radius: f32,
    radius_a_weight: f32,
    step: f32,
}

/// Any number of blocks. Every block of the scan reads each watched body, so those are first packed side by side.
#[inline(always)]
pub fn outline(args: ScanArgs) {
    let end = args.end();
    let mut entry = args.first + simt::global_index();
    while entry < end {
        Watched::of(&args.step, entry, &args.origin()).store(&args, entry);
        entry += simt::grid_size()[0] * simt::block_size();
    }
}

/// A thread a body, in blocks of `THREADS`. A block bins its bodies, and in each round every thread looks up a watched
/// one's surroundings among them. That rules out nearly every pair without a look at it.
#[inline(always)]
pub fn scan(args: ScanArgs) {
    let surroundings = Shared::<Bodies>::declare::<THREADS>();
    let end = args.end();
    if end <= args.first {
        return;
    }
    let step = &args.step;
    let now = step.clock.cast::<f64>().get(word::NOW);
    let index = simt::global_index();
    let exact = present(step, index.min(step.count - 1), now);
    let own = Rough::of(step, &exact, &args.origin());
    let weight = step.encounters.weight(exact.mass) as f32;
    let (bins, [top_speed, top_weight]) = Bins::of(own.position, [size(own.velocity), weight]);

    let mut start = args.first;
    while start < end {
        let entry = start + simt::thread_index();
        let watched = Watched::load(&args, entry.min(end - 1));
        let near = bins.around(watched.rough.position, watched.bound(top_speed, top_weight));
        surroundings.set(simt::thread_index(), if entry < end { near } else { Bodies::default() });
        simt::barrier();
        for first in (0..THREADS).step_by(WARP as usize) {
            let own_warp = simt::thread_index() / WARP;
            let lanes = surroundings.cast::<u32>().get(WARPS * (first + simt::lane()) + own_warp);
            let mut places = simt::ballot(lanes != 0);
            while places != 0 {
                let entry = start + first + places.trailing_zeros();
                places &= places - 1;
                if index < step.count && !Watched::load(&args, entry).is_beyond_horizon(&own, weight) {
                    examine(step, entry, index, now);
                }
            }
        }
        simt::barrier();
        start += THREADS;
    }
}

#[inline(always)]
fn present(args: &StepArgs, body: u32, now: f64) -> Body<f64, 2> {
    let lag = (now - args.get(plane::TIME, body)) * args.rule.unit;
    taylor::predict(args.get(plane::MASS, body), &args.motion::<1>(body), 3, lag)
}

/// A watched body is at the present time, and needs no prediction.
#[inline(always)]
fn just_stepped(args: &StepArgs, body: u32) -> Body<f64, 2> {
    let [position, velocity, acceleration, ..] = args.motion::<1>(body);
    Body {
        mass: args.get(plane::MASS, body),
        position,
        position_low: [0.0; 3],
        rates: [velocity, acceleration],
    }
}

impl Rough {
    #[inline(always)]
    fn of(args: &StepArgs, body: &Body<f64, 2>, origin: &Body<f64, 2>) -> Self {
        let scale = args.frame.length_scale;
        let speed_scale = scale * args.frame.time_unit;
        let position = vector(|axis| (scale * (body.position[axis] - origin.position[axis])) as f32);
        let velocity = vector(|axis| (speed_scale * (body.rates[0][axis] - origin.rates[0][axis])) as f32);
        Self { position, velocity }
    }
}

#[inline(always)]
fn rough_step(args: &StepArgs, level: u32) -> f32 {
    (step_of(level) * (args.rule.unit / args.frame.time_unit)) as f32
}

impl Watched {
    #[inline(always)]
    fn of(args: &StepArgs, entry: u32, origin: &Body<f64, 2>) -> Self {
        let [body, level] = args.watched.get(entry);
        let exact = just_stepped(args, body);
        let rough = Rough::of(args, &exact, origin);
        let step = rough_step(args, level);
        let travel = size(rough.velocity) * step;
        let rounding = 4.0 * f32::EPSILON * (size(rough.position) + travel);
        let [radius, radius_a_weight] = args.encounters.horizon(exact.mass, args.reach(body));
        let scale = args.frame.length_scale;
        let radius = (scale * radius) as f32 + rounding;
        Self {
            rough,
            radius: MARGIN * radius,
            radius_a_weight: MARGIN * (scale * radius_a_weight) as f32,
            step: MARGIN * step,
        }
    }

    #[inline(always)]
    fn store(&self, args: &ScanArgs, entry: u32) {
        let Rough { position: [x, y, z], velocity: [vx, vy, vz] } = self.rough;
        args.outlines.set(2 * entry, [x, y, z, self.radius]);
        args.outlines.set(2 * entry + 1, [vx, vy, vz, self.radius_a_weight]);
    }

    #[inline(always)]
    fn load(args: &ScanArgs, entry: u32) -> Self {
        let [x, y, z, radius] = args.outlines.get(2 * entry);
        let [vx, vy, vz, radius_a_weight] = args.outlines.get(2 * entry + 1);
        let rough = Rough { position: [x, y, z], velocity: [vx, vy, vz] };
        let step = MARGIN * rough_step(&args.step, args.step.watched.get(entry)[1]);
        Self { rough, radius, radius_a_weight, step }
    }

    /// How far the horizon is at most, for a body of no more than this speed and weight.
    #[inline(always)]
    fn bound(&self, speed: f32, weight: f32) -> f32 {
        self.radius + self.radius_a_weight * weight + self.step * (speed + size(self.rough.velocity))
    }

    #[inline(always)]
    fn is_beyond_horizon(&self, other: &Rough, weight: f32) -> bool {
        let r = difference(other.position, self.rough.position);
        let v = difference(other.velocity, self.rough.velocity);
        let radius = simt::fma_f32(self.radius_a_weight, weight, self.radius);
        dot(r, r) > simt::fma_f32(radius, radius, dot(v, v) * (self.step * self.step))
    }
}

#[inline(always)]
fn examine(args: &StepArgs, entry: u32, index: u32, now: f64) {
    let [body, level] = args.watched.get(entry);
    if body == index {
        return;
    }
    let words = args.clock.cast::<u32>();
    let step = step_of(level);
    let other = present(args, index, now);
    let sighting =
        args.encounters.sight(&just_stepped(args, body), step * args.rule.unit, args.reach(body), &other);
    if sighting.is_near {
        record_sighting(words, args.sightings, [body, index]);
    }
    match args.rule.shortened(step, sighting.longest, now) {
        Some(shorter) if shorter < step => shorten(args, body, shorter),
        Some(_) => {}
        None => words.raise(word::FAULT, body + 1),
    }
}

/// Counts a body and its neighbour in the `words` of the clock, and lists them if there is room.
#[inline(always)]
pub fn record_sighting(words: Span<u32>, sightings: Span<[u32; 2]>, pair: [u32; 2]) {
    let place = words.fetch_add(word::SIGHTINGS, 1);
    if u64::from(place) < sightings.len() {
        sightings.set(place, pair);
    }
}

/// Several threads may shorten one step. Each moves the body on from the level that it found.
#[inline(always)]
fn shorten(args: &StepArgs, body: u32, step: f64) {
    // A power of two has all its bits in its upper word.
    let upper = (step.to_bits() >> 32) as u32;
    let before = args.planes.skip(plane::STEP * args.count + body).cast::<u32>().fetch_min(1, upper);
    if upper < before {
        let words = args.clock.cast::<u32>();
        words.fetch_add(word::POPULATIONS + level_of(f64::from_bits(u64::from(before) << 32)), u32::MAX);
        words.fetch_add(word::POPULATIONS + level_of(step), 1);
    }
}
