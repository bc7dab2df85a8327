//! The host's copy of the sources, and the changes that the cards have not seen yet.

use bytemuck::Zeroable;
use kernels_gpu::stars::grape::{CANCELLED, Record, Source};
use kernels_gpu::stars::gravity::Frame;
use kernels_gpu::vector::difference;

use super::call::is_in_range;
use crate::error::require;
use crate::stars::gravity::{Body, Bounds, Order};
use crate::{Error, MAX_BODIES, Result};

/// The two slots that are not a place among the pending records.
const VACANT: u32 = u32::MAX;
const COMMITTED: u32 = u32::MAX - 1;

/// The most records that wait for a slot.
const UNINDEXED: usize = 1 << 12;

/// Sources that a frame is fitted to.
const SAMPLE: u32 = 32;

#[derive(Default)]
pub struct Store<const R: usize> {
    /// By address, as of the last call.
    committed: Vec<Record<R>>,
    /// Stored since then. The first `indexed` have slots, or are cancelled.
    pending: Vec<Record<R>>,
    indexed: usize,
    /// By address: where its latest record is.
    slots: Vec<u32>,
    /// No address below this is vacant.
    filled: u32,
    /// Of all sources ever stored.
    heaviest: f64,
    has_motion: bool,
    /// The largest component of any committed velocity, relative to the frame's at the time.
    pub top_speed: f64,
    /// How many sources the frame was fitted to, and the stores since.
    fitted: u32,
    stores_since_fit: u64,
}

impl<const R: usize> Store<R> {
    /// A client waits for this once for each star of a block, so it does no more than check and append.
    #[inline(always)]
    pub fn put(&mut self, record: Record<R>) -> Result<()> {
        if self.pending.len() >= self.indexed + UNINDEXED {
            self.index();
        }
        let Source { mass, time, position, velocity, derivatives } = record.source;
        let rates = [velocity.as_slice(), derivatives.as_flattened().as_flattened()];
        let in_range = is_in_range(&[mass, time])
            & is_in_range(&position)
            & is_in_range(rates[0])
            & is_in_range(rates[1]);
        if !in_range || record.address as usize >= MAX_BODIES {
            return Err(refusal(record.address, Source { mass, time, position, velocity, derivatives }));
        }
        if mass.abs() > self.heaviest {
            self.heaviest = mass.abs();
        }
        self.has_motion = self.has_motion || velocity != [0.0; 3] || derivatives != [[[0.0; 3]; 2]; R];
        prefetch(self.slots.as_ptr().wrapping_add(record.address as usize));
        self.pending.push(record);
        Ok(())
    }

    /// Makes all records known to the methods below, and cancels those that a later one replaces. In a batch the
    /// misses of the cache overlap, which they could not from one store to the next.
    pub fn index(&mut self) {
        for place in self.indexed..self.pending.len() {
            let address = self.pending[place].address as usize;
            if address >= self.slots.len() {
                self.slots.resize(address + 1, VACANT);
            }
            let before = std::mem::replace(&mut self.slots[address], place as u32);
            if before < COMMITTED {
                self.pending[before as usize].address = CANCELLED;
            }
        }
        self.stores_since_fit += (self.pending.len() - self.indexed) as u64;
        if self.pending.len() > 2 * self.slots.len() {
            // A client that keeps storing and never calls must not fill the memory.
            self.pending.retain(|record| record.address != CANCELLED);
            self.pending
                .iter()
                .zip(0..)
                .for_each(|(record, place)| self.slots[record.address as usize] = place);
        }
        self.indexed = self.pending.len();
    }

    pub fn get(&self, address: u32) -> Result<&Record<R>> {
        match self.slots.get(address as usize) {
            None | Some(&VACANT) => {
                Err(Error::Invalid(format!("no source has been stored at address {address}")))
            }
            Some(&COMMITTED) => Ok(&self.committed[address as usize]),
            Some(&slot) => Ok(&self.pending[slot as usize]),
        }
    }

    /// Fails unless each of the first `count` addresses holds a source.
    pub fn check_first(&mut self, count: u32) -> Result<()> {
        while self.filled < count {
            let address = self.filled;
            require!(
                self.get(address).is_ok(),
                "{count} sources are asked for, but none has been stored at address {address} (counted from 0)"
            );
            self.filled += 1;
        }
        Ok(())
    }

    /// One more than the highest address.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn has_motion(&self) -> bool {
        self.has_motion
    }

    /// A vacant address has a blank record.
    pub fn committed(&self) -> &[Record<R>] {
        &self.committed
    }

    pub fn pending(&self) -> &[Record<R>] {
        &self.pending
    }

    pub fn commit(&mut self, frame: &Frame) {
        let fresh = self.committed.len() as u32..self.len() as u32;
        self.committed.extend(fresh.map(|address| Record { address, ..Record::zeroed() }));
        for record in self.pending.drain(..).filter(|record| record.address != CANCELLED) {
            self.slots[record.address as usize] = COMMITTED;
            self.committed[record.address as usize] = record;
            let speeds = difference(record.source.velocity, frame.drift).map(f64::abs);
            self.top_speed = speeds.into_iter().fold(self.top_speed, f64::max);
        }
        self.indexed = 0;
        // The first load must not leave a second copy of everything behind.
        self.pending.shrink_to(1 << 15);
    }

    /// A new frame for the first `count` sources, if about half of them have changed since the last.
    pub fn refit(&mut self, count: u32, softening_squared: f64) -> Option<Frame> {
        if 2 * (self.stores_since_fit + u64::from(count.abs_diff(self.fitted))) <= count.into() {
            return None;
        }
        self.fitted = count;
        self.stores_since_fit = 0;
        let addresses = (0..count).step_by(count.div_ceil(SAMPLE).max(1) as usize);
        let sample = addresses.filter_map(|address| self.get(address).ok()).map(|record| {
            let Source { position, velocity, .. } = record.source;
            Body { mass: self.heaviest, position, velocity, ..Body::default() }
        });
        let frame =
            Bounds::around(&sample.collect::<Vec<_>>()).frame(Order::ALL[R], softening_squared.sqrt());
        // The sample gets a size of one, which leaves room for bodies far outside it.
        Some(Frame { length_scale: frame.length_scale / Frame::EXTENT, ..frame })
    }
}

#[cold]
fn refusal<const R: usize>(address: u32, source: Source<R>) -> Error {
    Error::Invalid(match address as usize {
        ..MAX_BODIES => format!(
            "the source at address {address} holds a number that is not finite, or beyond 1e60: {source:?}"
        ),
        _ => format!("address {address} is past the limit of {MAX_BODIES} sources"),
    })
}

/// Starts to bring a slot into the cache.
#[inline(always)]
fn prefetch(_slot: *const u32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a hint, which may name any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_slot.cast());
    }
}
