//! Bodies on block time steps, each a point: an engine, and where it stands.

use std::time::{Duration, Instant};

use kernels_gpu::stars::hermite::Correction;
use kernels_gpu::stars::hermite::encounters::Encounters;
use kernels_gpu::stars::hermite::layout::{Clock, plane};
use kernels_gpu::stars::hermite::schedule::{LEVELS, level_of};
use kernels_gpu::vector::length;

use super::ahmad_cohen::{self, AhmadCohen};
use super::engine::{Engine, Setup};
use super::rounding::RoundingChecks;
use super::rows::{Move, Rows, row_len};
use super::shared::{self, Leading, Part};
use super::sources::Sources;
use super::state::{self, Constants, State};
use super::{Settings, cpu, kernels};
use crate::device::DeviceKind;
use crate::error::require;
use crate::parallel::{Ranks, Reduction};
use crate::stars::external::ExternalField;
use crate::stars::gravity::Precision;
use crate::{Device, Error, Particles, Result};

pub struct Blocks {
    pub(super) engine: Box<dyn Engine>,
    pub(super) constants: Constants,
    pub(super) encounters: Encounters,
    pub(super) clock: Clock,
    /// `None` if the terms are `f64`, or if the engine fits their frame by itself.
    pub(super) rounding: Option<RoundingChecks>,
    device: Device,
    ranks: Ranks,
    settings: Settings,
    field: ExternalField,
    /// By row of the state.
    masses: Vec<f64>,
    /// The row of each of the engine's bodies.
    rows: Vec<u32>,
    /// Block steps between looks at the wall clock.
    batch: u64,
}

impl Blocks {
    /// Goes on from where [`state`](Self::state) was called, with the same settings.
    pub fn resume(device: &Device, ranks: &Ranks, settings: Settings, state: &State) -> Result<Self> {
        settings.check()?;
        let state::Unpacked { constants, masses, rows, mut planes, clock } = state.unpack(&settings)?;
        let on_cpu = device.info().kind == DeviceKind::Cpu;
        let has_lists = ahmad_cohen::is_in(&state.neighbours) && !on_cpu;
        // The neighbour scheme's steps take less time than ranks would need to exchange their results.
        let ranks = &if has_lists { Ranks::default() } else { ranks.clone() };
        shared::order_loading(ranks, &settings, state)?;
        let precision = if on_cpu || has_lists { Precision::Double } else { settings.gravity.precision };
        // Before the bodies are reordered, so that the ranks' rules agree to the bit.
        let rule = constants.rule(&settings, &planes, precision, &state.field);
        let mut reaches = state.reaches.clone();
        let part = Part::take(ranks, &mut planes, &mut reaches);
        let State { encounters, field, .. } = state;
        let gravity = settings.gravity;
        let setup = Setup {
            gravity,
            frame: constants.frame,
            rule,
            encounters: *encounters,
            field: field.clone(),
            planes,
            reaches,
            clock,
            part,
        };
        let engine: Box<dyn Engine> = if has_lists {
            Box::new(AhmadCohen::new(device, setup, &settings, &state.neighbours)?)
        } else {
            let engine =
                if on_cpu { cpu::engine(setup) } else { Box::new(kernels::Kernels::new(device, setup)?) };
            Box::new(Leading { engine, ranks: ranks.clone() })
        };
        // A rank that has no room says so now, before the run replaces an earlier one.
        ranks.reduce(&mut [], Reduction::Max, ())?;
        Ok(Self {
            engine,
            constants,
            encounters: *encounters,
            clock,
            rounding: RoundingChecks::new(device, settings, rows.len().max(state.reaches.len()))
                .filter(|_| !has_lists),
            device: device.clone(),
            ranks: ranks.clone(),
            settings,
            field: field.clone(),
            masses,
            rows,
            batch: 1,
        })
    }

