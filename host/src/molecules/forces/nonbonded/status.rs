//! The words in which kernels ask for the host's attention.

use kernels_gpu::molecules::nonbonded::layout::status::COUNT;

use crate::device::{Buffer, Span};
use crate::{Device, Result};

pub struct Status(Buffer<u32>);

impl Status {
    pub fn new(device: &Device) -> Result<Self> {
        device.upload(&[0; COUNT]).map(Self)
    }

    pub fn span(&self) -> Span<u32> {
        self.0.span()
    }

    /// Waits for the device, and returns and clears the words.
    pub fn take(&mut self) -> Result<Vec<u32>> {
        let words = self.0.read(COUNT)?;
        if words != [0; COUNT] {
            self.0.zero()?;
        }
        Ok(words)
    }
}
