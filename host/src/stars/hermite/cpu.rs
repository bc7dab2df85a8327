//! Block steps on the CPU, in double: the kernels' scheme and pair term, with the sources across SIMD lanes.

use std::array;
use std::mem::take;

use fearless_simd::{Level, Simd, dispatch};
use kernels_gpu::stars::gravity::{Body, Double, Field, Pair};
use kernels_gpu::stars::hermite::layout::{Clock, plane};
use kernels_gpu::stars::hermite::schedule::{Rule, level_of};
use kernels_gpu::stars::hermite::scheme::{levels, predict};
use kernels_gpu::stars::taylor::Motion;

use super::shared::Part;
use super::state::Planes;
use super::{Engine, Settings};
use crate::Result;
use crate::device::lanes::Lanes;
use crate::device::{Interrupt, threads};
use crate::stars::gravity::Order;

/// Sources in a run: as many as the widest register holds.
const RUN: usize = 8;

/// Pairs that are worth handing to another thread.
const PAIRS_A_TASK: usize = 1 << 15;

/// Corrections that are worth handing to another thread.
const CORRECTIONS_A_TASK: usize = 256;

pub fn engine(settings: &Settings, rule: Rule, planes: Planes, clock: Clock, part: Part) -> Box<dyn Engine> {
    match settings.gravity.order {
        Order::Two => Box::new(Stepper::<0>::new(settings, rule, planes, clock, part)),
        Order::Four => Box::new(Stepper::<1>::new(settings, rule, planes, clock, part)),
        Order::Six => Box::new(Stepper::<2>::new(settings, rule, planes, clock, part)),
        Order::Eight => Box::new(Stepper::<3>::new(settings, rule, planes, clock, part)),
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
    results: Vec<(Motion, Option<f64>)>,
    /// What guards the call that is under way.
    interrupt: Interrupt,
}

#[derive(Clone, Copy)]
struct Run<const R: usize> {
    bodies: Body<[f64; RUN], R>,
    indices: [f64; RUN],
}

impl<const R: usize> Stepper<R> {
    fn new(settings: &Settings, rule: Rule, planes: Planes, clock: Clock, part: Part) -> Self {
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
        Self {
            runs: (0..sources.div_ceil(RUN)).map(run).collect(),
            rule,
            softening_squared: settings.gravity.softening.powi(2),
            active: Vec::new(),
            fields: Vec::new(),
            results: Vec::new(),
            interrupt: Interrupt::default(),
            planes,
            clock,
            part,
        }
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

    /// Fills `results` with the active bodies at `time`.
    fn step_active(&mut self, time: f64) -> Result<()> {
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
        fill(&mut results, CORRECTIONS_A_TASK, |place| {
            let body = self.active[place];
            let [mass, since] = [plane::MASS, plane::TIME].map(|plane| self.planes.get(plane, body));
            self.rule.advance::<R>(mass, &self.motion(body), &fields[place], [since, time])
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

    fn block_step(&mut self, next: f64) -> Result<()> {
        let planes = &self.planes;
        self.active.clear();
        self.active.extend(
            (0..planes.count).filter(|&body| {
                R == 0 || planes.get(plane::TIME, body) + planes.get(plane::STEP, body) == next
            }),
        );
        self.step_active(next)?;
        for (&body, (motion, step)) in self.active.iter().zip(&self.results) {
            let Some(step) = *step else {
                self.clock.fault = body as u32 + 1;
                continue;
            };
            self.clock.populations[level_of(self.planes.get(plane::STEP, body)) as usize] -= 1;
            self.clock.populations[level_of(step) as usize] += 1;
            for (plane, &number) in
                (plane::TIME..).zip([next, step].iter().chain(motion[..levels(R)].as_flattened()))
            {
                self.planes.set(plane, body, number);
            }
        }
        self.clock.now = next;
        self.clock.block_steps += 1;
        self.clock.particle_steps += self.active.len() as u64;
        Ok(())
    }

    fn block_steps(&mut self, limit: f64, steps: u64) -> Result<()> {
        for _ in 0..steps {
            let next = self.clock.now + self.clock.finest_step();
            if next > limit || self.clock.fault != 0 {
                break;
            }
            self.block_step(next)?;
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

    fn side_step(&mut self, time: f64) -> Result<Vec<f64>> {
        self.interrupt = Interrupt::current().unwrap_or_default();
        self.active = (0..self.planes.count).collect();
        self.step_active(time)?;
        Ok((0..6)
            .flat_map(|number| self.results.iter().map(move |(motion, _)| motion[number / 3][number % 3]))
            .collect())
    }

    fn planes(&self) -> Result<Planes> {
        Ok(self.planes.clone())
    }
}
