//! The precision of a run that does not ask for one.

use anyhow::{Context, Result};

use crate::Device;
use crate::cli::gravity::precision;
use crate::cli::long_run::note;
use crate::run::Identity;
use crate::stars::gravity::Precision;
use crate::stars::run::DEFAULT_PRECISION;

/// The precision of the run which is being resumed.
pub fn resumed(identity: &Identity) -> Result<Precision> {
    let saved = identity.option("--precision").unwrap_or(DEFAULT_PRECISION);
    precision(saved).context("the checkpoint has an unknown --precision")
}

/// The precision of a new run. Under MPI the leader's card decides for all.
pub fn suiting(device: &Device) -> Precision {
    let info = device.info();
    if !info.has_slow_fp64() {
        return Precision::Double;
    }
    note(&format!(
        "{} runs FP64 at 1/{} of its FP32 rate, so this run takes double-single: --precision double overrides that",
        info.name, info.fp64_ratio
    ));
    Precision::DoubleSingle
}
