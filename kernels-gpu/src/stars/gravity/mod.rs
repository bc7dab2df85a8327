//! Direct-summation gravity: the pair term, the kernels around it, and the table of their entry points.
//!
//! An evaluation is `predict`, a force kernel, `COLLECT`, and for `f32` terms `redo`.

mod finish;
mod layout;
mod mutual;
mod neighbours;
mod one_sided;
mod predict;
mod term;
mod tile;

pub use finish::{CollectArgs, REDO_THREADS, RedoArgs, is_spoiled};
pub use layout::{Bodies, CHUNK, ChunkSummary, Frame, Quad, Sums};
pub use neighbours::{MergeArgs, Nearest, SEARCH_SINKS, SearchArgs, distance_squared};
pub use predict::{PredictArgs, StoreArgs, record_len, rounded};
pub use term::{Body, Double, DoubleSingle, Field, Pair, Precision, Single};
pub use tile::{ForceArgs, only_if};

use crate::kernel;
use crate::simt::Kernel;

/// Overwrites some stored records.
pub const STORE: Kernel<StoreArgs> = kernel!(gravity_store, max_threads = 256, predict::store => StoreArgs);

/// Adds up the accumulators' slots and restores the caller's units.
pub const COLLECT: Kernel<CollectArgs> =
    kernel!(gravity_collect, max_threads = 256, finish::collect => CollectArgs);

/// Finds nearest neighbours and lists those within a radius.
pub const SEARCH: Kernel<SearchArgs> =
    kernel!(gravity_search, max_threads = 256, neighbours::search => SearchArgs);

/// Picks the nearest of what a search's block rows found.
pub const MERGE_NEAREST: Kernel<MergeArgs> =
    kernel!(gravity_merge_nearest, max_threads = 256, neighbours::merge_nearest => MergeArgs);

/// Computes spoiled results again in `f64`. One for each order, from 2.
pub const REDO: [Kernel<RedoArgs>; 4] = [
    kernel!(gravity_2_redo, max_threads = REDO_THREADS, finish::redo::<0> => RedoArgs),
    kernel!(gravity_4_redo, max_threads = REDO_THREADS, finish::redo::<1> => RedoArgs),
    kernel!(gravity_6_redo, max_threads = REDO_THREADS, finish::redo::<2> => RedoArgs),
    kernel!(gravity_8_redo, max_threads = REDO_THREADS, finish::redo::<3> => RedoArgs),
];

/// A force kernel, compiled for some number of sinks a thread.
#[derive(Clone, Copy)]
pub struct Variant {
    /// Sinks a thread.
    pub per_thread: u32,
    /// The entry point.
    pub kernel: Kernel<ForceArgs>,
}

/// The kernels of one order in one precision.
pub struct Scheme {
    /// Quads in a rounded body, or zero if the force kernels read the exact ones.
    pub rounded_quads: u32,
    /// Quads in an exact body.
    pub exact_quads: u32,
    /// Numbers that are summed for a sink.
    pub summed: u32,
    /// Predicts stored records, and rounds them.
    pub predict: Kernel<PredictArgs>,
    /// For any sinks. The first is the best guess for many sinks.
    pub one_sided: &'static [Variant],
    /// The force kernels for sinks that are the sources.
    pub mutual: &'static [Variant],
}

/// A variant is (sinks a thread, steps that its loop is unrolled, any limit on registers). Limits are those at
/// which a multiprocessor holds another four warps. These led a sweep of all three on an H100.
macro_rules! scheme {
    ($name:literal, $precision:ty, $rates:literal, $($algorithm:ident: [$(($k:literal, $steps:literal $(, $registers:literal)?)),*]),*) => {
        pastey::paste!(Scheme {
            rounded_quads: match <$precision>::ROUNDED {
                true => Body::<f32, $rates>::quads::<$precision>() as u32,
                false => 0,
            },
            exact_quads: Body::<f64, $rates>::quads::<Double>() as u32,
            summed: Field::<f64, $rates>::summed::<$precision>() as u32,
            predict: kernel!(
                [<gravity_ $name _predict>],
                max_threads = 256,
                predict::predict::<$precision, $rates> => PredictArgs
            ),
            $($algorithm: &[$(Variant {
                per_thread: $k,
                kernel: kernel!(
                    [<gravity_ $name _ $algorithm _ $k>],
                    max_threads = 256,
                    $algorithm::$algorithm::<$precision, $rates, $k, $steps> => ForceArgs
                    $(, max_registers = $registers)?
                ),
            }),*]),*
        })
    };
}

/// Every scheme, by order from 2, then single, double-single and double.
pub static SCHEMES: [[Scheme; 3]; 4] = [
    [
        scheme!("2_single", Single, 0, one_sided: [(4, 8), (1, 8)], mutual: [(6, 8, 96), (10, 4, 168)]),
        scheme!("2_double_single", DoubleSingle, 0, one_sided: [(4, 8, 96), (1, 8)], mutual: [(6, 8), (8, 4)]),
        scheme!("2_double", Double, 0, one_sided: [(2, 8), (1, 8)], mutual: [(4, 8), (3, 8, 96)]),
    ],
    [
        scheme!("4_single", Single, 1, one_sided: [(2, 8), (1, 8)], mutual: [(4, 4), (8, 4, 168)]),
        scheme!("4_double_single", DoubleSingle, 1, one_sided: [(3, 8), (1, 8)], mutual: [(4, 4, 168), (5, 8, 168)]),
        scheme!("4_double", Double, 1, one_sided: [(2, 4, 96), (1, 8)], mutual: [(4, 2), (3, 2, 168)]),
    ],
    [
        scheme!("6_single", Single, 2, one_sided: [(2, 4), (1, 4)], mutual: [(4, 2, 168)]),
        scheme!("6_double_single", DoubleSingle, 2, one_sided: [(3, 4), (1, 4)], mutual: [(4, 4, 168)]),
        scheme!("6_double", Double, 2, one_sided: [(2, 2), (1, 2, 80)], mutual: [(3, 4), (2, 4, 168)]),
    ],
    [
        scheme!("8_single", Single, 3, one_sided: [(2, 4), (1, 2)], mutual: [(3, 2, 168)]),
        scheme!("8_double_single", DoubleSingle, 3, one_sided: [(2, 4), (1, 2)], mutual: [(4, 2)]),
        scheme!("8_double", Double, 3, one_sided: [(2, 2), (1, 2)], mutual: [(2, 4)]),
    ],
];
