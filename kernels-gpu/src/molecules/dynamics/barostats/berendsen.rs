//! Weak coupling (Berendsen et al. 1984). It gives too narrow a spread of volumes, and is meant for equilibration.

use bytemuck::{Pod, Zeroable};

use super::scale_box::{ScaleBoxArgs, scale_box};
use super::{Barostat, Definition, Reading, geometry};
use crate::kernel;
use crate::vector::{Vector, difference, vector};

pub(super) static DEFINITION: Definition = Definition {
    scale_box: kernel!(md_berendsen_barostat, max_threads = 1, scale_box::<Berendsen> => ScaleBoxArgs),
    needs_temperature: false,
    state_terms: &[],
    start: |_, _| {},
    inertia: None,
};

/// It has no state.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct Berendsen;

impl Barostat for Berendsen {
    const SCALES_VELOCITIES: bool = false;

    #[inline(always)]
    fn scaling(&mut self, reading: Reading) -> Vector<f64> {
        let coupling = &reading.coupling;
        let share = coupling.interval / coupling.time_constant;
        if coupling.geometry == geometry::SURFACE_TENSION {
            return under_tension(&reading, share);
        }
        let excess = reading.excess_pressure();
        vector(|axis| 1.0 + share * coupling.compressibility[axis] * excess[axis] / 3.0)
    }

    /// The box stays a triangle, so each element does the work of its mirror image too.
    #[inline(always)]
    fn shear(&self, Reading { coupling, shear_pressure, .. }: &Reading) -> Vector<f64> {
        let share = 2.0 * coupling.interval / (3.0 * coupling.time_constant);
        let excess = difference(*shear_pressure, coupling.reference_shear);
        vector(|element| share * coupling.shear_compressibility[element] * excess[element])
    }
}

/// The area answers to the tension that will be left once the height has changed.
#[inline(always)]
fn under_tension(Reading { coupling, pressure, lengths, .. }: &Reading, share: f64) -> Vector<f64> {
    let [tension, _, normal] = coupling.reference_pressure;
    let [of_area, _, of_height] = coupling.compressibility;
    let rise = if of_height != 0.0 { share * (normal - pressure[2]) } else { 0.0 };
    let height = 1.0 - of_height * rise;
    let anisotropy = pressure[2] + rise - 0.5 * (pressure[0] + pressure[1]);
    let side = 1.0 + 0.5 * share * of_area * (tension / (height * lengths[2]) - anisotropy);
    [side, side, height]
}
