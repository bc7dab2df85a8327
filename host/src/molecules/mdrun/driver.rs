//! Starts a run, afresh or from a checkpoint, and takes it from one output to the next.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use kernels_gpu::molecules::global_state::Clock;

use super::appending::can_append;
use super::bias::add_plumed;
use super::columns::Columns;
use super::files::{Beginning, Due, Files};
use super::handover::Layout;
use super::log_text;
use super::names::{Appending, Names, Options, back_up, backup_name};
use super::restart::{self, Restart};
use super::writer::{Job, Writer};
use crate::device::Interrupt;
use crate::error::require;
use crate::formats::tpr::RunInput;
use crate::formats::{Frame, OutputFile, gro};
use crate::intervals::{greatest_common_divisor, next_multiple};
use crate::molecules::dynamics::description::{Method, RunDescription};
use crate::molecules::dynamics::{Dynamics, Minimum, Observation, Simulation, Start, Wanted};
use crate::molecules::ensemble::Candidate;
use crate::molecules::forces::plumed::StopFlag;
use crate::molecules::forces::term::ForceTerm;
use crate::molecules::run::pull_tables::PullTables;
use crate::molecules::run::{Outputs, Timetable, final_positions, identity};
use crate::molecules::run_input::is_modular;
use crate::run::{Background, LongRun, tidy};
use crate::{Device, Result};

pub struct Run {
    input: RunInput,
    options: Options,
    names: Names,
    timetable: Timetable,
    simulation: Simulation,
    writer: Background<Job>,
    pull_tables: Option<PullTables>,
    frames_need_positions: bool,
    stop: StopFlag,
    /// The step that this process began with.
    first_step: i64,
    /// From when and which step the speed is measured.
    timed_since: (Instant, i64),
    /// The step at which that is to start again.
    reset_at: Option<i64>,
    /// Of a minimisation's last frame.
    last_potential: Option<f64>,
    /// What the latest step of an exchange has found, until it is taken.
    candidate: Option<Candidate>,
    /// As things stood before the last step was observed, which takes the engine past the end.
    ending: Option<(i64, Option<Minimum>)>,
}

impl Run {
    /// Everything that can refuse the run comes before any file changes.
    pub fn new(device: &Device, input: RunInput, options: Options) -> Result<Self> {
        Self::with_terms(device, input, options, Vec::new())
    }

