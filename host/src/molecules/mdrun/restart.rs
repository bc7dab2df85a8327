//! The `.cpt` file. GROMACS reads it up to its footer. After that comes a checkpoint of mote's own, and its length.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::handover::Layout;
use super::names::{Names, staged};
use crate::device::DeviceKind;
use crate::error::cannot_be;
use crate::formats::cpt::{Cpt, Entry};
use crate::formats::{Sections, write_whole};
use crate::run::checkpoint::{self, Checkpoint};
use crate::run::{Identity, StoredKind, warn_of_another_device};
use crate::{Error, Result};

const END: &[u8; 8] = b"MOTETAIL";

/// Names here are part of the checkpoint's format.
#[derive(Serialize, Deserialize)]
struct Progress {
    #[serde(with = "StoredKind")]
    device: DeviceKind,
    /// The CRC-32 of GROMACS's part of the file.
    checksum: u32,
}

/// Keeps the checkpoint before it too. At every moment the file's name leads to a whole one. One that `waits` is
/// left for [`commit`].
pub fn write(
    names: &Names,
    waits: bool,
    cpt: &Cpt,
    identity: &Identity,
    device: DeviceKind,
    state: &Sections,
) -> Result<()> {
    let path = &names.checkpoint;
    if path.is_file() {
        let mut earlier = fs::File::open(path).map_err(cannot_be("read", path))?;
        write_whole(&names.previous_checkpoint(), |file| std::io::copy(&mut earlier, file).map(drop))?;
    }
    let of_gromacs = cpt.encode();
    let progress = Progress { device, checksum: crc32fast::hash(&of_gromacs) };
    write_whole(&if waits { staged(path) } else { path.clone() }, |file| {
        let mut own = Vec::new();
        checkpoint::write_to(&mut own, identity, &progress, &state.entries())?;
        let length = (own.len() as u64).to_le_bytes();
        [&of_gromacs, &own, &length[..], END].iter().try_for_each(|bytes| file.write_all(bytes))
    })
}

/// Puts the checkpoint that waits in its place.
pub fn commit(checkpoint: &Path) -> Result<()> {
    fs::rename(staged(checkpoint), checkpoint).map_err(cannot_be("written", checkpoint))
}

/// The step of a checkpoint, if there is one.
pub fn step_of(path: &Path) -> Result<Option<i64>> {
    if !path.exists() {
        return Ok(None);
    }
    let bytes = fs::read(path).map_err(cannot_be("read", path))?;
    Ok(Some(Cpt::parse(&bytes).map_err(|fault| fault.in_file(path))?.step))
}

/// A checkpoint that suits a run.
pub struct Restart {
    pub cpt: Cpt,
    /// The engine's whole state, if mote has written it for a run of the same identity.
    pub own: Option<Sections>,
}

impl Restart {
    pub fn read(path: &Path, layout: &Layout, identity: &Identity, device: DeviceKind) -> Result<Self> {
        let fault = |reason: String| Error::File { path: path.into(), reason };
        let bytes = fs::read(path).map_err(cannot_be("read", path))?;
        let mut own = None;
        if let Some((of_gromacs, of_mote)) = split(&bytes) {
            let checkpoint = Checkpoint::of_bytes(path, of_mote.to_vec())?;
            let progress: Progress = checkpoint.progress()?;
            if progress.checksum != crc32fast::hash(of_gromacs) {
                return Err(fault(
                    "this checkpoint is damaged (its checksum is wrong): go on from the one before".into(),
                ));
            }
            if checkpoint.is_of(identity)? {
                warn_of_another_device(progress.device, device);
                own = Some(checkpoint.arrays(|_| None)?);
            }
        }
        let cpt = Cpt::parse(&bytes).map_err(|fault| fault.in_file(path))?;
        let counts = [
            ("atoms", cpt.atoms, layout.atoms),
            ("temperature groups", cpt.temperature_groups, layout.temperature_groups),
        ];
        if let Some((what, found, wanted)) = counts.into_iter().find(|(_, found, wanted)| found != wanted) {
            return Err(fault(format!(
                "this checkpoint has {found} {what}, and the run input file has {wanted}"
            )));
        }
        if cpt.integrator != layout.integrator
            || !cpt.state.keys().eq(&layout.entries)
            || (layout.chain_length > 0 && cpt.chain_length != layout.chain_length)
        {
            let reason = "this checkpoint is of another integrator, thermostat or barostat: start a new run from it with \
                          `gmx grompp -t`";
            return Err(fault(reason.into()));
        }
        let found = cpt.state.get(&Entry::LambdaState).map(|state| state[0]);
        if let Some((found, wanted)) =
            found.zip(layout.lambda_state).filter(|&(found, wanted)| found != wanted as f64)
        {
            return Err(fault(format!(
                "this checkpoint is of lambda state {found}, and the run input file of {wanted}: start a new run from it with \
                 `gmx grompp -t`"
            )));
        }
        Ok(Self { cpt, own })
    }
}

/// GROMACS's part and mote's, if the file has both.
fn split(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (parts, length) = bytes.strip_suffix(END)?.split_last_chunk()?;
    let start = parts.len().checked_sub(u64::from_le_bytes(*length).try_into().ok()?)?;
    Some(parts.split_at(start))
}
