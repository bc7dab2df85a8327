//! Finds out which pair is behind a force that is not finite.

use kernels_gpu::molecules::nonbonded::layout::position_of;
use kernels_gpu::pair::{Interaction, PairPotential};

use super::table::Table;
use crate::molecules::forces::nonbonded::Nonbonded;
use crate::{Error, Result};

/// The error that names the first atom without a finite force, and the partner that is to blame.
pub fn name_the_atoms<P: PairPotential>(nonbonded: &Nonbonded, table: &Table<P>) -> Result<Error> {
    let Nonbonded { atoms, lattice, settings, .. } = nonbonded;
    let forces = nonbonded.read_forces()?;
    let points = atoms.points.read(forces.len())?;
    let types = atoms.types.read(forces.len())?;
    let is_too_large =
        |force: &[f64; 3]| !force.iter().map(|part| part.abs() as f32).sum::<f32>().is_finite();
    let atom = forces.iter().position(is_too_large).unwrap_or(0);

    let position = |atom: usize| position_of(points[atom]).map(f64::from);
    let overlap_squared = f64::from(nonbonded.forces.potential.constants.overlap_squared);
    for (other, is_partner) in atoms.partners_of(atom)?.into_iter().enumerate() {
        let distance = lattice.distance(position(atom), position(other));
        if !is_partner || distance >= settings.cutoff {
            continue;
        }
        let first = atom.min(other);
        let second = atom.max(other);
        let Interaction { energy, force } = table.get(types[atom], types[other]).at(distance as f32);
        if distance * distance < overlap_squared && force != 0.0 {
            return Ok(Error::Overlap { first, second, distance });
        }
        if !(energy.is_finite() && force.is_finite()) {
            return Ok(Error::Invalid(format!(
                "atoms {first} and {second} (counted from 0) are {distance:.3e} apart, where the potential gives \
                 an energy of {energy} and a force of {force}"
            )));
        }
    }
    Ok(Error::Invalid(format!("the force on atom {atom} (counted from 0) is not finite in single precision")))
}
