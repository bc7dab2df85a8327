//! A molecular run around its engine: what is written when, and how the run is saved and taken up again.

pub mod dhdl;
mod driver;
mod files;
mod history;
mod identity;
pub mod pull_tables;
mod table;
mod timetable;
mod writer;

pub use driver::{Run, Summary, check};
pub use files::{Compression, FINAL_GRO, PLOT, encode_trr, final_positions, is_output};
pub use history::{Bin, Curve};
pub use identity::{identity, potential_checksum};
pub use timetable::{Outputs, Timetable};
pub use writer::queue_length;
