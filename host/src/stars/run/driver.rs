//! Takes the integrator from one output to the next, and saves and restores the whole run.

use std::io::Write;
use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use super::diagnostics::Sample;
use super::energy::{Energy, potentials};
use super::files::{FINAL, MERGED, STOPPED};
use super::hopeless::{TightPairs, tight_pairs};
use super::neighbours::surroundings;
use super::options::Options;
use super::pairs::bound_pairs;
use super::recorder::{Recorder, Records};
use super::sections::sections_of;
use super::start::{Origin, Progress, Start, usual_row_interval, warn_of_softening, warn_of_units};
use super::structure::Structure;
use crate::device::Interrupt;
use crate::error::require;
use crate::formats::write_particles;
use crate::parallel::Ranks;
use crate::run::{Folder, Identity, LongRun, warn_of_another_device};
use crate::stars::hermite::{InitialForces, Integrator, State};
use crate::{Device, Error, Particles, Result};

/// Pairs are looked at again after this share of the steps that one may take. A tight pair makes that soon.
const STEPS_BETWEEN_LOOKS: f64 = 1e-3;

pub struct Run<'a> {
    device: &'a Device,
    ranks: &'a Ranks,
    folder: &'a Folder,
    options: &'a Options,
    identity: Identity,
    integrator: Integrator,
    recorder: Recorder<'a>,
    bodies: usize,
    /// No output is due before it, and no step has gone past it.
    time: f64,
    /// The block step at which pairs were last looked at.
    looked_at: u64,
    warned_of_pairs: bool,
}

pub struct Summary {
    pub bodies: usize,
    pub time: f64,
    pub starting_energy: Energy,
    /// The energy in the latest row.
    pub energy: Energy,
    pub block_steps: u64,
    pub particle_steps: u64,
    pub shortest_step: Option<f64>,
}

impl<'a> Run<'a> {
    /// Everything that can refuse the run comes before anything in the folder changes.
    pub fn new(
        device: &'a Device,
        ranks: &'a Ranks,
        folder: &'a Folder,
        options: &'a Options,
        start: Start,
    ) -> Result<Self> {
        let bodies = start.bodies();
        let gravity = options.settings.gravity;
        let Start { identity, origin } = start;
        let assemble = |identity, integrator: Integrator, records, time, warned_of_pairs| -> Result<Self> {
            let recorder = Recorder::open(folder, options, records)?;
            let looked_at = integrator.block_steps();
            Ok(Self {
                device,
                ranks,
                folder,
                options,
                identity,
                integrator,
                recorder,
                bodies,
                time,
                looked_at,
                warned_of_pairs,
            })
        };
        match origin {
            Origin::Input { particles, merged_rows, planned } => {
                let (initial_forces, structure) = thread::scope(|scope| {
                    let measuring = scope.spawn(|| Structure::of(&particles, gravity.g));
                    (
                        InitialForces::new(device, ranks, options.settings, &particles, &Default::default()),
                        result_of(measuring),
                    )
                });
                // A hopeless pair is the likely cause, and has a remedy.
                if let Err(Error::Overflow { .. }) = initial_forces {
                    refuse_or_warn(tight_pairs(&structure.pairs, options, 0.0))?;
                }
                let initial_forces = initial_forces?;
                let potentials = initial_forces.potentials.clone();
                let energy = Energy::of(&particles, &potentials, &structure);
                require!(energy.total().is_finite(), "the energy overflows double precision");
                warn_of_softening(&structure, gravity.softening);
                warn_of_units(&energy, &structure, gravity.g, gravity.softening);
                let warned = refuse_or_warn(tight_pairs(&structure.pairs, options, 0.0))?;
                let integrator = initial_forces.integrator(device, ranks)?;
                let mut records = planned.unwrap_or_else(|| {
                    Records::new(energy, usual_row_interval(&particles, &structure, options))
                });
                records.adopt(options, 0.0, folder)?;

                let progress = Progress {
                    device: device.info().kind,
                    ranks: Some(ranks.share().count),
                    time: 0.0,
                    bodies,
                    records,
                };
                folder.begin(&identity, &progress)?;
                merged_rows.map_or(Ok(()), |rows| write_merged_rows(folder, &rows))?;
                let mut run = assemble(identity, integrator, progress.records, 0.0, warned)?;
                // The first row needs nothing that is not known by now.
                if options.until > 0.0 {
                    run.recorder.add_snapshot(0.0, &particles)?;
                    run.recorder.add_row(
                        Sample { time: 0.0, particles, potentials, steps: [0; 2] },
                        Some(structure),
                    )?;
                }
                Ok(run)
            }
            Origin::Checkpoint {
                progress: Progress { device: kind, ranks: earlier_ranks, time, mut records, .. },
                state,
            } => {
                let until = options.until;
                require!(
                    until >= time,
                    "the run has reached t = {time:?}, and cannot go back to --until {until:?}"
                );
                warn_of_another_device(kind, device.info().kind);
                if gravity.deterministic && earlier_ranks.is_some_and(|count| count != ranks.share().count) {
                    log::warn!(
                        "the checkpoint is from another number of ranks, so the run will not repeat bit for bit"
                    );
                }
                let mut integrator = Integrator::resume(device, ranks, options.settings, &state)?;
                let warned = refuse_or_warn(look_at_pairs(&mut integrator, options, time)?.1)?;
                records.adopt(options, time, folder)?;
                assemble(identity, integrator, records, time, warned)
            }
        }
    }

