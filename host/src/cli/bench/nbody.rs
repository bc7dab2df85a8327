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

/// A name, the number of bodies and the end time.
type Case = (&'static str, usize, &'static str);

const ON_A_GPU: [Case; 2] = [("plummer16k", 16_384, "1"), ("plummer131k", 131_072, "0.125")];
const ON_THE_CPU: [Case; 1] = [("plummer1k", 1024, "0.25")];
const ON_THE_EMULATOR: [Case; 1] = [("plummer64", 64, "0.125")];

/// Timed runs, after one that warms the caches.
const RUNS: usize = 3;

/// The most energy error that a run may have. The rival's is up to 1.3e-7.
const ENERGY_TOLERANCE: f64 = 2.6e-7;

/// Also returns the device's name. This process does not open the device, which would spare the runs part of that.
pub fn measure(choice: DeviceChoice, itself: &[OsString]) -> Result<(String, Measured)> {
    let (program, leading) = itself.split_first().context("there is no command that starts mote")?;
    let folder = tempfile::tempdir()?;
    let run = |until: &str, precision: &str| -> Result<(f64, Value)> {
        let mut command = Command::new(program);
        command.args(leading);
        command.current_dir(&folder).args(["nbody", "bodies.txt", "-o", "run", "--force", "--json"]);
        command.args(["--until", until, "--softening", "0.00390625", "--precision", precision]);
        let started = Instant::now();
        let output = command.args(["--device", &choice.to_string()]).output()?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(output.status.success(), "mote nbody failed: {}", String::from_utf8_lossy(&output.stderr));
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
    for &(case, bodies, until) in progress(cases.len()).wrap_iter(cases.iter()) {
        fs::write(folder.path().join("bodies.txt"), table_of(&Particles::plummer(bodies, 1))?)?;
        for (precision, suffix) in [("double-single", ""), ("double", "/double")] {
            run(until, precision)?;
            let mut runs = (0..RUNS).map(|_| run(until, precision)).collect::<Result<Vec<_>>>()?;
            runs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (seconds, report) = &runs[RUNS / 2];
            let error = report["energy_error"].as_f64().context("mote nbody gave no energy error")?.abs();
            name = report["device"].as_str().unwrap_or_default().into();

            let steps =
                format!("{} block steps, {} particle steps", report["block_steps"], report["particle_steps"]);
            let row = Row::new(format!("nbody/{case}{suffix}"), *seconds, "s");
            measured.failures.extend((error > ENERGY_TOLERANCE).then(|| row.name.clone()));
            measured.rows.push(Row { error: Some(error), parameters: Some(steps), ..row });
        }
    }
    Ok((name, measured))
}

fn table_of(Particles { mass, position, velocity }: &Particles) -> Result<String> {
    let mut table = String::new();
    for ((mass, [x, y, z]), [vx, vy, vz]) in mass.iter().zip(position).zip(velocity) {
        writeln!(table, "{mass:?} {x:?} {y:?} {z:?} {vx:?} {vy:?} {vz:?}")?;
    }
    Ok(table)
}
