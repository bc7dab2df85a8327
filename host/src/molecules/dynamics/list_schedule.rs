//! How often pair lists are searched and pruned, and how far they reach. Every choice meets the run's tolerance.

use std::fmt;

use kernels_gpu::molecules::global_state::MAX_LIFETIME;
use kernels_gpu::molecules::nonbonded::PRUNE_AND_SPLIT;

use super::description::ListOptions;
use super::drift::DriftModel;
use super::list_conditions::{ListConditions, SHRUNK};
use crate::molecules::forces::nonbonded::ListBuffers;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::pair_settings::{Coulomb, Settings};
use crate::tune::{Autotuner, Cache, size_bucket};
use crate::{Device, Result};

const LIFETIMES: [u32; 8] = [200, 100, 50, 25, 10, 5, 2, 1];
const PRUNE_INTERVALS: [u32; 4] = [25, 20, 10, 5];

/// Of the cutoff: the longest buffer that is worth its memory, and those that are about best.
const LONGEST_BUFFER: f64 = 0.35;
const GOOD_SEARCH_BUFFER: f64 = 0.23;
const GOOD_PRUNE_BUFFER: f64 = 0.035;

/// Until a run is steady, a list lives no longer than this, and is sized for this many times its temperature.
const UNSTEADY_LIFETIME: u32 = 10;
const UNSTEADY_HEATING: f64 = 2.0;

/// The steps that a list serves, its buffer, and how much closer a pair may come meanwhile, in nm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListLifetime {
    pub steps: u32,
    pub buffer: f64,
    approach: f64,
}

impl ListLifetime {
    fn new(model: &DriftModel, steps: u32, buffer: f64) -> Self {
        Self { steps, buffer, approach: model.approach(steps) }
    }
}

/// The outer list, which a search builds, and the inner one, which is pruned from that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListSchedule {
    pub search: ListLifetime,
    pub prune: ListLifetime,
}

impl ListSchedule {
    /// Whether the step of that age begins by pruning the lists.
    pub fn prunes_at(&self, age: u32) -> bool {
        age > 0 && age.is_multiple_of(self.prune.steps)
    }

    pub fn buffers(&self) -> ListBuffers {
        let ListLifetime { buffer, approach, .. } = self.prune;
        ListBuffers { search: self.search.buffer, prune: buffer, approach: approach.max(buffer) }
    }

    fn without_pruning(lifetime: ListLifetime) -> Self {
        Self { search: lifetime, prune: lifetime }
    }
}

impl fmt::Display for ListSchedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { search, prune } = self;
        write!(f, "search every {} steps, prune every {}", search.steps, prune.steps)
    }
}

/// Chooses the schedule at each search.
pub struct ListScheduler {
    estimator: Estimator,
    conditions: ListConditions,
    choices: Choices,
}

/// The schedules that suit some conditions.
struct Choices {
    /// For a run that has just begun, warmed up or shrunk.
    unsteady: ListSchedule,
    /// For a steady run. In deterministic mode it has one candidate, since lists decide the bits.
    tuner: Autotuner<ListSchedule>,
    /// All candidates are timed over as many steps, so that they get the same share of those with energies.
    trial_steps: u32,
    /// The candidate in use, and the step at which its turn ends.
    trial: Option<(ListSchedule, i64)>,
}

impl ListScheduler {
    pub fn new(
        device: &Device,
        system: &MolecularSystem,
        options: ListOptions,
        deterministic: bool,
        conditions: ListConditions,
    ) -> Result<Self> {
        let mut estimator = Estimator {
            device: device.clone(),
            model: DriftModel::new(system, &options, conditions.temperature),
            options,
            pairs: Settings { deterministic, ..system.pairs },
            atoms: system.positions.len(),
        };
        Ok(Self { choices: estimator.choices(&conditions)?, estimator, conditions })
    }

    pub fn conditions(&self) -> ListConditions {
        self.conditions
    }

    /// Returns whether that outdates the schedules so far.
    pub fn set_conditions(&mut self, conditions: ListConditions) -> Result<bool> {
        let are_new = conditions != self.conditions;
        if are_new {
            self.choices = self.estimator.choices(&conditions)?;
            self.conditions = conditions;
        }
        Ok(are_new)
    }

    /// Ends the life of a list before this step.
    pub fn end(&mut self, step: i64) {
        if self.choices.trial.take_if(|(_, end)| step >= *end).is_some() {
            self.choices.tuner.end();
        }
    }

    /// Has the autotuner learn nothing from the present list, which has been cut short or has had to grow.
    pub fn abandon(&mut self) {
        self.choices.trial = None;
        self.choices.tuner.abandon();
    }

    /// Begins the life of a list. Unless it `may_time`, the autotuner learns nothing from it.
    pub fn begin(&mut self, step: i64, may_time: bool) -> ListSchedule {
        let Choices { unsteady, tuner, trial_steps, trial } = &mut self.choices;
        if !self.conditions.is_steady_at(step) {
            return *unsteady;
        }
        if !may_time {
            return tuner.best();
        }
        let begin = || {
            let schedule = tuner.begin();
            let steps = trial_steps.next_multiple_of(schedule.search.steps);
            tuner.set_work(steps.into());
            (schedule, step.saturating_add(steps.into()))
        };
        trial.get_or_insert_with(begin).0
    }

