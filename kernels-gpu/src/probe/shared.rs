//! Chases in shared memory: a block's own, with conflicts between its banks, and another block's.

use bytemuck::{Pod, Zeroable};

use super::laps::Laps;
use crate::kernel;
use crate::simt::timing::{cluster_barrier, declare_cluster_of_two};
use crate::simt::{Kernel, Shared, WARP, block_index, thread_index, warp_barrier};

/// Nodes in a ring.
const RING: u32 = 61;

/// The longest stride of [`BANK_LAPS`], in words.
pub const LONGEST_BANK_STRIDE: u32 = 64;

/// Times a ring in shared memory, with one thread.
pub const SHARED_LAPS: Kernel<Laps> = kernel!(probe_shared_laps, max_threads = 1, shared_laps => Laps);

#[inline(always)]
fn shared_laps(laps: Laps) {
    let ring = Shared::<u32>::declare::<RING>();
    for node in 0..RING {
        ring.set(node, ring.pointer_to((node + 1) % RING));
    }
    let ends = [ring.pointer_to(0), ring.pointer_to(laps.loads() % RING)];
    for lap in 0..laps.count {
        laps.run(lap, ends, |pointer| ring.follow(pointer));
    }
}

/// The arguments of [`BANK_LAPS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BankLapsArgs {
    /// What is timed.
    pub laps: Laps,
    /// Words from one lane's node to the next lane's: 1 to [`LONGEST_BANK_STRIDE`].
    pub stride: u64,
}

/// Times one warp, whose lanes each follow a node that points to itself.
pub const BANK_LAPS: Kernel<BankLapsArgs> =
    kernel!(probe_bank_laps, max_threads = WARP, bank_laps => BankLapsArgs);

#[inline(always)]
fn bank_laps(BankLapsArgs { laps, stride }: BankLapsArgs) {
    let words = Shared::<u32>::declare::<{ WARP * LONGEST_BANK_STRIDE }>();
    let node = thread_index() * stride as u32;
    words.set(node, words.pointer_to(node));
    for lap in 0..laps.count {
        // Lanes conflict only if they load together.
        warp_barrier();
        laps.run(lap, [words.pointer_to(node); 2], |pointer| words.follow(pointer));
    }
}

/// The first of two blocks of one thread times a ring in the shared memory of the second.
pub const REMOTE_LAPS: Kernel<Laps> = kernel!(probe_remote_laps_sm90, max_threads = 1, remote_laps => Laps);

#[inline(always)]
fn remote_laps(laps: Laps) {
    declare_cluster_of_two();
    let ring = Shared::<u32>::declare::<RING>();
    for node in 0..RING {
        ring.set(node, ring.pointer_in_second_block((node + 1) % RING));
    }
    cluster_barrier();
    if block_index()[0] == 0 {
        let ends = [ring.pointer_in_second_block(0), ring.pointer_in_second_block(laps.loads() % RING)];
        for lap in 0..laps.count {
            laps.run(lap, ends, |pointer| ring.follow_in_cluster(pointer));
        }
    }
    // The second block's memory is gone when it ends.
    cluster_barrier();
}
