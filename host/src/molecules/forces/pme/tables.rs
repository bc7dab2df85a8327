//! What the influence function needs that the box does not change.

use std::f64::consts::{PI, TAU};

use kernels_gpu::fft::complex::Complex;
use kernels_gpu::molecules::pme::influence::{Ewald, Wave};
use kernels_gpu::molecules::pme::spline::{Grid, Spline};

use super::fft::root;

/// What a mesh sums.
#[derive(Clone, Copy)]
pub enum Interaction {
    /// `1/r` between charges, with a uniform background against this net charge.
    Coulomb(f64),
    /// `-1/r^6` between weights, times this sign.
    Dispersion(f64),
}

pub struct Tables {
    pub grid: Grid,
    pub order: u32,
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
    pub fn new(interaction: Interaction, counts: [u32; 3], order: u32, beta: f64, charges: &[f32]) -> Self {
        let grid = Grid::new(counts);
        let count = counts[2];
        let columns = grid.complex_counts()[2];
        let signed = |count: u32| {
            let periods = |index: u32| index as f32 - if 2 * index < count { 0.0 } else { count as f32 };
            (0..count)
                .map(|index| Wave { periods: periods(index), gain: gain(order, index, count) })
                .collect()
        };
        let along_z = |index| Wave {
            periods: index as f32,
            gain: if 2 * index <= count { gain(order, index, count) } else { 0.0 },
        };
        let turn = |index| if columns < count { root(index, count) } else { Complex::ZERO };
        let (background, dispersion) = match interaction {
            Interaction::Coulomb(net_charge) => (-0.5 * PI * (net_charge / beta).powi(2), 0.0),
            Interaction::Dispersion(sign) => (0.0, -sign * PI.powf(1.5) * beta.powi(3) / 3.0),
        };
        Self {
            grid,
            order,
            ewald: Ewald {
                decay: (PI / beta).powi(2) as f32,
                background: background as f32,
                dispersion: dispersion as f32,
                padding: 0,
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

/// One over the squared modulus of the spline's transform. Where an odd order has a zero, its neighbours stand in.
fn gain(order: u32, index: u32, count: u32) -> f32 {
    // The values at the nodes are whole numbers over a factorial, which undoes their rounding.
    let factorial: f64 = (1..order).map(f64::from).product();
    let at_nodes = Spline::ON_A_NODE
        .shares(order)
        .map(|share| (f64::from(share.weight) * factorial).round() / factorial);
    let squared_modulus = |index: u32| {
        let angle = |node: usize| TAU * f64::from(index) * node as f64 / f64::from(count);
        let part = |of: fn(f64) -> f64| {
            at_nodes.iter().enumerate().map(|(node, weight)| weight * of(angle(node))).sum::<f64>()
        };
        part(f64::cos).powi(2) + part(f64::sin).powi(2)
    };
    let is_zero = order % 2 == 1 && 2 * index == count;
    squared_modulus(if is_zero { index - 1 } else { index }).recip() as f32
}
