//! The lock that gives a folder to one run.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::fault;
use crate::Result;
use crate::error::cannot_be;

/// It is never removed: a run that had opened it would then lock a file that no other can see.
const NAME: &str = ".mote.lock";

pub struct Lock {
    folder: PathBuf,
    /// The system lets go of it however the process ends.
    file: File,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Self> {
        let file = File::options().append(true).create(true).open(folder.join(NAME));
        let file = file.map_err(cannot_be("written to", folder))?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                fault(folder, "another run is using this folder: stop it, or choose another")
            }
            TryLockError::Error(error) => {
                fault(folder, format!("cannot be locked: {error}: choose a file system with locks"))
            }
        })?;
        Ok(Self { folder: folder.into(), file })
    }

    /// Fails unless the path still leads to the folder that was locked.
    pub fn check(&self) -> Result<()> {
        if leads_to(&self.folder.join(NAME), &self.file) {
            return Ok(());
        }
        let reason = format!(
            "this folder, or its {NAME}, was removed, moved or replaced, so the run has stopped: if its files \
             are still somewhere, go on there with --resume"
        );
        Err(fault(&self.folder, reason))
    }
}

/// Whether `path` names the open `file`. While that is open, no other file can get its inode.
pub fn leads_to(path: &Path, file: &File) -> bool {
    let inode = |found: fs::Metadata| (found.dev(), found.ino());
    matches!((fs::metadata(path).map(inode), file.metadata().map(inode)), (Ok(named), Ok(open)) if named == open)
}
