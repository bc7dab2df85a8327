//! The inference's one way to the memory: it keeps the time, reports progress and repeats what may be noise.

use std::time::{Duration, Instant};

use kernels_gpu::probe::Chain;

use crate::Result;
use crate::probe::rig::Memory;

/// Runs of an experiment, at most, to get one answer twice.
const ATTEMPTS: usize = 4;

pub struct Gauge<'a> {
    pub memory: &'a mut dyn Memory,
    progress: &'a mut dyn FnMut(f64),
    done: f64,
    /// The fraction done at the end of the present stage.
    goal: f64,
    started: Instant,
    time_allowed: Duration,
    seed: u32,
}

impl<'a> Gauge<'a> {
    pub fn new(memory: &'a mut dyn Memory, time_allowed: Duration, progress: &'a mut dyn FnMut(f64)) -> Self {
        Self { memory, progress, done: 0.0, goal: 0.0, started: Instant::now(), time_allowed, seed: 0 }
    }

    /// Ends a stage, and begins one that ends at the fraction `goal`.
    pub fn begin_stage(&mut self, goal: f64) {
        self.done = self.goal;
        self.goal = goal;
        (self.progress)(self.done);
    }

    /// Whether less than this share of the time has been used.
    pub fn within(&self, share: f64) -> bool {
        self.started.elapsed().as_secs_f64() < share * self.time_allowed.as_secs_f64()
    }

    /// A new random chain with a node somewhere in each whole `stride` of `bytes`.
    pub fn random_chain(&mut self, bytes: u64, stride: u64) -> Chain {
        self.seed += 1;
        Chain::rising((bytes / stride).max(1) * stride, stride).shuffled(self.seed).scattered()
    }

    pub fn latency(&mut self, chain: Chain) -> Result<f64> {
        // A stage's length is not known ahead, so each measurement covers a part of what is left.
        self.done += (self.goal - self.done) / 100.0;
        (self.progress)(self.done);
        self.memory.latency(chain)
    }

    /// The lesser of two measurements, since a disturbance only ever adds.
    pub fn quiet_latency(&mut self, chain: Chain) -> Result<f64> {
        Ok(self.latency(chain)?.min(self.latency(chain)?))
    }

    /// The latency of random chains of a size. One with few nodes fills the sets by luck, so it takes several.
    pub fn typical_latency(&mut self, bytes: u64, stride: u64) -> Result<f64> {
        let chains = (4096 * stride / bytes.max(1)).clamp(1, 8);
        let mut sum = 0.0;
        for _ in 0..chains {
            let chain = self.random_chain(bytes, stride);
            sum += self.quiet_latency(chain)?;
        }
        Ok(sum / chains as f64)
    }

    /// The answer that an experiment gives twice, unless it has given another.
    pub fn confirmed<T: PartialEq>(
        &mut self,
        mut experiment: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut first = None;
        for left in (1..=ATTEMPTS).rev() {
            if !self.within(1.0) || (left == 1 && first.is_none()) {
                break;
            }
            match (experiment(self)?, &first) {
                (None, _) => {}
                (answer, None) => first = answer,
                (answer, _) => return Ok(answer.filter(|answer| Some(answer) == first.as_ref())),
            }
        }
        Ok(None)
    }
}
