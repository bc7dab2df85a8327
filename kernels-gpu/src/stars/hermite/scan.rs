//! After `finish`: compares the watched bodies with all others, shortens their steps, and lists their neighbours.

use bytemuck::{Pod, Zeroable};

use super::layout::{StepArgs, THREADS, plane, word};
use super::schedule::{level_of, step_of};
use crate::simt::{self, Shared};
use crate::stars::gravity::Body;
use crate::stars::taylor;
use crate::unroll;
use crate::vector::{Vector, difference, dot, size, vector};

/// The arguments of [`SCAN`](super::SCAN).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScanArgs {
    /// The step that has just ended.
    pub step: StepArgs,
    /// The first of the watched bodies to take.
    pub first: u32,
    /// The most to take.
    pub most: u32,
}

/// Watched bodies that are ruled out together, with one branch.
const BATCH: u32 = 8;

/// A little more than the square root of the 8 in [`horizon`](super::encounters::Encounters::horizon).
const MARGIN: f32 = 2.85;

/// A body in `f32`, relative to one of the watched.
struct Rough {
    position: Vector<f32>,
    velocity: Vector<f32>,
}

/// A watched body in shared memory. Its lengths and its step are times [`MARGIN`].
struct Watched {
    rough: Rough,
    radius: f32,
    radius_a_weight: f32,
    step: f32,
    /// The radius, and as far as it moves in its step.
    swept: f32,
}

/// A thread a body, in blocks of `THREADS`. Nearly every pair is ruled out in `f32`, by its distance alone.
#[inline(always)]
pub fn scan(ScanArgs { step: args, first, most }: ScanArgs) {
    let tile = Shared::<[f32; 4]>::declare::<{ 3 * THREADS }>();
    let end = args.clock.cast::<u32>().get(word::WATCHED).min(first.saturating_add(most));
    if end <= first {
        return;
    }
    let now = args.clock.cast::<f64>().get(word::NOW);
    let index = simt::global_index();
    let origin = just_stepped(&args, args.watched.get(first)[0]);
    let exact = present(&args, index.min(args.count - 1), now);
    let own = Rough::of(&args, &exact, &origin);
    let weight = args.encounters.weight(exact.mass) as f32;
    let speed = size(own.velocity);

    let mut start = first;
    while start < end {
        let len = THREADS.min(end - start);
        simt::barrier();
        if simt::thread_index() < len.next_multiple_of(BATCH) {
            let entry = start + simt::thread_index().min(len - 1);
            Watched::of(&args, entry, &origin).store(tile, simt::thread_index());
        }
        simt::barrier();
        let mut batch = 0;
        while batch < len {
            let mut are_far = true;
            unroll!(for place in 0..(BATCH as usize) {
                are_far &= Watched::load(tile, batch + place as u32).is_far(own.position, speed, weight);
            });
            if !are_far && index < args.count {
                for place in batch..len.min(batch + BATCH) {
                    if !Watched::load(tile, place).is_beyond_horizon(&own, weight) {
                        examine(&args, start + place, index, now);
                    }
                }
            }
            batch += BATCH;
        }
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

impl Watched {
    #[inline(always)]
    fn of(args: &StepArgs, entry: u32, origin: &Body<f64, 2>) -> Self {
        let [body, level] = args.watched.get(entry);
        let exact = just_stepped(args, body);
        let rough = Rough::of(args, &exact, origin);
        let step = (step_of(level) * args.rule.unit / args.frame.time_unit) as f32;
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
            swept: MARGIN * (radius + travel),
        }
    }

    /// What `is_far` reads comes first.
    #[inline(always)]
    fn store(&self, tile: Shared<[f32; 4]>, place: u32) {
        let Rough { position: [x, y, z], velocity: [vx, vy, vz] } = self.rough;
        tile.set(place, [x, y, z, self.swept]);
        tile.set(THREADS + place, [self.radius_a_weight, self.step, 0.0, 0.0]);
        tile.set(2 * THREADS + place, [vx, vy, vz, self.radius]);
    }

    #[inline(always)]
    fn load(tile: Shared<[f32; 4]>, place: u32) -> Self {
        let [x, y, z, swept] = tile.get(place);
        let [radius_a_weight, step, ..] = tile.get(THREADS + place);
        let [vx, vy, vz, radius] = tile.get(2 * THREADS + place);
        let rough = Rough { position: [x, y, z], velocity: [vx, vy, vz] };
        Self { rough, radius, radius_a_weight, step, swept }
    }

    /// Whether a body is beyond the horizon, whichever way the two move. A number that has overflowed rules nothing out.
    #[inline(always)]
    fn is_far(&self, position: Vector<f32>, speed: f32, weight: f32) -> bool {
        let r = difference(position, self.rough.position);
        let bound = simt::fma_f32(self.radius_a_weight, weight, simt::fma_f32(self.step, speed, self.swept));
        dot(r, r) > bound * bound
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
        let place = words.fetch_add(word::SIGHTINGS, 1);
        if u64::from(place) < args.sightings.len() {
            args.sightings.set(place, [body, index]);
        }
    }
    match args.rule.shortened(step, sighting.longest, now) {
        Some(shorter) if shorter < step => shorten(args, body, shorter),
        Some(_) => {}
        None => words.raise(word::FAULT, body + 1),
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
