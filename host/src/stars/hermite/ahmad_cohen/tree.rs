//! The tree's part in a regular step: the new lists and regular fields, and the interval for which they are good.

use bytemuck::{Zeroable, cast_slice};
use kernels_gpu::simt::WARP;
use kernels_gpu::stars::ahmad_cohen::layout::StepArgs;
use kernels_gpu::stars::gravity::Frame;
use kernels_gpu::stars::hermite::layout::THREADS;
use kernels_gpu::stars::hermite::{CONDENSE, CondenseArgs};
use kernels_gpu::stars::tree::{
    BUILD, BuildArgs, CELL_QUADS, CHILDREN, Criterion, DISTANT, GATHER, KEY, LEAF, LIST, PROBE, PROBED,
    ProbeArgs, SAMPLE, SAMPLED, SORT, SOURCE_QUADS, SampleArgs, SortArgs, Tally, TreeArgs,
};
use kernels_gpu::vector::{Vector, difference, distance, squared_length};

use super::in_field::longest_interval;
use super::lists::ListBuffers;
use super::schedule::{Demand, Schedule};
use crate::device::{Buffer, Cost, Kernel, Shape, pieces};
use crate::stars::external::ExternalField;
use crate::stars::hermite::Settings;
use crate::stars::median::{median, median_vector};
use crate::{Device, Error, Result};

/// A source is a neighbour if it could cover its distance in this many regular steps, over `eta`.
const HORIZON: f64 = 0.5;

/// With fewer regular steps in the horizon, a body's own step could jump over a source that is not in its list.
pub(super) const LEAST_HORIZON: f64 = 3.0;

/// The least relative speed that is assumed, over the bodies' median.
const LEAST_SPEED: f64 = 0.75;

/// Pairs that are to be regularised are in each other's lists from this many times their distance.
const PAIRING: f64 = 1.5;

/// The frame's unit of mass is the total mass, rounded to one of so many values between two powers of two.
const MASSES_AN_OCTAVE: f64 = 16.0;

/// Each shrinks the tolerance. After so many walks every cell that matters has been opened.
const MOST_WALKS: u32 = 12;

/// The probe's blocks take this many leaves each, unless that makes more blocks than the second number.
const PROBE_SLICES: [u32; 2] = [32, 1024];

/// Under a watchdog: the cost of a cell or a source, and how many a body meets at the least error.
const VISIT: Cost = Cost { other: 64, fp64: 0 };
const MOST_VISITS: u32 = 1 << 16;

pub struct Tree {
    device: Device,
    eta: f64,
    allowed_error: f64,
    field: ExternalField,
    keys: Buffer<[u64; 2]>,
    sources: Buffer<[f32; 4]>,
    cells: Buffer<[f32; 4]>,
    tally: Buffer<u64>,
    /// The sample to which the frame is fitted, and later the accelerations of the probe.
    numbers: Buffer<f64>,
    partial_fields: Buffer<f64>,
}

/// The bodies for which lists are made.
#[derive(Clone, Copy)]
pub struct Bodies<'a> {
    /// Its buffers must be alive. The list of active bodies receives them all, in the tree's order.
    pub step: &'a StepArgs,
    pub count: u32,
    pub sources: u32,
}

/// The number of the first cell of each level, and its cells, from the root to the leaves.
fn levels(bodies: u32) -> Vec<(u32, u32)> {
    let below =
        |&(first, count): &(u32, u32)| (count * LEAF < bodies).then_some((first + count, count * CHILDREN));
    std::iter::successors(Some((0, 1)), below).collect()
}

fn probe_slices(bodies: u32) -> u32 {
    bodies.div_ceil(LEAF * PROBE_SLICES[0]).min(PROBE_SLICES[1])
}

impl Tree {
    pub fn new(device: &Device, settings: &Settings, field: ExternalField, most: u32) -> Result<Self> {
        let cells: u32 = levels(most).iter().map(|&(_, count)| count).sum();
        Ok(Self {
            device: device.clone(),
            eta: settings.eta,
            allowed_error: settings.tree_error,
            field,
            keys: device.buffer(most as usize)?,
            sources: device.buffer((most.next_multiple_of(LEAF) * SOURCE_QUADS) as usize)?,
            cells: device.buffer((cells * CELL_QUADS) as usize)?,
            tally: device.buffer(size_of::<Tally>() / size_of::<u64>())?,
            numbers: device.buffer(6 * SAMPLED.max(PROBED) as usize)?,
            partial_fields: device.buffer((6 * PROBED * probe_slices(most)) as usize)?,
        })
    }

