//! Bulirsch and Stoer's method: leapfrog's results for ever more parts of a step, extrapolated to infinitely many.

use kernels_gpu::vector::{Vector, difference, length, scaled, squared_length, sum};

use super::leapfrog::{Clock, Leapfrog};
use super::perturbers::Perturbers;
use super::subsystem::Subsystem;

/// The parts of a step in each stage.
const PARTS: [u32; 9] = [1, 2, 3, 4, 5, 6, 7, 8, 10];

/// The stage at which steps should converge, counted from 0. It costs the least at these tolerances.
const BEST_STAGE: usize = 6;

#[derive(Default)]
pub struct Extrapolation {
    /// The last row of Neville's table: for each order, the changes that [`Leapfrog`] describes.
    table: Vec<Vector<f64>>,
    /// For each change, the inverse square of the size that its error is measured by.
    weights: Vec<f64>,
}

/// A step that has converged.
pub struct Converged<'a> {
    pub changes: &'a [Vector<f64>],
    pub elapsed: f64,
    /// By what factor the next step may be longer.
    pub growth: f64,
}

impl Extrapolation {
    /// Tries a step from time `start`. `leapfrog` must have begun with this subsystem.
    pub fn step(
        &mut self,
        leapfrog: &mut Leapfrog,
        (subsystem, perturbers, start): (&Subsystem, &Perturbers, f64),
        step: (Clock, f64),
        tolerance: f64,
    ) -> Option<Converged<'_>> {
        let len = 2 * subsystem.members.len() + 1;
        self.table.resize(PARTS.len() * len, [0.0; 3]);
        for (stage, &parts) in PARTS.iter().enumerate() {
            let (lower, rest) = self.table.split_at_mut(stage * len);
            let best = &mut rest[..len];
            leapfrog.step((&subsystem.members, perturbers, start), step, parts, best);
            for (order, earlier) in lower.chunks_exact_mut(len).enumerate() {
                let ratio = f64::from(parts) / f64::from(PARTS[stage - 1 - order]);
                let factor = (ratio * ratio - 1.0).recip();
                for (best, earlier) in best.iter_mut().zip(earlier) {
                    let improved = sum(*best, scaled(factor, difference(*best, *earlier)));
                    *earlier = std::mem::replace(best, improved);
                }
            }
            if stage == 0 {
                continue;
            }
            if stage == 1 {
                weigh(subsystem, perturbers, best, &mut self.weights);
            }
            let misses = best.iter().zip(&lower[(stage - 1) * len..]).zip(&self.weights);
            let squared: f64 =
                misses.map(|((&best, &next), weight)| weight * squared_length(difference(best, next))).sum();
            let error = squared.sqrt() / tolerance;
            if !error.is_finite() {
                return None;
            }
            if error < 1.0 {
                let changes = &self.table[stage * len..][..len];
                return Some(Converged {
                    changes,
                    elapsed: changes[len - 1][0],
                    growth: growth(stage, error),
                });
            }
        }
        None
    }
}

fn growth(stage: usize, error: f64) -> f64 {
    match stage.cmp(&BEST_STAGE) {
        std::cmp::Ordering::Less => 1.0 + 0.3 * (BEST_STAGE - stage) as f64,
        std::cmp::Ordering::Equal => (0.25 / error).powf(1.0 / (2 * stage + 1) as f64).min(1.3),
        std::cmp::Ordering::Greater => 1.0 - 0.2 * (stage - BEST_STAGE) as f64,
    }
}

/// Errors count against each link's own length and speed, and against the length of the step.
fn weigh(subsystem: &Subsystem, perturbers: &Perturbers, changes: &[Vector<f64>], weights: &mut Vec<f64>) {
    let count = subsystem.members.len();
    weights.clear();
    weights.resize(changes.len(), 0.0);
    let inverse_square = |size: f64| if size > 0.0 { (size * size).recip() } else { 0.0 };
    for index in 1..count {
        let link = subsystem.link(index);
        let distance = link.distance();
        weights[index] = inverse_square(distance);
        weights[count + index] = (squared_length(link.velocity) + link.mass / distance).recip();
    }
    if perturbers.centre.is_none() && perturbers.field.is_some() {
        let centre = subsystem.members[0];
        weights[0] = inverse_square(length(centre.position) + length(changes[0]));
        weights[count] = inverse_square(length(centre.velocity) + length(changes[count]));
    }
    weights[2 * count] = inverse_square(changes[2 * count][0].abs());
}
