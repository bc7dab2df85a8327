//! Leapfrog and Langevin dynamics: the start, the searches between runs of steps, and what is read back.

use std::time::{Duration, Instant};

use kernels_gpu::molecules::dynamics::books::{Alarm, Bath, Books, Report};
use kernels_gpu::molecules::dynamics::couple::duty;
use kernels_gpu::molecules::nonbonded::layout::{Point, position_of};

use super::climate::Thermometer;
use super::constraints::Effort;
use super::coupling::Coupling;
use super::force_field::{ForceField, volume_of};
use super::mover::{Move, Mover, read_vectors};
use super::renewal::{Planner, Renewal};
use super::state::State;
use super::stepper::{Graphs, Stepper};
use super::thermodynamics::Thermodynamics;
use super::{Observation, Term, Wanted, blow_up, inverse_masses};
use crate::device::Buffer;
use crate::formats::tpr::{PressureCoupling, RunInput};
use crate::{Device, Result};

/// Constraints that turn too far are reported this many times.
const MOST_WARNINGS: u32 = 10;

pub struct Dynamics {
    stepper: Stepper,
    graphs: Graphs,
    thermodynamics: Thermodynamics,
    thermometer: Thermometer,
    planner: Planner,
    /// How the present lists were made, and at which step. `None` if a search is due.
    lists: Option<(Renewal, i64)>,
    /// The next step to take.
    pub step: i64,
    tinit: f64,
    nstenergy: i64,
    /// In deterministic mode: the atoms and the bath as the last search found them.
    searched: Option<(Buffer<Point>, Bath)>,
    warnings: u32,
}

impl Dynamics {
    pub fn new(device: &Device, input: &RunInput, deterministic: bool, saved: Option<State>) -> Result<Self> {
        let parameters = &input.parameters;
        let inverse_masses = inverse_masses(input, |atom| atom.mass);
        let effort = Effort {
            order: parameters.lincs_order as u32,
            rounds: parameters.lincs_iter as u32,
            settles: true,
        };
        let field = ForceField::new(device, input, deterministic)?;
        let coupling = Coupling::new(device, input, &inverse_masses)?;
        let mover = Mover::new(&field, input, inverse_masses, &coupling.class_by_atom, effort)?;
        let stepper = Stepper { field, mover, coupling, dt: parameters.dt };
        let swings = parameters.barostat.pcoupl == PressureCoupling::ParrinelloRahman;
        let growth = [0, 1, 2].map(|axis| if swings { input.box_velocity[axis][axis] } else { 0.0 });
        let bath = saved
            .as_ref()
            .map_or(Bath { vectors: input.box_vectors, growth, energy: 0.0 }, |saved| saved.bath);
        let copies = deterministic.then(|| device.buffer(2 * input.positions.len())).transpose()?;
        let thermometer = Thermometer::new(input);
        let climate = saved.as_ref().map_or(thermometer.at_start(input), |saved| saved.climate);
        let mut dynamics = Self {
            thermodynamics: Thermodynamics::new(input, &stepper),
            stepper,
            graphs: Graphs::default(),
            thermometer,
            planner: Planner::new(device, input, deterministic, climate)?,
            lists: None,
            step: saved.as_ref().map_or(parameters.init_step, |saved| saved.arrays_step),
            tinit: parameters.tinit,
            nstenergy: parameters.output.nstenergy.into(),
            searched: copies.map(|copies| (copies, bath)),
            warnings: 0,
        };
        dynamics.stepper.mover.open_books(dynamics.step, bath)?;
        match saved {
            Some(saved) => {
                let Stepper { field, mover, .. } = &mut dynamics.stepper;
                mover.set_positions(field, &saved.positions)?;
                mover.set_velocities(field, &saved.velocities)?;
                dynamics.advance(saved.step, Duration::MAX)?;
            }
            None => dynamics.start(input)?,
        }
        Ok(dynamics)
    }

