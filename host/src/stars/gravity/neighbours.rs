//! The launches of one neighbour search, and turning its pairs into lists.

use std::ops::Range;

use kernels_gpu::simt::WARP;
use kernels_gpu::stars::gravity::{
    self as kernels, CHUNK, MERGE_NEAREST, MergeArgs, SEARCH, SEARCH_SINKS, SearchArgs,
};
use rayon::slice::ParallelSliceMut;

use super::launch::among;
use super::scene::Scene;
use super::set::ITEM_THREADS;
use super::{Nearest, Neighbours, cpu};
use crate::Result;
use crate::device::{Buffer, Cost, Device, DeviceKind, Shape, pieces};
use crate::error::require;

/// The most entries of all neighbour lists together.
pub const MAX_NEIGHBOURS: usize = 1 << 28;

/// At worst a pair is decided in `f64`, as on a lattice, where many sources tie.
const PAIR_COST: Cost = Cost { other: 32, fp64: 16 };

/// What a search finds, with sinks in the device's order: the nearest of each, and `[sink, address]` pairs.
pub type Found = (Vec<kernels::Nearest>, Vec<[u32; 2]>);

pub struct Search {
    radii_squared: Buffer<f64>,
    nearest: Buffer<kernels::Nearest>,
    pairs: Buffer<[u32; 2]>,
    pair_count: Buffer<u64>,
}

pub fn check_total(pairs: usize) -> Result<()> {
    require!(
        pairs <= MAX_NEIGHBOURS,
        "the neighbour lists would hold more than the limit of {MAX_NEIGHBOURS} entries: use a smaller radius"
    );
    Ok(())
}

/// The sinks of each launch: all of them, unless there is a watchdog.
fn strips(scene: &Scene) -> impl Iterator<Item = Range<u32>> + use<> {
    let sinks = scene.sinks().count;
    pieces(0..sinks, scene.device.sinks_a_launch(PAIR_COST, sinks, scene.sources.set.count))
}

impl Search {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            radii_squared: device.buffer(0)?,
            nearest: device.buffer(0)?,
            pairs: device.buffer(0)?,
            pair_count: device.buffer(0)?,
        })
    }

    pub fn run(&mut self, scene: &mut Scene, radius_squared: impl Fn(usize) -> f64) -> Result<Neighbours> {
        scene.prepare()?;
        let sinks = scene.sinks().count as usize;
        let mut radii_squared = Vec::with_capacity(sinks);
        for row in (0..sinks).map(|place| scene.row_of(place)) {
            let value = radius_squared(row);
            require!(value >= 0.0, "the squared neighbour radius of body {} is {value}", scene.name_of(row));
            radii_squared.push(value);
        }
        self.radii_squared.assign(&radii_squared)?;

        let (nearest, mut pairs) = match scene.device.info().kind {
            _ if sinks == 0 || scene.sources.len() == 0 => (vec![kernels::Nearest::NONE; sinks], Vec::new()),
            DeviceKind::Cpu => cpu::neighbours(scene, &radii_squared)?,
            _ => self.on_device(scene)?,
        };

        let mut offsets = vec![0; sinks + 1];
        for [sink, _] in &mut pairs {
            *sink = scene.row_of(*sink as usize) as u32;
            offsets[*sink as usize + 1] += 1;
        }
        (0..sinks).for_each(|row| offsets[row + 1] += offsets[row]);
        pairs.par_sort_unstable_by_key(|&[sink, address]| u64::from(sink) << 32 | u64::from(address));
        let nearest = scene.in_rows(|place| {
            let kernels::Nearest { address, distance_squared } = nearest[place];
            u32::try_from(address).ok().map(|address| Nearest { address, distance_squared })
        });
        Ok(Neighbours {
            nearest,
            offsets,
            addresses: pairs.into_iter().map(|[_, address]| address).collect(),
        })
    }

    fn on_device(&mut self, scene: &mut Scene) -> Result<Found> {
        let mut found = Found::default();
        for strip in strips(scene) {
            let total = self.search_strip(scene, strip.clone(), found.1.len())?;
            let mut pairs = self.pairs.read(total)?;
            let nearest = self.nearest.read(strip.len())?;
            if strip.start == 0 {
                found = (nearest, pairs);
                continue;
            }
            pairs.iter_mut().for_each(|[sink, _]| *sink += strip.start);
            found.0.extend(nearest);
            found.1.extend(pairs);
        }
        Ok(found)
    }

    /// Returns how many pairs it has found. Other strips have found `earlier` ones.
    fn search_strip(&mut self, scene: &mut Scene, strip: Range<u32>, earlier: usize) -> Result<usize> {
        self.pairs.reserve(strip.len())?;
        loop {
            self.start(scene, strip.clone())?;
            let total = self.pair_count.read(1)?[0] as usize;
            check_total(earlier + total)?;
            // A buffer that was too small grows, with some slack for next time, and the search is redone.
            if total <= self.pairs.len() {
                return Ok(total);
            }
            self.pairs.reserve(total + total / 8)?;
        }
    }

    /// Does the device's part of the last `run` again, whose sinks must still be selected.
    pub fn repeat(&mut self, scene: &mut Scene) -> Result<()> {
        match scene.device.info().kind {
            DeviceKind::Cpu => {
                cpu::neighbours(scene, &self.radii_squared.on_host()[..scene.sinks().count as usize])
                    .map(drop)
            }
            _ => strips(scene).try_for_each(|strip| self.start(scene, strip)),
        }
    }

    fn start(&mut self, scene: &mut Scene, strip: Range<u32>) -> Result<()> {
        let frame = scene.prepare()?;
        let sinks = among(scene.sinks().exact(), strip.clone());
        let sources = scene.sources.set.exact();
        let chunks = sources.count.div_ceil(CHUNK).max(1);
        // Slices of the sources keep the card busy. Each takes a plane of memory, so their number is capped.
        let span = chunks.div_ceil(((1 << 19) / sinks.count.max(1)).clamp(1, 256));
        let planes = chunks.div_ceil(span);
        self.nearest.reserve(planes as usize * sinks.count as usize)?;
        self.pair_count.reserve(1)?;
        self.pair_count.zero()?;

        let args = SearchArgs {
            sinks,
            sources,
            addresses: scene.sources.set.addresses.span(),
            summaries: scene.sources.summaries.span(),
            radii_squared: self.radii_squared.first(strip.end as usize).skip(strip.start),
            nearest: self.nearest.span(),
            pairs: self.pairs.span(),
            pair_count: self.pair_count.span(),
            frame,
            span,
            padding: 0,
        };
        let threads = sinks.count.div_ceil(SEARCH_SINKS as u32 * WARP) * WARP;
        let shape = Shape::covering(threads, threads.clamp(WARP, 128)).with_rows(planes);
        let merge = MergeArgs { nearest: self.nearest.span(), sinks: sinks.count, planes };
        // SAFETY: both sets are prepared. A thread writes only its own sinks in its row's plane, and the pairs
        // whose places it drew from the counter.
        unsafe {
            scene.device.launch(&SEARCH, shape, args)?;
            scene.device.launch(&MERGE_NEAREST, Shape::covering(sinks.count, ITEM_THREADS), merge)
        }
    }
}
