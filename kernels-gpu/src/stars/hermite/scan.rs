//! After `finish`: compares the watched bodies with all others, shortens their steps, and lists their neighbours.

use bytemuck::{Pod, Zeroable};

use super::layout::{StepArgs, THREADS, plane, word};
use super::schedule::{level_of, step_of};
use crate::simt::{self, Shared};
use crate::stars::gravity::Body;
use crate::stars::taylor;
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

/// A body in `f32`, relative to one of the watched.
struct Rough {
    position: Vector<f32>,
    velocity: Vector<f32>,
    /// How far rounding may have moved it.
    blur: f32,
}

/// A thread a body, in blocks of `THREADS`. Nearly every pair is ruled out in `f32`.
#[inline(always)]
pub fn scan(ScanArgs { step: args, first, most }: ScanArgs) {
    let tile = Shared::<[f32; 4]>::declare::<{ 3 * THREADS }>();
    let end = args.clock.cast::<u32>().get(word::WATCHED).min(first.saturating_add(most));
    if end <= first {
        return;
    }
    let now = args.clock.cast::<f64>().get(word::NOW);
    let index = simt::global_index();
    let origin = present(&args, args.watched.get(first)[0], now);
    let own = present(&args, index.min(args.count - 1), now);
    let rough = Rough::of(&args, &own, &origin);
    let weight = args.encounters.weight(own.mass) as f32;

    let mut start = first;
    while start < end {
        let len = THREADS.min(end - start);
        simt::barrier();
        if simt::thread_index() < len {
            load_watched(&args, tile, start + simt::thread_index(), &origin, now);
        }
        simt::barrier();
        for place in 0..len {
            let [x, y, z, radius] = tile.get(place);
            let [vx, vy, vz, radius_a_weight] = tile.get(THREADS + place);
            let [step_squared, ..] = tile.get(2 * THREADS + place);
            let r = difference(rough.position, [x, y, z]);
            let v = difference(rough.velocity, [vx, vy, vz]);
            let radius = simt::fma_f32(radius_a_weight, weight, radius);
            let horizon_squared = 8.1 * simt::fma_f32(radius, radius, dot(v, v) * step_squared);
            // A number that has overflowed rules nothing out.
            let is_far = dot(r, r) > horizon_squared;
            if !is_far && index < args.count {
                examine(&args, start + place, index, &own, now);
            }
        }
        start += THREADS;
    }
}

#[inline(always)]
fn present(args: &StepArgs, body: u32, now: f64) -> Body<f64, 2> {
    let lag = (now - args.get(plane::TIME, body)) * args.rule.unit;
    taylor::predict(args.get(plane::MASS, body), &args.motion::<1>(body), 3, lag)
}

impl Rough {
    #[inline(always)]
    fn of(args: &StepArgs, body: &Body<f64, 2>, origin: &Body<f64, 2>) -> Self {
        let scale = args.frame.length_scale;
        let speed_scale = scale * args.frame.time_unit;
        let position = vector(|axis| (scale * (body.position[axis] - origin.position[axis])) as f32);
        let velocity = vector(|axis| (speed_scale * (body.rates[0][axis] - origin.rates[0][axis])) as f32);
        Self { position, velocity, blur: 4.0 * f32::EPSILON * size(position) }
    }
}

#[inline(always)]
fn load_watched(args: &StepArgs, tile: Shared<[f32; 4]>, entry: u32, origin: &Body<f64, 2>, now: f64) {
    let [body, level] = args.watched.get(entry);
    let exact = present(args, body, now);
    let Rough { position: [x, y, z], velocity, blur } = Rough::of(args, &exact, origin);
    let step = (step_of(level) * args.rule.unit / args.frame.time_unit) as f32;
    let blur = blur + 4.0 * f32::EPSILON * size(velocity) * step;
    let [radius, radius_a_weight] = args.encounters.horizon(exact.mass, args.reach(body));
    let scale = args.frame.length_scale;
    let [vx, vy, vz] = velocity;
    let place = simt::thread_index();
    tile.set(place, [x, y, z, (scale * radius) as f32 + blur]);
    tile.set(THREADS + place, [vx, vy, vz, (scale * radius_a_weight) as f32]);
    tile.set(2 * THREADS + place, [step * step, 0.0, 0.0, 0.0]);
}

#[inline(always)]
fn examine(args: &StepArgs, entry: u32, index: u32, other: &Body<f64, 2>, now: f64) {
    let [body, level] = args.watched.get(entry);
    if body == index {
        return;
    }
    let words = args.clock.cast::<u32>();
    let step = step_of(level);
    let sighting =
        args.encounters.sight(&present(args, body, now), step * args.rule.unit, args.reach(body), other);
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
