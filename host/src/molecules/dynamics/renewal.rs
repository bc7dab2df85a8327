//! How often pair lists are renewed, and how far they reach. Every choice meets the input's tolerance.

use std::fmt;

use kernels_gpu::molecules::dynamics::books::MAX_LIFETIME;

use super::climate::{Climate, SHRUNK};
use crate::formats::tpr::{self, RunInput};
use crate::molecules::forces::nonbonded::DriftModel;
use crate::tune::{Autotuner, Cache, size_bucket};
use crate::{Device, Result};

const LIFETIMES: [u32; 8] = [200, 100, 50, 25, 10, 5, 2, 1];
const PRUNE_INTERVALS: [u32; 4] = [25, 20, 10, 5];

/// Of the cutoff: the longest buffer that is worth its memory, and those that are about best.
const LONGEST_BUFFER: f64 = 0.35;
const GOOD_SEARCH_BUFFER: f64 = 0.16;
const GOOD_PRUNE_BUFFER: f64 = 0.035;

/// Until a run is calm, a list lives no longer than this, and is sized for this many times its temperature.
const WARY_LIFETIME: u32 = 10;
const WARY_HEAT: f64 = 2.0;

/// The steps that a list serves, and its buffer in nm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lease {
    pub steps: u32,
    pub buffer: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Renewal {
    pub search: Lease,
    pub prune: Lease,
}

impl fmt::Display for Renewal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { search, prune } = self;
        write!(f, "search every {} steps, prune every {}", search.steps, prune.steps)
    }
}

/// Chooses the renewal of each list.
pub struct Planner {
    estimate: Estimate,
    climate: Climate,
    wary: Renewal,
    /// For a calm run.
    tuner: Autotuner<Renewal>,
}

impl Planner {
    pub fn new(device: &Device, input: &RunInput, deterministic: bool, climate: Climate) -> Result<Self> {
        let options = input.parameters.nonbonded.clone();
        let atoms = input.positions.len();
        let model = DriftModel::new(input, climate.temperature);
        let mut estimate = Estimate { device: device.clone(), model, options, atoms, deterministic };
        let (wary, tuner) = estimate.choices(&climate)?;
        Ok(Self { estimate, climate, wary, tuner })
    }

    pub fn climate(&self) -> Climate {
        self.climate
    }

    /// Returns whether that outdates the renewals so far.
    pub fn set_climate(&mut self, climate: Climate) -> Result<bool> {
        let is_new = climate != self.climate;
        if is_new {
            ((self.wary, self.tuner), self.climate) = (self.estimate.choices(&climate)?, climate);
        }
        Ok(is_new)
    }

    /// Ends the life of a list.
    pub fn end(&mut self) {
        self.tuner.end();
    }

    /// Begins that of the next. Unless it `may_time`, the autotuner learns nothing from it.
    pub fn begin(&mut self, step: i64, may_time: bool) -> Renewal {
        if !self.climate.is_calm_at(step) {
            return self.wary;
        }
        let renewal = if may_time { self.tuner.begin() } else { self.tuner.best() };
        self.tuner.set_work(renewal.search.steps.into());
        renewal
    }

    /// The autotuner's choice, if that is settled and in use at this step.
    pub fn winner(&self, step: i64) -> Option<Renewal> {
        (self.tuner.is_complete() && self.climate.is_calm_at(step)).then(|| self.tuner.best())
    }
}

struct Estimate {
    device: Device,
    model: DriftModel,
    options: tpr::Nonbonded,
    atoms: usize,
    deterministic: bool,
}

impl Estimate {
    /// The wary renewal, and the tuner. In deterministic mode that has one candidate, since lists decide the bits.
    fn choices(&mut self, climate: &Climate) -> Result<(Renewal, Autotuner<Renewal>)> {
        let options = &self.options;
        let volume = climate.lengths.iter().product();
        let stated = Lease {
            steps: (options.nstlist.max(1) as u32).min(MAX_LIFETIME),
            buffer: (options.rlist - options.rcoulomb).max(0.0),
        };
        let (wary, mut renewals) = if options.verlet_buffer_tolerance > 0.0 {
            let thinnest = climate.lengths.into_iter().fold(f64::INFINITY, f64::min);
            let room = (LONGEST_BUFFER * options.rcoulomb).min(SHRUNK * thinnest - options.rcoulomb);
            self.model.set_conditions(WARY_HEAT * climate.temperature, volume);
            let wary = leases(&self.model, room).find(|lease| lease.steps <= WARY_LIFETIME);
            let wary = wary.expect("a list can serve one step");
            self.model.set_conditions(climate.temperature, volume);
            (
                Lease { buffer: wary.buffer.max(stated.buffer), ..wary },
                candidates(&self.model, options.rcoulomb, room, SHRUNK * thinnest),
            )
        } else {
            (stated, vec![Renewal { search: stated, prune: stated }])
        };
        renewals.truncate(if self.deterministic { 1 } else { renewals.len() });

        let atoms = size_bucket(self.atoms as u64);
        let buffer = renewals[0].search.buffer;
        let size = format!("{atoms} atoms, {} to {:.2} + {buffer:.2}", options.coulombtype, options.rcoulomb);
        let mut tuner = Autotuner::new("md/lists", renewals, self.device.stopwatch())?.with_samples(3);
        if let Some(cache) = Cache::of_user().filter(|_| !self.deterministic) {
            tuner = tuner.with_cache(cache, self.device.info().tuning_key([], &size));
        }
        Ok((Renewal { search: wary, prune: wary }, tuner))
    }
}

/// The lifetimes whose buffers fit in `room`, longest first.
fn leases(model: &DriftModel, room: f64) -> impl Iterator<Item = Lease> {
    let all = LIFETIMES.into_iter().map(|steps| Lease { steps, buffer: model.buffer(steps) });
    all.filter(move |lease| lease.buffer <= room || lease.steps == 1)
}

/// The first is the best guess.
fn candidates(model: &DriftModel, cutoff: f64, room: f64, longest_radius: f64) -> Vec<Renewal> {
    let prunes = PRUNE_INTERVALS.map(|steps| Lease { steps, buffer: model.dual_buffer(steps) });

    let mut renewals = Vec::new();
    for search in leases(model, room).take(3) {
        let pruned_from = Lease { buffer: model.dual_buffer(search.steps), ..search };
        let can_follow =
            |prune: &Lease| prune.steps < search.steps && cutoff + pruned_from.buffer <= longest_radius;
        let mut shorter: Vec<Lease> = prunes.into_iter().filter(can_follow).collect();
        shorter.extend((shorter.len() < 3).then_some(search));
        shorter.sort_by(|a, b| {
            miss(a, GOOD_PRUNE_BUFFER * cutoff).total_cmp(&miss(b, GOOD_PRUNE_BUFFER * cutoff))
        });
        let paired =
            |prune: Lease| Renewal { search: if prune == search { search } else { pruned_from }, prune };
        renewals.extend(shorter.into_iter().take(3).map(paired));
    }
    let miss = |renewal: &Renewal| miss(&renewal.search, GOOD_SEARCH_BUFFER * cutoff);
    renewals.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
    renewals
}

fn miss(lease: &Lease, good_buffer: f64) -> f64 {
    (lease.buffer - good_buffer).abs()
}
