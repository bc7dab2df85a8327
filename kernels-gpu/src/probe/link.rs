//! Lays a chain in memory, and brings it into the caches.

use bytemuck::{Pod, Zeroable};

use super::{Chain, THREADS};
use crate::kernel;
use crate::simt::timing::CacheOperator;
use crate::simt::{Kernel, Span, barrier, block_size, global_index, grid_size, thread_index};

/// The arguments of [`LINK`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LinkArgs {
    /// Holds the chain's bytes.
    pub array: Span<u64>,
    /// What to lay.
    pub chain: Chain,
    /// 0 to store each successor as an index of 4 bytes, and 1 as a pointer of 8.
    pub pointers: u64,
}

/// Makes every node name the next. Any one row of blocks will do.
pub const LINK: Kernel<LinkArgs> = kernel!(probe_link, max_threads = THREADS, link => LinkArgs);

#[inline(always)]
fn link(LinkArgs { array, chain, pointers }: LinkArgs) {
    let mut position = global_index();
    while position < chain.nodes() {
        let node = chain.index(position);
        let next = chain.index(chain.after(position, 1));
        if pointers == 0 {
            array.cast::<u32>().set(node, next);
        } else {
            array.set(node / 2, array.pointer_to(next / 2));
        }
        position += grid_size()[0] * block_size();
    }
}

/// Leaves the caches nearly as one thread would after `count` steps from the position `start`, but loads a block's
/// worth of nodes at a time. The whole block must call it, and it must be the block that chases: L1 and the near
/// part of L2 are its multiprocessor's own.
#[inline(always)]
pub(super) fn touch(array: Span<u32>, chain: Chain, start: u32, count: u32, operator: CacheOperator) {
    let mut done = 0;
    while done < count {
        if done + thread_index() < count {
            let node = chain.index(chain.after(start, done + thread_index()));
            // No link has this value, but the compiler must now keep the load, and wait for it.
            if array.load(node, operator) == u32::MAX {
                array.set(node, 0);
            }
        }
        barrier();
        done += block_size();
    }
}
