//! Takes a cluster from one output to the next, and saves the whole run.

use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use super::account::{Account, EnergyErrors};
use super::cluster::{Cluster, SavedCluster};
use super::diagnostics::{Moment, Sample};
use super::files::{FINAL, STOPPED};
use super::hopeless::{STEPS_BETWEEN_LOOKS, TightPairs, look_at_pairs};
use super::opening::{Opened, Setting};
use super::recorder::{Entry, Recorder};
use super::start::{Origin, Progress, Start};
use super::structure::Structure;
use crate::device::Interrupt;
use crate::formats::write_stars;
use crate::run::{Identity, LongRun};
use crate::stars::hermite::Statistics;
use crate::{Error, Result};

pub struct Run<'a> {
    setting: Setting<'a>,
    identity: Identity,
    cluster: Cluster,
    recorder: Recorder<'a>,
    bodies: usize,
    /// The block step at which pairs were last looked at.
    looked_at: u64,
    warned_of_pairs: bool,
}

pub struct Summary {
    /// At the start, after merging.
    pub bodies: usize,
    pub time: f64,
    pub account: Account,
    /// This and the next two are of the latest row.
    pub stars: usize,
    pub energy: f64,
    pub errors: EnergyErrors,
    pub block_steps: u64,
    pub particle_steps: u64,
    pub shortest_step: Option<f64>,
    /// Whether its present steps are by the neighbour scheme.
    pub has_lists: bool,
    /// `None` if the run has never taken the neighbour scheme.
    pub neighbour_scheme: Option<Statistics>,
}

impl<'a> Run<'a> {
    pub fn new(setting: Setting<'a>, start: Start) -> Result<Self> {
        let bodies = start.bodies();
        let Start { identity, origin, may_lose_stars } = start;
        let Opened { cluster, records, warned_of_pairs, first } = match *origin {
            Origin::Input { stars, merged_rows, planned } => {
                setting.begin(&identity, stars, merged_rows, planned)?
            }
            Origin::Checkpoint { progress, saved } => setting.resume(progress, *saved)?,
        };
        let Setting { folder, options, .. } = setting;
        let account = *cluster.account();
        let mut recorder = Recorder::open(folder, options, account, may_lose_stars, records)?;
        // The first row needs nothing that is not known by now, unless it is to change the stars.
        if let Some((sample, structure)) = first.filter(|_| options.span() > 0.0 && !options.removes_escapers)
        {
            let physics = options.physics.clone();
            recorder.add_snapshot(0.0, &sample.moment.stars)?;
            recorder.add_row(0.0, move || Entry::with_row(&sample, &structure, &physics, &account))?;
        }
        let [looked_at, _] = cluster.steps();
        Ok(Self { setting, identity, cluster, recorder, bodies, looked_at, warned_of_pairs })
    }

    pub fn summary(&self) -> Summary {
        let [block_steps, particle_steps] = self.cluster.steps();
        let account = *self.cluster.account();
        let records = self.recorder.records();
        Summary {
            bodies: self.bodies,
            time: self.cluster.time(),
            account,
            stars: records.stars.unwrap_or(self.bodies),
            energy: records.energy.total(),
            errors: account.errors(&records.energy),
            block_steps,
            particle_steps,
            shortest_step: Some(self.cluster.shortest_step()).filter(|step| step.is_normal()),
            has_lists: self.cluster.has_lists(),
            neighbour_scheme: self.cluster.statistics(),
        }
    }

    fn advance_and_record(&mut self, patience: Duration) -> Result<bool> {
        let options = self.setting.options;
        let due = self.recorder.due();
        let next = due.into_iter().flatten().reduce(f64::min);
        // An output may be due a rounding error before the end of the run that this one resumes.
        let goal = next.map_or(options.span(), |next| next.max(self.cluster.time().abs()));
        let arrived = self.cluster.advance(options.time_after(goal), patience);
        self.recorder.add_events(self.cluster.take_events());
        // The row of a run that has just failed is worth having.
        if arrived.is_ok() { self.recorder.poll() } else { self.recorder.flush() }?;
        let arrived = arrived?;
        if arrived && next.is_some() {
            let [has_row, has_snapshot] = due.map(|time| time == next);
            let moment = self.cluster.moment()?;
            if has_row { self.record_row(moment, has_snapshot) } else { self.record_snapshot(moment) }?;
        }
        self.watch_pairs()?;
        Ok(arrived && next.is_none())
    }

    fn record_snapshot(&mut self, moment: Moment) -> Result<()> {
        let physics = self.cluster.physics().clone();
        self.recorder.add_snapshot(moment.time, &moment.stars)?;
        self.recorder
            .add_entry(move || Entry::of_binaries(&moment, &Structure::of(&moment.stars.particles, &physics)))
    }

