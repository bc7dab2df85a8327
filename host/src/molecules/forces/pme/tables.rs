//! What the influence function needs that the box does not change.

use std::f64::consts::{PI, TAU};

use kernels_gpu::fft::complex::Complex;
use kernels_gpu::molecules::pme::influence::{Ewald, Wave};
use kernels_gpu::molecules::pme::spline::Grid;

use super::fft::root;

pub struct Tables {
    pub grid: Grid,
    pub ewald: Ewald,
    /// Along each axis. Those along z go up to and including the complex grid's count.
    pub waves: [Vec<Wave>; 3],
    /// The phase of a step along z.
    pub turns: Vec<Complex>,
    /// The sum of the charges' magnitudes.
    pub all_charge: f64,
    pub largest_charge: f32,
}

impl Tables {
    pub fn new(counts: [u32; 3], beta: f64, charges: &[f32]) -> Self {
        let grid = Grid::new(counts);
        let count = counts[2];
        let columns = grid.complex_counts()[2];
        let signed = |count: u32| {
            let periods = |index: u32| index as f32 - if 2 * index < count { 0.0 } else { count as f32 };
            (0..count).map(|index| Wave { periods: periods(index), gain: gain(index, count) }).collect()
        };
        let along_z = |index| Wave {
            periods: index as f32,
            gain: if 2 * index <= count { gain(index, count) } else { 0.0 },
        };
        let turn = |index| if columns < count { root(index, count) } else { Complex::ZERO };
        let net_charge: f64 = charges.iter().copied().map(f64::from).sum();
        Self {
            grid,
            ewald: Ewald {
                decay: (PI / beta).powi(2) as f32,
                background: (-0.5 * PI * (net_charge / beta).powi(2)) as f32,
            },
            waves: [signed(counts[0]), signed(counts[1]), (0..=columns).map(along_z).collect()],
            turns: (0..columns).map(turn).collect(),
            all_charge: charges.iter().map(|charge| f64::from(charge.abs())).sum(),
            largest_charge: charges.iter().fold(0.0, |most, charge| charge.abs().max(most)),
        }
    }

    /// A unit of charge in 64-bit fixed point: a power of two, at which one node could hold all the charges.
    pub fn fixed_scale(&self) -> f32 {
        (60.0 - self.all_charge.max(1e-9).log2().ceil()).exp2() as f32
    }
}

/// At the nodes the spline is 1/6, 2/3 and 1/6.
fn gain(index: u32, count: u32) -> f32 {
    (3.0 / (2.0 + (TAU * f64::from(index) / f64::from(count)).cos())).powi(2) as f32
}
