//! The checkpoint file: named sections under one checksum. `docs/internals/checkpoints.md` has the layout.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Identity, fault};
use crate::error::cannot_be;
use crate::formats::{OutputFile, Sections};
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"MOTECKPT";
const VERSION: u32 = 2;

/// The two sections in JSON, which every checkpoint has. The others are a simulation's arrays.
const IDENTITY: &str = "identity";
const PROGRESS: &str = "progress";

/// Gives names to the arrays of version 1, which had only an order. `None` if they are not the command's.
pub type Upgrade = fn(&[&[u8]]) -> Option<Sections>;

pub fn write(
    output: OutputFile,
    identity: &Identity,
    progress: &impl Serialize,
    arrays: &[(&str, &[u8])],
) -> Result<()> {
    output.write(|file| write_to(file, identity, progress, arrays))
}

pub fn write_to(
    file: &mut impl Write,
    identity: &Identity,
    progress: &impl Serialize,
    arrays: &[(&str, &[u8])],
) -> io::Result<()> {
    let mut checksum = crc32fast::Hasher::new();
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        file.write_all(bytes)
    };
    put(MAGIC)?;
    put(&VERSION.to_le_bytes())?;
    let identity = serde_json::to_vec(identity)?;
    let progress = serde_json::to_vec(progress)?;
    for &(name, contents) in [(IDENTITY, &identity[..]), (PROGRESS, &progress[..])].iter().chain(arrays) {
        for field in [name.as_bytes(), contents] {
            put(&(field.len() as u64).to_le_bytes())?;
            put(field)?;
        }
    }
    file.write_all(&checksum.finalize().to_le_bytes())
}

/// A checkpoint that is whole, and is of the run that asked for it.
pub struct Checkpoint {
    path: PathBuf,
    version: u32,
    bytes: Vec<u8>,
    /// Each name, with where its contents are. The arrays of version 1 have empty names.
    sections: Vec<(String, Range<usize>)>,
}

impl Checkpoint {
    pub fn read(path: &Path, identity: &Identity) -> Result<Self> {
        let checkpoint = Self::of_any_run(path)?;
        match checkpoint.json::<Identity>(IDENTITY)?.difference_from(identity) {
            Some(difference) => Err(fault(path, difference)),
            None => Ok(checkpoint),
        }
    }

    /// The run that the checkpoint at `path` is of.
    pub(super) fn identity_at(path: &Path) -> Result<Identity> {
        Self::of_any_run(path)?.json(IDENTITY)
    }

    fn of_any_run(path: &Path) -> Result<Self> {
        Self::of_bytes(path, fs::read(path).map_err(cannot_be("read", path))?)
    }

    /// Of any run. `path` is for messages.
    pub fn of_bytes(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let version = bytes.strip_prefix(MAGIC).and_then(|rest| rest.first_chunk().copied());
        let version =
            u32::from_le_bytes(version.ok_or_else(|| damaged(path, "it does not start as one does"))?);
        let (covered, checksum) = bytes.split_last_chunk().expect("as long as its version");
        if crc32fast::hash(covered) != u32::from_le_bytes(*checksum) {
            return Err(damaged(path, "its checksum is wrong"));
        }
        let sections = match version {
            1 => fields_of(covered).map(named_by_order),
            VERSION => fields_of(covered).and_then(|fields| named_by_fields(covered, &fields)),
            _ => {
                let reason = format!(
                    "it has version {version}, and this mote reads up to {VERSION}: use the mote that wrote it"
                );
                return Err(fault(path, reason));
            }
        };
        let sections = sections.ok_or_else(|| damaged(path, "its sections do not fill it"))?;
        Ok(Self { path: path.into(), version, bytes, sections })
    }

    pub fn is_of(&self, identity: &Identity) -> Result<bool> {
        Ok(self.json::<Identity>(IDENTITY)?.difference_from(identity).is_none())
    }

    pub fn progress<T: DeserializeOwned>(&self) -> Result<T> {
        self.json(PROGRESS)
    }

    /// Whether it was written before the first step, so that the run starts again from its input.
    pub fn is_at_start(&self) -> bool {
        self.named_arrays().next().is_none()
    }

    /// The simulation's arrays.
    pub fn arrays(&self, upgrade: Upgrade) -> Result<Sections> {
        if self.version == 1 {
            let arrays: Vec<&[u8]> = self.named_arrays().map(|(_, contents)| contents).collect();
            return upgrade(&arrays).ok_or_else(|| damaged(&self.path, "its arrays are not those of a run"));
        }
        let mut sections = Sections::default();
        self.named_arrays().for_each(|(name, contents)| sections.put(name, contents));
        Ok(sections)
    }

    fn named_arrays(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let arrays = self.sections.iter().filter(|(name, _)| name != IDENTITY && name != PROGRESS);
        arrays.map(|(name, range)| (name.as_str(), &self.bytes[range.clone()]))
    }

    fn json<T: DeserializeOwned>(&self, wanted: &str) -> Result<T> {
        let found = self.sections.iter().find(|(name, _)| name == wanted);
        let (_, range) = found.ok_or_else(|| damaged(&self.path, "a section is missing"))?;
        serde_json::from_slice(&self.bytes[range.clone()])
            .map_err(|error| damaged(&self.path, &error.to_string()))
    }
}

/// Where the runs of bytes are that follow the version, each after its length.
fn fields_of(bytes: &[u8]) -> Option<Vec<Range<usize>>> {
    let mut fields = Vec::new();
    let mut end = MAGIC.len() + size_of_val(&VERSION);
    while end < bytes.len() {
        let length = u64::from_le_bytes(*bytes[end..].first_chunk()?);
        let start = end + size_of_val(&length);
        end = start.checked_add(length.try_into().ok()?)?;
        fields.push(start..end);
    }
    (end == bytes.len()).then_some(fields)
}

fn named_by_order(fields: Vec<Range<usize>>) -> Vec<(String, Range<usize>)> {
    let names = [IDENTITY, PROGRESS].into_iter().chain(std::iter::repeat(""));
    names.map(String::from).zip(fields).collect()
}

fn named_by_fields(bytes: &[u8], fields: &[Range<usize>]) -> Option<Vec<(String, Range<usize>)>> {
    let (pairs, []) = fields.as_chunks() else { return None };
    let section = |[name, contents]: &[Range<usize>; 2]| {
        Some((str::from_utf8(&bytes[name.clone()]).ok()?.into(), contents.clone()))
    };
    pairs.iter().map(section).collect()
}

fn damaged(path: &Path, sign: &str) -> Error {
    fault(path, format!("this checkpoint is damaged ({sign}): restore a copy, or start again with --force"))
}
