//! Writes a run's rows, snapshots, catalogues and events, and knows which a checkpoint may count.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use super::account::Account;
use super::catalogue::{self, binaries};
use super::diagnostics::{COLUMNS, FIRST_COLUMNS, Moment, Row, Sample};
use super::events::{self, Event};
use super::files::{BINARIES, DIAGNOSTICS, EVENTS, MERGED, SNAPSHOT_TIMES, SnapshotFormat, snapshot_number};
use super::options::Options;
use super::physics::Physics;
use super::records::Records;
use super::stars::Stars;
use super::structure::Structure;
use super::warnings::warn_of_energy_error;
use crate::Result;
use crate::formats::write_stars;
use crate::run::{Folder, Journal};

/// What the tables get at one time.
pub struct Entry {
    /// A snapshot between rows has only its catalogue.
    pub row: Option<Row>,
    binaries: String,
}

impl Entry {
    pub fn with_row(sample: &Sample, structure: &Structure, physics: &Physics, account: &Account) -> Self {
        let row = Some(sample.row(structure, physics, account));
        Self { row, ..Self::of_binaries(&sample.moment, structure) }
    }

    pub fn of_binaries(moment: &Moment, structure: &Structure) -> Self {
        Self {
            row: None,
            binaries: catalogue::lines(moment.time, &binaries(&moment.stars, &structure.hierarchy)),
        }
    }
}

struct CatalogueFiles {
    binaries: Journal,
    events: Journal,
}

pub struct Recorder<'a> {
    folder: &'a Folder,
    options: &'a Options,
    account: Account,
    /// Stars may vanish, so files of them have their ids.
    has_ids: bool,
    records: Records,
    diagnostics: Journal,
    snapshot_times: Option<Journal>,
    catalogues: Option<CatalogueFiles>,
    /// The host works out an entry while the device goes on with the run.
    pending: Option<JoinHandle<Entry>>,
    /// Later events wait for that entry's escapes, so that the log's order does not depend on which is quicker.
    waiting: Vec<Event>,
    warned_of_error: bool,
}

