//! The launches of one evaluation, on a GPU or the emulator.

use kernels_gpu::fft::SHARED_LEN;
use kernels_gpu::fft::complex::Complex;
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::nonbonded::sums::Sums;
use kernels_gpu::molecules::pme::influence::{Ewald, Pair, TOTALS, Wave};
use kernels_gpu::molecules::pme::spline::{Grid, MAX_ORDER, ORDER};
use kernels_gpu::molecules::pme::{
    GATHER, GATHER_ANY, GATHER_LANES, GatherAnyArgs, GatherArgs, OBSERVE, SOLVE, SPREAD, SPREAD_ANY,
    SPREAD_FIXED, SolveArgs, SpreadAnyArgs, SpreadArgs, THREADS, TILE_UNITS, UNFIX, UnfixArgs,
};
use kernels_gpu::simt::WARP;

use super::fft::{Planes, Stages, roots};
use super::tables::Tables;
use crate::Result;
use crate::device::{Buffer, Device, Shape, Span};

// These shapes were measured on an H100, on water with grids from 52 to 192 nodes an axis.

/// With fewer points the spread waits on latency, and is better with more warps for a tile.
const MANY_POINTS: u32 = 1 << 17;

/// Eight pairs of lines along x for a block, where they fit.
const MAX_PAIR_BITS: u32 = 3;

const SOLVE_THREADS: u32 = 256;

pub struct Kernels {
    device: Device,
    grid: Grid,
    order: u32,
    /// The charges, zero between evaluations. One of these two is empty.
    floating: Buffer<Complex>,
    fixed: Buffer<[i64; 2]>,
    /// A unit of charge in fixed point.
    scale: f32,
    /// What is transformed, and in the end the potential.
    values: Buffer<Complex>,
    planes: Planes,
    solver: Solver,
}

impl Kernels {
    pub fn new(device: &Device, tables: &Tables, deterministic: bool) -> Result<Self> {
        let counts = tables.grid.complex_counts();
        let len = counts.iter().product::<u32>() as usize;
        let mut kernels = Self {
            device: device.clone(),
            grid: tables.grid,
            order: tables.order,
            floating: device.buffer(if deterministic { 0 } else { len })?,
            fixed: device.buffer(if deterministic { len } else { 0 })?,
            scale: if deterministic {
                tables.fixed_scale()
            } else {
                TILE_UNITS / tables.largest_charge.max(1e-9)
            },
            values: device.buffer(len)?,
            planes: Planes::new(device, counts)?,
            solver: Solver::new(device, tables)?,
        };
        kernels.floating.zero()?;
        kernels.fixed.zero()?;
        Ok(kernels)
    }

    /// # Safety
    /// As for [`Mesh::add_forces`](super::Mesh::add_forces).
    pub unsafe fn add_forces(
        &mut self,
        cell: Span<Point>,
        points: Span<Point>,
        sums: Sums,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        let device = &self.device;
        let grid = self.grid;
        let scale = self.scale;
        let count = points.len() as u32;
        let values = self.values.span();
        let floating = self.floating.span();
        let fixed = self.fixed.span();
        let blocks = count.div_ceil(WARP);
        let inverse_scale = scale.recip();
        let spread = SpreadArgs {
            cell,
            points,
            floating: floating.cast(),
            fixed: fixed.cast(),
            grid,
            scale,
            inverse_scale,
        };
        let gather = GatherArgs { cell, points, potential: values.cast(), sums, grid };
        let other_order = Some(self.order.into()).filter(|_| self.order != ORDER as u32);
        let by_nodes = Shape::covering(count * MAX_ORDER, THREADS);
        // SAFETY: the caller's promise, and the grids are whole. Splines stay in the grid wherever a point is,
        // blocks are whole warps, and all sums are atomic.
        unsafe {
            match other_order {
                Some(order) => device.launch(&SPREAD_ANY, by_nodes, SpreadAnyArgs { spread, order }),
                None if fixed.is_empty() => {
                    let threads = if count < MANY_POINTS { THREADS } else { THREADS / 2 };
                    device.launch(&SPREAD, Shape::row(blocks, threads), spread)
                }
                None => device.launch(&SPREAD_FIXED, Shape::row(blocks, THREADS), spread),
            }?;
            if fixed.is_empty() {
                self.planes.transform(Some(floating), values)?;
            } else {
                let unfix = UnfixArgs { fixed, floating: values.cast(), inverse_scale, padding: 0 };
                device.launch(&UNFIX, Shape::covering(fixed.len() as u32, THREADS), unfix)?;
                self.planes.transform(None, values)?;
            }
            self.solver.solve(device, cell, values, totals)?;
            self.planes.transform(None, values)?;
            match other_order {
                Some(order) => device.launch(&GATHER_ANY, by_nodes, GatherAnyArgs { gather, order }),
                None => device.launch(&GATHER, Shape::covering(count * GATHER_LANES, THREADS), gather),
            }
        }
    }
}

/// The pass along x.
struct Solver {
    grid: Grid,
    ewald: Ewald,
    stages: Stages,
    along_x: Buffer<Complex>,
    along_y: Buffer<Wave>,
    along_z: Buffer<Wave>,
    turns: Buffer<Complex>,
    tallies: Buffer<f64>,
    pair_bits: u32,
    shape: Shape,
}

impl Solver {
    fn new(device: &Device, tables: &Tables) -> Result<Self> {
        let len = tables.grid.counts[0];
        let [x, y, z] = &tables.waves;
        let pair_bits = (SHARED_LEN / (2 * len) - 1).ilog2().min(MAX_PAIR_BITS);
        let shape = Shape::row(Pair::candidates(&tables.grid).div_ceil(1 << pair_bits), SOLVE_THREADS);
        let along_x: Vec<Complex> = roots(len).chain(bytemuck::cast_slice(x).iter().copied()).collect();
        Ok(Self {
            grid: tables.grid,
            ewald: tables.ewald,
            stages: Stages::new(device, len)?,
            along_x: device.upload(&along_x)?,
            along_y: device.upload(y)?,
            along_z: device.upload(z)?,
            turns: device.upload(&tables.turns)?,
            tallies: device.buffer(TOTALS * (shape.blocks[0] * shape.threads / WARP) as usize)?,
            pair_bits,
            shape,
        })
    }

    /// # Safety
    /// `values` must be the whole grid, and the other spans as for [`Mesh::add_forces`](super::Mesh::add_forces).
    unsafe fn solve(
        &self,
        device: &Device,
        cell: Span<Point>,
        values: Span<Complex>,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        let args = SolveArgs {
            cell,
            values,
            along_x: self.along_x.span(),
            along_y: self.along_y.span(),
            along_z: self.along_z.span(),
            turns: self.turns.span(),
            tallies: self.tallies.span(),
            axis: self.stages.axis(),
            grid: self.grid,
            ewald: self.ewald,
            pair_bits: self.pair_bits,
            padding: 0,
        };
        // SAFETY: each line is one block's, a block's lines fit in shared memory, and each warp has its tallies.
        unsafe { device.launch(if totals.is_some() { &OBSERVE } else { &SOLVE }, self.shape, args) }?;
        let Some(totals) = totals else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { device.sum_rows_to(&self.tallies, TOTALS, totals) }
    }
}
