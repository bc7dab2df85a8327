//! What a run is asked to do.

use bytemuck::cast_slice;

use super::files::SnapshotFormat;
use crate::Particles;
use crate::nbody::Settings;
use crate::run::Identity;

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
