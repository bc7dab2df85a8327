//! Latency against size.

use std::collections::BTreeMap;

use kernels_gpu::probe::Chain;

use super::gauge::Gauge;
use crate::Result;
use crate::probe::Curve;

const SMALLEST: u64 = 1 << 10;

/// Sizes lie on a grid with this many to an octave, and the first wave takes every `COARSE`th.
const OCTAVE: u32 = 32;
const COARSE: u32 = 16;

/// Sizes come closer than this on the grid only at the foot of a step: where the latency has risen by less than
/// the factor over the last `COARSE`.
const FINE: u32 = 4;
const FOOT: f64 = 1.25;

/// Measurements of each size, of which the least is kept. They are a wave apart, to outlast a disturbance.
const SAMPLES: usize = 3;

/// From this size on, a measurement is repeated only if it is notably above that of the size before.
const COSTLY: u64 = 64 << 20;

/// The share of the time after which a sweep is not refined.
const TIME_SHARE: f64 = 0.5;

/// Neighbours whose latencies differ by more than this factor get a size between them.
fn notable(bytes: u64) -> f64 {
    if bytes < COSTLY { 1.03 } else { 1.05 }
}

/// The latency of random chains up to `largest` bytes, with the sizes close together where it changes.
pub fn random(gauge: &mut Gauge, stride: u64, largest: u64) -> Result<Curve> {
    let size = |step: u32| {
        let exact = SMALLEST as f64 * (f64::from(step) / f64::from(OCTAVE)).exp2();
        (exact as u64).min(largest) / stride * stride
    };
    let last = ((largest as f64 / SMALLEST as f64).log2() * f64::from(OCTAVE)).ceil() as u32;
    let mut samples: BTreeMap<u32, Vec<f64>> =
        (0..last).step_by(COARSE as usize).chain([last]).map(|step| (step, Vec::new())).collect();
    let least = |cycles: &[f64]| cycles.iter().copied().fold(f64::INFINITY, f64::min);
    loop {
        let mut measured = false;
        let mut before = 0.0;
        for (&step, cycles) in &mut samples {
            let doubtful =
                cycles.len() < SAMPLES && (size(step) < COSTLY || least(cycles) > notable(COSTLY) * before);
            if cycles.is_empty() || (doubtful && gauge.within(TIME_SHARE)) {
                let chain = gauge.random_chain(size(step), stride);
                cycles.push(gauge.latency(chain)?);
                measured = true;
            }
            before = least(cycles);
        }
        let points: Vec<_> = samples.iter().map(|(&step, cycles)| (size(step), least(cycles))).collect();
        if !measured || !gauge.within(TIME_SHARE) {
            return Ok(Curve { stride, random: true, points });
        }
        let steps: Vec<u32> = samples.keys().copied().collect();
        let cycles = envelope(&points);
        for (index, ends) in steps.windows(2).enumerate() {
            let middle = ends[0].midpoint(ends[1]);
            let earlier = steps.partition_point(|&step| step + COARSE < ends[0]);
            let wanted = ends[1] - ends[0] > FINE || cycles[index] < FOOT * cycles[earlier];
            let new = (size(ends[0]) + 1..size(ends[1])).contains(&size(middle));
            if wanted && new && cycles[index + 1] > notable(size(middle)) * cycles[index] {
                samples.insert(middle, Vec::new());
            }
        }
    }
}

/// The latency of rising chains, which shows what prefetching and sectors make of an orderly reader.
pub fn rising(gauge: &mut Gauge, stride: u64, largest: u64) -> Result<Curve> {
    let mut points = Vec::new();
    for bytes in (SMALLEST.ilog2()..=largest.ilog2()).map(|power| 1 << power) {
        if gauge.within(1.0) {
            points.push((bytes, gauge.latency(Chain::rising(bytes, stride))?));
        }
    }
    Ok(Curve { stride, random: false, points })
}

/// The least latency at each size or any larger. A larger working set is never truly faster, so the rest is noise.
pub fn envelope(points: &[(u64, f64)]) -> Vec<f64> {
    let mut cycles: Vec<f64> = points.iter().map(|point| point.1).collect();
    // One size alone that is below its neighbours has been mistimed, and must not drag them down.
    for (index, three) in points.windows(3).enumerate() {
        let after = points.get(index + 3).map_or(f64::INFINITY, |point| point.1);
        cycles[index + 2] = three[2].1.max(three[0].1.min(three[1].1).min(after));
    }
    for index in (1..cycles.len()).rev() {
        cycles[index - 1] = cycles[index - 1].min(cycles[index]);
    }
    cycles
}
