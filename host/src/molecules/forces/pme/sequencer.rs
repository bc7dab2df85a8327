//! Makes the order in which a mesh takes its points in a slanted box.

use kernels_gpu::molecules::global_state::Matrix;
use kernels_gpu::molecules::places::Places;
use kernels_gpu::molecules::pme::spline::Grid;
use kernels_gpu::molecules::pme::{COUNT, GATHER_LANES, PLACE, Sequence, SequenceArgs, THREADS};
use kernels_gpu::simt::WARP;

use crate::device::{Buffer, Shape};
use crate::molecules::forces::bins::BinStarts;
use crate::{Device, Result};

/// If the third vector leans by more than this, the nodes of a warp's slots seldom fit in a tile.
const MOST_SLANT: f64 = 0.2;

/// The bins that a warp's points take up in their column.
const BINS_A_WARP: f64 = 4.0;

pub struct Sequencer {
    device: Device,
    grid: Grid,
    starts: BinStarts,
    turns: Buffer<u32>,
    sequence: Buffer<u32>,
}

impl Sequencer {
    /// Whether a box with these vectors gains from one.
    pub fn suits(&[_, _, [x, y, z]]: &Matrix) -> bool {
        x.hypot(y) > MOST_SLANT * z
    }

    /// For so many `slots`. A warp's points then fill about a cube of nodes.
    pub fn new(device: &Device, grid: Grid, slots: u32) -> Result<Self> {
        let nodes: f64 = grid.counts.into_iter().map(f64::from).product();
        let side = (f64::from(WARP) * nodes / f64::from(slots)).cbrt();
        let widths = [side, side, side / BINS_A_WARP];
        let counts =
            [0, 1, 2].map(|axis| (f64::from(grid.counts[axis]) / widths[axis]).round().max(1.0) as u32);
        let places = slots + (WARP - 1) * counts[0] * counts[1];
        Ok(Self {
            device: device.clone(),
            grid,
            starts: BinStarts::new(device, counts)?,
            turns: device.buffer(slots as usize)?,
            sequence: device.buffer(places.next_multiple_of(THREADS / GATHER_LANES) as usize)?,
        })
    }

    /// For a kernel. It fills whole blocks.
    pub fn sequence(&self) -> Sequence {
        Sequence(self.sequence.span())
    }

    /// Queues the ordering of the slots that have atoms.
    ///
    /// # Safety
    /// The spans must be live memory of this device, with the slots that it was made for.
    pub unsafe fn sort(&mut self, Places { cell, points, .. }: Places) -> Result<()> {
        self.starts.clear()?;
        self.sequence.zero()?;
        let bins = self.starts.bins();
        let grid = self.grid;
        let densities = [0, 1, 2].map(|axis| bins.counts[axis] as f32 / grid.counts[axis] as f32);
        let turns = self.turns.span();
        let args = SequenceArgs {
            cell,
            points,
            turns,
            sequence: self.sequence(),
            bins,
            grid,
            densities,
            padding: 0,
        };
        let every_slot = Shape::covering(self.turns.len() as u32, THREADS);
        // SAFETY: bins are clamped to the grid, each slot has its own turn in its bin, and there are places for all
        // slots and the gap at the end of every column.
        unsafe {
            self.device.launch(&COUNT, every_slot, args)?;
            self.starts.scan(WARP)?;
            self.device.launch(&PLACE, every_slot, args)
        }
    }
}
