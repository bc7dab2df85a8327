//! What a run is asked to do.

use bytemuck::cast_slice;

use super::files::SnapshotFormat;
use super::precision::DEFAULT_PRECISION;
use crate::error::require;
use crate::run::Identity;
use crate::stars::hermite::Settings;
use crate::{Particles, Result};

/// The integrator refuses any later time.
const LATEST_END: f64 = 1e60;

/// Past so many steps, one more no longer changes the time in double precision.
const MOST_FIXED_STEPS: f64 = 1.0 / f64::EPSILON;

pub struct Options {
    pub settings: Settings,
    pub merge_radius: Option<f64>,

    // A resumed run may change the rest. Where it says nothing, it keeps the checkpoint's.
    pub until: f64,
    pub row_interval: Option<f64>,
    pub snapshot_interval: Option<f64>,
    pub snapshot_formats: Option<Vec<SnapshotFormat>>,
    pub max_pair_steps: f64,
}

impl Options {
    /// Refuses an end that cannot be reached, before the run replaces an earlier one.
    pub(super) fn check(&self) -> Result<()> {
        let until = self.until;
        require!(until <= LATEST_END, "--until is {until:?}, and must be from 0 to {LATEST_END:e}");
        if let Some(step) = self.settings.fixed_step {
            let steps = until / step;
            require!(
                steps < MOST_FIXED_STEPS,
                "--until {until:?} takes {steps:.1e} steps of --step {step:?}, and the limit is {MOST_FIXED_STEPS:.1e}"
            );
        }
        Ok(())
    }

    pub(super) fn identity(&self, input: &Particles) -> Identity {
        let Settings { gravity, eta, fixed_step, .. } = self.settings;
        let exactly = |number: f64| format!("{number:?}");
        Identity::new(
            "nbody",
            &[cast_slice(&input.mass), cast_slice(&input.position), cast_slice(&input.velocity)],
        )
        .with_default("--order", gravity.order.to_string(), "4")
        .with_default("--precision", gravity.precision.to_string(), DEFAULT_PRECISION)
        .with_default("--softening", exactly(gravity.softening), "0.0")
        .with_default("--G", exactly(gravity.g), "1.0")
        .with_default("--eta", exactly(eta), "0.14")
        .with("--step", fixed_step.map(exactly))
        .with("--merge-binaries", self.merge_radius.map(exactly))
        .with("--deterministic", gravity.deterministic.then(String::new))
    }
}
