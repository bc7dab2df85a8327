//! Block steps on the CPU, in double: the kernels' scheme and pair term, with the sources across SIMD lanes.

use std::array;
use std::mem::take;

use fearless_simd::{Level, Simd, dispatch};
use kernels_gpu::stars::gravity::{Body, Double, Field, Pair};
use kernels_gpu::stars::hermite::Correction;
use kernels_gpu::stars::hermite::discount::OwnField;
use kernels_gpu::stars::hermite::encounters::{Encounters, Reach, excess_of, excess_word};
use kernels_gpu::stars::hermite::layout::{Clock, plane};
use kernels_gpu::stars::hermite::schedule::{Rule, level_of};
use kernels_gpu::stars::hermite::scheme::{levels, predict};
use kernels_gpu::stars::taylor::Motion;

use super::engine::{Engine, Setup};
use super::rows::{Move, Rows, add_rates, field_of, rates_of, row_len};
use super::search::search;
use super::shared::Part;
use super::state::Planes;
use crate::Result;
use crate::device::lanes::Lanes;
use crate::device::{Interrupt, threads};
use crate::stars::external::ExternalField;
use crate::stars::gravity::Order;

/// Sources in a run: as many as the widest register holds.
const RUN: usize = 8;

/// Pairs that are worth handing to another thread.
const PAIRS_A_TASK: usize = 1 << 15;

/// Corrections that are worth handing to another thread.
const CORRECTIONS_A_TASK: usize = 256;

pub fn engine(setup: Setup) -> Box<dyn Engine> {
    match setup.gravity.order {
        Order::Two => Box::new(Stepper::<0>::new(setup)),
        Order::Four => Box::new(Stepper::<1>::new(setup)),
        Order::Six => Box::new(Stepper::<2>::new(setup)),
        Order::Eight => Box::new(Stepper::<3>::new(setup)),
    }
}

/// Sets each of `values` by its place, on several threads if there is work for two.
fn fill<T: Send>(values: &mut [T], a_task: usize, value: impl Fn(usize) -> T + Sync) {
    let fill_task = |(task, values): (usize, &mut [T])| {
        for (slot, place) in values.iter_mut().zip(task * a_task..) {
            *slot = value(place);
        }
    };
    if values.len() >= 2 * a_task {
        threads::for_each(values.chunks_mut(a_task).enumerate(), fill_task);
    } else {
        fill_task((0, values));
    }
}

struct Stepper<const R: usize> {
    planes: Planes,
    clock: Clock,
    part: Part,
    rule: Rule,
    softening_squared: f64,
    /// The predicted sources. The last run is filled up with copies that have no mass.
    runs: Vec<Run<R>>,
    active: Vec<usize>,
    fields: Vec<Field<f64, R>>,
    results: Vec<Stepped>,
    encounters: Encounters,
    external: ExternalField,
    /// The planes again, with a row for each body. Empty if no step is watched.
    rows: Vec<f64>,
    reaches: Vec<Reach>,
    sightings: Vec<[u32; 2]>,
    /// What guards the call that is under way.
    interrupt: Interrupt,
}

/// A body at the end of its step.
#[derive(Clone, Copy, Default)]
struct Stepped {
    motion: Motion,
    /// The next, or `None` if it cannot go on.
    step: Option<f64>,
    safe_step: f64,
    excess: f64,
}

#[derive(Clone, Copy)]
struct Run<const R: usize> {
    bodies: Body<[f64; RUN], R>,
    indices: [f64; RUN],
}

impl<const R: usize> Stepper<R> {
    fn new(Setup { gravity, rule, encounters, field, planes, reaches, clock, part, .. }: Setup) -> Self {
        let mut rows = if encounters.watches == 0 { Vec::new() } else { planes.transposed() };
        rows.resize(rows.len().max(reaches.len() * row_len(R)), 0.0);
        Self {
            runs: Self::runs(&planes, &part),
            rule,
            softening_squared: gravity.softening.powi(2),
            active: Vec::new(),
            fields: Vec::new(),
            results: Vec::new(),
            encounters,
            external: field,
            rows,
            reaches,
            sightings: Vec::new(),
            interrupt: Interrupt::default(),
            planes,
            clock,
            part,
        }
    }

