//! GPU particle simulation in pure Rust. Without an NVIDIA driver it runs on the CPU.
//!
//! ```
//! use mote::gravity::{Gravity, Settings};
//! use mote::{Device, DeviceChoice, Particles};
//!
//! let device = Device::open(DeviceChoice::Auto)?;
//! let stars = Particles::plummer(1000, 1);
//! let fields = Gravity::of_particles(&device, Settings::default(), &stars)?.fields()?;
//! assert!((stars.potential_energy(&fields.potential) + 0.5).abs() < 0.05);
//! # Ok::<(), mote::Error>(())
//! ```
//!
//! The library prints nothing. Warnings go to the [`log`] facade.

#[doc(hidden)]
pub mod cli;
pub mod device;
mod error;
pub mod formats;
mod intervals;
mod molecules;
pub mod nonbonded;
#[doc(hidden)]
pub mod parallel;
mod particles;
pub mod probe;
pub mod random;
mod run;
mod stars;
pub mod tune;

pub use device::{Device, DeviceChoice};
pub use error::{Error, Result};
pub use particles::{MAX_BODIES, Particles};
pub use stars::{gravity, hermite as nbody};
// For the bindings and the tests.
#[doc(hidden)]
pub use {
    molecules::forces::{listed, pme},
    stars::run::EnergyAccount,
    stars::{external, follower, grape, groups, init},
};

/// A cluster that a program steers, for the bindings and the tests.
#[doc(hidden)]
pub mod steering {
    pub use crate::stars::run::{
        Binary, Cell, EnergyErrors, Event, EventKind, Physics, SavedRun, Stars, SteeredRun,
    };
}

/// The molecular engine, for the bindings and the tests.
#[doc(hidden)]
pub mod md {
    pub use crate::molecules::dynamics::*;
    pub use crate::molecules::ensemble::{fit_together, side_by_side};
    pub use crate::molecules::forces::{DispersionCorrection, Potentials, external, term};
    pub use crate::molecules::mdrun::SteeredRun;
    pub use crate::molecules::run_input::evaluate;
    pub use crate::molecules::system::MolecularSystem;
}

/// The manual's Rust.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library/tutorial.md")]
#[doc = include_str!("../../docs/library/probe.md")]
#[doc = include_str!("../../docs/library/random.md")]
#[doc = include_str!("../../docs/molecules/tpr.md")]
struct Manual;
