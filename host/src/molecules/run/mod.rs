//! A molecular run around its engine: what is written when, and how the run is saved and taken up again.

mod driver;
mod files;
mod history;
mod identity;
mod table;
mod timetable;
mod writer;

pub use driver::{Run, Summary, check};
pub use files::{FINAL_GRO, PLOT, is_output};
pub use history::{Bin, Curve};
