//! What the flags ask of a run.

use std::env;
use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use super::flags::Flags;
use crate::formats::tpr::RunInput;
use crate::molecules::ensemble::ExchangeOptions;
use crate::molecules::mdrun::{Appending, Names, Options, USUAL_BACKUPS};

pub fn options_of(flags: &Flags, words: &[OsString]) -> Result<Options> {
    const FROM_THE_FILE: i64 = -2;
    let steps = flags.value("nsteps")?.filter(|&steps| steps != FROM_THE_FILE);
    ensure!(steps.is_none_or(|steps| steps >= -1), "-nsteps must be -2 or more");
    let most_backups = env::var("GMX_MAXBACKUP")
        .map_or(Ok(USUAL_BACKUPS.into()), |text| text.parse::<i64>())
        .context("GMX_MAXBACKUP")?;
    let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
    Ok(Options {
        names: Names {
            folder: flags.folder.clone(),
            log: flags.file("g")?,
            edr: flags.file("e")?,
            trr: flags.file("o")?,
            xtc: flags.file("x")?,
            pull: [flags.file("px")?, flags.file("pf")?],
            dhdl: flags.file("dhdl")?,
            configuration: flags.file("c")?,
            checkpoint: flags.file("cpo")?,
        },
        earlier_checkpoint: flags.given_file("cpi")?,
        appending: match flags.switch("append") {
            None => Appending::WherePossible,
            Some(true) => Appending::Required,
            Some(false) => Appending::Never,
        },
        steps,
        deterministic: flags.switch("reprod") == Some(true),
        writes_checkpoints: minutes_of(flags)? >= 0.0,
        writes_configuration: flags.switch("confout") != Some(false),
        resets_half_way: flags.switch("resethway") == Some(true),
        most_backups: most_backups.try_into().ok().filter(|_| flags.switch("backup") != Some(false)),
        exchange_interval: exchange_of(flags)?.map(|exchange| exchange.interval),
        plumed: flags.given_file("plumed")?,
        command_line: format!("mote mdrun {}", words.join(" ")),
    })
}

/// `-deffnm` gives all tables one name, so those of pulling take suffixes if a run has several.
pub fn tell_tables_apart(flags: &Flags, input: &RunInput, names: &mut Names) -> Result<()> {
    let rare = &input.parameters.rare;
    let [values, forces] = rare.pull.as_ref().map_or([0; 2], |pull| [pull.nstxout, pull.nstfout]);
    let dhdl = rare
        .free_energy
        .as_ref()
        .filter(|options| options.separate_dhdl_file)
        .map_or(0, |options| options.nstdhdl);
    let tables = [(values, &names.pull[0]), (forces, &names.pull[1]), (dhdl, &names.dhdl)];
    let written =
        Vec::from_iter(tables.into_iter().filter(|&(interval, _)| interval > 0).map(|(_, path)| path));
    if let Some(shared) = written.iter().find(|path| written.iter().filter(|other| other == path).count() > 1)
    {
        let are_defaults = flags.given_file("px")?.or(flags.given_file("pf")?).is_none();
        ensure!(are_defaults, "two of -px, -pf and -dhdl name {}", shared.display());
        names.split_pull_tables();
    }
    Ok(())
}

/// Between checkpoints, or negative for none.
pub fn minutes_of(flags: &Flags) -> Result<f64> {
    Ok(flags.value("cpt")?.unwrap_or(15.0))
}

pub fn exchange_of(flags: &Flags) -> Result<Option<ExchangeOptions>> {
    const MOST_PAIRS: u32 = 1 << 24;
    let interval: u32 = flags.value("replex")?.unwrap_or(0);
    let random_pairs = flags.value("nex")?.unwrap_or(0);
    ensure!(random_pairs <= MOST_PAIRS, "-nex is {random_pairs}, and the limit is {MOST_PAIRS}");
    let seed = flags.value::<i64>("reseed")?.filter(|&seed| seed != -1).map(|seed| seed as u64);
    Ok((interval > 0).then_some(ExchangeOptions { interval: interval.into(), random_pairs, seed }))
}

/// The cards that `-gpu_id` lists, as digits or with commas.
pub fn cards_of(flags: &Flags) -> Result<Vec<u32>> {
    let list = flags.value::<String>("gpu_id")?.unwrap_or_default();
    let cards: Option<_> = if list.contains(',') {
        list.split_terminator(',').map(|card| card.parse().ok()).collect()
    } else {
        list.chars().map(|digit| digit.to_digit(10)).collect()
    };
    cards.with_context(|| format!("-gpu_id cannot be {list}"))
}
