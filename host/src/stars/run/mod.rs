//! The run of a star cluster around its integrator: what is measured, what is checked, and what is written.

mod account;
mod diagnostics;
mod driver;
mod energy;
mod files;
mod hopeless;
mod merge;
mod neighbours;
mod options;
mod pairs;
mod precision;
mod recorder;
mod sections;
mod start;
mod structure;

pub use account::EnergyAccount;
pub use diagnostics::{History, history};
pub use driver::{Run, Summary};
pub use energy::potentials;
pub use files::{DIAGNOSTICS, FINAL, PLOT, SnapshotFormat, is_output};
pub use options::Options;
pub use precision::DEFAULT_PRECISION;
pub use start::Start;
pub use structure::MASS_PERCENTS;
