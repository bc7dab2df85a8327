//! `mote mdrun -multidir`.

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};

use super::flags::Flags;
use super::options::{exchange_of, options_of};
use super::{end_of, explain, prepare, run_one, showing};
use crate::Device;
use crate::cli::ensemble::{run_all, verdict};
use crate::cli::long_run::{drive, note};
use crate::molecules::mdrun::Replicas;
use crate::parallel::Ranks;
use crate::run::Supervisor;

/// Fails if two runs would write one file.
fn check_names(all: &[Flags], words: &[OsString]) -> Result<()> {
    let mut writers = BTreeMap::new();
    for (number, flags) in all.iter().enumerate() {
        let folder = flags
            .folder
            .canonicalize()
            .with_context(|| format!("-multidir has {}", flags.folder.display()))?;
        for path in options_of(&Flags { folder, ..flags.clone() }, words)?.names.all() {
            let resolved =
                path.parent().and_then(|parent| Some(parent.canonicalize().ok()?.join(path.file_name()?)));
            let first = *writers.entry(resolved.unwrap_or(path.clone())).or_insert(number);
            if first != number && !crate::formats::is_stream(path) {
                bail!(
                    "the runs in {} and {} would both write {}",
                    all[first].folder.display(),
                    flags.folder.display(),
                    path.display()
                );
            }
        }
    }
    Ok(())
}

pub fn run(
    flags: &Flags,
    words: &[OsString],
    open: impl FnOnce() -> crate::Result<Device>,
    mut supervisor: Supervisor,
    ranks: &Ranks,
) -> Result<()> {
    let share = ranks.share();
    let count = flags.folders.len();
    ensure!(
        share.count as usize <= count,
        "{} ranks are more than the {count} runs: a run has one card",
        share.count
    );
    let all =
        Vec::from_iter(flags.folders.iter().map(|folder| Flags { folder: folder.clone(), ..flags.clone() }));
    check_names(&all, words)?;
    let own = Vec::from_iter(all.into_iter().skip(share.rank as usize).step_by(share.count as usize));
    let jobs = own.iter().map(|flags| prepare(flags, words)).collect::<Result<Vec<_>>>()?;
    let device = open()?;
    let Some(exchange) = exchange_of(flags)? else {
        let named = jobs
            .into_iter()
            .zip(own)
            .map(|((input, options), flags)| (input, flags.folder.display().to_string(), (options, flags)));
        let outcomes =
            run_all(&device, named.collect(), &supervisor, |device, input, (options, flags), supervisor| {
                run_one(device, &flags, input, options, supervisor)
            })?;
        return verdict(&outcomes, count, ranks);
    };
    let mut replicas = Replicas::new(&device, ranks, count, jobs, exchange)?;
    let first = &replicas.own[0].run;
    note(&format!(
        "{} of {count} replicas on {}, from step {}",
        replicas.own.len(),
        device.info().name,
        first.step()
    ));
    let end = end_of(first);
    let show = showing(flags);
    let stop = drive(&mut replicas, &mut supervisor, end, |replicas| show(&replicas.own[0].run), |_| Ok(()));
    let stop = stop.inspect_err(|error| {
        replicas.own.iter_mut().for_each(|replica| _ = replica.run.abandon(&format!("{error:#}")))
    })?;
    let summary = replicas.conclude()?;
    if !ranks.leads() {
        return Ok(());
    }
    note(summary.trim_end());
    explain(stop, flags, &replicas.own[0].run)
}
