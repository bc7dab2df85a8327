//! How a checkpoint knows the outputs that it counts: by name, length, and a digest of the last megabyte.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::names::{Appending, Names, is_of_a_part};
use crate::error::{cannot_be, require};
use crate::formats::cpt::{Cpt, OutputMark};
use crate::formats::is_stream;
use crate::{Error, Result};

const DIGESTED_BYTES: u64 = 1 << 20;

/// Its name is from the run's `folder` on.
pub fn mark_of(folder: &Path, path: &Path, length: u64) -> Result<OutputMark> {
    let name = path.strip_prefix(folder).unwrap_or(path).display().to_string();
    let mut mark = OutputMark { name, length: length as i64, digested: -1, md5: [0; 16] };
    if !is_stream(path) {
        let digested = length.min(DIGESTED_BYTES);
        mark.md5 = digest(path, length, digested).map_err(cannot_be("read", path))?;
        mark.digested = digested as i32;
    }
    Ok(mark)
}

fn digest(path: &Path, end: u64, length: u64) -> io::Result<[u8; 16]> {
    let mut bytes = vec![0; length as usize];
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(end - length))?;
    file.read_exact(&mut bytes)?;
    Ok(md5::compute(bytes).0)
}

/// Whether a run that goes on from a checkpoint appends to its files. It changes none, and fails if one is amiss.
pub fn can_append(cpt: &Cpt, names: &Names, appending: Appending) -> Result<bool> {
    if appending == Appending::Never {
        return Ok(false);
    }
    let obstacle = match cpt.outputs.first() {
        None => Some("names no outputs"),
        Some(log) if is_of_a_part(&log.name) => Some("is of a run that did not append"),
        Some(_) => cpt.is_double.then_some("is of a run in double precision"),
    };
    if let Some(obstacle) = obstacle {
        require!(appending != Appending::Required, "the checkpoint {obstacle}, so -append is not possible");
        return Ok(false);
    }
    cpt.outputs.iter().try_for_each(|mark| check(mark, names))?;
    Ok(true)
}

fn check(mark: &OutputMark, names: &Names) -> Result<()> {
    let path = &names.folder.join(&mark.name);
    let fault =
        |reason: &str| Error::File { path: path.into(), reason: format!("{reason}, or use -noappend") };
    if !names.all().contains(&path) {
        return Err(fault(
            "the checkpoint counts this output, and the command names another: give the same names",
        ));
    }
    if is_stream(path) {
        return Ok(());
    }
    let Ok(metadata) = path.metadata() else {
        return Err(fault("the checkpoint counts this output, which is missing: restore it"));
    };
    let length = u64::try_from(mark.length).ok().filter(|&length| length <= metadata.len());
    let is_unchanged = match length {
        Some(length) if mark.digested >= 0 => mark_of(&names.folder, path, length)? == *mark,
        length => length.is_some(),
    };
    if is_unchanged { Ok(()) } else { Err(fault("it has changed since the checkpoint: restore it")) }
}
