//! Stochastic cell rescaling (Bernetti & Bussi 2020), and Parrinello and Rahman's equation (1981), for a box that
//! stretches along its axes.

use core::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::BAR;
use super::elementary::exponential;
use crate::random::NamedStream;
use crate::simt::sqrt_f64;
use crate::vector::{Vector, vector};

/// The coupling of the box. The numbers for x and y are the same.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Barostat {
    /// The pressure to hold along each axis, in bar.
    pub pressure: Vector<f64>,
    /// The compressibility along each.
    pub compressibility: Vector<f64>,
    /// `tau-p`.
    pub time_constant: f64,
    /// The time between couplings.
    pub interval: f64,
    /// kT.
    pub thermal_energy: f64,
    /// Zero if z is stretched apart from x and y.
    pub is_isotropic: u32,
    /// Zero for Parrinello-Rahman.
    pub is_stochastic: u32,
}

impl Barostat {
    /// What each axis is multiplied by. `growth` is how fast the box's `lengths` change, and is brought up to date.
    #[inline(always)]
    pub fn stretches(
        &self,
        pressure: Vector<f64>,
        lengths: Vector<f64>,
        growth: &mut Vector<f64>,
        noise: NamedStream,
    ) -> Vector<f64> {
        let excess = self.shared(vector(|axis| pressure[axis] - self.pressure[axis]));
        let volume = lengths[0] * lengths[1] * lengths[2];
        if self.is_stochastic != 0 {
            let [first, second] = noise.normal_f64(0);
            let (noises, sharers) = match self.is_isotropic {
                0 => ([first, first, second], [2.0, 2.0, 1.0]),
                _ => ([first; 3], [3.0; 3]),
            };
            return vector(
                #[inline(always)]
                |axis| {
                    let mobility = self.compressibility[axis] * self.interval / (3.0 * self.time_constant);
                    let variance = 2.0 * self.thermal_energy * BAR * mobility / (volume * sharers[axis]);
                    exponential(mobility * excess[axis] + sqrt_f64(variance) * noises[axis])
                },
            );
        }
        let period = self.time_constant;
        let longest = lengths[0].max(lengths[1]).max(lengths[2]);
        let lightness = 4.0 * PI * PI / (3.0 * period * period * longest);
        let reach = self.shared(lengths.map(|length| volume / (length * length)));
        let rates = self.shared(vector(|axis| {
            let push = lightness * self.compressibility[axis] * reach[axis] * excess[axis];
            growth[axis] / lengths[axis] + self.interval * push
        }));
        *growth = vector(|axis| rates[axis] * lengths[axis]);
        rates.map(|rate| 1.0 + self.interval * rate)
    }

    /// The mean over the axes that move together.
    #[inline(always)]
    fn shared(&self, [x, y, z]: Vector<f64>) -> Vector<f64> {
        if self.is_isotropic != 0 { [(x + y + z) / 3.0; 3] } else { [0.5 * (x + y), 0.5 * (x + y), z] }
    }
}
