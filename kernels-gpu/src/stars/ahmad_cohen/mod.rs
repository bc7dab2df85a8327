//! Block steps of order 4 by the neighbour scheme of Ahmad and Cohen (Makino & Aarseth 1992, PASJ 44, 141).
//!
//! A body's *irregular* field is that of its neighbours, summed in `f64` at each of its steps. Its *regular* field is
//! that of all others. The [tree](super::tree) sums it at the regular steps, which all bodies take together, and between
//! those it is extrapolated. A block step is two launches, which take all that changes from device memory.

mod conclude;
mod fall;
mod irregular;
pub mod layout;
mod near;
mod regular;
mod select;
mod team;

use super::hermite::layout::THREADS;
use crate::kernel;
use crate::simt::Kernel;
pub use fall::FallArgs;
pub use irregular::ExternalArgs;
use layout::StepArgs;
pub use regular::RegularArgs;
pub use select::{CLOSE_THREADS, CloseArgs, LEVELS_A_THREAD, OpenArgs};

/// Starts a batch of block steps.
pub const OPEN: Kernel<OpenArgs> = kernel!(neighbours_open, max_threads = THREADS, select::open => OpenArgs);

/// Stores the bodies of the last block step, and lists those that are due next.
pub const SELECT: Kernel<StepArgs> =
    kernel!(neighbours_select, max_threads = THREADS, select::select => StepArgs).starting_early();

/// Does what [`SELECT`] does, and brings the host's copy up to date.
pub const SELECT_FOR_HOST: Kernel<CloseArgs> =
    kernel!(neighbours_select_for_host, max_threads = THREADS, select::select_for_host => CloseArgs)
        .starting_early();

/// Stores the bodies of a batch's last block step.
pub const CLOSE: Kernel<CloseArgs> =
    kernel!(neighbours_close, max_threads = THREADS, select::close => CloseArgs).starting_early();

/// Adds the external field at the active bodies to their rows of `extra`.
pub const EXTERNAL: Kernel<ExternalArgs> =
    kernel!(neighbours_external, max_threads = THREADS, irregular::external => ExternalArgs).starting_early();

/// Notes in each new regular field how the external one makes the body fall.
pub const FALL: Kernel<FallArgs> = kernel!(neighbours_fall, max_threads = THREADS, fall::fall => FallArgs);

/// Takes the active bodies' steps.
pub const IRREGULAR: Kernel<StepArgs> = kernel!(neighbours_irregular, max_threads = THREADS, irregular::irregular::<false> => StepArgs, max_registers = 128).starting_early();

/// Does what [`IRREGULAR`] does, in an external field.
pub const IRREGULAR_IN_FIELD: Kernel<StepArgs> = kernel!(neighbours_irregular_in_field, max_threads = THREADS, irregular::irregular::<true> => StepArgs, max_registers = 128).starting_early();

/// Takes every body's step, and corrects it for what the extrapolation has missed.
pub const REGULAR: Kernel<RegularArgs> =
    kernel!(neighbours_regular, max_threads = THREADS, regular::regular::<false> => RegularArgs);

/// Does what [`REGULAR`] does, in an external field.
pub const REGULAR_IN_FIELD: Kernel<RegularArgs> =
    kernel!(neighbours_regular_in_field, max_threads = THREADS, regular::regular::<true> => RegularArgs);

/// Gives every body its first field and step.
pub const FIRST: Kernel<RegularArgs> =
    kernel!(neighbours_first, max_threads = THREADS, regular::first => RegularArgs);
