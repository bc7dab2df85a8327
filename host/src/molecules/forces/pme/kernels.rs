//! The launches of one evaluation, on a GPU or the emulator.

use bytemuck::Zeroable;
use kernels_gpu::fft::FixedGrid;
use kernels_gpu::fft::complex::Complex;
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::nonbonded::sums::Sums;
use kernels_gpu::molecules::pme::spline::{Grid, MAX_ORDER, ORDER};
use kernels_gpu::molecules::pme::{
    GATHER, GATHER_ANY, GATHER_LANES, GatherAnyArgs, GatherArgs, SPREAD, SPREAD_ANY, SPREAD_FIXED, Sequence,
    SpreadAnyArgs, SpreadArgs, THREADS, TILE_UNITS,
};
use kernels_gpu::simt::WARP;

use super::chain::Chain;
use super::fft::Source;
use super::sequencer::Sequencer;
use super::solver::Solver;
use super::tables::Tables;
use crate::Result;
use crate::device::{Buffer, Device, Shape, Span};
use crate::molecules::forces::term::ForceStep;

// These shapes were measured on an H100, on water with grids from 52 to 192 nodes an axis.

/// With fewer points the spread waits on latency, and is better with more warps for a tile.
const MANY_POINTS: u32 = 1 << 17;

pub struct Kernels {
    device: Device,
    chain: Chain,
    grid: Grid,
    order: u32,
    /// The charges, zero between evaluations. One of these two is empty.
    floating: Buffer<Complex>,
    fixed: Buffer<[i64; 2]>,
    /// A unit of charge in fixed point.
    scale: f32,
    /// What is transformed, and in the end the potential.
    values: Buffer<Complex>,
    solver: Solver,
    sequencer: Option<Sequencer>,
}

impl Kernels {
    pub fn new(device: &Device, tables: &Tables, deterministic: bool) -> Result<Self> {
        let counts = tables.grid.complex_counts();
        let len = counts.iter().product::<u32>() as usize;
        let mut kernels = Self {
            device: device.clone(),
            chain: Chain::new(device, counts),
            grid: tables.grid,
            order: tables.order,
            floating: device.buffer(if deterministic { 0 } else { len })?,
            fixed: device.buffer(if deterministic { len } else { 0 })?,
            // Only the usual order has tiles.
            scale: if deterministic && tables.order != ORDER as u32 {
                tables.fixed_scale()
            } else {
                TILE_UNITS / tables.largest_charge.max(1e-9)
            },
            values: device.buffer(len)?,
            solver: Solver::new(device, tables)?,
            sequencer: None,
        };
        kernels.floating.zero()?;
        kernels.fixed.zero()?;
        Ok(kernels)
    }

    /// # Safety
    /// As for [`Mesh::follow_slots`](super::Mesh::follow_slots).
    pub unsafe fn follow_slots(&mut self, step: &ForceStep) -> Result<bool> {
        let places = step.places();
        let is_new = self.sequencer.is_none()
            && self.order == ORDER as u32
            && Sequencer::suits(&step.nonbonded.box_vectors());
        if is_new {
            self.sequencer = Some(Sequencer::new(&self.device, self.grid, places.points.len() as u32)?);
        }
        if let Some(sequencer) = &mut self.sequencer {
            // SAFETY: the caller's promise.
            unsafe { sequencer.sort(places) }?;
        }
        Ok(is_new)
    }

    /// # Safety
    /// As for [`Mesh::add_forces`](super::Mesh::add_forces).
    pub unsafe fn add_forces(
        &mut self,
        cell: Span<Point>,
        points: Span<Point>,
        sums: Option<Sums>,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        let chain = &self.chain;
        let grid = self.grid;
        let scale = self.scale;
        let sequence = self.sequencer.as_ref().map_or(Sequence::zeroed(), Sequencer::sequence);
        let count = if sequence.0.is_empty() { points.len() } else { sequence.0.len() } as u32;
        let values = self.values.span();
        let floating = self.floating.span();
        let fixed = self.fixed.span();
        let blocks = count.div_ceil(WARP);
        let inverse_scale = scale.recip();
        let spread = SpreadArgs {
            cell,
            points,
            sequence,
            floating: floating.cast(),
            fixed: fixed.cast(),
            grid,
            scale,
            inverse_scale,
        };
        let charges = if fixed.is_empty() {
            Source::Floating(floating)
        } else {
            Source::Fixed(FixedGrid { words: fixed, inverse_scale, padding: 0 })
        };
        let other_order = Some(self.order.into()).filter(|_| self.order != ORDER as u32);
        let by_nodes = Shape::covering(count * MAX_ORDER, THREADS);
        // SAFETY: the caller's promise, and the grids are whole. Splines stay in the grid wherever a point is,
        // blocks are whole warps, and all sums are atomic.
        unsafe {
            match other_order {
                Some(order) => chain.launch(&SPREAD_ANY, by_nodes, SpreadAnyArgs { spread, order }),
                None => {
                    let kernel = if fixed.is_empty() { &SPREAD } else { &SPREAD_FIXED };
                    let threads = if count < MANY_POINTS { THREADS } else { THREADS / 2 };
                    chain.launch(kernel, Shape::row(blocks, threads), spread)
                }
            }?;
            self.solver.solve(cell, charges, values, totals)?;
            let Some(sums) = sums else { return Ok(()) };
            let gather = GatherArgs { cell, points, sequence, potential: values.cast(), sums, grid };
            match other_order {
                Some(order) => chain.launch(&GATHER_ANY, by_nodes, GatherAnyArgs { gather, order }),
                None => chain.launch(&GATHER, Shape::covering(count * GATHER_LANES, THREADS), gather),
            }
        }
    }
}
