//! The orbits of bodies under their own gravity: Hermite's schemes with block time steps, and leapfrog.
//!
//! ```
//! use std::time::Duration;
//!
//! use mote::nbody::{Integrator, Settings};
//! use mote::{Device, DeviceChoice, Particles};
//!
//! let mut system = Particles::default();
//! system.push(1.0, [0.0; 3], [0.0; 3]);
//! system.push(0.0, [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
//!
//! let mut integrator = Integrator::new(&Device::open(DeviceChoice::Cpu)?, Settings::default(), &system)?;
//! let half_a_year = std::f64::consts::PI;
//! integrator.advance(half_a_year, Duration::MAX)?;
//! assert!((integrator.particles_at(half_a_year)?.position[1][0] + 1.0).abs() < 1e-3);
//! # Ok::<(), mote::Error>(())
//! ```

mod ahmad_cohen;
mod blocks;
mod cpu;
mod crowd;
mod engine;
mod first_forces;
mod guard;
mod host_copy;
mod kernels;
mod regularised;
mod rounding;
pub(crate) mod rows;
pub(crate) mod search;
mod settings;
mod shared;
pub(crate) mod sources;
mod spacing;
mod start;
mod state;
mod strips;

use std::time::{Duration, Instant};

use crate::device::Interrupt;
use crate::error::require;
use crate::parallel::Ranks;
#[doc(hidden)]
pub use crate::stars::groups::Snapshot;
use crate::stars::groups::{Event, FewBody, Groups, Stars};
use crate::{Device, Particles, Result};
#[doc(hidden)]
pub use ahmad_cohen::Statistics;
pub(crate) use ahmad_cohen::potentials_precision;
pub(crate) use blocks::Blocks;
use regularised::Regularised;
pub use settings::{Environment, NeighbourScheme, Regularisation, Settings};
pub(crate) use start::InitialForces;
pub(crate) use state::State;

/// Up to this many bodies, a block step takes the CPU less time than its launches take a GPU.
const MOST_BODIES_FOR_THE_CPU: usize = 256;

/// Bodies on their orbits. Time starts at zero.
///
/// Its steps do not depend on the times that are asked for. Runs differ by rounding, unless `gravity.deterministic`.
pub struct Integrator {
    scheme: Scheme,
}

enum Scheme {
    Plain(Box<Blocks>),
    Regularised(Box<Regularised>),
    FewBody(Box<FewBody>),
}

impl Integrator {
    /// Finds the forces at the start, and each body's first step.
    pub fn new(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        Self::shared(device, &Ranks::default(), settings, particles)
    }

    /// Starts a run whose work the followers of `ranks` share.
    #[doc(hidden)]
    pub fn shared(device: &Device, ranks: &Ranks, settings: Settings, particles: &Particles) -> Result<Self> {
        Self::within(device, ranks, settings, particles, &Environment::default())
    }

    /// Starts a run in an external field, or of stars with radii.
    #[doc(hidden)]
    pub fn within(
        device: &Device,
        ranks: &Ranks,
        settings: Settings,
        particles: &Particles,
        environment: &Environment,
    ) -> Result<Self> {
        InitialForces::new(device, ranks, settings, particles, environment)?.integrator(device, ranks)
    }

    /// Whether so few bodies are faster on the CPU than on a GPU.
    pub fn suits_cpu(bodies: usize) -> bool {
        bodies <= MOST_BODIES_FOR_THE_CPU
    }

    /// Goes on from where [`state`](Self::state) was called, with the same settings.
    pub(crate) fn resume(device: &Device, ranks: &Ranks, settings: Settings, state: &State) -> Result<Self> {
        settings.check()?;
        require!(state.field.is_valid(), "the saved run's external field is damaged");
        if !settings.regularises() {
            require!(state.reaches.is_empty(), "the saved run is regularised");
            return Ok(Self {
                scheme: Scheme::Plain(Box::new(Blocks::resume(device, ranks, settings, state)?)),
            });
        }
        let stars = Stars::load(settings.gravity.g, &state.groups)?;
        let field = state.field.clone();
        if FewBody::is_in(&state.groups) {
            let mut few = FewBody::load(stars, field, &state.groups, settings.eta, settings.slows_down())?;
            few.counts = state.counts;
            return Ok(Self { scheme: Scheme::FewBody(Box::new(few)) });
        }
        require!(state.reaches.len() == stars.len().max(1), "the saved run's groups are damaged");
        let groups =
            Groups::load(stars, field, settings.slows_down(), &state.groups, state.count(&settings))?;
        let blocks = Blocks::resume(device, ranks, settings.without_g(), state)?;
        Ok(Self { scheme: Scheme::Regularised(Box::new(Regularised::resume(blocks, groups)?)) })
    }

    /// All that is needed to go on bit for bit.
    pub(crate) fn state(&self) -> Result<State> {
        match &self.scheme {
            Scheme::Plain(blocks) => blocks.state(),
            Scheme::Regularised(run) => run.state(),
            Scheme::FewBody(few) => {
                let mut state = State { counts: few.counts, field: few.field.clone(), ..State::default() };
                few.save(&mut state.groups);
                Ok(state)
            }
        }
    }

    /// Takes the block steps that end by `until`. Returns `false` if it stopped short, after about `patience`.
    pub fn advance(&mut self, until: f64, patience: Duration) -> Result<bool> {
        self.advance_unless(until, patience, false)
    }

