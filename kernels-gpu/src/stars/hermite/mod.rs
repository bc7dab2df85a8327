//! Orbits by block time steps. A step is three launches or more, which take all they need to know from device memory.

mod bins;
mod condense;
mod crowd;
pub mod discount;
pub mod encounters;
pub(super) mod extra;
pub(super) mod finish;
mod force;
pub mod layout;
pub(super) mod rows;
pub(super) mod scan;
pub mod schedule;
pub mod scheme;
pub(super) mod select;

use crate::kernel;
use crate::simt::Kernel;
use crate::stars::gravity::{Double, DoubleSingle, Single};
pub use condense::CondenseArgs;
pub use crowd::{CrowdArgs, tally};
pub use extra::{CORRECTION_LEN, CorrectArgs, Correction, ExternalArgs};
use layout::{StepArgs, THREADS};
pub use rows::RowsArgs;
pub use scan::ScanArgs;

/// The kernels that depend on the precision.
pub struct StepKernels {
    /// Predicts, and lists the active bodies.
    pub select: Kernel<StepArgs>,
    /// Sums the forces on them.
    pub force: Kernel<StepArgs>,
    /// In place of `select`, when many are active.
    pub line_up: Kernel<CrowdArgs>,
}

/// For an order: its sinks a thread, and how far its pair loop is unrolled.
macro_rules! order {
    ($order:literal, $rates:literal, $k:literal, $steps:literal) => {
        [
            order!($order, single, Single, $rates, $k, $steps),
            order!($order, double_single, DoubleSingle, $rates, $k, $steps),
            order!($order, double, Double, $rates, $k, $steps),
        ]
    };
    ($order:literal, $name:ident, $precision:ty, $rates:literal, $k:literal, $steps:literal) => {
        pastey::paste!(StepKernels {
            select: kernel!([<nbody_ $order _ $name _select>], max_threads = THREADS, select::select::<$precision, $rates> => StepArgs),
            force: kernel!(
                [<nbody_ $order _ $name _force>],
                max_threads = THREADS,
                force::force::<$precision, $rates, $k, $steps> => StepArgs,
                max_registers = 128
            ),
            line_up: kernel!([<nbody_ $order _ $name _line_up>], max_threads = THREADS, crowd::line_up::<$precision, $rates> => CrowdArgs),
        })
    };
}

/// By order from 2, then single, double-single and double.
pub static STEPS: [[StepKernels; 3]; 4] =
    [order!(2, 0, 2, 8), order!(4, 1, 2, 8), order!(6, 2, 1, 4), order!(8, 3, 1, 2)];

/// Corrects the active bodies. By order from 2.
pub static FINISH: [Kernel<StepArgs>; 4] = [
    kernel!(nbody_2_finish, max_threads = THREADS, finish::finish::<0, false> => StepArgs),
    kernel!(nbody_4_finish, max_threads = THREADS, finish::finish::<1, false> => StepArgs),
    kernel!(nbody_6_finish, max_threads = THREADS, finish::finish::<2, false> => StepArgs),
    kernel!(nbody_8_finish, max_threads = THREADS, finish::finish::<3, false> => StepArgs),
];

/// Corrects the active bodies in an external field. By order from 2.
pub static FINISH_IN_FIELD: [Kernel<StepArgs>; 4] = [
    kernel!(nbody_2_finish_in_field, max_threads = THREADS, finish::finish::<0, true> => StepArgs),
    kernel!(nbody_4_finish_in_field, max_threads = THREADS, finish::finish::<1, true> => StepArgs),
    kernel!(nbody_6_finish_in_field, max_threads = THREADS, finish::finish::<2, true> => StepArgs),
    kernel!(nbody_8_finish_in_field, max_threads = THREADS, finish::finish::<3, true> => StepArgs),
];

/// Adds up the slices of each active body's field, for ranks to exchange.
pub const CONDENSE: Kernel<CondenseArgs> =
    kernel!(nbody_condense, max_threads = THREADS, condense::condense => CondenseArgs);

/// Takes the sums of gravity's kernels to where `FINISH` reads them.
pub const HAND_OVER: Kernel<CrowdArgs> =
    kernel!(nbody_hand_over, max_threads = THREADS, crowd::hand_over => CrowdArgs);

/// Takes the host's corrections to where `FINISH` reads them.
pub const CORRECT: Kernel<CorrectArgs> =
    kernel!(nbody_correct, max_threads = THREADS, extra::correct => CorrectArgs);

/// Adds the external field there. By order from 2.
pub static EXTERNAL: [Kernel<ExternalArgs>; 4] = [
    kernel!(nbody_2_external, max_threads = THREADS, extra::external::<0> => ExternalArgs),
    kernel!(nbody_4_external, max_threads = THREADS, extra::external::<1> => ExternalArgs),
    kernel!(nbody_6_external, max_threads = THREADS, extra::external::<2> => ExternalArgs),
    kernel!(nbody_8_external, max_threads = THREADS, extra::external::<3> => ExternalArgs),
];

/// Packs what [`SCAN`] needs of the watched bodies.
pub const OUTLINE: Kernel<ScanArgs> =
    kernel!(nbody_outline, max_threads = THREADS, scan::outline => ScanArgs);

/// Compares the watched bodies with all others.
pub const SCAN: Kernel<ScanArgs> = kernel!(nbody_scan, max_threads = THREADS, scan::scan => ScanArgs);

/// Brings the host's copy of the bodies up to date.
pub const WRITE_ROWS: Kernel<RowsArgs> =
    kernel!(nbody_write_rows, max_threads = THREADS, rows::write_rows => RowsArgs);

/// Replaces the bodies by that copy.
pub const READ_ROWS: Kernel<RowsArgs> =
    kernel!(nbody_read_rows, max_threads = THREADS, rows::read_rows => RowsArgs);
