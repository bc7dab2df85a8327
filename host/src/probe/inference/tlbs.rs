//! The TLBs, from what it costs to spread the same number of lines over a longer span.
//!
//! The lines are too many for the first cache, which may need no translation, and few enough for the second.

use super::gauge::Gauge;
use crate::Result;
use crate::probe::{Estimate, Level, Tlb};

/// The lines take this many times the first cache or more, and the second holds them this many times or more.
const MARGIN: f64 = 2.5;

/// A cost is noticed from this share of a load's latency on.
const NOTICED: f64 = 0.04;

/// The cost of nearer TLBs may be wrong by this share, so less than that is no further TLB.
const NEARER_OFF: f64 = 0.25;

/// The least page that is looked for, and a distance within it that no prefetcher covers.
const LEAST_PAGE: u64 = 2048;
const WITHIN_PAGE: u64 = LEAST_PAGE / 2;

/// Pairs of loads share a translation if they cost less than the first share of single ones, and do not above the second.
const SHARED: f64 = 0.68;
const APART: f64 = 0.8;

/// The TLBs that run out within the memory, given its `levels` and the line of the first.
pub fn find(gauge: &mut Gauge, levels: &[Level], line: u64) -> Result<Vec<Tlb>> {
    let [
        Level { bytes: Some(first), .. },
        Level { plateau: Some(second), latency_cycles: Some(latency), .. },
        ..,
    ] = levels
    else {
        return Ok(Vec::new());
    };
    let packed = ((MARGIN * first.value) as u64).next_power_of_two();
    if MARGIN * packed as f64 > levels[1].bytes.map_or(*second.end() as f64, |bytes| bytes.value) {
        return Ok(Vec::new());
    }
    let mut spread = Spread { gauge, line, lines: packed / line, nearer: 0.0 };
    let mut tlbs = Vec::new();
    let mut span = 2 * packed;
    while 2 * span <= spread.gauge.memory.bytes() && spread.gauge.within(1.0) {
        let noticed = (NOTICED * latency.value).max(NEARER_OFF * spread.nearer);
        if spread.cost(span, 0)? > noticed
            && let Some((tlb, cycles)) = spread.tlb_before(span, noticed)?
        {
            tlbs.push(tlb);
            spread.nearer += cycles;
            span *= 2;
        }
        span *= 2;
    }
    Ok(tlbs)
}

struct Spread<'a, 'b> {
    gauge: &'a mut Gauge<'b>,
    line: u64,
    lines: u64,
    /// The cost of missing the TLBs that have been found.
    nearer: f64,
}

impl Spread<'_, '_> {
    /// The TLB whose misses begin below `span`, and their cost. Random loads miss it with the chance 1 - reach / span.
    fn tlb_before(&mut self, span: u64, noticed: f64) -> Result<Option<(Tlb, f64)>> {
        let before = self.cost(span / 2, 0)?.max(0.0);
        let first = self.cost(span, 0)?;
        let second = self.cost(2 * span, 0)?;
        let miss = second.max(2.0 * second - first);
        if first < noticed || second < 2.0 * noticed {
            return Ok(None);
        }
        // Conflicts in a cache also come with the span, but are not halved by loading in pairs.
        let paired = self.cost(2 * span, WITHIN_PAGE)?;
        if paired + self.nearer / 2.0 > SHARED * second {
            return Ok(None);
        }
        // A TLB with many entries for these lines misses sooner than by chance, so both are least values.
        let low = span as f64 / 2.0 * (1.0 - before / miss);
        let value = low.max(span as f64 * (1.0 - first / miss));
        // The lines may overflow it even when they lie together, or be too few to touch every page. Then only a part shows.
        let is_past_packed = value > 1.3 * (self.lines * self.line) as f64;
        let page_bytes = self.page(2 * span, second)?;
        let whole = is_past_packed && page_bytes.is_some_and(|page| span <= self.lines * page);
        let tlb = Tlb {
            page_bytes,
            reach_bytes: whole.then_some(Estimate { value, low, high: span as f64 }),
            miss_cycles: whole.then_some(Estimate {
                value: miss,
                low: second,
                high: miss + (miss - second) / 2.0,
            }),
        };
        Ok(Some((tlb, miss)))
    }

    /// The least distance at which the second load of a pair no longer shares the translation of the first.
    fn page(&mut self, span: u64, single: f64) -> Result<Option<u64>> {
        let Self { line, lines, nearer, .. } = *self;
        self.gauge.confirmed(|gauge| {
            let mut spread = Spread { gauge, line, lines, nearer };
            let shared = spread.cost(span, WITHIN_PAGE)?;
            for distance in (LEAST_PAGE.ilog2()..span.ilog2()).map(|power| 1 << power) {
                // Nearer TLBs are taken to have the same pages, so that their cost is halved too.
                let share = 0.5 + (spread.cost(span, distance)? - shared) / (single + nearer);
                if share > SHARED {
                    return Ok((share > APART).then_some(distance));
                }
            }
            Ok(None)
        })
    }

    /// How much longer a load takes when the lines are spread over `span` than when they lie together, beyond the cost
    /// of the nearer TLBs. With a `distance`, loads go in pairs that far apart.
    fn cost(&mut self, span: u64, distance: u64) -> Result<f64> {
        let sparse = self.gauge.random_chain(span, span / self.lines).paired(distance);
        let packed = self.gauge.random_chain(u64::from(sparse.nodes()) * self.line, self.line);
        Ok(self.gauge.quiet_latency(sparse)? - self.gauge.quiet_latency(packed)? - self.nearer)
    }
}
