//! The checkpoint file: a JSON header and arrays of bytes, under one checksum. `docs/internals/checkpoints.md` has the layout.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Identity, cannot_be, fault};
use crate::formats::OutputFile;
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"MOTECKPT";
const VERSION: u32 = 1;

/// The sections before the arrays: the run's identity, and its progress.
const JSON_SECTIONS: usize = 2;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

pub fn write(
    output: OutputFile,
    identity: &Identity,
    progress: &impl Serialize,
    arrays: &[&[u8]],
) -> Result<()> {
    output.write(|file| {
        let mut checksum = crc32fast::Hasher::new();
        let mut put = |bytes: &[u8]| {
            checksum.update(bytes);
            file.write_all(bytes)
        };
        put(MAGIC)?;
        put(&VERSION.to_le_bytes())?;
        let json: [_; JSON_SECTIONS] = [serde_json::to_vec(identity)?, serde_json::to_vec(progress)?];
        for section in json.iter().map(Vec::as_slice).chain(arrays.iter().copied()) {
            put(&(section.len() as u64).to_le_bytes())?;
            put(section)?;
        }
        file.write_all(&checksum.finalize().to_le_bytes())
    })
}

/// A checkpoint that is whole, and is of the run that asked for it.
pub struct Checkpoint {
    path: PathBuf,
    bytes: Vec<u8>,
    sections: Vec<Range<usize>>,
}

impl Checkpoint {
    pub fn read(path: &Path, identity: &Identity) -> Result<Self> {
        let checkpoint = Self::of_any_run(path)?;
        match checkpoint.json::<Identity>(0)?.difference_from(identity) {
            Some(difference) => Err(fault(path, difference)),
            None => Ok(checkpoint),
        }
    }

    /// The run that the checkpoint at `path` is of.
    pub(super) fn identity_at(path: &Path) -> Result<Identity> {
        Self::of_any_run(path)?.json(0)
    }

    fn of_any_run(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(cannot_be("read", path))?;
        let version = bytes.strip_prefix(MAGIC).and_then(|rest| rest.first_chunk().copied());
        let version =
            u32::from_le_bytes(version.ok_or_else(|| damaged(path, "it does not start as one does"))?);
        let (covered, checksum) = bytes.split_last_chunk().expect("as long as its version");
        if crc32fast::hash(covered) != u32::from_le_bytes(*checksum) {
            return Err(damaged(path, "its checksum is wrong"));
        }
        if version != VERSION {
            let reason = format!(
                "it has version {version}, and this mote reads {VERSION}: use the mote that wrote it"
            );
            return Err(fault(path, reason));
        }
        let sections = sections_of(covered).ok_or_else(|| damaged(path, "its sections do not fill it"))?;
        Ok(Self { path: path.into(), bytes, sections })
    }

    pub fn progress<T: DeserializeOwned>(&self) -> Result<T> {
        self.json(1)
    }

    /// Whether it was written before the first step, so that the run starts again from its input.
    pub fn is_at_start(&self) -> bool {
        self.sections.len() == JSON_SECTIONS
    }

    pub fn array<T: Pod>(&self, index: usize) -> Result<Vec<T>> {
        let bytes = self.section(JSON_SECTIONS + index)?;
        match bytes.len() % size_of::<T>() {
            0 => Ok(bytemuck::pod_collect_to_vec(bytes)),
            _ => Err(damaged(&self.path, "an array ends within a number")),
        }
    }

    fn json<T: DeserializeOwned>(&self, index: usize) -> Result<T> {
        serde_json::from_slice(self.section(index)?).map_err(|error| damaged(&self.path, &error.to_string()))
    }

    fn section(&self, index: usize) -> Result<&[u8]> {
        let range = self.sections.get(index).ok_or_else(|| damaged(&self.path, "a section is missing"))?;
        Ok(&self.bytes[range.clone()])
    }
}

fn sections_of(bytes: &[u8]) -> Option<Vec<Range<usize>>> {
    let mut sections = Vec::new();
    let mut end = MAGIC.len() + size_of_val(&VERSION);
    while end < bytes.len() {
        let length = u64::from_le_bytes(*bytes[end..].first_chunk()?);
        let start = end + size_of_val(&length);
        end = start.checked_add(length.try_into().ok()?)?;
        sections.push(start..end);
    }
    (end == bytes.len()).then_some(sections)
}

fn damaged(path: &Path, sign: &str) -> Error {
    fault(path, format!("this checkpoint is damaged ({sign}): restore a copy, or start again with --force"))
}
