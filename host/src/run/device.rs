//! The kind of device that a run has been on.

use serde::{Deserialize, Serialize};

use crate::device::DeviceKind;

/// How a checkpoint spells it.
#[derive(Serialize, Deserialize)]
#[serde(remote = "DeviceKind", rename_all = "lowercase")]
pub enum StoredKind {
    Gpu,
    Cpu,
    Emulator,
}

pub fn warn_of_another_device(earlier: DeviceKind, now: DeviceKind) {
    if earlier != now {
        log::warn!("the run began on another kind of device, so it will not repeat bit for bit");
    }
}
