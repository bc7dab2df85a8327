//! An autotuner for each size of job that a `Gravity` meets.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::launch::is_too_long;
use super::plan::{Job, Plan, candidates};
use super::scene::Scene;
use crate::Result;
use crate::parallel::Reduction;
use crate::tune::{Autotuner, Cache, Key, Search, size_bucket};

/// Whether the job is mutual, and the buckets of its sinks and sources.
type Bucket = (bool, u64, u64);

pub struct Tuning {
    pub cache: Option<Cache>,
    /// Whether winners in the cache are trusted, or only replaced.
    pub resume: bool,
    pub search: Search,
    /// Bypasses the tuners. The number counts round each job's candidates.
    pub pinned: Option<usize>,
    tuners: HashMap<Bucket, Autotuner<Plan>>,
    /// The jobs of the last evaluation.
    latest: Vec<Done>,
}

struct Done {
    bucket: Bucket,
    plan: Plan,
    candidates: usize,
}

impl Tuning {
    pub fn new(cache: Option<Cache>) -> Self {
        let (tuners, latest) = Default::default();
        Self { cache, resume: true, search: Search::Race, pinned: None, tuners, latest }
    }

    pub fn start_evaluation(&mut self) {
        self.latest.clear();
    }

    /// Does `job` once, by `launch` with a plan of the tuner's choice.
    pub fn run(
        &mut self,
        scene: &Scene,
        job: &Job,
        mut launch: impl FnMut(&Plan) -> Result<()>,
    ) -> Result<()> {
        let bucket = (job.mutual, size_bucket(job.sinks.into()), size_bucket(job.sources.into()));
        if let Some(number) = self.pinned {
            let mut plans = candidates(&scene.device, scene.scheme, job);
            plans.retain(|plan| !is_too_long(&scene.device, scene.scheme, job, plan));
            let plan = plans[number % plans.len()];
            self.latest.push(Done { bucket, plan, candidates: plans.len() });
            return launch(&plan);
        }
        let tuner = match self.tuners.entry(bucket) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let cache = self.cache.as_ref().filter(|_| scene.ranks.leads());
                let store = cache.map(|cache| (cache.clone(), key(scene, bucket)));
                let mut tuner = new_tuner(scene, job, store)?.with_search(self.search);
                if !self.resume {
                    tuner.restart();
                }
                place.insert(tuner)
            }
        };
        tuner.set_work(f64::from(job.sinks) * f64::from(job.sources));
        let plan = tuner.run(|plan| launch(plan).map(|()| *plan))?;
        self.latest.push(Done { bucket, plan, candidates: tuner.scores().count() });
        Ok(())
    }

    /// The tuners of the last evaluation.
    pub fn latest(&self) -> impl Iterator<Item = &Autotuner<Plan>> {
        self.latest.iter().filter_map(|done| self.tuners.get(&done.bucket))
    }

    /// The plans of the last evaluation.
    pub fn plans(&self) -> String {
        self.latest.iter().map(|done| done.plan.to_string()).collect::<Vec<_>>().join(", then ")
    }

    /// The most candidates that a job of the last evaluation had.
    pub fn candidate_count(&self) -> usize {
        self.latest.iter().map(|done| done.candidates).max().unwrap_or(0)
    }
}

fn new_tuner(scene: &Scene, job: &Job, store: Option<(Cache, Key)>) -> Result<Autotuner<Plan>> {
    let Scene { device, settings, scheme, ranks, .. } = scene;
    let sinks = if job.mutual { "all-pairs" } else { "sinks" };
    let mode = if settings.deterministic { "/deterministic" } else { "" };
    let name = format!("gravity/{sinks}/{}/{}{mode}", settings.order, settings.precision);
    let mut plans = candidates(device, scheme, job);
    if !ranks.is_alone() {
        // All ranks take the leader's order of the candidates, with the winner that it has stored as the default.
        let stored = store.as_ref().and_then(|(cache, key)| cache.get(&name, key)).map(|entry| entry.winner);
        let names: Vec<String> = stored.into_iter().chain(plans.iter().map(Plan::to_string)).collect();
        let order = ranks.broadcast(names.join("\n").as_bytes(), 0)?;
        let order = String::from_utf8_lossy(&order);
        plans.sort_by_cached_key(|plan| order.lines().position(|name| name == plan.to_string()));
    }
    // What one rank's watchdog rules out, no rank can take.
    let mut too_long: Vec<f64> =
        plans.iter().map(|plan| is_too_long(device, scheme, job, plan).into()).collect();
    ranks.reduce(&mut too_long, Reduction::Max, ())?;
    let plans =
        plans.into_iter().zip(too_long).filter_map(|(plan, too_long)| (too_long == 0.0).then_some(plan));
    let mut tuner = Autotuner::new(&name, plans, device.stopwatch())?;
    if !ranks.is_alone() {
        let ranks = ranks.clone();
        // A failure lasts, so the exchange of the sums will report it.
        tuner = tuner.with_consensus(move |standings| drop(ranks.reduce(standings, Reduction::Max, ())));
    }
    Ok(match store {
        Some((cache, key)) => tuner.with_cache(cache, key),
        None => tuner,
    })
}

fn key(scene: &Scene, (_, sinks, sources): Bucket) -> Key {
    let info = scene.device.info();
    let scheme = scene.scheme;
    let code = scheme.one_sided.iter().chain(scheme.mutual).map(|variant| variant.kernel.ptx);
    let among = if scene.ranks.is_alone() {
        String::new()
    } else {
        format!(" on {} ranks", scene.ranks.share().count)
    };
    info.tuning_key(code, &format!("{sinks} x {sources}{among}"))
}
