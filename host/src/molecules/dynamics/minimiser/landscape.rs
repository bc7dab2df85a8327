//! The potential energy as a minimiser sees it: where the atoms are, and one trial away from there.

use kernels_gpu::molecules::dynamics::minimiser::{LOAD, Measures, SlotArgs, TAKE};
use kernels_gpu::molecules::global_state::{GlobalState, Matrix};

use super::vectors::{Algebra, Vectors};
use crate::device::Kernel;
use crate::molecules::dynamics::description::{ConstraintOptions, RunDescription};
use crate::molecules::dynamics::state::{self, POSITIONS};
use crate::molecules::dynamics::thermodynamics::Pressure;
use crate::molecules::dynamics::updater::{UpdateOptions, Updater, read_vectors};
use crate::molecules::dynamics::{Start, blow_up, inverse_masses};
use crate::molecules::forces::nonbonded::ListBuffers;
use crate::molecules::forces::nonbonded::tensor;
use crate::molecules::forces::{ForceField, Measure, Potentials, Put};
use crate::molecules::system::volume_of;
use crate::{Device, Result};

/// What is left of the forces along constraints must be far below `emtol`, which takes a long series.
const LINCS_ORDER: u32 = 16;
const LINCS_ITERATIONS: u32 = 3;

/// Positions that have been evaluated.
pub struct Configuration {
    pub positions: Vectors,
    /// Less what lies along constraints and frozen axes.
    pub forces: Vectors,
    /// Of the forces with themselves.
    pub measures: Measures,
    pub potentials: Potentials,
    pressure: Pressure,
}

impl Configuration {
    fn blank(field: &ForceField, algebra: &Algebra) -> Result<Self> {
        let potentials = field.blank_potentials();
        let zeros = Matrix::default();
        let pressure = Pressure::new(&potentials, &zeros, &zeros, &zeros);
        Ok(Self {
            positions: algebra.zeros()?,
            forces: algebra.zeros()?,
            measures: Measures::default(),
            potentials,
            pressure,
        })
    }

    pub fn potential(&self) -> f64 {
        self.potentials.total()
    }

    pub fn largest_force(&self) -> f64 {
        self.measures.longest_squared.sqrt()
    }

    /// Calls `put` with each term's name, unit and value.
    pub fn list(&self, put: Put) {
        self.potentials.list_energies(put);
        self.pressure.list_scalars(put);
        self.potentials.list_slopes(put);
        self.pressure.list_tensors(put);
        self.potentials.list_observables(put);
    }
}

pub struct Landscape {
    pub field: ForceField,
    updater: Updater,
    /// As it was at the start. A minimisation changes none of it.
    pub globals: GlobalState,
    /// The step that is being taken.
    pub step: i64,
    pub algebra: Algebra,
    pub present: Configuration,
    pub trial: Configuration,
}

impl Landscape {
    /// At the start of `step`.
    pub fn new(device: &Device, run: &RunDescription, start: Start, step: i64) -> Result<Self> {
        let system = &run.system;
        let atoms = system.positions.len();
        let mut field = ForceField::new(device, system, start.deterministic, start.further_terms)?;
        let constraints =
            ConstraintOptions { order: LINCS_ORDER, iterations: LINCS_ITERATIONS, ..run.constraints };
        let unit_masses = inverse_masses(system.topology, |_| 1.0);
        let mut updater = Updater::new(&field, run, constraints, unit_masses, &vec![0; atoms])?;
        if let Some(sections) = start.saved {
            field.restore(sections)?;
            updater.set_positions(&mut field, &state::vectors(sections, POSITIONS, atoms)?)?;
        }
        let algebra = Algebra::new(device, atoms)?;
        let present = Configuration::blank(&field, &algebra)?;
        let trial = Configuration::blank(&field, &algebra)?;
        let mut landscape =
            Self { globals: field.globals.read()?, field, updater, step, algebra, present, trial };

        if start.saved.is_none() && !run.is_continuation {
            landscape.updater.constrain_start(&mut landscape.field, system, |_| 1.0)?;
            landscape.updater.constraints.remainders.zero()?;
            blow_up::check(&landscape.field, &landscape.updater)?;
        }
        if !landscape.evaluate()? {
            let forces = read_vectors(&landscape.trial.forces)?;
            let atom = forces.iter().position(|force| !force.iter().all(|part| part.is_finite()));
            return Err(landscape.field.infinite_force(atom.unwrap_or(0))?);
        }
        landscape.accept();
        Ok(landscape)
    }

