//! A molecular run with the files and the conventions of `gmx mdrun`. `docs/molecules/mdrun.md` describes them.

mod appending;
mod averages;
mod bias;
mod columns;
mod driver;
mod files;
mod handover;
mod log_text;
mod names;
mod replicas;
mod rerun;
mod restart;
mod samples;
mod steered;
mod writer;

pub use driver::Run;
pub use names::{Appending, Names, Options, USUAL_BACKUPS};
pub use replicas::Replicas;
pub use rerun::rerun;
pub use steered::SteeredRun;
