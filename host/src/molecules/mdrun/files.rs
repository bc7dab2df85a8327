//! The log, the energy file and the trajectories, which grow step by step.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::appending::mark_of;
use super::averages::Averages;
use super::columns::Columns;
use super::log_text;
use super::names::{Names, back_up, backup_name};
use super::samples::Samples;
use crate::error::cannot_be;
use crate::formats::cpt::{Cpt, EnergyHistory, OutputMark};
use crate::formats::tpr::RunInput;
use crate::formats::{Frame, OutputFile, edr, is_stream};
use crate::molecules::dynamics::Observation;
use crate::molecules::run::dhdl::DhdlTable;
use crate::molecules::run::pull_tables::{Headers, Texts};
use crate::molecules::run::{Compression, Outputs, encode_trr};
use crate::run::{Journal, Mark};
use crate::{Error, Result};

/// What is done with one observation.
#[derive(Clone, Copy)]
pub struct Due {
    pub outputs: Outputs,
    pub is_logged: bool,
    /// Whether its energies count in the averages.
    pub is_summed: bool,
}

impl Due {
    pub fn has_energies(self) -> bool {
        self.outputs.energies || self.outputs.dhdl || self.is_logged || self.is_summed
    }
}

/// How the files begin.
pub enum Beginning<'a> {
    /// Files of their names are first backed up, as often as that may be done.
    Afresh { most_backups: Option<u32> },
    /// They are cut back to where this checkpoint left them.
    After(&'a Cpt),
}

struct Output {
    path: PathBuf,
    journal: Journal,
}

pub struct Files {
    folder: PathBuf,
    log: Output,
    edr: Output,
    trr: Option<Output>,
    xtc: Option<Output>,
    pull: [Option<Output>; 2],
    dhdl: Option<(DhdlTable, Output)>,
    samples: Option<Samples>,
    pub columns: Columns,
    averages: Averages,
    compression: Compression,
    dt: f64,
    /// Keeps a second run away from the log.
    _lock: Option<File>,
}

/// Locks a log that is there and is a plain file.
fn lock(log: &Path) -> Result<Option<File>> {
    if !log.is_file() || is_stream(log) {
        return Ok(None);
    }
    let file = File::options().append(true).open(log).map_err(cannot_be("written", log))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(Error::File { path: log.into(), reason: "another run is writing this log".into() })
        }
        // As under GROMACS, a file system without locks does not stop the run.
        _ => Ok(Some(file)),
    }
}

impl Files {
    /// Whatever can refuse the run comes before any file changes. `step` is the run's next.
    pub fn open(
        names: &Names,
        input: &RunInput,
        ever: Outputs,
        pull_headers: Headers,
        mut columns: Columns,
        beginning: Beginning,
        step: i64,
    ) -> Result<Self> {
        let earlier_lock = lock(&names.log)?;
        let (marks, history, most_backups): (&[OutputMark], Option<EnergyHistory>, _) = match beginning {
            Beginning::Afresh { most_backups } => (&[], None, most_backups),
            Beginning::After(cpt) => (&cpt.outputs, cpt.history.clone(), Some(u32::MAX)),
        };
        let length_of = |path: &Path| {
            marks.iter().find(|mark| path == names.folder.join(&mark.name)).map(|mark| mark.length as u64)
        };
        let (table, samples) = match DhdlTable::of(input, &columns.of_engine) {
            Some(table) if !table.options.separate_dhdl_file => {
                let pending = history.as_ref().and_then(|history| history.samples.clone());
                (None, Some(Samples::new(table, input.parameters.dt, pending)))
            }
            table => (table, None),
        };
        if length_of(&names.edr).is_some_and(|length| length > 0) && !is_stream(&names.edr) {
            columns.follow(&edr::read_names(&names.edr)?).map_err(|name| Error::File {
                path: names.edr.clone(),
                reason: format!(
                    "it has the term {name:?}, which mote does not compute for this run: use -noappend"
                ),
            })?;
        }
        let trr = (ever.has_trr() || length_of(&names.trr).is_some()).then_some(&names.trr);
        let xtc = (ever.compressed || length_of(&names.xtc).is_some()).then_some(&names.xtc);
        let pull =
            [0, 1].map(|table| pull_headers[table].as_ref().map(|header| (&names.pull[table], header)));
        let paths = [Some(&names.log), Some(&names.edr), trr, xtc, table.as_ref().map(|_| &names.dhdl)]
            .into_iter()
            .flatten();
        let paths = paths.chain(pull.iter().flatten().map(|&(path, _)| path));
        for path in paths.filter(|path| length_of(path).is_none()) {
            backup_name(path, most_backups)?;
            OutputFile::check(path)?;
        }

        let open = |path: &PathBuf, header: &[u8]| -> Result<Output> {
            let length = length_of(path).map_or_else(|| back_up(path, most_backups).map(|()| 0), Ok)?;
            Ok(Output {
                path: path.clone(),
                journal: Journal::open(path.clone(), Mark::unchecked(length), header)?,
            })
        };
        let log = open(&names.log, &[])?;
        drop(earlier_lock);
        let [values, forces] = pull.map(|table| table.map(|(path, header)| open(path, header.as_bytes())));
        let dhdl = table.map(|table| open(&names.dhdl, table.header().as_bytes()).map(|file| (table, file)));
        Ok(Self {
            dhdl: dhdl.transpose()?,
            samples,
            folder: names.folder.clone(),
            pull: [values.transpose()?, forces.transpose()?],
            _lock: lock(&names.log)?,
            log,
            edr: open(
                &names.edr,
                &edr::header(columns.terms.iter().map(|term| [term.name.as_str(), term.unit])),
            )?,
            trr: trr.map(|path| open(path, &[])).transpose()?,
            xtc: xtc.map(|path| open(path, &[])).transpose()?,
            averages: Averages::new(columns.terms.len(), step, history),
            columns,
            compression: Compression::of(input),
            dt: input.parameters.dt,
        })
    }

