//! Keeps a copy of the bodies in the host's memory, with a row for each, and takes the host's changes back.

use bytemuck::{Pod, Zeroable};

use super::layout::{plane, word};
use crate::simt::{self, Span};

/// The arguments of both kernels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RowsArgs {
    /// The bodies on the device.
    pub planes: Span<f64>,
    /// The copy.
    pub rows: Span<f64>,
    /// The clock on the device.
    pub clock: Span<u64>,
    /// Its copy.
    pub clock_copy: Span<u64>,
    /// Rows are up to date for bodies that have not moved since this time.
    pub since: f64,
    /// The number of bodies.
    pub count: u32,
    /// The numbers in a row, which are no more than a warp has lanes.
    pub len: u32,
}

/// Copies out the clock and the bodies that have moved, and clears the count of sightings.
///
/// A thread a body, in whole warps, and at least one for each word of the clock. A warp writes a row at a time, which
/// then crosses the bus in one piece.
#[inline(always)]
pub fn write_rows(args: RowsArgs) {
    let index = simt::global_index();
    if u64::from(index) < args.clock.len() {
        args.clock_copy.set(index, args.clock.get(index));
        if index == word::SIGHTINGS / 2 {
            args.clock.cast::<u32>().set(word::SIGHTINGS, 0);
        }
    }
    let lane = simt::lane();
    let has_moved = index < args.count && args.planes.get(plane::TIME * args.count + index) > args.since;
    let mut moved = simt::ballot(has_moved);
    while moved != 0 {
        let body = index - lane + moved.trailing_zeros();
        if lane < args.len {
            args.rows.set(body * args.len + lane, args.planes.get(lane * args.count + body));
        }
        moved &= moved - 1;
    }
}

/// Replaces the bodies and the clock by their copies. A thread for each number of either.
#[inline(always)]
pub fn read_rows(args: RowsArgs) {
    let index = simt::global_index();
    if u64::from(index) < args.clock.len() {
        args.clock.set(index, args.clock_copy.get(index));
    }
    if index < args.count * args.len {
        args.planes.set(index % args.len * args.count + index / args.len, args.rows.get(index));
    }
}
