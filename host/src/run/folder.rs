//! A run's output folder. One run has it at a time, and touches only the files that are its own.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::checkpoint::{self, Checkpoint};
use super::{Identity, cannot_be, fault};
use crate::Result;

const CHECKPOINT: &str = "checkpoint.bin";

/// It is never removed: a run that had opened it would then lock a file that no other can see.
const LOCK: &str = ".mote.lock";

/// What to do if the folder holds an earlier run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Earlier {
    Refuse,
    Resume,
    Replace,
}

pub struct Folder {
    path: PathBuf,
    is_output: fn(&str) -> bool,
    resumes: bool,
    /// The system lets go of it however the process ends.
    _lock: File,
}

impl Folder {
    /// Makes or opens a folder, and changes no run in it. `is_output` knows the names that the run may write.
    pub fn claim(
        path: &Path,
        inputs: &[PathBuf],
        earlier: Earlier,
        is_output: fn(&str) -> bool,
    ) -> Result<Self> {
        fs::create_dir_all(path).map_err(cannot_be("made a folder", path))?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK));
        let lock = lock.map_err(cannot_be("written to", path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                fault(path, "another run is using this folder: stop it, or choose another")
            }
            TryLockError::Error(error) => cannot_be("locked", path)(error),
        })?;
        let resumes = earlier == Earlier::Resume && path.join(CHECKPOINT).exists();
        let folder = Self { path: path.into(), is_output, resumes, _lock: lock };

        let found = folder.names(|name| folder.owns(name))?;
        let outputs: Vec<PathBuf> =
            found.iter().filter_map(|name| folder.file(name).canonicalize().ok()).collect();
        if let Some(input) =
            inputs.iter().find(|input| input.canonicalize().is_ok_and(|real| outputs.contains(&real)))
        {
            return Err(fault(
                input,
                "this input is a file that the run would replace: choose another folder",
            ));
        }
        let Some(name) = found.first().filter(|_| earlier != Earlier::Replace && !resumes) else {
            return Ok(folder);
        };
        let reason = match folder.file(CHECKPOINT).exists() {
            true => {
                "it holds an earlier run: add --resume to go on with that, or --force to replace it".into()
            }
            false => {
                format!("it holds {name} but no checkpoint to resume: choose another folder, or use --force")
            }
        };
        Err(fault(path, reason))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The value of `flag` in the run that is being resumed, if one is and had it.
    pub fn resumed_option(&self, flag: &str) -> Result<Option<String>> {
        let identity = self.resumes.then(|| Checkpoint::identity_at(&self.file(CHECKPOINT))).transpose()?;
        Ok(identity.and_then(|identity| identity.option(flag)))
    }

    /// The checkpoint to go on from, if one was asked for and is there.
    pub fn checkpoint(&self, identity: &Identity) -> Result<Option<Checkpoint>> {
        self.resumes.then(|| Checkpoint::read(&self.file(CHECKPOINT), identity)).transpose()
    }

    pub fn save(&self, identity: &Identity, progress: &impl Serialize, arrays: &[&[u8]]) -> Result<()> {
        checkpoint::write(&self.file(CHECKPOINT), identity, progress, arrays)
    }

    /// Gives the folder to a new run, with a checkpoint that has no arrays.
    pub fn begin(&self, identity: &Identity, progress: &impl Serialize) -> Result<()> {
        // On a full disk, what a killed run left half written may be the room that is needed.
        self.keep_only(|_| true)?;
        self.save(identity, progress, &[])?;
        self.keep_only(|_| false)
    }

    /// Removes the run's other outputs, and whatever a killed run left half written.
    pub fn keep_only(&self, keep: impl Fn(&str) -> bool) -> Result<()> {
        let is_stale = |name: &str| match unfinished_name(name) {
            Some(meant) => self.owns(meant),
            None => (self.is_output)(name) && !keep(name),
        };
        let mut paths = self.names(is_stale)?.into_iter().map(|name| self.file(&name));
        paths.try_for_each(|path| fs::remove_file(&path).map_err(cannot_be("removed", &path)))
    }

    fn owns(&self, name: &str) -> bool {
        name == CHECKPOINT || (self.is_output)(name)
    }

    fn names(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.path).map_err(cannot_be("listed", &self.path))? {
            let name = entry.map_err(cannot_be("listed", &self.path))?.file_name();
            names.extend(name.into_string().ok().filter(|name| wanted(name)));
        }
        names.sort();
        Ok(names)
    }
}

/// `NAME`, from the `.NAME.a1B2c3` under which a file is written until it is whole.
fn unfinished_name(name: &str) -> Option<&str> {
    let (meant, suffix) = name.strip_prefix('.')?.rsplit_once('.')?;
    (suffix.len() == 6 && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(meant)
}