    /// Whatever an interrupt can cut short comes before anything is counted.
    fn record_row(&mut self, moment: Moment, has_snapshot: bool) -> Result<()> {
        let physics = self.cluster.physics().clone();
        let account = *self.cluster.account();
        let time = moment.time;
        let potentials = self.cluster.potentials(&moment.stars.particles)?;
        let sample = Sample { moment, potentials };
        let entry_of = move |sample: &Sample| {
            let structure = Structure::of(&sample.moment.stars.particles, &physics);
            Entry::with_row(sample, &structure, &physics, &account)
        };
        let entry = self.setting.options.removes_escapers.then(|| entry_of(&sample));
        let escaped = entry.as_ref().and_then(|entry| entry.row.as_ref()).map_or(&[][..], |row| &row.escaped);
        if !escaped.is_empty() {
            self.cluster.replace(&sample, sample.moment.stars.without(escaped))?;
            self.recorder.add_events(self.cluster.take_events());
        }
        if has_snapshot {
            self.recorder.add_snapshot(time, &sample.moment.stars)?;
        }
        self.recorder.add_row(time, move || entry.unwrap_or_else(|| entry_of(&sample)))
    }

    fn progress(&mut self) -> Result<(Progress, SavedCluster)> {
        self.recorder.add_events(self.cluster.take_events());
        let records = self.recorder.settle()?;
        let saved = self.cluster.saved()?;
        let progress = self.setting.progress(self.cluster.time(), self.bodies, records);
        Ok((Progress { course: Some(saved.course), ..progress }, saved))
    }

    fn watch_pairs(&mut self) -> Result<()> {
        let Setting { folder, options, .. } = self.setting;
        let [steps, _] = self.cluster.steps();
        let is_due = (steps - self.looked_at) as f64 >= STEPS_BETWEEN_LOOKS * options.max_pair_steps;
        if !is_due || options.physics.settings.regularises() {
            return Ok(());
        }
        self.looked_at = steps;
        let moment = self.cluster.moment()?;
        let Moment { time, stars, .. } = &moment;
        let Some(TightPairs { description, hopeless, remedy, obstacle }) =
            look_at_pairs(&moment, &options.pair_limit())
        else {
            return Ok(());
        };
        if hopeless {
            self.save()?;
            let labels = self.recorder.has_ids().then(|| stars.labels());
            write_stars(folder.create(STOPPED)?, &stars.particles, labels, *time)?;
            return Err(Error::Invalid(format!(
                "at t = {time:?} {description}. The bodies at that time are in {}: start a new run from there, without \
                 {obstacle} to regularise tight pairs or with {remedy} to replace them by their centres of mass (its \
                 time starts at 0, so --until {:?} is what is left), or raise --max-pair-steps and --resume",
                folder.file(STOPPED).display(),
                options.until - time
            )));
        }
        if !std::mem::replace(&mut self.warned_of_pairs, true) {
            log::warn!("at t = {time:?} {description}");
        }
        Ok(())
    }
}

impl LongRun for Run<'_> {
    /// It also returns at each output. An interrupt drops the step or the output that is under way.
    fn advance(&mut self, patience: Duration, interrupt: &Interrupt) -> Result<bool> {
        interrupt.guard(|| self.advance_and_record(patience)).unwrap_or(Ok(false))
    }

    fn save(&mut self) -> Result<()> {
        let (progress, saved) = self.progress()?;
        self.setting.folder.save(&self.identity, &progress, &saved.sections())
    }

    /// The checkpoint and the outputs are all written at once.
    fn finish(&mut self, interrupt: &Interrupt) -> Result<bool> {
        let (progress, saved) = self.progress()?;
        let Self { setting: Setting { folder, options, .. }, identity, cluster, recorder, .. } = self;
        let write_outputs = || {
            let moment = cluster.moment()?;
            let Moment { time, ref stars, .. } = moment;
            let physics = &options.physics;
            let labels = recorder.has_ids().then(|| stars.labels());
            let entry = thread::scope(|scope| -> Result<_> {
                let writing =
                    scope.spawn(|| write_stars(folder.create(FINAL)?, &stars.particles, labels, time));
                let measuring = scope.spawn(|| Structure::of(&stars.particles, physics));
                let sample =
                    Sample { potentials: cluster.potentials(&stars.particles)?, moment: moment.clone() };
                recorder.add_snapshot(time, stars)?;
                let entry = Entry::with_row(&sample, &result_of(measuring), physics, cluster.account());
                result_of(writing).map(|()| entry)
            })?;
            recorder.add_events(moment.pending);
            recorder.add_row(time, || entry)?;
            recorder.flush()
        };
        let has_finished = thread::scope(|scope| {
            let saving = scope.spawn(|| folder.save(identity, &progress, &saved.sections()));
            let written = interrupt.guard(write_outputs).transpose()?;
            result_of(saving).map(|()| written.is_some())
        })?;
        if !has_finished {
            folder.remove(|name| name == FINAL)?;
        }
        Ok(has_finished)
    }
}

fn result_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
