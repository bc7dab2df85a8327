//! `mote md`.

mod plot;
mod words;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::long_run::{self, Status, drive, note};
use super::report::Report;
use crate::formats::read_run_input_and_sources;
use crate::molecules::run::{Run, check, is_output};
use crate::run::Folder;
use crate::{Device, DeviceChoice};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A run input file from `gmx grompp`, or a description in TOML such as `mote init water` writes.
    #[arg(value_name = "TOPOL.tpr")]
    file: PathBuf,

    /// The steps of the whole run, resumed or not, or -1 for no limit [default: the file's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(-1..))]
    steps: Option<i64>,

    /// Give the same bits in every run on one kind of device, resumed or not.
    #[arg(long)]
    deterministic: bool,

    #[command(flatten)]
    long_run: long_run::Arguments,
}

pub fn run(
    Arguments { file, steps, deterministic, long_run }: &Arguments,
    choice: DeviceChoice,
) -> Result<Report> {
    let (mut input, sources) = read_run_input_and_sources(file)?;
    input.parameters.nsteps = steps.unwrap_or(input.parameters.nsteps);
    check(&input).with_context(|| file.display().to_string())?;
    let mut supervisor = long_run.supervisor()?;
    let device = Device::open(choice)?;
    let folder = Arc::new(long_run.claim_folder(&sources, is_output)?);

    let mut run = Run::new(&device, Arc::clone(&folder), &input, *deterministic)?;
    note(&words::opening_line(&input, &device));
    if long_run.resume {
        note(&format!("going on from step {}", run.summary().step));
    }
    let first_step = input.parameters.init_step;
    // Nobody knows when a minimisation will converge.
    let last_step = run.summary().last_step.filter(|_| run.summary().minimum.is_none());
    let end = last_step.map_or(f64::INFINITY, |step| (step - first_step) as f64);
    let outcome =
        drive(&mut run, &mut supervisor, end, |run| status(run, first_step), |run| draw(run, &folder));
    // The frames and the plot of a run that failed show how it came to that.
    let summary = run.summary();
    let closed = run.close();
    let drawn = draw(&run, &folder);
    let stop = outcome?;
    closed?;
    drawn?;
    if let Some(stop) = stop {
        long_run.stopped(stop, &format!("step {}", summary.step))?;
    }
    Ok(words::report(&summary, run.curves(), &input, &device, stop.is_none().then_some(&folder)))
}

fn status(run: &Run, first_step: i64) -> Status {
    let summary = run.summary();
    Status { done: (summary.step - first_step) as f64, text: words::status(&summary) }
}

fn draw(run: &Run, folder: &Folder) -> Result<()> {
    plot::draw(folder, run.curves(), if run.summary().minimum.is_some() { "step" } else { "time (ps)" })
}
