//! A run's states on its device.

use kernels_gpu::molecules::alchemy::lambdas::LambdaPath;

use crate::device::Buffer;
use crate::molecules::system::alchemy::{Alchemy, Lambdas, Path};
use crate::{Device, Result};

pub struct PathBuffers {
    pub path: Path,
    corners: Buffer<f32>,
    foreign: Buffer<f32>,
}

impl PathBuffers {
    pub fn new(device: &Device, alchemy: &Alchemy) -> Result<Self> {
        let upload = |states: &[Lambdas]| {
            device.upload(&Vec::from_iter(states.as_flattened().iter().map(|&lambda| lambda as f32)))
        };
        Ok(Self {
            path: alchemy.path.clone(),
            corners: upload(&alchemy.path.corners)?,
            foreign: upload(alchemy.foreign)?,
        })
    }

    /// For a kernel.
    pub fn spans(&self) -> LambdaPath {
        LambdaPath {
            corners: self.corners.span(),
            foreign: self.foreign.span(),
            rate: self.path.rate,
            limit: self.path.limit,
        }
    }
}
