//! An autotuner that learns from the launches that a program makes anyway.
//!
//! It hands out a candidate for each launch, times it, and settles on the fastest. It never repeats a launch
//! and never waits for a timer: a time that is not ready is picked up by a later call.
//!
//! ```
//! use mote::tune::Autotuner;
//! use mote::{Device, DeviceChoice};
//!
//! let device = Device::open(DeviceChoice::Cpu)?;
//! let mut tuner = Autotuner::new("sum", (32..=256).step_by(32), device.stopwatch())?;
//! let data = vec![1.0_f32; 1 << 16];
//! while !tuner.is_complete() {
//!     let block = tuner.begin();
//!     let total: f32 = data.chunks(block).map(|part| part.iter().sum::<f32>()).sum();
//!     tuner.end();
//!     assert_eq!(total, 65536.0);
//! }
//! # Ok::<(), mote::Error>(())
//! ```

mod cache;
mod sweep;

use std::collections::VecDeque;
use std::fmt::Display;
use std::time::Duration;

pub use cache::{Cache, Entry, Key, size_bucket};

use crate::error::require;
use crate::{Error, Result};
use sweep::Sweep;

/// A timed stretch of work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lap {
    /// How long it took.
    Took(Duration),
    /// It could not be timed, or something else ran in it. The sample is taken again.
    Lost,
}

/// Times work without waiting for it. [`Device::stopwatch`](crate::Device::stopwatch) gives one.
pub trait Stopwatch: Send {
    /// Opens a lap behind the work so far.
    fn start(&mut self);

    /// Closes the lap.
    fn stop(&mut self);

    /// Takes the oldest closed lap, if its work is done. It must not block.
    fn poll(&mut self) -> Option<Lap>;
}

/// How a candidate's samples become its score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Average {
    /// The middle sample, which ignores the odd disturbed launch.
    #[default]
    Median,
    /// The mean.
    Mean,
}

/// How a sweep spends its launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Search {
    /// One sample of every candidate, and the rest for the leaders only.
    #[default]
    Race,
    /// Every sample of every candidate.
    Exhaustive,
}

#[derive(Clone, Copy)]
struct Options {
    samples: usize,
    average: Average,
    search: Search,
}

type Consensus = Box<dyn FnMut(&mut [f64]) + Send>;

/// A launch that has begun.
#[derive(Clone, Copy)]
struct Launch {
    candidate: usize,
    timed: bool,
}

/// Finds the fastest of some launch parameters `P`. The first is the default, and should be a good guess.
///
/// `P` may have any number of dimensions. Its `Display` text is its name in logs and in the cache.
pub struct Autotuner<P> {
    name: String,
    candidates: Vec<P>,
    rejected: Vec<bool>,
    options: Options,
    period: u64,
    enabled: bool,
    stopwatch: Box<dyn Stopwatch>,
    consensus: Option<Consensus>,
    cache: Option<(Cache, Key)>,

    sweep: Option<Sweep>,
    winner: Option<usize>,
    scores: Vec<Option<f64>>,
    idle_calls: u64,
    timed_launches: u64,
    work: f64,
    open: Option<Launch>,
    /// The call in progress has had a candidate rejected, and is trying again.
    retrying: bool,
    /// The candidate and the work of each lap not yet polled.
    in_flight: VecDeque<(usize, f64)>,
}

impl<P: Clone + Display> Autotuner<P> {
    /// A tuner over a list or a range, which must not be empty. It races five samples by their median, and
    /// sweeps again every 100,000 calls.
    pub fn new(
        name: &str,
        candidates: impl IntoIterator<Item = P>,
        stopwatch: Box<dyn Stopwatch>,
    ) -> Result<Self> {
        let candidates: Vec<P> = candidates.into_iter().collect();
        require!(!candidates.is_empty(), "the autotuner {name} has no candidates");
        Ok(Self {
            name: name.into(),
            rejected: vec![false; candidates.len()],
            scores: vec![None; candidates.len()],
            candidates,
            options: Options { samples: 5, average: Average::default(), search: Search::default() },
            period: 100_000,
            enabled: true,
            stopwatch,
            consensus: None,
            cache: None,
            sweep: None,
            winner: None,
            idle_calls: 0,
            timed_launches: 0,
            work: 1.0,
            open: None,
            retrying: false,
            in_flight: VecDeque::new(),
        })
    }

