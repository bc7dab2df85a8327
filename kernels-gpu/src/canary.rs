//! A kernel in the shape that jump threading breaks (rust-lang/rust#137086).
//!
//! The compiler is tempted to merge the two tests of `first` and give each branch a barrier of its own.
//! `build-ptx` counts the barriers in the PTX, and the test suite runs it.

use crate::kernel;
use crate::simt::{Kernel, Shared, Span, barrier, thread_index};

/// Writes 0 to the first element of its argument, and 7 for every other thread.
pub const BARRIER_CANARY: Kernel<Span<u32>> =
    kernel!(barrier_canary, max_threads = 1024, broadcast => Span<u32>);

// The build of another crate has no other entry of mote's.
#[cfg(target_os = "cuda")]
#[cfg(not(mote_entries))]
crate::entry!(barrier_canary, 1024, broadcast, Span<u32>);

#[inline(always)]
fn broadcast(out: Span<u32>) {
    let message = Shared::<u32>::declare::<1>();
    let first = thread_index() == 0;
    if first {
        message.set(0, 7);
    }
    barrier();
    if first {
        out.set(0, 0);
    } else {
        out.set(thread_index(), message.get(0));
    }
}
