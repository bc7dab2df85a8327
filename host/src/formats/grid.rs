//! The size of PME's grid for a box.

use kernels_gpu::vector::length;

use super::tpr::RunInput;
use crate::{Error, Result};

pub const PME_ORDER: i32 = 4;
pub const MOST_POINTS: i32 = 4096;

/// A grid serves a box that is this much longer, as it must under a barostat.
const STRETCH: f64 = 1.05;

/// The fewest points, with no prime factor above 7, that are at most `spacing` apart along a vector.
pub fn points(length: f64, spacing: f64) -> Option<i32> {
    // A length that is a multiple of the spacing, but for rounding, needs no further point.
    let least = ((length / spacing - 1e-6).ceil() as i32).max(2 * PME_ORDER);
    let without = |mut rest: i32, factor: i32| {
        while rest % factor == 0 {
            rest /= factor;
        }
        rest
    };
    (least..=MOST_POINTS).find(|&points| [2, 3, 5, 7].into_iter().fold(points, without) == 1)
}

impl RunInput {
    /// Takes another box, with more grid points along each vector that would make the grid coarser than it is.
    #[doc(hidden)]
    pub fn set_box(&mut self, vectors: [[f64; 3]; 3]) -> Result<()> {
        let mut grid = self.parameters.nonbonded.fourier_grid;
        // Without a grid this is infinite, and nothing grows.
        let spacings =
            self.box_vectors.into_iter().zip(grid).map(|(old, count)| length(old) / f64::from(count));
        let widest = spacings.fold(0.0, f64::max);
        for (count, length) in grid.iter_mut().zip(vectors.map(length)) {
            if length / f64::from(*count) > STRETCH * widest {
                *count = points(length, widest).ok_or_else(|| {
                    Error::Invalid(format!(
                        "a box of {length:?} nm needs more than {MOST_POINTS} grid points"
                    ))
                })?;
            }
        }
        self.box_vectors = vectors;
        self.parameters.nonbonded.fourier_grid = grid;
        Ok(())
    }
}