    pub fn say(&mut self, text: &str) -> Result<()> {
        self.log.journal.append(text.as_bytes())
    }

    pub fn say_averages(&mut self) -> Result<()> {
        self.say(&log_text::averages(&self.columns.terms, &self.averages.whole_run))
    }

    pub fn add(&mut self, observation: Observation, due: Due) -> Result<()> {
        if let Some((table, file)) = self.dhdl.as_mut().filter(|_| due.outputs.dhdl) {
            file.journal.append(table.row(&observation).as_bytes())?;
        }
        if let Some(samples) = self.samples.as_mut().filter(|_| due.outputs.dhdl) {
            samples.add(&observation);
        }
        if due.has_energies() {
            self.add_energies(&observation, due)?;
        }
        if let Some(trr) = self.trr.as_mut().filter(|_| due.outputs.has_trr()) {
            trr.journal.append(&encode_trr(&observation, due.outputs))?;
        }
        if let Some(xtc) = self.xtc.as_mut().filter(|_| due.outputs.compressed) {
            let Observation { step, time, box_vectors, positions, .. } = observation;
            xtc.journal.append(
                &self.compression.encode(Frame { step, time, box_vectors, ..Frame::default() }, positions)?,
            )?;
        }
        Ok(())
    }

    pub fn add_pull_rows(&mut self, texts: Texts) -> Result<()> {
        let mut tables =
            self.pull.iter_mut().zip(texts).filter_map(|(table, text)| Some((table.as_mut()?, text)));
        tables.try_for_each(|(table, text)| table.journal.append(text.as_bytes()))
    }

    fn add_energies(&mut self, observation: &Observation, due: Due) -> Result<()> {
        let &Observation { step, time, .. } = observation;
        if due.outputs.energies || due.is_logged {
            self.columns.measure_constraints(observation);
        }
        let values = &self.columns.values(observation);
        self.averages.count_to(step + 1);
        if due.is_summed {
            self.averages.add(values);
        }
        if due.is_logged {
            self.say(&log_text::energies(step, time, &self.columns.terms, values))?;
        }
        if !due.outputs.energies {
            return Ok(());
        }
        let sums = self.averages.take_latest();
        let frame = edr::Frame { step, time, interval: sums.steps.max(1), dt: self.dt, values };
        let blocks = self.samples.as_mut().map(Samples::take).unwrap_or_default();
        self.edr.journal.append(&edr::encode_whole(&frame, &sums, &blocks))
    }

    /// Brings everything so far to the disk, and returns what a checkpoint at the start of `step` says of it.
    pub fn settle(&mut self, step: i64) -> Result<(Vec<OutputMark>, EnergyHistory)> {
        self.averages.count_to(step);
        let marks =
            self.outputs().map(|output| mark_of(&self.folder, &output.path, output.journal.mark()?.bytes()));
        let samples = self.samples.as_ref().map(|samples| samples.pending.clone());
        Ok((marks.collect::<Result<_>>()?, EnergyHistory { samples, ..self.averages.history() }))
    }

    /// Brings everything so far to the disk.
    pub fn sync(&self) -> Result<()> {
        self.outputs().try_for_each(|output| output.journal.mark().map(drop))
    }

    fn outputs(&self) -> impl Iterator<Item = &Output> {
        let tables = self.pull.iter().flatten().chain(self.dhdl.iter().map(|(_, file)| file));
        [&self.log, &self.edr].into_iter().chain(&self.trr).chain(&self.xtc).chain(tables)
    }
}
