//! What a force term gives the engine, and what it gets.

use kernels_gpu::molecules::alchemy::lambdas::LambdaPath;
use kernels_gpu::molecules::dynamics::Step;
use kernels_gpu::molecules::global_state::StepContext;
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::places::Places;

use super::listed::FlexibleExclusions;
use super::nonbonded::Nonbonded;
pub use super::potentials::{Energies, EnergyKind};
use crate::device::Span;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::alchemy::Lambdas;
use crate::{Device, Result};

/// One part of the force field. It owns its buffers, its energies' names, its share of the virial and its saved state.
pub trait ForceTerm: Send {
    /// A name that lasts, since checkpoints keep its state under it.
    fn name(&self) -> &'static str;

    /// When its launches may run.
    fn launches(&self) -> Launches {
        Launches::Concurrent
    }

    /// How many numbers it sums in a step that is measured.
    fn total_count(&self) -> usize {
        0
    }

    /// Where it makes a force NaN on purpose, as words that can follow "a force is not finite where".
    fn limit(&self) -> Option<&'static str> {
        None
    }

    /// What is wrong with its options at this time, wherever the atoms are.
    fn fault_at(&self, _time: f64) -> Option<String> {
        None
    }

    /// Its share of the virial.
    fn virial(&self) -> VirialShare {
        VirialShare::None
    }

    /// Queues the addition of its forces, and if the step has totals, overwrites those. The launches may be recorded
    /// and replayed, so whatever changes from step to step must come from device memory.
    ///
    /// # Safety
    /// The step must be one of the system that the term was made for, after a search.
    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()>;

    /// Whether the host has a part in its forces. Then no step is recorded, or taken again after a checkpoint.
    fn needs_host(&self) -> bool {
        false
    }

    /// Whether it [`constrain`](Self::constrain)s.
    fn has_constraints(&self) -> bool {
        false
    }

    /// Queues its correction of the atoms after an update, and in a step that is measured adds its virial to the `totals`.
    ///
    /// # Safety
    /// The update must be one of the system that the term was made for.
    unsafe fn constrain(&self, _update: Step, _totals: Option<Span<f64>>) -> Result<()> {
        Ok(())
    }

    /// Brings whatever depends on the slots up to a search. Returns whether that outdates recorded launches.
    ///
    /// # Safety
    /// As for [`Self::add_forces`].
    unsafe fn follow_search(&mut self, _step: &ForceStep) -> Result<bool> {
        Ok(false)
    }

    /// Adds its energies, from its `totals` in a box of this volume. It names the same ones every time.
    fn report(&self, _totals: &[f64], _volume: f64, _energies: &mut Energies) {}

    /// Waits for the device, and returns what it has noted there of the latest steps, in a layout of its own.
    fn readings(&self) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Waits for the device, and returns what it needs to go on from here, if anything.
    fn save(&self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Goes on from what it has saved.
    fn restore(&mut self, _saved: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// When a term's launches may run.
#[derive(Clone, Copy, PartialEq)]
pub enum Launches {
    /// In the order of the terms, on the step's own stream.
    InOrder,
    /// Beside those of the other terms. They must add to the forces atomically, and write nothing else that is shared.
    Concurrent,
    /// It has none.
    None,
}

/// A term's share of the virial, which is minus half the sum of position times force.
#[derive(Clone, Copy)]
pub enum VirialShare {
    /// It has none.
    None,
    /// Six of its totals, in the order of `VIRIAL_AXES`.
    Summed {
        /// The first of them.
        start: usize,
        /// What they are multiplied by.
        factor: f64,
    },
    /// Such sixes, at the same place in each of several runs of its totals.
    Repeated {
        /// The first of the first run's.
        start: usize,
        /// The length of a run.
        stride: usize,
    },
    /// Each diagonal element is this over the volume.
    TimesVolume(f64),
}

/// One evaluation of the forces, as a term sees it.
pub struct ForceStep<'a> {
    /// For its kernels: the step, the time and lambda.
    pub context: StepContext,
    /// In a step that is measured: where its totals go.
    pub totals: Option<Span<f64>>,
    /// Whether those are to be reported. Otherwise only the virial among them counts.
    pub is_reported: bool,
    /// For its kernels: the coupling parameters. Unless the run has those, it has no corners.
    pub path: LambdaPath,
    /// Their values, if they stay as they are until the next search.
    pub(super) steady_lambdas: Option<Lambdas>,
    /// The step, for a term that [`needs_host`](ForceTerm::needs_host).
    pub(super) number: i64,
    pub(super) nonbonded: &'a mut Nonbonded,
    pub(super) cell: Span<Point>,
}

impl ForceStep<'_> {
    /// For its kernels: the atoms, the box and the sums of the forces.
    pub fn places(&self) -> Places {
        self.nonbonded.places(self.cell)
    }
}

/// What a term is made from.
pub struct Setup<'a> {
    /// Where it is to run.
    pub device: &'a Device,
    /// The system.
    pub system: &'a MolecularSystem<'a>,
    /// Whether its bits must not depend on the run.
    pub deterministic: bool,
    /// The system without what depends on lambda.
    pub(super) unperturbed: &'a MolecularSystem<'a>,
    pub(super) nonbonded: &'a Nonbonded,
    pub(super) flexible_exclusions: Option<&'a FlexibleExclusions>,
}

/// A term, or `None` for a system that does not have it.
pub type OptionalTerm = Option<Box<dyn ForceTerm>>;

/// A kind of term.
pub struct Registration {
    /// The optional feature of a run that it implements, by its name in a refusal.
    pub feature: Option<&'static str>,
    /// Makes it.
    pub new: fn(&Setup) -> Result<OptionalTerm>,
}
