//! The steps of PME as plain loops over all cores, with rustfft. They are always deterministic.

use std::sync::Arc;

use bytemuck::Zeroable;
use kernels_gpu::fft::complex::Complex;
use kernels_gpu::molecules::nonbonded::layout::{Cell, Point, position_of};
use kernels_gpu::molecules::nonbonded::sums::Sums;
use kernels_gpu::molecules::pme::influence::{Influence, Pair, TOTALS, opposite};
use kernels_gpu::molecules::pme::spline::{Grid, NodeShare, ORDER, Samples, Spline, interpolate};
use kernels_gpu::molecules::pme::{GatherAnyArgs, GatherArgs, Sequence};
use kernels_gpu::simt;
use kernels_gpu::vector::vector;
use rayon::prelude::*;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlannerScalar};

use super::tables::Tables;
use crate::Result;
use crate::device::{Buffer, Device, Kernel, Shape, Span};

/// Sums can only be reached from a launch. So this has one thread for each block of points.
static GATHER: Kernel<GatherAnyArgs> = Kernel::new("mesh_lone_gather", "", 1, gather);

const POINTS_IN_A_BLOCK: usize = 256;

pub struct Loops {
    device: Device,
    tables: Tables,
    transforms: [Arc<dyn Fft<f32>>; 3],
    pairs: Vec<Pair>,
    /// The charges in fixed point, zero between evaluations.
    fixed: Buffer<i64>,
    /// The complex grid, and in the end the potential.
    values: Buffer<Complex>,
    /// The two lines of each pair.
    lines: Buffer<Complex>,
    totals: Buffer<f64>,
}

impl Loops {
    pub fn new(device: &Device, tables: Tables) -> Result<Self> {
        let grid = &tables.grid;
        let mut planner = FftPlannerScalar::new();
        let counts = grid.complex_counts().map(|count| count as usize);
        let pairs: Vec<Pair> = (0..Pair::candidates(grid)).filter_map(|line| Pair::new(grid, line)).collect();
        let mut fixed = device.buffer(2 * counts.iter().product::<usize>())?;
        fixed.zero()?;
        Ok(Self {
            device: device.clone(),
            transforms: counts.map(|count| planner.plan_fft_forward(count)),
            values: device.buffer(fixed.len() / 2)?,
            lines: device.buffer(2 * counts[0] * pairs.len())?,
            totals: device.buffer(TOTALS)?,
            fixed,
            pairs,
            tables,
        })
    }

    /// # Safety
    /// As for [`Mesh::add_forces`](super::Mesh::add_forces).
    pub unsafe fn add_forces(
        &mut self,
        rows: Span<Point>,
        points: Span<Point>,
        sums: Option<Sums>,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise. This device's buffers are host memory.
        let (cell, all_points) = unsafe { (rows.as_slice(), points.as_slice()) };
        let cell = Cell {
            vectors: vector(|row| position_of(cell[row])),
            inverse_lengths: vector(|row| cell[row][3]),
        };
        self.spread(&cell, all_points);
        self.transform_charges();
        let found = self.solve(
            &Influence::new(cell, self.tables.ewald),
            totals.is_some() || self.tables.ewald.dispersion != 0.0,
        );
        if let Some(sums) = sums {
            self.transform_back();

            let potential = self.values.span().cast();
            let gather = GatherArgs {
                cell: rows,
                points,
                sequence: Sequence::zeroed(),
                potential,
                sums,
                grid: self.tables.grid,
            };
            let args = GatherAnyArgs { gather, order: self.tables.order.into() };
            let shape = Shape::row(all_points.len().div_ceil(POINTS_IN_A_BLOCK) as u32, 1);
            // SAFETY: the caller's promise, and the sums are atomic.
            unsafe { self.device.launch(&GATHER, shape, args) }?;
        }

        let Some(totals) = totals else { return Ok(()) };
        self.totals.write(0, &found)?;
        // SAFETY: the caller's promise.
        unsafe { self.device.sum_rows_to(&self.totals, TOTALS, totals) }
    }

    /// Each thread has a slab of the grid, and takes what falls into it from every point.
    fn spread(&mut self, cell: &Cell, points: &[Point]) {
        let grid = &self.tables.grid;
        let scale = self.tables.fixed_scale();
        let order = self.tables.order;
        let slab_len = (grid.counts[0].div_ceil(self.device.info().processors) * grid.strides[0]) as usize;
        self.fixed.on_host_mut().par_chunks_mut(slab_len).enumerate().for_each(|(number, slab)| {
            for &point in points.iter().filter(|point| point[3] != 0.0) {
                let splines @ [x, y, z] = grid.splines(cell, point);
                if order != ORDER as u32 {
                    for_each_node(grid, order, splines, |index, [x, y, z]| {
                        if let Some(sum) = slab.get_mut(index.wrapping_sub(number * slab_len)) {
                            *sum =
                                sum.wrapping_add((point[3] * scale * x.weight * y.weight * z.weight) as i64);
                        }
                    });
                    continue;
                }
                for (offset, weight) in grid.offsets(0, x).into_iter().zip(x.weights()) {
                    let start = (offset as usize).wrapping_sub(number * slab_len);
                    if start >= slab.len() {
                        continue;
                    }
                    let charge = point[3] * scale * weight;
                    let offsets = grid.offsets(2, z);
                    let weights = z.weights();
                    for (offset, weight) in grid.offsets(1, y).into_iter().zip(y.weights()) {
                        for k in 0..ORDER {
                            let sum = &mut slab[start + (offset + offsets[k]) as usize];
                            *sum = sum.wrapping_add((charge * weight * weights[k]) as i64);
                        }
                    }
                }
            }
        });
    }

