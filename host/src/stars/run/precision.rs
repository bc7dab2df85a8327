//! Settles a new run's precision once its device is known.

use super::{Options, Start};
use crate::stars::gravity::Precision;

/// The precision of a checkpoint that names none.
pub const DEFAULT_PRECISION: &str = "double";

impl Start {
    /// Changes the precision of a run that has taken no step, in its `options` and in what its checkpoint will say.
    pub fn with_precision(self, options: &mut Options, precision: Precision) -> Self {
        options.physics.settings.gravity.precision = precision;
        let identity = self.identity.with_default("--precision", precision.to_string(), DEFAULT_PRECISION);
        Self { identity, ..self }
    }
}
