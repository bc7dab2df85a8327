//! The rig of a GPU or the emulator: launches of the probe's kernels.

use std::cell::Cell;
use std::ops::RangeInclusive;

use kernels_gpu::probe::constant::CONSTANT_LAPS;
use kernels_gpu::probe::laps::{
    BURST, Course, Laps, READ_ONLY_LAPS, WARM_LAPS, WRITTEN_LAPS, WarmLapsArgs, WrittenLapsArgs,
};
use kernels_gpu::probe::link::{LINK, LinkArgs};
use kernels_gpu::probe::shared::{BANK_LAPS, BankLapsArgs, LONGEST_BANK_STRIDE, REMOTE_LAPS, SHARED_LAPS};
use kernels_gpu::probe::stream::{IN_FLIGHT, STREAM_PAST_L1, STREAM_SHARED, STREAM_THROUGH_L1, StreamArgs};
use kernels_gpu::probe::trace::{LONG_RECORD, LONG_TRACE, SHORT_RECORD, SHORT_TRACE, TraceArgs};
use kernels_gpu::probe::{Chain, THREADS};
use kernels_gpu::simt::WARP;
use kernels_gpu::simt::timing::CONSTANT_BYTES;

use super::estimate::{Estimate, trimmed_mean};
use super::rig::{Memory, Path, Rig, confirm, read_rate, sum_of_indices, time};
use super::room::eviction_bytes;
use super::trace::{Chase, Trace};
use crate::device::{Buffer, DeviceKind, Kernel, Shape, Span};
use crate::{Device, Result};

/// Times that a block goes round a chain before it is timed.
const WARM_PASSES: u32 = 2;

/// Laps in a round of a chain. There are two rounds, and the first is thrown away: a block warms only roughly in
/// order, and one thread must put L1 right.
const ROUND_LAPS: u32 = 16;
const LAPS: u32 = 2 * ROUND_LAPS;
const LAP_BURSTS: u32 = 16;

/// Long laps, because loads from shared memory are so quick that the ends of a lap would count.
const SHARED_BURSTS: u32 = 256;

/// The read-only path is swept this far, which is past its own cache.
const READ_ONLY_BYTES: u64 = 4 << 20;

/// Bytes that a thread asks for at once, in a stream.
const THREAD_BYTES: u64 = IN_FLIGHT as u64 * 16;

/// From this size on, each pass of a stream is a launch. Blocks that drift apart over many passes read DRAM
/// up to a tenth slower.
const LONG_PASS_BYTES: u64 = 256 << 20;

pub struct KernelRig {
    device: Device,
    array: Buffer<[u32; 4]>,
    clocks: Buffer<u64>,
    sums: Buffer<u32>,
    /// A block for every multiprocessor. Blocks are as large as can be: the driver takes shared memory from L1
    /// for as many as would fit, even if they declare none.
    shape: Shape,
}

impl KernelRig {
    pub fn new(device: &Device, bytes: u64) -> Result<Self> {
        let info = device.info();
        let threads = if info.kind == DeviceKind::Gpu { THREADS } else { WARP };
        Ok(Self {
            device: device.clone(),
            array: device.buffer(bytes.div_ceil(16) as usize)?,
            clocks: device.buffer(LAPS as usize)?,
            sums: device.buffer((info.processors * threads) as usize)?,
            shape: Shape::row(info.processors, threads),
        })
    }

    fn link(&self, chain: Chain, pointers: bool) -> Result<()> {
        assert!(chain.bytes() <= self.bytes(), "a chain must fit its array");
        let args = LinkArgs { array: self.array.span().cast(), chain, pointers: pointers.into() };
        // SAFETY: the chain fits, and each of its nodes is written by one thread.
        unsafe { self.device.launch(&LINK, self.shape, args) }
    }

    fn laps(&self, bursts: u32) -> Laps {
        Laps { out: self.clocks.span(), count: LAPS, bursts }
    }

    /// The cycles of each lap that was last run.
    fn lap_cycles(&self) -> Result<Vec<f64>> {
        let laps = self.clocks.read(self.clocks.len())?;
        confirm(!laps.contains(&0), "chase")?;
        Ok(laps.into_iter().map(|cycles| cycles as f64).collect())
    }

    /// The cycles of a load, in each lap of the second round that was last run.
    fn load_cycles(&self, bursts: u32) -> Result<Vec<f64>> {
        let laps = self.lap_cycles()?.into_iter().skip(ROUND_LAPS as usize);
        Ok(laps.map(|cycles| cycles / f64::from(bursts * BURST)).collect())
    }

    fn run_shared_laps(&self, bursts: u32) -> Result<()> {
        // SAFETY: one thread, and `clocks` has room for the laps.
        unsafe { self.device.launch(&SHARED_LAPS, Shape::row(1, 1), self.laps(bursts)) }
    }

