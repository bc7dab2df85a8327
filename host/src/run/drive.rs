//! The loop that takes any long run to its end, or to a checkpoint at which it stops.

use std::time::Duration;

use super::supervisor::{Due, Stop, Supervisor};
use crate::device::Interrupt;
use crate::{Error, Result};

pub trait LongRun {
    /// Works for about `patience`. Returns whether only [`finish`](Self::finish) is left. If `interrupt` cuts the
    /// work short, the run can still be saved.
    fn advance(&mut self, patience: Duration, interrupt: &Interrupt) -> Result<bool>;

    /// What is done next, given what this process finds due. Ranks that each drive a part of the run must agree on it.
    fn agree(&self, due: Due) -> Result<Due> {
        Ok(due)
    }

    /// Writes a checkpoint.
    fn save(&mut self) -> Result<()>;

    /// Writes the last checkpoint, and the outputs at the end, which that does not count. Returns `false` if
    /// `interrupt` left only the checkpoint.
    fn finish(&mut self, interrupt: &Interrupt) -> Result<bool>;
}

/// What the loop tells whoever shows the run.
#[derive(Clone, Copy)]
pub enum Event {
    Advanced,
    /// A checkpoint has been written, and the run goes on.
    Saved,
    /// A checkpoint is about to be written, at which the run stops.
    Stopping,
}

/// Returns why the run stopped short of its end, if it did.
pub fn drive<R: LongRun, E: From<Error>>(
    run: &mut R,
    supervisor: &mut Supervisor,
    mut show: impl FnMut(Event, &R) -> std::result::Result<(), E>,
) -> std::result::Result<Option<Stop>, E> {
    while !run.advance(supervisor.patience(), supervisor.interrupt())? {
        show(Event::Advanced, run)?;
        match run.agree(supervisor.due())? {
            Due::Nothing => {}
            Due::Checkpoint => {
                run.save()?;
                show(Event::Saved, run)?;
                supervisor.saved();
            }
            Due::Stop(stop) => {
                show(Event::Stopping, run)?;
                run.save()?;
                return Ok(Some(stop));
            }
        }
    }
    let has_finished = run.finish(supervisor.interrupt())?;
    Ok((!has_finished).then_some(Stop::Signal))
}