    fn runs(planes: &Planes, part: &Part) -> Vec<Run<R>> {
        let zeros = [[0.0; RUN]; 3];
        let sources = part.sources();
        let source = |run: usize, lane: usize| (run * RUN + lane).min(sources - 1);
        let run = |run: usize| {
            let mass = array::from_fn(|lane| {
                if run * RUN + lane < sources { planes.get(plane::MASS, source(run, lane)) } else { 0.0 }
            });
            let bodies = Body { position: zeros, position_low: zeros, mass, rates: [zeros; R] };
            Run { bodies, indices: array::from_fn(|lane| source(run, lane) as f64) }
        };
        (0..sources.div_ceil(RUN)).map(run).collect()
    }

    #[inline(always)]
    fn motion(&self, body: usize) -> Motion {
        let number =
            |level: usize, axis: usize| self.planes.get(plane::MOTION + (3 * level + axis) as u32, body);
        array::from_fn(
            |level| if level < levels(R) { array::from_fn(|axis| number(level, axis)) } else { [0.0; 3] },
        )
    }

    #[inline(always)]
    fn predicted(&self, body: usize, time: f64) -> Body<f64, R> {
        predict::<R>(0.0, &self.motion(body), (time - self.planes.get(plane::TIME, body)) * self.rule.unit)
    }

    /// Ends a body's step at `time`, given the field of the point masses there.
    fn stepped(
        &self,
        body: usize,
        time: f64,
        mut field: Field<f64, R>,
        correction: Option<&Correction>,
    ) -> Stepped {
        let own = (!self.external.is_empty()).then(|| OwnField::of(&field));
        if correction.is_some() || !self.external.is_empty() {
            let mut rates = rates_of(&field);
            correction.iter().for_each(|correction| add_rates(&mut rates, 1.0, &correction.field));
            add_rates(&mut rates, 1.0, &rates_of(&self.external.field(&self.predicted(body, time))));
            field = Field { depth: field.depth, ..field_of(&rates) };
        }
        let [mass, since] = [plane::MASS, plane::TIME].map(|plane| self.planes.get(plane, body));
        let (motion, step) = self.rule.advance::<R>(mass, &self.motion(body), &field, own, [since, time]);
        let safe_step = self.encounters.safe_step(&motion, field.depth, excess_of(self.clock.excess));
        let allowed = correction.map_or(f64::INFINITY, |correction| correction.least_rate.recip());
        let longest = allowed.min(self.encounters.longest_step(safe_step));
        let excess = if mass > 0.0 { self.encounters.excess(motion[1], field.depth) } else { 0.0 };
        Stepped {
            motion,
            step: step.and_then(|step| self.rule.shortened(step, longest, time)),
            safe_step,
            excess,
        }
    }

    /// Fills `results` with the active bodies at `time`.
    fn step_active(&mut self, time: f64, corrections: &[Correction]) -> Result<()> {
        for place in 0..self.runs.len() * RUN {
            let predicted = self.predicted(place.min(self.part.sources() - 1), time);
            let run = &mut self.runs[place / RUN].bodies;
            for axis in 0..3 {
                run.position[axis][place % RUN] = predicted.position[axis];
                (0..R).for_each(|level| run.rates[level][axis][place % RUN] = predicted.rates[level][axis]);
            }
        }

        let mut fields = take(&mut self.fields);
        let mut results = take(&mut self.results);
        let sinks_a_task = PAIRS_A_TASK.div_ceil(self.part.sources() + 64);
        fields.resize(self.active.len(), Field::splat(0.0));
        fill(&mut fields, sinks_a_task, |place| {
            self.interrupt.poll();
            let body = self.active[place];
            let sink = self.predicted(self.active[place], time);
            dispatch!(Level::new(), simd => self.field(simd, body, &sink))
        });
        if !self.part.is_whole() {
            self.add_other_ranks(&mut fields)?;
        }
        results.resize(self.active.len(), Default::default());
        let corrections = self.part.own_corrections(corrections);
        fill(&mut results, CORRECTIONS_A_TASK, |place| {
            let body = self.active[place];
            let found = corrections.binary_search_by_key(&(body as u64), |correction| correction.body);
            self.stepped(body, time, fields[place], found.ok().map(|place| &corrections[place]))
        });
        self.fields = fields;
        self.results = results;
        Ok(())
    }

