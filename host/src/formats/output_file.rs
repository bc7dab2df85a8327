//! Writes an output where its path leads. A plain file appears whole or not at all, and nothing else is replaced.

use std::fs::File;
use std::io::{self, BufWriter};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::replacement::Replacement;
use super::target::Target;
use crate::Result;
use crate::error::cannot_be;

static HAS_TAKEN_STANDARD_OUTPUT: AtomicBool = AtomicBool::new(false);

pub struct OutputFile {
    path: PathBuf,
    file: File,
    /// A pipe or a device has none.
    replacement: Option<Replacement>,
}

impl OutputFile {
    /// A file that is there stays as it is until [`write`](Self::write) succeeds. A pipe waits for its reader.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut replacement = None;
            let file = match Target::of(path)? {
                Target::File(target) => {
                    let (begun, file) = Replacement::begin(target)?;
                    replacement = Some(begun);
                    file
                }
                // A copy of the descriptor shares its offset, so what the shell has written there stays.
                Target::StandardOutput => {
                    HAS_TAKEN_STANDARD_OUTPUT.store(true, Relaxed);
                    io::stdout().as_fd().try_clone_to_owned()?.into()
                }
                Target::StandardError => io::stderr().as_fd().try_clone_to_owned()?.into(),
                Target::Stream => File::options().append(true).open(path)?,
            };
            Ok(Self { path: path.into(), file, replacement })
        };
        open().map_err(cannot_be("written", path))
    }

    /// Fails now if the output could not be opened later. It opens no pipe, whose reader would take that for the end.
    pub fn check(path: &Path) -> Result<()> {
        if let Target::File(target) = Target::of(path).map_err(cannot_be("written", path))? {
            Replacement::begin(target).map_err(cannot_be("written", path))?;
        }
        Ok(())
    }

    /// Whether an output of this process has gone to `/dev/stdout`.
    pub fn has_taken_standard_output() -> bool {
        HAS_TAKEN_STANDARD_OUTPUT.load(Relaxed)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
        let mut file = BufWriter::new(self.file);
        let written = write(&mut file).and_then(|()| {
            let file = file.into_inner()?;
            self.replacement.map_or(Ok(()), |replacement| replacement.commit(&file))
        });
        written.map_err(cannot_be("written", &self.path))
    }
}

/// Makes a file of what `write` writes, unless that fails.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    OutputFile::open(path)?.write(write)
}
