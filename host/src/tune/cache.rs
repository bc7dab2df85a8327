//! Winners on disk. Nothing that is wrong with the cache can fail a run: it only costs another sweep.
//!
//! Each winner is one JSON file, replaced atomically, so processes need no lock.

use std::hash::Hasher;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use etcetera::BaseStrategy;
use fnv::FnvHasher;
use serde::{Deserialize, Serialize};

use crate::error::cannot_be;
use crate::formats::write_whole;
use crate::{Error, Result};

/// The end of a file's name. It carries the version of the format.
const SUFFIX: &str = ".tune1.json";

/// Far more than any entry takes.
const MAX_ENTRY_BYTES: u64 = 16 << 20;

/// The circumstances in which a winner holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Key {
    /// The model of the card.
    pub card: String,
    /// The version of the driver.
    pub driver: String,
    /// A hash of the kernels' PTX.
    pub code: String,
    /// The size of the problem, roughly. See [`size_bucket`].
    pub size: String,
}

impl Key {
    /// The key for kernels with this `code`.
    pub fn new<'a>(card: &str, driver: &str, code: impl IntoIterator<Item = &'a str>, size: &str) -> Self {
        Self { card: card.into(), driver: driver.into(), code: digest(code), size: size.into() }
    }
}

/// The power of two that is nearest to `size` in ratio. Problems in one bucket share a winner.
pub fn size_bucket(size: u64) -> u64 {
    1 << ((size.max(1) as f64).log2().round() as u32).min(63)
}

/// A hash that is the same in every release and on every machine.
fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = FnvHasher::default();
    for part in parts {
        hasher.write(part.as_bytes());
        hasher.write(&[0]);
    }
    format!("{:016x}", hasher.finish())
}

/// The outcome of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The tuner's name.
    pub name: String,
    /// Where it holds.
    #[serde(flatten)]
    pub key: Key,
    /// The fastest candidate.
    pub winner: String,
    /// Each candidate that ran, with its seconds for a unit of work.
    pub scores: Vec<(String, f64)>,
}

/// A folder of winners.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// The cache in `folder`, which is created on the first write.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The folder `MOTE_CACHE_DIR`, or else `mote` in the user's cache folder, if there is one.
    pub fn of_user() -> Option<Self> {
        let chosen = env::var_os("MOTE_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        chosen.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("mote"))).map(Self::at)
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Every entry that can be read, by name.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = self.files().filter_map(|path| read(&path)).collect();
        entries.sort_by_key(|entry| (entry.name.clone(), entry.key.size.len(), entry.key.size.clone()));
        entries
    }

    /// Removes every entry, and no other file. Returns how many there were.
    pub fn clear(&self) -> Result<usize> {
        let remove = |path: PathBuf| match fs::remove_file(&path) {
            Ok(()) => Ok(1),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
            Err(error) => Err(Error::File { path, reason: error.to_string() }),
        };
        self.files().map(remove).sum()
    }

    pub(crate) fn get(&self, name: &str, key: &Key) -> Option<Entry> {
        read(&self.path(name, key)).filter(|entry| entry.name == name && entry.key == *key)
    }

    pub(super) fn put(&self, entry: &Entry) {
        let write = || -> Result<()> {
            fs::create_dir_all(&self.folder).map_err(cannot_be("made a folder", &self.folder))?;
            write_whole(&self.path(&entry.name, &entry.key), |file| {
                file.write_all(&serde_json::to_vec(entry)?)
            })
        };
        if let Err(error) = write() {
            log::warn!("cannot keep the tuning of {} in {}: {error}", entry.name, self.folder.display());
        }
    }

    fn path(&self, name: &str, key: &Key) -> PathBuf {
        self.folder.join(digest([name, &key.card, &key.driver, &key.code, &key.size]) + SUFFIX)
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.to_string_lossy().ends_with(SUFFIX))
    }
}

fn read(path: &Path) -> Option<Entry> {
    serde_json::from_reader(io::BufReader::new(fs::File::open(path).ok()?.take(MAX_ENTRY_BYTES))).ok()
}
