//! From the transform of the charges to that of the potential, with the energy and the virial.
//!
//! The real grid is transformed as a complex one, so each wave is mixed up with its opposite. Lines along x
//! therefore come in mirrored pairs, and the two are parted, weighted and mixed again in one step.

use core::f32::consts::{FRAC_1_PI, LOG2_E, PI};

use bytemuck::{Pod, Zeroable};

use super::spline::{Grid, reciprocal};
use crate::fft::complex::Complex;
use crate::molecules::nonbonded::coulomb::Fit;
use crate::molecules::nonbonded::layout::Cell;
use crate::molecules::nonbonded::term::tally::VIRIAL_AXES;
use crate::simt::float::sqrt_f32;
use crate::simt::{self, multiply_and_add_f32 as mul_add};
use crate::unroll;

/// The energy, and the six elements of the virial.
pub const TOTALS: usize = 7;

/// An index of the transform along one axis.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Wave {
    /// Its periods in the box. Half of the nodes count as negative along x and y, as in GROMACS.
    pub periods: f32,
    /// One over the power of the spline's transform. Zero for a wave that its opposite stands for.
    pub gain: f32,
}

/// The index of the opposite wave.
#[inline(always)]
pub fn opposite(index: u32, count: u32) -> u32 {
    if index == 0 { 0 } else { count - index }
}

/// A line along x of the complex grid, and its mirror image.
#[derive(Clone, Copy)]
pub struct Pair {
    /// Their indices along y.
    pub y: [u32; 2],
    /// The first's index along z.
    pub z: u32,
    /// Their places in a plane.
    pub lines: [u32; 2],
}

impl Pair {
    /// The lines that [`new`](Self::new) must be tried on, for every pair to come up once.
    #[inline(always)]
    pub fn candidates(grid: &Grid) -> u32 {
        (grid.counts[1] / 2 + 1) * grid.complex_counts()[2]
    }

    /// The pair that starts with `line`, which is none if that is the later of the two or past the plane.
    #[inline(always)]
    pub fn new(grid: &Grid, line: u32) -> Option<Self> {
        let [_, rows, columns] = grid.complex_counts();
        let y = line / columns.max(1);
        let z = line % columns.max(1);
        if y >= rows {
            return None;
        }
        let mirror = opposite(y, rows) * columns + opposite(z, columns);
        (line <= mirror).then_some(Self { y: [y, opposite(y, rows)], z, lines: [line, mirror] })
    }

    /// Whether the line is its own mirror image.
    #[inline(always)]
    pub fn is_single(&self) -> bool {
        self.lines[0] == self.lines[1]
    }

    /// Looks up its waves along y and z, and its turn.
    #[inline(always)]
    pub fn waves(
        &self,
        grid: &Grid,
        along_y: impl Fn(u32) -> Wave,
        along_z: impl Fn(u32) -> Wave,
        turns: impl Fn(u32) -> Complex,
    ) -> PairWaves {
        PairWaves {
            y: [along_y(self.y[0]), along_y(self.y[1])],
            z: [along_z(self.z), along_z(grid.complex_counts()[2] - self.z)],
            turn: turns(self.z),
            on_edge: self.z == 0,
            weight: if self.is_single() { 0.5 } else { 1.0 },
        }
    }
}

/// What is the same along a [`Pair`].
#[derive(Clone, Copy)]
pub struct PairWaves {
    y: [Wave; 2],
    z: [Wave; 2],
    /// The phase of a step along z, or zero if the grid's imaginary parts are not nodes.
    turn: Complex,
    /// Whether the waves along z are their own opposites.
    on_edge: bool,
    weight: f32,
}

/// What the box does not change.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ewald {
    /// `(pi / beta)^2`.
    pub decay: f32,
    /// The energy of the even background that makes the box neutral, times the volume.
    pub background: f32,
    /// Zero for charges. For dispersion it is `pi^(3/2) beta^3 / 3`, negative where like weights attract.
    pub dispersion: f32,
    /// Zero.
    pub padding: u32,
}

/// `1 - sqrt(pi) b exp(b^2) erfc(b)`, within 5e-9, in powers of `b`.
const TAIL_FIT: Fit<5, 6> = Fit {
    reach: 10.0,
    numerator: [30.031106063, 28.910607061, 14.214774183, 3.8507699719, 0.5000130893],
    denominator: [30.031106196, 82.13934148, 99.741043563, 69.585075038, 29.909671422, 7.7026316948],
};

