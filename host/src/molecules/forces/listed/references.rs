//! The reference positions of restraints, as the kernels take them.

use kernels_gpu::molecules::global_state::Matrix;

use crate::molecules::system::{MolecularSystem, RestraintScaling};
use crate::{Error, Result};

/// The part of an atom's `stored` reference that scales with the box, and the part that does not.
pub fn reference_of(
    system: &MolecularSystem,
    scaling: RestraintScaling,
    atom: usize,
    stored: Option<&[f64; 3]>,
) -> Result<[[f64; 3]; 2]> {
    let missing = || Error::Invalid(format!("restrained atom {} has no reference position", atom + 1));
    let stored = *stored.ok_or_else(missing)?;
    Ok(match scaling {
        RestraintScaling::None => [[0.0; 3], stored],
        // Only the periodic axes have fractions.
        RestraintScaling::All if system.slab.is_some() => {
            [[stored[0], stored[1], 0.0], [0.0, 0.0, stored[2]]]
        }
        RestraintScaling::All => [stored, [0.0; 3]],
        RestraintScaling::Centres(centres) => {
            let groups = &system.topology.groups.centre_of_mass;
            let group =
                if centres.len() == 1 { 0 } else { groups.group_of(atom).unwrap_or(groups.names.len()) };
            [*centres.get(group).ok_or_else(missing)?, stored]
        }
    })
}

/// How the box leans, in whose vectors the references are given.
pub fn tilts_of([a, b, c]: &Matrix) -> [f32; 4] {
    [b[0] / a[0], c[1] / b[1], c[0] / a[0], 0.0].map(|tilt| tilt as f32)
}
