//! Writes a run's rows and snapshots when they are due, and knows which a checkpoint may count.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};

use super::diagnostics::{self, Row, Sample};
use super::energy::Energy;
use super::files::{DIAGNOSTICS, MERGED, SNAPSHOT_TIMES, SnapshotFormat, snapshot_number};
use super::options::Options;
use super::structure::Structure;
use crate::formats::{write_particles, write_xyz};
use crate::run::{Folder, Journal, Mark, Schedule};
use crate::stars::gravity::Settings;
use crate::{Particles, Result};

/// A relative energy error that earns a warning.
const LARGE_ERROR: f64 = 1e-3;

/// What has been written, and what is to be. Names here are part of the checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Records {
    pub starting_energy: Energy,
    /// The energy in the latest row.
    pub energy: Energy,
    rows: Option<Schedule>,
    snapshots: Option<Schedule>,
    snapshot_formats: Vec<SnapshotFormat>,
    diagnostics: Mark,
    snapshot_times: Mark,
}

impl Records {
    pub fn new(energy: Energy, row_interval: f64) -> Self {
        Self {
            starting_energy: energy,
            energy,
            rows: Schedule::resume(None, Some(row_interval), 0.0),
            snapshots: None,
            snapshot_formats: SnapshotFormat::ALL.into(),
            diagnostics: Mark::default(),
            snapshot_times: Mark::default(),
        }
    }

    /// Takes up the options at time `now`, and checks that the folder is as it was left. It changes no file.
    pub fn adopt(&mut self, options: &Options, now: f64, folder: &Folder) -> Result<()> {
        self.rows = Schedule::resume(self.rows, options.row_interval, now);
        self.snapshots = Schedule::resume(self.snapshots, options.snapshot_interval, now);
        for (schedule, flag) in [(self.rows, "--every"), (self.snapshots, "--snapshot-every")] {
            schedule.map_or(Ok(()), |schedule| schedule.check(flag, options.until))?;
        }
        if let Some(formats) = &options.snapshot_formats {
            self.snapshot_formats.clone_from(formats);
        }
        self.diagnostics = self.diagnostics.found_in(&folder.file(DIAGNOSTICS))?;
        self.snapshot_times = self.snapshot_times.found_in(&folder.file(SNAPSHOT_TIMES))?;
        Ok(())
    }
}

pub struct Recorder<'a> {
    folder: &'a Folder,
    gravity: Settings,
    until: f64,
    records: Records,
    diagnostics: Journal,
    snapshot_times: Option<Journal>,
    /// The host works out a row while the device goes on with the run.
    pending: Option<JoinHandle<Row>>,
    warned_of_error: bool,
}

impl<'a> Recorder<'a> {
    /// Drops every output that `records` does not count.
    pub fn open(folder: &'a Folder, options: &Options, records: Records) -> Result<Self> {
        let counted = records.snapshots.map(|schedule| schedule.written());
        // A run makes the table of times before its first snapshot, so without either they are not its own.
        let has_snapshots = counted.is_some() || folder.file(SNAPSHOT_TIMES).exists();
        folder.keep_only(|name| match name {
            DIAGNOSTICS | MERGED => true,
            SNAPSHOT_TIMES => counted.is_some(),
            _ => snapshot_number(name).is_some_and(|number| !has_snapshots || number < counted.unwrap_or(0)),
        })?;
        let times = || Journal::open(folder.file(SNAPSHOT_TIMES), records.snapshot_times, b"number,time\n");
        Ok(Self {
            folder,
            gravity: options.settings.gravity,
            until: options.until,
            diagnostics: Journal::open(
                folder.file(DIAGNOSTICS),
                records.diagnostics,
                diagnostics::header().as_bytes(),
            )?,
            snapshot_times: counted.map(|_| times()).transpose()?,
            records,
            pending: None,
            warned_of_error: false,
        })
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    /// When the next row is due, and the next snapshot, if that is before the end.
    pub fn due(&self) -> [Option<f64>; 2] {
        [self.records.rows, self.records.snapshots].map(|schedule| schedule?.next_before(self.until))
    }

    /// Takes the sample for the row that is due. Its structure may be known already.
    pub fn add_row(&mut self, sample: Sample, structure: Option<Structure>) -> Result<()> {
        self.flush()?;
        self.records.rows.iter_mut().for_each(|schedule| schedule.pass(sample.time));
        let gravity = self.gravity;
        let start = self.records.starting_energy;
        self.pending = Some(thread::spawn(move || {
            let structure = structure.unwrap_or_else(|| Structure::of(&sample.particles, gravity.g));
            sample.row(&structure, gravity, &start)
        }));
        Ok(())
    }

    /// Writes the snapshot that is due, if the run takes any.
    pub fn add_snapshot(&mut self, time: f64, particles: &Particles) -> Result<()> {
        let (Some(schedule), Some(times)) = (&mut self.records.snapshots, &mut self.snapshot_times) else {
            return Ok(());
        };
        for format in &self.records.snapshot_formats {
            let output = self.folder.create(&format.file_name(schedule.written()))?;
            match format {
                SnapshotFormat::Npy => write_particles(output, particles)?,
                SnapshotFormat::Xyz => write_xyz(output, particles, time)?,
            }
        }
        times.append(format!("{},{time:?}\n", schedule.written()).as_bytes())?;
        schedule.pass(time);
        Ok(())
    }

    /// Writes the pending row, if that takes no waiting. Fails if the folder is gone.
    pub fn poll(&mut self) -> Result<()> {
        self.folder.check()?;
        if self.pending.as_ref().is_some_and(JoinHandle::is_finished) { self.flush() } else { Ok(()) }
    }

    /// Waits for the pending row, and writes it.
    pub fn flush(&mut self) -> Result<()> {
        let Some(pending) = self.pending.take() else { return Ok(()) };
        let Row { time, energy, text } = pending.join().unwrap_or_else(|panic| resume_unwind(panic));
        self.diagnostics.append(text.as_bytes())?;
        self.records.energy = energy;

        let error = energy.error_since(&self.records.starting_energy);
        if error > LARGE_ERROR && !std::mem::replace(&mut self.warned_of_error, true) {
            log::warn!(
                "the energy is off by {error:.1e} of itself at t = {time:?}, so the orbits are not to be trusted: take \
                 shorter steps (--eta, --step), raise --order or --precision, or use --softening or --merge-binaries"
            );
        }
        Ok(())
    }

    /// Brings everything so far to the disk, and returns what a checkpoint is to hold.
    pub fn settle(&mut self) -> Result<Records> {
        self.flush()?;
        self.records.diagnostics = self.diagnostics.mark()?;
        if let Some(times) = &self.snapshot_times {
            self.records.snapshot_times = times.mark()?;
        }
        Ok(self.records.clone())
    }
}
