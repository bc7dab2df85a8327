//! An output that grows record by record, and can be cut back to where a checkpoint left it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::fault;
use super::lock::leads_to;
use crate::Result;
use crate::error::cannot_be;
use crate::formats::is_stream;

/// The start of a journal, as a checkpoint remembers it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    bytes: u64,
    checksum: u32,
}

impl Mark {
    /// For a file that has been checked in some other way.
    pub fn unchecked(bytes: u64) -> Self {
        Self { bytes, checksum: 0 }
    }

    pub fn bytes(self) -> u64 {
        self.bytes
    }

    fn after(self, record: &[u8]) -> Self {
        let mut checksum = Hasher::new_with_initial(self.checksum);
        checksum.update(record);
        Self { bytes: self.bytes + record.len() as u64, checksum: checksum.finalize() }
    }

    /// Checks, without changing it, that a file still starts so. If it is gone, or is a pipe, it is to start afresh.
    pub fn found_in(self, path: &Path) -> Result<Self> {
        let mut found = Self::default();
        if self == found || is_stream(path) {
            return Ok(found);
        }
        if !path.exists() {
            log::warn!("{} is gone: a new one starts at the checkpoint", path.display());
            return Ok(found);
        }
        let mut file = BufReader::new(File::open(path).map_err(cannot_be("read", path))?.take(self.bytes));
        while let bytes @ [_, ..] = file.fill_buf().map_err(cannot_be("read", path))? {
            let length = bytes.len();
            found = found.after(bytes);
            file.consume(length);
        }
        match found == self {
            true => Ok(found),
            false => Err(fault(
                path,
                "it has changed since the checkpoint: restore it, or move it away to start a new one",
            )),
        }
    }
}

pub struct Journal {
    path: PathBuf,
    file: File,
    end: Mark,
    /// A pipe or a device, which can be neither cut nor checked.
    is_stream: bool,
}

impl Journal {
    /// Opens a file and drops what follows the mark. An empty one gets the header.
    pub fn open(path: PathBuf, end: Mark, header: &[u8]) -> Result<Self> {
        let file =
            File::options().append(true).create(true).open(&path).map_err(cannot_be("written", &path))?;
        let mut journal = Self { is_stream: is_stream(&path), path, file, end };
        journal.cut_back().map_err(cannot_be("written", &journal.path))?;
        if end.bytes == 0 {
            journal.append(header)?;
        }
        Ok(journal)
    }

    /// Adds a record, whole or not at all.
    pub fn append(&mut self, record: &[u8]) -> Result<()> {
        if let Err(error) = self.file.write_all(record) {
            // Should this fail too, resuming cuts the file back.
            self.cut_back().ok();
            return Err(cannot_be("written", &self.path)(error));
        }
        self.end = self.end.after(record);
        Ok(())
    }

    /// Waits until all records are on the disk, so that a checkpoint may count them.
    pub fn mark(&self) -> Result<Mark> {
        if self.is_stream {
            return Ok(self.end);
        }
        self.file.sync_data().map_err(cannot_be("written", &self.path))?;
        let length = self.file.metadata().map_err(cannot_be("read", &self.path))?.len();
        // This also finds a second run on another node, where locks hold only within a node.
        if length != self.end.bytes || !leads_to(&self.path, &self.file) {
            return Err(fault(
                &self.path,
                "something else has removed or changed it, so the run has stopped: see that no other run is using \
                 the folder, and go on from the last checkpoint",
            ));
        }
        Ok(self.end)
    }

    fn cut_back(&self) -> io::Result<()> {
        if self.is_stream { Ok(()) } else { self.file.set_len(self.end.bytes) }
    }
}
