//! `mote md`.

mod plot;
mod words;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::json;

use super::ensemble::{run_all, verdict};
use super::long_run::{self, Status, drive, note};
use super::report::Report;
use crate::formats::read_run_input_and_sources;
use crate::formats::tpr::RunInput;
use crate::molecules::run::{Run, check, is_output};
use crate::parallel::Ranks;
use crate::run::{Folder, Supervisor};
use crate::{Device, DeviceChoice};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A run input file from `gmx grompp`, or a description in TOML such as `mote init water` writes. Several run at once, each
    /// in a folder of its own within the output.
    #[arg(value_name = "TOPOL.tpr", required = true)]
    files: Vec<PathBuf>,

    /// The steps of the whole run, resumed or not, or -1 for no limit [default: the file's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(-1..))]
    steps: Option<i64>,

    /// Give the same bits in every run on one kind of device, resumed or not.
    #[arg(long)]
    deterministic: bool,

    #[command(flatten)]
    long_run: long_run::Arguments,
}

impl Arguments {
    /// Whether it has several runs.
    pub fn is_ensemble(&self) -> bool {
        self.files.len() > 1
    }

    /// An input, and the files that it has come from.
    fn read(&self, file: &Path) -> Result<(RunInput, Vec<PathBuf>)> {
        let (mut input, sources) = read_run_input_and_sources(file)?;
        input.parameters.nsteps = self.steps.unwrap_or(input.parameters.nsteps);
        check(&input).with_context(|| file.display().to_string())?;
        Ok((input, sources))
    }
}

pub fn run(arguments: &Arguments, choice: DeviceChoice) -> Result<Report> {
    let long_run = &arguments.long_run;
    if let [file] = &arguments.files[..] {
        let (input, sources) = arguments.read(file)?;
        let supervisor = long_run.supervisor()?;
        let device = Device::open(choice)?;
        return run_one(arguments, &device, &input, long_run.claim_folder(&sources, is_output)?, supervisor);
    }
    let names = names_of(&arguments.files)?;
    let inputs = arguments.files.iter().map(|file| arguments.read(file)).collect::<Result<Vec<_>>>()?;
    let supervisor = long_run.supervisor()?;
    let device = Device::open(choice)?;
    let jobs = inputs.into_iter().zip(names).map(|((input, sources), name)| {
        let folder = long_run.claim(&long_run.output.join(&name), &sources, is_output)?;
        Ok((input, name, folder))
    });
    let outcomes =
        run_all(&device, jobs.collect::<Result<_>>()?, &supervisor, |device, input, folder, supervisor| {
            run_one(arguments, device, &input, folder, supervisor)
        })?;
    verdict(&outcomes, outcomes.len(), &Ranks::default())?;
    let reports =
        || outcomes.iter().map(|(name, outcome)| (name, outcome.as_ref().ok().and_then(Option::as_ref)));
    let texts = reports()
        .map(|(name, report)| format!("{name}\n{}", report.map_or("not started", |report| &report.text)));
    let runs = reports().map(|(name, report)| {
        (name.clone(), report.map_or(json!({ "finished": false }), |report| report.json.clone()))
    });
    Ok(Report::new(Vec::from_iter(texts).join("\n\n"), json!({ "runs": serde_json::Map::from_iter(runs) })))
}

/// The folders of several runs are named as their files, or else as the folders that those are in.
fn names_of(files: &[PathBuf]) -> Result<Vec<String>> {
    let ways: [fn(&Path) -> Option<&OsStr>; 2] = [Path::file_stem, |file| file.parent()?.file_name()];
    let by_way = |way: fn(&Path) -> Option<&OsStr>| {
        let names =
            files.iter().map(|file| Some(way(file)?.to_str()?.to_owned())).collect::<Option<Vec<_>>>()?;
        (BTreeSet::from_iter(&names).len() == files.len()).then_some(names)
    };
    ways.into_iter().find_map(by_way).context(
        "each run's folder is named as its input, or as that input's folder: make either all different",
    )
}

fn run_one(
    Arguments { deterministic, long_run, .. }: &Arguments,
    device: &Device,
    input: &RunInput,
    folder: Folder,
    mut supervisor: Supervisor,
) -> Result<Report> {
    let folder = Arc::new(folder);
    let mut run = Run::new(device, Arc::clone(&folder), input, *deterministic)?;
    note(&words::opening_line(input, device));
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
    Ok(words::report(&summary, run.curves(), input, device, stop.is_none().then_some(&folder)))
}

fn status(run: &Run, first_step: i64) -> Status {
    let summary = run.summary();
    Status { done: (summary.step - first_step) as f64, text: words::status(&summary) }
}

fn draw(run: &Run, folder: &Folder) -> Result<()> {
    plot::draw(folder, run.curves(), if run.summary().minimum.is_some() { "step" } else { "time (ps)" })
}