    /// As [`advance`](Self::advance), but it also stops short after a block step with an event.
    #[doc(hidden)]
    pub fn advance_to_event(&mut self, until: f64, patience: Duration) -> Result<bool> {
        self.advance_unless(until, patience, true)
    }

    fn advance_unless(&mut self, until: f64, patience: Duration, stops_at_event: bool) -> Result<bool> {
        check_time(until)?;
        let started = Instant::now();
        let interrupt = Interrupt::current().unwrap_or_default();
        let known = self.events().map_or(0, |events| events.len());
        while !self.is_settled_by(until)? {
            self.take_steps(until, patience)?;
            interrupt.poll();
            if stops_at_event && self.events().is_some_and(|events| events.len() > known) {
                return Ok(false);
            }
            if started.elapsed() >= patience {
                return self.is_settled_by(until);
            }
        }
        Ok(true)
    }

    /// Whether the next step ends after `time`. It fails if there can be no next step.
    fn is_settled_by(&mut self, time: f64) -> Result<bool> {
        let is_settled = |blocks: &Blocks| blocks.is_settled_by(blocks.on_the_clock(time));
        match &mut self.scheme {
            Scheme::Plain(blocks) => blocks.check_fault().map(|()| is_settled(blocks)),
            Scheme::Regularised(run) => run.check_fault().map(|()| is_settled(&run.blocks)),
            Scheme::FewBody(few) => Ok(few.end_of_next_step()? > time),
        }
    }

    fn take_steps(&mut self, until: f64, patience: Duration) -> Result<()> {
        match &mut self.scheme {
            Scheme::Plain(blocks) => {
                let most = blocks.check_rounding()?;
                blocks.take_batch(blocks.on_the_clock(until), most, patience)
            }
            Scheme::Regularised(run) => {
                let most = run.blocks.check_rounding()?;
                run.take_steps(run.blocks.on_the_clock(until), most, patience)
            }
            Scheme::FewBody(few) => {
                few.take_next_step();
                Ok(())
            }
        }
    }

    /// Every body at exactly `time`, which [`advance`](Self::advance) must have just reached.
    ///
    /// Each takes one short step of the scheme to get there, on a copy, so the run goes on as if nobody had asked.
    pub fn particles_at(&mut self, time: f64) -> Result<Particles> {
        Ok(self.snapshot_at(time)?.particles)
    }

    /// As [`particles_at`](Self::particles_at), with what collisions have changed.
    #[doc(hidden)]
    pub fn snapshot_at(&mut self, time: f64) -> Result<Snapshot> {
        check_time(time)?;
        match &mut self.scheme {
            Scheme::Plain(blocks) => {
                let particles = blocks.particles_at(blocks.reached(time)?)?;
                let rows = (0..particles.len() as u32).collect();
                Ok(Snapshot { rows, particles, radii: Vec::new(), dissipated: 0.0, pending: Vec::new() })
            }
            Scheme::Regularised(run) => run.snapshot_at(time),
            Scheme::FewBody(few) => {
                let is_reached = few.time <= time && time < few.end_of_next_step()?;
                require!(is_reached, "the bodies are wanted at t = {time}, but the run is at {}", few.time);
                few.snapshot_at(time)
            }
        }
    }

    /// The events since the last call. Take them before `state`, which does not hold them.
    #[doc(hidden)]
    pub fn take_events(&mut self) -> Vec<Event> {
        self.events().map(std::mem::take).unwrap_or_default()
    }

    fn events(&mut self) -> Option<&mut Vec<Event>> {
        match &mut self.scheme {
            Scheme::Plain(_) => None,
            Scheme::Regularised(run) => Some(&mut run.groups.stars.events),
            Scheme::FewBody(few) => Some(&mut few.stars.events),
        }
    }

    /// The time, the block steps, the particle steps and the shortest step.
    fn progress(&self) -> (f64, [u64; 2], f64) {
        let of = |blocks: &Blocks| {
            let clock = &blocks.clock;
            (
                blocks.time(),
                [clock.block_steps, clock.particle_steps],
                clock.finest_step() * blocks.constants.unit,
            )
        };
        match &self.scheme {
            Scheme::Plain(blocks) => of(blocks),
            Scheme::Regularised(run) => of(&run.blocks),
            Scheme::FewBody(few) => (few.time, few.counts, few.last_step),
        }
    }

    /// `None` unless the run takes the neighbour scheme.
    #[doc(hidden)]
    pub fn statistics(&self) -> Option<Statistics> {
        match &self.scheme {
            Scheme::Plain(blocks) => blocks.engine.statistics(),
            Scheme::Regularised(run) => run.blocks.engine.statistics(),
            Scheme::FewBody(_) => None,
        }
    }

    /// The time of the last block step.
    pub fn time(&self) -> f64 {
        self.progress().0
    }

    /// The times at which some body has taken a step.
    pub fn block_steps(&self) -> u64 {
        self.progress().1[0]
    }

    /// The steps of all bodies together. A group counts as one, unless it is the whole system.
    pub fn particle_steps(&self) -> u64 {
        self.progress().1[1]
    }

    /// The length of the next block step. For a system that is one group, that of its last step.
    pub fn shortest_step(&self) -> f64 {
        self.progress().2
    }
}

fn check_time(time: f64) -> Result<()> {
    require!((0.0..=1e60).contains(&time), "the time is {time}, and must be from 0 to 1e60");
    Ok(())
}