    fn add_other_ranks(&self, fields: &mut [Field<f64, R>]) -> Result<()> {
        let components = Field::<f64, R>::COMPONENTS;
        let mut numbers: Vec<f64> = (0..fields.len() * components)
            .map(|place| *fields[place / components].component(place % components))
            .collect();
        self.part.complete(self.active.iter().map(|&body| body as u32), &mut numbers)?;
        for (place, number) in numbers.into_iter().enumerate() {
            *fields[place / components].component(place % components) = number;
        }
        Ok(())
    }

    #[inline(always)]
    fn field<S: Simd>(&self, simd: S, index: usize, sink: &Body<f64, R>) -> Field<f64, R> {
        let width = Lanes::<S, f64>::LEN;
        let sink = sink.map(
            #[inline(always)]
            |&number| Lanes::splat(simd, number),
        );
        let index = Lanes::splat(simd, index as f64);
        let softening_squared = Lanes::splat(simd, self.softening_squared);
        let mut field = Field::splat(Lanes::splat(simd, 0.0));
        for run in &self.runs {
            for first in (0..RUN).step_by(width) {
                let source = run.bodies.map(
                    #[inline(always)]
                    |numbers| Lanes::from_slice(simd, &numbers[first..][..width]),
                );
                let indices = Lanes::from_slice(simd, &run.indices[first..][..width]);
                let pair = Pair::between::<Double>(
                    &sink,
                    &source,
                    softening_squared,
                    #[inline(always)]
                    |inverse| inverse.zero_where_same(index, indices),
                );
                field.add(&pair, source.mass);
            }
        }
        let mut total = Field::splat(0.0);
        for number in 0..Field::<f64, R>::COMPONENTS {
            *total.component(number) = field.component(number).sum();
        }
        total
    }

    fn block_step(&mut self, corrections: &[Correction]) -> Result<()> {
        let next = self.clock.now + self.clock.finest_step();
        let planes = &self.planes;
        self.active.clear();
        self.active.extend(
            (0..planes.count).filter(|&body| {
                R == 0 || planes.get(plane::TIME, body) + planes.get(plane::STEP, body) == next
            }),
        );
        self.step_active(next, corrections)?;
        for correction in self.part.own_corrections(corrections).iter() {
            self.reaches[correction.body as usize] = correction.reach;
        }
        let mut watched = Vec::new();
        for place in 0..self.active.len() {
            let body = self.active[place];
            let Stepped { motion, step, safe_step, excess } = self.results[place];
            self.clock.excess = self.clock.excess.max(excess_word(excess));
            let Some(step) = step else {
                self.clock.fault = body as u32 + 1;
                continue;
            };
            self.set_step(body, step);
            self.set(plane::TIME, body, next);
            for (plane, &number) in (plane::MOTION..).zip(motion[..levels(R)].as_flattened()) {
                self.set(plane, body, number);
            }
            let reach = self.reaches.get(body).copied().unwrap_or_default();
            if self.encounters.is_watched(step * self.rule.unit, safe_step, reach) {
                watched.push([body as u32, level_of(step)]);
            }
        }
        self.clock.now = next;
        self.clock.block_steps += 1;
        self.clock.particle_steps += self.active.len() as u64;
        self.scan(&watched);
        Ok(())
    }

