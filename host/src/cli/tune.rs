//! `mote tune`.

use anyhow::{Context, Result};
use serde_json::json;

use super::bench::{body_count, default_bodies};
use super::gravity::{order, precision};
use super::report::{Report, progress, rounded, table};
use super::trial::{Case, Trial};
use super::{launch, verify};
use crate::parallel::Ranks;
use crate::stars::gravity::{Order, Precision, Settings};
use crate::tune::{Cache, Search};
use crate::{Device, DeviceChoice};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the fastest gravity parameters for a number of bodies, and keep them.
    Run {
        /// The number of bodies [default: 131072 on a GPU, 4096 on the CPU].
        #[arg(long, value_name = "N", value_parser = body_count())]
        bodies: Option<usize>,
        /// Time every candidate in full, even the clear losers.
        #[arg(long)]
        exhaustive: bool,
        #[command(flatten)]
        filter: Filter,
    },
    /// Show the winners that are kept. With --json, every candidate's time too.
    List,
    /// Forget them.
    Clear,
    /// Check every candidate against the oracle, at sizes that leave blocks partly filled.
    Verify {
        #[command(flatten)]
        filter: Filter,
    },
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only gravity of this order: 2, 4, 6 or 8.
    #[arg(long, value_parser = order)]
    order: Option<Order>,
    /// Only gravity in this precision: single, double-single or double.
    #[arg(long, value_parser = precision)]
    precision: Option<Precision>,
}

impl Filter {
    fn settings(&self) -> Vec<Settings> {
        let orders = Order::ALL.into_iter().filter(|order| self.order.is_none_or(|only| only == *order));
        let all = orders.flat_map(|order| Precision::ALL.map(|precision| Settings::new(order, precision)));
        all.filter(|settings| self.precision.is_none_or(|only| only == settings.precision)).collect()
    }
}

pub fn run(command: &Command, device: DeviceChoice, ranks: &Ranks) -> Result<Report> {
    let cache = || Cache::of_user().context("there is no home folder for the cache: set MOTE_CACHE_DIR");
    match command {
        Command::Run { bodies, exhaustive, filter } => {
            let search = if *exhaustive { Search::Exhaustive } else { Search::Race };
            sweep(&launch::open(device, ranks)?, ranks, *bodies, search, filter)
        }
        Command::List => Ok(list(&cache()?)),
        Command::Clear => {
            let (folder, removed) =
                cache().and_then(|cache| Ok((cache.folder().display().to_string(), cache.clear()?)))?;
            Ok(Report::new(
                format!("removed {removed} from {folder}"),
                json!({ "folder": folder, "removed": removed }),
            ))
        }
        Command::Verify { filter } => {
            let with_molecules = filter.order.is_none() && filter.precision.is_none();
            verify::run(&Device::open(device)?, filter.settings(), with_molecules)
        }
    }
}

fn sweep(
    device: &Device,
    ranks: &Ranks,
    bodies: Option<usize>,
    search: Search,
    filter: &Filter,
) -> Result<Report> {
    let bodies = bodies.unwrap_or(default_bodies(device));
    let all_settings = filter.settings();
    let mut rows = Vec::new();
    let mut entries = Vec::new();
    let bar = progress(all_settings.len());
    for settings in bar.wrap_iter(all_settings.into_iter()) {
        let case = Case { settings, bodies, other_sinks: None };
        bar.set_message(case.name());
        let mut trial = Trial::shared(device, ranks, case)?.afresh(search);
        let winner = trial.tune()?;
        let rate = trial.rate(false)?;
        let launches: u64 = trial.gravity.tuning.latest().map(|tuner| tuner.timed_launches()).sum();
        let candidates = trial.gravity.tuning.candidate_count();
        entries.push(json!({
            "name": case.name(),
            "winner": winner,
            "candidates": candidates,
            "launches": launches,
            "value": rate,
            "unit": "Ginteractions/s",
        }));
        rows.push([case.name(), winner, candidates.to_string(), launches.to_string(), rounded(rate)]);
    }
    let text = table(["kernel", "winner", "candidates", "launches", "Ginteractions/s"], rows);
    Ok(Report::new(text, json!({ "device": device.info().name, "n": bodies, "rows": entries })))
}

fn list(cache: &Cache) -> Report {
    let folder = cache.folder().display().to_string();
    let entries = cache.entries();
    let rows = entries.iter().map(|entry| {
        [&entry.name, &entry.key.size, &entry.winner, &entry.key.card, &entry.key.driver].map(String::clone)
    });
    let text = match entries.len() {
        0 => format!("no winners in {folder}"),
        _ => format!("{folder}\n\n{}", table(["kernel", "size", "winner", "card", "CUDA"], rows)),
    };
    Report::new(text, json!({ "folder": folder, "entries": entries }))
}
