//! Saves a run in time, and takes it up again.
//!
//! The lists decide the bits. So in deterministic mode a run is saved as the last search found it, and goes through
//! the steps since then again when it is resumed.

use std::time::Duration;

use kernels_gpu::molecules::global_state::GlobalState;
use kernels_gpu::molecules::nonbonded::layout::{Point, position_of};

use super::Dynamics;
use crate::device::Buffer;
use crate::formats::Sections;
use crate::molecules::dynamics::state::{
    self, LIST_CONDITIONS, POSITIONS, REMAINDERS, STEPS, Steps, VELOCITIES, WHOLE_STEP,
};
use crate::molecules::dynamics::stepper::Stepper;
use crate::{Device, Result};

/// A run as a search found it.
pub struct Snapshot {
    /// Each atom's position and then its velocity. The search fills them in.
    pub atoms: Buffer<Point>,
    rest: Sections,
}

impl Snapshot {
    pub fn new(device: &Device, atoms: usize) -> Result<Self> {
        Ok(Self { atoms: device.buffer(2 * atoms)?, rest: Sections::default() })
    }

    /// Keeps all but the atoms.
    pub fn take(
        &mut self,
        stepper: &Stepper,
        globals: &GlobalState,
        has_whole_step_velocities: bool,
    ) -> Result<()> {
        self.rest = all_but_atoms(stepper, globals, has_whole_step_velocities)?;
        Ok(())
    }
}

fn all_but_atoms(
    stepper: &Stepper,
    globals: &GlobalState,
    has_whole_step_velocities: bool,
) -> Result<Sections> {
    let mut sections = Sections::default();
    state::save_globals(globals, stepper.field.globals.path.is_some(), &mut sections);
    if has_whole_step_velocities {
        sections.put::<u8>(WHOLE_STEP, &[]);
    }
    let remainders = &stepper.updater.constraints.remainders;
    if !remainders.is_empty() {
        sections.put(REMAINDERS, &remainders.read(remainders.len())?);
    }
    stepper.coupling.save(&mut sections)?;
    stepper.field.save(&mut sections)?;
    Ok(sections)
}

/// Puts the atoms where the sections have them, with their velocities times a factor. A search must follow.
pub(super) fn restore_atoms(
    Stepper { field, updater, .. }: &mut Stepper,
    sections: &Sections,
    factor: f32,
) -> Result<()> {
    let atoms = updater.atom_count();
    let mut velocities = state::vectors(sections, VELOCITIES, atoms)?;
    velocities.as_flattened_mut().iter_mut().for_each(|part| *part *= factor);
    updater.set_positions(field, &state::vectors(sections, POSITIONS, atoms)?)?;
    updater.set_velocities(field, &velocities)?;
    let remainders = &mut updater.constraints.remainders;
    if sections.optional::<Point>(REMAINDERS)?.is_some() {
        remainders.write(0, &sections.array_of_len(REMAINDERS, remainders.len())?)?;
    }
    Ok(())
}

impl Dynamics {
    pub(in crate::molecules::dynamics) fn state(&mut self) -> Result<Sections> {
        self.check_alarms()?;
        let (Some(snapshot), Some((_, searched_at))) = (&self.snapshot, self.lists) else {
            return self.present_state();
        };
        let mut sections = snapshot.rest.clone();
        let atoms = snapshot.atoms.read(snapshot.atoms.len())?;
        let (positions, velocities): (Vec<_>, Vec<_>) =
            atoms.chunks(2).map(|pair| (position_of(pair[0]), position_of(pair[1]))).unzip();
        sections.put(POSITIONS, &positions);
        sections.put(VELOCITIES, &velocities);
        Ok(self.with_steps(sections, searched_at))
    }

    /// The run at the start of its next step. One that goes on from this has other lists, and so other bits.
    pub(crate) fn present_state(&mut self) -> Result<Sections> {
        let globals = self.check_alarms()?;
        let mut sections = all_but_atoms(&self.stepper, &globals, self.has_whole_step_velocities)?;
        let Stepper { field, updater, .. } = &mut self.stepper;
        sections.put(POSITIONS, &updater.positions(field)?);
        sections.put(VELOCITIES, &updater.velocities(field)?);
        Ok(self.with_steps(sections, self.step))
    }

    /// The run at the start of its next step, for another program: with true positions. Under velocity Verlet that
    /// program may want the velocities of the step itself.
    pub fn outward_state(&mut self, at_whole_step: bool) -> Result<Sections> {
        if at_whole_step {
            self.reach_whole_step()?;
        }
        let mut sections = self.present_state()?;
        // Either way GROMACS has already accelerated the box for the step.
        if self.stepper.coupling.is_at_whole_steps && sections.optional::<f64>(state::BAROSTAT)?.is_some() {
            self.reach_whole_step()?;
            let mut couplings = Sections::default();
            self.stepper.coupling.save(&mut couplings)?;
            sections.put(state::BAROSTAT, &couplings.array::<f64>(state::BAROSTAT)?);
        }
        sections.put(
            POSITIONS,
            &self.stepper.field.unwrapped(&sections.value(state::BOX)?, sections.array(POSITIONS)?),
        );
        Ok(sections)
    }

    /// Completes sections that are of the step `saved`.
    fn with_steps(&self, mut sections: Sections, saved: i64) -> Sections {
        sections.put(STEPS, &[Steps { next: self.step, saved }]);
        sections.put(LIST_CONDITIONS, &[self.scheduler.conditions()]);
        sections
    }

    pub(super) fn restore(&mut self, sections: &Sections) -> Result<()> {
        let steps = Steps::of(sections)?;
        let Stepper { field, coupling, .. } = &mut self.stepper;
        let globals = state::restored_globals(field.globals.read()?, sections)?;
        field.globals.restart(steps.saved, globals)?;
        field.set_box(globals.box_vectors)?;
        field.restore(sections)?;
        coupling.restore(sections)?;
        restore_atoms(&mut self.stepper, sections, 1.0)?;
        self.has_whole_step_velocities = sections.optional::<u8>(WHOLE_STEP)?.is_some();
        self.step = steps.saved;
        self.advance(steps.next, Duration::MAX).map(drop)
    }
}
