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
use super::usage::wrong_usage;
use crate::device::DeviceKind;
use crate::formats::{Bodies, Columns};
use crate::parallel::Ranks;
use crate::run::Folder;
use crate::stars::follower::enlist;
use crate::stars::gravity::Precision;
use crate::stars::hermite::{NeighbourScheme, Regularisation, Statistics};
use crate::stars::run::{FINAL, Options, Run, Setting, Start, Summary, is_output, regularisation_of};
use crate::{Device, DeviceChoice};
use device::Opening;

pub fn run(arguments: &Arguments, choice: DeviceChoice, ranks: &Ranks) -> Result<Report> {
    let mut options = arguments.options()?;
    let Arguments { file: input, long_run, .. } = arguments;
    let (given, by_position, folder, mut supervisor, start, device) = thread::scope(|scope| -> Result<_> {
        let opening = Opening::new(scope, choice, input);
        let Bodies { particles, radii, by_position, time } = arguments.bodies.read(input)?;
        if options.radius.is_some() && !radii.is_empty() {
            return Err(wrong_usage("give --radius or a radius column, not both").into());
        }
        if let Some(time) = time.filter(|&time| time != 0.0) {
            log::warn!("{} is of time {time:?}, but the run and --until count from 0", input.display());
        }
        if particles.mass.contains(&0.0) {
            note("massless bodies have no energy, so the energy error says nothing about their orbits");
        }
        let given = particles.len();
        let supervisor = long_run.supervisor()?;
        let folder = long_run.claim_folder(slice::from_ref(input), is_output)?;
        let resumed = folder.resumed_run()?;
        let settled = arguments.precision.map(Ok).or(resumed.as_ref().map(precision::resumed)).transpose()?;
        let regularisation = arguments.regularisation().or(resumed.as_ref().map(regularisation_of));
        options.physics.settings.regularisation = regularisation.unwrap_or(Regularisation::WithSlowDown);
        options.physics.settings.gravity.precision = settled.unwrap_or_default();
        let mut start = Start::new(particles, radii, &options, &folder)?;
        let device =
            opening.device_for(&start, options.physics.settings.neighbour_scheme == NeighbourScheme::On)?;
        if settled.is_none() {
            start = start.with_precision(&mut options, precision::suiting(&device));
        }
        Ok((given, by_position, folder, supervisor, start, device))
    })?;

    enlist(ranks, &device)?;
    let mut run = Run::new(Setting { device: &device, ranks, folder: &folder, options: &options }, start)?;
    note(&opening_line(&run.summary(), given, by_position, &options, &device, ranks));
    if long_run.resume {
        note(&format!("going on from t = {:?}", run.summary().time));
    }
    let until = options.until;
    let outcome =
        drive(&mut run, &mut supervisor, until.abs(), |run| status(run, until), |_| plot::draw(&folder));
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
    let Summary { time, errors, .. } = run.summary();
    let errors = format!("energy error {:.1e} ({:.1e} of the cluster's)", errors.total, errors.cluster);
    Status { done: time.abs(), text: format!("t = {} of {until:?}, {errors}", rounded(time)) }
}

/// The CPU integrates in double, whatever was asked for.
fn precision_on(device: &Device, options: &Options) -> Precision {
    if device.info().kind == DeviceKind::Cpu {
        Precision::Double
    } else {
        options.physics.settings.gravity.precision
    }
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
    let gravity = options.physics.settings.gravity;
    let merged = options.merge_radius.map_or(String::new(), |_| format!(" (merged from {given})"));
    let ratio = summary.account.virial_ratio.map_or("undefined".into(), rounded);
    let encounters = match (options.physics.settings.regularises(), options.physics.settings.regularisation) {
        (false, _) => "not regularised",
        (true, Regularisation::WithoutSlowDown) => "regularised without slow-down",
        (true, _) => "regularised",
    };
    let forces = match summary.has_lists {
        true => "by the neighbour scheme".into(),
        false => format!("in {}", precision_on(device, options)),
    };
    format!(
        "{bodies} bodies{merged}, {encounters}, order {} {forces} on {}{}; at the start K/|W| = {ratio}",
        gravity.order,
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
    let &Summary {
        bodies,
        time,
        account,
        stars,
        energy,
        errors,
        block_steps,
        particle_steps,
        shortest_step,
        has_lists,
        neighbour_scheme,
    } = summary;
    let settings = options.physics.settings;
    let mut text = format!("time            {time:?}\nenergy          {energy:?}\n");
    text += &format!("energy error    {:.2e}\n", errors.total);
    text += &format!("cluster energy  {:?}\n", account.cluster_energy);
    text += &format!("error over it   {:.2e}\n", errors.cluster);
    text += &format!("block steps     {block_steps}\nparticle steps  {particle_steps}");
    if let Some(Statistics { regular_steps, tree_error, .. }) = neighbour_scheme {
        text += &format!("\nregular steps   {regular_steps}\ntree error      {tree_error:.1e}");
    }
    if stars != bodies {
        text += &format!("\nstars left      {stars} of {bodies}");
    }
    if let Some(folder) = finished {
        text += &format!("\nwrote {}", folder.file(FINAL).display());
    }
    let json = json!({
        "time": time,
        "finished": finished.is_some(),
        "energy_error": errors.total,
        "cluster_energy_error": errors.cluster,
        "particle_steps": particle_steps,
        "block_steps": block_steps,
        "shortest_step": shortest_step,
        "n": stars,
        "merged": given - bodies,
        "lost": bodies - stars,
        "energy": energy,
        "starting_energy": account.start.total(),
        "cluster_energy": account.cluster_energy,
        "energy_scale": account.scales.total,
        "starting_virial_ratio": account.virial_ratio,
        "order": settings.gravity.order.number(),
        "regularised": settings.regularises(),
        "slow_down": settings.regularises() && settings.regularisation == Regularisation::WithSlowDown,
        "neighbour_scheme": has_lists,
        "regular_steps": neighbour_scheme.map(|found| found.regular_steps),
        "neighbours": neighbour_scheme.filter(|_| has_lists).map(|found| found.neighbours),
        "tree_error": neighbour_scheme.map(|found| found.tree_error),
        "precision": precision_on(device, options).to_string(),
        "device": device.info().name,
        "ranks": ranks.share().count,
    });
    Report::new(text, json)
}
