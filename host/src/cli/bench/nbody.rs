//! `mote bench nbody`: whole runs of the program, from a text file to its last output.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Measured, Row};
use crate::cli::report::progress;
use crate::{Device, DeviceChoice, Particles};

#[derive(Clone, Copy)]
enum Model {
    /// Equal masses, with a softening of 1/256.
    Softened,
    /// Equal masses, unsoftened.
    Singles,
    /// Kroupa's masses, unsoftened, with a tenth of the stars in binaries.
    Binaries,
}

/// A name, the model, the number of bodies, the end time, and the most that the energy may change: twice the rival's.
type Case = (&'static str, Model, usize, &'static str, f64);

const ON_A_GPU: [Case; 6] = [
    ("plummer16k", Model::Softened, 16_384, "1", 2.6e-7),
    ("plummer131k", Model::Softened, 131_072, "0.125", 2.6e-7),
    ("binaries16k", Model::Binaries, 16_384, "1", 2.8e-6),
    ("binaries131k", Model::Binaries, 131_072, "0.25", 2.6e-6),
    ("singles131k", Model::Singles, 131_072, "0.25", 1.28e-6),
    ("singles1m", Model::Singles, 1_048_576, "0.0625", 1.64e-6),
];
const ON_THE_CPU: [Case; 2] = [
    ("plummer1k", Model::Softened, 1024, "0.25", 2.6e-7),
    ("binaries1k", Model::Binaries, 1024, "0.25", 2.8e-6),
];
const ON_THE_EMULATOR: [Case; 2] = [
    ("plummer64", Model::Softened, 64, "0.125", 2.6e-7),
    ("binaries64", Model::Binaries, 64, "0.125", 2.8e-6),
];

/// The energy of each cluster without its binaries, which errors are relative to.
const ENERGY: f64 = 0.25;

/// Timed runs, after one that warms the caches.
const RUNS: usize = 3;

/// A first run of more seconds than this is the only one. Caches and noise are a small part of it.
const LONG_RUN: f64 = 3.5;

/// Also returns the device's name. This process does not open the device, which would spare the runs part of that.
pub fn measure(choice: DeviceChoice, most_bodies: usize, itself: &[OsString]) -> Result<(String, Measured)> {
    let (program, leading) = itself.split_first().context("there is no command that starts mote")?;
    let folder = tempfile::tempdir()?;
    let mote = |arguments: &str| -> Result<(f64, Value)> {
        let mut command = Command::new(program);
        command.args(leading).current_dir(&folder).args(arguments.split_whitespace());
        let started = Instant::now();
        let output = command.args(["--json", "--device", &choice.to_string()]).output()?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(
            output.status.success(),
            "mote {arguments} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok((seconds, serde_json::from_slice(&output.stdout)?))
    };

    let mut name = String::new();
    let mut measured = Measured::default();
    let cases: &[Case] = match choice {
        DeviceChoice::Emulator => &ON_THE_EMULATOR,
        DeviceChoice::Cpu => &ON_THE_CPU,
        DeviceChoice::Auto if Device::gpu_count().unwrap_or(0) == 0 => &ON_THE_CPU,
        DeviceChoice::Auto | DeviceChoice::Gpu(_) => &ON_A_GPU,
    };
    let cases: Vec<Case> =
        cases.iter().copied().filter(|&(_, _, bodies, ..)| bodies <= most_bodies).collect();
    ensure!(!cases.is_empty(), "every cluster of the benchmark has more than {most_bodies} bodies");
    for &(case, model, bodies, until, tolerance) in progress(cases.len()).wrap_iter(cases.iter()) {
        if let Model::Binaries = model {
            mote(&format!("init plummer -n {bodies} --masses kroupa --binaries 0.1 --seed 1 -o bodies.txt"))?;
        } else {
            fs::write(folder.path().join("bodies.txt"), table_of(&Particles::plummer(bodies, 1))?)?;
        }
        let softening = if let Model::Softened = model { 1.0 / 256.0 } else { 0.0 };
        let precisions = [("double-single", ""), ("double", "/double")];
        for (precision, suffix) in &precisions[..if let Model::Singles = model { 1 } else { 2 }] {
            let options = format!("--until {until} --softening {softening} --precision {precision}");
            let (seconds, report) =
                median_run(|| mote(&format!("nbody bodies.txt {options} -o run --force")))?;
            let energy = |name: &str| report[name].as_f64().context("mote nbody gave no energy");
            let error = (energy("energy")? - energy("starting_energy")?).abs() / ENERGY;
            name = report["device"].as_str().unwrap_or_default().into();

            let steps =
                format!("{} block steps, {} particle steps", report["block_steps"], report["particle_steps"]);
            let row = Row::new(format!("nbody/{case}{suffix}"), seconds, "s");
            measured.failures.extend((error > tolerance).then(|| row.name.clone()));
            measured.rows.push(Row { error: Some(error), parameters: Some(steps), ..row });
        }
    }
    Ok((name, measured))
}

/// `run` gives its seconds and its report.
fn median_run(run: impl Fn() -> Result<(f64, Value)>) -> Result<(f64, Value)> {
    let first = run()?;
    if first.0 > LONG_RUN {
        return Ok(first);
    }
    let mut runs = (0..RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs.swap_remove(RUNS / 2))
}

fn table_of(Particles { mass, position, velocity }: &Particles) -> Result<String> {
    let mut table = String::new();
    for ((mass, [x, y, z]), [vx, vy, vz]) in mass.iter().zip(position).zip(velocity) {
        writeln!(table, "{mass:?} {x:?} {y:?} {z:?} {vx:?} {vy:?} {vz:?}")?;
    }
    Ok(table)
}
