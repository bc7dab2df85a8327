//! Whether a cache replaces the least recently used line. That needs no knowledge of its sets.
//!
//! Under LRU a cycle of twice the capacity misses every time, and lines that are used often stay all the same. FIFO
//! does the first but not the second, and random or bimodal replacement keeps a part of the cycle.

use kernels_gpu::probe::Chain;

use super::gauge::Gauge;
use super::plateaus::Step;
use crate::Result;

/// A cycle thrashes if more than this share of its loads miss.
const THRASHES: f64 = 0.93;

/// Shares of the hot lines' loads that miss: below the first they stay, and above the second they do not.
const HOT_STAY: f64 = 0.12;
const HOT_GO: f64 = 0.25;

/// The lines of one round fit if less than this share of them miss.
const ROUND_FITS: f64 = 0.03;

/// Sizes, over that at which half the loads miss, each with a share of misses. Where sets fill by chance LRU too keeps
/// a part of a cycle, but it then misses more than this at one of these sizes.
const EARLY: (f64, f64) = (0.4, 0.02);
const LATE: (f64, f64) = (1.8, 0.95);

/// The hot lines must be this many times the cache before, which would otherwise hide that they are used.
const PAST_NEARER: f64 = 3.0;

/// `nearer` is the capacity of the cache before the one behind `step`, or 0.
pub fn is_lru(gauge: &mut Gauge, step: Step, line: u64, nearer: f64) -> Result<Option<bool>> {
    let bytes = 2.0 * step.bytes.value;
    let hot_bytes = bytes / f64::from(Chain::REVISITS + 1);
    let nodes_fit = line >= 8 * u64::from(Chain::REVISITS) && hot_bytes >= line as f64;
    if !nodes_fit || hot_bytes < PAST_NEARER * nearer || bytes > gauge.memory.bytes() as f64 {
        return Ok(None);
    }
    gauge.confirmed(|gauge| {
        if keeps_a_part(gauge, step, line)? {
            return Ok(Some(false));
        }
        let cycle = step.share_of_misses(gauge.typical_latency(bytes as u64, line)?);
        if cycle < THRASHES {
            return Ok(None);
        }
        let chain = gauge.random_chain(bytes as u64, line).revisited();
        let hot =
            2.0 * step.share_of_misses(gauge.quiet_latency(chain)?.min(gauge.quiet_latency(chain)?)) - cycle;
        // Another user of the cache also drives hot lines out, and then the lines of one round do not fit either.
        let round = gauge.random_chain(2 * hot_bytes as u64, line);
        if step.share_of_misses(gauge.latency(round)?) > ROUND_FITS {
            return Ok(None);
        }
        Ok(if hot > HOT_GO { Some(false) } else { (hot < HOT_STAY).then_some(true) })
    })
}

/// Whether hits in a cycle that is too long can only be the policy's doing.
fn keeps_a_part(gauge: &mut Gauge, step: Step, line: u64) -> Result<bool> {
    for (factor, most) in [LATE, EARLY] {
        let bytes = (factor * step.bytes.high) as u64;
        if bytes > gauge.memory.bytes() || step.share_of_misses(gauge.typical_latency(bytes, line)?) > most {
            return Ok(false);
        }
    }
    Ok(true)
}