    /// Makes the trial `length` times a direction from the present positions, which is along their forces unless it is
    /// given. Returns whether its constraints are met and its forces finite.
    pub fn try_move(&mut self, direction: Option<&Vectors>, length: f64) -> Result<bool> {
        self.between_slots_and(
            &LOAD,
            &self.present.positions,
            direction.unwrap_or(&self.present.forces),
            length,
        )?;
        self.shift()?;
        let globals = self.field.globals.read()?;
        Ok(blow_up::FAILURES.into_iter().all(|alarm| globals.report(alarm).is_none()) && self.evaluate()?)
    }

    /// Goes to the trial, and leaves the earlier configuration in its place.
    pub fn accept(&mut self) {
        std::mem::swap(&mut self.present, &mut self.trial);
    }

    fn between_slots_and(
        &self,
        kernel: &Kernel<SlotArgs>,
        positions: &Vectors,
        vectors: &Vectors,
        factor: f64,
    ) -> Result<()> {
        assert!(vectors.len() == self.updater.atom_count());
        let args = SlotArgs {
            atoms: self.updater.atoms(&self.field),
            positions: positions.span(),
            vectors: vectors.span(),
            factor,
        };
        // SAFETY: a thread a slot, and no two slots hold one atom.
        unsafe { self.field.device.launch(kernel, self.updater.every_slot(), args) }
    }

    /// Moves the atoms by their velocities, under the constraints.
    fn shift(&mut self) -> Result<()> {
        self.field.globals.restart(self.step, self.globals)?;
        self.updater.queue(&self.field, UpdateOptions::new(0.0, 1.0, self.field.cutoff))?;
        // A configuration is its rounded positions, and no more.
        self.updater.constraints.remainders.zero()?;
        self.field.place_sites()
    }

    /// Makes the trial of the atoms where they are. Returns whether its forces are finite.
    fn evaluate(&mut self) -> Result<bool> {
        self.field.globals.restart(self.step, self.globals)?;
        self.updater.search(&mut self.field, ListBuffers::default(), None)?;
        self.field.add_forces(0, Measure::Everything)?;
        self.between_slots_and(&TAKE, &self.trial.positions, &self.trial.forces, 0.0)?;
        let mut measures = self.algebra.measure(&self.trial.forces, &self.trial.forces)?;
        if !measures.product.is_finite() && self.field.fixed_range().is_some() {
            // A clash has taken some sums past the range of fixed point.
            let forces =
                self.field.forces(0)?.into_iter().map(|[x, y, z]| [x as f32, y as f32, z as f32, 0.0]);
            self.trial.forces.write(0, &Vec::from_iter(forces))?;
            measures = self.algebra.measure(&self.trial.forces, &self.trial.forces)?;
        }
        if !measures.product.is_finite() {
            return Ok(false);
        }
        let vectors = self.globals.box_vectors;
        let potentials = self.field.potentials(volume_of(&vectors))?;
        let mut constraint_virial = Matrix::default();
        if self.updater.is_constrained() || !self.updater.frozen.is_empty() {
            constraint_virial = self.project(measures.longest_squared.sqrt())?;
            measures = self.algebra.measure(&self.trial.forces, &self.trial.forces)?;
        }
        self.trial.pressure = Pressure::new(&potentials, &constraint_virial, &Matrix::default(), &vectors);
        self.trial.potentials = potentials;
        self.trial.measures = measures;
        Ok(true)
    }

    /// Takes from the trial's forces what lies along constraints and frozen axes, and returns the constraints' virial.
    fn project(&mut self, largest_force: f64) -> Result<Matrix> {
        // At unit masses forces project as velocities do. In this unit none is too large for `f32` to square.
        let unit = largest_force.max(1.0).log2().ceil().exp2();
        self.between_slots_and(&LOAD, &self.trial.positions, &self.trial.forces, unit.recip())?;
        let projection =
            UpdateOptions { projects: true, measures: true, ..UpdateOptions::new(0.0, 1.0, f64::INFINITY) };
        self.updater.queue(&self.field, projection)?;
        self.updater.copy_velocities(&self.field, &self.trial.forces)?;
        self.algebra.scale(&mut self.trial.forces, unit)?;
        blow_up::check(&self.field, &self.updater)?;
        let virial = self.updater.virial.read(6)?;
        Ok(tensor(|element| unit * virial[element]))
    }
}
