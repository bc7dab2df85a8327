//! Exact medians, which a few distant or fast stars do not move.

use kernels_gpu::vector::{Vector, vector};

/// The upper of the middle two, if there are two. Zero if there are no values.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// The median along each axis.
pub fn median_vector(vectors: &[Vector<f64>]) -> Vector<f64> {
    vector(|axis| median(vectors.iter().map(|vector| vector[axis])))
}