    fn advance_and_record(&mut self, patience: Duration) -> Result<bool> {
        let due = self.recorder.due();
        let next = due.into_iter().flatten().reduce(f64::min);
        // An output may be due a rounding error before the end of the run that this one resumes.
        let goal = next.unwrap_or(self.options.until).max(self.time);
        let arrived = self.integrator.advance(goal, patience);
        // The row of a run that has just failed is worth having.
        if arrived.is_ok() { self.recorder.poll() } else { self.recorder.flush() }?;
        let arrived = arrived?;
        self.time = if arrived { goal } else { self.time.max(self.integrator.time()) };

        if arrived && next.is_some() {
            let particles = self.integrator.particles_at(goal)?;
            let [row, snapshot] = due;
            if snapshot == next {
                self.recorder.add_snapshot(goal, &particles)?;
            }
            if row == next {
                let potentials =
                    potentials(self.device, self.ranks, self.options.settings.gravity, &particles)?;
                self.recorder
                    .add_row(Sample { time: goal, particles, potentials, steps: self.steps() }, None)?;
            }
        }
        self.watch_pairs()?;
        Ok(arrived && next.is_none())
    }

    pub fn summary(&self) -> Summary {
        let [block_steps, particle_steps] = self.steps();
        let records = self.recorder.records();
        Summary {
            bodies: self.bodies,
            time: self.time,
            starting_energy: records.starting_energy,
            energy: records.energy,
            block_steps,
            particle_steps,
            shortest_step: Some(self.integrator.shortest_step()).filter(|step| step.is_normal()),
        }
    }

    fn steps(&self) -> [u64; 2] {
        [self.integrator.block_steps(), self.integrator.particle_steps()]
    }

    fn progress(&mut self) -> Result<(Progress, State)> {
        let device = self.device.info().kind;
        let records = self.recorder.settle()?;
        let ranks = Some(self.ranks.share().count);
        Ok((
            Progress { device, ranks, time: self.time, bodies: self.bodies, records },
            self.integrator.state()?,
        ))
    }

