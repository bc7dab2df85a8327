//! The words in which kernels ask for the host's attention.

use kernels_gpu::molecules::nonbonded::layout::status::COUNT;

use crate::device::{Buffer, Readback, Span};
use crate::{Device, Result};

pub struct Status {
    words: Buffer<u32>,
    readback: Readback,
}

impl Status {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { words: device.upload(&[0; COUNT])?, readback: Readback::new(device)? })
    }

    pub fn span(&self) -> Span<u32> {
        self.words.span()
    }

    /// Waits for the device, and returns and clears the words.
    pub fn take(&mut self) -> Result<Vec<u32>> {
        self.clear(self.words.read(COUNT)?)
    }

    /// Asks for the words as the work so far leaves them. No work may raise one until they are received.
    pub fn request(&mut self) -> Result<()> {
        // SAFETY: the buffer is this value's.
        unsafe { self.readback.request_one(self.words.span()) }
    }

    /// Returns and clears those, without waiting for later work.
    pub fn receive(&mut self) -> Result<Vec<u32>> {
        let (words, _) = self.readback.receive::<u32, u32>()?;
        self.clear(words)
    }

    fn clear(&mut self, words: Vec<u32>) -> Result<Vec<u32>> {
        if words != [0; COUNT] {
            self.words.zero()?;
        }
        Ok(words)
    }
}
