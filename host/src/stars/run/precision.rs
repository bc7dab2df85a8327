//! Settles a new run's precision once its device is known.

use super::{Options, Start};
use crate::stars::gravity::Precision;

impl Start {
    /// Changes the precision of a run that has taken no step, in its `options` and in what its checkpoint will say.
    pub fn with_precision(self, options: &mut Options, precision: Precision) -> Self {
        options.settings.gravity.precision = precision;
        Self { identity: self.identity.with("--precision", Some(precision.to_string())), ..self }
    }
}