    /// The autotuner's choice, if that is settled and in use at this step.
    pub fn winner(&self, step: i64) -> Option<ListSchedule> {
        let tuner = &self.choices.tuner;
        (tuner.is_complete() && self.conditions.is_steady_at(step)).then(|| tuner.best())
    }
}

struct Estimator {
    device: Device,
    model: DriftModel,
    options: ListOptions,
    pairs: Settings,
    atoms: usize,
}

impl Estimator {
    fn choices(&mut self, conditions: &ListConditions) -> Result<Choices> {
        let ListOptions { energy_tolerance, stated_steps, stated_buffer, .. } = self.options;
        let volume = conditions.lengths.iter().product();
        self.model.set_conditions(UNSTEADY_HEATING * conditions.temperature, volume);
        if energy_tolerance.is_none() {
            let stated = ListLifetime::new(&self.model, stated_steps.min(MAX_LIFETIME), stated_buffer);
            let schedule = ListSchedule::without_pruning(stated);
            return self.choices_of(schedule, vec![schedule]);
        }
        let cutoff = self.pairs.cutoff;
        let longest_radius = SHRUNK * conditions.lengths.into_iter().fold(f64::INFINITY, f64::min);
        let room = (LONGEST_BUFFER * cutoff).min(longest_radius - cutoff);
        let short = lifetimes(&self.model, room).find(|lifetime| lifetime.steps <= UNSTEADY_LIFETIME);
        let short = short.expect("a list can serve one step");
        let unsteady =
            ListSchedule::without_pruning(ListLifetime { buffer: short.buffer.max(stated_buffer), ..short });

        self.model.set_conditions(conditions.temperature, volume);
        self.choices_of(unsteady, candidates(&self.model, cutoff, room, longest_radius))
    }

    fn choices_of(&self, unsteady: ListSchedule, steady: Vec<ListSchedule>) -> Result<Choices> {
        let trial_steps = steady.iter().map(|schedule| schedule.search.steps).max().unwrap_or(1);
        Ok(Choices { unsteady, tuner: self.tuner(steady)?, trial_steps, trial: None })
    }

    fn tuner(&self, mut schedules: Vec<ListSchedule>) -> Result<Autotuner<ListSchedule>> {
        let Settings { coulomb, cutoff, deterministic, .. } = self.pairs;
        if deterministic {
            schedules.truncate(1);
        }
        let method = match coulomb {
            Coulomb::Ewald { .. } => "PME",
            Coulomb::ReactionField { .. } => "Reaction-Field",
            Coulomb::None | Coulomb::Cutoff { .. } => "Cut-off",
        };
        let atoms = size_bucket(self.atoms as u64);
        let size = format!("{atoms} atoms, {method} to {cutoff:.2} + {:.2}", schedules[0].search.buffer);
        let tuner = Autotuner::new("md/lists", schedules, self.device.stopwatch())?.with_samples(3);
        let is_shared = self.device.info().is_shared;
        Ok(match Cache::of_user().filter(|_| !deterministic && !is_shared) {
            Some(cache) => {
                tuner.with_cache(cache, self.device.info().tuning_key([PRUNE_AND_SPLIT.ptx], &size))
            }
            None => tuner.unless_shared(is_shared),
        })
    }
}

/// The lifetimes whose buffers fit in `room`, longest first.
fn lifetimes(model: &DriftModel, room: f64) -> impl Iterator<Item = ListLifetime> {
    let all = LIFETIMES.into_iter().map(|steps| ListLifetime::new(model, steps, model.buffer(steps)));
    all.filter(move |lifetime| lifetime.buffer <= room || lifetime.steps == 1)
}

/// The first is the best guess.
fn candidates(model: &DriftModel, cutoff: f64, room: f64, longest_radius: f64) -> Vec<ListSchedule> {
    let prunes = PRUNE_INTERVALS.map(|steps| ListLifetime::new(model, steps, model.dual_buffer(steps)));

    let mut schedules = Vec::new();
    for search in lifetimes(model, room).take(3) {
        let pruned_from = ListLifetime { buffer: model.dual_buffer(search.steps), ..search };
        let can_follow = |prune: &ListLifetime| {
            prune.steps < search.steps && cutoff + pruned_from.buffer <= longest_radius
        };
        let mut shorter: Vec<ListLifetime> = prunes.into_iter().filter(can_follow).collect();
        shorter.extend((shorter.len() < 3).then_some(search));
        shorter.sort_by(|a, b| {
            miss(a, GOOD_PRUNE_BUFFER * cutoff).total_cmp(&miss(b, GOOD_PRUNE_BUFFER * cutoff))
        });
        let paired = |prune: ListLifetime| ListSchedule {
            search: if prune == search { search } else { pruned_from },
            prune,
        };
        schedules.extend(shorter.into_iter().take(3).map(paired));
    }
    let miss = |schedule: &ListSchedule| miss(&schedule.search, GOOD_SEARCH_BUFFER * cutoff);
    schedules.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
    schedules
}

fn miss(lifetime: &ListLifetime, good_buffer: f64) -> f64 {
    (lifetime.buffer - good_buffer).abs()
}
