//! Gravity by plain `f64` loops with compensated sums, to check the kernels. It shares no code with them.

use rayon::prelude::*;

use super::{Body, Fields, Settings};

/// The fields of `sources` at `sinks`, all taken as they are, without prediction.
pub fn fields(settings: &Settings, sinks: &[Body], sources: &[Body]) -> Fields {
    let at_sink = [field_at::<1>, field_at::<2>, field_at::<3>, field_at::<4>][settings.order.rates()];
    let sums: Vec<_> = sinks.par_iter().map(|sink| at_sink(sink, sources, settings.softening)).collect();
    let mut fields =
        Fields { potential: sums.iter().map(|sum| settings.g * sum.0).collect(), ..Fields::default() };
    for (level, vectors) in fields.vectors_mut().into_iter().enumerate().take(settings.order.rates() + 1) {
        *vectors = sums.iter().map(|sum| sum.1[level].map(|value| settings.g * value)).collect();
    }
    fields
}

/// For each vector, the length of its error over its true length, in ascending order. NaN sorts last.
pub fn relative_errors(found: &[[f64; 3]], truth: &[[f64; 3]]) -> Vec<f64> {
    assert_eq!(found.len(), truth.len(), "as many vectors as true ones");
    let length = |[x, y, z]: [f64; 3]| x.hypot(y).hypot(z);
    let error = |(found, truth): (&[f64; 3], &[f64; 3])| match found == truth {
        true => 0.0,
        false => (length(minus(*found, *truth)) / length(*truth)).abs(),
    };
    let mut errors: Vec<f64> = found.iter().zip(truth).map(error).collect();
    errors.sort_by(f64::total_cmp);
    errors
}

/// The potential, and the first `LEVELS` of acceleration, jerk, snap and crackle.
fn field_at<const LEVELS: usize>(sink: &Body, sources: &[Body], softening: f64) -> (f64, [[f64; 3]; 4]) {
    let mut potential = Sum::default();
    let mut sums = [[Sum::default(); 3]; 4];
    for source in sources.iter().filter(|source| source.id != sink.id && source.mass != 0.0) {
        // The separation and its derivatives.
        let r = [
            minus(source.position, sink.position),
            minus(source.velocity, sink.velocity),
            minus(source.derivatives[0], sink.derivatives[0]),
            minus(source.derivatives[1], sink.derivatives[1]),
        ];
        // q = r.r + softening^2, and its derivatives over q.
        let q = dot(r[0], r[0]) + softening * softening;
        let q1 = 2.0 * dot(r[0], r[1]) / q;
        let q2 = 2.0 * (dot(r[1], r[1]) + dot(r[0], r[2])) / q;
        let q3 = 2.0 * (3.0 * dot(r[1], r[2]) + dot(r[0], r[3])) / q;
        // f = m q^(-3/2), and its derivatives by the chain rule.
        let depth = source.mass / q.sqrt();
        let f0 = depth / q;
        let f = [
            f0,
            f0 * (-1.5 * q1),
            f0 * (3.75 * q1 * q1 - 1.5 * q2),
            f0 * (-13.125 * q1 * q1 * q1 + 11.25 * q1 * q2 - 1.5 * q3),
        ];
        potential.add(-depth);
        for axis in 0..3 {
            // The acceleration is f r, and Leibniz's rule gives its derivatives.
            let [x, v, a, j] = [r[0][axis], r[1][axis], r[2][axis], r[3][axis]];
            let terms = [
                f[0] * x,
                f[0] * v + f[1] * x,
                f[0] * a + 2.0 * f[1] * v + f[2] * x,
                f[0] * j + 3.0 * f[1] * a + 3.0 * f[2] * v + f[3] * x,
            ];
            for level in 0..LEVELS {
                sums[level][axis].add(terms[level]);
            }
        }
    }
    (potential.value(), sums.map(|vector| vector.map(Sum::value)))
}

fn minus(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// A sum that keeps what each addition rounds away (Knuth's two-sum).
#[derive(Clone, Copy, Default)]
struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    fn add(&mut self, term: f64) {
        let sum = self.rounded + term;
        let term_kept = sum - self.rounded;
        self.lost += (self.rounded - (sum - term_kept)) + (term - term_kept);
        self.rounded = sum;
    }

    fn value(self) -> f64 {
        self.rounded + self.lost
    }
}
