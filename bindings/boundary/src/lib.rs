//! What the GRAPE-style C libraries share: global state, reading a client's memory, and stopping on an error.

mod memory;
mod session;
pub mod sixth_order;

pub use memory::{Vector, array, count, output, required};
pub use session::{Interface, guarded, notify, wanted_gpus};
