//! What a run is asked to do.

use bytemuck::cast_slice;

use super::files::SnapshotFormat;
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
        let exactly = |number: Option<f64>| number.map(|number| format!("{number:?}"));
        Identity::new(
            "nbody",
            &[cast_slice(&input.mass), cast_slice(&input.position), cast_slice(&input.velocity)],
        )
        .with("--order", Some(gravity.order.to_string()))
        .with("--precision", Some(gravity.precision.to_string()))
        .with("--softening", exactly(Some(gravity.softening)))
        .with("--G", exactly(Some(gravity.g)))
        .with("--eta", exactly(Some(eta)))
        .with("--step", exactly(fixed_step))
        .with("--merge-binaries", exactly(self.merge_radius))
        .with("--deterministic", gravity.deterministic.then(String::new))
    }
}
