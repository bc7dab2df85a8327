//! Takes the engine from one output to the next, and saves and restores the whole run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::files::{CSV, Compression, Journals, Records, write_final};
use super::history::Curve;
use super::identity::identity;
use super::pull_tables::PullTables;
use super::table;
use super::timetable::{Outputs, Timetable};
use super::writer::{Job, Progress, Writer};
use crate::device::Interrupt;
use crate::error::require;
use crate::formats::Frame;
use crate::formats::tpr::{EwaldGeometry, RunInput};
use crate::molecules::dynamics::{Minimum, Observation, Simulation, Wanted, upgrade_state};
use crate::run::{Folder, LongRun, tidy, warn_of_another_device};
use crate::{Device, Result};

pub struct Run<'a> {
    input: &'a RunInput,
    folder: Arc<Folder>,
    timetable: Timetable,
    simulation: Simulation,
    /// Which of the simulation's terms the energy files have.
    columns: Vec<usize>,
    writer: Writer,
    pull_tables: Option<PullTables>,
    curves: Vec<Curve>,
    /// When this process took its first step, and which that was.
    began: (Instant, i64),
    /// As things stood before the last step was observed, which takes the engine past the end.
    ending: Option<Summary>,
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub step: i64,
    pub last_step: Option<i64>,
    pub time: f64,
    /// Of the steps that this process has taken, if there are any and they take time.
    pub ns_per_day: Option<f64>,
    pub minimum: Option<Minimum>,
}

/// Refuses what can be refused without a device or a folder.
pub fn check(input: &RunInput) -> Result<()> {
    input.check_supported()?;
    let timetable = Timetable::of(&input.parameters);
    if timetable.last.unwrap_or(input.parameters.init_step) > i32::MAX.into() {
        log::warn!("xtc and trr files hold a step in 32 bits, so this run's steps wrap around there");
    }
    if timetable.ever().compressed { Compression::of(input).check(input) } else { Ok(()) }
}

impl<'a> Run<'a> {
    /// Everything that can refuse the run comes before anything in the folder changes.
    pub fn new(
        device: &Device,
        folder: Arc<Folder>,
        input: &'a RunInput,
        deterministic: bool,
    ) -> Result<Self> {
        let identity = identity(input, deterministic);
        let timetable = Timetable::of(&input.parameters);
        let first = input.parameters.init_step;
        let kind = device.info().kind;
        let (simulation, mut records) = match folder
            .checkpoint(&identity)?
            .filter(|saved| !saved.is_at_start())
        {
            Some(checkpoint) => {
                let Progress { device: earlier, step, records } = checkpoint.progress()?;
                require!(
                    timetable.last.is_none_or(|last| last >= step),
                    "the run has taken {} steps, and cannot go back to {}: --steps and nsteps count from its start",
                    step - first,
                    input.parameters.nsteps
                );
                warn_of_another_device(earlier, kind);
                (
                    Simulation::resume(device, input, deterministic, &checkpoint.arrays(upgrade_state)?)?,
                    records,
                )
            }
            None => {
                let simulation = Simulation::new(device, input, deterministic)?;
                let records = Records::default();
                folder.begin(&identity, &Progress { device: kind, step: first, records: records.clone() })?;
                (simulation, records)
            }
        };
        // Along a slab the dipole depends on where the box cuts molecules, so it says nothing of the system.
        let is_slab = input.parameters.nonbonded.ewald_geometry == EwaldGeometry::Slab;
        let unwanted: &[&str] = if is_slab { &["Mu-X", "Mu-Y"] } else { &[] };
        let columns = records.adopt(&folder, simulation.terms(), unwanted)?;
        let terms: &Vec<_> = &columns.iter().map(|&column| simulation.terms()[column].clone()).collect();
        let pull_tables = PullTables::of(input, simulation.step());
        let pull_headers = pull_tables.as_ref().map(PullTables::headers).unwrap_or_default();
        let journals = Journals::open(&folder, input, terms, timetable.ever(), pull_headers, records)?;
        let mut curves = Curve::all(terms, input.parameters.integrator.is_minimiser());
        table::read_back(&folder.file(CSV), |time, energies| {
            curves.iter_mut().for_each(|curve| curve.add(time, energies));
        })?;
        let writer = Writer::new(Arc::clone(&folder), identity, kind, input.positions.len(), journals);
        let began = (Instant::now(), simulation.step());
        Ok(Self {
            input,
            folder,
            timetable,
            simulation,
            columns,
            writer,
            pull_tables,
            curves,
            began,
            ending: None,
        })
    }

