//! How much work one launch may do on a card that also drives a display.
//!
//! The driver kills a launch there after two seconds or more. Launches are sized by a count of their instructions,
//! not by a clock, so that the first is short too and the results do not depend on timing.

use std::ops::Range;

use super::{Device, DeviceKind};

/// A quarter of a second of the slowest multiprocessor: 64 lanes at 1 GHz.
const INSTRUCTIONS_A_PROCESSOR: u64 = 64 * 250_000_000;

/// So few that tests of some hundred bodies take many launches.
const INSTRUCTIONS_ON_THE_EMULATOR: u64 = 1 << 22;

/// The most instructions that one item of work takes, such as a pair of bodies.
#[derive(Clone, Copy)]
pub struct Cost {
    /// All but those on `f64`.
    pub other: u32,
    pub fp64: u32,
}

impl Device {
    /// The most items in a launch that fills the card. `None` if there is no watchdog.
    pub(crate) fn items_a_launch(&self, cost: Cost) -> Option<u64> {
        let info = self.info();
        let instructions = match info.kind {
            DeviceKind::Gpu => INSTRUCTIONS_A_PROCESSOR * u64::from(info.processors),
            _ => INSTRUCTIONS_ON_THE_EMULATOR,
        };
        let each = u64::from(cost.other) + u64::from(cost.fp64) * u64::from(info.fp64_ratio);
        info.has_watchdog.then(|| (instructions / each).max(1))
    }

    /// The most of `sinks` that one launch may pair with all `sources`. It is one at least.
    pub(crate) fn sinks_a_launch(&self, pair: Cost, sinks: u32, sources: u32) -> u32 {
        let pairs = self.items_a_launch(pair).unwrap_or(u64::MAX);
        (pairs / u64::from(sources.max(1))).min(sinks.into()).max(1) as u32
    }
}

/// Cuts `all` into ranges of `len`, and a last one that may be shorter.
pub fn pieces(all: Range<u32>, len: u32) -> impl Iterator<Item = Range<u32>> {
    let end = all.end;
    all.step_by(len as usize).map(move |start| start..end.min(start.saturating_add(len)))
}
