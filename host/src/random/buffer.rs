//! Fills on a device.

use std::ops::Deref;

use bytemuck::Pod;
use kernels_gpu::random::{FillArgs, GATHER, GatherArgs, MAX_FILL_WORDS, part};

use super::stream::Cursor;
use super::tuning::{Plan, Tuning};
use super::{Distribution, Stream, cpu};
use crate::device::{Buffer, Cost, DeviceKind, Shape, Span};
use crate::error::require;
use crate::tune::Cache;
use crate::{Device, Result};

/// The emulator splits a fill into launches sooner than a GPU must, so that tests get there.
const MAX_EMULATED_WORDS: usize = 1 << 16;

/// The most that a word takes: with all the rounds that a generator can have, or as half of a normal `f64`.
const WORD_COST: Cost = Cost { other: 256, fp64: 32 };

/// A [`Buffer`] that can be filled with random values again and again, and tunes its launches as it goes.
pub struct RandomBuffer<T> {
    buffer: Buffer<T>,
    tuning: Tuning,
    device: Device,
}

impl<T: Pod> RandomBuffer<T> {
    /// Room for `len` values, which are undefined until the first fill.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self {
            buffer: device.buffer(len)?,
            tuning: Tuning::new(Cache::of_user()),
            device: device.clone(),
        })
    }

    /// Overwrites the buffer with the values of `stream` from index `first` on: those that [`Stream::fill`]
    /// gives. On a GPU it does not wait.
    pub fn fill<D: Distribution<T>>(&mut self, stream: &Stream, _distribution: D, first: u64) -> Result<()> {
        let cursor = stream.cursor::<T>(D::CONVERSION, first)?;
        if self.device.info().kind == DeviceKind::Cpu {
            cpu::fill(&cursor, bytemuck::cast_slice_mut(self.buffer.on_host_mut()));
            return Ok(());
        }
        let words = words_of(&self.buffer);
        let tuner = self.tuning.tuner(&self.device, &cursor, words.len() as usize)?;
        // SAFETY: the buffer is this device's, and is borrowed mutably.
        tuner.run(|&plan| unsafe { launch(&self.device, &cursor, words, plan) })
    }

    /// Sets where the autotuner keeps its winners, which by default is [`Cache::of_user`], and starts afresh.
    pub fn set_cache(&mut self, cache: Option<Cache>) {
        self.tuning = Tuning::new(cache);
    }

    /// Whether the autotuner has settled, for fills like the last one.
    pub fn is_tuned(&self) -> bool {
        self.tuning.latest().is_none_or(|tuner| tuner.is_complete())
    }

    /// The buffer alone.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }

    /// Waits for the device, and returns the values at `indices`. It is for mote's own checks.
    #[doc(hidden)]
    pub fn values_at(&self, indices: &[usize]) -> Result<Vec<T>> {
        require!(indices.iter().all(|&index| index < self.len()), "an index is past the end of the buffer");
        let width = size_of::<T>() / 4;
        let places: Vec<u64> = indices
            .iter()
            .flat_map(|index| index * width..(index + 1) * width)
            .map(|place| place as u64)
            .collect();
        let places = self.device.upload(&places)?;
        let values = self.device.buffer::<T>(indices.len())?;
        let args = GatherArgs { from: words_of(&self.buffer), indices: places.span(), to: words_of(&values) };
        // SAFETY: the indices are in bounds, and each thread writes a word of its own.
        unsafe { self.device.launch(&GATHER, Shape::covering(places.len() as u32, 256), args)? };
        values.read(indices.len())
    }

    /// The launch parameters of fills like the last one. The `cpu` device has none.
    pub(crate) fn parameters(&self) -> String {
        self.tuning.latest().map_or(String::new(), |tuner| tuner.best().to_string())
    }
}

impl<T> Deref for RandomBuffer<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

fn words_of<T: Pod>(buffer: &Buffer<T>) -> Span<u32> {
    buffer.span().cast()
}

/// # Safety
/// `words` must be live memory of `device`, aligned to 16 bytes, that nothing else is using.
pub(super) unsafe fn launch(device: &Device, cursor: &Cursor, words: Span<u32>, plan: Plan) -> Result<()> {
    let most = if device.info().kind == DeviceKind::Gpu { MAX_FILL_WORDS } else { MAX_EMULATED_WORDS };
    // A power of two, and a quad at least, keeps each part aligned.
    let most = device.items_a_launch(WORD_COST).map_or(most, |words| most.min(1 << words.max(4).ilog2()));
    for start in (0..words.len()).step_by(most) {
        let out = part(words, start, most as u64);
        let Cursor { fill, origin, skew, .. } = cursor.plus(start.into());
        let pieces_a_block = plan.threads * plan.pieces;
        let blocks = (out.len() as u32).div_ceil(pieces_a_block * fill.piece_words);
        let args = FillArgs::new(out, origin, skew, pieces_a_block);
        // SAFETY: the kernel keeps within `out`, which starts at a multiple of 16 bytes. Each quad has one
        // writer, and every plan has whole warps.
        unsafe { device.launch(&fill.kernel, Shape::row(blocks, plan.threads), args)? };
    }
    Ok(())
}