    /// Waits until every frame and checkpoint is on the disk. The run cannot go on afterwards.
    pub fn close(&mut self) -> Result<()> {
        self.writer.close()
    }

    pub fn curves(&self) -> &[Curve] {
        &self.curves
    }

    pub fn summary(&self) -> Summary {
        const PS_A_SECOND_IN_NS_A_DAY: f64 = 86.4;
        self.ending.unwrap_or_else(|| {
            let parameters = &self.input.parameters;
            let step = self.simulation.step();
            let minimum = self.simulation.minimum();
            let seconds = self.began.0.elapsed().as_secs_f64();
            let steps = step - self.began.1;
            let speed = PS_A_SECOND_IN_NS_A_DAY * steps as f64 * parameters.dt / seconds;
            Summary {
                step,
                last_step: self.timetable.last,
                time: tidy(parameters.tinit + step as f64 * parameters.dt),
                ns_per_day: (steps > 0 && minimum.is_none()).then_some(speed),
                minimum,
            }
        })
    }

    /// Sends on the rows that the steps so far have left on the device.
    fn fetch_pull_rows(&mut self) -> Result<()> {
        let Some(tables) = &mut self.pull_tables else { return Ok(()) };
        self.writer.send(Job::PullRows(tables.fetch(&mut self.simulation)?))
    }

    fn is_at_end(&self) -> bool {
        self.timetable.last == Some(self.simulation.step())
            || self.simulation.minimum().is_some_and(|minimum| minimum.has_ended)
    }

    fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        let mut observation = self.simulation.observe(wanted)?;
        self.fetch_pull_rows()?;
        observation.time = tidy(observation.time);
        if wanted.energies {
            observation.energies = self.columns.iter().map(|&column| observation.energies[column]).collect();
        }
        self.curves.iter_mut().for_each(|curve| curve.add(observation.time, &observation.energies));
        Ok(observation)
    }
}

impl LongRun for Run<'_> {
    fn advance(&mut self, patience: Duration, _: &Interrupt) -> Result<bool> {
        let started = Instant::now();
        self.writer.poll()?;
        while !self.is_at_end() {
            let step = self.simulation.step();
            let left = patience.saturating_sub(started.elapsed());
            let next = self.timetable.next(step);
            let horizon = self.pull_tables.as_ref().map_or(i64::MAX, PullTables::horizon);
            if step >= horizon {
                self.fetch_pull_rows()?;
            } else if next > step {
                self.simulation.advance(next.min(horizon), left)?;
            } else {
                let outputs = self.timetable.at(step);
                let observation = self.observe(outputs.wanted())?;
                self.writer.send(Job::Frame { observation: observation.into(), outputs, is_last: false })?;
            }
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(self.is_at_end())
    }

    /// The checkpoint is written in the background. [`Run::close`] waits for it.
    fn save(&mut self) -> Result<()> {
        let state = self.simulation.state()?;
        self.fetch_pull_rows()?;
        self.writer.send(Job::Checkpoint { step: self.simulation.step(), state })
    }

    fn finish(&mut self, _: &Interrupt) -> Result<bool> {
        self.save()?;
        let summary = *self.ending.insert(self.summary());
        let outputs = Outputs { energies: true, ..self.timetable.at(summary.step) };
        let wanted = Wanted { positions: true, velocities: summary.minimum.is_none(), ..outputs.wanted() };
        let observation = self.observe(wanted)?;
        let Observation { step, time, box_vectors, .. } = observation;
        let positions = &observation.positions.clone();
        let velocities = &observation.velocities.clone();
        self.writer.send(Job::Frame { observation: observation.into(), outputs, is_last: true })?;
        self.close()?;
        let frame = Frame { step, time, box_vectors, positions, velocities, forces: &[] };
        write_final(&self.folder, self.input, frame)?;
        Ok(true)
    }
}
