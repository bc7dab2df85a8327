//! The mesh as a force term.

use kernels_gpu::molecules::pme::influence::TOTALS;

use super::Mesh;
use crate::Result;
use crate::molecules::forces::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::molecules::system::pair_settings::Coulomb;

/// A net charge below this is the rounding of a topology.
const NEUTRAL: f64 = 0.01;

pub(crate) const TERM: Registration = Registration { feature: None, new };

fn new(Setup { device, system, deterministic, nonbonded, .. }: &Setup) -> Result<OptionalTerm> {
    let Coulomb::Ewald { beta, .. } = system.pairs.coulomb else { return Ok(None) };
    let charge: f64 = system.topology.atoms().map(|atom| atom.charge).sum();
    if charge.abs() > NEUTRAL {
        log::warn!(
            "the system has a net charge of {charge:.2}, so PME adds a uniform background. The virial is the \
             derivative of that energy too, and the pressure therefore differs from GROMACS's"
        );
    }
    if system.has_perturbed_atoms() {
        return Ok(None);
    }
    Ok(Some(Box::new(Mesh::new(
        device,
        system.pme_grid,
        system.pme_order,
        beta,
        nonbonded.charges(),
        *deterministic,
    )?)))
}

impl ForceTerm for Mesh {
    fn name(&self) -> &'static str {
        "pme"
    }

    fn total_count(&self) -> usize {
        TOTALS
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 1, factor: 1.0 }
    }

    unsafe fn follow_search(&mut self, step: &ForceStep) -> Result<bool> {
        // SAFETY: the points are the slots'.
        unsafe { self.follow_slots(step) }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let places = step.places();
        // SAFETY: the caller's promise. The other terms only add to the sums, atomically.
        unsafe { Mesh::add_forces(self, places.cell, places.points, places.sums, step.totals) }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(EnergyKind::Electrostatic, "Coul. recip.", totals[0]);
    }
}
