//! The fine-grained chase: one thread follows `j = a[j]`, and times every load.

use bytemuck::{Pod, Zeroable};

use super::link::touch;
use super::{Chain, THREADS};
use crate::kernel;
use crate::simt::timing::CacheOperator;
use crate::simt::{Kernel, Shared, Span, thread_index};

/// Accesses in the record of [`SHORT_TRACE`].
pub const SHORT_RECORD: u32 = 512;

/// Accesses in the record of [`LONG_TRACE`], which takes more shared memory and so leaves less L1.
pub const LONG_RECORD: u32 = 4096;

/// How often the clock's own cost is measured. The first try waits for its instructions.
const CLOCK_TRIES: u32 = 8;

/// The arguments of [`SHORT_TRACE`] and [`LONG_TRACE`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TraceArgs {
    /// Holds the chain, as indices.
    pub array: Span<u32>,
    /// Its length is the number of accesses. Gets what each read, and the difference of the clock.
    pub out: Span<[u32; 2]>,
    /// Its one element gets the clock's own cost.
    pub clock_cost: Span<u32>,
    /// What the array holds.
    pub chain: Chain,
    /// The position to start from.
    pub start: u32,
    /// How often the block goes round first.
    pub passes: u32,
    /// Accesses that are then made and timed like the others, but not kept.
    pub rehearsal: u32,
    /// A [`CacheOperator`], as an integer.
    pub operator: u32,
}

/// Records up to [`SHORT_RECORD`] accesses, with one block.
pub const SHORT_TRACE: Kernel<TraceArgs> =
    kernel!(probe_short_trace, max_threads = THREADS, trace::<SHORT_RECORD> => TraceArgs);

/// Records up to [`LONG_RECORD`] accesses, with one block.
pub const LONG_TRACE: Kernel<TraceArgs> =
    kernel!(probe_long_trace, max_threads = THREADS, trace::<LONG_RECORD> => TraceArgs);

#[inline(always)]
fn trace<const RECORD: u32>(args: TraceArgs) {
    let record = [Shared::<u32>::declare::<RECORD>(), Shared::<u32>::declare::<RECORD>()];
    // A loop for each operator, so that none is chosen while the clock runs.
    crate::unroll!(for number in 0..(CacheOperator::ALL.len()) {
        if args.operator == number as u32 {
            chase::<RECORD>(args, record, CacheOperator::ALL[number]);
        }
    });
}

/// The record is a ring, so no count can overrun it.
#[inline(always)]
fn chase<const RECORD: u32>(args: TraceArgs, [values, cycles]: [Shared<u32>; 2], operator: CacheOperator) {
    let TraceArgs { array, out, clock_cost, chain, start, passes, rehearsal, .. } = args;
    for _ in 0..passes {
        touch(array, chain, start, chain.nodes(), operator);
    }
    if thread_index() != 0 {
        return;
    }

    let mut least = u32::MAX;
    for slot in 0..CLOCK_TRIES {
        least = least.min(values.time_nothing(slot));
    }

    let accesses = out.len() as u32;
    let mut index = chain.index(start);
    for step in 0..rehearsal + accesses {
        let timed = array.time_load(index, operator, values, step % RECORD);
        cycles.set(step % RECORD, timed.cycles);
        index = timed.value;
    }

    clock_cost.set(0, least);
    for access in 0..accesses {
        let slot = (rehearsal + access) % RECORD;
        out.set(access, [values.get(slot), cycles.get(slot)]);
    }
}
