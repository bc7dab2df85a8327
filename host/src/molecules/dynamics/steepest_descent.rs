//! Steepest descent, with GROMACS's rule for the length of a step.

use std::time::{Duration, Instant};

use kernels_gpu::molecules::global_state::GlobalState;
use kernels_gpu::vector::dot;

use super::constraints::SolverOptions;
use super::description::{DescentOptions, LincsOptions, RunDescription};
use super::state::{self, POSITIONS, STEP_SIZE, STEPS, Steps};
use super::thermodynamics::{ENERGY, Pressure, Put};
use super::updater::{UpdateOptions, Updater};
use super::{Minimum, Observation, Start, Term, Wanted, blow_up, inverse_masses};
use crate::formats::Sections;
use crate::molecules::forces::nonbonded::tensor;
use crate::molecules::forces::{ForceField, Potentials};
use crate::molecules::system::volume_of;
use crate::{Device, Result};

/// What the step size is multiplied by after a move that lowered the energy, and after one that did not.
const GROWTH: f64 = 1.2;
const SHRINKAGE: f64 = 0.5;

/// A shorter move than this, in nm, is lost in the rounding of the positions.
const LEAST_STEP_SIZE: f64 = 1e-6;

/// Waters are triangles of LINCS here, since forces must be projected. They need a long series.
const LINCS_ORDER: u32 = 16;
const LINCS_ITERATIONS: u32 = 3;

/// Positions that have been evaluated.
struct Configuration {
    positions: Vec<[f32; 3]>,
    /// Less what lies along constraints.
    forces: Vec<[f64; 3]>,
    potentials: Potentials,
    pressure: Pressure,
    /// The greatest force, and its atom.
    steepest: (f64, usize),
}

struct Evaluator {
    field: ForceField,
    updater: Updater,
    /// As it was at the start. A minimisation changes none of it.
    globals: GlobalState,
}

pub struct SteepestDescent {
    evaluator: Evaluator,
    best: Configuration,
    /// How far the atom with the greatest force moves next.
    step_size: f64,
    tolerance: f64,
    pub step: i64,
    pub terms: Vec<Term>,
}

impl SteepestDescent {
    pub fn new(device: &Device, run: &RunDescription, options: DescentOptions, start: Start) -> Result<Self> {
        let system = &run.system;
        let atoms = system.positions.len();
        let field = ForceField::new(device, system, start.deterministic, start.further_terms)?;
        let lincs = LincsOptions { order: LINCS_ORDER, iterations: LINCS_ITERATIONS, ..run.lincs };
        let solver = SolverOptions { lincs, settles: false };
        let unit_masses = inverse_masses(system.topology, |_| 1.0);
        let updater = Updater::new(&field, system.topology, unit_masses, &vec![0; atoms], solver)?;
        let mut evaluator = Evaluator { globals: field.globals.read()?, field, updater };

        let mut step = system.first_step;
        let mut step_size = options.first_step_size;
        if let Some(sections) = start.saved {
            step = Steps::of(sections)?.next;
            step_size = sections.value(STEP_SIZE)?;
            evaluator.field.restore(sections)?;
            evaluator
                .updater
                .set_positions(&mut evaluator.field, &state::vectors(sections, POSITIONS, atoms)?)?;
        } else if !run.is_continuation && evaluator.updater.is_constrained() {
            evaluator.shift(step, 1.0)?;
            blow_up::check(&evaluator.field, &evaluator.updater)?;
        }
        let best = match evaluator.evaluate(step)? {
            Ok(configuration) => configuration,
            Err(atom) => return Err(evaluator.field.infinite_force(atom)?),
        };
        let mut terms = Vec::new();
        best.list(&mut |name, unit, _| terms.push(Term { name: name.into(), unit }));
        Ok(Self { evaluator, best, step_size, tolerance: options.tolerance, step, terms })
    }

    pub fn minimum(&self) -> Minimum {
        let (largest_force, atom) = self.best.steepest;
        let converged = largest_force < self.tolerance || largest_force == 0.0;
        let has_ended = converged || self.step_size < LEAST_STEP_SIZE;
        Minimum { has_ended, converged, potential: self.best.potentials.total(), largest_force, atom }
    }

    pub fn advance(&mut self, until: i64, patience: Duration) -> Result<bool> {
        let started = Instant::now();
        while self.step < until && !self.minimum().has_ended {
            self.try_a_move()?;
            if started.elapsed() >= patience {
                break;
            }
        }
        Ok(self.step >= until || self.minimum().has_ended)
    }

