//! Block steps on a GPU or the emulator. The host only queues launches, and now and then reads the clock.

use kernels_gpu::gravity::{Bodies, Frame, Quad, SCHEMES};
use kernels_gpu::nbody::layout::{Clock, MAX_BLOCKS, Split, StepArgs, THREADS};
use kernels_gpu::nbody::{FINISH, STEPS, StepKernels};
use kernels_gpu::real::Constant;

use super::state::{Constants, Planes};
use super::{Engine, Settings};
use crate::device::{Buffer, DeviceKind, Kernel, Shape, Span};
use crate::error::require;
use crate::{Device, Result};

pub struct Kernels {
    device: Device,
    kernels: &'static StepKernels,
    finish: &'static Kernel<StepArgs>,
    /// Blocks of the launches that go through the active bodies.
    blocks: u32,
    args: StepArgs,
    planes: Buffer<f64>,
    clock: Buffer<u64>,
    /// Whether a step has begun and not ended, since one of its launches failed.
    is_torn: bool,
    /// What else the arguments point to.
    _scratch: (Buffer<u32>, [Buffer<Quad>; 2], Buffer<f64>),
}

impl Kernels {
    pub fn new(
        device: &Device,
        settings: &Settings,
        constants: &Constants,
        bodies: &Planes,
        clock: Clock,
    ) -> Result<Self> {
        let (gravity, count, sources) = (settings.gravity, bodies.count as u32, bodies.sources as u32);
        let (rates, precision) = (gravity.order.rates(), gravity.precision as usize);
        let (planes, clock) =
            (device.upload(&bodies.numbers)?, device.upload(bytemuck::cast_slice::<_, u64>(&[clock]))?);

        let scheme = &SCHEMES[rates][precision];
        let active = device.buffer(bodies.count)?;
        let exact = device.buffer(scheme.exact_quads as usize * bodies.count)?;
        let rounded = device.buffer(scheme.rounded_quads as usize * bodies.count)?;
        let partial_fields =
            device.buffer(Split::most_fields(rates, count, sources) as usize * gravity.order.components())?;
        let predictions =
            |quads: &Buffer<Quad>| Bodies { quads: quads.span(), ids: active.first(0), stride: count, count };

        let frame = if rounded.is_empty() { Frame::IDENTITY } else { constants.frame };
        let potential = frame.length_scale / frame.mass_scale;
        let rate = |level: i32| potential * frame.length_scale / frame.time_unit.powi(level);
        let args = StepArgs {
            planes: planes.span(),
            clock: clock.span(),
            active: active.span(),
            exact: predictions(&exact),
            rounded: predictions(if rounded.is_empty() { &exact } else { &rounded }),
            partial_fields: partial_fields.span(),
            side_step: planes.first(0),
            frame,
            scales: [potential, rate(0), rate(1), rate(2), rate(3)],
            rounded_softening: Constant::new((gravity.softening * frame.length_scale).powi(2)),
            exact_softening: gravity.softening.powi(2),
            rule: constants.rule(settings, bodies, gravity.precision),
            limit: 0.0,
            count,
            sources,
        };
        let most_items = count.div_ceil(Split::group_len(rates)).saturating_mul(Split::most_slices(sources));
        // The emulator's few blocks go round, as a card's do in a large system.
        let most_blocks = if device.info().kind == DeviceKind::Gpu { MAX_BLOCKS } else { 3 };
        Ok(Self {
            device: device.clone(),
            kernels: &STEPS[rates][precision],
            finish: &FINISH[rates],
            blocks: most_items.min(most_blocks),
            args,
            planes,
            clock,
            is_torn: false,
            _scratch: (active, [exact, rounded], partial_fields),
        })
    }

    fn queue_step(&mut self, limit: f64, side_step: Span<f64>) -> Result<()> {
        let (args, grid) = (StepArgs { limit, side_step, ..self.args }, Shape::row(self.blocks, THREADS));
        require!(!self.is_torn, "the device failed in the middle of a step, so this run cannot go on");
        self.is_torn = true;
        // SAFETY: the buffers are this engine's, and sized for all bodies being active at once. Each body is listed
        // at most once, each partial field has one writer, and levels were checked when the bodies were unpacked.
        unsafe {
            self.device.launch(&self.kernels.select, Shape::covering(args.count, THREADS), args)?;
            self.device.launch(&self.kernels.pull, grid, args)?;
            self.device.launch(self.finish, grid, args)?;
        }
        self.is_torn = false;
        Ok(())
    }
}

impl Engine for Kernels {
    fn run(&mut self, limit: f64, steps: u64) -> Result<Clock> {
        for _ in 0..steps {
            self.queue_step(limit, self.args.side_step)?;
        }
        Ok(bytemuck::cast_slice(&self.clock.read(self.clock.len())?)[0])
    }

    fn side_step(&mut self, time: f64) -> Result<Vec<f64>> {
        let results = self.device.buffer(6 * self.args.count as usize)?;
        self.queue_step(time, results.span())?;
        results.read(results.len())
    }

    fn planes(&self) -> Result<Planes> {
        let (count, sources) = (self.args.count as usize, self.args.sources as usize);
        Ok(Planes { numbers: self.planes.read(self.planes.len())?, count, sources })
    }
}