    fn watch_pairs(&mut self) -> Result<()> {
        let steps = self.integrator.block_steps();
        if ((steps - self.looked_at) as f64) < STEPS_BETWEEN_LOOKS * self.options.max_pair_steps {
            return Ok(());
        }
        self.looked_at = steps;
        let time = self.time;
        let (particles, Some(TightPairs { description, hopeless, remedy })) =
            look_at_pairs(&mut self.integrator, self.options, time)?
        else {
            return Ok(());
        };
        if hopeless {
            let path = self.folder.file(STOPPED);
            self.save()?;
            write_particles(self.folder.create(STOPPED)?, &particles)?;
            return Err(Error::Invalid(format!(
                "at t = {time:?} {description}. The bodies at that time are in {}: start a new run from there with \
                 {remedy}, which replaces tight pairs by their centres of mass (its time starts at 0, so --until {:?} \
                 is what is left), or raise --max-pair-steps and --resume",
                path.display(),
                self.options.until - time
            )));
        }
        if !std::mem::replace(&mut self.warned_of_pairs, true) {
            log::warn!("at t = {time:?} {description}");
        }
        Ok(())
    }
}

impl LongRun for Run<'_> {
    /// It also returns at each output. An interrupt drops the step or the output that is under way.
    fn advance(&mut self, patience: Duration, interrupt: &Interrupt) -> Result<bool> {
        interrupt.guard(|| self.advance_and_record(patience)).unwrap_or_else(|| {
            self.time = self.time.max(self.integrator.time());
            Ok(false)
        })
    }

    fn save(&mut self) -> Result<()> {
        let (progress, state) = self.progress()?;
        self.folder.save(&self.identity, &progress, &sections_of(&state))
    }

    /// The checkpoint and the outputs are all written at once.
    fn finish(&mut self, interrupt: &Interrupt) -> Result<bool> {
        let (progress, state) = self.progress()?;
        let steps = self.steps();
        let Self { device, ranks, folder, options, identity, integrator, recorder, time, .. } = self;
        let gravity = options.settings.gravity;
        let write_outputs = || {
            let particles = integrator.particles_at(*time)?;
            let (potentials, structure) = thread::scope(|scope| -> Result<_> {
                let writing = scope.spawn(|| write_particles(folder.create(FINAL)?, &particles));
                let measuring = scope.spawn(|| Structure::of(&particles, gravity.g));
                let potentials = potentials(device, ranks, gravity, &particles)?;
                recorder.add_snapshot(*time, &particles)?;
                result_of(writing)?;
                Ok((potentials, result_of(measuring)))
            })?;
            let sample = Sample { time: *time, particles, potentials, steps };
            recorder.add_row(sample, Some(structure))?;
            recorder.flush()
        };
        let has_finished = thread::scope(|scope| {
            let saving = scope.spawn(|| folder.save(identity, &progress, &sections_of(&state)));
            let written = interrupt.guard(write_outputs).transpose()?;
            result_of(saving).map(|()| written.is_some())
        })?;
        if !has_finished {
            folder.remove(|name| name == FINAL)?;
        }
        Ok(has_finished)
    }
}

/// `time` must not be past a block step that has yet to be taken.
fn look_at_pairs(
    integrator: &mut Integrator,
    options: &Options,
    time: f64,
) -> Result<(Particles, Option<TightPairs>)> {
    integrator.advance(time, Duration::MAX)?;
    let particles = integrator.particles_at(time)?;
    let pairs = bound_pairs(&particles, &surroundings(&particles), options.settings.gravity.g);
    Ok((particles, tight_pairs(&pairs, options, time)))
}

/// Returns whether it warned.
fn refuse_or_warn(tight: Option<TightPairs>) -> Result<bool> {
    let Some(tight) = tight else { return Ok(false) };
    require!(!tight.hopeless, "{}", tight.advice());
    log::warn!("{}", tight.advice());
    Ok(true)
}

fn write_merged_rows(folder: &Folder, rows: &[usize]) -> Result<()> {
    folder.create(MERGED)?.write(|file| {
        writeln!(file, "input_row,output_row")?;
        rows.iter().enumerate().try_for_each(|(input, output)| writeln!(file, "{input},{output}"))
    })
}

fn result_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
