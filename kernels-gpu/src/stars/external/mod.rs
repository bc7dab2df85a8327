//! The field of a galaxy, as a sum of fixed potentials about the origin.
//!
//! Each potential is a function of one squared distance, s = x^2 + y^2 + h(z)^2, so a spherical profile and a height h
//! describe it. Nothing is fused, and no maths library is called, so that every device gives the same bits.

mod cusp;
mod jet;
mod profile;

use bytemuck::{Pod, Zeroable};
pub use cusp::Cusp;
use jet::Jet;
use profile::Profile;

use crate::stars::gravity::{Body, Field};
use crate::unroll;

/// One potential of the sum. Checkpoints store it, so its layout and the numbers of its kinds must last.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Component {
    /// Which potential it is.
    pub kind: u64,
    /// As its kind lists them, then zeros. The field is proportional to the first. Masses include G.
    pub parameters: [f64; 5],
}

impl Component {
    /// Its parameter is the mass.
    pub const POINT_MASS: u64 = 0;
    /// Its parameters are the mass and the scale radius.
    pub const PLUMMER: u64 = 1;
    /// Its parameters are the mass, the scale length and the scale height.
    pub const MIYAMOTO_NAGAI: u64 = 2;
    /// Its parameters are 4 pi rho_0 a^3 and the scale radius a.
    pub const NFW: u64 = 3;
    /// Its parameters are the square of the circular speed far out, the core radius and the flattening.
    pub const LOGARITHMIC: u64 = 4;
    /// The bulge of MWPotential2014. Its parameters are the total mass and the cutoff radius.
    pub const BULGE: u64 = 5;

    /// Its field at `body`, with the first `R` time derivatives of the acceleration along the body's path.
    #[inline(always)]
    pub fn field<const R: usize>(&self, body: &Body<f64, R>) -> Field<f64, R> {
        let [strength, scale, ..] = self.parameters;
        let (x, y, z) = (Jet::along(body, 0), Jet::along(body, 1), Jet::along(body, 2));
        let height = self.height(z);
        let squared = x * x + y * y + height.squared;
        let profile = match self.kind {
            Self::NFW => Profile::nfw(squared.value(), scale),
            Self::LOGARITHMIC => Profile::isothermal(squared.value()),
            Self::BULGE => Profile::bulge(squared.value(), scale),
            _ => Profile::point_mass(squared.value()),
        };

        let mut field = Field::splat(0.0);
        field.depth = strength * profile.depth;
        // At the very centre of a cusp the pull has no direction.
        if squared.value() == 0.0 && matches!(self.kind, Self::NFW | Self::BULGE) {
            return field;
        }
        let pull = squared.compose(profile.pull_derivatives()) * -strength;
        let acceleration = [pull * x, pull * y, pull * height.lever];
        unroll!(for axis in 0..3 {
            field.acceleration[axis] = acceleration[axis].value();
            unroll!(for level in 0..R {
                field.derivatives[level][axis] = acceleration[axis].derivative(level + 1);
            });
        });
        field
    }

    #[inline(always)]
    fn height(&self, z: Jet) -> Height {
        let [_, scale, shape, ..] = self.parameters;
        match self.kind {
            Self::PLUMMER => Height { squared: z * z + scale * scale, lever: z },
            Self::MIYAMOTO_NAGAI => {
                let softened_squared = z * z + shape * shape;
                let inverse = softened_squared.inverse_root();
                let height = softened_squared * inverse + scale;
                Height { squared: height * height, lever: z * (inverse * scale + 1.0) }
            }
            Self::LOGARITHMIC => {
                let lever = z * (1.0 / (shape * shape));
                Height { squared: z * lever + scale * scale, lever }
            }
            _ => Height { squared: z * z, lever: z },
        }
    }
}

/// What takes the place of z in a softened or flattened potential.
struct Height {
    /// h^2.
    squared: Jet,
    /// h dh/dz, which is to the vertical force what x is to the force along x.
    lever: Jet,
}
