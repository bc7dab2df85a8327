//! A run without a folder, which a program advances, looks at and changes.

use std::time::{Duration, Instant};

use super::account::EnergyErrors;
use super::catalogue::{Binary, binaries};
use super::cluster::Cluster;
use super::diagnostics::{COLUMNS, Cell, Moment, Row, Sample};
use super::events::{Event, EventKind, EventLog};
use super::options::LATEST_END;
use super::physics::Physics;
use super::records::usual_interval;
use super::stars::Stars;
use super::structure::Structure;
use super::virial::Virial;
use super::warnings::{warn_of_softening, warn_of_units};
use super::watch::Watch;
use crate::device::Interrupt;
use crate::error::require;
use crate::parallel::Ranks;
use crate::{Device, Result};

/// How long the stars are stepped before the run looks up.
const PATIENCE: Duration = Duration::from_millis(50);

/// One call looks for escapers about this often at most.
const MOST_LOOKS: f64 = 65536.0;

/// A cluster that warns as `mote nbody` does, and whose stars may be changed between calls.
pub struct SteeredRun {
    pub(super) cluster: Cluster,
    pub(super) log: EventLog,
    watch: Watch,
    /// The present, once it has been asked for. Its potentials are empty until those are.
    present: Option<Sample>,
}

impl SteeredRun {
    /// Starts at time 0.
    pub fn new(device: &Device, physics: &Physics, stars: Stars) -> Result<Self> {
        let (cluster, sample, structure) = Cluster::new(device, &Ranks::default(), physics, stars, false)?;
        let stars = &sample.moment.stars;
        let virial = Virial::of(&stars.particles, &sample.potentials, &structure, &cluster.account().start);
        warn_of_softening(&structure, physics.gravity().softening);
        // A program may turn warnings into errors, so a cluster that is merely hot or cold gets none.
        if virial.ratio().is_some_and(|ratio| !(0.01..10.0).contains(&ratio)) {
            warn_of_units(virial, &structure, physics.gravity());
        }
        let mut run = Self::of(cluster, EventLog::default());
        run.watch.remember_pairs(structure, stars);
        Ok(run)
    }

    pub(super) fn of(cluster: Cluster, log: EventLog) -> Self {
        Self { cluster, log, watch: Watch::default(), present: None }
    }

    /// How far it has come.
    pub fn time(&self) -> f64 {
        self.cluster.time()
    }

    /// Block steps and particle steps since the start.
    pub fn steps(&self) -> [u64; 2] {
        self.cluster.steps()
    }

    /// The energy that [`EnergyErrors::cluster`] is relative to.
    pub fn cluster_energy(&self) -> f64 {
        self.cluster.account().cluster_energy
    }

    /// Goes to `until`, which may be an earlier time, or stops soon after the first event of a kind in `stop_at`.
    /// Returns the events of those kinds that it has met.
    pub fn advance(&mut self, until: f64, stop_at: &[EventKind]) -> Result<Vec<Event>> {
        require!(until.abs() <= LATEST_END, "the time is {until}, and must be within {LATEST_END:e} of 0");
        if self.cluster.has_passed(until) {
            let present = self.moment()?.clone();
            self.cluster.turn_round(&present)?;
        }
        let looks_for_escapers = stop_at.contains(&EventKind::Escape);
        let interval = usual_interval(self.cluster.account(), (until - self.time()).abs() / MOST_LOOKS);
        loop {
            self.watch.warn_of_pairs(&self.cluster, until);
            let goal = if looks_for_escapers { next_multiple(interval, self.time(), until) } else { until };
            let has_arrived = self.step_towards(goal, !stop_at.is_empty())?;
            if has_arrived {
                self.moment()?;
            }
            if has_arrived && looks_for_escapers {
                let (row, _) = self.row()?;
                self.log.add_escapes(row.time, &row.escaped);
            }
            let is_over = (has_arrived && goal == until) || self.log.has_news_of(stop_at);
            if self.watch.is_due(is_over) {
                self.check()?;
            }
            if is_over {
                self.moment()?;
                return Ok(self.log.take_news_of(stop_at));
            }
            Interrupt::current().iter().for_each(Interrupt::poll);
        }
    }

