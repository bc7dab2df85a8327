//! Host memory from which a card fetches its input. It is filled further while earlier parts are being read.

use std::sync::atomic::{self, Ordering};

use kernels_gpu::stars::grape::Quad;

use crate::Result;
use crate::device::{Device, Mapped, Span, Traffic};

pub struct StagingBuffer {
    device: Device,
    words: Mapped,
    /// Words that a kernel may still be reading.
    used: usize,
}

impl StagingBuffer {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { device: device.clone(), words: Mapped::new(device, 0, Traffic::ToDevice)?, used: 0 })
    }

    /// Copies two runs of words, for a kernel that is launched before the next post. Waits only if it is full.
    pub fn post(&mut self, first: &[u64], second: &[u64]) -> Result<Span<Quad>> {
        let len = (first.len() + second.len()).next_multiple_of(2);
        if self.used + len > self.words.capacity() {
            self.device.synchronize()?;
            self.used = 0;
            // SAFETY: the card is idle.
            unsafe { self.words.reserve(2 * len) }?;
        }
        let range = self.used..self.used + len;
        self.used = range.end;
        // SAFETY: these words have not been given to a kernel since the card last caught up.
        let words = unsafe { self.words.claim(range.clone()) };
        words[..first.len()].copy_from_slice(first);
        words[first.len()..][..second.len()].copy_from_slice(second);
        // Writes that bypass the caches are not otherwise ordered.
        atomic::fence(Ordering::SeqCst);
        Ok(self.words.span(range))
    }

    /// # Safety
    /// No kernel may still be reading what was posted.
    pub unsafe fn clear(&mut self) {
        self.used = 0;
    }
}
