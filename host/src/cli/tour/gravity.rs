//! The tour's gravity: a Plummer sphere.

use anyhow::Result;

use super::{Sizes, Stop};
use crate::Device;
use crate::cli::trial::{Case, Trial};
use crate::stars::gravity::{Order, Precision, Settings};

/// Every precision, each at its usual order.
const SCHEMES: [(Order, Precision); 3] = [
    (Order::Two, Precision::Single),
    (Order::Four, Precision::DoubleSingle),
    (Order::Six, Precision::Double),
];

pub fn visit(device: &Device, sizes: Sizes) -> Result<Vec<Stop>> {
    let bodies = sizes.pick([32_768, 4096, 200]);
    let stop = |(order, precision): (Order, Precision)| {
        let case = Case { settings: Settings::new(order, precision), bodies, other_sinks: None };
        let mut trial = Trial::new(device, case)?;
        let parameters = trial.tune()?;
        let value = trial.rate(false)?;
        let accuracy = trial.accuracy()?;
        let error = accuracy.error;
        let limit = precision.tolerance();
        let passed = accuracy.passed;
        Ok(Stop {
            name: case.name(),
            n: bodies,
            error,
            limit,
            passed,
            value,
            unit: "Ginteractions/s",
            parameters,
        })
    };
    SCHEMES.into_iter().map(stop).collect()
}
