//! What holds a run's pressure: a barostat, with its set point and its state.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dynamics::barostats::{BoxScaling, Definition, Measurement, PressureCoupling};
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::records::Records;

use super::description::BarostatOptions;
use crate::device::Buffer;
use crate::{Device, Result};

pub struct Barostat {
    pub definition: &'static Definition,
    pub interval: i64,
    pub state: Buffer<f64>,
    /// A [`Measurement`].
    pub measurement: Buffer<f64>,
    /// A [`BoxScaling`].
    pub scaling: Buffer<f64>,
    pub strain: Buffer<Point>,
    coupling: PressureCoupling,
    on_device: Buffer<f64>,
}

impl Barostat {
    pub fn new(device: &Device, options: &BarostatOptions) -> Result<Self> {
        let definition = options.method.definition();
        let mut state = vec![0.0; definition.state_terms.len()];
        (definition.start)(&options.box_velocity, &mut state);
        Ok(Self {
            definition,
            interval: options.interval,
            state: device.upload(&state)?,
            measurement: device.upload(bytemuck::cast_slice(&[Measurement::zeroed()]))?,
            scaling: device.upload(bytemuck::cast_slice(&[BoxScaling::NONE]))?,
            strain: device.buffer(1)?,
            coupling: options.coupling,
            on_device: device.upload(bytemuck::cast_slice(&[options.coupling]))?,
        })
    }

    pub fn coupling(&self) -> PressureCoupling {
        self.coupling
    }

    /// Whether a step scales the box.
    pub fn scales_in(&self, step: i64) -> bool {
        step.wrapping_sub(self.definition.inertia.is_some().into()) % self.interval == 0
    }

    /// For a kernel.
    pub fn records(&self) -> Records<PressureCoupling> {
        Records::new(self.on_device.span())
    }

    pub fn set_coupling(&mut self, coupling: PressureCoupling) -> Result<()> {
        self.coupling = coupling;
        self.on_device.write(0, bytemuck::cast_slice(&[coupling]))
    }
}
