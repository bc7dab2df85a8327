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

mod cpu;
mod crowd;
mod kernels;
mod rounding;
mod shared;
mod start;
mod state;
mod strips;

use std::time::{Duration, Instant};

use kernels_gpu::stars::hermite::layout::{Clock, plane};

use crate::device::{DeviceKind, Interrupt};
use crate::error::require;
use crate::parallel::{Ranks, Reduction};
use crate::stars::external::ExternalField;
use crate::stars::gravity::{self, Order, Precision};
use crate::stars::groups::Event;
use crate::{Device, Error, Particles, Result};
use rounding::RoundingChecks;
use shared::{Leading, Part};
pub(crate) use start::InitialForces;
pub(crate) use state::State;
use state::{Constants, Planes};

/// Up to this many bodies, a block step takes the CPU less time than its launches take a GPU.
const MOST_BODIES_FOR_THE_CPU: usize = 256;

/// How to integrate. Start from [`Settings::new`] or the default, and set fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The forces, and with them the order of the scheme. The `cpu` device always computes in double.
    pub gravity: gravity::Settings,
    /// Multiplies the square root in Aarseth's criterion. From 1e-5 to 1, and 0.14 by default.
    pub eta: f64,
    /// For order 2 only: a step that never changes, which makes leapfrog symplectic.
    pub fixed_step: Option<f64>,
    /// How binaries and close encounters are followed. It applies without softening, at orders 4 to 8.
    pub regularisation: Regularisation,
}

/// Whether stars that are close together form regularised groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Regularisation {
    /// Every star takes its own block steps.
    #[default]
    Off,
    /// Groups follow each orbit of a perturbed binary.
    WithoutSlowDown,
    /// A weakly perturbed binary makes fewer orbits, which keeps its elements and gives up its phase.
    WithSlowDown,
}

/// What acts on the stars besides their own gravity.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    pub field: ExternalField,
    /// By row, or empty if stars are points. Stars that touch merge, which needs regularisation.
    pub radii: Vec<f64>,
}

/// The stars at one time, without those that others have absorbed.
#[doc(hidden)]
pub struct Snapshot {
    /// The row of the input that each is, ascending.
    pub rows: Vec<u32>,
    pub particles: Particles,
    /// Empty if stars are points.
    pub radii: Vec<f64>,
    /// The energy that all collisions up to this time have taken from the system.
    pub dissipated: f64,
    /// Events up to this time that `take_events` will only give after further steps.
    pub pending: Vec<Event>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(gravity::Settings::default())
    }
}

impl Settings {
    /// With steps by Aarseth's criterion.
    pub fn new(gravity: gravity::Settings) -> Self {
        Self { gravity, eta: 0.14, fixed_step: None, regularisation: Regularisation::Off }
    }

    /// Whether groups form.
    pub fn regularises(&self) -> bool {
        let is_possible = self.gravity.softening == 0.0 && self.gravity.order > Order::Two;
        is_possible && self.regularisation != Regularisation::Off
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.gravity.check()?;
        require!((1e-5..=1.0).contains(&self.eta), "eta is {}, and must be from 1e-5 to 1", self.eta);
        if let Some(step) = self.fixed_step {
            require!(
                self.gravity.order == Order::Two,
                "a fixed step is for order 2, not {}",
                self.gravity.order
            );
            require!((1e-60..=1e60).contains(&step), "the step is {step}, and must be from 1e-60 to 1e60");
        }
        Ok(())
    }
}

/// What takes the steps. Times are in the longest step.
trait Engine: Send {
    /// Takes `steps` block steps, or those that end by `limit`, and returns where the run then stands.
    fn run(&mut self, limit: f64, steps: u64) -> Result<Clock>;

    /// The planes of position and velocity, were every body to step to `time`.
    fn side_step(&mut self, time: f64) -> Result<Vec<f64>>;

    /// The bodies as they are.
    fn planes(&self) -> Result<Planes>;
}

/// Bodies on their orbits. Time starts at zero.
///
/// Its steps do not depend on the times that are asked for. Runs differ by rounding, unless `gravity.deterministic`.
pub struct Integrator {
    engine: Box<dyn Engine>,
    constants: Constants,
    /// By row of the input.
    masses: Vec<f64>,
    /// The row of each of the engine's bodies.
    rows: Vec<u32>,
    clock: Clock,
    /// Block steps between looks at the wall clock.
    batch: u64,
    /// `None` if the terms are `f64`.
    rounding: Option<RoundingChecks>,
}

impl Integrator {
    /// Finds the forces at the start, and each body's first step.
    pub fn new(device: &Device, settings: Settings, particles: &Particles) -> Result<Self> {
        Self::shared(device, &Ranks::default(), settings, particles)
    }

    /// Starts a run whose work the followers of `ranks` share.
    #[doc(hidden)]
    pub fn shared(device: &Device, ranks: &Ranks, settings: Settings, particles: &Particles) -> Result<Self> {
        InitialForces::new(device, ranks, settings, particles, &Environment::default())?
            .integrator(device, ranks)
    }

    /// Whether so few bodies are faster on the CPU than on a GPU.
    pub fn suits_cpu(bodies: usize) -> bool {
        bodies <= MOST_BODIES_FOR_THE_CPU
    }

