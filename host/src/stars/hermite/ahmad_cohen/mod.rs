//! The neighbour scheme of Ahmad and Cohen on a GPU or the emulator.

mod engine;
mod in_field;
mod inheritance;
mod listed;
mod lists;
mod packing;
mod schedule;
mod start;
mod tree;

pub use engine::AhmadCohen;
pub use listed::Listed;
pub use schedule::{Statistics, is_in};
pub use start::{first_state, is_chosen, potentials_precision};
