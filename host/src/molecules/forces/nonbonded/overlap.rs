//! Finds out which atoms are behind a force that is not finite.

use kernels_gpu::molecules::nonbonded::layout::{Point, position_of};
use kernels_gpu::molecules::nonbonded::sums::FIXED_RANGE;

use super::atoms::Atoms;
use super::lattice::Lattice;
use super::potential::Potential;
use crate::{Error, Result};

/// The error that names the first atom without a finite force, and the nearest that it interacts with.
pub fn name_the_atoms(
    atoms: &Atoms,
    lattice: &Lattice,
    potential: &Potential,
    forces: &[Point],
    in_fixed_point: bool,
) -> Result<Error> {
    let count = forces.len();
    let points = atoms.points.read(count)?;
    let types = atoms.types.read(count)?;
    let size = |atom: &usize| position_of(forces[*atom]).iter().map(|part| part.abs()).sum::<f32>();
    let first = (0..count).find(|atom| !size(atom).is_finite()).unwrap_or(0);

    let is_partner = atoms.partners_of(first)?;
    let strengths = &potential.table[types[first] as usize * potential.type_count..];
    let interacts = |other: &usize| {
        is_partner[*other]
            && (points[first][3] * points[*other][3] != 0.0 || strengths[types[*other] as usize] != [0.0; 2])
    };
    let position = |atom: usize| position_of(points[atom]).map(f64::from);
    let distances =
        (0..count).filter(interacts).map(|other| (other, lattice.distance(position(first), position(other))));
    Ok(match distances.min_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((other, distance))
            if in_fixed_point && distance * distance > potential.constants.overlap_squared.into() =>
        {
            Error::Invalid(format!(
                "atoms {} and {} (counted from 0) are {distance:.1e} apart, and the forces on atom {first} add up to \
                 more than {:.1e}, the limit of deterministic mode: move them apart, or do without that mode",
                first.min(other),
                first.max(other),
                FIXED_RANGE / potential.fixed_scale
            ))
        }
        Some((other, distance)) => {
            Error::Overlap { first: first.min(other), second: first.max(other), distance }
        }
        None => {
            Error::Invalid(format!("the force on atom {first} (counted from 0) overflows single precision"))
        }
    })
}
