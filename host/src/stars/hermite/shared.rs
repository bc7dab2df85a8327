//! Orbits across ranks. Each holds all bodies, but only a share of them are its sources. The ranks add up their fields
//! at the active bodies, and then all make the same corrections.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::cast_slice;
use kernels_gpu::stars::hermite::Correction;
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::stars::hermite::layout::Clock;

use super::engine::Engine;
use super::rows::{Move, Rows};
use super::state::Planes;
use super::{Blocks, Settings, State};
use crate::parallel::{Ranks, Reduction, Task};
use crate::stars::external::ExternalField;
use crate::stars::gravity;
use crate::{Device, Result};

/// A rank's sources. Its engine numbers the massive bodies from the first of those on, and then round.
pub struct Part {
    ranks: Ranks,
    own: Range<u32>,
    massive: u32,
    /// Tells these bodies from any that were loaded before.
    loaded_at: u64,
}

impl Part {
    /// Puts this rank's sources first in `planes`. The leader's order stays as it is.
    pub fn take(ranks: &Ranks, planes: &mut Planes, reaches: &mut [Reach]) -> Self {
        let massive = planes.sources as u32;
        let own = ranks.share().of(massive);
        for plane in planes.numbers.chunks_mut(planes.count.max(1)) {
            plane[..massive as usize].rotate_left(own.start as usize);
        }
        if let Some(reaches) = reaches.get_mut(..massive as usize) {
            reaches.rotate_left(own.start as usize);
        }
        Self { ranks: ranks.clone(), own, massive, loaded_at: ranks.traffic()[0] }
    }

    /// For a rank that is alone, whose bodies have changed.
    pub fn take_all(&mut self, massive: u32) {
        assert!(self.is_whole(), "ranks that share the sources load them again");
        self.own = 0..massive;
        self.massive = massive;
    }

    /// This rank's number for one of the leader's bodies.
    pub fn own_number(&self, body: u32) -> u32 {
        if body < self.massive { (body + self.massive - self.own.start) % self.massive } else { body }
    }

    /// The leader's corrections, by this rank's numbers and in their order.
    pub fn own_corrections<'a>(&self, corrections: &'a [Correction]) -> Cow<'a, [Correction]> {
        let mut own = Cow::Borrowed(corrections);
        if self.own.start > 0 {
            own.to_mut().iter_mut().for_each(|one| one.body = self.own_number(one.body as u32).into());
            own.to_mut().sort_unstable_by_key(|one| one.body);
        }
        own
    }

    pub fn is_whole(&self) -> bool {
        self.ranks.is_alone()
    }

    pub fn sources(&self) -> usize {
        self.own.len()
    }

    /// Adds the other ranks' fields to this one's. Each of the `active` bodies has an equal run of `fields`.
    pub fn complete(&self, active: impl Iterator<Item = u32>, fields: &mut [f64]) -> Result<()> {
        let leaders_number =
            |body| if body < self.massive { (body + self.own.start) % self.massive } else { body };
        let mut places: Vec<(u32, usize)> = active.map(leaders_number).zip(0..).collect();
        places.sort_unstable();
        let (bodies, places): (Vec<u32>, Vec<usize>) = places.into_iter().unzip();

        let len = fields.len() / places.len().max(1);
        let mut sums: Vec<f64> =
            places.iter().flat_map(|place| &fields[place * len..][..len]).copied().collect();
        self.ranks.reduce(&mut sums, Reduction::Sum, (self.loaded_at, bodies))?;
        for (place, sum) in places.iter().zip(sums.chunks(len.max(1))) {
            fields[place * len..][..len].copy_from_slice(sum);
        }
        Ok(())
    }
}

/// The leader's engine, which has the followers take each of its steps too.
pub struct Leading {
    pub engine: Box<dyn Engine>,
    pub ranks: Ranks,
}

impl Engine for Leading {
    fn run(&mut self, limit: f64, steps: u64) -> Result<Clock> {
        self.ranks.order(Task::Step, &[limit, steps as f64])?;
        self.engine.run(limit, steps)
    }