    /// Fills `lists` for the start of the schedule's interval, which it shortens as far as it must.
    pub fn split(
        &mut self,
        bodies: Bodies,
        mut schedule: Schedule,
        lists: &mut ListBuffers,
    ) -> Result<Schedule> {
        let counts = [bodies.count, bodies.sources];
        let sample = self.sample(bodies, schedule.interval.start)?;
        let mut args = self.build(bodies, &sample, schedule.interval.start, lists)?;
        let Frame { length_scale, mass_scale, time_unit, .. } = args.frame;
        let depth = length_scale / mass_scale;
        let acceleration = depth * length_scale;
        schedule.interval.scales =
            [depth, acceleration, acceleration / time_unit, acceleration * length_scale];
        let spacing = (length_scale * f64::from(bodies.count).cbrt()).recip();
        let longest = longest_interval(&self.field, &sample, spacing, self.eta) / time_unit;
        loop {
            let length = schedule.interval.length * args.unit / time_unit;
            args.criterion.horizon = ((HORIZON / self.eta).max(LEAST_HORIZON) * length) as f32;
            args.criterion.bending = distance_for(length / self.eta, args.criterion.mean_mass);
            self.tally.zero()?;
            self.walk(&LIST, args)?;
            let counted = self.read_tally()?;
            if !Demand::of(&counted, counts, [length, longest], self.eta).is_too_much() {
                lists.reserve(args.count, counted.entries)?;
                args.lists = lists.spans();
                self.walk(&LIST, TreeArgs { fills: 1, ..args })?;
                let error = self.sum_distant(args, &mut schedule)?;
                let demand = Demand::of(&self.read_tally()?, counts, [length, longest], self.eta);
                if !demand.is_too_much() {
                    schedule.settle(demand, error);
                    return Ok(schedule);
                }
            }
            schedule.halve()?;
        }
    }

    /// Sums the regular fields until their error is allowed, and returns that.
    fn sum_distant(&self, mut args: TreeArgs, schedule: &mut Schedule) -> Result<f64> {
        let mut error = 0.0;
        for _ in 0..MOST_WALKS {
            args.criterion.tolerance = schedule.tolerance as f32;
            self.walk(&DISTANT, args)?;
            error = self.measure_error(args, schedule.statistics.regular_steps)?;
            schedule.adapt_tolerance(error, self.allowed_error);
            // The step that follows names a body whose field is not finite.
            if error <= self.allowed_error || error.is_nan() {
                return Ok(error);
            }
        }
        Err(Error::Invalid(format!(
            "the tree's error stays at {error:.1e}, above the {:e} that is allowed: allow more, or turn the neighbour \
             scheme off",
            self.allowed_error
        )))
    }

    /// Queues the tree of the bodies as predicted for `time`. The arguments lack what depends on the interval.
    fn build(
        &self,
        bodies: Bodies,
        sample: &[[Vector<f64>; 2]],
        time: f64,
        lists: &ListBuffers,
    ) -> Result<TreeArgs> {
        let Bodies { step, count, sources } = bodies;
        let (frame, speed) = fit_frame(step, sample);
        let mean_mass = 1.0 / sources as f32;
        let levels = levels(count);
        let args = TreeArgs {
            rows: step.rows,
            reaches: step.reaches,
            keys: self.keys.first(count as usize),
            order: step.active.bodies,
            sources: self.sources.span(),
            cells: self.cells.span(),
            lists: lists.spans(),
            tally: self.tally.span(),
            frame,
            time,
            unit: step.rule.unit,
            criterion: Criterion {
                least_speed: (LEAST_SPEED * speed * frame.length_scale * frame.time_unit) as f32,
                pairing: PAIRING as f32
                    * distance_for(step.encounters.wide_time / frame.time_unit, mean_mass),
                mean_mass,
                softening_squared: (step.softening_squared * frame.length_scale * frame.length_scale) as f32,
                ..Criterion::default()
            },
            count,
            first_leaf: levels[levels.len() - 1].0,
            ..TreeArgs::zeroed()
        };
        // SAFETY: the buffers have room for the most bodies. Each key, source and cell has one writer in a launch.
        unsafe {
            self.device.launch(&KEY, Shape::covering(count, THREADS), args)?;
            self.sort(count)?;
            self.device.launch(&GATHER, Shape::covering(count.next_multiple_of(LEAF), THREADS), args)?;
            for &(first, count) in levels.iter().rev() {
                self.device.launch(
                    &BUILD,
                    Shape::covering(count, THREADS),
                    BuildArgs { tree: args, first, count },
                )?;
            }
        }
        Ok(args)
    }

