//! `mote bench`. `docs/performance.md` gives the method.

mod grape;
mod gravity;
mod md;
mod nbody;
mod nonbonded;
mod random;
mod ranks;

pub use nonbonded::argon_error;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;
use serde_json::json;

use super::launch;
use super::report::{Report, rounded, table};
use super::trial::size_for;
use crate::parallel::Ranks;
use crate::{Device, DeviceChoice, MAX_BODIES};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to measure.
    #[arg(default_value = "gravity")]
    family: Family,

    /// The number of bodies, for gravity, tune and ranks [default: 131072 on a GPU; on the CPU 4096, or 32768 for ranks].
    /// For nbody, the most: larger clusters are left out.
    #[arg(long, value_name = "N", value_parser = body_count())]
    bodies: Option<usize>,

    /// For nonbonded and md: a folder of systems, each at NAME/topol.tpr [default: built-in water and argon].
    #[arg(long, value_name = "DIR")]
    systems: Option<PathBuf>,
}

impl Arguments {
    pub fn is_shared(&self) -> bool {
        matches!(self.family, Family::Ranks)
    }

    pub fn has_ensembles(&self) -> bool {
        matches!(self.family, Family::Md)
    }
}

pub fn body_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(2..=MAX_BODIES as u64)
}

pub fn default_bodies(device: &Device) -> usize {
    size_for(device, [131_072, 4096, 150])
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Family {
    /// The gravity kernels.
    Gravity,
    /// Whole runs of `mote nbody`.
    Nbody,
    /// Single calls of the GRAPE-6 interface.
    Grape,
    /// Molecular forces and their pair lists.
    Nonbonded,
    /// Whole steps of `mote md`.
    Md,
    /// Philox and Threefry, in registers and filling memory.
    Random,
    /// The autotuner's race, against an exhaustive sweep.
    Tune,
    /// Gravity and orbits, shared by the ranks of mpirun.
    Ranks,
}

#[derive(Serialize)]
struct Row {
    name: String,
    value: f64,
    unit: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<String>,
}

impl Row {
    fn new(name: String, value: f64, unit: &'static str) -> Self {
        Self { name, value, unit, error: None, parameters: None }
    }
}

/// What a family's benchmark found.
#[derive(Default)]
struct Measured {
    /// The size of the problem, if all rows share one.
    bodies: Option<usize>,
    rows: Vec<Row>,
    /// The rows whose answers were wrong.
    failures: Vec<String>,
}

pub fn run(
    arguments: &Arguments,
    choice: DeviceChoice,
    itself: &[OsString],
    ranks: &Ranks,
) -> Result<Report> {
    let on_device = |measure: &dyn Fn(&Device) -> Result<Measured>| -> Result<_> {
        let device = launch::open(choice, ranks)?;
        Ok((launch::describe(ranks, &device), measure(&device)?))
    };
    let (name, Measured { bodies, rows, failures }) = match arguments.family {
        Family::Gravity | Family::Tune => on_device(&|device| {
            gravity::measure(arguments.family, arguments.bodies.unwrap_or(default_bodies(device)), device)
        }),
        Family::Nbody => nbody::measure(choice, arguments.bodies.unwrap_or(MAX_BODIES), itself),
        Family::Grape => on_device(&grape::measure),
        Family::Nonbonded => on_device(&|device| nonbonded::measure(arguments.systems.as_deref(), device)),
        Family::Md => on_device(&|device| md::measure(arguments.systems.as_deref(), device)),
        Family::Ranks => on_device(&|device| ranks::measure(arguments.bodies, device, ranks)),
        Family::Random => on_device(&random::measure),
    }?;
    let cells = rows.iter().map(|row| {
        let error = row.error.map_or(String::new(), |error| format!("{error:.1e}"));
        let parameters = row.parameters.clone().unwrap_or_default();
        [row.name.clone(), rounded(row.value), row.unit.into(), error, parameters]
    });
    let table = table(["name", "value", "unit", "error", "parameters"], cells);

    let (text, json) = match bodies {
        Some(n) => {
            (format!("{name}, {n} bodies\n\n{table}"), json!({ "device": name, "n": n, "rows": rows }))
        }
        None => (format!("{name}\n\n{table}"), json!({ "device": name, "rows": rows })),
    };
    Ok(Report { text, json, failures })
}
