//! When an output is due: at the multiples of an interval, and at the end of the run.
//!
//! The output at the end is never counted. A run that is resumed to a later end drops it, and so has the same
//! outputs as one that never stopped.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require;

/// More outputs than this are a slip of the finger.
const MOST_OUTPUTS: f64 = 1e7;

/// Times this close, relatively, differ only by rounding.
const SAME_TIME: f64 = 1e-13;

/// A time to 15 digits, so that the third multiple of 0.1 is 0.3.
pub fn tidy(time: f64) -> f64 {
    format!("{time:.14e}").parse().expect("a number")
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Schedule {
    interval: f64,
    /// The multiple of the interval that is due next.
    multiple: u64,
    /// How many outputs have been written, and when the last was.
    written: u64,
    latest: Option<f64>,
}

impl Schedule {
    /// Goes on from `earlier` at time `now`, with a new interval or with the old.
    pub fn resume(earlier: Option<Self>, interval: Option<f64>, now: f64) -> Option<Self> {
        let Some(interval) = interval.filter(|&new| earlier.is_none_or(|earlier| earlier.interval != new))
        else {
            return earlier;
        };
        let (written, latest) = earlier.map_or((0, None), |earlier| (earlier.written, earlier.latest));
        let first = (now * (1.0 - SAME_TIME) / interval).ceil();
        let is_written = latest.is_some_and(|latest| first * interval <= latest * (1.0 + SAME_TIME));
        Some(Self { interval, multiple: (first + f64::from(is_written)) as u64, written, latest })
    }

    /// `flag` is the option that sets the interval.
    pub fn check(&self, flag: &str, end: f64) -> Result<()> {
        let interval = self.interval;
        let count = end / self.interval;
        require!(
            count <= MOST_OUTPUTS,
            "{flag} {interval:?} makes {count:.1e} outputs, and the limit is {MOST_OUTPUTS:e}: choose a longer interval"
        );
        Ok(())
    }

    /// The next time that is due before the end.
    pub fn next_before(&self, end: f64) -> Option<f64> {
        let time = tidy(self.multiple as f64 * self.interval);
        (time < end * (1.0 - SAME_TIME)).then_some(time)
    }

    /// Counts the output that was due.
    pub fn pass(&mut self, time: f64) {
        *self = Self { multiple: self.multiple + 1, written: self.written + 1, latest: Some(time), ..*self };
    }

    pub fn written(&self) -> u64 {
        self.written
    }
}