    /// Sets the samples of each candidate. An even number is raised by one, so that there is a median.
    pub fn with_samples(mut self, samples: usize) -> Self {
        self.options.samples = samples | 1;
        self
    }

    /// Sets how samples are averaged.
    pub fn with_average(mut self, average: Average) -> Self {
        self.options.average = average;
        self
    }

    /// Sets whether clear losers are dropped early.
    pub fn with_search(mut self, search: Search) -> Self {
        self.options.search = search;
        self
    }

    /// Makes several ranks agree on one winner.
    ///
    /// `all_max` must replace each number by its maximum over the ranks, as an `MPI_Allreduce` does. Ranks
    /// that make the same calls reach it in the same call. The slowest rank's time counts. Cached winners are
    /// not used, since ranks may hold different ones.
    pub fn with_consensus(mut self, all_max: impl FnMut(&mut [f64]) + Send + 'static) -> Self {
        self.consensus = Some(Box::new(all_max));
        self.winner = None;
        self
    }

    /// Starts from the winner that `cache` holds for this name and `key`, if any, and stores future ones.
    pub fn with_cache(mut self, cache: Cache, key: Key) -> Self {
        if let (Some(entry), None) = (cache.get(&self.name, &key), &self.consensus) {
            self.winner = self.candidates.iter().position(|candidate| candidate.to_string() == entry.winner);
        }
        self.cache = Some((cache, key));
        self
    }

    /// If its device `is_shared`, it times nothing, and keeps to the winner that it has or else to its first candidate.
    pub(crate) fn unless_shared(mut self, is_shared: bool) -> Self {
        if is_shared {
            self.winner = self.best_index();
            self.enabled = false;
        }
        self
    }

    /// The name given to [`new`](Self::new).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets how many calls pass between the end of one sweep and the start of the next.
    pub fn set_period(&mut self, calls: u64) {
        self.period = calls;
    }

    /// A disabled tuner times nothing, and gives [`best`](Self::best). Enabled again, it goes on where it was.
    pub fn set_enabled(&mut self, enabled: bool) {
        if self.enabled && !enabled && !self.is_complete() {
            log::warn!(
                "autotuner {} was disabled before its first sweep ended: using {}",
                self.name,
                self.best()
            );
        }
        self.enabled = enabled;
    }

    /// Forgets the winner, so that a sweep starts with the next call unless one is under way.
    pub fn restart(&mut self) {
        self.winner = None;
    }

    /// Says how much work the next launches do, in any unit, if that varies. Scores are time over work.
    pub fn set_work(&mut self, work: f64) {
        self.work = if work > 0.0 { work } else { 1.0 };
    }

    /// Whether there is a winner, from a sweep or from the cache.
    pub fn is_complete(&self) -> bool {
        self.winner.is_some()
    }

    /// The winner. Until there is one, the first candidate that has not been rejected.
    pub fn best(&self) -> P {
        self.candidates[self.best_index().unwrap_or(0)].clone()
    }

    /// Every candidate with its score in the last sweep that ended: seconds for a unit of work.
    pub fn scores(&self) -> impl Iterator<Item = (&P, Option<f64>)> {
        self.candidates.iter().zip(self.scores.iter().copied())
    }

    /// How many launches have been spent on samples.
    pub fn timed_launches(&self) -> u64 {
        self.timed_launches
    }

    /// Gives the parameters for the next launch. Follow it with [`end`](Self::end) or [`reject`](Self::reject).
    pub fn begin(&mut self) -> P {
        self.close(false);
        let sample =
            if std::mem::take(&mut self.retrying) || !self.enabled { None } else { self.next_sample() };
        let candidate = sample.or_else(|| self.best_index()).unwrap_or(0);
        self.open = Some(Launch { candidate, timed: sample.is_some() });
        if sample.is_some() {
            self.timed_launches += 1;
            self.stopwatch.start();
        }
        self.candidates[candidate].clone()
    }

