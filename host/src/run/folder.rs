//! A run's output folder. One run has it at a time, and touches only the files that are its own.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::checkpoint::{self, Checkpoint};
use super::lock::Lock;
use super::{Identity, fault};
use crate::Result;
use crate::error::cannot_be;
use crate::formats::{OutputFile, follow_links, intended_name, is_stream};

const CHECKPOINT: &str = "checkpoint.bin";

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
    lock: Lock,
}

impl Folder {
    /// Makes or opens a folder, and changes no run in it. `is_output` knows the names that the run may write.
    pub fn claim(
        path: &Path,
        inputs: &[PathBuf],
        earlier: Earlier,
        is_output: fn(&str) -> bool,
    ) -> Result<Self> {
        let without_slash = path.components().as_path();
        fs::create_dir_all(follow_links(without_slash)).map_err(cannot_be("made a folder", path))?;
        let lock = Lock::take(path)?;
        let resumes = earlier == Earlier::Resume && path.join(CHECKPOINT).is_file();
        let folder = Self { path: path.into(), is_output, resumes, lock };

        let (found, prepared): (Vec<_>, Vec<_>) =
            folder.names(|name| folder.owns(name))?.into_iter().partition(|name| folder.file(name).is_file());
        prepared.iter().try_for_each(|name| check_prepared(&folder.file(name)))?;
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
        if found.is_empty() || earlier == Earlier::Replace || resumes {
            return Ok(folder);
        }
        let reason = match folder.file(CHECKPOINT).is_file() {
            true => {
                "it holds an earlier run: add --resume to go on with that, or --force to replace it".into()
            }
            false => format!(
                "it holds {} but no checkpoint to resume: choose another folder, or use --force, which removes them",
                listing(&found)
            ),
        };
        Err(fault(path, reason))
    }

    /// Fails if the folder is no longer the one that was claimed, since another run may have its name by now.
    pub fn check(&self) -> Result<()> {
        self.lock.check()
    }

    /// Opens an output that is to appear whole.
    pub fn create(&self, name: &str) -> Result<OutputFile> {
        let output = OutputFile::open(&self.file(name));
        // Once it is open, it can only take its name in the folder that it was opened in.
        self.check()?;
        output
    }

    /// A path to read or to report. Outputs are opened by [`create`](Self::create).
    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The run that is being resumed, if one is.
    pub fn resumed_run(&self) -> Result<Option<Identity>> {
        self.resumes.then(|| Checkpoint::identity_at(&self.file(CHECKPOINT))).transpose()
    }

    /// The checkpoint to go on from, if one was asked for and is there.
    pub fn checkpoint(&self, identity: &Identity) -> Result<Option<Checkpoint>> {
        self.resumes.then(|| Checkpoint::read(&self.file(CHECKPOINT), identity)).transpose()
    }

    pub fn save(
        &self,
        identity: &Identity,
        progress: &impl Serialize,
        arrays: &[(&str, &[u8])],
    ) -> Result<()> {
        checkpoint::write(self.create(CHECKPOINT)?, identity, progress, arrays)
    }

    /// Gives the folder to a new run, with a checkpoint that has no arrays.
    pub fn begin(&self, identity: &Identity, progress: &impl Serialize) -> Result<()> {
        // On a full disk, what a killed run left half written may be the room that is needed.
        self.remove(|name| self.is_partial(name))?;
        self.save(identity, progress, &[])?;
        self.remove(self.is_output)
    }

    /// Removes the run's other outputs, and whatever a killed run left half written.
    pub fn keep_only(&self, keep: impl Fn(&str) -> bool) -> Result<()> {
        let is_stale = |name: &str| (self.is_output)(name) && !keep(name);
        self.remove(|name| is_stale(name) || self.is_partial(name))?;
        for link in self.names(is_stale)?.iter().map(|name| self.file(name)).filter(|path| path.is_file()) {
            log::warn!("{} is a link, so its old contents stay until this run writes it", link.display());
        }
        Ok(())
    }

    /// Removes files by their names. Links and pipes stay, since a run makes none.
    pub fn remove(&self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        self.check()?;
        for path in self.names(wanted)?.iter().map(|name| self.file(name)) {
            if path.is_file() && !path.is_symlink() {
                self.check()?;
                fs::remove_file(&path).map_err(cannot_be("removed", &path))?;
            }
        }
        Ok(())
    }

    fn is_partial(&self, name: &str) -> bool {
        intended_name(name).is_some_and(|intended| self.owns(intended))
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

/// Checks what a user has put in an output's place, such as a pipe or a link to a file that is yet to be made.
fn check_prepared(path: &Path) -> Result<()> {
    if is_stream(path) && path.extension().is_some_and(|extension| extension == "csv") {
        return Err(fault(
            path,
            "a run reads its tables back, so this must be a plain file or a link to one",
        ));
    }
    OutputFile::check(path)
}

fn listing(names: &[String]) -> String {
    const MOST_NAMES: usize = 8;
    match names.split_at_checked(MOST_NAMES) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
