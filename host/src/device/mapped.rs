//! Host memory that kernels read and write directly. For a few kilobytes that is quicker than any copy.

use std::ops::Range;
use std::sync::atomic::{Ordering, fence};
use std::{hint, slice};

use bytemuck::Pod;

use super::{Buffer, Device, Span};
use crate::Result;

/// Marks a word that no kernel has written yet.
const AWAITED: u64 = u64::MAX;

/// Looks at a word between two questions to the driver, which alone knows of a kernel that failed.
const PATIENCE: u32 = 1 << 13;

/// Words that are copied out together, while later ones are on their way.
const PIECE: usize = 1 << 10;

/// Which way the words go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traffic {
    /// The host only writes, so the words can bypass its caches.
    ToDevice,
    FromDevice,
}

/// Words that both the host and a device can reach, aligned to 16 bytes.
pub struct Mapped {
    words: *mut u64,
    len: usize,
    /// Of `words`, in kernels.
    address: u64,
    traffic: Traffic,
    /// Owns the memory on a device that is not a GPU.
    plain: Option<Buffer<u64>>,
    device: Device,
}

// SAFETY: the pointer is to memory that this value alone owns.
unsafe impl Send for Mapped {}

impl Mapped {
    /// At least `len` words, with no defined contents.
    pub fn new(device: &Device, len: usize, traffic: Traffic) -> Result<Self> {
        let len = len.max(1 << 12).next_power_of_two();
        let device = device.clone();
        let Some(gpu) = &device.0.gpu else {
            let mut plain = device.buffer(len)?;
            let words = plain.on_host_mut().as_mut_ptr();
            return Ok(Self { words, len, address: words as u64, traffic, plain: Some(plain), device });
        };
        let (memory, address) = gpu.allocate_mapped(len * size_of::<u64>(), traffic)?;
        Ok(Self { words: memory.cast(), len, address, traffic, plain: None, device })
    }

    /// How many words there is room for.
    pub fn capacity(&self) -> usize {
        self.len
    }

    /// Makes room for `len` words, and may lose the contents.
    ///
    /// # Safety
    /// No kernel may still be using this memory.
    pub unsafe fn reserve(&mut self, len: usize) -> Result<()> {
        if len > self.len {
            *self = Self::new(&self.device, len, self.traffic)?;
        }
        Ok(())
    }

    /// Some words, to be filled.
    ///
    /// # Safety
    /// No kernel may still be using them.
    pub unsafe fn claim(&mut self, range: Range<usize>) -> &mut [u64] {
        assert!(range.start <= range.end && range.end <= self.len, "words {range:?} of {}", self.len);
        // SAFETY: in bounds, and by the caller's promise nobody else's.
        unsafe { slice::from_raw_parts_mut(self.words.add(range.start), range.len()) }
    }

    /// Prepares for [`receive`](Self::receive) of `len` words.
    ///
    /// # Safety
    /// No kernel may still be using this memory.
    pub unsafe fn expect(&mut self, len: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.reserve(len).map(|()| self.claim(0..len).fill(AWAITED)) }
    }

    /// A word that a running kernel may write. It is read after all earlier writes of this thread can be seen.
    pub fn peek(&self, index: usize) -> u64 {
        assert!(index < self.len, "word {index} of {}", self.len);
        fence(Ordering::SeqCst);
        // SAFETY: in bounds. The card writes an aligned word whole, from outside this program.
        unsafe { self.words.add(index).read_volatile() }
    }

    /// Writes a word that a running kernel may read, after all earlier writes of this thread can be seen.
    pub fn signal(&mut self, index: usize, word: u64) {
        assert!(index < self.len, "word {index} of {}", self.len);
        fence(Ordering::SeqCst);
        // SAFETY: in bounds. The card reads an aligned word whole, from outside this program.
        unsafe { self.words.add(index).write_volatile(word) };
    }

    /// Some words, as a kernel's argument.
    pub fn span<T: Pod>(&self, range: Range<usize>) -> Span<T> {
        assert!(range.start <= range.end && range.end <= self.len, "words {range:?} of {}", self.len);
        let address = self.address + (range.start * size_of::<u64>()) as u64;
        Span::from_raw_parts(address, (range.len() * size_of::<u64>() / size_of::<T>()) as u64)
    }

    /// Copies out the words that were expected, as soon as a kernel has written them, which is sooner than
    /// the driver would report the kernel's end. A word with all bits set arrives only then.
    pub fn receive(&self, words: &mut [u64]) -> Result<()> {
        assert!(words.len() <= self.len, "{} words of {}", words.len(), self.len);
        // SAFETY: every index is in bounds. The card writes an aligned word whole, from outside this program.
        let read = |index: usize| unsafe { self.words.add(index).read_volatile() };
        let mut is_idle = self.plain.is_some();
        let mut looks = 0_u32;
        for (start, piece) in (0..).step_by(PIECE).zip(words.chunks_mut(PIECE)) {
            // The last word tends to come last. Reading the others too early would fetch them twice.
            let mut missing = Some(piece.len() - 1);
            while let Some(index) = missing {
                while !is_idle && read(start + index) == AWAITED {
                    looks = looks.wrapping_add(1);
                    is_idle = looks.is_multiple_of(PATIENCE) && self.device.gpu().is_idle()?;
                    hint::spin_loop();
                }
                let mut is_whole = true;
                for (word, index) in piece.iter_mut().zip(start..start + PIECE) {
                    *word = read(index);
                    is_whole &= *word != AWAITED;
                }
                missing =
                    if is_idle || is_whole { None } else { piece.iter().rposition(|&word| word == AWAITED) };
            }
        }
        Ok(())
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        if self.plain.is_none() {
            // SAFETY: this is the memory's only owner. If the card is lost, so is the memory.
            unsafe { self.device.gpu().free_mapped(self.words.cast()) }.ok();
        }
    }
}
