//! `-plumed`.

use super::names::Options;
use crate::error::require;
use crate::formats::tpr::RunInput;
use crate::molecules::forces::external;
use crate::molecules::forces::plumed::{Plumed, StopFlag};
use crate::molecules::forces::term::ForceTerm;
use crate::molecules::system::MolecularSystem;
use crate::{Device, Result};

/// Adds PLUMED to the `terms`, if the options ask for it.
pub fn add_plumed(
    device: &Device,
    input: &RunInput,
    options: &Options,
    goes_on: bool,
    terms: &mut Vec<Box<dyn ForceTerm>>,
) -> Result<StopFlag> {
    let Some(file) = &options.plumed else { return Ok(StopFlag::default()) };
    require!(!input.parameters.integrator.is_minimiser(), "mote does not support -plumed in a minimisation");
    let temperature =
        input.parameters.thermostat.groups.first().map(|group| group.ref_t).filter(|&held| held > 0.0);
    let system = MolecularSystem::of(input)?;
    let plumed = Plumed::new(file, &system, temperature, goes_on)?;
    let stop = plumed.stop.clone();
    terms.push(external::term(device, &system, plumed)?);
    Ok(stop)
}