    /// The stars as they are now.
    pub fn stars(&mut self) -> Result<&Stars> {
        Ok(&self.moment()?.stars)
    }

    /// Goes on with these stars. Rows past the end of their ids are new stars, and get fresh ids.
    pub fn replace(&mut self, stars: Stars) -> Result<()> {
        self.sample()?;
        self.cluster.replace(self.present.as_ref().expect("just sampled"), stars)?;
        self.present = None;
        Ok(())
    }

    /// Every event up to now.
    pub fn events(&mut self) -> Result<Vec<Event>> {
        self.moment()?;
        Ok(self.log.all())
    }

    /// Without what collisions and changes of the stars account for.
    pub fn energy_errors(&mut self) -> Result<EnergyErrors> {
        let physics = self.cluster.physics().clone();
        let energy = self.sample()?.energy(&physics);
        Ok(self.cluster.account().errors(&energy))
    }

    /// The row that `diagnostics.csv` would have now.
    pub fn diagnostics(&mut self) -> Result<Vec<(&'static str, Cell)>> {
        Ok(COLUMNS.into_iter().zip(self.row()?.0.cells).collect())
    }

    /// The ids of the stars that `--remove-escapers` would take out now.
    pub fn escapers(&mut self) -> Result<Vec<u64>> {
        Ok(self.row()?.0.escaped)
    }

    /// The rows that `binaries.csv` would have now.
    pub fn binaries(&mut self) -> Result<Vec<Binary>> {
        let physics = self.cluster.physics().clone();
        let stars = self.stars()?;
        Ok(binaries(stars, &Structure::of(&stars.particles, &physics).hierarchy))
    }

    fn step_towards(&mut self, goal: f64, stops_at_events: bool) -> Result<bool> {
        let started = Instant::now();
        self.present = None;
        let advance = if stops_at_events { Cluster::advance_to_event } else { Cluster::advance };
        let has_arrived = advance(&mut self.cluster, goal, PATIENCE);
        self.log.confirm(self.cluster.take_events());
        self.watch.count_stepping(started.elapsed());
        has_arrived
    }

    fn check(&mut self) -> Result<()> {
        let started = Instant::now();
        let (row, structure) = self.row()?;
        self.watch.warn_of_energy(&row, &self.cluster);
        self.watch.remember_pairs(structure, &self.present.as_ref().expect("just sampled").moment.stars);
        self.watch.count_check(started.elapsed());
        Ok(())
    }

    fn moment(&mut self) -> Result<&Moment> {
        if self.present.is_none() {
            let moment = self.cluster.moment()?;
            self.log.confirm(self.cluster.take_events());
            self.log.foresee(&moment.pending);
            self.present = Some(Sample { moment, potentials: Vec::new() });
        }
        Ok(&self.present.as_ref().expect("just set").moment)
    }

    fn sample(&mut self) -> Result<&Sample> {
        self.moment()?;
        let present = self.present.as_mut().expect("just set");
        if present.potentials.is_empty() {
            present.potentials = self.cluster.potentials(&present.moment.stars.particles)?;
        }
        Ok(present)
    }

    fn row(&mut self) -> Result<(Row, Structure)> {
        let physics = self.cluster.physics().clone();
        let account = *self.cluster.account();
        let sample = self.sample()?;
        let structure = Structure::of(&sample.moment.stars.particles, &physics);
        Ok((sample.row(&structure, &physics, &account), structure))
    }
}

/// The first multiple of `interval` on the way from `now` to `until`, or else `until`.
fn next_multiple(interval: f64, now: f64, until: f64) -> f64 {
    let direction = (until - now).signum();
    let next = direction * interval * ((direction * now / interval).floor() + 1.0);
    if next != now && direction * (until - next) > 0.0 { next } else { until }
}
