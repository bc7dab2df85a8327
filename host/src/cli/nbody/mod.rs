//! `mote nbody`.

mod arguments;
mod device;
mod plot;
mod precision;

use std::{slice, thread};

use anyhow::Result;
use serde_json::json;

pub use arguments::Arguments;

use super::bodies::columns_clause;
use super::launch::describe;
use super::long_run::{Status, drive, note};
use super::report::{Report, rounded};
use crate::device::DeviceKind;
use crate::formats::{Bodies, Columns};
use crate::parallel::Ranks;
use crate::run::Folder;
use crate::stars::follower::enlist;
use crate::stars::gravity::Precision;
use crate::stars::run::{FINAL, Options, Run, Start, Summary, is_output};
use crate::{Device, DeviceChoice};
use device::Opening;

pub fn run(arguments: &Arguments, choice: DeviceChoice, ranks: &Ranks) -> Result<Report> {
    let mut options = arguments.options()?;
    let Arguments { file: input, long_run, .. } = arguments;
    let (given, by_position, folder, mut supervisor, start, device) = thread::scope(|scope| -> Result<_> {
        let opening = Opening::new(scope, choice, input);
        let Bodies { particles, by_position, time } = arguments.bodies.read(input)?;
        if let Some(time) = time.filter(|&time| time != 0.0) {
            log::warn!("{} is of time {time:?}, but the run and --until count from 0", input.display());
        }
        if particles.mass.contains(&0.0) {
            note("massless bodies have no energy, so the energy error says nothing about their orbits");
        }
        let given = particles.len();
        let supervisor = long_run.supervisor()?;
        let folder = long_run.claim_folder(slice::from_ref(input), is_output)?;
        let settled =
            if arguments.precision.is_some() { arguments.precision } else { precision::resumed(&folder)? };
        options.settings.gravity.precision = settled.unwrap_or_default();
        let mut start = Start::new(particles, &options, &folder)?;
        let device = opening.device_for(&start)?;
        if settled.is_none() {
            start = start.with_precision(&mut options, precision::suiting(&device));
        }
        Ok((given, by_position, folder, supervisor, start, device))
    })?;

    enlist(ranks, &device)?;
    let mut run = Run::new(&device, ranks, &folder, &options, start)?;
    note(&opening_line(&run.summary(), given, by_position, &options, &device, ranks));
    if long_run.resume {
        note(&format!("going on from t = {:?}", run.summary().time));
    }
    let until = options.until;
    let outcome = drive(&mut run, &mut supervisor, until, |run| status(run, until), |_| plot::draw(&folder));
    // The plot of a run that failed shows how it came to that.
    let drawn = plot::draw(&folder);
    let stop = outcome?;
    let summary = run.summary();
    drawn?;
    if let Some(stop) = stop {
        long_run.stopped(stop, &format!("t = {:?}", summary.time))?;
    }
    Ok(report(&summary, given, &options, &device, ranks, stop.is_none().then_some(&folder)))
}

fn status(run: &Run, until: f64) -> Status {
    let Summary { time, energy, starting_energy, .. } = run.summary();
    let error = energy.error_since(&starting_energy);
    Status { done: time, text: format!("t = {} of {until:?}, energy error {error:.1e}", rounded(time)) }
}

/// The CPU integrates in double, whatever was asked for.
fn precision_on(device: &Device, options: &Options) -> Precision {
    if device.info().kind == DeviceKind::Cpu { Precision::Double } else { options.settings.gravity.precision }
}

fn opening_line(
    summary: &Summary,
    given: usize,
    by_position: Option<Columns>,
    options: &Options,
    device: &Device,
    ranks: &Ranks,
) -> String {
    let bodies = summary.bodies;
    let gravity = options.settings.gravity;
    let merged = options.merge_radius.map_or(String::new(), |_| format!(" (merged from {given})"));
    let ratio = summary.starting_energy.virial_ratio().map_or("undefined".into(), rounded);
    format!(
        "{bodies} bodies{merged}, order {} in {} on {}{}; at the start K/|W| = {ratio}",
        gravity.order,
        precision_on(device, options),
        describe(ranks, device),
        columns_clause(by_position)
    )
}

/// `finished` is the folder of a run that has reached its end.
fn report(
    summary: &Summary,
    given: usize,
    options: &Options,
    device: &Device,
    ranks: &Ranks,
    finished: Option<&Folder>,
) -> Report {
    let &Summary { bodies, time, starting_energy, energy, block_steps, particle_steps, shortest_step } =
        summary;
    let error = energy.error_since(&starting_energy);
    let gravity = options.settings.gravity;
    let mut text = format!("time            {time:?}\nenergy          {:?}\n", energy.total());
    text += &format!(
        "energy error    {error:.2e}\nblock steps     {block_steps}\nparticle steps  {particle_steps}"
    );
    if let Some(folder) = finished {
        text += &format!("\nwrote {}", folder.file(FINAL).display());
    }
    let json = json!({
        "time": time,
        "finished": finished.is_some(),
        "energy_error": error,
        "particle_steps": particle_steps,
        "block_steps": block_steps,
        "shortest_step": shortest_step,
        "n": bodies,
        "merged": given - bodies,
        "energy": energy.total(),
        "starting_energy": starting_energy.total(),
        "energy_scale": starting_energy.scale(),
        "starting_virial_ratio": starting_energy.virial_ratio(),
        "order": gravity.order.number(),
        "precision": precision_on(device, options).to_string(),
        "device": device.info().name,
        "ranks": ranks.share().count,
    });
    Report::new(text, json)
}
