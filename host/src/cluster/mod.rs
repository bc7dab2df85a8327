//! The run of a star cluster around its integrator: what is measured, what is checked, and what is written.

mod account;
mod diagnostics;
mod energy;
mod files;
mod hopeless;
mod merge;
mod neighbours;
mod options;
mod pairs;
mod precision;
mod recorder;
mod run;
mod start;
mod structure;
mod vector;

pub use account::EnergyAccount;
pub use diagnostics::{History, history};
pub use energy::potentials;
pub use files::{DIAGNOSTICS, FINAL, PLOT, SnapshotFormat, is_output};
pub use options::Options;
pub use run::{Run, Summary};
pub use start::Start;
pub use structure::MASS_PERCENTS;
pub use vector::{minus, weighted_mean};
