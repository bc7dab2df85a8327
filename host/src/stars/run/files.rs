//! The names of what a run writes in its folder.

use serde::{Deserialize, Serialize};

pub const FINAL: &str = "final.txt";
pub const DIAGNOSTICS: &str = "diagnostics.csv";
pub const PLOT: &str = "diagnostics.svg";
pub const SNAPSHOT_TIMES: &str = "snapshots.csv";
pub const BINARIES: &str = "binaries.csv";
pub const EVENTS: &str = "events.csv";
pub const MERGED: &str = "merged.csv";
/// The bodies when a hopeless pair stopped the run.
pub const STOPPED: &str = "stopped.txt";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SnapshotFormat {
    Npy,
    Xyz,
}

impl SnapshotFormat {
    pub const ALL: [Self; 2] = [Self::Npy, Self::Xyz];

    pub fn extension(self) -> &'static str {
        ["npy", "xyz"][self as usize]
    }

    pub fn file_name(self, number: u64) -> String {
        format!("snapshot_{number:06}.{}", self.extension())
    }
}

/// The number of the snapshot that has exactly this name.
pub fn snapshot_number(name: &str) -> Option<u64> {
    let number = name.strip_prefix("snapshot_")?.split_once('.')?.0.parse().ok()?;
    SnapshotFormat::ALL.iter().any(|format| format.file_name(number) == name).then_some(number)
}

pub fn is_output(name: &str) -> bool {
    [FINAL, DIAGNOSTICS, PLOT, SNAPSHOT_TIMES, BINARIES, EVENTS, MERGED, STOPPED].contains(&name)
        || snapshot_number(name).is_some()
}
