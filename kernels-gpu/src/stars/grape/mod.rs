//! Gravity for a client that integrates on the host, and so waits for every evaluation.
//!
//! A small call is three launches and no copies: [`STAGE`] fetches what is new from host memory, a `force` kernel
//! predicts the sources as it sums their pull, and `finish` writes the answers to host memory.

mod accumulator;
mod finish;
mod force;
mod list;
mod partial;
mod records;
mod stage;
mod waiter;

pub use finish::{FINISH_THREADS, FinishArgs};
pub use force::{ForceArgs, TILE};
pub use list::{LIST_SINKS, ListArgs};
pub use partial::partial_quads;
pub use records::{Answer, Clock, Quad, Record, Scene, Sink, Source};
pub use stage::{CANCELLED, STAGE_RECORDS, StageArgs};
pub use waiter::{POST_QUADS, Post, WAITER_THREADS, WaitArgs};

use crate::kernel;
use crate::simt::Kernel;
use crate::stars::gravity::{Double, DoubleSingle};

/// Moves new sources and the sinks from host memory to the card.
pub const STAGE: Kernel<StageArgs> = kernel!(grape_stage, max_threads = 256, stage::stage => StageArgs);

/// Stands in for [`STAGE`] in a small call that comes soon after the last.
pub const WAIT: Kernel<WaitArgs> =
    kernel!(grape_wait, max_threads = WAITER_THREADS, waiter::wait => WaitArgs).starting_early();

/// Lists the sources within each sink's radius, at order 4.
pub const LIST: Kernel<ListArgs> = kernel!(grape_4_list, max_threads = 256, list::list::<1> => ListArgs);

/// A force kernel, compiled for some number of sinks a thread.
pub struct Variant {
    /// Sinks a thread.
    pub per_thread: u32,
    /// Sources in one round of its loop, which is also the fewest seats that it allows.
    pub steps: u32,
    /// The entry point.
    pub kernel: Kernel<ForceArgs>,
}

/// The kernels of one order in one precision.
pub struct Scheme {
    /// Any of them gives the partial sums.
    pub variants: &'static [Variant],
    /// Turns those into answers.
    pub finish: Kernel<FinishArgs>,
}

/// A variant is (sinks a thread, steps). The limit on registers lets a multiprocessor hold two blocks.
macro_rules! scheme {
    ($name:literal, $precision:ty, $rates:literal, $(($k:literal, $steps:literal)),*) => {
        pastey::paste!(Scheme {
            variants: &[$(Variant {
                per_thread: $k,
                steps: $steps,
                kernel: kernel!(
                    [<grape_ $name _force_ $k>],
                    max_threads = TILE,
                    force::force::<$precision, $rates, $k, $steps> => ForceArgs,
                    max_registers = 128
                )
                .starting_early(),
            }),*],
            finish: kernel!(
                [<grape_ $name _finish>],
                max_threads = FINISH_THREADS,
                finish::finish::<$precision, $rates> => FinishArgs
            )
            .starting_early(),
        })
    };
}

/// Orders 2 and 4 in double-single.
pub static ROUNDED: [Scheme; 2] = [
    scheme!("2_double_single", DoubleSingle, 0, (2, 8)),
    scheme!("4_double_single", DoubleSingle, 1, (1, 1), (2, 8)),
];

/// Orders 2, 4 and 6 in double.
pub static EXACT: [Scheme; 3] = [
    scheme!("2_double", Double, 0, (1, 2)),
    scheme!("4_double", Double, 1, (1, 2)),
    scheme!("6_double", Double, 2, (1, 2)),
];
