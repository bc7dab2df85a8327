//! The launches of a step, and runs of steps as graphs.

use kernels_gpu::molecules::dynamics::couple::duty;
use kernels_gpu::molecules::nonbonded::layout::Point;

use super::coupling::{Coupling, Half};
use super::force_field::ForceField;
use super::mover::{Move, Mover};
use super::renewal::Renewal;
use crate::Result;
use crate::device::{Cost, DeviceKind, Replay, Span};

/// The most runs of steps that are remembered. Any more are launched one by one.
const MOST_GRAPHS: usize = 48;

/// The most that a step of one atom takes, with a mesh and a long cutoff.
const ATOM_STEP_COST: Cost = Cost { other: 1 << 16, fp64: 64 };

/// What one step does.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    /// Steps since the last search.
    pub age: u32,
    /// Bits of [`duty`].
    pub duties: u32,
    /// Whether it sums energies and virials.
    pub measures: bool,
}

/// The parts of a system that a step goes through.
pub struct Stepper {
    pub field: ForceField,
    pub mover: Mover,
    pub coupling: Coupling,
    pub dt: f64,
}

impl Stepper {
    /// No atom of a sound system moves this far in a step.
    pub fn longest_move(&self) -> f64 {
        0.5 * self.field.cutoff
    }

    /// Queues a step. `forces` takes a copy of its forces.
    pub fn queue(&mut self, renewal: &Renewal, step: Step, forces: Option<Span<Point>>) -> Result<()> {
        let Step { age, duties, measures } = step;
        let how = Move::new(self.dt, self.dt, self.longest_move());
        let Self { field, mover, coupling, .. } = self;
        if age > 0 && age % renewal.prune.steps == 0 {
            field.nonbonded.prune()?;
        }
        field.add_forces(measures)?;
        if measures {
            coupling.measure(field, mover, Half::Before)?;
        }
        mover.queue(field, Move { age, measures, forces, frictions: coupling.frictions(), ..how })?;
        if measures || duties != 0 {
            coupling.measure(field, mover, Half::After)?;
        }
        if duties != 0 {
            coupling.couple(field, mover, age, duties)?;
        }
        field.place_sites()
    }

    /// What a step must do, given whether its energies are wanted.
    pub fn plan(&self, number: i64, age: u32, wants_energies: bool) -> Step {
        let duties = self.coupling.duties_at(number);
        Step { age, duties, measures: wants_energies || duties & duty::BAROSTAT != 0 }
    }
}

/// The runs of steps that have come up. One that comes up again is recorded.
#[derive(Default)]
pub struct Graphs(Vec<(Renewal, Vec<Step>, Option<Replay>)>);

impl Graphs {
    /// Must be called when the lists have moved in memory.
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Queues steps that follow each other between two searches.
    pub fn queue(&mut self, stepper: &mut Stepper, renewal: &Renewal, steps: &[Step]) -> Result<()> {
        let device = stepper.field.device.clone();
        let is_tuned = stepper.field.is_tuned()?;
        // A watchdog may take a graph for one launch. Steps that long gain nothing from a graph anyway.
        let atom_steps = (stepper.field.nonbonded.points().len() * steps.len()) as u64;
        let is_too_long = device.items_a_launch(ATOM_STEP_COST).is_some_and(|most| atom_steps > most);
        let mut one_by_one = || steps.iter().try_for_each(|&step| stepper.queue(renewal, step, None));
        if device.info().kind == DeviceKind::Cpu || !is_tuned || is_too_long {
            return one_by_one();
        }
        let Some((.., graph)) = self.0.iter_mut().find(|known| known.0 == *renewal && known.1 == steps)
        else {
            if self.0.len() < MOST_GRAPHS {
                self.0.push((*renewal, steps.to_vec(), None));
            }
            return one_by_one();
        };
        let recorded = graph.take().map_or_else(|| Replay::record(&device, one_by_one), Ok)?;
        // SAFETY: only the lists ever move in memory, and have not. Launches take the box and the step from memory.
        unsafe { graph.insert(recorded).launch() }
    }
}
