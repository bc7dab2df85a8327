//! The walk that lists the neighbours. It goes twice: to count them, and once there is room, to write them.
//!
//! So no list is ever full. A body with mass is in its own list, for the sake of the pieces that a group may part into.

use core::mem::offset_of;

use bytemuck::{Pod, Zeroable};

use super::TreeArgs;
use super::cells::{Cell, LEAF, Source};
use super::criterion::Sink;
use super::walk::{Visitor, walk};
use crate::simt::{self, Span, WARP};
use crate::unroll;

/// What the walks have found, over all bodies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// The entries of all lists.
    pub entries: u64,
    /// The entries that a shorter regular step could do without.
    pub by_step: u64,
    /// The most of those in one list.
    pub longest: u32,
    /// The largest sum of mass over distance cubed among the distant sources, which bounds their tide.
    pub tide: f32,
}

impl Tally {
    const ENTRIES: u32 = offset_of!(Self, entries) as u32 / 8;
    const BY_STEP: u32 = offset_of!(Self, by_step) as u32 / 8;
    const LONGEST: u32 = offset_of!(Self, longest) as u32 / 4;
    pub(super) const TIDE: u32 = offset_of!(Self, tide) as u32 / 4;
}

struct Search {
    sink: Sink,
    /// Empty while the neighbours are only counted.
    list: Span<u32>,
    found: u32,
    by_step: u32,
}

impl Visitor for Search {
    #[inline(always)]
    fn must_open(&self, cell: &Cell) -> bool {
        self.sink.may_have_neighbour_in_box(cell) & (self.sink.own.mass + cell.centre.mass > 0.0)
    }

    #[inline(always)]
    fn accept(&mut self, _: &Cell) {}

    #[inline(always)]
    fn open_leaf(&mut self, args: &TreeArgs, first: u32) {
        unroll!(for member in 0..(LEAF as usize) {
            let source = args.source(first + member as u32);
            let approach = self.sink.approach(&source);
            let interacts = (source.body != Source::NO_BODY) & (self.sink.own.mass + source.mass > 0.0);
            if interacts & self.sink.is_neighbour(approach) {
                if u64::from(self.found) < self.list.len() {
                    self.list.set(self.found, source.body);
                }
                self.found += 1;
                self.by_step += u32::from(self.sink.is_neighbour_by_step(approach));
            }
        });
    }
}

/// A thread a place, in whole warps.
#[inline(always)]
pub fn list(args: TreeArgs) {
    let place = args.first + simt::global_index();
    let exists = place < args.count;
    let sink = Sink::at(&args, place);
    let body = sink.own.body;
    let [start, len] = if exists & (args.fills != 0) { args.lists.extents.get(body) } else { [0; 2] };
    let mut search = Search { sink, list: args.lists.entries.skip(start).first(len), found: 0, by_step: 0 };
    walk(&args, &mut search);
    if args.fills != 0 {
        return;
    }
    let [found, by_step] = if exists { [search.found, search.by_step] } else { [0; 2] };
    let start = allot(args.tally, found, by_step);
    if exists {
        args.lists.extents.set(body, [start, found]);
    }
}

/// Adds a list to the tally, and returns where it starts among the entries. The whole warp must call it.
#[inline(always)]
fn allot(tally: Span<u64>, found: u32, by_step: u32) -> u32 {
    let mut before = 0;
    let mut entries = found;
    let mut all_by_step = by_step;
    let mut longest = by_step;
    unroll!(for bit in 0..(WARP.ilog2() as usize) {
        let others = simt::shuffle_xor(entries, 1 << bit);
        before += if simt::lane() >> bit & 1 == 1 { others } else { 0 };
        entries += others;
        all_by_step += simt::shuffle_xor(all_by_step, 1 << bit);
        longest = longest.max(simt::shuffle_xor(longest, 1 << bit));
    });
    let mut start = 0;
    if simt::lane() == 0 {
        start = tally.fetch_add(Tally::ENTRIES, entries.into()) as u32;
        tally.fetch_add(Tally::BY_STEP, all_by_step.into());
        tally.cast::<u32>().raise(Tally::LONGEST, longest);
    }
    simt::shuffle(start, 0).wrapping_add(before)
}
