//! Smooth PME as its paper has it, in `f64`, with sums in place of the FFT.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};

use rustfft::num_complex::Complex64;

use super::{Case, Matrix};

/// The cardinal B-spline.
fn spline(order: u32, u: f64) -> f64 {
    if order == 1 {
        return f64::from((0.0..1.0).contains(&u));
    }
    let n = f64::from(order);
    (u * spline(order - 1, u) + (n - u) * spline(order - 1, u - 1.0)) / (n - 1.0)
}

/// The reciprocal vectors and the volume.
fn reciprocal(cell: &Matrix) -> (Matrix, f64) {
    let cross = |a: [f64; 3], b: [f64; 3]| {
        from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
    };
    let normals: Matrix = from_fn(|i| cross(cell[(i + 1) % 3], cell[(i + 2) % 3]));
    let volume = dot(cell[0], normals[0]);
    (normals.map(|normal| normal.map(|x| x / volume)), volume)
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn transform(mut values: Vec<Complex64>, counts: [usize; 3], sign: f64) -> Vec<Complex64> {
    for (n, stride) in counts.into_iter().zip([counts[1] * counts[2], counts[2], 1]) {
        let roots: Vec<_> = (0..n).map(|j| Complex64::cis(sign * TAU * j as f64 / n as f64)).collect();
        let wave = |index: usize| {
            let k = index / stride % n;
            (0..n).map(|j| values[index - k * stride + j * stride] * roots[j * k % n]).sum()
        };
        values = (0..values.len()).map(wave).collect();
    }
    values
}

pub struct Oracle<'a> {
    case: &'a Case,
    counts: [usize; 3],
    structure: Vec<Complex64>,
}

impl<'a> Oracle<'a> {
    pub fn new(case: &'a Case) -> Self {
        let counts = case.grid.map(|count| count as usize);
        let mut oracle = Self { case, counts, structure: Vec::new() };
        let mut charges = vec![Complex64::ZERO; counts.iter().product()];
        for point in &case.points {
            oracle.visit(point, |index, share, _| charges[index] += share);
        }
        oracle.structure = transform(charges, counts, -1.0);
        oracle
    }

    /// Calls `node` with each index that a point touches, its charge there, and the gradient of that.
    fn visit(&self, point: &[f32; 4], mut node: impl FnMut(usize, f64, [f64; 3])) {
        let (normals, _) = reciprocal(&self.case.cell);
        let charge = f64::from(point[3]);
        let n = self.counts.map(|count| count as f64);
        let u: [f64; 3] = from_fn(|axis| n[axis] * dot(normals[axis], from_fn(|i| point[i].into())));
        let order = self.case.order;
        for corner in (0..order.pow(3)).filter(|_| charge != 0.0) {
            let k: [f64; 3] =
                from_fn(|axis| u[axis].floor() - f64::from(corner / order.pow(axis as u32) % order));
            let t: [f64; 3] = from_fn(|axis| u[axis] - k[axis]);
            let w = t.map(|t| spline(order, t));
            let slopes = t.map(|t| spline(order - 1, t) - spline(order - 1, t - 1.0));
            let rises =
                from_fn(|axis| charge * n[axis] * slopes[axis] * w[(axis + 1) % 3] * w[(axis + 2) % 3]);
            let index = (0..3).fold(0.0, |index, axis| index * n[axis] + k[axis].rem_euclid(n[axis]));
            node(
                index as usize,
                charge * w[0] * w[1] * w[2],
                from_fn(|i| dot(rises, normals.map(|row| row[i]))),
            );
        }
    }

    fn influence(&self, cell: &Matrix) -> Vec<f64> {
        let (normals, volume) = reciprocal(cell);
        let n = self.counts;
        let moduli = n.map(|n| {
            let order = self.case.order;
            let term = |k, j: f64| spline(order, j) * Complex64::cis(TAU * j * k as f64 / n as f64);
            let modulus = |k| (1..order).map(|j| term(k, j.into())).sum::<Complex64>().norm_sqr();
            // An odd order has a zero at the middle index, where GROMACS takes the neighbours' mean.
            let mean = |k| 0.5 * (modulus(k - 1) + modulus(k + 1));
            Vec::from_iter((0..n).map(|k| if modulus(k) < 1e-20 { mean(k) } else { modulus(k) }))
        });
        let factor = |index: usize| {
            // GROMACS keeps the lower half along z, and takes the middle index along x and y as negative.
            let k = [index / n[2] / n[1], index / n[2] % n[1], index % n[2]];
            let k = if 2 * k[2] > n[2] { from_fn(|axis| (n[axis] - k[axis]) % n[axis]) } else { k };
            let signed = from_fn(|a| k[a] as f64 - if a < 2 && 2 * k[a] >= n[a] { n[a] as f64 } else { 0.0 });
            let m = from_fn(|i| dot(signed, normals.map(|row| row[i])));
            let modulus: f64 = (0..3).map(|axis| moduli[axis][k[axis]]).product();
            (-(PI / self.case.beta).powi(2) * dot(m, m)).exp() / (PI * volume * dot(m, m) * modulus)
        };
        (0..self.structure.len()).map(|index| if index == 0 { 0.0 } else { factor(index) }).collect()
    }

    /// The energy when the box becomes `cell`, and takes the points with it.
    pub fn energy(&self, cell: &Matrix) -> f64 {
        let waves: f64 =
            self.influence(cell).iter().zip(&self.structure).map(|(g, s)| g * s.norm_sqr()).sum();
        let net_charge: f64 = self.case.points.iter().map(|point| f64::from(point[3])).sum();
        0.5 * waves - 0.5 * PI * (net_charge / self.case.beta).powi(2) / reciprocal(cell).1
    }

    /// Half of the energy's derivative by a strain, from finite differences.
    pub fn virial(&self, [row, column]: [usize; 2]) -> f64 {
        let strained = |strain: f64| {
            let mut cell = self.case.cell;
            cell.iter_mut().for_each(|vector| vector[row] += strain * vector[column]);
            self.energy(&cell)
        };
        0.5 * (strained(1e-5) - strained(-1e-5)) / 2e-5
    }

    pub fn forces(&self) -> Vec<[f64; 3]> {
        let waves = self.influence(&self.case.cell).iter().zip(&self.structure).map(|(g, s)| g * s).collect();
        let potential = transform(waves, self.counts, 1.0);
        let force = |point| {
            let mut force = [0.0; 3];
            self.visit(point, |index, _, slope| {
                force = from_fn(|i| force[i] - slope[i] * potential[index].re)
            });
            force
        };
        self.case.points.iter().map(force).collect()
    }
}
