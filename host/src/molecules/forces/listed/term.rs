//! The listed interactions as a force term.

use kernels_gpu::molecules::virial::VIRIALS;

use super::{Listed, energy_kind};
use crate::Result;
use crate::molecules::forces::term::{
    Energies, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};

pub(crate) const TERM: Registration = Registration { feature: None, new };

fn new(setup: &Setup) -> Result<OptionalTerm> {
    let listed = Listed::with_exclusions(setup.device, setup.unperturbed, setup.flexible_exclusions)?;
    Ok(if listed.terms().is_empty() { None } else { Some(Box::new(listed)) })
}

impl ForceTerm for Listed {
    fn name(&self) -> &'static str {
        "listed"
    }

    fn total_count(&self) -> usize {
        VIRIALS + self.terms().len()
    }

    fn limit(&self) -> Option<&'static str> {
        self.terms()
            .iter()
            .any(|name| name.starts_with("Tab. Bonds"))
            .then_some("a bond is longer than its table")
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        // SAFETY: the caller's promise. The other terms only add to the sums, atomically.
        unsafe { Listed::add_forces(self, step.places(), step.totals) }
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        for (&name, &energy) in self.terms().iter().zip(&totals[VIRIALS..]) {
            energies.add(energy_kind(name), name, energy);
        }
    }
}
