//! The tide of a group's distant neighbours, summed once for all the steps that take it to its next block time.

use kernels_gpu::vector::{Vector, difference, inner, scaled, squared_length, sum, vector};

use super::perturbers::Perturber;

/// The times at which the tide is summed, as parts of the interval. Between them it is a cubic.
const NODES: [f64; 4] = [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0];

pub struct DistantTide {
    duration: f64,
    /// At each node, the derivatives of the acceleration by the position.
    tensors: [Vector<Vector<f64>>; NODES.len()],
    /// The most that the acceleration can differ by, over a length.
    pub strength: f64,
    /// The mean rate at which the bodies' distances change by themselves, weighted by their tides.
    pub rate: f64,
}

impl DistantTide {
    /// Of bodies with mass, from time 0 to `duration`, in which none gets far.
    pub fn of(bodies: &[Perturber], duration: f64) -> Self {
        let mut tensors = [[[0.0; 3]; 3]; NODES.len()];
        let mut strength = 0.0;
        let mut changing = 0.0;
        for body in bodies {
            for (tensor, node) in tensors.iter_mut().zip(NODES) {
                let r = body.path.position(node * duration);
                let squared = squared_length(r);
                let tide = body.mass / (squared * squared.sqrt());
                for (axis, row) in tensor.iter_mut().enumerate() {
                    let unit = vector(|other| f64::from(other == axis));
                    *row = sum(*row, scaled(tide, difference(scaled(3.0 * r[axis] / squared, r), unit)));
                }
            }
            let squared = squared_length(body.path.position(0.0));
            let tide = 2.0 * body.mass / (squared * squared.sqrt());
            strength += tide;
            changing += tide * squared_length(body.path.velocity(0.0)) / squared;
        }
        Self { duration, tensors, strength, rate: (changing / strength).sqrt() }
    }

    /// Adds the accelerations at `offsets` from the centre of mass, less the one there.
    #[inline(always)]
    pub fn accelerate(&self, time: f64, offsets: &[Vector<f64>], totals: &mut [Vector<f64>]) {
        let [a, b, c, d] = NODES.map(|node| time / self.duration - node);
        let weights = [-4.5 * b * c * d, 13.5 * a * c * d, -13.5 * a * b * d, 4.5 * a * b * c];
        let mut rows = [[0.0; 3]; 3];
        for node in 0..NODES.len() {
            rows = vector(|axis| sum(rows[axis], scaled(weights[node], self.tensors[node][axis])));
        }
        for index in 0..offsets.len() {
            totals[index] = sum(totals[index], vector(|axis| inner(rows[axis], offsets[index])));
        }
    }
}
