//! A call on the CPU, in double. SIMD lanes run across sources, so one sink fills them as well as many. The work
//! is cut up in a way that does not depend on the number of threads, so neither do the bits.

use std::array::from_fn;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Level, Simd, dispatch};
use kernels_gpu::stars::grape::{Answer, Clock, Record, Sink};
use kernels_gpu::stars::gravity::{Body, Double, Field, Pair, distance_squared};
use kernels_gpu::vector::{Vector, vector};

use super::call::{Call, merge};
use crate::device::lanes::{Element, Lanes};
use crate::device::threads;
use crate::stars::gravity::MAX_NEIGHBOURS;

/// A task predicts this many sources, which then stay in the cache for this many sinks.
const TASK_SOURCES: usize = 2048;
const TASK_SINKS: usize = 256;

/// Sources that are ruled out together as the nearest.
const GROUP: usize = 64;

type Plane = [f64; GROUP];

/// Predicted sources. Spare places hold massless ones, beyond all others.
struct Group<'a, const R: usize> {
    records: &'a [Record<R>],
    position: Vector<Plane>,
    rates: [Vector<Plane>; R],
    mass: Plane,
    /// The ids' bits.
    id: Plane,
}

pub fn answers<const R: usize>(records: &[Record<R>], call: &Call<R>) -> Vec<Answer<R>> {
    let mut answers = vec![Answer::empty(); call.sinks.len()];
    let batches = call.sinks.chunks(TASK_SINKS).zip(answers.chunks_mut(TASK_SINKS));
    threads::for_each(batches, |(sinks, answers)| {
        let tasks = records[..call.sources as usize].chunks(TASK_SOURCES);
        let run = |records| dispatch!(Level::new(), simd => task(simd, records, sinks, call));
        for parts in threads::map(tasks, run) {
            answers.iter_mut().zip(&parts).for_each(|(answer, part)| merge(answer, part));
        }
    });
    answers
}

/// The ids in each sink's radius, unless there are too many in all.
pub fn neighbours<const R: usize>(records: &[Record<R>], call: &Call<R>) -> Option<Vec<Vec<i32>>> {
    let predict = |records| Group::predict(records, call.clock);
    let groups = threads::map(records[..call.sources as usize].chunks(GROUP), predict);
    let total = AtomicUsize::new(0);
    let list = |sink: &Sink<R>| {
        let mut list = Vec::new();
        for group in &groups {
            let inside = group.others(sink).filter(|(squared, _)| *squared < sink.radius_squared);
            list.extend(inside.map(|(_, record)| record.id.cast_signed()));
        }
        (total.fetch_add(list.len(), Relaxed) + list.len() <= MAX_NEIGHBOURS).then_some(list)
    };
    threads::map(call.sinks.iter(), list).into_iter().collect()
}

#[inline(always)]
fn task<S: Simd, const R: usize>(
    simd: S,
    records: &[Record<R>],
    sinks: &[Sink<R>],
    call: &Call<R>,
) -> Vec<Answer<R>> {
    let groups: Vec<_> = records.chunks(GROUP).map(|records| Group::predict(records, call.clock)).collect();
    let mut answers = Vec::with_capacity(sinks.len());
    for sink in sinks {
        answers.push(answer(simd, &groups, sink, call.softening_squared));
    }
    answers
}

#[inline(always)]
fn answer<S: Simd, const R: usize>(
    simd: S,
    groups: &[Group<R>],
    sink: &Sink<R>,
    softening_squared: f64,
) -> Answer<R> {
    let splat = |value| Lanes::<S, f64>::splat(simd, value);
    let zero = splat(0.0);
    let own_id = splat(f64::with_bits(sink.id));
    let softening_squared = splat(softening_squared);
    let position = sink.position.map(splat);
    let rates = sink.rates.map(|rate| rate.map(splat));
    let body = Body { position, position_low: position, mass: zero, rates };
    let mut field = Field::<_, R>::splat(zero);
    let mut answer = Answer::empty();

    for group in groups {
        let mut least = splat(f64::INFINITY);
        for first in (0..GROUP).step_by(Lanes::<S, f64>::LEN) {
            let source = group.lanes(simd, first);
            let id = Lanes::<S, f64>::load(simd, &group.id[first..]);
            let [x, y, z] = body.separation::<Double>(&source);
            let squared = x * x + y * y + z * z;
            least = least.least_unless_same(squared, id, own_id);
            let pair = Pair::between::<Double>(
                &body,
                &source,
                softening_squared,
                #[inline(always)]
                |inverse| {
                    let inverse = inverse.zero_where_same(id, own_id).zero_where_same(source.mass, zero);
                    // Order 2 has no ids, and knows the sink itself only by its position.
                    if R == 0 { inverse.zero_where_same(squared + softening_squared, zero) } else { inverse }
                },
            );
            field.add(&pair, source.mass);
        }
        if least.as_slice().iter().any(|&squared| squared < answer.distance_squared) {
            for (squared, record) in group.others(sink) {
                if squared < answer.distance_squared {
                    answer.distance_squared = squared;
                    answer.nearest_address = record.address;
                    answer.nearest_id = record.id;
                }
            }
        }
    }
    // `map` would be compiled apart from this function, without its SIMD instructions.
    answer.potential = -field.depth.sum();
    for axis in 0..3 {
        answer.acceleration[axis] = field.acceleration[axis].sum();
        for level in 0..R {
            answer.derivatives[level][axis] = field.derivatives[level][axis].sum();
        }
    }
    answer
}

impl<'a, const R: usize> Group<'a, R> {
    fn predict(records: &'a [Record<R>], clock: Clock) -> Self {
        let blank = [0.0; GROUP];
        let mut group = Self {
            records,
            position: [[1e150; GROUP]; 3],
            rates: from_fn(|_| [blank; 3]),
            mass: blank,
            id: blank,
        };
        for (place, record) in records.iter().enumerate() {
            let body = record.predicted(clock);
            // Adding zero turns a negative zero into a plain one, whose bits the screen knows.
            group.mass[place] = body.mass + 0.0;
            group.id[place] = f64::with_bits(record.id);
            for axis in 0..3 {
                group.position[axis][place] = body.position[axis];
                (0..R).for_each(|level| group.rates[level][axis][place] = body.rates[level][axis]);
            }
        }
        group
    }

    /// The sources from place `first`, one in each lane.
    #[inline(always)]
    fn lanes<S: Simd>(&self, simd: S, first: usize) -> Body<Lanes<S, f64>, R> {
        let mass = Lanes::<S, f64>::load(simd, &self.mass[first..]);
        let mut body = Body { position: [mass; 3], position_low: [mass; 3], mass, rates: [[mass; 3]; R] };
        for axis in 0..3 {
            body.position[axis] = Lanes::<S, f64>::load(simd, &self.position[axis][first..]);
            for level in 0..R {
                body.rates[level][axis] = Lanes::<S, f64>::load(simd, &self.rates[level][axis][first..]);
            }
        }
        body
    }

    /// The sources that are not `sink` itself, each with its squared distance.
    fn others(&self, sink: &Sink<R>) -> impl Iterator<Item = (f64, &Record<R>)> {
        let others = self.records.iter().enumerate().filter(|(_, record)| record.id != sink.id);
        others.map(|(place, record)| {
            (distance_squared(sink.position, vector(|axis| self.position[axis][place])), record)
        })
    }
}
