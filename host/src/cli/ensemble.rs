//! What the commands share that take several independent runs.

use anyhow::{Result, bail, ensure};

use super::long_run::{label_thread, note};
use crate::Device;
use crate::formats::tpr::RunInput;
use crate::molecules::ensemble::take_turns;
use crate::parallel::Ranks;
use crate::run::{Due, Stop, Supervisor};

/// A run's name, and how it has ended. One that the time was up for before its turn has no result.
pub type Outcome<T> = (String, Result<Option<T>>);

/// Does `work` for each input, which has a name and a job. One that fails says so at once, and the others go on.
pub fn run_all<J: Send, T: Send>(
    device: &Device,
    jobs: Vec<(RunInput, String, J)>,
    supervisor: &Supervisor,
    work: impl Fn(&Device, RunInput, J, Supervisor) -> Result<T> + Sync,
) -> Result<Vec<Outcome<T>>> {
    let jobs = jobs.into_iter().map(|(input, name, job)| (input, (name, job))).collect();
    let attempt = |device: &Device, input, job| {
        let mut supervisor = supervisor.clone();
        supervisor.saved();
        match supervisor.due() {
            Due::Stop(Stop::Signal) => bail!("a signal came before its turn"),
            Due::Stop(Stop::OutOfTime) => {
                note("the time was up before its turn");
                Ok(None)
            }
            _ => work(device, input, job, supervisor).map(Some),
        }
    };
    Ok(take_turns(device, jobs, |device, input, (name, job): (String, J)| {
        label_thread(&name);
        let outcome = attempt(device, input, job).inspect_err(|error| note(&format!("error: {error:#}")));
        (name, outcome)
    })?)
}

/// Fails with the names of all ranks' runs that have, of `count` in all.
pub fn verdict<T>(outcomes: &[Outcome<T>], count: usize, ranks: &Ranks) -> Result<()> {
    let own = outcomes.iter().filter(|(_, outcome)| outcome.is_err()).map(|(name, _)| format!("{name}\0"));
    let all = ranks.gather(String::from_iter(own).as_bytes())?;
    let all = String::from_utf8_lossy(&all);
    let failed = Vec::from_iter(all.split_terminator('\0'));
    ensure!(failed.is_empty(), "{} of {count} runs did not finish: {}", failed.len(), failed.join(", "));
    Ok(())
}
