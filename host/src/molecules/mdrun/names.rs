//! What a run is asked for, what its files are called, and how earlier files of those names are kept.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::cannot_be;
use crate::{Error, Result};

/// How many backups a name may have, unless the user says otherwise.
pub const USUAL_BACKUPS: u32 = 99;

pub struct Options {
    pub names: Names,
    /// The checkpoint to go on from, if it is there.
    pub earlier_checkpoint: Option<PathBuf>,
    pub appending: Appending,
    /// From the checkpoint on, or -1 for no limit.
    pub steps: Option<i64>,
    pub deterministic: bool,
    pub writes_checkpoints: bool,
    pub writes_configuration: bool,
    /// Whether the speed is that of the second half of the steps.
    pub resets_half_way: bool,
    /// How many backups a name may have. `None` replaces files instead.
    pub most_backups: Option<u32>,
    /// The steps between exchanges, for a replica. Its checkpoints then wait for those of the others.
    pub exchange_interval: Option<i64>,
    /// PLUMED's input.
    pub plumed: Option<PathBuf>,
    /// For the log.
    pub command_line: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Appending {
    WherePossible,
    Required,
    Never,
}

/// The outputs.
#[derive(Clone)]
pub struct Names {
    /// Where they are, unless they are absolute. A checkpoint names them from there.
    pub folder: PathBuf,
    pub log: PathBuf,
    pub edr: PathBuf,
    pub trr: PathBuf,
    pub xtc: PathBuf,
    /// The values of pull coordinates, and their forces.
    pub pull: [PathBuf; 2],
    /// The derivatives by lambda.
    pub dhdl: PathBuf,
    pub configuration: PathBuf,
    pub checkpoint: PathBuf,
}

const PART: &str = ".part";

impl Names {
    /// For a part of a run that is not appended to the one before. Only the checkpoint keeps its name.
    pub fn of_part(&self, part: i32) -> Self {
        let named = |path| with_suffix(path, &format!("{PART}{part:04}"));
        Self {
            folder: self.folder.clone(),
            log: named(&self.log),
            edr: named(&self.edr),
            trr: named(&self.trr),
            xtc: named(&self.xtc),
            pull: [named(&self.pull[0]), named(&self.pull[1])],
            dhdl: named(&self.dhdl),
            configuration: named(&self.configuration),
            checkpoint: self.checkpoint.clone(),
        }
    }

    /// Tells the tables of pulling apart, where one default has given both the same name.
    pub fn split_pull_tables(&mut self) {
        self.pull = ["_pullx", "_pullf"].map(|suffix| with_suffix(&self.pull[0], suffix));
    }

    /// Every one.
    pub fn all(&self) -> [&PathBuf; 9] {
        let Self { log, edr, trr, xtc, pull: [values, forces], dhdl, configuration, checkpoint, .. } = self;
        [log, edr, trr, xtc, values, forces, dhdl, configuration, checkpoint]
    }

    pub fn previous_checkpoint(&self) -> PathBuf {
        with_suffix(&self.checkpoint, "_prev")
    }
}

/// Where a replica's checkpoint waits until all have written theirs.
pub fn staged(checkpoint: &Path) -> PathBuf {
    with_suffix(checkpoint, "_next")
}

/// Whether [`Names::of_part`] has made this name.
pub fn is_of_a_part(name: &str) -> bool {
    let number = Path::new(name).file_stem().and_then(|stem| stem.to_str()?.rsplit_once(PART));
    number.is_some_and(|(_, number)| number.len() >= 4 && number.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The suffix goes before the extension.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

/// The free name `#name.N#` for a plain file that is in the way, if there is one and it is to be kept.
pub fn backup_name(path: &Path, most_backups: Option<u32>) -> Result<Option<PathBuf>> {
    let Some(most) = most_backups.filter(|_| path.is_file()) else { return Ok(None) };
    let name = path.file_name().unwrap_or_default().display();
    let mut backups = (1..=most).map(|number| path.with_file_name(format!("#{name}.{number}#")));
    let reason = || format!("it has {most} backups already: remove some, or raise GMX_MAXBACKUP");
    backups
        .find(|backup| !backup.exists())
        .map(Some)
        .ok_or_else(|| Error::File { path: path.into(), reason: reason() })
}

/// Moves a file out of the way, if it is to be kept.
pub fn back_up(path: &Path, most_backups: Option<u32>) -> Result<()> {
    let Some(backup) = backup_name(path, most_backups)? else { return Ok(()) };
    fs::rename(path, &backup).map_err(cannot_be("backed up", path))?;
    log::warn!("{} has been backed up to {}", path.display(), backup.display());
    Ok(())
}
