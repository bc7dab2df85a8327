//! What moves a run's stars.

use crate::stars::external::ExternalField;
use crate::stars::gravity;
use crate::stars::hermite::Settings;

/// What stays the same however the stars are changed.
#[derive(Clone)]
pub struct Physics {
    /// Their own gravity, and the integrator.
    pub settings: Settings,
    /// The galaxy.
    pub field: ExternalField,
}

impl Physics {
    pub(super) fn gravity(&self) -> gravity::Settings {
        self.settings.gravity
    }
}
