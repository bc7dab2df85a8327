//! What holds a run's pressure: a barostat, with its set point and its state.

use bytemuck::Zeroable;
use kernels_gpu::molecules::dynamics::barostats::{BoxScaling, Definition, Measurement, PressureCoupling};
use kernels_gpu::molecules::global_state::Matrix;
use kernels_gpu::molecules::nonbonded::layout::Point;
use kernels_gpu::records::Records;
use kernels_gpu::vector::{solution, vector, weighted_sum};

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
            strain: device.buffer(2)?,
            coupling: options.coupling,
            on_device: device.upload(bytemuck::cast_slice(&[options.coupling]))?,
        })
    }

    pub fn coupling(&self) -> PressureCoupling {
        self.coupling
    }

    /// Whether the box's tilts have a compressibility. Only then do they stand among the energies.
    pub fn shears(&self) -> bool {
        self.coupling.shear_compressibility != [0.0; 3]
    }

    /// Whether `ref-p` has elements off its diagonal.
    pub fn has_shear_stress(&self) -> bool {
        self.coupling.reference_shear != [0.0; 3]
    }

    /// Carries the box's velocity over from the vectors of `earlier` to those of `later`, which have the same images.
    pub fn change_vectors(&mut self, earlier: &Matrix, later: &Matrix) -> Result<()> {
        let [xx, yy, zz, yx, zx, zy] = self.state.read(self.state.len())?[..] else { return Ok(()) };
        let velocity = [[xx, 0.0, 0.0], [yx, yy, 0.0], [zx, zy, zz]];
        let transposed = vector(|axis| vector(|row| earlier[row][axis]));
        let turned = later
            .map(|row| weighted_sum(solution(transposed, row).map(f64::round).into_iter().zip(velocity)));
        let mut state = [0.0; 6];
        (self.definition.start)(&turned, &mut state);
        self.state.write(0, &state)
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