    /// Makes a new engine for a changed state of this run.
    pub(super) fn replace(&mut self, state: &State) -> Result<()> {
        let reloaded = Self::resume(&self.device, &self.ranks, self.settings, state)?;
        *self = Self { rounding: self.rounding.take(), batch: self.batch, ..reloaded };
        Ok(())
    }

    /// All that is needed to go on bit for bit.
    pub fn state(&self) -> Result<State> {
        self.check_fault()?;
        let bodies = self.engine.planes()?.by_row(&self.masses, &self.rows);
        Ok(State { neighbours: self.engine.saved_lists()?, ..self.state_with(bodies) })
    }

    fn state_with(&self, bodies: Vec<f64>) -> State {
        let reaches = self.engine.reaches().to_vec();
        State {
            encounters: self.encounters,
            field: self.field.clone(),
            reaches,
            ..State::new(&self.constants, &self.clock, bodies)
        }
    }

    /// Before the first step, shortens those that could jump over an encounter. `safe_steps` are by row.
    pub fn survey(&mut self, safe_steps: &[f64]) -> Result<()> {
        if self.encounters.watches == 0 {
            return Ok(());
        }
        let watched =
            if self.engine.statistics().is_some() { Vec::new() } else { self.first_watched(safe_steps)? };
        self.clock = self.engine.survey(&watched)?;
        self.check_fault()
    }

    fn first_watched(&self, safe_steps: &[f64]) -> Result<Vec<[u32; 2]>> {
        let planes = self.engine.planes()?;
        let watch = |(body, &row): (usize, &u32)| {
            let step = planes.get(plane::STEP, body);
            let reach = self.engine.reaches().get(body).copied().unwrap_or_default();
            let is_watched =
                self.encounters.is_watched(step * self.constants.unit, safe_steps[row as usize], reach);
            is_watched.then_some([body as u32, level_of(step)])
        };
        Ok(self.rows.iter().enumerate().filter_map(watch).collect())
    }

    /// Lets `change` alter the bodies of a run with groups.
    pub fn edit(&mut self, change: impl FnOnce(&mut Rows) -> Result<()>) -> Result<()> {
        let mut rows = self.engine.rows()?;
        change(&mut rows)?;
        self.clock.populations = [0; LEVELS as usize];
        (0..rows.count).for_each(|body| self.clock.populations[rows.level(body) as usize] += 1);
        self.masses = (0..rows.count).map(|body| rows.mass(body)).collect();
        self.rows = (0..rows.count).collect();
        let bodies = [rows.count, rows.sources];
        self.reload(bodies, None)
    }

    /// Lets `change` replace the ascending bodies that are `leaving`.
    pub fn regroup(
        &mut self,
        leaving: &[u32],
        change: impl FnOnce(&mut Rows, Sources) -> Result<Vec<Move>>,
    ) -> Result<()> {
        let (mut rows, sources) = self.engine.rows_and_sources()?;
        let mut populations = self.clock.populations;
        leaving.iter().for_each(|&body| populations[rows.level(body) as usize] -= 1);
        let moves = change(&mut rows, sources)?;
        self.masses.resize(rows.count as usize, 0.0);
        for moved in moves.chunk_by(|a, b| a.body == b.body).map(|origins| origins[0]) {
            let is_new = leaving.binary_search(&moved.origin).is_ok();
            populations[rows.level(moved.body) as usize] += u32::from(is_new);
            self.masses[moved.body as usize] = rows.mass(moved.body);
        }
        self.clock.populations = populations;
        self.rows.truncate(rows.count as usize);
        self.rows.extend(self.rows.len() as u32..rows.count);
        let bodies = [rows.count, rows.sources];
        self.reload(bodies, Some(&moves))
    }

    fn reload(&mut self, [count, sources]: [u32; 2], moves: Option<&[Move]>) -> Result<()> {
        if self.ranks.is_alone() {
            return self.engine.reload(count, sources, Clock { sightings: 0, ..self.clock }, moves);
        }
        let rows = self.engine.rows()?;
        let bodies = rows.numbers[..count as usize * row_len(rows.rates)].to_vec();
        self.replace(&self.state_with(bodies))
    }

