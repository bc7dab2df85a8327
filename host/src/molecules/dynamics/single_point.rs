//! Energies and forces at the coordinates of a run input.

use super::blow_up;
use super::force_field::{ForceField, Potentials, volume_of};
use crate::formats::tpr::RunInput;
use crate::{Device, Error, Result};

/// Every term of the force field, and the force on each atom. That on a virtual site has gone to its atoms.
pub fn evaluate(
    device: &Device,
    input: &RunInput,
    deterministic: bool,
) -> Result<(Potentials, Vec<[f64; 3]>)> {
    let mut field = ForceField::new(device, input, deterministic)?;
    field.nonbonded.search(0.0, 0.0)?;
    let forces = field.forces()?;
    if let Some(atom) = forces.iter().position(|force| !force.iter().all(|part| part.is_finite())) {
        return Err(Error::Invalid(blow_up::infinite_force(&field, atom)?));
    }
    Ok((field.potentials(volume_of(&input.box_vectors))?, forces))
}
