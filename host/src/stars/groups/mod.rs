//! Binaries, hierarchies and close encounters.

mod events;

pub use events::{Event, EventKind};
