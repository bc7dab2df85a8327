//! What a run is asked to do.

use bytemuck::cast_slice;
use kernels_gpu::vector::Vector;

use super::files::SnapshotFormat;
use super::hopeless::PairLimit;
use super::physics::Physics;
use super::precision::DEFAULT_PRECISION;
use super::regularisation::with_regularisation;
use crate::error::require;
use crate::run::Identity;
use crate::stars::hermite::Settings;
use crate::{Particles, Result};

/// The integrator refuses any later time.
pub(super) const LATEST_END: f64 = 1e60;

/// Past so many steps, one more no longer changes the time in double precision.
const MOST_FIXED_STEPS: f64 = 1.0 / f64::EPSILON;

pub struct Options {
    pub physics: Physics,
    /// The galaxy, as it was written.
    pub field_specs: Vec<String>,
    /// These two are added to every star's.
    pub position: Vector<f64>,
    pub velocity: Vector<f64>,
    /// Of every star.
    pub radius: Option<f64>,
    pub merge_radius: Option<f64>,
    pub removes_escapers: bool,

    // A resumed run may change the rest. Where it says nothing, it keeps the checkpoint's.
    /// Negative for a run backwards, and it must keep its sign.
    pub until: f64,
    pub row_interval: Option<f64>,
    pub snapshot_interval: Option<f64>,
    pub snapshot_formats: Option<Vec<SnapshotFormat>>,
    pub max_pair_steps: f64,
}

impl Options {
    /// How long the run is.
    pub fn span(&self) -> f64 {
        self.until.abs()
    }

    pub(super) fn time_after(&self, elapsed: f64) -> f64 {
        // Adding zero takes the sign from a negative one.
        elapsed.copysign(self.until) + 0.0
    }

    pub(super) fn pair_limit(&self) -> PairLimit {
        PairLimit {
            settings: self.physics.settings,
            until: self.until,
            most_steps: self.max_pair_steps,
            is_merged: self.merge_radius.is_some(),
        }
    }

    /// Refuses an end that cannot be reached, before the run replaces an earlier one.
    pub(super) fn check(&self) -> Result<()> {
        let until = self.until;
        require!(self.span() <= LATEST_END, "--until is {until:?}, and must be within {LATEST_END:e} of 0");
        if let Some(step) = self.physics.settings.fixed_step {
            let steps = self.span() / step;
            require!(
                steps < MOST_FIXED_STEPS,
                "--until {until:?} takes {steps:.1e} steps of --step {step:?}, and the limit is {MOST_FIXED_STEPS:.1e}"
            );
        }
        Ok(())
    }

    pub(super) fn identity(&self, input: &Particles, radii: &[f64]) -> Identity {
        let Settings { gravity, eta, fixed_step, neighbour_scheme, tree_error, .. } = self.physics.settings;
        let exactly = |number: f64| format!("{number:?}");
        let shift = |vector: Vector<f64>| (vector != [0.0; 3]).then(|| vector.map(exactly).join(","));
        let Particles { mass, position, velocity } = input;
        let values = [cast_slice(mass), cast_slice(position), cast_slice(velocity), cast_slice(radii)];
        let identity = Identity::new("nbody", &values)
            .with_default("--order", gravity.order.to_string(), "4")
            .with_default("--precision", gravity.precision.to_string(), DEFAULT_PRECISION)
            .with_default("--softening", exactly(gravity.softening), "0.0")
            .with_default("--G", exactly(gravity.g), "1.0")
            .with_default("--eta", exactly(eta), "0.14")
            .with_default("--neighbour-scheme", neighbour_scheme.to_string(), "auto")
            .with_default("--tree-error", exactly(tree_error), "0.0001")
            .with("--step", fixed_step.map(exactly))
            .with("--merge-binaries", self.merge_radius.map(exactly))
            .with("--deterministic", gravity.deterministic.then(String::new))
            .with("--field", (!self.field_specs.is_empty()).then(|| self.field_specs.join(" --field ")))
            .with("--position", shift(self.position))
            .with("--velocity", shift(self.velocity))
            .with("--radius", self.radius.map(exactly))
            .with("--remove-escapers", self.removes_escapers.then(String::new))
            .with("negative --until", (self.until < 0.0).then(String::new));
        with_regularisation(identity, &self.physics.settings)
    }
}