    /// Unless the input goes on from another run, makes it meet the constraints and takes out its drift.
    fn start(&mut self, input: &RunInput) -> Result<()> {
        let limit = self.stepper.longest_move();
        let is_fresh = !input.parameters.continuation;
        let Stepper { field, mover, coupling, dt } = &mut self.stepper;
        let mut velocities =
            input.velocities.clone().unwrap_or_else(|| vec![[0.0; 3]; input.positions.len()]);
        if is_fresh {
            coupling.hold_centres(&mut velocities, &mover.inverse_masses);
        }
        let velocities: Vec<_> =
            velocities.into_iter().map(|velocity| velocity.map(|part| part as f32)).collect();

        let is_constrained_now = is_fresh && mover.is_constrained();
        if is_constrained_now {
            mover.search(field, [0.0; 2], None)?;
            mover.queue(field, Move::new(0.0, *dt, limit))?;
            field.place_sites()?;
        }
        mover.set_velocities(field, &velocities)?;
        mover.search(field, [0.0; 2], None)?;
        if is_constrained_now {
            // Leapfrog's velocities are those of the step that led here.
            mover.queue(field, Move::new(0.0, -*dt, limit).in_place())?;
        }
        self.follow_climate().map(drop)
    }

    pub fn terms(&self) -> &[Term] {
        &self.thermodynamics.terms
    }

    /// The lists' settings, once the autotuners have settled.
    pub fn tuned(&mut self) -> Result<Option<Renewal>> {
        let has_kernels = self.stepper.field.is_tuned()?;
        Ok(self.planner.winner(self.step).filter(|_| has_kernels))
    }

    /// Waits for the device, and fails if the run cannot go on.
    fn audit(&mut self) -> Result<Books> {
        let books = blow_up::check(&self.stepper.field, &self.stepper.mover)?;
        let report = Report(books.alarms[Alarm::BoxOutOfRange as usize]);
        if report.0 != 0 {
            let step = books.searched_at + i64::from(report.age()) + 1;
            blow_up::set_box(&mut self.stepper.field, step, books.bath.vectors)?;
        }
        Ok(books)
    }

    /// Audits, and has the next lists sized for the run as it is now.
    fn follow_climate(&mut self) -> Result<Books> {
        let Stepper { field, mover, coupling, .. } = &mut self.stepper;
        let kinetic = coupling.kinetic_energies(field, mover)?;
        let books = self.audit()?;
        let climate =
            self.thermometer.follow(self.planner.climate(), self.step, &kinetic, &books.bath.vectors);
        if self.planner.set_climate(climate)? {
            self.graphs.forget();
        }
        Ok(books)
    }

    /// The lists for the next step, and that step's age.
    fn lists(&mut self) -> Result<(Renewal, u32)> {
        match self.lists.map(|(renewal, since)| (renewal, (self.step - since) as u32)) {
            Some((renewal, age)) if age < renewal.search.steps => Ok((renewal, age)),
            _ => Ok((self.search()?, 0)),
        }
    }

    fn search(&mut self) -> Result<Renewal> {
        self.planner.end();
        // A run that starts or is resumed already has its climate.
        let Books { alarms, searched_at, bath } =
            if self.lists.take().is_some() { self.follow_climate() } else { self.audit() }?;
        self.warn(Report(alarms[Alarm::Turned as usize]), searched_at);
        let Stepper { field, mover, coupling, .. } = &mut self.stepper;
        let step = self.step;
        if coupling.has(duty::BAROSTAT) {
            blow_up::set_box(field, step, bath.vectors)?;
        }
        mover.open_books(step, bath)?;

        // The kernels are tuned first, since that would blur the times of whole steps.
        let renewal = self.planner.begin(step, field.is_tuned()?);
        let copies = self.searched.as_mut().map(|(copies, searched_bath)| {
            *searched_bath = bath;
            copies
        });
        if mover.search(field, [renewal.search.buffer, renewal.prune.buffer], copies)? {
            self.graphs.forget();
        }
        self.lists = Some((renewal, step));
        Ok(renewal)
    }

