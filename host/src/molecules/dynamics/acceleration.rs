//! `acc-grps`: atoms with a constant acceleration.

use kernels_gpu::molecules::dynamics::acceleration::{ACCELERATE, AccelerationArgs};
use kernels_gpu::molecules::dynamics::{Atoms, THREADS};
use kernels_gpu::molecules::nonbonded::layout::Point;

use crate::device::{Buffer, Shape};
use crate::{Device, Result};

/// Without members it launches nothing.
pub struct Acceleration {
    device: Device,
    members: Buffer<u32>,
    accelerations: Buffer<Point>,
}

impl Acceleration {
    pub fn new(device: &Device, members: &[(u32, [f64; 3])]) -> Result<Self> {
        let narrowed = members.iter().map(|&(atom, [x, y, z])| (atom, [x as f32, y as f32, z as f32, 0.0]));
        let (members, accelerations): (Vec<_>, Vec<_>) = narrowed.unzip();
        Ok(Self {
            device: device.clone(),
            members: device.upload(&members)?,
            accelerations: device.upload(&accelerations)?,
        })
    }

    /// Queues what it does in the time `kick`. `atoms` must be this system's.
    pub fn queue(&self, atoms: Atoms, kick: f32) -> Result<()> {
        let args = AccelerationArgs {
            atoms,
            members: self.members.span(),
            accelerations: self.accelerations.span(),
            kick,
            padding: 0,
        };
        // SAFETY: a thread a member, and each has a slot of its own.
        unsafe { self.device.launch(&ACCELERATE, Shape::covering(self.members.len() as u32, THREADS), args) }
    }
}