    /// With a caller's own forces.
    pub fn with_terms(
        device: &Device,
        mut input: RunInput,
        options: Options,
        mut further_terms: Vec<Box<dyn ForceTerm>>,
    ) -> Result<Self> {
        let kind = device.info().kind;
        let identity = identity(&input, options.deterministic);
        let layout = Layout::of(&input);
        let is_minimisation = input.parameters.integrator.is_minimiser();
        let path = options.earlier_checkpoint.as_ref().filter(|_| !is_minimisation);
        require!(
            options.appending != Appending::Required || path.is_none_or(|path| path.exists()),
            "-append needs the checkpoint of -cpi, which is not there"
        );
        let path = path.filter(|path| path.exists());
        let restart = path.map(|path| Restart::read(path, &layout, &identity, kind)).transpose()?;
        let cpt = restart.as_ref().map(|restart| &restart.cpt);
        let first_step = cpt.map_or(input.parameters.init_step, |cpt| cpt.step);
        let timetable = timetable_from(first_step, &input, &options)?;

        let appends = cpt.map_or(Ok(false), |cpt| can_append(cpt, &options.names, options.appending))?;
        let part = cpt.map_or(1, |cpt| cpt.part.saturating_add(1));
        let is_a_part = options.appending == Appending::Never || (cpt.is_some() && !appends);
        let names = if is_a_part { options.names.of_part(part) } else { options.names.clone() };
        OutputFile::check(&names.checkpoint)?;
        if options.writes_configuration {
            OutputFile::check(&names.configuration)?;
            backup_name(&names.configuration, options.most_backups)?;
        }

        let opening = log_text::opening(&options.command_line, device, &input, first_step);
        let saved = restart.as_ref().and_then(|restart| restart.own.as_ref());
        let inherited = cpt.filter(|_| saved.is_none()).map(|cpt| layout.take_over(&mut input, cpt));
        let stop = add_plumed(device, &input, &options, cpt.is_some(), &mut further_terms)?;
        let start = Start {
            deterministic: options.deterministic,
            saved,
            inherited: inherited.as_ref(),
            further_terms,
        };
        let simulation = Simulation::start(device, &described(&input, &options)?, start)?;

        let beginning = cpt
            .filter(|_| appends)
            .map_or(Beginning::Afresh { most_backups: options.most_backups }, Beginning::After);
        let ever = Outputs { positions: timetable.ever().positions || is_minimisation, ..timetable.ever() };
        let pull_tables = PullTables::of(&input, first_step);
        let mut files = Files::open(
            &names,
            &input,
            ever,
            pull_tables.as_ref().map(PullTables::headers).unwrap_or_default(),
            Columns::of(&input, simulation.terms()),
            beginning,
            first_step,
        )?;
        files.say(&opening)?;
        let frames_need_positions = files.columns.need_positions();
        let waits = options.exchange_interval.is_some();
        let writer = Writer { files, names: names.clone(), layout, identity, device: kind, part, waits }
            .start(saved)?;
        Ok(Self {
            reset_at: timetable
                .last
                .filter(|_| options.resets_half_way)
                .map(|last| first_step.midpoint(last)),
            input,
            options,
            names,
            timetable,
            simulation,
            writer,
            pull_tables,
            frames_need_positions,
            stop,
            first_step,
            timed_since: (Instant::now(), first_step),
            last_potential: None,
            candidate: None,
            ending: None,
        })
    }

    /// The steps that this process has taken, and how many it is to take at most.
    pub fn progress(&self) -> (i64, Option<i64>) {
        (self.step() - self.first_step, self.timetable.last.map(|last| last - self.first_step))
    }

    pub fn step(&self) -> i64 {
        self.ending.map_or(self.simulation.step(), |(step, _)| step)
    }

    pub fn minimum(&self) -> Option<Minimum> {
        self.ending.map_or(self.simulation.minimum(), |(_, minimum)| minimum)
    }

    /// Ends the log of a run that has finished or been stopped, and returns the lines that sum it up.
    pub fn conclude(&mut self) -> Result<String> {
        let parameters = &self.input.parameters;
        let summary = match self.minimum() {
            Some(minimum) => log_text::minimum(&minimum, parameters, self.progress().0 + 1),
            None => {
                self.writer.send(Job::Averages)?;
                let (since, from) = self.timed_since;
                log_text::performance(
                    (self.step() - from) as f64 * parameters.dt,
                    since.elapsed().as_secs_f64(),
                )
            }
        };
        self.writer.send(Job::Text(summary.clone() + log_text::FINISHED))?;
        self.writer.close().map(|()| summary)
    }

    /// Ends the log of a run that has failed, if that can still be done.
    pub fn abandon(&mut self, error: &str) -> Result<()> {
        if self.writer.is_open() {
            self.writer.send(Job::Text(format!("Fatal error:\n{error}\n")))?;
        }
        self.writer.close()
    }

