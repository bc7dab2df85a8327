//! The memory probe: it maps a device's caches by timing chains of dependent loads. It knows no card by name.
//!
//! [`map`] finds the levels, and [`trace`] times each access of one chase. `docs/library/probe.md` gives the method.
//!
//! ```
//! use mote::probe::{self, Chase, Limits};
//! use mote::{Device, DeviceChoice};
//!
//! let device = Device::open(DeviceChoice::Emulator)?;
//! for level in probe::map(&device, Limits::default(), |_fraction_done| {})?.levels {
//!     println!("{}: {:?} cycles", level.name, level.latency_cycles.map(|cycles| cycles.value));
//! }
//! let trace = probe::trace(&device, &Chase::new(4096, 128))?;
//! assert_eq!(trace.accesses[3].index, 3 * 128 / 4);
//! # Ok::<(), mote::Error>(())
//! ```

mod cpu;
mod estimate;
mod inference;
mod kernels;
mod map;
mod rig;
mod room;
mod trace;
mod types;

pub use estimate::Estimate;
pub use kernels_gpu::simt::timing::CacheOperator;
pub use map::{Limits, map};
pub use trace::{Access, Chase, Trace, trace};
pub use types::{Banks, Curve, Level, LevelKind, MemoryMap, Tlb};

/// For the tour, and for tests that put simulated caches in a device's place. It is not part of the API.
#[doc(hidden)]
pub mod inside {
    pub use kernels_gpu::probe::Chain;

    pub use super::inference::{Hierarchy, Processor, banks_of, infer};
    pub use super::rig::{Memory, Path, open_rig};
}
