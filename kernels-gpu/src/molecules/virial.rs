//! Energies and virials, on their way from threads to the rows that `nonbonded::TOTAL` sums.

use crate::molecules::nonbonded::term::tally::VIRIAL_AXES;
use crate::real::Real;
use crate::simt::{self, Span, WARP};
use crate::unroll;
use crate::vector::Vector;

/// The virial's elements, which are the first rows.
pub const VIRIALS: usize = VIRIAL_AXES.len();

/// A thread's share of the virial.
#[derive(Default)]
pub struct Virial(pub(super) [f32; VIRIALS]);

impl Virial {
    /// Adds `factor * arm (x) force`.
    #[inline(always)]
    pub fn add(&mut self, factor: f32, arm: Vector<f32>, force: Vector<f32>) {
        unroll!(for element in 0..VIRIALS {
            let [row, column] = VIRIAL_AXES[element];
            self.0[element] = Real::mul_add(factor * arm[row], force[column], self.0[element]);
        });
    }

    /// The diagonal alone of such a product.
    #[inline(always)]
    pub fn diagonal(factor: f32, [x, y, z]: Vector<f32>, force: Vector<f32>) -> Self {
        Self([factor * x * force[0], 0.0, 0.0, factor * y * force[1], 0.0, factor * z * force[2]])
    }

    /// Writes the warp's sums. The whole warp must call it.
    #[inline(always)]
    pub fn write_warp_sums(&self, rows: Span<f64>, row_len: u32) {
        unroll!(for element in 0..VIRIALS {
            write_warp_sums(rows, row_len, element as u32, self.0[element]);
        });
    }
}

/// Writes the sum of `value` over the warp at the warp's place in a row. The whole warp must call it.
#[inline(always)]
pub fn write_warp_sums(rows: Span<f64>, row_len: u32, row: u32, value: f32) {
    let sum = simt::sum_over_warp(value.into());
    if simt::lane() == 0 {
        rows.skip_rows(row, row_len).set(simt::global_index() / WARP, sum);
    }
}
