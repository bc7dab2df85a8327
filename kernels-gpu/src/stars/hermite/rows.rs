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
    /// How far apart a body's numbers lie on the device, and how far apart the bodies.
    pub strides: [u32; 2],
}

impl RowsArgs {
    #[inline(always)]
    fn place(&self, number: u32, body: u32) -> u32 {
        number * self.strides[0] + body * self.strides[1]
    }
}

/// Copies out the clock and clears its count of sightings, unless `copy` is empty. It takes a thread for each word.
#[inline(always)]
pub fn copy_clock(clock: Span<u64>, copy: Span<u64>) {
    let index = simt::global_index();
    if u64::from(index) < copy.len() {
        copy.set(index, clock.get(index));
        if index == word::SIGHTINGS / 2 {
            clock.cast::<u32>().set(word::SIGHTINGS, 0);
        }
    }
}

/// Copies out the clock and the bodies that have moved, and clears the count of sightings.
///
/// A thread a body, in whole warps, and at least one for each word of the clock. A warp writes a row at a time, which
/// then crosses the bus in one piece.
#[inline(always)]
pub fn write_rows(args: RowsArgs) {
    let index = simt::global_index();
    copy_clock(args.clock, args.clock_copy);
    let lane = simt::lane();
    let has_moved = index < args.count && args.planes.get(args.place(plane::TIME, index)) > args.since;
    let mut moved = simt::ballot(has_moved);
    while moved != 0 {
        let body = index - lane + moved.trailing_zeros();
        if lane < args.len {
            args.rows.set(body * args.len + lane, args.planes.get(args.place(lane, body)));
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
        args.planes.set(args.place(index % args.len, index / args.len), args.rows.get(index));
    }
}
