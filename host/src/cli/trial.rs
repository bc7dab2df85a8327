//! Gravity on a built-in Plummer sphere: what the tour, the benchmark and the tuning commands all run.

use anyhow::{Result, bail};

use crate::device::DeviceKind;
use crate::parallel::Ranks;
use crate::stars::gravity::{Body, Fields, Gravity, Settings, Sinks, oracle, shared_bodies_of};
use crate::tune::{Lap, Search};
use crate::{Device, Particles};

/// The most sinks that are checked against the oracle.
const SAMPLE: usize = 512;

/// How many bodies suit a device, given the numbers for a GPU, the CPU and the emulator.
pub fn size_for(device: &Device, sizes: [usize; 3]) -> usize {
    Sizes(device.info().kind).pick(sizes)
}

/// The sizes that suit one kind of device.
#[derive(Clone, Copy)]
pub struct Sizes(pub DeviceKind);

impl Sizes {
    pub fn pick(self, [gpu, cpu, emulator]: [usize; 3]) -> usize {
        match self.0 {
            DeviceKind::Gpu => gpu,
            DeviceKind::Cpu => cpu,
            DeviceKind::Emulator => emulator,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Case {
    pub settings: Settings,
    pub bodies: usize,
    /// The number of sinks, if they are another sphere than the sources.
    pub other_sinks: Option<usize>,
}

impl Case {
    pub fn name(&self) -> String {
        let Settings { order, precision, deterministic, .. } = self.settings;
        let sinks = if self.other_sinks.is_some() { "sinks" } else { "all-pairs" };
        format!("gravity/{sinks}/{order}/{precision}{}", if deterministic { "/deterministic" } else { "" })
    }
}

pub struct Trial {
    device: Device,
    settings: Settings,
    pub gravity: Gravity,
    pub sources: Vec<Body>,
    pub sinks: Vec<Body>,
}

impl Trial {
    pub fn new(device: &Device, case: Case) -> Result<Self> {
        Self::shared(device, &Ranks::default(), case)
    }

    pub fn shared(device: &Device, ranks: &Ranks, case: Case) -> Result<Self> {
        let sphere =
            |count, seed| shared_bodies_of(device, ranks, case.settings, &Particles::plummer(count, seed));
        let sources = sphere(case.bodies, 1)?;
        let mut gravity = Gravity::lead(device, ranks, case.settings, &sources)?;
        let mut sinks = sources.clone();
        if let Some(count) = case.other_sinks {
            sinks = sphere(count, 2)?;
            sinks.iter_mut().for_each(|sink| sink.id += case.bodies as u32);
            gravity.select(Sinks::Given(&sinks))?;
        }
        Ok(Self { device: device.clone(), settings: case.settings, gravity, sources, sinks })
    }

    /// Makes the next [`tune`](Self::tune) sweep, whatever the cache holds.
    pub fn afresh(mut self, search: Search) -> Self {
        self.gravity.tuning.resume = false;
        self.gravity.tuning.search = search;
        self
    }

    /// Evaluates until the autotuner has a winner, and returns that.
    pub fn tune(&mut self) -> Result<String> {
        loop {
            self.gravity.start()?;
            self.device.synchronize()?;
            if self.gravity.is_tuned() {
                return Ok(self.gravity.tuning.plans());
            }
        }
    }

    /// Billions of interactions a second, from the median time of an evaluation with its prediction.
    pub fn rate(&mut self, with_neighbours: bool) -> Result<f64> {
        let seconds = median_seconds(&self.device, || {
            self.gravity.predict(0.0)?;
            self.gravity.start()?;
            if with_neighbours {
                self.gravity.repeat_search()?;
            }
            Ok(())
        })?;
        Ok(self.sinks.len() as f64 * self.sources.len() as f64 / seconds * 1e-9)
    }

    /// The oracle's answers for a sample of the sinks, the last among them.
    pub fn truth(&self) -> Truth {
        let rows: Vec<usize> =
            (0..self.sinks.len()).rev().step_by(self.sinks.len().div_ceil(SAMPLE).max(1)).collect();
        let sample: Vec<Body> = rows.iter().map(|&row| self.sinks[row]).collect();
        Truth {
            rows,
            fields: oracle::fields(&self.settings, &sample, &self.sources),
            settings: self.settings,
        }
    }

    pub fn accuracy(&mut self) -> Result<Accuracy> {
        Ok(self.truth().judge(&self.gravity.fields()?))
    }
}

/// The median time of `work` on the device, after a warm-up.
pub fn median_seconds(device: &Device, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    const REPEATS: usize = 7;
    let mut stopwatch = device.stopwatch();
    work()?;
    for _ in 0..REPEATS {
        stopwatch.start();
        work()?;
        stopwatch.stop();
    }
    device.synchronize()?;
    let mut times = Vec::new();
    for _ in 0..REPEATS {
        let Some(Lap::Took(time)) = stopwatch.poll() else { bail!("the device's timer failed") };
        times.push(time);
    }
    times.sort();
    Ok(times[REPEATS / 2].as_secs_f64())
}

pub struct Truth {
    pub rows: Vec<usize>,
    fields: Fields,
    settings: Settings,
}

#[derive(Clone, Copy)]
pub struct Accuracy {
    /// The median relative error of acceleration.
    pub error: f64,
    pub passed: bool,
}

impl Truth {
    /// The median acceleration must meet the precision's tolerance. Derivatives cancel more, and get ten times
    /// that. So does every single potential, which shows a source that is missed or counted twice.
    pub fn judge(&self, fields: &Fields) -> Accuracy {
        let tolerance = self.settings.precision.tolerance();
        let levels =
            fields.vectors().into_iter().zip(self.fields.vectors()).filter(|(_, truth)| !truth.is_empty());
        let medians = levels.map(|(found, truth)| {
            let sample: Vec<[f64; 3]> = self.rows.iter().map(|&row| found[row]).collect();
            oracle::relative_errors(&sample, truth)[truth.len() / 2]
        });
        let medians: Vec<f64> = medians.collect();
        let mut potentials = self.rows.iter().map(|&row| fields.potential[row]).zip(&self.fields.potential);
        let passed = medians[0] <= tolerance
            && medians.iter().all(|&median| median <= 10.0 * tolerance)
            && potentials.all(|(found, truth)| (found - truth).abs() <= 10.0 * tolerance * truth.abs());
        Accuracy { error: medians[0], passed }
    }
}