/// The influence function in one box. That of dispersion is had only together with the totals.
pub struct Influence {
    cell: Cell,
    ewald: Ewald,
    inverse_volume: f32,
}

impl Influence {
    /// The influence function of `cell`.
    #[inline(always)]
    pub fn new(cell: Cell, ewald: Ewald) -> Self {
        let [x, y, z] = cell.inverse_lengths;
        Self { cell, ewald, inverse_volume: x * y * z }
    }

    /// The totals of the background.
    #[inline(always)]
    pub fn background(&self) -> [f64; TOTALS] {
        let energy = f64::from(self.ewald.background * self.inverse_volume);
        let mut totals = [energy; TOTALS];
        unroll!(for element in 0..6 {
            let [row, column] = VIRIAL_AXES[element];
            totals[1 + element] = if row == column { -0.5 * energy } else { 0.0 };
        });
        totals
    }

    /// Takes the values at opposite waves `x` of a pair's lines. Each result is that of the other's place, so
    /// that a forward transform is the way back.
    #[inline(always)]
    pub fn convolve<const OBSERVE: bool>(
        &self,
        pair: &PairWaves,
        mut x: [Wave; 2],
        [value, mirrored]: [Complex; 2],
        totals: &mut [f64; TOTALS],
    ) -> [Complex; 2] {
        // The transforms of the even and the odd nodes along z, and from them the real grid's two waves.
        let even = (value + mirrored.conjugate()).scaled(0.5);
        let odd = (mirrored.conjugate() - value).times_i().scaled(0.5) * pair.turn;
        let charges = [even + odd, even - odd];

        // In a tilted box the shortest waves differ with the sign that they are given. On an edge both count.
        let mut y = pair.y;
        let mut factors = [0.0; 2];
        let mut signs_left = 1 + u32::from(pair.on_edge);
        let share = if pair.on_edge { 0.5 } else { 1.0 };
        while signs_left > 0 {
            unroll!(for side in 0..2 {
                let power = share * pair.weight * charges[side].power();
                let factor = self.factor::<OBSERVE>([x[side], y[side], pair.z[side]], power, totals);
                factors[side] = mul_add(factor, share, factors[side]);
            });
            x = [x[1], x[0]];
            y = [y[1], y[0]];
            signs_left -= 1;
        }

        let low = charges[0].scaled(factors[0]);
        let high = charges[1].scaled(factors[1]);
        let even = low + high;
        let odd = (low - high) * pair.turn.conjugate();
        [even.conjugate() + odd.conjugate().times_i(), even + odd.times_i()]
    }

    /// `exp(-(pi m / beta)^2) / (pi V m^2)` times the gains, for the wave vector `m`, or its counterpart for dispersion.
    #[inline(always)]
    fn factor<const OBSERVE: bool>(
        &self,
        [x, y, z]: [Wave; 3],
        power: f32,
        totals: &mut [f64; TOTALS],
    ) -> f32 {
        let m = reciprocal(&self.cell, [x.periods, y.periods, z.periods]);
        let squared = mul_add(m[0], m[0], mul_add(m[1], m[1], m[2] * m[2]));
        let inverse = if squared == 0.0 { 0.0 } else { simt::reciprocal_f32(squared) };
        let gain = FRAC_1_PI * self.inverse_volume * z.gain * y.gain * x.gain;
        let exponent = self.ewald.decay * squared;
        let gaussian = simt::exp2_f32(-LOG2_E * self.ewald.decay * squared);
        let mut factor = gain * inverse * gaussian;
        if OBSERVE {
            // Minus the factor's derivative by `m^2`.
            let mut fall = factor * (self.ewald.decay + inverse);
            if self.ewald.dispersion != 0.0 {
                let tail = TAIL_FIT.at(sqrt_f32(exponent).min(TAIL_FIT.reach as f32));
                let height = PI * gain * self.ewald.dispersion * gaussian;
                factor = height * mul_add(-2.0 * exponent, tail, 1.0);
                fall = height * 3.0 * self.ewald.decay * tail;
            }
            totals[0] += f64::from(factor * power);
            unroll!(for element in 0..6 {
                let [row, column] = VIRIAL_AXES[element];
                let shape =
                    mul_add(fall * m[row], m[column], if row == column { -0.5 * factor } else { 0.0 });
                totals[1 + element] += f64::from(power * shape);
            });
        }
        factor
    }
}