    /// Waits for the positions and velocities of some bodies at `time`.
    fn sample(&self, Bodies { step, count, .. }: Bodies, time: f64) -> Result<Vec<[Vector<f64>; 2]>> {
        let sampled = count.min(SAMPLED);
        let sample = self.numbers.first(6 * sampled as usize);
        let args = SampleArgs { rows: step.rows, sample, time, unit: step.rule.unit, count: count.into() };
        // SAFETY: each thread reads one of the bodies, and writes numbers of its own.
        unsafe { self.device.launch(&SAMPLE, Shape::covering(sampled, THREADS), args) }?;
        Ok(cast_slice(&self.numbers.read(6 * sampled as usize)?).to_vec())
    }

    fn sort(&self, count: u32) -> Result<()> {
        let keys = self.keys.first(count as usize);
        let bits = count.next_power_of_two().ilog2();
        let shape = Shape::covering(1 << bits >> 1, THREADS);
        for merged in 1..=bits {
            let mirror = (1 << merged) - 1;
            for partner in [mirror].into_iter().chain((0..merged - 1).rev().map(|bit| 1 << bit)) {
                // SAFETY: each key is in one pair, which one thread takes.
                unsafe { self.device.launch(&SORT, shape, SortArgs { keys, partner }) }?;
            }
        }
        Ok(())
    }

    fn walk(&self, kernel: &Kernel<TreeArgs>, args: TreeArgs) -> Result<()> {
        let most = self.device.sinks_a_launch(VISIT, args.count, args.count.min(MOST_VISITS));
        for strip in pieces(0..args.count, most.next_multiple_of(THREADS)) {
            let shape = Shape::covering(strip.len() as u32, THREADS);
            // SAFETY: the tree has been built. A thread writes only for its own body, and no more than it has counted.
            unsafe { self.device.launch(kernel, shape, TreeArgs { first: strip.start, ..args }) }?;
        }
        Ok(())
    }

    fn read_tally(&self) -> Result<Tally> {
        Ok(cast_slice(&self.tally.read(self.tally.len())?)[0])
    }

    /// The root mean square of the error of the regular acceleration, over that of the acceleration itself. Each
    /// `turn` probes other bodies.
    fn measure_error(&self, args: TreeArgs, turn: u64) -> Result<f64> {
        let tree = TreeArgs { first: (turn * u64::from(WARP + 1) % u64::from(args.count)) as u32, ..args };
        let slices = probe_slices(args.count);
        let partial_fields = self.partial_fields.span();
        let sums = CondenseArgs { partial_fields, fields: self.numbers.span(), numbers: 6 * PROBED, slices };
        // SAFETY: the tree has been walked, and each part and each sum has one writer.
        unsafe {
            self.device.launch(&PROBE, Shape::row(slices, PROBED), ProbeArgs { tree, partial_fields })?;
            self.device.launch(&CONDENSE, Shape::covering(sums.numbers * sums.lanes(), THREADS), sums)?;
        }
        let numbers = self.numbers.read(sums.numbers as usize)?;
        let probed: &[[Vector<f64>; 2]] = cast_slice(&numbers);
        let errors: f64 =
            probed.iter().map(|&[by_pairs, by_tree]| squared_length(difference(by_tree, by_pairs))).sum();
        let squares: f64 = probed.iter().map(|&[by_pairs, _]| squared_length(by_pairs)).sum();
        Ok(if errors == 0.0 { 0.0 } else { (errors / squares).sqrt() })
    }
}

/// The distance at which two bodies of a `mass` have this dynamical `time`.
fn distance_for(time: f64, mass: f32) -> f32 {
    (2.0 * f64::from(mass) * time * time).cbrt() as f32
}

/// A frame whose units are the whole mass and the median distance, and the median speed in the bodies' own units.
fn fit_frame(step: &StepArgs, sample: &[[Vector<f64>; 2]]) -> (Frame, f64) {
    let [(origin, radius), (drift, speed)] = [0, 1].map(|level| {
        let vectors: Vec<Vector<f64>> = sample.iter().map(|body| body[level]).collect();
        let centre = median_vector(&vectors);
        (centre, median(vectors.iter().map(|&vector| distance(vector, centre)).filter(|&away| away > 0.0)))
    });
    // A resumed run sums the masses again in another order. The rounding of that must not reach the frame.
    let mass = ((step.rule.floor.total_mass.log2() * MASSES_AN_OCTAVE).round() / MASSES_AN_OCTAVE).exp2();
    let radius = radius.max(step.softening_squared.sqrt());
    // One group that is all the bodies has no size.
    let length = if radius > 0.0 { radius } else { (mass * step.encounters.wide_time.powi(2)).cbrt() };
    let time_unit = length * (length / mass).sqrt();
    (Frame { origin, drift, length_scale: length.recip(), mass_scale: mass.recip(), time_unit }, speed)
}
