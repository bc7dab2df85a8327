//! An output that grows record by record, and can be cut back to where a checkpoint left it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::{cannot_be, fault};
use crate::Result;

/// The start of a journal, as a checkpoint remembers it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    bytes: u64,
    checksum: u32,
}

impl Mark {
    fn after(self, record: &[u8]) -> Self {
        let mut checksum = Hasher::new_with_initial(self.checksum);
        checksum.update(record);
        Self { bytes: self.bytes + record.len() as u64, checksum: checksum.finalize() }
    }

    /// Checks, without changing it, that a file still starts so. If it is gone, it is to start afresh.
    pub fn found_in(self, path: &Path) -> Result<Self> {
        let mut found = Self::default();
        if self == found {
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
}

impl Journal {
    /// Opens a file and drops what follows the mark. An empty one gets the header.
    pub fn open(path: PathBuf, end: Mark, header: &[u8]) -> Result<Self> {
        let file = File::options().append(true).create(true).open(&path);
        let file = file.and_then(|file| file.set_len(end.bytes).map(|()| file));
        let mut journal = Self { file: file.map_err(cannot_be("written", &path))?, path, end };
        if end.bytes == 0 {
            journal.append(header)?;
        }
        Ok(journal)
    }

    /// Adds a record, whole or not at all.
    pub fn append(&mut self, record: &[u8]) -> Result<()> {
        if let Err(error) = self.file.write_all(record) {
            // Should this fail too, resuming cuts the file back.
            self.file.set_len(self.end.bytes).ok();
            return Err(cannot_be("written", &self.path)(error));
        }
        self.end = self.end.after(record);
        Ok(())
    }

    /// Waits until all records are on the disk, so that a checkpoint may count them.
    pub fn mark(&self) -> Result<Mark> {
        self.file.sync_data().map_err(cannot_be("written", &self.path))?;
        Ok(self.end)
    }
}
