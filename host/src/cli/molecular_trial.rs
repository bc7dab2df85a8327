//! Nonbonded forces of a system, tuned, checked and timed: what the tour, the benchmark and `mote tune` all run.

use anyhow::Result;

use super::trial::{median_seconds, size_for};
use crate::Device;
use crate::molecules::forces::nonbonded::{Nonbonded, Output, Settings, System, oracle};
use crate::particles::SplitMix;

/// The limit on [`MolecularTrial::error`], in a box of a few nm.
pub const TOLERANCE: f64 = 2e-5;

/// The most pairs that the oracle is asked to try.
const ORACLE_PAIRS: usize = 1 << 26;

pub struct MolecularTrial {
    device: Device,
    pub nonbonded: Nonbonded,
    /// Some atoms, the last among them, and the oracle's forces on them.
    sample: Vec<usize>,
    truth: Vec<[f64; 3]>,
    /// The sum of the squares of the pair forces behind those.
    gross_squared: f64,
}

impl MolecularTrial {
    pub fn new(device: &Device, settings: Settings, system: &System) -> Result<Self> {
        let nonbonded = Nonbonded::new(device, settings, system)?;
        let atoms = system.positions.len();
        let wanted = (ORACLE_PAIRS / atoms.max(1)).clamp(16, 256);
        // Even steps could meet only one row of a lattice, or only the oxygens of water.
        let mut random = SplitMix(3);
        let step = (atoms / wanted).max(1);
        let anywhere_from =
            |first: usize| first + (random.uniform() * step.min(atoms - first) as f64) as usize;
        let sample: Vec<usize> =
            (0..atoms).step_by(step).map(anywhere_from).chain(atoms.checked_sub(1)).collect();
        let (truth, gross_squared) = oracle::forces(&settings, system, &sample);
        Ok(Self { device: device.clone(), nonbonded, sample, truth, gross_squared })
    }

    /// Evaluates until the autotuner has a winner, and returns that.
    pub fn tune(&mut self, output: Output) -> Result<String> {
        self.nonbonded.follow()?;
        while !self.nonbonded.tuner(output)?.is_complete() {
            // Like the steps of a run, the launches queue up. Only then does a lap time the kernel alone.
            for _ in 0..size_for(&self.device, [16, 1, 1]) {
                self.nonbonded.add_forces(output)?;
            }
            self.device.synchronize()?;
        }
        self.nonbonded.take_sums()?;
        Ok(self.nonbonded.tuner(output)?.best().to_string())
    }

    /// The microseconds that one of a run of `stage` takes.
    pub fn time(&mut self, mut stage: impl FnMut(&mut Nonbonded) -> crate::Result<()>) -> Result<f64> {
        let run = size_for(&self.device, [10, 1, 1]);
        let seconds =
            median_seconds(&self.device, || Ok((0..run).try_for_each(|_| stage(&mut self.nonbonded))?))?;
        self.nonbonded.take_sums()?;
        Ok(1e6 * seconds / run as f64)
    }

    /// The RMS error of the sample's forces, over what their RMS would be if their pairs did not cancel. In a
    /// liquid that is about their RMS, and in a crystal, where they are all but zero, it still means something.
    pub fn error(&self, forces: &[[f64; 3]]) -> f64 {
        let found = self.sample.iter().flat_map(|&atom| forces[atom]);
        let misses: f64 =
            found.zip(self.truth.as_flattened()).map(|(found, truth)| (found - truth).powi(2)).sum();
        if misses == 0.0 { 0.0 } else { (misses / self.gross_squared).sqrt() }
    }
}
