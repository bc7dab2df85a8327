//! A molecular run with the files and the conventions of `gmx mdrun`. `docs/molecules/mdrun.md` describes them.

mod appending;
mod averages;
mod columns;
mod driver;
mod files;
mod handover;
mod log_text;
mod names;
mod rerun;
mod restart;
mod samples;

pub use driver::Run;
pub use names::{Appending, Names, Options};
pub use rerun::rerun;
