//! What lambda changes of the energies of a uniform medium: the dispersion correction, and the background of a net charge.
//!
//! The ordinary terms have those of state A. This term also opens the report that the others add to.

use std::f64::consts::PI;

use kernels_gpu::molecules::alchemy::lambdas::{COMPONENTS, Component};
use kernels_gpu::molecules::alchemy::mesh::{NOTE, NoteArgs};
use kernels_gpu::molecules::virial::VIRIALS;

use super::{FreeEnergyReport, charges_of};
use crate::device::Shape;
use crate::molecules::forces::DispersionCorrection;
use crate::molecules::forces::term::{
    Energies, EnergyKind, ForceStep, ForceTerm, OptionalTerm, Registration, Setup, VirialShare,
};
use crate::molecules::system::pair_settings::Coulomb;
use crate::{Device, Result};

pub const TERM: Registration = Registration { feature: Some("free-energy"), new };

struct Uniform {
    device: Device,
    blank: FreeEnergyReport,
    /// The correction of state B, less that of state A.
    dispersion: Option<DispersionCorrection>,
    /// The background's energy in state B less that in state A, times the volume.
    background: Option<f64>,
}

fn new(&Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let Some(alchemy) = &system.alchemy else { return Ok(None) };
    let corrections =
        DispersionCorrection::of_state(system, 0).zip(DispersionCorrection::of_state(system, 1));
    let dispersion = corrections.map(|(a, b)| DispersionCorrection {
        energy: b.energy - a.energy,
        energy_times_volume: b.energy_times_volume - a.energy_times_volume,
        virial_times_volume: b.virial_times_volume - a.virial_times_volume,
    });
    let mut background = None;
    if let Coulomb::Ewald { beta, .. } = system.pairs.coulomb {
        let charges = charges_of(system);
        let [a, b] = [0, 1].map(|state| charges.iter().map(|charge| f64::from(charge[state])).sum::<f64>());
        let height_factor = system.slab.as_ref().map_or(1.0, |slab| slab.height_factor);
        background = Some(-0.5 * PI * (b * b - a * a) / (beta * beta * height_factor));
    }
    Ok(Some(Box::new(Uniform {
        device: device.clone(),
        blank: FreeEnergyReport::blank(alchemy),
        dispersion,
        background,
    })))
}

impl ForceTerm for Uniform {
    fn name(&self) -> &'static str {
        "alchemy-uniform"
    }

    fn total_count(&self) -> usize {
        VIRIALS + COMPONENTS
    }

    fn limit(&self) -> Option<&'static str> {
        Some("lambda has grown past 1")
    }

    fn virial(&self) -> VirialShare {
        VirialShare::Summed { start: 0, factor: 1.0 }
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let Some(totals) = step.totals else { return Ok(()) };
        let gains =
            [-0.5 * self.background.unwrap_or(0.0), self.dispersion.unwrap_or_default().virial_times_volume];
        let args = NoteArgs { context: step.context, path: step.path, totals, gains };
        // SAFETY: one thread, which writes this term's totals.
        unsafe { self.device.launch(&NOTE, Shape::row(1, 1), args) }
    }

    fn report(&self, totals: &[f64], volume: f64, energies: &mut Energies) {
        let mut report = self.blank.clone();
        report.lambdas.copy_from_slice(&totals[VIRIALS..]);
        if let Some(background) = self.background {
            let lambda = report.lambdas[Component::Coulomb as usize];
            energies.add(EnergyKind::Electrostatic, "Coul. recip.", lambda * background / volume);
            report.add_linear(Component::Coulomb, background / volume);
        }
        if let Some(gain) = &self.dispersion {
            let lambda = report.lambdas[Component::VanDerWaals as usize];
            let slope = gain.energy + gain.energy_times_volume / volume;
            energies.add(EnergyKind::VanDerWaals, "Disper. corr.", lambda * slope);
            *energies.dispersion_pressure.get_or_insert_default() += lambda * gain.pressure(volume);
            report.add_linear(Component::VanDerWaals, slope);
        }
        energies.free_energy = Some(report);
    }
}