    fn transform_charges(&mut self) {
        let len = self.plane_len();
        let inverse_scale = self.tables.fixed_scale().recip();
        let planes = self.values.on_host_mut().par_chunks_mut(len);
        planes.zip(self.fixed.on_host_mut().par_chunks_mut(2 * len)).for_each(|(plane, fixed)| {
            for (value, sum) in bytemuck::cast_slice_mut::<_, f32>(plane).iter_mut().zip(fixed) {
                *value = std::mem::take(sum) as f32 * inverse_scale;
            }
            transform_plane(&self.transforms, plane);
        });
    }

    /// Leaves the result in `lines`.
    fn solve(&mut self, influence: &Influence, observe: bool) -> [f64; TOTALS] {
        let Tables { grid, waves: [x, y, z], turns, .. } = &self.tables;
        let plane_len = self.plane_len();
        let values = self.values.on_host();
        let len = x.len();
        let convolve = if observe { Influence::convolve::<true> } else { Influence::convolve::<false> };
        let solve_pair = |(lines, pair): (&mut [Complex], &Pair)| {
            for (line, start) in lines.chunks_mut(len).zip(pair.lines) {
                copy_every(plane_len, &values[start as usize..], line);
            }
            transform(&*self.transforms[0], lines);
            let waves = pair.waves(grid, |j| y[j as usize], |k| z[k as usize], |k| turns[k as usize]);
            let mut totals = [0.0; TOTALS];
            for i in 0..len {
                let back = opposite(i as u32, len as u32) as usize;
                [lines[i], lines[len + back]] =
                    convolve(influence, &waves, [x[i], x[back]], [lines[i], lines[len + back]], &mut totals);
            }
            transform(&*self.transforms[0], lines);
            totals
        };
        let parts: Vec<_> =
            self.lines.on_host_mut().par_chunks_mut(2 * len).zip(&self.pairs).map(solve_pair).collect();
        let background = influence.background();
        std::array::from_fn(|which| parts.iter().map(|part| part[which]).sum::<f64>() + background[which])
    }

    fn transform_back(&mut self) {
        let len = self.transforms[0].len();
        let plane_len = self.plane_len();
        let lines = self.lines.on_host();
        self.values.on_host_mut().par_chunks_mut(plane_len).enumerate().for_each(|(x, plane)| {
            for (pair, lines) in self.pairs.iter().zip(lines.chunks(2 * len)) {
                plane[pair.lines[1] as usize] = lines[len + x];
                plane[pair.lines[0] as usize] = lines[x];
            }
            transform_plane(&self.transforms, plane);
        });
    }

    fn plane_len(&self) -> usize {
        self.transforms[1].len() * self.transforms[2].len()
    }
}

fn transform(fft: &dyn Fft<f32>, lines: &mut [Complex]) {
    // SAFETY: both types are `repr(C)`, with the real part first.
    fft.process(unsafe {
        std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast::<Complex32>(), lines.len())
    });
}

fn transform_plane([_, y, z]: &[Arc<dyn Fft<f32>>; 3], plane: &mut [Complex]) {
    let mut columns = vec![Complex::ZERO; plane.len()];
    transform(&**z, plane);
    for (start, column) in columns.chunks_mut(y.len()).enumerate() {
        copy_every(z.len(), &plane[start..], column);
    }
    transform(&**y, &mut columns);
    for (start, row) in plane.chunks_mut(z.len()).enumerate() {
        copy_every(y.len(), &columns[start..], row);
    }
}

fn copy_every(stride: usize, from: &[Complex], to: &mut [Complex]) {
    for (to, from) in to.iter_mut().zip(from.iter().step_by(stride)) {
        *to = *from;
    }
}

/// Calls `visit` with the index of each node that a point touches, and with its shares along the axes.
fn for_each_node(
    grid: &Grid,
    order: u32,
    splines: [Spline; 3],
    mut visit: impl FnMut(usize, [NodeShare; 3]),
) {
    let shares = splines.map(|spline| spline.shares(order));
    let along = |axis: usize| {
        (0..order)
            .map(move |node| (grid.offset(axis, splines[axis].first + node), shares[axis][node as usize]))
    };
    for (i, x) in along(0) {
        for (j, y) in along(1) {
            along(2).for_each(|(k, z)| visit((i + j + k) as usize, [x, y, z]));
        }
    }
}

fn gather(
    GatherAnyArgs { gather: GatherArgs { cell, points, potential, sums, grid, .. }, order }: GatherAnyArgs,
) {
    // SAFETY: the launch vouches for the spans, and writes to neither.
    let (points, potential) = unsafe { (points.as_slice(), potential.as_slice()) };
    let cell = Cell::load(cell);
    let first = simt::block_index()[0] as usize * POINTS_IN_A_BLOCK;
    for slot in (first..points.len()).take(POINTS_IN_A_BLOCK).filter(|&slot| points[slot][3] != 0.0) {
        let splines = grid.splines(&cell, points[slot]);
        let mut slope = [0.0; 3];
        if order == ORDER as u64 {
            let [x, y, z] = vector(|axis| Samples::new(&grid, axis, splines[axis]));
            for k in 0..ORDER {
                let layer = interpolate(&x, &y, |offset| potential[(offset + z.offsets[k]) as usize]);
                slope = layer.add_slope(z.weights[k], z.slopes[k], slope);
            }
        } else {
            for_each_node(&grid, order as u32, splines, |index, [x, y, z]| {
                let rises = [
                    x.slope * y.weight * z.weight,
                    x.weight * y.slope * z.weight,
                    x.weight * y.weight * z.slope,
                ];
                slope = vector(|axis| slope[axis] + potential[index] * rises[axis]);
            });
        }
        sums.add_in_any_layout(slot as u32, grid.force(&cell, points[slot][3], slope));
    }
}
