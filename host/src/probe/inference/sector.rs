//! The parts of a line: how much a miss fetches, and how little a cache can hold.

use kernels_gpu::probe::Chain;

use super::gauge::Gauge;
use super::plateaus::{Plateau, Step};
use crate::Result;

/// A load is taken for a hit below the first share of misses, and for a miss above the second.
const HIT: f64 = 0.25;
const MISS: f64 = 0.75;

/// A hit on a line that is still arriving may cost as much as this share.
const ARRIVING: f64 = 0.65;

/// Shares that differ by less than this are the same.
const ALIKE: f64 = 0.12;

/// Powers of two from a pointer's size to twice the largest fetch that is looked for.
const DISTANCES: [u64; 7] = [8, 16, 32, 64, 128, 256, 512];

/// A working set that takes no time to warm.
const QUICK_BYTES: u64 = 16 << 20;

/// Nodes of a chain that is written: few enough for any cache behind L1.
const WRITTEN_NODES: u64 = 1024;

/// How much a miss brings in. Loads go in pairs through a working set of the `next` level, and the second of a
/// pair hits if the first has fetched it.
pub fn fetch(gauge: &mut Gauge, step: Step, next: &Plateau, stride: u64) -> Result<Option<u64>> {
    let pair_block = 2 * DISTANCES[DISTANCES.len() - 1];
    // Far from the plateau's start, where some loads still hit, but not slow to warm.
    let inside = (next.start as f64).cbrt() * (*next.sizes.end() as f64).cbrt().powi(2);
    let bytes =
        (inside.round() as u64).min(QUICK_BYTES.max(next.start + next.start / 2)) / pair_block * pair_block;
    gauge.confirmed(|gauge| {
        let chain = gauge.random_chain(bytes, stride);
        let step = Step { miss: gauge.quiet_latency(chain)?, ..step };
        let mut hit_limit = ARRIVING;
        let mut first_miss = None;
        for distance in DISTANCES {
            let share = step.share_of_misses(2.0 * gauge.quiet_latency(chain.paired(distance))? - step.miss);
            match first_miss {
                Some(_) => return Ok(first_miss.filter(|_| share > MISS)),
                // The nearest pair shows what a hit costs here.
                None if share < hit_limit => hit_limit = hit_limit.min(share + ALIKE).max(HIT),
                None if share > MISS && distance > DISTANCES[0] => first_miss = Some(distance),
                // Anything between a hit and a miss is a prefetcher's doing, or noise.
                None => break,
            }
        }
        Ok(None)
    })
}

/// The smallest part of a line that a cache holds, which is at most `whole`. It is less if writing less leaves
/// something in the cache to read, while writing a single pointer does not.
pub fn sector(gauge: &mut Gauge, step: Step, whole: u64) -> Result<Option<u64>> {
    let chain = Chain::rising(WRITTEN_NODES * 2 * whole, 2 * whole).shuffled(0);
    if chain.bytes() > gauge.memory.bytes() {
        return Ok(None);
    }
    gauge.confirmed(|gauge| {
        for width in DISTANCES.into_iter().take_while(|&width| width < whole) {
            match gauge.memory.latency_after_writing(chain, width)?.map(|cycles| step.share_of_misses(cycles))
            {
                Some(share) if share > MISS => {}
                Some(share) if share >= HIT => return Ok(None),
                Some(_) if width > DISTANCES[0] => return Ok(Some(width)),
                // The write has fetched the rest, so this cache never holds less than a fetch.
                _ => break,
            }
        }
        Ok(Some(whole))
    })
}
