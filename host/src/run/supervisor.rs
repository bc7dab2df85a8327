//! Watches the wall clock and the signals, and says when to write a checkpoint or to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{Error, Result};

/// A run looks up from its work at least this often, and at most this often.
const LONGEST_TURN: Duration = Duration::from_millis(100);
const SHORTEST_TURN: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub enum Stop {
    Signal,
    OutOfTime,
}

pub enum Due {
    Nothing,
    Checkpoint,
    /// Write a checkpoint, and stop.
    Stop(Stop),
}

pub struct Supervisor {
    signalled: Arc<AtomicBool>,
    started: Instant,
    allowed: Duration,
    saved: Instant,
    between_checkpoints: Duration,
}

impl Supervisor {
    /// From now on SIGINT and SIGTERM ask the run to stop. A second one does no more, since `timeout` and batch
    /// systems send theirs twice.
    pub fn new(between_checkpoints: Duration, allowed: Option<Duration>) -> Result<Self> {
        let catch = |signal, flag| {
            signal_hook::flag::register(signal, flag)
                .map_err(|error| Error::Invalid(format!("signal {signal} cannot be caught: {error}")))
        };
        let signalled = Arc::default();
        catch(SIGINT, Arc::clone(&signalled))?;
        catch(SIGTERM, Arc::clone(&signalled))?;
        // A limit on the size of files then fails the write, as a full disk does, and does not kill the run.
        #[cfg(unix)]
        catch(signal_hook::consts::SIGXFSZ, Arc::default())?;
        let (now, allowed) = (Instant::now(), allowed.unwrap_or(Duration::MAX));
        Ok(Self { signalled, started: now, allowed, saved: now, between_checkpoints })
    }

    /// How long to work before asking again.
    pub fn patience(&self) -> Duration {
        self.between_checkpoints.min(self.allowed).clamp(SHORTEST_TURN, LONGEST_TURN)
    }

    pub fn due(&self) -> Due {
        if self.signalled.load(Relaxed) {
            Due::Stop(Stop::Signal)
        } else if self.started.elapsed() >= self.allowed {
            Due::Stop(Stop::OutOfTime)
        } else if self.saved.elapsed() >= self.between_checkpoints {
            Due::Checkpoint
        } else {
            Due::Nothing
        }
    }

    /// Says that a checkpoint has just been written.
    pub fn saved(&mut self) {
        self.saved = Instant::now();
    }
}