    /// `array` is whole tiles for blocks of `threads`, or for [`STREAM_SHARED`] a vector for each of them.
    fn stream(
        &self,
        kernel: &Kernel<StreamArgs>,
        array: Span<[u32; 4]>,
        threads: u32,
        passes: u32,
    ) -> Result<()> {
        let args = StreamArgs { array, sums: self.sums.span(), passes: passes.into() };
        // SAFETY: the array is as said above, and each thread has a sum of its own.
        unsafe { self.device.launch(kernel, Shape::row(self.shape.blocks[0], threads), args) }
    }

    /// Bytes a second of a kernel that reads the first `bytes` of the array `reads` times a pass.
    fn stream_rate(
        &self,
        kernel: &Kernel<StreamArgs>,
        bytes: u64,
        threads: u32,
        reads: u32,
    ) -> Result<Estimate> {
        self.link(Chain::rising(bytes, 4), false)?;
        let last_passes = Cell::new(0);
        let rate = read_rate(&self.device, bytes * u64::from(reads), |passes| {
            let (launches, passes) = if bytes < LONG_PASS_BYTES { (1, passes) } else { (passes, 1) };
            last_passes.set(passes);
            let array = self.array.first(bytes as usize / 16);
            (0..launches).try_for_each(|_| self.stream(kernel, array, threads, passes))
        })?;
        let sums = self.sums.read((self.shape.blocks[0] * threads) as usize)?;
        let expected = sum_of_indices(bytes / 4, last_passes.get()).wrapping_mul(reads);
        confirm(sums.into_iter().fold(0, u32::wrapping_add) == expected, "stream")?;
        Ok(rate)
    }

    /// Fills the caches with the end of `buffer`.
    fn evict_with(&self, buffer: &Buffer<[u32; 4]>) -> Result<()> {
        let tile = (self.shape.threads * IN_FLIGHT) as usize;
        self.stream(&STREAM_THROUGH_L1, buffer.first(buffer.len() / tile * tile), self.shape.threads, 1)
    }

    fn course(&self, chain: Chain, bursts: u32) -> Course {
        assert!(chain.bytes() <= self.bytes(), "a chain must fit its array");
        Course { array: self.array.span().cast(), chain, laps: self.laps(bursts) }
    }

    fn one_block(&self) -> Shape {
        Shape::row(1, self.shape.threads)
    }

    fn warm_latency(&self, kernel: &Kernel<WarmLapsArgs>, chain: Chain) -> Result<f64> {
        self.link(chain, true)?;
        let course = self.course(chain, LAP_BURSTS);
        // The second round is shifted clear of the first: a cache may treat nodes that were chased unlike those that
        // the block has loaded.
        let gap = chain.gap(ROUND_LAPS, course.laps.loads());
        let gap = if gap == 0 { 0 } else { gap + 2 * course.laps.loads() / ROUND_LAPS };
        let args = WarmLapsArgs { course, passes: WARM_PASSES, gap };
        // SAFETY: the array holds this chain as pointers, and `clocks` has room for the laps.
        unsafe { self.device.launch(kernel, self.one_block(), args)? };
        Ok(trimmed_mean(self.load_cycles(LAP_BURSTS)?))
    }

    fn constant_latency(&mut self, chain: Chain) -> Result<f64> {
        let mut vectors = vec![[0; 4]; chain.bytes().div_ceil(16) as usize];
        let words = vectors.as_flattened_mut();
        for position in 0..chain.nodes() {
            words[chain.index(position) as usize] = 4 * chain.index(chain.after(position, 1));
        }
        self.device.write_constants(&CONSTANT_LAPS, bytemuck::cast_slice(&vectors))?;
        self.array.write(0, &vectors)?;
        // SAFETY: one thread, both memories hold this chain as offsets, and `clocks` has room for the laps.
        unsafe { self.device.launch(&CONSTANT_LAPS, Shape::row(1, 1), self.course(chain, LAP_BURSTS))? };
        Ok(trimmed_mean(self.load_cycles(LAP_BURSTS)?))
    }
}

struct OtherPath<'a> {
    rig: &'a mut KernelRig,
    path: Path,
}

impl Memory for OtherPath<'_> {
    fn bytes(&self) -> u64 {
        self.rig.bytes().min(match self.path {
            Path::ReadOnly => READ_ONLY_BYTES,
            Path::Constant => CONSTANT_BYTES.into(),
        })
    }

    fn latency(&mut self, chain: Chain) -> Result<f64> {
        match self.path {
            Path::ReadOnly => self.rig.warm_latency(&READ_ONLY_LAPS, chain),
            Path::Constant => self.rig.constant_latency(chain),
        }
    }
}

impl Memory for KernelRig {
    fn bytes(&self) -> u64 {
        self.array.len() as u64 * 16
    }

    fn latency(&mut self, chain: Chain) -> Result<f64> {
        self.warm_latency(&WARM_LAPS, chain)
    }

