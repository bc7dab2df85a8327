//! The terms of a free-energy run. `docs/molecules/free-energy.md` describes them.

mod listed;
mod mesh;
mod pairs;
mod path;
mod report;
mod uniform;

pub(super) use listed::TERM as LISTED_TERM;
pub(super) use mesh::{CHANGE_TERM, MEAN_TERM, charges_of};
pub(super) use pairs::TERM as PAIRS_TERM;
pub use path::PathBuffers;
pub use report::FreeEnergyReport;
pub(super) use uniform::TERM as UNIFORM_TERM;
