//! Arithmetic on three components.

pub type Vector = [f64; 3];

pub fn minus(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

pub fn squared(a: Vector) -> f64 {
    a.iter().map(|component| component * component).sum()
}

pub fn distance(a: Vector, b: Vector) -> f64 {
    squared(minus(a, b)).sqrt()
}

pub fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

pub fn weighted_sum(terms: impl IntoIterator<Item = (f64, Vector)>) -> Vector {
    terms
        .into_iter()
        .fold([0.0; 3], |sum, (weight, term)| [0, 1, 2].map(|axis| sum[axis] + weight * term[axis]))
}

/// The origin, if nothing has weight.
pub fn weighted_mean(weights: &[f64], vectors: &[Vector]) -> Vector {
    let total: f64 = weights.iter().sum();
    let shares = weights.iter().map(|weight| if total > 0.0 { weight / total } else { 0.0 });
    weighted_sum(shares.zip(vectors.iter().copied()))
}
