//! Watches the wall clock and the signals, and says when to write a checkpoint or to stop.

use std::time::{Duration, Instant};

use crate::device::Interrupt;

/// A run looks up from its work at least this often, and at most this often.
const LONGEST_TURN: Duration = Duration::from_millis(100);
const SHORTEST_TURN: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Signal,
    OutOfTime,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Due {
    Nothing,
    Checkpoint,
    /// Write a checkpoint, and stop.
    Stop(Stop),
}

#[derive(Clone)]
pub struct Supervisor {
    signalled: Interrupt,
    started: Instant,
    allowed: Duration,
    saved: Instant,
    between_checkpoints: Duration,
}

impl Supervisor {
    /// `signalled` is raised when the run is asked to stop.
    pub fn new(signalled: Interrupt, between_checkpoints: Duration, allowed: Option<Duration>) -> Self {
        let now = Instant::now();
        Self {
            signalled,
            started: now,
            allowed: allowed.unwrap_or(Duration::MAX),
            saved: now,
            between_checkpoints,
        }
    }

    /// For work that may take much longer than [`patience`](Self::patience).
    pub fn interrupt(&self) -> &Interrupt {
        &self.signalled
    }

    /// How long to work before asking again.
    pub fn patience(&self) -> Duration {
        self.between_checkpoints.min(self.allowed).clamp(SHORTEST_TURN, LONGEST_TURN)
    }

    pub fn due(&self) -> Due {
        if self.signalled.is_raised() {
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
