//! An applied electric field: `electric-field-x`, `-y` and `-z`. As in GROMACS it has no energy and no virial, since
//! neither is defined in a periodic box.

use kernels_gpu::molecules::electric_field::{FORCES, FieldArgs, THREADS, Wave};

use super::term::{ForceStep, ForceTerm, OptionalTerm, Registration, Setup};
use crate::device::{Buffer, Shape};
use crate::{Device, Result};

const NAME: &str = "electric-field";

/// An elementary charge in a field of 1 V/nm feels this many kJ/mol/nm.
const FARADAY: f64 = 96.485_332_123_310_02;

pub const TERM: Registration = Registration { feature: Some(NAME), new };

struct ElectricField {
    device: Device,
    waves: [Wave; 3],
    atoms: Buffer<u32>,
    charges: Buffer<f32>,
}

fn new(Setup { device, system, .. }: &Setup) -> Result<OptionalTerm> {
    let waves = ["x", "y", "z"].map(|axis| {
        let option = |key| system.module_options.get(&format!("{NAME}-{axis}-{key}")).copied().unwrap_or(0.0);
        Wave {
            amplitude: FARADAY * option("E0"),
            frequency: option("omega"),
            peak: option("t0"),
            width: option("sigma"),
        }
    });
    if waves.iter().all(|wave| wave.amplitude == 0.0) {
        return Ok(None);
    }
    let charged = (0..).zip(system.topology.atoms()).filter(|(_, atom)| atom.charge != 0.0);
    let (atoms, charges): (Vec<u32>, Vec<f32>) =
        charged.map(|(index, atom)| (index, atom.charge as f32)).unzip();
    Ok(Some(Box::new(ElectricField {
        device: Device::clone(device),
        waves,
        atoms: device.upload(&atoms)?,
        charges: device.upload(&charges)?,
    })))
}

impl ForceTerm for ElectricField {
    fn name(&self) -> &'static str {
        NAME
    }

    unsafe fn add_forces(&mut self, step: &mut ForceStep) -> Result<()> {
        let args = FieldArgs {
            context: step.context,
            places: step.places(),
            atoms: self.atoms.span(),
            charges: self.charges.span(),
            waves: self.waves,
        };
        // SAFETY: the caller vouches that each of the system's atoms has a slot. The sums are atomic.
        unsafe { self.device.launch(&FORCES, Shape::covering(self.atoms.len() as u32, THREADS), args) }
    }
}
