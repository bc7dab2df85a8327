//! Orbits across ranks. Each holds all bodies, but only a share of them are its sources. The ranks add up their fields
//! at the active bodies, and then all make the same corrections.

use std::ops::Range;

use kernels_gpu::stars::hermite::layout::Clock;

use super::state::Planes;
use super::{Engine, Integrator, Settings, State};
use crate::parallel::{Ranks, Reduction, Task};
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
    pub fn take(ranks: &Ranks, planes: &mut Planes) -> Self {
        let massive = planes.sources as u32;
        let own = ranks.share().of(massive);
        for plane in planes.numbers.chunks_mut(planes.count.max(1)) {
            plane[..massive as usize].rotate_left(own.start as usize);
        }
        Self { ranks: ranks.clone(), own, massive, loaded_at: ranks.traffic()[0] }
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

    fn side_step(&mut self, time: f64) -> Result<Vec<f64>> {
        self.ranks.order(Task::SideStep, &[time])?;
        self.engine.side_step(time)
    }

    fn planes(&self) -> Result<Planes> {
        self.engine.planes()
    }
}

/// Gives the followers the run.
pub fn order_loading(ranks: &Ranks, settings: &Settings, state: &State) -> Result<()> {
    if ranks.is_alone() || !ranks.leads() {
        return Ok(());
    }
    let stepping = [settings.eta, settings.fixed_step.unwrap_or(0.0)];
    ranks.order(Task::LoadOrbits, &[&stepping[..], &settings.gravity.to_numbers()].concat())?;
    [&state.scalars, &state.bodies].into_iter().try_for_each(|numbers| ranks.broadcast(numbers, 0).map(drop))
}

impl Integrator {
    /// A follower's copy of the run whose loading was ordered with these numbers.
    pub(crate) fn load(device: &Device, ranks: &Ranks, numbers: &[f64]) -> Result<Self> {
        let settings = Settings {
            eta: numbers[0],
            fixed_step: Some(numbers[1]).filter(|&step| step > 0.0),
            ..Settings::new(gravity::Settings::from_numbers(&numbers[2..]))
        };
        let state =
            State { counts: [0; 2], scalars: ranks.broadcast(&[], 0)?, bodies: ranks.broadcast(&[], 0)? };
        Self::resume(device, ranks, settings, &state)
    }

    /// A follower's part of the steps that were ordered with these numbers.
    pub(crate) fn join_steps(&mut self, numbers: &[f64]) -> Result<()> {
        self.engine.run(numbers[0], numbers[1] as u64).map(drop)
    }

    /// A follower's part in a side step.
    pub(crate) fn join_side_step(&mut self, numbers: &[f64]) -> Result<()> {
        self.engine.side_step(numbers[0]).map(drop)
    }
}