    fn try_a_move(&mut self) -> Result<()> {
        let evaluator = &mut self.evaluator;
        let best = &self.best;
        evaluator.updater.set_positions(&mut evaluator.field, &best.positions)?;
        evaluator.updater.set_velocities(&mut evaluator.field, &divided(&best.forces, best.steepest.0))?;
        evaluator.shift(self.step, self.step_size)?;
        let globals = evaluator.field.globals.read()?;
        let held = blow_up::FAILURES.into_iter().all(|alarm| globals.report(alarm).is_none());
        let reached = if held { evaluator.evaluate(self.step)?.ok() } else { None };
        match reached.filter(|configuration| configuration.potentials.total() < best.potentials.total()) {
            Some(configuration) => {
                self.best = configuration;
                self.step_size *= GROWTH;
            }
            None => self.step_size *= SHRINKAGE,
        }
        self.step += 1;
        Ok(())
    }

    pub fn observe(&mut self, wanted: Wanted) -> Result<Observation> {
        let mut energies = Vec::new();
        if wanted.energies {
            self.best.list(&mut |_, _, value| energies.push(value));
        }
        let observation = Observation {
            step: self.step,
            time: self.step as f64,
            box_vectors: self.evaluator.globals.box_vectors,
            energies,
            thermostat_factors: Vec::new(),
            positions: if wanted.positions { self.best.positions.clone() } else { Vec::new() },
            velocities: Vec::new(),
            forces: if wanted.forces { divided(&self.best.forces, 1.0) } else { Vec::new() },
        };
        if self.minimum().has_ended {
            self.step += 1;
        } else {
            self.try_a_move()?;
        }
        Ok(observation)
    }

    pub fn state(&self) -> Result<Sections> {
        let mut sections = Sections::default();
        sections.put(STEPS, &[Steps { next: self.step, saved: self.step }]);
        sections.put(STEP_SIZE, &[self.step_size]);
        sections.put(POSITIONS, &self.best.positions);
        self.evaluator.field.save(&mut sections)?;
        Ok(sections)
    }
}

impl Evaluator {
    fn search(&mut self, step: i64) -> Result<()> {
        self.field.globals.restart(step, self.globals)?;
        self.updater.search(&mut self.field, [0.0; 2], None).map(drop)
    }

    /// Moves the atoms by their velocities times `factor`, under the constraints.
    fn shift(&mut self, step: i64, factor: f64) -> Result<()> {
        self.search(step)?;
        self.updater.queue(&self.field, UpdateOptions::new(0.0, factor, self.field.cutoff))?;
        self.field.place_sites()
    }

    /// Evaluates the present positions, or finds an atom whose force is not finite.
    fn evaluate(&mut self, step: i64) -> Result<std::result::Result<Configuration, usize>> {
        self.search(step)?;
        let mut forces = self.field.forces(0)?;
        if let Some(atom) = forces.iter().position(|force| !force.iter().all(|part| part.is_finite())) {
            return Ok(Err(atom));
        }
        let potentials = self.field.potentials(volume_of(&self.globals.box_vectors))?;
        let constraint_virial =
            if self.updater.is_constrained() { self.project(&mut forces)? } else { [[0.0; 3]; 3] };
        let sizes = forces.iter().map(|&force| dot(force, force).sqrt());
        Ok(Ok(Configuration {
            positions: self.updater.positions(&mut self.field)?,
            steepest: sizes.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default(),
            pressure: Pressure::new(
                &potentials,
                &constraint_virial,
                &[[0.0; 3]; 3],
                &self.globals.box_vectors,
            ),
            forces,
            potentials,
        }))
    }

    /// Takes from the forces what lies along constraints, and returns the virial of what that takes.
    fn project(&mut self, forces: &mut [[f64; 3]]) -> Result<[[f64; 3]; 3]> {
        // At unit masses forces project as velocities do. In this unit none is too large for `f32` to square.
        let largest = forces.as_flattened().iter().fold(1.0, |most, part| part.abs().max(most));
        let unit = largest.log2().ceil().exp2();
        self.updater.set_velocities(&mut self.field, &divided(forces, unit))?;
        let projection = UpdateOptions {
            projects: true,
            measures: true,
            ..UpdateOptions::new(0.0, 1.0, f64::INFINITY).in_place()
        };
        self.updater.queue(&self.field, projection)?;
        blow_up::check(&self.field, &self.updater)?;
        for (force, projected) in forces.iter_mut().zip(self.updater.velocities(&self.field)?) {
            *force = projected.map(|part| unit * f64::from(part));
        }
        let virial = self.updater.virial.read(6)?;
        Ok(tensor(|element| unit * virial[element]))
    }
}

impl Configuration {
    /// Calls `put` with each term's name, unit and value.
    fn list(&self, put: Put) {
        self.potentials.energies.iter().for_each(|&(name, energy)| put(name, ENERGY, energy));
        self.pressure.list_scalars(put);
        self.pressure.list_tensors(put);
    }
}

fn divided(forces: &[[f64; 3]], unit: f64) -> Vec<[f32; 3]> {
    forces.iter().map(|force| force.map(|part| (part / unit) as f32)).collect()
}
