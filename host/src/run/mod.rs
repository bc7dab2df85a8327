//! What every long simulation needs, whatever it simulates: a folder, checkpoints, signals, and the loop that drives it.
//!
//! A run survives being killed at any moment by keeping to this order:
//!
//! 1. Before any other output it writes a checkpoint that says only what the run is. So a folder's outputs
//!    always belong to its checkpoint.
//! 2. Outputs reach the disk before the checkpoint that counts them. A [`Journal`] grows row by row, and any
//!    other file appears whole.
//! 3. A resumed run first drops what its checkpoint does not count, and then writes that again.

mod background;
pub mod checkpoint;
mod device;
mod drive;
mod folder;
mod identity;
mod journal;
mod lock;
mod schedule;
mod supervisor;

use std::fmt::Display;
use std::path::Path;

pub use background::Background;
pub use device::{StoredKind, warn_of_another_device};
pub use drive::{Event, LongRun, drive};
pub use folder::{Earlier, Folder};
pub use identity::Identity;
pub use journal::{Journal, Mark};
pub use schedule::{Schedule, tidy};
pub use supervisor::{Due, Stop, Supervisor};

use crate::Error;

fn fault(path: &Path, reason: impl Display) -> Error {
    Error::File { path: path.into(), reason: reason.to_string() }
}
