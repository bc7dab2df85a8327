//! Bandwidth: every thread reads as fast as it can, and adds up what it read so that the host can check it.

use bytemuck::{Pod, Zeroable};

use super::THREADS;
use crate::simt::timing::CacheOperator;
use crate::simt::{
    Kernel, Shared, Span, barrier, block_index, block_size, global_index, grid_size, thread_index,
};
use crate::{kernel, unroll};

/// Vectors of 16 bytes that a thread asks for before it uses any.
pub const IN_FLIGHT: u32 = 4;

/// The arguments of every kernel here.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StreamArgs {
    /// What is read: a whole number of tiles, each of [`IN_FLIGHT`] vectors for every thread of a block.
    pub array: Span<[u32; 4]>,
    /// Gets each thread's wrapping sum of words.
    pub sums: Span<u32>,
    /// How often everything is read.
    pub passes: u64,
}

/// The blocks share out the tiles, and each reads its own again and again, through L1.
pub const STREAM_THROUGH_L1: Kernel<StreamArgs> =
    kernel!(probe_stream_through_l1, max_threads = THREADS, stream_global::<true> => StreamArgs);

/// Reads global memory past L1. Blocks that read the same tiles would fall into step, and a GPU that merges their
/// requests would seem twice as fast as its L2.
pub const STREAM_PAST_L1: Kernel<StreamArgs> =
    kernel!(probe_stream_past_l1, max_threads = THREADS, stream_global::<false> => StreamArgs);

/// Each block copies the array, which is one vector a thread, to shared memory, and reads that [`IN_FLIGHT`] times
/// a pass.
pub const STREAM_SHARED: Kernel<StreamArgs> =
    kernel!(probe_stream_shared, max_threads = THREADS, stream_shared => StreamArgs);

#[inline(always)]
fn stream_global<const THROUGH_L1: bool>(StreamArgs { array, sums, passes }: StreamArgs) {
    let operator = if THROUGH_L1 { CacheOperator::All } else { CacheOperator::Global };
    let tile = IN_FLIGHT * block_size();
    let mut sum = 0;
    for _ in 0..passes as u32 {
        let mut first = block_index()[0] * tile + thread_index();
        while first < array.len() as u32 {
            sum = add_burst(sum, |load| array.load(first + load * block_size(), operator));
            first += grid_size()[0] * tile;
        }
    }
    sums.set(global_index(), sum);
}

#[inline(always)]
fn stream_shared(StreamArgs { array, sums, passes }: StreamArgs) {
    let copy = Shared::<[u32; 4]>::declare::<THREADS>();
    copy.set(thread_index(), array.get(thread_index()));
    barrier();
    let mut sum = 0;
    for _ in 0..passes as u32 {
        sum = add_burst(sum, |_| copy.load(thread_index()));
    }
    sums.set(global_index(), sum);
}

#[inline(always)]
fn add_burst(mut sum: u32, load: impl Fn(u32) -> [u32; 4]) -> u32 {
    let mut vectors = [[0; 4]; IN_FLIGHT as usize];
    unroll!(for number in 0..(IN_FLIGHT as usize) {
        vectors[number] = load(number as u32);
    });
    unroll!(for number in 0..(IN_FLIGHT as usize) {
        let [a, b, c, d] = vectors[number];
        sum = sum.wrapping_add(a).wrapping_add(b).wrapping_add(c).wrapping_add(d);
    });
    sum
}
