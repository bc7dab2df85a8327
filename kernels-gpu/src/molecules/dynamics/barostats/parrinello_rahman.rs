//! Parrinello and Rahman's equation of motion for the box (1981).

use core::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::scale_box::{ScaleBoxArgs, scale_box};
use super::{Barostat, Definition, Reading};
use crate::kernel;
use crate::vector::{Vector, vector};

pub(super) static DEFINITION: Definition = Definition {
    scale_box: kernel!(md_parrinello_rahman, max_threads = 1, scale_box::<ParrinelloRahman> => ScaleBoxArgs),
    needs_temperature: false,
    // `grompp -e` takes the box's velocity from these.
    state_terms: &[("Box-Vel-XX", "nm/ps"), ("Box-Vel-YY", "nm/ps"), ("Box-Vel-ZZ", "nm/ps")],
    start: |box_velocity, state| state.copy_from_slice(&vector(|axis| box_velocity[axis][axis])),
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ParrinelloRahman {
    /// How fast the box's diagonal grows.
    box_velocity: Vector<f64>,
}

impl Barostat for ParrinelloRahman {
    #[inline(always)]
    fn scaling(&mut self, reading: Reading) -> Vector<f64> {
        let Reading { coupling, lengths, .. } = &reading;
        let excess = reading.excess_pressure();
        let period = coupling.time_constant;
        let longest = lengths[0].max(lengths[1]).max(lengths[2]);
        // The box's inverse mass is this times the compressibility.
        let frequency_term = 4.0 * PI * PI / (3.0 * period * period * longest);
        let area_over_length = coupling.shared(lengths.map(|length| reading.volume() / (length * length)));
        let strain_rates = coupling.shared(vector(|axis| {
            let inverse_mass = frequency_term * coupling.compressibility[axis];
            let acceleration = inverse_mass * area_over_length[axis] * excess[axis];
            self.box_velocity[axis] / lengths[axis] + coupling.interval * acceleration
        }));
        self.box_velocity = vector(|axis| strain_rates[axis] * lengths[axis]);
        strain_rates.map(|rate| 1.0 + coupling.interval * rate)
    }
}
