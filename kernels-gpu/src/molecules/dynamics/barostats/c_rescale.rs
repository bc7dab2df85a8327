//! Stochastic cell rescaling (Bernetti & Bussi 2020).

use bytemuck::{Pod, Zeroable};

use super::scale_box::{ScaleBoxArgs, scale_box};
use super::{Barostat, Definition, Reading, geometry};
use crate::elementary::exponential;
use crate::kernel;
use crate::molecules::dynamics::{BAR, BOLTZMANN};
use crate::simt::sqrt_f64;
use crate::vector::{Vector, vector};

pub(super) static DEFINITION: Definition = Definition {
    scale_box: kernel!(md_c_rescale, max_threads = 1, scale_box::<CRescale> => ScaleBoxArgs),
    needs_temperature: true,
    state_terms: &[],
    start: |_, _| {},
    inertia: None,
};

/// It has no state.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct CRescale;

impl Barostat for CRescale {
    const SCALES_VELOCITIES: bool = true;

    #[inline(always)]
    fn scaling(&mut self, reading: Reading) -> Vector<f64> {
        let coupling = &reading.coupling;
        let excess = reading.excess_pressure();
        let thermal_energy = BOLTZMANN * coupling.temperature;
        let [first, second] = reading.noise.normal_f64(0);
        let (noises, axes_together) = match coupling.geometry {
            geometry::ISOTROPIC => ([first; 3], [3.0; 3]),
            geometry::ANISOTROPIC => ([first, second, reading.noise.normal_f64(1)[0]], [1.0; 3]),
            _ => ([first, first, second], [2.0, 2.0, 1.0]),
        };
        vector(
            #[inline(always)]
            |axis| {
                let mobility =
                    coupling.compressibility[axis] * coupling.interval / (3.0 * coupling.time_constant);
                let variance =
                    2.0 * thermal_energy * BAR * mobility / (reading.volume() * axes_together[axis]);
                exponential(mobility * excess[axis] + sqrt_f64(variance) * noises[axis])
            },
        )
    }
}
