//! A cluster on its way through time, in either direction, whose stars may be changed on the way.
//!
//! The integrator knows only rows, and runs forwards from zero. Each change starts a new one from a snapshot.

use std::panic::resume_unwind;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::diagnostics::{Moment, Sample};
use super::energy::{Energy, Removed, potentials_in};
use super::events::{Event, EventKind};
use super::physics::Physics;
use super::stars::{Stars, reverse_velocities};
use super::structure::Structure;
use super::virial::Virial;
use crate::device::DeviceKind;
use crate::error::require;
use crate::parallel::Ranks;
use crate::stars::gravity::{Precision, measuring_precision};
use crate::stars::groups;
use crate::stars::hermite::{
    Environment, InitialForces, Integrator, NeighbourScheme, Snapshot, State, Statistics,
    potentials_precision,
};
use crate::{Device, Error, Particles, Result};

/// Past this many times the cluster's own energy, most of the potential is in binaries, and is summed in double.
const BINARIES_DOMINATE: f64 = 4.0;

/// What a cluster is besides its integrator and its ids. Names here are part of the checkpoint's format.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Course {
    pub account: Account,
    /// The time at which the integrator began.
    epoch: f64,
    backwards: bool,
    /// The last time that was asked for and reached, and the same on the integrator's clock.
    reached: [f64; 2],
    /// The block steps and particle steps of earlier integrators.
    earlier_steps: [u64; 2],
    /// Before the epoch.
    removed: Removed,
    /// The regular steps of earlier integrators, and their largest tree error.
    #[serde(default)]
    earlier_lists: (u64, f64),
    next_id: u64,
}

impl Course {
    /// The course of `stars` which have gone forwards to `time` unchanged.
    pub fn new(account: Account, stars: usize, time: f64) -> Self {
        Self {
            account,
            epoch: 0.0,
            backwards: false,
            reached: [time; 2],
            earlier_steps: [0; 2],
            removed: Removed::default(),
            earlier_lists: (0, 0.0),
            next_id: stars as u64,
        }
    }

    fn direction(&self) -> f64 {
        if self.backwards { -1.0 } else { 1.0 }
    }

    fn time_after(&self, elapsed: f64) -> f64 {
        self.epoch + self.direction() * elapsed
    }
}

/// All that is needed to go on bit for bit.
pub struct SavedCluster {
    pub course: Course,
    pub ids: Vec<u64>,
    pub state: State,
}

pub struct Cluster {
    device: Device,
    ranks: Ranks,
    physics: Physics,
    integrator: Integrator,
    /// By the integrator's rows.
    ids: Vec<u64>,
    course: Course,
    /// The events of earlier integrators that nobody has taken yet.
    events: Vec<Event>,
}

