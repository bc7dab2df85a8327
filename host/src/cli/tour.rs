//! `mote` with no command: every family on a built-in input, tuned, checked and timed.

use anyhow::Result;
use serde_json::json;

use super::report::{Report, progress, rounded, table, verdict};
use super::trial::{Case, Trial, size_for};
use crate::Device;
use crate::gravity::{Order, Precision, Settings};

/// Every precision, each at its usual order.
const STOPS: [(Order, Precision); 3] = [
    (Order::Two, Precision::Single),
    (Order::Four, Precision::DoubleSingle),
    (Order::Six, Precision::Double),
];

pub fn run(device: &Device) -> Result<Report> {
    let bodies = size_for(device, [32_768, 4096, 200]);
    let (mut rows, mut entries, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    let bar = progress(STOPS.len());
    for (order, precision) in bar.wrap_iter(STOPS.into_iter()) {
        let case = Case { settings: Settings::new(order, precision), bodies, other_sinks: None };
        let name = case.name();
        bar.set_message(name.clone());
        let mut trial = Trial::new(device, case)?;
        let (parameters, rate, accuracy) = (trial.tune()?, trial.rate(false)?, trial.accuracy()?);

        let (error, limit, passed) = (accuracy.error, precision.tolerance(), accuracy.passed);
        entries.push(json!({
            "name": name,
            "n": bodies,
            "error": error,
            "limit": limit,
            "passed": passed,
            "value": rate,
            "unit": "Ginteractions/s",
            "parameters": parameters,
        }));
        failures.extend((!passed).then(|| name.clone()));
        let speed = format!("{} Ginteractions/s", rounded(rate));
        rows.push([name, format!("{error:.1e}"), format!("{limit:.0e}"), verdict(passed), speed, parameters]);
    }

    let name = &device.info().name;
    let table = table(["kernel", "error", "limit", "check", "speed", "parameters"], rows);
    let text = format!("mote on {name}, with a Plummer sphere of {bodies} bodies\n\n{table}");
    Ok(Report { text, json: json!({ "device": name, "rows": entries }), failures })
}
