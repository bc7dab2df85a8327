//! The ways to run a force loop, among which the autotuner chooses.

use std::fmt;
use std::ops::Range;

use kernels_gpu::simt::WARP;
use kernels_gpu::stars::gravity::{CHUNK, Scheme, Variant};

use crate::device::{Device, DeviceKind, MAX_BLOCKS, Shape};
use crate::parallel::Share;

const BLOCK_SIZES: [u32; 4] = [32, 64, 128, 256];
const SPANS: [u32; 4] = [1, 2, 4, 16];
const CPU_TILES: [u32; 3] = [256, 128, 512];

/// One pass of some sinks over the massive sources.
#[derive(Clone, Copy)]
pub struct Job {
    pub first_sink: u32,
    pub sinks: u32,
    pub sources: u32,
    /// The sinks are those sources.
    pub mutual: bool,
    /// The chunks of sources that a block must take, in deterministic mode.
    pub fixed_span: Option<u32>,
    pub share: Share,
}

impl Job {
    pub fn chunks(&self) -> u32 {
        self.sources.div_ceil(CHUNK)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    OneSided,
    Mutual,
}

impl Algorithm {
    fn variants(self, scheme: &Scheme) -> &'static [Variant] {
        match self {
            Self::OneSided => scheme.one_sided,
            Self::Mutual => scheme.mutual,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    Kernel(KernelPlan),
    /// A task of the `cpu` device takes `tile` sinks.
    Loop {
        algorithm: Algorithm,
        tile: u32,
    },
}

impl Plan {
    /// The sinks of `job` that this rank takes. Under a mutual plan they meet only the sources from their own on.
    pub fn sinks(&self, job: &Job) -> Range<u32> {
        let Range { start, end } = match *self {
            // A thread with no sink would still pull on sources, unless it is past them all.
            Self::Kernel(KernelPlan { algorithm: Algorithm::Mutual, per_thread, threads, .. }) => {
                job.share.of_triangle(job.sinks, per_thread * threads)
            }
            Self::Loop { algorithm: Algorithm::Mutual, .. } => job.share.of_triangle(job.sinks, WARP),
            _ => job.share.of(job.sinks),
        };
        job.first_sink + start..job.first_sink + end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelPlan {
    pub algorithm: Algorithm,
    pub per_thread: u32,
    pub threads: u32,
    /// Chunks of sources a block.
    span: u32,
}

impl KernelPlan {
    pub fn variant(&self, scheme: &Scheme) -> &'static Variant {
        let variants = self.algorithm.variants(scheme);
        variants
            .iter()
            .find(|variant| variant.per_thread == self.per_thread)
            .expect("plans come from the scheme")
    }

    pub fn sinks_a_block(&self) -> u32 {
        self.per_thread * self.threads
    }

    pub fn span(&self, job: &Job) -> u32 {
        job.fixed_span.unwrap_or_else(|| self.span.max(job.chunks().div_ceil(MAX_BLOCKS[1])))
    }

    pub fn shape(&self, job: &Job) -> Shape {
        let threads_needed = job.sinks.div_ceil(self.per_thread * WARP) * WARP;
        Shape::covering(threads_needed, self.threads).with_rows(job.chunks().div_ceil(self.span(job)))
    }

    /// A guess at the time, good enough to pick a default. The unit is one warp's pair.
    fn estimate(&self, job: &Job, device: &Device, rank: usize) -> f64 {
        let Shape { blocks: [columns, rows], threads, .. } = self.shape(job);
        let per_thread = f64::from(self.per_thread);
        let span = f64::from(self.span(job));
        let (share, pair_cost) = match self.algorithm {
            Algorithm::OneSided => (1.0, 1.0 + 0.1 / per_thread),
            Algorithm::Mutual => (
                0.5 + 0.5 * f64::from(CHUNK + self.per_thread * WARP) / f64::from(job.sinks),
                1.3 + 0.5 / per_thread,
            ),
        };
        // A block of four warps has one on each scheduler.
        let preference = 1.0 + 0.03 * rank as f64 + if threads == 4 * WARP { 0.0 } else { 0.05 };
        let one_warp = per_thread * (span * f64::from(CHUNK) * pair_cost + 8.0) * preference;
        let warps = share * f64::from(columns) * f64::from(rows) * f64::from(threads / WARP);
        // Four schedulers a multiprocessor share the warps, and the last ones run on a nearly empty card.
        one_warp * (warps / f64::from(4 * device.info().processors * job.share.count) + 2.0)
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::OneSided => "one-sided",
            Self::Mutual => "mutual",
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Kernel(KernelPlan { algorithm, per_thread, threads, span }) => {
                write!(f, "{algorithm} sinks={per_thread} threads={threads} span={span}")
            }
            Self::Loop { algorithm, tile } => write!(f, "{algorithm} tile={tile}"),
        }
    }
}

/// Every plan that can do `job` on this device, the best guess first. All give the same bits if the job is
/// deterministic.
pub fn candidates(device: &Device, scheme: &Scheme, job: &Job) -> Vec<Plan> {
    let algorithms: &[Algorithm] = match job.mutual && job.fixed_span.is_none() {
        true => &[Algorithm::Mutual, Algorithm::OneSided],
        false => &[Algorithm::OneSided],
    };
    if device.info().kind == DeviceKind::Cpu {
        return CPU_TILES.map(|tile| Plan::Loop { algorithm: algorithms[0], tile }).into();
    }

    let spans = if job.fixed_span.is_some() { &SPANS[..1] } else { &SPANS };
    let mut plans = Vec::new();
    for &algorithm in algorithms {
        for (rank, variant) in algorithm.variants(scheme).iter().enumerate() {
            for threads in BLOCK_SIZES.into_iter().filter(|&threads| device.allows(&variant.kernel, threads))
            {
                for &span in spans {
                    let plan = KernelPlan { algorithm, per_thread: variant.per_thread, threads, span };
                    plans.push((plan.estimate(job, device, rank), plan));
                }
            }
        }
    }
    plans.sort_by(|a, b| a.0.total_cmp(&b.0));
    plans.into_iter().map(|(_, plan)| Plan::Kernel(plan)).collect()
}
