//! How a run's identity names its regularisation, and what to tell someone whose run has none.

use crate::run::Identity;
use crate::stars::gravity::Order;
use crate::stars::hermite::{Regularisation, Settings};

/// An identity without it is of an unregularised run, as are all from before there was a choice.
const REGULARISED: &str = "regularisation";
const NO_SLOW_DOWN: &str = "--no-slow-down";

/// The regularisation that a run began with.
pub fn regularisation_of(identity: &Identity) -> Regularisation {
    match [REGULARISED, NO_SLOW_DOWN].map(|name| identity.option(name).is_some()) {
        [false, _] => Regularisation::Off,
        [true, true] => Regularisation::WithoutSlowDown,
        [true, false] => Regularisation::WithSlowDown,
    }
}

pub(super) fn with_regularisation(identity: Identity, settings: &Settings) -> Identity {
    let regularises = settings.regularises();
    let follows_every_orbit = regularises && settings.regularisation == Regularisation::WithoutSlowDown;
    identity
        .with(REGULARISED, regularises.then(String::new))
        .with(NO_SLOW_DOWN, follows_every_orbit.then(String::new))
}

/// What a new run must do without to be regularised. `None` if these settings are.
pub(super) fn obstacle(settings: &Settings) -> Option<&'static str> {
    if settings.regularises() {
        return None;
    }
    Some(match (settings.gravity.order == Order::Two, settings.gravity.softening > 0.0) {
        (true, true) => "--order 2 and --softening",
        (true, false) => "--order 2",
        (false, true) => "--softening",
        (false, false) => "--no-regularisation",
    })
}
