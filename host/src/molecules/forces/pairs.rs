//! The short-range forces as a term. Their lists and sums are the force field's, since all terms share those.

use kernels_gpu::molecules::nonbonded::term::tally;

use super::nonbonded::Output;
use super::term::{Energies, EnergyKind, ForceStep, ForceTerm, Launches, Registration, VirialShare};
use crate::Result;

pub const TERM: Registration = Registration {
    feature: None,
    new: |setup| Ok(Some(Box::new(Pairs { self_energies: setup.nonbonded.self_energies() }))),
};

struct Pairs {
    /// Electrostatic, and of dispersion.
    self_energies: [f64; 2],
}

impl ForceTerm for Pairs {
    fn name(&self) -> &'static str {
        "pairs"
    }

    fn launches(&self) -> Launches {
        Launches::InOrder
    }

    fn total_count(&self) -> usize {
        tally::COUNT
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: tally::VIRIAL, factor: -0.5 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let nonbonded = &mut *step.nonbonded;
        if step.totals.is_none() && nonbonded.output_for_forces() == Output::Forces {
            return nonbonded.add_forces_steadily(Output::Forces);
        }
        nonbonded.add_forces_untimed(Output::Everything)?;
        // SAFETY: the totals are this term's alone.
        step.totals.map_or(Ok(()), |totals| unsafe { nonbonded.sum_tallies(totals) })
    }

    fn report(&self, totals: &[f64], _: f64, energies: &mut Energies) {
        energies.add(
            EnergyKind::VanDerWaals,
            "LJ (SR)",
            totals[tally::LENNARD_JONES] + self.self_energies[1],
        );
        energies.add(
            EnergyKind::Electrostatic,
            "Coulomb (SR)",
            totals[tally::COULOMB] + self.self_energies[0],
        );
    }
}