    /// Takes up to `most` block steps that end by `limit`, and no more than last a few milliseconds.
    pub fn take_batch(&mut self, limit: f64, most: u64, patience: Duration) -> Result<()> {
        const LONGEST_BATCH: Duration = Duration::from_millis(5);
        // Launches past the limit do nothing, but are not free.
        let due = ((limit - self.clock.now) / self.clock.finest_step()) as u64;
        let steps = self.batch.min(due.min(most).max(1));
        let started = Instant::now();
        self.clock = self.engine.run(limit, steps)?;
        // Launches after a sighting do nothing either.
        if started.elapsed() > LONGEST_BATCH.min(patience) || self.clock.sightings > 0 {
            self.batch = self.batch.div_ceil(2);
        } else if steps == self.batch {
            self.batch *= 2;
        }
        Ok(())
    }

    /// The planes of position and velocity at exactly `time`, which the steps must have just reached.
    pub fn side_step(&mut self, limit: f64, corrections: &[Correction]) -> Result<Vec<f64>> {
        let numbers = self.engine.side_step(limit, corrections)?;
        match numbers.iter().position(|number| !number.is_finite()) {
            Some(place) => Err(self.collision(place % self.rows.len())?),
            None => Ok(numbers),
        }
    }

    /// Every body at a `limit` that the steps have just reached.
    pub fn particles_at(&mut self, limit: f64) -> Result<Particles> {
        let numbers = self.side_step(limit, &[])?;
        let count = self.rows.len();
        let mut particles = Particles {
            mass: self.masses.clone(),
            position: vec![[0.0; 3]; count],
            velocity: vec![[0.0; 3]; count],
        };
        for (body, &row) in self.rows.iter().enumerate() {
            particles.position[row as usize] = [0, 1, 2].map(|plane| numbers[plane * count + body]);
            particles.velocity[row as usize] = [3, 4, 5].map(|plane| numbers[plane * count + body]);
        }
        Ok(particles)
    }

    pub fn time(&self) -> f64 {
        self.clock.now * self.constants.unit
    }

    pub fn is_settled_by(&self, limit: f64) -> bool {
        self.rows.is_empty() || self.clock.now + self.clock.finest_step() > limit
    }

    pub fn on_the_clock(&self, time: f64) -> f64 {
        // The product that gave the caller the present time must lead back to it.
        if time == self.time() { self.clock.now } else { time / self.constants.unit }
    }

    /// A time on the clock, if the steps have just reached it.
    pub fn reached(&self, time: f64) -> Result<f64> {
        self.check_fault()?;
        let limit = self.on_the_clock(time);
        require!(
            limit >= self.clock.now && self.is_settled_by(limit),
            "the bodies are wanted at t = {time}, but the run is at {}",
            self.time()
        );
        Ok(limit)
    }

    pub fn check_fault(&self) -> Result<()> {
        self.clock.fault.checked_sub(1).map_or(Ok(()), |body| Err(self.collision(body as usize)?))
    }

    /// The error for a body that cannot go on.
    fn collision(&self, body: usize) -> Result<Error> {
        let planes = self.engine.planes()?;
        let rates = self.settings.gravity.order.rates();
        let mut numbers = planes.transposed();
        let rows = planes.view(&mut numbers, &mut [], rates, self.constants.unit);
        let (other, distance) = rows.nearest_source(body as u32, self.clock.now);
        let is_at_centre = other as usize == body || length(rows.motion(body as u32)[0]) < distance;
        let [body, neighbour] = [body, other as usize].map(|body| self.rows[body] as usize);
        if is_at_centre && !self.field.is_empty() {
            return Ok(Error::FallIntoCentre { time: self.time(), body });
        }
        Ok(Error::Collision { time: self.time(), body, neighbour, distance })
    }
}
