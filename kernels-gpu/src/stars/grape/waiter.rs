//! Does what [`STAGE`](super::STAGE) does, but is launched during the call before, and waits for its input.
//!
//! That takes a launch out of a call. The wait is bounded: after [`LOOKS`] the kernel says that it is leaving, and looks
//! once more. The host posts and then reads what the kernel has said. So unless it was leaving, it has seen the post.

use bytemuck::{Pod, Zeroable};

use super::records::{Quad, Record};
use super::stage::StageArgs;
use crate::simt::{Shared, Span, barrier, thread_index};
use crate::unroll;

/// The size of the kernel's one block.
pub const WAITER_THREADS: u32 = 1024;

const QUADS_A_THREAD: usize = 3;

/// The most quads of a post.
pub const POST_QUADS: u32 = WAITER_THREADS * QUADS_A_THREAD as u32;

/// A look crosses the bus twice, which takes about a microsecond.
const LOOKS: u32 = 256;

/// What the host writes, in one word, once the input is in place.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Post {
    /// Tells it from earlier posts.
    pub ticket: u32,
    /// Where the sinks start, in quads.
    pub sinks_start: u16,
    /// All quads.
    pub len: u16,
}

/// The arguments of [`WAIT`](super::WAIT).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WaitArgs {
    /// The post says how much of the staging is filled, and where the sinks start.
    pub stage: StageArgs,
    /// In host memory: a [`Post`].
    pub post: Span<u64>,
    /// In host memory: receives the ticket when the kernel is about to give up.
    pub leaving: Span<u64>,
    /// The ticket of the post that it waits for.
    pub ticket: u64,
}

#[inline(always)]
pub(super) fn wait(args: WaitArgs) {
    let found = Shared::<u64>::declare::<1>();
    let addresses = Shared::<u32>::declare::<{ POST_QUADS.div_ceil(Record::<0>::QUADS) }>();
    if thread_index() == 0 {
        found.set(0, bytemuck::cast(await_post(&args)));
    }
    barrier();
    let Post { sinks_start, len, .. } = bytemuck::cast(found.get(0));
    let stage = StageArgs {
        staging: args.stage.staging.first(len.into()),
        sinks_start: sinks_start.into(),
        ..args.stage
    };
    let record_quads = stage.record_quads.max(1);
    let index = |turn: usize| turn as u32 * WAITER_THREADS + thread_index();
    let mut quads: [Quad; QUADS_A_THREAD] = Zeroable::zeroed();
    unroll!(for turn in 0..QUADS_A_THREAD {
        if index(turn) < len.into() {
            quads[turn] = stage.staging.get(index(turn));
        }
    });
    unroll!(for turn in 0..QUADS_A_THREAD {
        if index(turn).is_multiple_of(record_quads) {
            addresses.set(index(turn) / record_quads, quads[turn][0].to_bits() as u32);
        }
    });
    barrier();
    unroll!(for turn in 0..QUADS_A_THREAD {
        stage.deliver(index(turn), quads[turn], || addresses.get(index(turn) / record_quads));
    });
}

/// An empty one if none comes.
#[inline(always)]
fn await_post(args: &WaitArgs) -> Post {
    for look in 0..LOOKS + 1 {
        if look == LOOKS {
            args.leaving.set_for_host(0, args.ticket);
        }
        let post: Post = bytemuck::cast(args.post.get_from_host(0));
        if u64::from(post.ticket) == args.ticket {
            return post;
        }
    }
    Post::zeroed()
}