    fn latency_after_writing(&mut self, chain: Chain, width: u64) -> Result<Option<f64>> {
        let bursts = chain.nodes() / (LAPS * BURST);
        assert!(
            bursts > 0 && width * u64::from(chain.nodes()) <= chain.bytes(),
            "the nodes must fill the laps"
        );
        self.evict_with(&self.array)?;
        let args =
            WrittenLapsArgs { course: self.course(chain, bursts), copies_log2: (width / 8).ilog2().into() };
        // SAFETY: the chain fits, a node stays within its slot, and `clocks` has room for the laps.
        unsafe { self.device.launch(&WRITTEN_LAPS, self.one_block(), args)? };
        Ok(Some(trimmed_mean(self.load_cycles(bursts)?)))
    }
}

impl Rig for KernelRig {
    fn hertz(&mut self) -> Result<f64> {
        /// About 13 ms on a GPU, against 10 microseconds for the launch.
        const BURSTS: u32 = 2048;
        self.run_shared_laps(LAP_BURSTS)?;
        let time = time(&self.device, || self.run_shared_laps(BURSTS))?;
        Ok(self.lap_cycles()?.iter().sum::<f64>() / time.as_secs_f64())
    }

    fn shared(&mut self) -> Result<Option<[Estimate; 2]>> {
        self.run_shared_laps(SHARED_BURSTS)?;
        let latency = Estimate::of(self.load_cycles(SHARED_BURSTS)?);
        let threads = self.shape.threads;
        let reads = self.shape.blocks[0] * IN_FLIGHT;
        Ok(Some([latency, self.stream_rate(&STREAM_SHARED, 16 * u64::from(threads), threads, reads)?]))
    }

    fn conflicts(&mut self) -> Result<Vec<f64>> {
        let latency = |stride: u32| {
            let args = BankLapsArgs { laps: self.laps(LAP_BURSTS), stride: stride.into() };
            // SAFETY: one warp, whose nodes fit the kernel's array, and `clocks` has room for the laps.
            unsafe { self.device.launch(&BANK_LAPS, Shape::row(1, WARP), args)? };
            Ok(trimmed_mean(self.load_cycles(LAP_BURSTS)?))
        };
        (1..=LONGEST_BANK_STRIDE).map(latency).collect()
    }

    fn remote_shared(&mut self) -> Result<Option<Estimate>> {
        if !self.device.info().runs_sm_90 {
            return Ok(None);
        }
        // SAFETY: one cluster, and `clocks` has room for the laps.
        unsafe { self.device.launch(&REMOTE_LAPS, Shape::row(2, 1), self.laps(SHARED_BURSTS))? };
        Ok(Some(Estimate::of(self.load_cycles(SHARED_BURSTS)?)))
    }

    fn path(&mut self, path: Path) -> Option<Box<dyn Memory + '_>> {
        Some(Box::new(OtherPath { rig: self, path }))
    }

    fn bandwidth(&mut self, sizes: RangeInclusive<u64>, first_level: bool) -> Result<Option<Estimate>> {
        let blocks = u64::from(self.shape.blocks[0]);
        let threads = self.shape.threads;
        // Every multiprocessor has an L1 of its own.
        let (kernel, copies) = if first_level { (&STREAM_THROUGH_L1, blocks) } else { (&STREAM_PAST_L1, 1) };
        let sizes = sizes.start() * copies..=(sizes.end() * copies).min(self.bytes());
        // Smaller blocks make smaller tiles, but below a quarter they leave the memory idle.
        let fitting = [threads, threads / 2, threads / 4].into_iter().find_map(|threads| {
            let round = blocks * u64::from(threads) * THREAD_BYTES;
            let middle = sizes.start().midpoint(*sizes.end());
            let bytes = ((middle + round / 2) / round).max(1) * round;
            sizes.contains(&bytes).then_some((bytes, threads))
        });
        fitting.map(|(bytes, threads)| self.stream_rate(kernel, bytes, threads, 1)).transpose()
    }

    fn trace(&mut self, chain: Chain, chase: &Chase) -> Result<Trace> {
        self.link(chain, false)?;
        if chase.cold {
            let mut other = self.device.buffer(eviction_bytes(&self.device)? as usize / 16)?;
            other.zero()?;
            self.evict_with(&other)?;
        }
        let (passes, rehearsal) = if chase.cold { (0, 0) } else { (WARM_PASSES, LONG_RECORD) };
        // The rehearsal ends where the chain begins.
        let start = chain.after(0, chain.nodes() - rehearsal % chain.nodes());
        let out = self.device.buffer(chase.accesses)?;
        let clock_cost = self.device.buffer(1)?;
        let args = TraceArgs {
            array: self.array.span().cast(),
            out: out.span(),
            clock_cost: clock_cost.span(),
            chain,
            start,
            passes,
            rehearsal,
            operator: chase.operator as u32,
        };
        let kernel = if chase.accesses <= SHORT_RECORD as usize { &SHORT_TRACE } else { &LONG_TRACE };
        // SAFETY: the array holds this chain as indices, and only one thread writes.
        unsafe { self.device.launch(kernel, self.one_block(), args)? };
        let record = out.read(out.len())?.into_iter().map(|[value, cycles]| (value, cycles));
        Trace::of_record(chain, record, clock_cost.read(1)?[0])
    }
}