    /// Works for about `patience`, on the steps before `limit`.
    pub fn advance_to(&mut self, limit: i64, patience: Duration) -> Result<()> {
        let started = Instant::now();
        self.writer.poll()?;
        while !self.is_at_end() && self.simulation.step() < limit {
            let step = self.simulation.step();
            if self.reset_at.take_if(|at| *at <= step).is_some() {
                self.timed_since = (Instant::now(), step);
            }
            let next = self.next_due(step);
            let horizon = self.pull_tables.as_ref().map_or(i64::MAX, PullTables::horizon);
            if step >= horizon {
                self.fetch_pull_rows()?;
            } else if next > step {
                // PLUMED may ask for a stop at any step, and such steps are not queued ahead anyway.
                let limit = if self.options.plumed.is_some() { step + 1 } else { limit };
                self.simulation
                    .advance(next.min(horizon).min(limit), patience.saturating_sub(started.elapsed()))?;
            } else {
                let due = self.due_at(step);
                let is_exchanged =
                    self.options.exchange_interval.is_some_and(|interval| step > 0 && step % interval == 0);
                let observation =
                    self.observe(due, Wanted { energies: is_exchanged, ..Wanted::default() })?;
                self.candidate = is_exchanged.then(|| Candidate::of(self.simulation.terms(), &observation));
                self.writer.send(Job::Frame(observation.into(), due))?;
            }
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(())
    }

    /// Takes the next step, writes what is due at it, and returns that with whatever is wanted `besides`.
    pub fn take_step(&mut self, besides: Wanted) -> Result<Observation> {
        let due = self.due_at(self.simulation.step());
        let observation = self.observe(due, besides)?;
        self.writer.send(Job::Frame(observation.clone().into(), due))?;
        Ok(observation)
    }

    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    pub fn take_candidate(&mut self) -> Option<Candidate> {
        self.candidate.take()
    }

    /// # Panics
    /// In a minimisation.
    pub fn dynamics(&mut self) -> &mut Dynamics {
        self.simulation.dynamics().expect("it is no minimisation")
    }

    /// Adds to the log.
    pub fn say(&mut self, text: String) -> Result<()> {
        self.writer.send(Job::Text(text))
    }

    /// Waits until all that has been sent to the files is written.
    pub fn wait_for_files(&mut self) -> Result<()> {
        let (sender, done) = mpsc::channel();
        self.writer.send(Job::Signal(sender))?;
        done.recv().or_else(|_| self.writer.close())
    }

    /// Puts a replica's checkpoint in its place, once it is written.
    pub fn commit_checkpoint(&self) -> Result<()> {
        if self.options.writes_checkpoints { restart::commit(&self.names.checkpoint) } else { Ok(()) }
    }

    /// Sends on the rows that the steps so far have left on the device.
    fn fetch_pull_rows(&mut self) -> Result<()> {
        let Some(tables) = &mut self.pull_tables else { return Ok(()) };
        self.writer.send(Job::PullRows(tables.fetch(&mut self.simulation)?))
    }

    pub fn is_at_end(&self) -> bool {
        self.timetable.last == Some(self.simulation.step())
            || self.stop.is_raised()
            || self.minimum().is_some_and(|minimum| minimum.has_ended)
    }

    /// `nstlog` and `nstcalcenergy`.
    fn intervals(&self) -> [i64; 2] {
        let output = &self.input.parameters.output;
        [output.nstlog, output.nstcalcenergy].map(i64::from)
    }

    fn due_at(&self, step: i64) -> Due {
        let [is_logged, is_summed] = self.intervals().map(|interval| interval > 0 && step % interval == 0);
        let outputs = self.timetable.at(step);
        match self.minimum() {
            // Only the moves that have lowered the energy are written.
            Some(minimum) => {
                let energies = self.last_potential != Some(minimum.potential);
                Due { outputs: Outputs { energies, ..outputs }, is_logged: energies, is_summed: false }
            }
            None => Due { outputs, is_logged, is_summed },
        }
    }

    fn next_due(&self, step: i64) -> i64 {
        let intervals = self
            .intervals()
            .into_iter()
            .chain(self.options.exchange_interval)
            .filter(|&interval| interval > 0);
        let multiples = intervals.map(|interval| next_multiple(step, interval));
        multiples.chain(self.reset_at).fold(self.timetable.next(step), i64::min)
    }

    fn observe(&mut self, due: Due, besides: Wanted) -> Result<Observation> {
        let Wanted { positions, velocities, forces, .. } = due.outputs.wanted();
        let is_frame = due.outputs.energies || due.is_logged;
        let wanted = Wanted {
            energies: due.has_energies() || besides.energies,
            positions: positions || besides.positions || (is_frame && self.frames_need_positions),
            velocities: velocities || besides.velocities,
            forces,
        };
        self.last_potential = self.minimum().map(|minimum| minimum.potential);
        let observation = self.simulation.observe(wanted)?;
        self.fetch_pull_rows()?;
        Ok(Observation { time: tidy(observation.time), ..observation })
    }

    pub fn write_configuration(&self, last: &Observation) -> Result<()> {
        let &Observation { step, time, box_vectors, ref positions, ref velocities, .. } = last;
        let frame = Frame { step, time, box_vectors, positions, velocities, forces: &[] };
        let positions = &final_positions(&self.input, &frame);
        back_up(&self.names.configuration, self.options.most_backups)?;
        gro::write(&self.names.configuration, &self.input.topology, &Frame { positions, ..frame })
    }
}

impl LongRun for Run {
    fn advance(&mut self, patience: Duration, _: &Interrupt) -> Result<bool> {
        self.advance_to(i64::MAX, patience).map(|()| self.is_at_end())
    }