impl Cluster {
    /// Starts at time 0, and gives what was measured for that.
    pub fn new(
        device: &Device,
        ranks: &Ranks,
        physics: &Physics,
        stars: Stars,
        backwards: bool,
    ) -> Result<(Self, Sample, Structure)> {
        stars.check()?;
        let particles = &stars.particles;
        let (begun, structure) = thread::scope(|scope| {
            let measuring = scope.spawn(|| Structure::of(particles, physics));
            let begun = begin(device, ranks, physics, &stars, backwards);
            (begun, measuring.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        let (integrator, mut potentials) = begun?;
        let account_with = |potentials: &[f64]| {
            let energy = Energy::of(particles, potentials, &physics.field, Removed::default());
            let virial = Virial::of(particles, potentials, &structure, &energy);
            Account::new(energy, virial, particles, &structure, physics)
        };
        let account = account_with(&potentials);
        require!(account.start.total().is_finite(), "the energy overflows double precision");
        let mut cluster = Self {
            device: device.clone(),
            ranks: ranks.clone(),
            physics: physics.clone(),
            integrator,
            ids: stars.ids.clone(),
            course: Course { backwards, ..Course::new(account, particles.len(), 0.0) },
            events: Vec::new(),
        };
        if let Some(exact) = cluster.exact_potentials(&cluster.integrator, particles, &potentials)? {
            potentials = exact;
            cluster.course.account = account_with(&potentials);
        }
        let moment =
            Moment { time: 0.0, stars, steps: [0; 2], removed: Removed::default(), pending: Vec::new() };
        Ok((cluster, Sample { moment, potentials }, structure))
    }

    pub fn resume(device: &Device, ranks: &Ranks, physics: &Physics, saved: SavedCluster) -> Result<Self> {
        let integrator = Integrator::resume(device, ranks, physics.settings, &saved.state)?;
        let mut physics = physics.clone();
        let mut course = saved.course;
        if device.info().kind == DeviceKind::Cpu {
            // The CPU goes on by direct sums, also in the integrators that follow.
            if physics.settings.neighbour_scheme == NeighbourScheme::On {
                physics.settings.neighbour_scheme = NeighbourScheme::Auto;
            }
            let left = Statistics::saved_in(&saved.state.neighbours)?;
            let (steps, error) = course.earlier_lists;
            course.earlier_lists = (steps + left.regular_steps, error.max(left.tree_error));
        }
        Ok(Self {
            integrator,
            device: device.clone(),
            ranks: ranks.clone(),
            physics,
            ids: saved.ids,
            course,
            events: Vec::new(),
        })
    }

    /// It does not hold the events that have yet to be taken.
    pub fn saved(&self) -> Result<SavedCluster> {
        let state = self.integrator.state().map_err(|error| self.by_id(error))?;
        Ok(SavedCluster { course: self.course, ids: self.ids.clone(), state })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn physics(&self) -> &Physics {
        &self.physics
    }

    pub fn account(&self) -> &Account {
        &self.course.account
    }

    /// The last time that was reached, or that of a later step.
    pub fn time(&self) -> f64 {
        self.clocks()[0]
    }

    /// Block steps and particle steps since time 0.
    pub fn steps(&self) -> [u64; 2] {
        let [blocks, particles] = self.course.earlier_steps;
        [blocks + self.integrator.block_steps(), particles + self.integrator.particle_steps()]
    }

    /// Since time 0. `None` if the run has never taken the neighbour scheme.
    pub fn statistics(&self) -> Option<Statistics> {
        let (steps, error) = self.course.earlier_lists;
        let present = self.integrator.statistics().or((steps > 0).then(Statistics::default))?;
        Some(Statistics {
            regular_steps: steps + present.regular_steps,
            tree_error: error.max(present.tree_error),
            ..present
        })
    }

    /// Whether its present steps are by the neighbour scheme.
    pub fn has_lists(&self) -> bool {
        self.integrator.statistics().is_some()
    }

    pub fn shortest_step(&self) -> f64 {
        self.integrator.shortest_step()
    }

    /// Whether the steps have gone past `time`, so that only turning round leads there.
    pub fn has_passed(&self, time: f64) -> bool {
        self.elapsed_at(time) < self.integrator.time()
    }

    /// Goes on to `until`. Returns `false` if it stopped short, after about `patience`.
    pub fn advance(&mut self, until: f64, patience: Duration) -> Result<bool> {
        self.advance_by(Integrator::advance, until, patience)
    }

    /// It also stops short after a block step with an event.
    pub fn advance_to_event(&mut self, until: f64, patience: Duration) -> Result<bool> {
        self.advance_by(Integrator::advance_to_event, until, patience)
    }

    /// The events since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        let latest = self.integrator.take_events();
        let mut events = std::mem::take(&mut self.events);
        events.extend(latest.iter().map(|event| self.event_by_id(event)));
        events
    }

    /// The stars at [`time`](Self::time).
    pub fn moment(&mut self) -> Result<Moment> {
        let [time, elapsed] = self.clocks();
        let snapshot = self
            .integrator
            .advance(elapsed, Duration::MAX)
            .and_then(|_| self.integrator.snapshot_at(elapsed));
        let Snapshot { rows, mut particles, radii, dissipated, pending } =
            snapshot.map_err(|error| self.by_id(error))?;
        if self.course.backwards {
            reverse_velocities(&mut particles);
        }
        let ids = rows.iter().map(|&row| self.ids.get(row as usize).copied()).collect::<Option<_>>();
        let ids = ids.ok_or_else(|| Error::Invalid("the saved run has fewer ids than stars".into()))?;
        Ok(Moment {
            time,
            stars: Stars { ids, particles, radii },
            steps: self.steps(),
            removed: self.course.removed.with_collisions(dissipated),
            pending: pending.iter().map(|event| self.event_by_id(event)).collect(),
        })
    }

    /// The potential of the other stars at each, good enough to measure the cluster's own energy.
    pub fn potentials(&self, particles: &Particles) -> Result<Vec<f64>> {
        let Self { device, ranks, physics, integrator, .. } = self;
        let precision = self.measuring_precision(integrator, particles);
        // Where binaries have dominated from the start, a rough sum would only be thrown away.
        if self.do_binaries_dominate(self.account().start.potential) {
            return potentials_in(Precision::Double, device, ranks, physics.gravity(), particles);
        }
        let found = potentials_in(precision, device, ranks, physics.gravity(), particles)?;
        Ok(self.exact_potentials(integrator, particles, &found)?.unwrap_or(found))
    }

    /// Goes on with other stars than those of the `present`, and books the difference in energy. Rows past the end
    /// of the ids are new stars. If it fails, the cluster is as it was.
    pub fn replace(&mut self, present: &Sample, mut stars: Stars) -> Result<()> {
        let known = &present.moment.stars.ids;
        if let Some(id) = stars.ids.iter().find(|id| known.binary_search(id).is_err()) {
            return Err(Error::Invalid(format!("no star has the id {id}")));
        }
        let added = stars.particles.len().saturating_sub(stars.ids.len());
        let next_id = self.course.next_id + added as u64;
        stars.ids.extend(self.course.next_id..next_id);
        stars.check()?;

        let Self { device, ranks, physics, .. } = &*self;
        let particles = &stars.particles;
        let (integrator, found) = begin(device, ranks, physics, &stars, self.course.backwards)?;
        let potentials = self.exact_potentials(&integrator, particles, &found)?.unwrap_or(found);
        let energy = Energy::of(particles, &potentials, &physics.field, Removed::default());
        let removed = energy.short_of(&present.energy(physics));
        if added > 0 {
            let structure = Structure::of(particles, physics);
            let virial = Virial::of(particles, &potentials, &structure, &energy);
            let larger = Account::new(energy, virial, particles, &structure, physics);
            self.course.account.widen_to(&larger);
        }
        self.restart(&present.moment, integrator, stars.ids);
        self.course = Course { removed, next_id, ..self.course };
        Ok(())
    }

    /// Goes on from the `present` in the other direction of time.
    pub fn turn_round(&mut self, present: &Moment) -> Result<()> {
        let backwards = !self.course.backwards;
        let (integrator, _) = begin(&self.device, &self.ranks, &self.physics, &present.stars, backwards)?;
        self.restart(present, integrator, present.stars.ids.clone());
        self.course.backwards = backwards;
        Ok(())
    }

    /// The snapshot's pending events have now happened for good.
    fn restart(&mut self, present: &Moment, integrator: Integrator, ids: Vec<u64>) {
        self.events = self.take_events();
        self.events.extend(&present.pending);
        if let Some(Statistics { regular_steps, tree_error, .. }) = self.statistics() {
            self.course.earlier_lists = (regular_steps, tree_error);
        }
        self.integrator = integrator;
        self.ids = ids;
        self.course = Course {
            epoch: present.time,
            reached: [present.time, 0.0],
            earlier_steps: present.steps,
            removed: present.removed,
            ..self.course
        };
    }

    fn advance_by(
        &mut self,
        advance: fn(&mut Integrator, f64, Duration) -> Result<bool>,
        until: f64,
        patience: Duration,
    ) -> Result<bool> {
        let elapsed = self.elapsed_at(until);
        let has_arrived =
            advance(&mut self.integrator, elapsed, patience).map_err(|error| self.by_id(error))?;
        if has_arrived {
            // The last step may end a rounding error later.
            self.course.reached = [until, elapsed.max(self.integrator.time())];
        }
        Ok(has_arrived)
    }

    /// The present, in the run's time and in the integrator's.
    fn clocks(&self) -> [f64; 2] {
        let stepped = self.integrator.time();
        let [_, reached] = self.course.reached;
        if stepped > reached { [self.course.time_after(stepped), stepped] } else { self.course.reached }
    }

    fn elapsed_at(&self, time: f64) -> f64 {
        let [now, elapsed_now] = self.clocks();
        let direction = self.course.direction();
        let elapsed = direction * (time - self.course.epoch);
        // Rounding must neither move the present nor put a later time before it.
        match direction * (time - now) {
            0.0 => elapsed_now,
            ahead if ahead > 0.0 => elapsed.max(elapsed_now),
            _ => elapsed,
        }
    }

    /// The precision in which an `integrator` of these stars finds their potentials.
    fn measuring_precision(&self, integrator: &Integrator, particles: &Particles) -> Precision {
        let settings = &self.physics.settings;
        match integrator.statistics() {
            Some(_) => potentials_precision(&self.device, settings, particles.len()),
            None => measuring_precision(&self.device, settings.gravity.precision, particles.len()),
        }
    }

    fn do_binaries_dominate(&self, potential_energy: f64) -> bool {
        -potential_energy > BINARIES_DOMINATE * self.account().scales.cluster
    }

    /// The potentials again in double, if those that were `found` are too rough for so many binaries.
    fn exact_potentials(
        &self,
        integrator: &Integrator,
        particles: &Particles,
        found: &[f64],
    ) -> Result<Option<Vec<f64>>> {
        let is_rough = self.measuring_precision(integrator, particles) != Precision::Double;
        if !(is_rough && self.do_binaries_dominate(particles.potential_energy(found))) {
            return Ok(None);
        }
        potentials_in(Precision::Double, &self.device, &self.ranks, self.physics.gravity(), particles)
            .map(Some)
    }

    fn event_by_id(&self, event: &groups::Event) -> Event {
        let time = self.course.time_after(event.time);
        let id = |row: u32| self.ids[row as usize];
        let (kind, [star, other], former, energy) = match event.kind {
            groups::EventKind::Exchange { pair, former } => (EventKind::Exchange, pair, Some(former), None),
            groups::EventKind::Collision { survivor, absorbed, energy } => {
                (EventKind::Collision, [survivor, absorbed], None, Some(energy))
            }
        };
        Event { time, kind, star: id(star), other: Some(id(other)), former: former.map(id), energy }
    }

    fn by_id(&self, mut error: Error) -> Error {
        if let Error::Collision { time, .. } | Error::FallIntoCentre { time, .. } = &mut error {
            *time = self.course.time_after(*time);
        }
        with_ids(error, &self.ids)
    }
}

/// An integrator whose time starts with `stars`, and their potentials.
fn begin(
    device: &Device,
    ranks: &Ranks,
    physics: &Physics,
    stars: &Stars,
    backwards: bool,
) -> Result<(Integrator, Vec<f64>)> {
    require!(
        stars.radii.is_empty() || physics.settings.regularises(),
        "stars with radii need regularisation, and so no softening and an order above 2"
    );
    let reversed = backwards.then(|| {
        let mut particles = stars.particles.clone();
        reverse_velocities(&mut particles);
        particles
    });
    let particles = reversed.as_ref().unwrap_or(&stars.particles);
    let environment = Environment { field: physics.field.clone(), radii: stars.radii.clone() };
    let by_id = |error| with_ids(error, &stars.ids);
    let forces =
        InitialForces::new(device, ranks, physics.settings, particles, &environment).map_err(by_id)?;
    let potentials = forces.potentials.clone();
    Ok((forces.integrator(device, ranks).map_err(by_id)?, potentials))
}

/// Puts ids in the place of the rows that an error names.
fn with_ids(mut error: Error, ids: &[u64]) -> Error {
    let rows = match &mut error {
        Error::Collision { body: first, neighbour: second, .. }
        | Error::Coincident { sink: first, source_address: second }
        | Error::Overflow { sink: first, source_address: second, .. } => vec![first, second],
        Error::FallIntoCentre { body, .. } => vec![body],
        _ => Vec::new(),
    };
    for row in rows {
        *row = ids.get(*row).map_or(*row, |&id| id as usize);
    }
    error
}
