//! The tour's molecular forces: water with Ewald's real-space sum.

use anyhow::Result;

use super::{Sizes, Stop};
use crate::Device;
use crate::cli::molecular_trial::{MolecularTrial, TOLERANCE};
use crate::molecules::forces::nonbonded::{Output, samples};

pub fn visit(device: &Device, sizes: Sizes) -> Result<Vec<Stop>> {
    let (settings, system) = samples::water([sizes.pick([20, 12, 7]); 3], true);
    let mut trial = MolecularTrial::new(device, settings, &system)?;
    let parameters = trial.tune(Output::Forces)?;
    let value = trial.time(|nonbonded| nonbonded.add_forces(Output::Forces))?;
    let forces = trial.nonbonded.forces()?;
    let name = "nonbonded/force/water-pme".into();
    let n = forces.len();
    let error = trial.error(&forces);
    Ok(vec![Stop {
        name,
        n,
        error,
        limit: TOLERANCE,
        passed: error <= TOLERANCE,
        value,
        unit: "us",
        parameters,
    }])
}
