//! Parrinello and Rahman's equation for all six elements of a box, whose angles then change.

use bytemuck::{Pod, Zeroable};

use super::parrinello_rahman::{INERTIA, excess_pressure, inverse_masses, strain_accelerations};
use super::scale_box::{ScaleBoxArgs, scale_box};
use super::{Barostat, Definition, PressureCoupling, Reading};
use crate::kernel;
use crate::vector::{Vector, difference, vector};

pub(super) static DEFINITION: Definition = Definition {
    scale_box: kernel!(md_parrinello_rahman_shear, max_threads = 1, scale_box::<BoxVelocity> => ScaleBoxArgs),
    needs_temperature: false,
    state_terms: &[
        ("Box-Vel-XX", "nm/ps"),
        ("Box-Vel-YY", "nm/ps"),
        ("Box-Vel-ZZ", "nm/ps"),
        ("Box-Vel-YX", "nm/ps"),
        ("Box-Vel-ZX", "nm/ps"),
        ("Box-Vel-ZY", "nm/ps"),
    ],
    start: |[a, b, c], state| state.copy_from_slice(&[a[0], b[1], c[2], b[0], c[0], c[1]]),
    inertia: Some(&INERTIA),
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BoxVelocity {
    diagonal: Vector<f64>,
    /// The elements yx, zx and zy.
    tilts: Vector<f64>,
}

impl Barostat for BoxVelocity {
    const SCALES_VELOCITIES: bool = false;
    const HAS_INERTIA: bool = true;

    #[inline(always)]
    fn scaling(&mut self, reading: Reading) -> Vector<f64> {
        let Reading { coupling, lengths, .. } = &reading;
        let accelerations = strain_accelerations(&reading);
        self.diagonal =
            vector(|axis| self.diagonal[axis] + coupling.interval * accelerations[axis] * lengths[axis]);

        // The box's inverse, transposed, times the pressure. Each element below the diagonal takes its mirror image's.
        let [_, yy, zz] = excess_pressure(&reading);
        let [xy, xz, yz] = difference(reading.shear_pressure, coupling.reference_shear);
        let [a, b, c] = reading.inverse_box();
        let stresses = [
            (b[1] * xy + c[1] * xz) + (a[0] * xy + b[0] * yy + c[0] * yz),
            c[2] * xz + (a[0] * xz + b[0] * yz + c[0] * zz),
            c[2] * yz + (b[1] * yz + c[1] * zz),
        ];
        let inverse_masses = inverse_masses(coupling, coupling.shear_compressibility, *lengths);
        let impulse = coupling.interval * reading.volume();
        self.tilts =
            vector(|element| self.tilts[element] + impulse * inverse_masses[element] * stresses[element]);
        self.coasting(coupling, *lengths)
    }

    #[inline(always)]
    fn shear(&self, reading: &Reading) -> Vector<f64> {
        let [_, b, c] = reading.inverse_box();
        let [xx, yy, _] = self.diagonal;
        let [yx, zx, zy] = self.tilts;
        let rates = [b[0] * xx + b[1] * yx, c[0] * xx + c[1] * yx + c[2] * zx, c[1] * yy + c[2] * zy];
        rates.map(|rate| reading.coupling.interval * rate)
    }

    #[inline(always)]
    fn coasting(&self, coupling: &PressureCoupling, lengths: Vector<f64>) -> Vector<f64> {
        vector(|axis| 1.0 + coupling.interval * self.diagonal[axis] / lengths[axis])
    }
}
