//! Reads of a few words that do not drain the device's queue.

use std::mem;

use bytemuck::{Pod, Zeroable};
use kernels_gpu::readback::{SEND, SendArgs};

use super::{Device, Mapped, Shape, Span, Traffic};
use crate::Result;

/// Brings words to the host, which can queue more work before it waits for them.
pub struct Readback {
    device: Device,
    mapped: Mapped,
    /// The words of each part that is on its way.
    lens: [usize; 2],
}

impl Readback {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            mapped: Mapped::new(device, 0, Traffic::FromDevice)?,
            lens: [0; 2],
        })
    }

    /// Queues a copy of two parts, as the work so far leaves them.
    ///
    /// # Safety
    /// They must come from live buffers of this device.
    pub unsafe fn request<A: Pod, B: Pod>(&mut self, first: Span<A>, second: Span<B>) -> Result<()> {
        if self.lens != [0; 2] {
            // After a failure, an earlier copy may still be on its way.
            self.device.synchronize()?;
        }
        let parts = [first.cast::<u32>(), second.cast()];
        self.lens = parts.map(|part| part.len() as usize);
        let len = self.lens[0] + self.lens[1];
        // SAFETY: no kernel is using the mapped words, which have room for all. The caller vouches for the parts.
        unsafe {
            self.mapped.expect(len)?;
            let args = SendArgs { parts, to: self.mapped.span(0..len) };
            self.device.launch(&SEND, Shape::row(1, SEND.max_threads), args)
        }
    }

    /// As [`request`](Self::request), for one part.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn request_one<A: Pod>(&mut self, part: Span<A>) -> Result<()> {
        // SAFETY: the caller's promise, and nothing is read of an empty span.
        unsafe { self.request(part, Span::<u32>::zeroed()) }
    }

    /// Waits for the parts, and for no later work unless other runs share the card.
    pub fn receive<A: Pod, B: Pod>(&mut self) -> Result<(Vec<A>, Vec<B>)> {
        if self.device.info().is_shared {
            // This wait sleeps, and leaves the core to those.
            self.device.synchronize()?;
        }
        let mut widened = vec![0; self.lens[0] + self.lens[1]];
        self.mapped.receive(&mut widened)?;
        let words = Vec::from_iter(widened.into_iter().map(|word| word as u32));
        let (first, second) = words.split_at(mem::take(&mut self.lens)[0]);
        Ok((bytemuck::pod_collect_to_vec(first), bytemuck::pod_collect_to_vec(second)))
    }
}