    /// Goes on from where [`state`](Self::state) was called, with the same settings.
    pub(crate) fn resume(device: &Device, ranks: &Ranks, settings: Settings, state: &State) -> Result<Self> {
        settings.check()?;
        let state::Unpacked { constants, masses, rows, mut planes, clock } = state.unpack(&settings)?;
        shared::order_loading(ranks, &settings, state)?;
        let on_cpu = device.info().kind == DeviceKind::Cpu;
        let precision = if on_cpu { Precision::Double } else { settings.gravity.precision };
        // Before the bodies are reordered, so that the ranks' rules agree to the bit.
        let rule = constants.rule(&settings, &planes, precision);
        let part = Part::take(ranks, &mut planes);
        let engine = match on_cpu {
            true => cpu::engine(&settings, rule, planes, clock, part),
            false => {
                Box::new(kernels::Kernels::new(device, &settings, &constants, rule, &planes, clock, part)?)
            }
        };
        // A rank that has no room says so now, before the run replaces an earlier one.
        ranks.reduce(&mut [], Reduction::Max, ())?;
        let engine = Box::new(Leading { engine, ranks: ranks.clone() });
        let rounding = RoundingChecks::new(device, ranks, settings, rows.len());
        Ok(Self { engine, constants, masses, rows, clock, batch: 1, rounding })
    }

    /// All that is needed to go on bit for bit.
    pub(crate) fn state(&self) -> Result<State> {
        self.check_fault()?;
        Ok(State::pack(&self.constants, &self.masses, &self.rows, &self.engine.planes()?, &self.clock))
    }

    /// Takes the block steps that end by `until`. Returns `false` if it stopped short, after about `patience`.
    pub fn advance(&mut self, until: f64, patience: Duration) -> Result<bool> {
        const LONGEST_BATCH: Duration = Duration::from_millis(5);
        let limit = self.on_the_clock(until)?;
        let started = Instant::now();
        loop {
            self.check_fault()?;
            // Launches past the limit do nothing, but are not free.
            let due = ((limit - self.clock.now) / self.clock.finest_step()) as u64;
            if self.is_settled_by(limit) {
                return Ok(true);
            }
            let due = due.min(self.check_rounding()?);
            let steps = self.batch.min(due.max(1));
            let batch_started = Instant::now();
            self.clock = self.engine.run(limit, steps)?;
            Interrupt::current().iter().for_each(Interrupt::poll);
            if batch_started.elapsed() > LONGEST_BATCH.min(patience) {
                self.batch = self.batch.div_ceil(2);
            } else if steps == self.batch {
                self.batch *= 2;
            }
            if started.elapsed() >= patience {
                self.check_fault()?;
                return Ok(self.is_settled_by(limit));
            }
        }
    }

    /// Every body at exactly `time`, which [`advance`](Self::advance) must have just reached.
    ///
    /// Each takes one short step of the scheme to get there, on a copy, so the run goes on as if nobody had asked.
    pub fn particles_at(&mut self, time: f64) -> Result<Particles> {
        self.check_fault()?;
        let limit = self.on_the_clock(time)?;
        require!(
            limit >= self.clock.now && self.is_settled_by(limit),
            "the bodies are wanted at t = {time}, but the run is at {}",
            self.time()
        );
        let numbers = self.engine.side_step(limit)?;
        let count = self.rows.len();
        if let Some(place) = numbers.iter().position(|number| !number.is_finite()) {
            return Err(self.collision(place % count)?);
        }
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

    /// As [`particles_at`](Self::particles_at), with what collisions have changed.
    #[doc(hidden)]
    pub fn snapshot_at(&mut self, time: f64) -> Result<Snapshot> {
        let particles = self.particles_at(time)?;
        let rows = (0..particles.len() as u32).collect();
        Ok(Snapshot { rows, particles, radii: Vec::new(), dissipated: 0.0, pending: Vec::new() })
    }

    /// As [`advance`](Self::advance), but it also stops short after a block step with an event.
    #[doc(hidden)]
    pub fn advance_to_event(&mut self, until: f64, patience: Duration) -> Result<bool> {
        self.advance(until, patience)
    }

    /// The events since the last call. Take them before `state`, which does not hold them.
    #[doc(hidden)]
    pub fn take_events(&mut self) -> Vec<Event> {
        Vec::new()
    }

    /// The time of the last block step.
    pub fn time(&self) -> f64 {
        self.clock.now * self.constants.unit
    }

    /// The times at which some body has taken a step.
    pub fn block_steps(&self) -> u64 {
        self.clock.block_steps
    }

    /// The steps of all bodies together.
    pub fn particle_steps(&self) -> u64 {
        self.clock.particle_steps
    }

    /// The length of the next block step.
    pub fn shortest_step(&self) -> f64 {
        self.clock.finest_step() * self.constants.unit
    }

    fn is_settled_by(&self, limit: f64) -> bool {
        self.rows.is_empty() || self.clock.now + self.clock.finest_step() > limit
    }

    fn on_the_clock(&self, time: f64) -> Result<f64> {
        require!((0.0..=1e60).contains(&time), "the time is {time}, and must be from 0 to 1e60");
        // The product that gave the caller the present time must lead back to it.
        Ok(if time == self.time() { self.clock.now } else { time / self.constants.unit })
    }

    fn check_fault(&self) -> Result<()> {
        self.clock.fault.checked_sub(1).map_or(Ok(()), |body| Err(self.collision(body as usize)?))
    }

    /// The error for a body that cannot go on.
    fn collision(&self, body: usize) -> Result<Error> {
        let planes = self.engine.planes()?;
        let position = |body| {
            let lag = (self.clock.now - planes.get(plane::TIME, body)) * self.constants.unit;
            let [position, velocity, ..] = planes.motion(body);
            [0, 1, 2].map(|axis| position[axis] + lag * velocity[axis])
        };
        let here = position(body);
        let distance =
            |other| position(other).iter().zip(here).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        let others = (0..planes.sources).filter(|&other| other != body).map(|other| (other, distance(other)));
        let (other, distance) = others.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((body, 0.0));
        let [body, neighbour] = [body, other].map(|body| self.rows[body] as usize);
        Ok(Error::Collision { time: self.time(), body, neighbour, distance })
    }
}
