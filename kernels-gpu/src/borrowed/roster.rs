//! Orders gravity's sources by falling class of mass, with a counting sort that keeps the order within a class.

use bytemuck::{Pod, Zeroable};

use super::{larger, largest_in_warp};
use crate::simt::{Span, WARP, global_index, lane};
use crate::stars::gravity::{CHUNK, ChunkSummary};
use crate::unroll;

/// Positive masses in one class differ by less than a factor of four.
#[inline(always)]
pub fn mass_class(mass: f64) -> u32 {
    (mass.to_bits() >> f64::MANTISSA_DIGITS) as u32
}

/// Arguments of [`DEAL`](super::DEAL). Launch a thread for each run of bodies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DealArgs {
    /// Stored records.
    pub records: Span<f64>,
    /// A row for each class from the heaviest, with a number for each run. Each body adds one to its own.
    pub places: Span<u32>,
    /// Takes each body's address at the place that it found, unless it is empty.
    pub addresses: Span<u32>,
    /// Takes each body's address as its id.
    pub ids: Span<u32>,
    /// Numbers in a record.
    pub record_len: u32,
    /// The number of bodies.
    pub count: u32,
    /// The number of runs.
    pub runs: u32,
    /// Bodies in a run.
    pub run_len: u32,
    /// The class of the first row.
    pub heaviest_class: u32,
    /// The row of the bodies without mass.
    pub last_row: u32,
}

#[inline(always)]
pub(super) fn deal(args: DealArgs) {
    let run = global_index();
    for body in run * args.run_len..args.count.min((run + 1) * args.run_len) {
        let mass = args.records.get(body * args.record_len);
        let row = if mass > 0.0 { args.heaviest_class - mass_class(mass) } else { args.last_row };
        let place = args.places.get(row * args.runs + run);
        args.places.set(row * args.runs + run, place + 1);
        if !args.addresses.is_empty() {
            args.addresses.set(place, body);
            args.ids.set(place, body);
        }
    }
}

/// Arguments of [`SUMMARISE`](super::SUMMARISE). Launch a warp for each chunk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SummariseArgs {
    /// Stored records.
    pub records: Span<f64>,
    /// The sources in order. Each one's id is its address.
    pub addresses: Span<u32>,
    /// Takes a summary for each chunk.
    pub summaries: Span<ChunkSummary>,
    /// Numbers in a record.
    pub record_len: u32,
    /// The number of bodies, which is not zero.
    pub count: u32,
}

#[inline(always)]
pub(super) fn summarise(SummariseArgs { records, addresses, summaries, record_len, count }: SummariseArgs) {
    let chunk = global_index() / WARP;
    let [mut minus_lowest, mut highest, mut minus_lightest] = [f64::NEG_INFINITY; 3];
    unroll!(for part in 0..((CHUNK / WARP) as usize) {
        let address = addresses.get((chunk * CHUNK + part as u32 * WARP + lane()).min(count - 1));
        let mass = records.get(address * record_len);
        minus_lowest = larger(minus_lowest, -f64::from(address));
        highest = larger(highest, address.into());
        minus_lightest = larger(minus_lightest, if mass > 0.0 { -mass } else { f64::NEG_INFINITY });
    });
    let summary = ChunkSummary {
        lowest_id: -largest_in_warp(minus_lowest) as u32,
        highest_id: largest_in_warp(highest) as u32,
        lightest: -largest_in_warp(minus_lightest),
    };
    if lane() == 0 && chunk * CHUNK < count {
        summaries.set(chunk, summary);
    }
}
