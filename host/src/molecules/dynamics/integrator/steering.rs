//! Changes a run between two steps, and evaluates it there. No buffer or recording is made again.
//!
//! Each change ends the life of the pair lists, so that no step is ever taken again across one.

use kernels_gpu::molecules::global_state::{GlobalState, Matrix};

use super::Dynamics;
use super::saving::restore_atoms;
use crate::Result;
use crate::error::require;
use crate::formats::Sections;
use crate::molecules::dynamics::state::{check_vectors, restored_globals};
use crate::molecules::dynamics::stepper::Stepper;
use crate::molecules::forces::Potentials;
use crate::molecules::forces::nonbonded::ListBuffers;
use crate::molecules::system::volume_of;

impl Dynamics {
    /// The potentials, and each atom's force, that the next step will find. It changes nothing of the run.
    pub fn evaluate(&mut self) -> Result<(Potentials, Vec<[f64; 3]>)> {
        let (schedule, age) = self.lists()?;
        let globals = self.check_alarms()?;
        if schedule.prunes_at(age) {
            self.stepper.field.nonbonded.prune()?;
        }
        self.stepper.field.evaluate(age, volume_of(&globals.box_vectors))
    }

    /// The box of the next step.
    pub fn box_vectors(&mut self) -> Result<Matrix> {
        Ok(self.check_alarms()?.box_vectors)
    }

    /// Moves the atoms and the box. Virtual sites are placed again, and constraints are taken to be met.
    pub fn set_positions(&mut self, box_vectors: Matrix, positions: &[[f32; 3]]) -> Result<()> {
        check_vectors(positions, "the positions", self.stepper.updater.atom_count())?;
        self.change(|Stepper { field, updater, .. }, globals| {
            field.replace_box(box_vectors, positions, globals.box_vectors)?;
            globals.box_vectors = box_vectors;
            updater.set_positions(field, positions)
        })
    }

    /// Sets the velocities of half a step before the next, or under velocity Verlet those of that step.
    pub fn set_velocities(&mut self, velocities: &[[f32; 3]]) -> Result<()> {
        check_vectors(velocities, "the velocities", self.stepper.updater.atom_count())?;
        self.change(|Stepper { field, updater, .. }, _| updater.set_velocities(field, velocities))?;
        self.has_whole_step_velocities = self.stepper.coupling.is_at_whole_steps;
        Ok(())
    }

    /// Sets the temperature to hold in each group, in K.
    pub fn set_temperatures(&mut self, temperatures: &[f64]) -> Result<()> {
        self.change(|stepper, _| stepper.coupling.set_temperatures(temperatures))
    }

    /// Sets the pressure to hold along each axis, in bar.
    pub fn set_pressure(&mut self, pressure: [f64; 3]) -> Result<()> {
        self.change(|stepper, _| stepper.coupling.set_pressure(pressure))
    }

    /// Sets the coupling parameter that the force terms see. In a free-energy run it goes from 0 to 1 through the states.
    pub fn set_lambda(&mut self, lambda: f64) -> Result<()> {
        require!(lambda.is_finite(), "lambda is {lambda}, and must be finite");
        let path = self.stepper.field.globals.path.as_ref().map(|buffers| &buffers.path);
        require!(
            path.is_none() || (0.0..=1.0).contains(&lambda),
            "lambda is {lambda}, and must be from 0 to 1"
        );
        let grown = path.map_or(0.0, |path| path.rate * self.step as f64);
        self.change(|_, globals| {
            globals.lambda = lambda - grown;
            Ok(())
        })
    }

    /// Takes the atoms, the box and the couplings' state from a replica's [`present_state`](Self::present_state), with the
    /// velocities times a factor. Its set points and its lambda stay.
    pub(crate) fn take_over_from(&mut self, replica: &Sections, factor: f64) -> Result<()> {
        self.change(|stepper, globals| {
            *globals = GlobalState { lambda: globals.lambda, ..restored_globals(*globals, replica)? };
            stepper.field.set_box(globals.box_vectors)?;
            stepper.field.restore(replica)?;
            stepper.coupling.adopt(replica)?;
            restore_atoms(stepper, replica, factor as f32)
        })
    }

    /// `change` must leave all as it is if it refuses.
    fn change(&mut self, change: impl FnOnce(&mut Stepper, &mut GlobalState) -> Result<()>) -> Result<()> {
        let mut globals = self.check_alarms()?;
        self.warn_of_rotation(&globals);
        self.scheduler.abandon();
        self.lists = None;
        let changed = change(&mut self.stepper, &mut globals);

        self.restart(globals)?;
        let Stepper { field, updater, .. } = &mut self.stepper;
        if updater.search(field, ListBuffers::default(), None)? {
            self.graphs.forget();
        }
        field.place_sites()?;
        self.update_list_conditions()?;
        changed
    }
}
