//! PME between two states, as two terms that run side by side: the mesh of the mean charges, and that of their changes.

use kernels_gpu::molecules::alchemy::THREADS;
use kernels_gpu::molecules::alchemy::lambdas::Component;
use kernels_gpu::molecules::alchemy::mesh::{CHARGE, ChargeArgs, kind};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::pme::influence::TOTALS;

use crate::device::{Buffer, Shape, Span};
use crate::molecules::forces::pme::Mesh;
use crate::molecules::forces::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::pair_settings::Coulomb;
use crate::{Device, Result};

/// The energy of state B less that of state A is the slope between the energies at any two lambdas that lie evenly about a
/// half. The further apart they are, the less of it is rounding.
const PROBES: [f32; 2] = [-1.5, 2.5];

pub const MEAN_TERM: Registration = Registration { feature: None, new: |setup| new(setup, kind::MEAN) };
pub const CHANGE_TERM: Registration = Registration { feature: None, new: |setup| new(setup, kind::CHANGE) };

struct PerturbedMesh {
    device: Device,
    mesh: Mesh,
    kind: u32,
    charges: Buffer<[f32; 2]>,
    charged: Buffer<Point>,
    /// Whether all its charges are zero for as long as the lists last, as the changes are at both ends.
    is_idle: bool,
}

/// By atom, in both states: the charge, times the root of Coulomb's constant.
pub fn charges_of(system: &MolecularSystem) -> Vec<[f32; 2]> {
    let root = if system.pairs.coulomb == Coulomb::None { 0.0 } else { system.pairs.coulomb_constant.sqrt() };
    system.topology.atoms().map(|atom| atom.states().map(|state| (root * state.charge) as f32)).collect()
}

fn new(&Setup { device, system, deterministic, nonbonded, .. }: &Setup, kind: u32) -> Result<OptionalTerm> {
    let Coulomb::Ewald { beta, .. } = system.pairs.coulomb else { return Ok(None) };
    let is_needed = if kind == kind::MEAN {
        system.has_perturbed_atoms()
    } else {
        system.alchemy.is_some() && system.topology.perturbs(|state| state.charge)
    };
    if !is_needed {
        return Ok(None);
    }
    let charges = charges_of(system);
    let reach = if kind == kind::MEAN { [0.0, 1.0] } else { PROBES };
    let greatest =
        |&[a, b]: &[f32; 2]| reach.into_iter().map(|lambda| (a + lambda * (b - a)).abs()).fold(0.0, f32::max);
    let net_charge =
        if kind == kind::MEAN { charges.iter().map(|charge| f64::from(charge[0])).sum() } else { 0.0 };
    let bounds = Vec::from_iter(charges.iter().map(greatest));
    Ok(Some(Box::new(PerturbedMesh {
        device: device.clone(),
        mesh: Mesh::within(device, system, beta, &bounds, net_charge, deterministic)?,
        kind,
        charges: device.upload(&charges)?,
        charged: device.buffer(nonbonded.atom_of().len() as usize)?,
        is_idle: false,
    })))
}

impl PerturbedMesh {
    /// Queues the points with some kind of charges, and returns them.
    ///
    /// # Safety
    /// As for [`ForceTerm::add_forces`].
    unsafe fn charge(&self, step: &ForceStep, kind: u32, lambda: f32) -> Result<Span<Point>> {
        let charged = self.charged.span();
        let args = ChargeArgs {
            context: step.context,
            path: step.path,
            points: step.places().points,
            atom_of: step.nonbonded.atom_of(),
            charges: self.charges.span(),
            charged,
            kind,
            lambda,
        };
        // SAFETY: a thread a slot.
        unsafe { self.device.launch(&CHARGE, Shape::covering(charged.len() as u32, THREADS), args) }?;
        Ok(charged)
    }
}

impl ForceTerm for PerturbedMesh {
    fn name(&self) -> &'static str {
        if self.kind == kind::MEAN { "alchemy-mean-mesh" } else { "alchemy-change-mesh" }
    }

    fn total_count(&self) -> usize {
        if self.kind == kind::MEAN { TOTALS } else { (1 + PROBES.len()) * TOTALS }
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 1, factor: 1.0 }
    }

    unsafe fn follow_search(&mut self, step: &ForceStep) -> Result<bool> {
        let is_at_an_end = step
            .steady_lambdas
            .is_some_and(|lambdas| matches!(lambdas[Component::Coulomb as usize], 0.0 | 1.0));
        let is_idle = self.kind == kind::CHANGE && is_at_an_end;
        let was_idle = std::mem::replace(&mut self.is_idle, is_idle);
        // SAFETY: the charged points are by slot.
        let is_outdated = unsafe { self.mesh.follow_slots(step) }?;
        Ok(is_outdated || was_idle != is_idle)
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        if self.is_idle && step.totals.is_none() {
            return Ok(());
        }
        let places = step.places();
        // SAFETY: the caller's promise, and the charges are within the mesh's bounds. The other terms only add to the
        // sums, atomically.
        unsafe {
            self.mesh.add_forces(
                places.cell,
                self.charge(step, self.kind, 0.0)?,
                places.sums,
                step.totals,
            )?;
            let Some(totals) = step.totals.filter(|_| step.is_reported && self.kind == kind::CHANGE) else {
                return Ok(());
            };
            for (first, lambda) in (TOTALS as u32..).step_by(TOTALS).zip(PROBES) {
                self.mesh.sum_totals(
                    places.cell,
                    self.charge(step, kind::GIVEN, lambda)?,
                    totals.skip(first),
                )?;
            }
        }
        Ok(())
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::Electrostatic, "Coul. recip.", totals[0]);
        if self.kind == kind::CHANGE {
            let slope = (totals[2 * TOTALS] - totals[TOTALS]) / f64::from(PROBES[1] - PROBES[0]);
            energies.alchemical().add_linear(Component::Coulomb, slope);
        }
    }
}