impl<'a> Recorder<'a> {
    /// Drops every output that `records` does not count.
    pub fn open(
        folder: &'a Folder,
        options: &'a Options,
        account: Account,
        has_ids: bool,
        records: Records,
    ) -> Result<Self> {
        let counted = records.snapshots.map(|schedule| schedule.written());
        // A run makes the table of times before its first snapshot, so without either they are not its own.
        let has_snapshots = counted.is_some() || folder.file(SNAPSHOT_TIMES).exists();
        folder.keep_only(|name| match name {
            DIAGNOSTICS | MERGED | BINARIES | EVENTS => true,
            SNAPSHOT_TIMES => counted.is_some(),
            _ => snapshot_number(name).is_some_and(|number| !has_snapshots || number < counted.unwrap_or(0)),
        })?;
        let open = |name, mark, header: &str| Journal::open(folder.file(name), mark, header.as_bytes());
        let header = COLUMNS[..columns(&records)].join(",") + "\n";
        let diagnostics = open(DIAGNOSTICS, records.diagnostics, &header)?;
        let snapshot_times = counted.map(|_| open(SNAPSHOT_TIMES, records.snapshot_times, "number,time\n"));
        let catalogues = records.catalogues.as_ref().map(|marks| -> Result<_> {
            let binaries = open(BINARIES, marks.binaries, catalogue::HEADER)?;
            Ok(CatalogueFiles { binaries, events: open(EVENTS, marks.events, events::HEADER)? })
        });
        Ok(Self {
            folder,
            options,
            account,
            has_ids,
            diagnostics,
            snapshot_times: snapshot_times.transpose()?,
            catalogues: catalogues.transpose()?,
            records,
            pending: None,
            waiting: Vec::new(),
            warned_of_error: false,
        })
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    pub fn has_ids(&self) -> bool {
        self.has_ids
    }

    /// How long after the start the next row is due, and the next snapshot, if that is before the end.
    pub fn due(&self) -> [Option<f64>; 2] {
        [self.records.rows, self.records.snapshots].map(|schedule| schedule?.next_before(self.options.span()))
    }

    /// Counts the row that is due at `time`, which `entry` works out on a thread of its own.
    pub fn add_row(&mut self, time: f64, entry: impl FnOnce() -> Entry + Send + 'static) -> Result<()> {
        self.records.rows.iter_mut().for_each(|schedule| schedule.pass(time.abs()));
        self.add_entry(entry)
    }

    pub fn add_entry(&mut self, entry: impl FnOnce() -> Entry + Send + 'static) -> Result<()> {
        self.flush()?;
        self.pending = Some(thread::spawn(entry));
        Ok(())
    }

    pub fn add_events(&mut self, events: Vec<Event>) {
        self.waiting.extend(events);
    }

    /// Writes the snapshot that is due, if the run takes any.
    pub fn add_snapshot(&mut self, time: f64, stars: &Stars) -> Result<()> {
        let (Some(schedule), Some(times)) = (&mut self.records.snapshots, &mut self.snapshot_times) else {
            return Ok(());
        };
        for format in
            SnapshotFormat::ALL.iter().filter(|format| self.records.snapshot_formats.contains(format))
        {
            let output = self.folder.create(&format.file_name(schedule.written()))?;
            write_stars(output, &stars.particles, self.has_ids.then(|| stars.labels()), time)?;
        }
        times.append(format!("{},{time:?}\n", schedule.written()).as_bytes())?;
        schedule.pass(time.abs());
        Ok(())
    }

    /// Writes what is pending, if that takes no waiting. Fails if the folder is gone.
    pub fn poll(&mut self) -> Result<()> {
        self.folder.check()?;
        if self.pending.as_ref().is_none_or(JoinHandle::is_finished) { self.flush() } else { Ok(()) }
    }

    /// Waits for the pending entry, and writes it and the events since.
    pub fn flush(&mut self) -> Result<()> {
        if let Some(pending) = self.pending.take() {
            self.write_entry(pending.join().unwrap_or_else(|panic| resume_unwind(panic)))?;
        }
        let events = std::mem::take(&mut self.waiting);
        self.write_events(&events)
    }

    /// Brings everything so far to the disk, and returns what a checkpoint is to hold.
    pub fn settle(&mut self) -> Result<Records> {
        self.flush()?;
        self.records.diagnostics = self.diagnostics.mark()?;
        if let Some(times) = &self.snapshot_times {
            self.records.snapshot_times = times.mark()?;
        }
        if let (Some(files), Some(marks)) = (&self.catalogues, &mut self.records.catalogues) {
            marks.binaries = files.binaries.mark()?;
            marks.events = files.events.mark()?;
        }
        Ok(self.records.clone())
    }

    fn write_entry(&mut self, Entry { row, binaries }: Entry) -> Result<()> {
        if let Some(row) = row {
            self.diagnostics.append(row.line(columns(&self.records)).as_bytes())?;
            self.records.energy = row.energy;
            self.records.stars = Some(row.stars);
            if !self.warned_of_error {
                self.warned_of_error =
                    warn_of_energy_error(&row, &self.account, &self.options.physics.settings);
            }
            let escapes =
                self.records.catalogues.as_mut().map(|marks| marks.escaped.add(row.time, &row.escaped));
            self.write_events(&escapes.unwrap_or_default())?;
        }
        self.catalogues.as_mut().map_or(Ok(()), |files| files.binaries.append(binaries.as_bytes()))
    }

    fn write_events(&mut self, events: &[Event]) -> Result<()> {
        let lines: String = events.iter().map(Event::line).collect();
        self.catalogues.as_mut().map_or(Ok(()), |files| files.events.append(lines.as_bytes()))
    }
}

fn columns(records: &Records) -> usize {
    if records.catalogues.is_some() { COLUMNS.len() } else { FIRST_COLUMNS }
}
