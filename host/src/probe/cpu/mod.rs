//! The rig of the `cpu` device: the same chains, followed by the calling thread.

mod array;
mod clock;

use std::hint::black_box;
use std::ops::RangeInclusive;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, Simd, SimdBase, dispatch};
use kernels_gpu::probe::Chain;

use super::estimate::{Estimate, trimmed_mean};
use super::rig::{Memory, Rig, confirm, read_rate, sum_of_indices};
use super::room::eviction_bytes;
use super::trace::{Chase, Trace};
use crate::{Device, Result};
use array::Array;

/// A chain is warmed twice over up to this many nodes. A longer one has time for one pass.
const TWICE_WARMED: u32 = 1 << 18;

/// Short, so that most laps escape an interruption, but long against the cost of asking the time.
const LAP_LOADS: u32 = 1024;
const LAPS: u32 = 32;

/// A stream reads rows of this many words, which the widest registers divide.
const ROW_WORDS: usize = 128;

pub struct CpuRig {
    device: Device,
    array: Array,
}

impl CpuRig {
    pub fn new(device: &Device, bytes: u64) -> Result<Self> {
        Ok(Self { device: device.clone(), array: Array::new(device, bytes)? })
    }

    fn link_indices(&mut self, chain: Chain) {
        let words = cast_slice_mut(&mut self.array);
        for_each_link(chain, 0, chain.nodes(), |node, next| words[node as usize] = next);
    }

    /// Loads `count` nodes in order, but many at a time, since none waits for the one before.
    fn touch(&self, chain: Chain, start: u32, count: u32) {
        let (words, mut seen): (&[u32], _) = (cast_slice(&self.array), 0);
        for_each_link(chain, start, count, |node, _| seen ^= words[node as usize]);
        black_box(seen);
    }

    fn warm(&self, chain: Chain) {
        for _ in 0..if chain.nodes() <= TWICE_WARMED { 2 } else { 1 } {
            self.touch(chain, 0, chain.nodes());
        }
    }
}

/// Calls `visit` with each of `count` nodes from the position `start`, and the next. Indices are computed in
/// batches, so that the branches of that do not hold up the accesses.
fn for_each_link(chain: Chain, mut start: u32, count: u32, mut visit: impl FnMut(u32, u32)) {
    const BATCH: usize = 128;
    let mut indices = [0; BATCH + 1];
    for done in (0..count as usize).step_by(BATCH) {
        let len = BATCH.min(count as usize - done);
        for step in 0..=len {
            indices[step] = chain.index(chain.after(start, step as u32));
        }
        indices[..=len].windows(2).for_each(|link| visit(link[0], link[1]));
        start = chain.after(start, len as u32);
    }
}

/// The wrapping sum of `passes` over a whole number of aligned rows.
fn sum(words: &[u32], passes: u32) -> u32 {
    dispatch!(Level::new(), simd => sum_in_lanes(simd, words, passes))
}

#[inline(always)]
fn sum_in_lanes<S: Simd>(simd: S, words: &[u32], passes: u32) -> u32 {
    const SUMS: usize = 8;
    // SAFETY: a vector is its lanes, and a token that `simd` vouches for. `from_slice` would be safe, but in the
    // dev profile it goes by way of the stack.
    let (_, vectors, _) = unsafe { words.align_to::<S::u32s>() };
    let mut sums = [S::u32s::splat(simd, 0); SUMS];
    for _ in 0..passes {
        for row in black_box(vectors).as_chunks::<SUMS>().0 {
            for number in 0..SUMS {
                sums[number] += row[number];
            }
        }
    }
    sums.iter().flat_map(|sum| sum.as_slice()).fold(0, |sum, &lane| sum.wrapping_add(lane))
}

impl Memory for CpuRig {
    fn bytes(&self) -> u64 {
        size_of_val(&*self.array) as u64
    }

    fn latency(&mut self, chain: Chain) -> Result<f64> {
        let gap = chain.gap(LAPS, LAP_LOADS);
        let start_of = |lap: u32| lap * (LAP_LOADS + gap) % chain.nodes();
        let slots = &mut *self.array;
        let base = slots.as_ptr().addr();
        let address_of = |index: u32| base + index as usize / 2 * 8;
        // The gaps are touched, but never followed.
        for lap in 0..LAPS {
            let link = |node: u32, next| slots[node as usize / 2] = address_of(next) as u64;
            for_each_link(chain, start_of(lap), LAP_LOADS.min(chain.nodes()), link);
        }
        let rate_before = clock::cycles_per_tick();
        self.warm(chain);

        // Plain addresses, because an offset from a base takes some cores a cycle more.
        self.array.as_ptr().expose_provenance();
        let mut laps = Vec::with_capacity(LAPS as usize);
        for start in (0..LAPS).map(start_of) {
            let end = chain.after(start, LAP_LOADS % chain.nodes());
            let mut address = black_box(address_of(chain.index(start)));
            let ticks = clock::ticks();
            for _ in 0..LAP_LOADS {
                // SAFETY: every node of a lap has just been given the address of the next.
                address = unsafe { (address as *const u64).read_volatile() } as usize;
            }
            laps.push(clock::ticks().saturating_sub(ticks) as f64);
            confirm(address == address_of(chain.index(end)), "chase")?;
            self.touch(chain, end, gap);
        }
        // The higher rate, so that a disturbance of either, like one of the laps, can only add.
        let rate = rate_before.max(clock::cycles_per_tick());
        Ok((trimmed_mean(laps) - clock::cost()) / f64::from(LAP_LOADS) * rate)
    }
}

impl Rig for CpuRig {
    fn hertz(&mut self) -> Result<f64> {
        Ok(clock::hertz())
    }

    fn shared(&mut self) -> Result<Option<[Estimate; 2]>> {
        Ok(None)
    }

    fn bandwidth(&mut self, sizes: RangeInclusive<u64>, _first_level: bool) -> Result<Option<Estimate>> {
        let words = sizes.start().midpoint(*sizes.end()) as usize / 4 / ROW_WORDS * ROW_WORDS;
        let bytes = words as u64 * 4;
        self.link_indices(Chain::rising(bytes, 4));
        let array = &cast_slice(&self.array)[..words];
        let read = |passes| confirm(sum(array, passes) == sum_of_indices(words as u64, passes), "stream");
        read_rate(&self.device, bytes, read).map(Some)
    }

    fn trace(&mut self, chain: Chain, chase: &Chase) -> Result<Trace> {
        self.link_indices(chain);
        let cycles_per_tick = clock::cycles_per_tick();
        let cycles = |ticks: u32| (f64::from(ticks) * cycles_per_tick).round() as u32;
        let clock_ticks = clock::cost() as u32;

        let mut record = vec![(u32::MAX, 0); chase.accesses];
        let other =
            chase.cold.then(|| Array::new(&self.device, eviction_bytes(&self.device)?)).transpose()?;
        match &other {
            Some(other) => _ = black_box(sum(cast_slice(other), 2)),
            None => self.warm(chain),
        }
        let (words, mut index): (&[u32], _) = (cast_slice(&self.array), chain.index(0));
        for entry in &mut record {
            let element = &raw const words[index as usize];
            let start = clock::ticks();
            // SAFETY: the pointer comes from the slice.
            index = unsafe { element.read_volatile() };
            *entry = (index, clock::ticks().saturating_sub(start).try_into().unwrap_or(u32::MAX));
        }
        let record = record.into_iter().map(|(value, ticks)| (value, cycles(ticks)));
        Trace::of_record(chain, record, cycles(clock_ticks))
    }
}
