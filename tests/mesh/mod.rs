//! The mesh part of PME, and its FFT.

mod accuracy;
mod awkward;
mod fft;
mod oracle;
mod reference;

use std::array::from_fn;

use kernels_gpu::molecules::nonbonded::layout::{Cell, FAR, Point};
use kernels_gpu::molecules::nonbonded::sums::{MOST_LARGE, Sums};
use mote::Device;
use mote::pme::Mesh;

type Matrix = [[f64; 3]; 3];

const TILTED: Matrix = [[2.0, 0.0, 0.0], [0.75, 2.25, 0.0], [-0.5, 1.0, 2.5]];

const EMPTY: Point = [FAR, FAR, FAR, 0.0];

/// A unit of force in fixed point.
const SCALE: f32 = (1_u64 << 32) as f32;

#[derive(Clone)]
struct Case {
    cell: Matrix,
    grid: [u32; 3],
    order: u32,
    beta: f64,
    points: Vec<Point>,
}

/// How the sums lie.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Vectors,
    Rows,
    Fixed,
}

#[derive(Debug, PartialEq)]
struct Found {
    forces: Vec<[f64; 3]>,
    totals: Vec<f64>,
}

impl Case {
    /// Charges of both signs that do not cancel, in and around the box, with some empty slots among them.
    fn scattered(cell: Matrix, grid: [u32; 3], count: usize) -> Self {
        let mut uniform = uniform();
        let point = |slot| {
            let [x, y, z] = from_fn(|axis| (1.4 * uniform() - 0.2) * cell[axis][axis] as f32);
            if slot % 11 == 0 { EMPTY } else { [x, y, z, 20.0 * uniform() - 9.0] }
        };
        Self { cell, grid, order: 4, beta: 3.1, points: (0..count).map(point).collect() }
    }

    fn mesh(&self, device: &Device, deterministic: bool) -> Mesh {
        let charges: Vec<f32> = self.points.iter().map(|point| point[3]).collect();
        Mesh::new(device, self.grid, self.order, self.beta, &charges, deterministic).unwrap()
    }

    /// With a fresh mesh, which is deterministic if the sums are in fixed point.
    fn evaluate(&self, device: &Device, layout: Layout) -> Found {
        self.add_forces(device, &mut self.mesh(device, layout == Layout::Fixed), layout, &[true])
    }

    /// Adds the forces to one set of sums, once for each of `with_totals`.
    fn add_forces(&self, device: &Device, mesh: &mut Mesh, layout: Layout, with_totals: &[bool]) -> Found {
        let vectors = self.cell.map(|vector| vector.map(|x| x as f32));
        let cell = Cell { vectors, inverse_lengths: from_fn(|axis| vectors[axis][axis].recip()) };
        let cell = device.upload(&cell.rows()).unwrap();
        let points = device.upload(&self.points).unwrap();
        let slots = self.points.len();
        let totals = device.upload(&[f64::NAN; 7]).unwrap();
        let floating = device.upload(&vec![[0.0_f32; 4]; slots]).unwrap();
        let fixed = device.upload(&vec![0_i64; 4 * slots]).unwrap();
        let slots_if = |wanted| if layout == wanted { slots } else { 0 };
        let sums = Sums {
            vectors: floating.first(slots_if(Layout::Vectors)),
            floating: floating.first(slots_if(Layout::Rows)).cast(),
            fixed: fixed.first(4 * slots_if(Layout::Fixed)),
            slots: slots as u64,
            scale: SCALE,
            inverse_scale: SCALE.recip(),
        };
        for wanted in with_totals {
            // SAFETY: the buffers are this device's, and outlive the reads below.
            unsafe { mesh.add_forces(cell.span(), points.span(), sums, wanted.then(|| totals.span())) }
                .unwrap();
        }

        let floating = floating.read(slots).unwrap();
        let fixed = fixed.read(4 * slots).unwrap();
        let component = |slot: usize, axis: usize| match layout {
            Layout::Vectors => floating[slot][axis].into(),
            Layout::Rows => floating.as_flattened()[axis * slots + slot].into(),
            Layout::Fixed if fixed[3 * slots + slot] >= MOST_LARGE as i64 => f64::NAN,
            Layout::Fixed => fixed[axis * slots + slot] as f64 / f64::from(SCALE),
        };
        let forces = (0..slots).map(|slot| from_fn(|axis| component(slot, axis))).collect();
        Found { forces, totals: totals.read(7).unwrap() }
    }
}

/// Seeded numbers from 0 to 1.
fn uniform() -> impl FnMut() -> f32 {
    let mut state = 2026_u64;
    move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 40) as f32 / (1 << 24) as f32
    }
}

/// The RMS error over the RMS of the truth.
fn relative_error(found: &[f64], truth: &[f64]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let misses: f64 = found.iter().zip(truth).map(|(found, truth)| (found - truth).powi(2)).sum();
    (misses / truth.iter().map(|truth| truth * truth).sum::<f64>()).sqrt()
}
