//! A small mesh is a chain of short kernels, which gains if each starts while the one before it ends.

use bytemuck::Pod;

use crate::Result;
use crate::device::{Device, Kernel, Shape};

/// The most complex nodes of such a mesh. On an H100, the waiting blocks of a larger one hold up the pairs by more than
/// they gain.
const MOST_NODES: u32 = 1 << 18;

/// Launches the kernels of one mesh.
#[derive(Clone)]
pub struct Chain {
    device: Device,
    starts_early: bool,
}

impl Chain {
    /// For a complex grid of these `counts`.
    pub fn new(device: &Device, counts: [u32; 3]) -> Self {
        Self { device: device.clone(), starts_early: counts.iter().product::<u32>() <= MOST_NODES }
    }

    /// # Safety
    /// As for [`Device::launch`].
    pub unsafe fn launch<A: Pod + Sync>(&self, kernel: &Kernel<A>, shape: Shape, args: A) -> Result<()> {
        let kernel = if self.starts_early { kernel.starting_early() } else { *kernel };
        // SAFETY: the caller's promise.
        unsafe { self.device.launch(&kernel, shape, args) }
    }
}
