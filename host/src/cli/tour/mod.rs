//! `mote` with no command: every family on a built-in input, tuned, checked and timed.

mod gravity;
mod md;
mod nbody;
mod nonbonded;
mod probe;
mod random;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::report::{Report, progress, rounded, table, verdict};
use super::trial::Sizes;
use crate::Device;
use crate::device::DeviceKind;

/// Runs one family's part of the tour.
type Visit = fn(&Device, Sizes) -> Result<Vec<Stop>>;

const FAMILIES: [(&str, Visit); 6] = [
    ("gravity", gravity::visit),
    ("nbody", nbody::visit),
    ("nonbonded", nonbonded::visit),
    ("md", md::visit),
    ("random", random::visit),
    ("probe", probe::visit),
];

/// A row of the tour.
#[derive(Serialize)]
struct Stop {
    name: String,
    /// The size of the input.
    n: usize,
    error: f64,
    limit: f64,
    passed: bool,
    value: f64,
    unit: &'static str,
    parameters: String,
}

pub fn run(device: &Device, is_tiny: bool) -> Result<Report> {
    let sizes = Sizes(if is_tiny { DeviceKind::Emulator } else { device.info().kind });
    let mut stops = Vec::new();
    let bar = progress(FAMILIES.len());
    for (family, visit) in bar.wrap_iter(FAMILIES.into_iter()) {
        bar.set_message(family);
        stops.extend(visit(device, sizes)?);
    }

    let rows = stops.iter().map(|stop| {
        [
            stop.name.clone(),
            stop.n.to_string(),
            format!("{:.1e}", stop.error),
            format!("{:.0e}", stop.limit),
            verdict(stop.passed),
            format!("{} {}", rounded(stop.value), stop.unit),
            stop.parameters.clone(),
        ]
    });
    let table = table(["kernel", "size", "error", "limit", "check", "speed", "parameters"], rows);
    let failures = stops.iter().filter(|stop| !stop.passed).map(|stop| stop.name.clone()).collect();
    let name = &device.info().name;
    Ok(Report {
        text: format!("mote on {name}\n\n{table}"),
        json: json!({ "device": name, "rows": stops }),
        failures,
    })
}
