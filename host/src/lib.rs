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
mod cluster;
pub mod device;
mod error;
#[doc(hidden)]
pub mod follower;
pub mod formats;
#[doc(hidden)]
pub mod grape;
pub mod gravity;
mod init;
#[doc(hidden)]
pub mod listed;
#[doc(hidden)]
pub mod md;
#[doc(hidden)]
pub mod mesh;
pub mod nbody;
pub mod nonbonded;
mod particles;
pub mod probe;
pub mod random;
#[doc(hidden)]
pub mod ranks;
mod run;
mod trajectory;
pub mod tune;

#[doc(hidden)]
pub use cluster::EnergyAccount;
pub use device::{Device, DeviceChoice};
pub use error::{Error, Result};
pub use particles::{MAX_BODIES, Particles};

/// The manual's Rust.
#[cfg(doctest)]
#[doc = include_str!("../../docs/probe.md")]
#[doc = include_str!("../../docs/random.md")]
#[doc = include_str!("../../docs/tpr.md")]
struct Manual;
