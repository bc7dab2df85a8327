//! What a run has written, and what it is to write. Names here are part of the checkpoint's format.

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::energy::Energy;
use super::events::Escaped;
use super::files::{BINARIES, DIAGNOSTICS, EVENTS, SNAPSHOT_TIMES, SnapshotFormat};
use super::options::Options;
use crate::Result;
use crate::run::{Folder, Mark, Schedule};

/// Rows that are not asked for by their interval are no more than this.
const MOST_ROWS: f64 = 512.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Records {
    /// Only a checkpoint without a cluster's course has it.
    #[serde(skip_serializing)]
    pub starting_energy: Option<Energy>,
    /// The energy in the latest row, and how many stars that had.
    pub energy: Energy,
    pub stars: Option<usize>,
    /// They count the time from 0, in whichever direction the run goes.
    pub rows: Option<Schedule>,
    pub snapshots: Option<Schedule>,
    pub snapshot_formats: Vec<SnapshotFormat>,
    pub diagnostics: Mark,
    pub snapshot_times: Mark,
    /// A run that began without them goes on so, and keeps the columns that it had.
    pub catalogues: Option<Catalogues>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Catalogues {
    pub binaries: Mark,
    pub events: Mark,
    pub escaped: Escaped,
}

impl Records {
    pub fn new(account: &Account, options: &Options) -> Self {
        let interval = usual_interval(account, 2.0 * options.span() / MOST_ROWS);
        Self {
            starting_energy: None,
            energy: account.start,
            stars: None,
            rows: Schedule::resume(None, Some(interval), 0.0),
            snapshots: None,
            snapshot_formats: SnapshotFormat::ALL.into(),
            diagnostics: Mark::default(),
            snapshot_times: Mark::default(),
            catalogues: Some(Catalogues::default()),
        }
    }

    /// Takes up the options after `elapsed`, and checks that the folder is as it was left. It changes no file.
    pub fn adopt(&mut self, options: &Options, elapsed: f64, folder: &Folder) -> Result<()> {
        self.rows = Schedule::resume(self.rows, options.row_interval, elapsed);
        self.snapshots = Schedule::resume(self.snapshots, options.snapshot_interval, elapsed);
        for (schedule, flag) in [(self.rows, "--every"), (self.snapshots, "--snapshot-every")] {
            schedule.map_or(Ok(()), |schedule| schedule.check(flag, options.span()))?;
        }
        if let Some(formats) = &options.snapshot_formats {
            self.snapshot_formats.clone_from(formats);
        }
        self.diagnostics = self.diagnostics.found_in(&folder.file(DIAGNOSTICS))?;
        self.snapshot_times = self.snapshot_times.found_in(&folder.file(SNAPSHOT_TIMES))?;
        if let Some(catalogues) = &mut self.catalogues {
            catalogues.binaries = catalogues.binaries.found_in(&folder.file(BINARIES))?;
            catalogues.events = catalogues.events.found_in(&folder.file(EVENTS))?;
        }
        Ok(())
    }
}

/// A power of two between an eighth and a quarter of the dynamical time, or else above half of `least`.
pub fn usual_interval(account: &Account, least: f64) -> f64 {
    let interval = (account.dynamical_time / 4.0).max(least);
    if interval.is_normal() { interval.log2().floor().exp2() } else { 1.0 }
}
