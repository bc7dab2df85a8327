//! Free energy: everything that depends on lambda.
//!
//! The ordinary terms see perturbed atoms without charge or Lennard-Jones terms, and no perturbed interactions. Those are
//! left to `pairs`, `listed` and `mesh`. `soft_core` is the physics of a pair.

mod dual;
pub mod lambdas;
pub mod listed;
pub mod mesh;
pub mod pairs;
pub mod search;
pub mod soft_core;

/// The largest block of every kernel here but the search.
pub const THREADS: u32 = 128;