    /// Says that the launch has been made.
    pub fn end(&mut self) {
        self.close(true);
    }

    /// Says that the work has been cut short, so that its time says nothing.
    pub(crate) fn abandon(&mut self) {
        self.close(false);
    }

    /// Says that the launch could not be made, which drops its candidate for good. Returns whether another is
    /// left. If so, call [`begin`](Self::begin) again to get the work done.
    pub fn reject(&mut self) -> bool {
        if let Some(launch) = self.close(false) {
            log::debug!("autotuner {} drops {}", self.name, self.candidates[launch.candidate]);
            self.rejected[launch.candidate] = true;
            // Ranks must stay in step, so a rank on its own cannot start a sweep.
            if self.winner == Some(launch.candidate) && self.consensus.is_none() {
                self.winner = None;
            }
        }
        self.retrying = self.best_index().is_some();
        self.retrying
    }

    /// Calls `launch` between [`begin`](Self::begin) and [`end`](Self::end). If it returns
    /// [`Error::LaunchRefused`] or [`Error::Jit`] it must have changed nothing: another candidate is then tried.
    pub fn run<T>(&mut self, mut launch: impl FnMut(&P) -> Result<T>) -> Result<T> {
        loop {
            let result = launch(&self.begin());
            if matches!(result, Err(Error::LaunchRefused { .. } | Error::Jit { .. })) && self.reject() {
                continue;
            }
            self.close(result.is_ok());
            return result;
        }
    }

    fn best_index(&self) -> Option<usize> {
        self.winner.into_iter().chain(0..self.candidates.len()).find(|&index| !self.rejected[index])
    }

    /// Stops the open lap, if any. Only a `valid` one becomes a sample.
    fn close(&mut self, valid: bool) -> Option<Launch> {
        let launch = self.open.take()?;
        if launch.timed {
            self.stopwatch.stop();
            self.in_flight.push_back((launch.candidate, if valid { self.work } else { f64::NAN }));
        }
        Some(launch)
    }

    /// Moves the state machine on by one call, and returns the candidate to time in it, if any.
    fn next_sample(&mut self) -> Option<usize> {
        if self.sweep.is_none() && self.is_complete() && self.idle_calls < self.period {
            self.idle_calls += 1;
            return None;
        }
        let count = self.candidates.len();
        let favourite = self.winner.unwrap_or(0);
        let sweep = self.sweep.get_or_insert_with(|| Sweep::new(count, favourite, self.options));

        while let Some(lap) = self.in_flight.front().and_then(|_| self.stopwatch.poll()) {
            if let (Lap::Took(time), Some((candidate, work))) = (lap, self.in_flight.pop_front()) {
                sweep.record(candidate, time.as_secs_f64() / work);
            }
        }
        if sweep.round_is_issued() {
            let mut standings = sweep.standings(&self.rejected, self.in_flight.len());
            if let Some(all_max) = &mut self.consensus {
                all_max(&mut standings);
            }
            if let Some(winner) = sweep.judge(&standings) {
                self.scores = sweep.scores();
                self.crown(winner);
                return None;
            }
        }
        // A rejected candidate still uses up its turn, which keeps ranks in step.
        sweep.next_turn().filter(|&candidate| !self.rejected[candidate])
    }

    fn crown(&mut self, winner: usize) {
        log::debug!("autotuner {} chose {}", self.name, self.candidates[winner]);
        self.sweep = None;
        self.winner = Some(winner);
        self.idle_calls = 1;
        if let (Some((cache, key)), Some(_)) = (&self.cache, self.scores[winner]) {
            let scores = self.scores().filter_map(|(candidate, score)| Some((candidate.to_string(), score?)));
            let winner = self.candidates[winner].to_string();
            cache.put(&Entry { name: self.name.clone(), key: key.clone(), winner, scores: scores.collect() });
        }
    }
}
