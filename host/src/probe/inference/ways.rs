//! A cache's associativity: how many lines it holds that are a whole number of ways apart.

use kernels_gpu::probe::Chain;

use super::gauge::Gauge;
use super::plateaus::Step;
use crate::Result;

/// The most lines that are tried.
const MOST_LINES: u64 = 64;

/// The ways, times their size, must come within this factor of the capacity.
const CAPACITY_OFF: f64 = 1.3;

/// Lines that just fit a set must have the cache's latency within this share, or a nearer cache is holding them.
const LATENCY_OFF: f64 = 0.15;

/// The ways of the cache behind `step`, if the low bits of a line's address choose its set.
pub fn find(gauge: &mut Gauge, step: Step, line: u64) -> Result<Option<u64>> {
    gauge.confirmed(|gauge| Search { gauge, step, line }.run())
}

struct Search<'a, 'b> {
    gauge: &'a mut Gauge<'b>,
    step: Step,
    line: u64,
}

impl Search<'_, '_> {
    fn run(mut self) -> Result<Option<u64>> {
        let capacity = self.step.bytes.value;
        let Some(lines) = self.lines_that_fit((capacity as u64).next_power_of_two())? else {
            return Ok(None);
        };
        // A power of two reaches several sets if their number has an odd factor, but the exact capacity never does.
        let exact = lines << (capacity / lines as f64).log2().round() as u32;
        if (exact as f64 / capacity).ln().abs() > CAPACITY_OFF.ln() {
            return Ok(None);
        }
        let Some(ways) = self.lines_that_fit(exact)?.filter(|ways| exact.is_multiple_of(ways * self.line))
        else {
            return Ok(None);
        };
        // A hash that happens to agree at one stride does not at all of these.
        let way = exact / ways;
        for (stride, lines) in [(way, ways), (2 * way, ways), (3 * way, ways), (way / 2, 2 * ways)] {
            if stride.is_multiple_of(self.line) && self.lines_that_fit(stride)? != Some(lines) {
                return Ok(None);
            }
        }
        let served_here = (self.latency(ways, way)? / self.step.hit - 1.0).abs() < LATENCY_OFF;
        Ok(served_here.then_some(ways))
    }

    /// The most lines, `stride` apart, that all stay.
    fn lines_that_fit(&mut self, stride: u64) -> Result<Option<u64>> {
        let most = (MOST_LINES + 1).min(self.gauge.memory.bytes() / (stride + self.line));
        for lines in 2..=most {
            // Of one line too many, any policy misses at least one in a round.
            let cycles = self.latency(lines, stride)?;
            if self.step.share_of_misses(cycles) > 0.7 / lines as f64 {
                return Ok(Some(lines - 1));
            }
        }
        Ok(None)
    }

    /// The latency of `lines` that are `stride` apart, without that of translation. Lines that are a little farther
    /// apart lie in like pages but in different sets, which shows what translation costs.
    fn latency(&mut self, lines: u64, stride: u64) -> Result<f64> {
        let mut at = |stride| self.gauge.quiet_latency(Chain::rising(lines * stride, stride).shuffled(1));
        let translation = at(stride + self.line)? - at(self.line)?;
        Ok(at(stride)? - translation.max(0.0))
    }
}