    fn warn(&mut self, turned: Report, searched_at: i64) {
        if turned.0 != 0 && self.warnings < MOST_WARNINGS {
            self.warnings += 1;
            log::warn!(
                "at step {} a constraint of {} turned by more than lincs-warnangle, as happens before a system blows up{}",
                searched_at + i64::from(turned.age()),
                self.stepper.field.names.of(turned.atom() as usize),
                if self.warnings == MOST_WARNINGS { "; this is the last such warning" } else { "" }
            );
        }
    }

    /// Measuring changes the bits of the forces, so the steps of `nstenergy` do so whether anybody looks or not.
    fn has_energies(&self, step: i64) -> bool {
        self.nstenergy > 0 && step % self.nstenergy == 0
    }

    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        let started = Instant::now();
        while self.step < until {
            let (renewal, age) = self.lists()?;
            let count = i64::from(renewal.search.steps - age).min(until.saturating_sub(self.step));
            let numbers = (self.step..self.step + count).zip(age..);
            let steps: Vec<_> = numbers
                .map(|(number, age)| self.stepper.plan(number, age, self.has_energies(number)))
                .collect();
            if self.planner.winner(self.step) == Some(renewal) {
                self.graphs.queue(&mut self.stepper, &renewal, &steps)?;
            } else {
                steps.iter().try_for_each(|&step| self.stepper.queue(&renewal, step, None))?;
            }
            self.step += count;
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(self.step >= until)
    }

    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        let (renewal, age) = self.lists()?;
        let step = self.step;
        let bath = self.audit()?.bath;
        let Stepper { field, mover, dt, .. } = &mut self.stepper;
        let mut observation = Observation {
            step,
            time: self.tinit + step as f64 * *dt,
            box_vectors: bath.vectors,
            positions: if wanted.positions { mover.positions(field)? } else { Vec::new() },
            velocities: if wanted.velocities { mover.velocities_with_sites(field)? } else { Vec::new() },
            ..Observation::default()
        };
        // Virtual sites are left at zero.
        let mut forces =
            field.device.buffer(if wanted.forces { field.nonbonded.points().len() } else { 0 })?;
        forces.zero()?;

        let plan = self.stepper.plan(step, age, wanted.energies || self.has_energies(step));
        self.stepper.queue(&renewal, plan, Some(forces.span()))?;
        self.step += 1;
        if wanted.energies || wanted.forces {
            // The box that this step leaves may be out of range, which is a fault only of the next.
            blow_up::check(&self.stepper.field, &self.stepper.mover)?;
            observation.forces = read_vectors(&forces)?;
        }
        if wanted.energies {
            let potentials = self.stepper.field.potentials(volume_of(&bath.vectors))?;
            observation.energies = self.thermodynamics.values(&self.stepper, &potentials, &bath)?;
        }
        Ok(observation)
    }

    /// The lists decide the bits. So in deterministic mode a run is saved as the last search found it, and goes
    /// through the steps since then again when it is resumed.
    pub fn state(&mut self) -> Result<State> {
        let step = self.step;
        let bath = self.audit()?.bath;
        let climate = self.planner.climate();
        if let (Some((copies, bath)), Some((_, arrays_step))) = (&self.searched, self.lists) {
            let copies = copies.read(copies.len())?;
            let (positions, velocities) =
                copies.chunks(2).map(|pair| (position_of(pair[0]), position_of(pair[1]))).unzip();
            return Ok(State { step, arrays_step, bath: *bath, climate, reach: 0.0, positions, velocities });
        }
        let Stepper { field, mover, .. } = &mut self.stepper;
        let positions = mover.positions(field)?;
        let velocities = mover.velocities(field)?;
        Ok(State { step, arrays_step: step, bath, climate, reach: 0.0, positions, velocities })
    }
}
