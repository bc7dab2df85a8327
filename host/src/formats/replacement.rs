//! A file that is written under a temporary name, and takes its place once it is whole.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, mem};

use super::target::folder_of;

/// The end of a temporary name. Unlike a few random letters, it tells mote's files from a user's.
const SUFFIX: &str = ".mote-partial";

/// So much of a file's name goes into its temporary one, which must stay within 255 bytes.
const NAME_BYTES: usize = 200;

/// The temporary files that this process is writing.
static PARTIAL_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn partial_files() -> MutexGuard<'static, Vec<PathBuf>> {
    PARTIAL_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it before [`commit`](Self::commit) removes the temporary file.
pub struct Replacement {
    temporary: PathBuf,
    target: PathBuf,
}

impl Replacement {
    /// The new file has the mode of the one at `target`, and its owners as far as that is allowed.
    pub fn begin(target: PathBuf) -> io::Result<(Self, File)> {
        let name = target.file_name().ok_or(io::ErrorKind::InvalidFilename)?.to_string_lossy();
        let name = &name[..name.floor_char_boundary(NAME_BYTES)];
        let unique = RandomState::new().hash_one(name);
        let temporary = target.with_file_name(format!(".{name}.{unique:016x}{SUFFIX}"));

        let mut partial = partial_files();
        let file = File::create_new(&temporary)?;
        partial.push(temporary.clone());
        drop(partial);

        let replacement = Self { temporary, target };
        if let Ok(old) = fs::metadata(&replacement.target) {
            fchown(&file, None, Some(old.gid())).ok();
            fchown(&file, Some(old.uid()), None).ok();
            file.set_permissions(old.permissions())?;
        }
        Ok((replacement, file))
    }

    /// Returns once the file is on the disk under its own name.
    pub fn commit(self, file: &File) -> io::Result<()> {
        file.sync_all()?;
        fs::rename(&self.temporary, &self.target)?;
        File::open(folder_of(&self.target))?.sync_all()
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        fs::remove_file(&self.temporary).ok();
        partial_files().retain(|path| *path != self.temporary);
    }
}

/// For a process that is about to end: removes its temporary files, and blocks every thread that would make another.
pub fn abandon_partial_files() {
    let partial = partial_files();
    for path in partial.iter() {
        fs::remove_file(path).ok();
    }
    mem::forget(partial);
}

/// If `name` is that of a temporary file, the name that it was to take.
pub fn intended_name(name: &str) -> Option<&str> {
    let (intended, _unique) = name.strip_prefix('.')?.strip_suffix(SUFFIX)?.rsplit_once('.')?;
    Some(intended)
}
