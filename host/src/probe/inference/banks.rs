//! The banks of shared memory, from how a warp's load slows down with the stride between its lanes.

use kernels_gpu::simt::WARP;

use crate::probe::{Banks, Estimate};

/// The least cost of a conflict that is told from noise, in cycles.
const LEAST_COST: f64 = 0.25;

/// No stride may miss the model by more than this many conflicts, and this share of its latency.
const CONFLICTS_OFF: f64 = 0.4;
const SHARE_OFF: f64 = 0.01;

/// The one number of banks that explains `cycles`, which are for strides of 1, 2, 3 and more words.
pub fn banks_of(cycles: &[f64]) -> Option<Banks> {
    let mut fitting = (2..=cycles.len()).filter_map(|count| fit(cycles, count));
    fitting.next().filter(|_| fitting.next().is_none())
}

/// Lanes in one bank take their turns, so the latency is linear in the most that any bank has.
fn fit(cycles: &[f64], count: usize) -> Option<Banks> {
    let conflicts =
        |stride: usize| (0..WARP as usize).filter(|lane| (lane * stride).is_multiple_of(count)).count();
    let points: Vec<(f64, f64)> =
        (1..).zip(cycles).map(|(stride, &took)| (conflicts(stride) as f64, took)).collect();
    let fewest = points[0].0;
    let base = Estimate::of(points.iter().filter(|point| point.0 == fewest).map(|point| point.1)).value;
    let slopes =
        points.iter().filter(|point| point.0 > fewest).map(|(lanes, took)| (took - base) / (lanes - fewest));
    let cost = Estimate::of(slopes);
    let follows = |&(lanes, took): &(f64, f64)| {
        (base + cost.value * (lanes - fewest) - took).abs() <= CONFLICTS_OFF * cost.value + SHARE_OFF * took
    };
    (cost.value >= LEAST_COST && points.iter().all(follows))
        .then_some(Banks { count: count as u64, conflict_cycles: cost })
}
