//! Makes a card or the emulator act as a lesser card, so that one machine can test the paths of all.

use std::env;

use super::{DeviceInfo, DeviceKind};
use crate::{Error, Result};

const VARIABLE: &str = "MOTE_ACT_AS";
/// Enough for two of the smallest runs of an ensemble.
const SMALL_MEMORY: u64 = 48 << 20;
/// The least that any card can give a block.
const TURING_SHARED_BYTES: u32 = 64 << 10;

/// What the environment asks for: words with commas between them.
pub fn wanted() -> String {
    env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().into_owned()
}

/// Takes from `info` what each of `words` denies it. The `cpu` device is no card, and stays as it is.
pub fn act_as(info: DeviceInfo, words: &str) -> Result<DeviceInfo> {
    let mut lesser = DeviceInfo { acts_as: words.into(), ..info.clone() };
    for word in words.split_terminator(',') {
        match word {
            "baseline" => {
                lesser.runs_sm_90 = false;
                lesser.max_shared_bytes = info.max_shared_bytes.min(TURING_SHARED_BYTES);
            }
            "slow-fp64" => lesser.fp64_ratio = 64,
            "watchdog" => lesser.has_watchdog = true,
            "small" => lesser.memory = Some(SMALL_MEMORY),
            _ => {
                return Err(Error::Invalid(format!(
                    "{VARIABLE} has `{word}`: list any of baseline, slow-fp64, small and watchdog, with commas"
                )));
            }
        }
    }
    Ok(if info.kind == DeviceKind::Cpu { info } else { lesser })
}
