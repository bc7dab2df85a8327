//! LJ-PME (Essmann and others 1995; Wennberg and others 2013): the mesh has the smooth part of every pair's dispersion,
//! excluded or not, and within the cutoff that is given back. A pair's *mesh strength* is the mesh's `c6` times `beta^6`.

use super::coulomb::Fit;
use super::lennard_jones::{LennardJones, LennardJonesConstants, Strength, Truncated};
use super::term::Distance;
use crate::real::Cuttable;

/// The largest `beta r` that the fits hold for.
pub const REACH: f64 = 5.0;

/// `(1 - exp(-z) (1 + z + z^2/2)) / z^3`, within 1.1e-7.
const ENERGY_FIT: Fit<6, 8> = Fit {
    reach: REACH,
    numerator: [177919.4783, -6488.2583106, 2299.0819188, 90.846210517, 6.2984896125, 0.99217666061],
    denominator: [
        1067516.9853,
        761703.44178,
        264849.61089,
        59540.889823,
        9785.1039609,
        1162.4565232,
        134.96141473,
        5.3880414962,
    ],
};

/// Minus twice the derivative of that, within 1.7e-6.
const FORCE_FIT: Fit<5, 8> = Fit {
    reach: REACH,
    numerator: [83197.067958, -4263.9721581, 936.69114958, -19.828754319, 6.0984826592],
    denominator: [
        332788.82749,
        249154.27766,
        92272.304673,
        22046.559655,
        4160.2261086,
        410.48248698,
        95.839170281,
        -1.7230661462,
    ],
};

/// [`Truncated`], beside a mesh.
pub struct BesideMesh;

impl LennardJones for BesideMesh {
    const SWITCHED: bool = false;
    const HAS_MESH: bool = true;

    #[inline(always)]
    fn add_force<T: Cuttable>(
        constants: &LennardJonesConstants,
        r: &Distance<T>,
        strength: Strength<T>,
        force: T,
    ) -> T {
        Truncated::add_force(constants, r, strength, force)
    }

    #[inline(always)]
    fn energy<T: Cuttable>(constants: &LennardJonesConstants, r: &Distance<T>, strength: Strength<T>) -> T {
        Truncated::energy(constants, r, strength)
    }
}

/// What is given back at unit mesh strength, as a repulsion over the distance. Beyond the cutoff it means nothing.
#[inline(always)]
pub fn force<T: Cuttable>(constants: &LennardJonesConstants, squared: T) -> T {
    let beta_squared = squared.like(constants.beta_squared);
    beta_squared * FORCE_FIT.at(beta_squared * squared)
}

/// The energy of that, or zero beyond the cutoff. `included` is one, or zero for an excluded pair, which is not shifted.
#[inline(always)]
pub fn energy<T: Cuttable>(constants: &LennardJonesConstants, squared: T, included: T) -> T {
    let energy = ENERGY_FIT.at(squared.like(constants.beta_squared) * squared);
    let shifted = included.mul_add(squared.like(-constants.mesh_shift), energy);
    shifted.if_below(squared, squared.like(constants.cutoff_squared), squared.like(0.0))
}

/// What takes a pair of unit mesh strength out of the mesh's sum at any distance: the energy, and its repulsion over
/// the distance.
#[inline(always)]
pub fn exclusion(beta_squared: f32, squared: f32) -> [f32; 2] {
    let z = beta_squared * squared;
    if z < (REACH * REACH) as f32 {
        return [ENERGY_FIT.at(z), beta_squared * FORCE_FIT.at(z)];
    }
    let energy = 1.0 / (z * z * z);
    [energy, 6.0 * energy / squared]
}
