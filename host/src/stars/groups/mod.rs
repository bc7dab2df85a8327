//! Binaries, hierarchies and close encounters, followed by algorithmic regularisation.
//!
//! A `Subsystem` is a few stars about their centre of mass, and a `Stepper` advances one. A small system is a single
//! one, `FewBody`. A cluster has many, `Groups`, whose centres of mass are bodies of the block scheme.

mod binaries;
mod cluster;
mod collisions;
mod demands;
mod distant_tide;
mod events;
mod extrapolation;
mod few_body;
mod group;
mod kepler;
mod leapfrog;
mod membership;
mod newcomer;
mod overlaps;
mod parts;
mod perturbers;
mod regroup;
mod review;
mod saved;
mod stars;
mod start;
mod stepper;
mod subsystem;

pub(crate) use cluster::Groups;
pub use events::{Event, EventKind};
pub(crate) use few_body::FewBody;
pub(crate) use membership::Scales;
pub use stars::Snapshot;
pub(crate) use stars::Stars;
