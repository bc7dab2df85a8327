//! The coarse chase: one thread follows pointers, and reads the clock only after a lap of many loads.

use bytemuck::{Pod, Zeroable};

use super::link::touch;
use super::{Chain, THREADS};
use crate::simt::timing::{CacheOperator, clock};
use crate::simt::{Kernel, Span, barrier, block_size, thread_index};
use crate::{kernel, unroll};

/// Loads in one turn of the loop.
pub const BURST: u32 = 16;

/// How long to chase, and where the results go.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Laps {
    /// Gets the cycles of each lap, or 0 if it ended on the wrong node.
    pub out: Span<u64>,
    /// The number of laps.
    pub count: u32,
    /// The length of a lap, in bursts.
    pub bursts: u32,
}

impl Laps {
    /// Loads in a lap.
    #[inline(always)]
    pub fn loads(self) -> u32 {
        self.bursts * BURST
    }

    #[inline(always)]
    fn time<P: Copy + PartialEq>(self, [mut pointer, end]: [P; 2], follow: impl Fn(P) -> P) -> u64 {
        let start = clock();
        for _ in 0..self.bursts {
            unroll!(for _load in 0..(BURST as usize) {
                pointer = follow(pointer);
            });
        }
        // The branch makes the clock wait for the last load.
        if pointer == end { clock() - start } else { 0 }
    }

    /// Times a lap between two pointers. Of several threads, the first keeps the time.
    #[inline(always)]
    pub(super) fn run<P: Copy + PartialEq>(self, lap: u32, ends: [P; 2], follow: impl Fn(P) -> P) {
        let cycles = self.time(ends, follow);
        if thread_index() == 0 {
            self.out.set(lap, cycles);
        }
    }
}

/// A chain of pointers to time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Course {
    /// Holds the chain's bytes.
    pub array: Span<u64>,
    /// The chase starts at its first node.
    pub chain: Chain,
    /// What is timed.
    pub laps: Laps,
}

impl Course {
    /// One thread runs the laps, and after each the whole block touches the next `gap` nodes.
    #[inline(always)]
    fn run(self, gap: u32, operator: CacheOperator) {
        let Self { array, chain, laps } = self;
        let pointer_at = |position| array.pointer_to(chain.index(position) / 2);
        let mut position = 0;
        for lap in 0..laps.count {
            let end = chain.after(position, laps.loads() % chain.nodes().max(1));
            if thread_index() == 0 {
                laps.run(lap, [pointer_at(position), pointer_at(end)], |pointer| {
                    array.follow(pointer, operator)
                });
            }
            barrier();
            touch(array.cast(), chain, end, gap, operator);
            position = chain.after(end, gap);
        }
    }
}

/// The arguments of [`WARM_LAPS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WarmLapsArgs {
    /// Its chain has been laid.
    pub course: Course,
    /// How often the block goes round first.
    pub passes: u32,
    /// Nodes from the end of one lap to the start of the next: at most all of them.
    pub gap: u32,
}

/// Warms a chain and times it, with one block. It declares no shared memory, which would shrink L1.
pub const WARM_LAPS: Kernel<WarmLapsArgs> =
    kernel!(probe_warm_laps, max_threads = THREADS, warm_laps::<false> => WarmLapsArgs);

/// Warms a chain and times it through the read-only path, with one block.
pub const READ_ONLY_LAPS: Kernel<WarmLapsArgs> =
    kernel!(probe_read_only_laps, max_threads = THREADS, warm_laps::<true> => WarmLapsArgs);

#[inline(always)]
fn warm_laps<const READ_ONLY: bool>(WarmLapsArgs { course, passes, gap }: WarmLapsArgs) {
    let operator = if READ_ONLY { CacheOperator::ReadOnly } else { CacheOperator::All };
    for _ in 0..passes {
        touch(course.array.cast(), course.chain, 0, course.chain.nodes(), operator);
    }
    course.run(gap, operator);
}

/// The arguments of [`WRITTEN_LAPS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WrittenLapsArgs {
    /// Its chain is not scattered, and has no pairs.
    pub course: Course,
    /// A node is filled with `2^copies_log2` copies of its pointer, which fit the stride.
    pub copies_log2: u64,
}

/// Writes a chain and at once times it past L1, with one block. A node that fills a sector is then in L2, and
/// one that does not must wait for the rest of its sector.
pub const WRITTEN_LAPS: Kernel<WrittenLapsArgs> =
    kernel!(probe_written_laps, max_threads = THREADS, written_laps => WrittenLapsArgs);

#[inline(always)]
fn written_laps(WrittenLapsArgs { course, copies_log2 }: WrittenLapsArgs) {
    let Course { array, chain, .. } = course;
    let mut store = thread_index();
    while store < chain.nodes() << copies_log2 {
        let position = store >> copies_log2;
        let copy = store & ((1 << copies_log2) - 1);
        let next = array.pointer_to(chain.index(chain.after(position, 1)) / 2);
        array.set(chain.index(position) / 2 + copy, next);
        store += block_size();
    }
    barrier();
    course.run(0, CacheOperator::Global);
}