    fn anticipate(&mut self) -> Result<()> {
        self.engine.anticipate()
    }

    fn step(&mut self, corrections: &[Correction]) -> Result<Clock> {
        if !self.ranks.is_alone() {
            self.ranks.order(Task::CorrectedStep, cast_slice(corrections))?;
        }
        self.engine.step(corrections)
    }

    fn side_step(&mut self, time: f64, corrections: &[Correction]) -> Result<Vec<f64>> {
        self.ranks.order(Task::SideStep, &[&[time], cast_slice(corrections)].concat())?;
        self.engine.side_step(time, corrections)
    }

    fn survey(&mut self, watched: &[[u32; 2]]) -> Result<Clock> {
        self.ranks.order(
            Task::Survey,
            &watched.as_flattened().iter().copied().map(f64::from).collect::<Vec<_>>(),
        )?;
        self.engine.survey(watched)
    }

    fn planes(&self) -> Result<Planes> {
        self.engine.planes()
    }

    fn reaches(&self) -> &[Reach] {
        self.engine.reaches()
    }

    fn rows(&mut self) -> Result<Rows<'_>> {
        self.engine.rows()
    }

    fn take_sightings(&mut self) -> Result<Vec<[u32; 2]>> {
        self.engine.take_sightings()
    }

    fn reload(&mut self, count: u32, sources: u32, clock: Clock, moves: Option<&[Move]>) -> Result<()> {
        self.engine.reload(count, sources, clock, moves)
    }
}

/// Gives the followers the run.
pub fn order_loading(ranks: &Ranks, settings: &Settings, state: &State) -> Result<()> {
    if ranks.is_alone() || !ranks.leads() {
        return Ok(());
    }
    let stepping = [settings.eta, settings.fixed_step.unwrap_or(0.0)];
    ranks.order(Task::LoadOrbits, &[&stepping[..], &settings.gravity.to_numbers()].concat())?;
    broadcast(ranks, state).map(drop)
}

/// What the block steps need of the leader's state. The followers know nothing of groups.
fn broadcast(ranks: &Ranks, state: &State) -> Result<State> {
    Ok(State {
        scalars: ranks.broadcast(&state.scalars, 0)?,
        bodies: ranks.broadcast(&state.bodies, 0)?,
        encounters: ranks.broadcast(&[state.encounters], 0)?[0],
        excess: ranks.broadcast(&[state.excess], 0)?[0],
        field: ExternalField { components: ranks.broadcast(&state.field.components, 0)? },
        reaches: ranks.broadcast(&state.reaches, 0)?,
        ..State::default()
    })
}

impl Blocks {
    /// A follower's copy of the run whose loading was ordered with these numbers.
    pub(crate) fn load(device: &Device, ranks: &Ranks, numbers: &[f64]) -> Result<Self> {
        let settings = Settings {
            eta: numbers[0],
            fixed_step: Some(numbers[1]).filter(|&step| step > 0.0),
            ..Settings::new(gravity::Settings::from_numbers(&numbers[2..]))
        };
        Self::resume(device, ranks, settings, &broadcast(ranks, &State::default())?)
    }

    /// A follower's part in a task of the engine that was ordered with these numbers.
    pub(crate) fn join(&mut self, task: Task, numbers: &[f64]) -> Result<()> {
        match task {
            Task::Step => drop(self.engine.run(numbers[0], numbers[1] as u64)?),
            Task::CorrectedStep => drop(self.engine.step(cast_slice(numbers))?),
            Task::SideStep => drop(self.engine.side_step(numbers[0], cast_slice(&numbers[1..]))?),
            _ => {
                let watched: Vec<_> =
                    numbers.as_chunks().0.iter().map(|pair| pair.map(|number| number as u32)).collect();
                self.engine.survey(&watched)?;
            }
        }
        self.engine.take_sightings().map(drop)
    }
}