    /// The checkpoint is written in the background. As under GROMACS, a minimisation has none.
    fn save(&mut self) -> Result<()> {
        let step = self.simulation.step();
        if !self.options.writes_checkpoints || self.minimum().is_some() {
            return Ok(());
        }
        let own = self.simulation.state()?;
        self.fetch_pull_rows()?;
        let at_whole_step = !is_modular(&self.input);
        let present = self.dynamics().outward_state(at_whole_step)?;
        let clock = Clock { start: self.input.parameters.tinit, time_step: self.input.parameters.dt };
        let time = tidy(clock.time_at(step));
        self.writer.send(Job::Checkpoint { step, time, present, own })
    }

    fn finish(&mut self, _: &Interrupt) -> Result<bool> {
        self.save()?;
        let step = self.simulation.step();
        let minimum = self.minimum();
        let mut due = self.due_at(step);
        if minimum.is_some() {
            due.outputs.positions = true;
            due.outputs.forces = self.timetable.ever().forces;
        } else {
            due.outputs.energies = true;
            due.is_logged = true;
        }
        let last = self
            .observe(due, Wanted { positions: true, velocities: minimum.is_none(), ..Wanted::default() })?;
        self.ending = Some((step, minimum));
        // `grompp -t state.cpt -e ener.edr` wants the very time that it has read, in `f32`.
        let time = f64::from(last.time as f32);
        self.writer.send(Job::Frame(Observation { time, ..last.clone() }.into(), due))?;
        if self.options.writes_configuration {
            self.write_configuration(&last)?;
        }
        Ok(true)
    }
}

/// For a run whose next step is `step`.
fn timetable_from(step: i64, input: &RunInput, options: &Options) -> Result<Timetable> {
    let mut timetable = Timetable::of(&input.parameters);
    if let Some(steps) = options.steps {
        timetable.last = (steps >= 0).then(|| step.saturating_add(steps));
    }
    require!(
        timetable.last.is_none_or(|last| last >= step),
        "the checkpoint is of step {step}, which is past the end of the run input file: extend that with `gmx \
         convert-tpr`, or give -nsteps"
    );
    Ok(timetable)
}

fn described<'a>(input: &'a RunInput, options: &Options) -> Result<RunDescription<'a>> {
    let mut run = RunDescription::of(input)?;
    if let Method::Dynamics(dynamics) = &mut run.method
        && options.deterministic
    {
        // The steps that a resumed run takes again must sum energies wherever the first run did.
        let output = &input.parameters.output;
        let intervals = [output.nstcalcenergy, output.nstlog]
            .map(i64::from)
            .into_iter()
            .chain(dynamics.energy_interval)
            .chain(options.exchange_interval);
        dynamics.energy_interval = intervals.filter(|&steps| steps > 0).reduce(greatest_common_divisor);
    }
    Ok(run)
}
