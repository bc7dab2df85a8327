//! From the charges on a grid to the potential on it, on a GPU or the emulator.

use bytemuck::Zeroable;
use kernels_gpu::fft::complex::Complex;
use kernels_gpu::fft::{Axis, DIRECT, DirectArgs};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::molecules::pme::influence::{Ewald, Pair, TOTALS, Wave};
use kernels_gpu::molecules::pme::spline::Grid;
use kernels_gpu::molecules::pme::{
    CONVOLVE, ConvolveArgs, OBSERVE, SOLVE, SolveArgs, THREADS, UNFIX, UnfixArgs,
};
use kernels_gpu::simt::WARP;

use super::chain::Chain;
use super::fft::{Planes, SHARED_LEN, Source, Stages, has_stages, roots};
use super::tables::Tables;
use crate::Result;
use crate::device::{Buffer, Device, Shape, Span};

// These shapes were measured on an H100, on water with grids from 52 to 192 nodes an axis.

/// Eight pairs of lines along x for a block, where they fit.
const MAX_PAIR_BITS: u32 = 3;

const SOLVE_THREADS: u32 = 256;

pub struct Solver {
    device: Device,
    chain: Chain,
    grid: Grid,
    ewald: Ewald,
    transforms: Transforms,
    along_x: Buffer<Complex>,
    along_y: Buffer<Wave>,
    along_z: Buffer<Wave>,
    turns: Buffer<Complex>,
    tallies: Buffer<f64>,
    /// The launch of the kernel with the influence function.
    shape: Shape,
}

enum Transforms {
    Fast {
        planes: Planes,
        along_x: Stages,
        pair_bits: u32,
    },
    /// For a grid with a length that has no stages: plain sums, from one grid into another and back.
    Direct {
        roots: [Buffer<Complex>; 3],
        spare: Buffer<Complex>,
    },
}

impl Solver {
    pub fn new(device: &Device, tables: &Tables) -> Result<Self> {
        let counts @ [len, ..] = tables.grid.complex_counts();
        let candidates = Pair::candidates(&tables.grid);
        let (transforms, shape) = if counts.into_iter().all(has_stages) {
            let pair_bits = (SHARED_LEN / (2 * len) - 1).ilog2().min(MAX_PAIR_BITS);
            let fast = Transforms::Fast {
                planes: Planes::new(device, counts)?,
                along_x: Stages::new(device, len)?,
                pair_bits,
            };
            let pairs = 1 << pair_bits;
            let shape = Shape::row(candidates.div_ceil(pairs), SOLVE_THREADS);
            // Two tables, and two lines for each pair.
            (fast, shape.with_shared::<Complex>(2 * len + 2 * pairs * len))
        } else {
            let [x, y, z] = counts.map(|len| device.upload(&Vec::from_iter(roots(len))));
            let spare = device.buffer(counts.iter().product::<u32>() as usize)?;
            (Transforms::Direct { roots: [x?, y?, z?], spare }, Shape::covering(candidates * len, THREADS))
        };
        let [x, y, z] = &tables.waves;
        let along_x: Vec<Complex> = roots(len).chain(bytemuck::cast_slice(x).iter().copied()).collect();
        Ok(Self {
            device: device.clone(),
            chain: Chain::new(device, counts),
            grid: tables.grid,
            ewald: tables.ewald,
            transforms,
            along_x: device.upload(&along_x)?,
            along_y: device.upload(y)?,
            along_z: device.upload(z)?,
            turns: device.upload(&tables.turns)?,
            tallies: device.buffer(TOTALS * (shape.blocks[0] * shape.threads / WARP) as usize)?,
            shape,
        })
    }

    /// Leaves the potential of the `charges` in `values`.
    ///
    /// # Safety
    /// What it reads and what it writes must be whole grids, and the other spans as for [`Mesh::add_forces`](super::Mesh::add_forces).
    pub unsafe fn solve(
        &self,
        cell: Span<Point>,
        charges: Source,
        values: Span<Complex>,
        totals: Option<Span<f64>>,
    ) -> Result<()> {
        let device = &self.device;
        let args = SolveArgs {
            cell,
            values,
            along_x: self.along_x.span(),
            along_y: self.along_y.span(),
            along_z: self.along_z.span(),
            turns: self.turns.span(),
            tallies: self.tallies.span(),
            axis: Axis::zeroed(),
            grid: self.grid,
            ewald: self.ewald,
            pair_bits: 0,
            padding: 0,
        };
        match &self.transforms {
            &Transforms::Fast { ref planes, ref along_x, pair_bits } => {
                let kernel = if totals.is_some() || self.ewald.dispersion != 0.0 { &OBSERVE } else { &SOLVE };
                // SAFETY: each line is one block's, a block's lines fit in shared memory, and each warp has its tallies.
                unsafe {
                    planes.transform(Some(charges), values)?;
                    self.chain.launch(
                        kernel,
                        self.shape,
                        SolveArgs { axis: along_x.axis(), pair_bits, ..args },
                    )?;
                    planes.transform(None, values)?;
                }
            }
            Transforms::Direct { roots, spare } => {
                // SAFETY: the caller's promise.
                unsafe { self.solve_directly(args, charges, roots, spare.span()) }?
            }
        }
        // SAFETY: the caller's promise.
        totals.map_or(Ok(()), |totals| unsafe { device.sum_rows_to(&self.tallies, TOTALS, totals) })
    }

    /// # Safety
    /// As for [`solve`](Self::solve).
    unsafe fn solve_directly(
        &self,
        args: SolveArgs,
        charges: Source,
        roots: &[Buffer<Complex>; 3],
        spare: Span<Complex>,
    ) -> Result<()> {
        let values = args.values;
        let [_, rows, columns] = self.grid.complex_counts();
        let transform = |axis: usize, source, target, cleared: Option<_>| {
            let stride = [rows * columns, columns, 1][axis].into();
            let args = DirectArgs {
                source,
                target,
                cleared: cleared.unwrap_or(Span::zeroed()),
                roots: roots[axis].span(),
                stride,
            };
            // SAFETY: a thread writes its own element, of grids that none reads.
            unsafe { self.device.launch(&DIRECT, Shape::covering(values.len() as u32, THREADS), args) }
        };
        let source = match charges {
            Source::Floating(source) => Some(source),
            Source::Fixed(fixed) => {
                let shape = Shape::covering(values.len() as u32, THREADS);
                // SAFETY: a thread has its own element of both grids.
                unsafe { self.device.launch(&UNFIX, shape, UnfixArgs { fixed, floating: values }) }?;
                None
            }
        };
        transform(2, source.unwrap_or(values), spare, None)?;
        transform(1, spare, values, source)?;
        transform(0, values, spare, None)?;
        let args = ConvolveArgs { solve: SolveArgs { values: spare, ..args }, potentials: values };
        // SAFETY: each element is one thread's, and each warp has its tallies.
        unsafe { self.device.launch(&CONVOLVE, self.shape, args) }?;
        transform(0, values, spare, None)?;
        transform(1, spare, values, None)?;
        transform(2, values, spare, None)?;
        // A transform along an axis of one node is a copy.
        let copy = DirectArgs {
            source: spare,
            target: values,
            cleared: Span::zeroed(),
            roots: roots[0].first(1),
            stride: 1,
        };
        // SAFETY: as for the others.
        unsafe { self.device.launch(&DIRECT, Shape::covering(values.len() as u32, THREADS), copy) }
    }
}
