//! The memory probe: chains of dependent loads, and kernels that lay, follow and time them.

mod chain;
pub mod constant;
pub mod laps;
pub mod link;
pub mod shared;
pub mod stream;
pub mod trace;

pub use chain::Chain;

/// The largest block of every kernel here.
pub const THREADS: u32 = 1024;