    #[inline(always)]
    fn set(&mut self, plane: u32, body: usize, number: f64) {
        self.planes.set(plane, body, number);
        if let Some(copy) = self.rows.get_mut(body * row_len(R) + plane as usize) {
            *copy = number;
        }
    }

    fn set_step(&mut self, body: usize, step: f64) {
        self.clock.populations[level_of(self.planes.get(plane::STEP, body)) as usize] -= 1;
        self.clock.populations[level_of(step) as usize] += 1;
        self.set(plane::STEP, body, step);
    }

    fn scan(&mut self, watched: &[[u32; 2]]) {
        if watched.is_empty() {
            return;
        }
        let now = self.clock.now;
        let rows = self.planes.view(&mut self.rows, &mut self.reaches, R, self.rule.unit);
        let found = search(&rows, &self.encounters, now, watched);
        for (&[body, _], longest) in watched.iter().zip(found.longest) {
            match self.rule.shortened(self.planes.get(plane::STEP, body as usize), longest, now) {
                Some(step) => self.set_step(body as usize, step),
                None => self.clock.fault = body + 1,
            }
        }
        self.sightings = found.sightings;
    }

    fn block_steps(&mut self, limit: f64, steps: u64) -> Result<()> {
        for _ in 0..steps {
            let next = self.clock.now + self.clock.finest_step();
            if next > limit || self.clock.fault != 0 || !self.sightings.is_empty() {
                break;
            }
            self.block_step(&[])?;
        }
        Ok(())
    }
}

impl<const R: usize> Engine for Stepper<R> {
    fn run(&mut self, limit: f64, steps: u64) -> Result<Clock> {
        self.interrupt = Interrupt::current().unwrap_or_default();
        // An interrupted step has moved no body, and the caller must still learn of the steps before it.
        self.interrupt.clone().guard(|| self.block_steps(limit, steps)).transpose()?;
        Ok(self.clock)
    }

    fn step(&mut self, corrections: &[Correction]) -> Result<Clock> {
        self.interrupt = Interrupt::current().unwrap_or_default();
        self.block_step(corrections).map(|()| self.clock)
    }

    fn side_step(&mut self, time: f64, corrections: &[Correction]) -> Result<Vec<f64>> {
        self.interrupt = Interrupt::current().unwrap_or_default();
        self.active = (0..self.planes.count).collect();
        self.step_active(time, corrections)?;
        let plane = |number: usize| self.results.iter().map(move |body| body.motion[number / 3][number % 3]);
        Ok((0..6).flat_map(plane).collect())
    }

    fn survey(&mut self, watched: &[[u32; 2]]) -> Result<Clock> {
        let own: Vec<_> = watched.iter().map(|&[body, level]| [self.part.own_number(body), level]).collect();
        self.scan(&own);
        Ok(self.clock)
    }

    fn planes(&self) -> Result<Planes> {
        Ok(self.planes.clone())
    }

    fn reaches(&self) -> &[Reach] {
        &self.reaches
    }

    fn rows(&mut self) -> Result<Rows<'_>> {
        Ok(self.planes.view(&mut self.rows, &mut self.reaches, R, self.rule.unit))
    }

    fn take_sightings(&mut self) -> Result<Vec<[u32; 2]>> {
        Ok(take(&mut self.sightings))
    }

    fn reload(&mut self, count: u32, sources: u32, clock: Clock, _: Option<&[Move]>) -> Result<()> {
        let count = count as usize;
        let number = |place: usize| self.rows[place % count * row_len(R) + place / count];
        self.planes = Planes {
            numbers: (0..count * row_len(R)).map(number).collect(),
            count,
            sources: sources as usize,
        };
        self.part.take_all(sources);
        self.runs = Self::runs(&self.planes, &self.part);
        self.clock = clock;
        Ok(())
    }
}
