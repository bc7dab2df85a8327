//! The size of a cache's line, from how the span that it can hold depends on the stride.
//!
//! Up to the line size every line is touched, so the span stays the same. Beyond, it doubles with the stride.
//! That holds whatever the cache's sets and its replacement policy are.

use std::collections::HashMap;
use std::f64::consts::SQRT_2;
use std::ops::{Range, RangeInclusive};

use super::gauge::Gauge;
use super::plateaus::Step;
use crate::Result;

/// The sizes that are looked for.
const LINES: RangeInclusive<u64> = 16..=256;

/// Twice the stride multiplies the span by less than the first, or by one of the second. Uneven filling of the sets
/// takes something off the factor of 2.
const SAME: f64 = 1.25;
const DOUBLED: Range<f64> = 1.4..2.8;

/// The line of the cache behind a `step` that was seen at `stride`.
pub fn find(gauge: &mut Gauge, step: Step, stride: u64) -> Result<Option<u64>> {
    gauge.confirmed(|gauge| Search { gauge, step, spans: HashMap::new() }.run(stride))
}

struct Search<'a, 'b> {
    gauge: &'a mut Gauge<'b>,
    step: Step,
    /// By stride, the span at which half the loads miss.
    spans: HashMap<u64, f64>,
}

impl Search<'_, '_> {
    fn run(mut self, first: u64) -> Result<Option<u64>> {
        let mut stride = first;
        let mut guess = self.step.bytes.high;
        while LINES.contains(&stride) {
            let Some(span) = self.span(stride, guess)? else { break };
            let Some(denser) = self.span(stride / 2, span)? else { break };
            let Some(sparser) = self.span(2 * stride, span)? else { break };
            stride = match (doubles(denser, span), doubles(span, sparser)) {
                (Some(false), Some(true)) => return Ok(Some(stride)),
                (Some(false), Some(false)) => 2 * stride,
                (Some(true), Some(true)) => stride / 2,
                _ => break,
            };
            guess = span;
        }
        Ok(None)
    }

    /// Walks from `guess` until half the loads miss on one side and not on the other, and then bisects.
    fn span(&mut self, stride: u64, guess: f64) -> Result<Option<f64>> {
        const WALK: usize = 5;
        const BISECTIONS: usize = 3;
        if let Some(&span) = self.spans.get(&stride) {
            return Ok(Some(span));
        }
        let mut fits = None::<f64>;
        let mut overflows = None::<f64>;
        let mut bytes = guess;
        let mut bisections = 0;
        for _ in 0..WALK + BISECTIONS {
            if bytes > self.gauge.memory.bytes() as f64 || !self.gauge.within(1.0) {
                break;
            }
            let too_large =
                self.step.share_of_misses(self.gauge.typical_latency(bytes as u64, stride)?) > 0.5;
            *(if too_large { &mut overflows } else { &mut fits }) = Some(bytes);
            let Some((fits, overflows)) = fits.zip(overflows) else {
                bytes *= if too_large { 1.0 / SQRT_2 } else { SQRT_2 };
                continue;
            };
            bytes = (fits * overflows).sqrt();
            if bisections == BISECTIONS {
                self.spans.insert(stride, bytes);
                return Ok(Some(bytes));
            }
            bisections += 1;
        }
        Ok(None)
    }
}

/// Whether a span has doubled or stayed, if it has done either.
fn doubles(before: f64, after: f64) -> Option<bool> {
    let factor = after / before;
    (factor < SAME || DOUBLED.contains(&factor)).then_some(factor >= SAME)
}
