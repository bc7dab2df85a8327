//! Block steps on a GPU or the emulator. The host only queues launches, and now and then reads the clock.

use std::ops::Range;

use kernels_gpu::real::Constant;
use kernels_gpu::stars::gravity::{Bodies, Frame, Quad, SCHEMES};
use kernels_gpu::stars::hermite::layout::{Clock, MAX_BLOCKS, Split, StepArgs, THREADS};
use kernels_gpu::stars::hermite::schedule::Rule;
use kernels_gpu::stars::hermite::{CONDENSE, CondenseArgs, FINISH, STEPS, StepKernels};

use super::crowd::Crowds;
use super::shared::Part;
use super::state::{Constants, Planes};
use super::strips::Strips;
use super::{Engine, Settings};
use crate::device::{Buffer, DeviceKind, Kernel, Shape, Span, pieces};
use crate::error::require;
use crate::stars::gravity::Order;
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
    active: Buffer<u32>,
    order: Order,
    massive: usize,
    part: Part,
    /// The active bodies' whole fields, as ranks exchange them and strips gather them. Empty if neither happens.
    fields: Buffer<f64>,
    /// `None` if no step is too long for one launch.
    strips: Option<Strips>,
    /// `None` if no step can be crowded.
    crowds: Option<Crowds>,
    /// As it was last read.
    seen: Clock,
    /// Whether a step has begun and not ended, since one of its launches failed.
    is_torn: bool,
    /// What else the arguments point to.
    _scratch: ([Buffer<Quad>; 2], Buffer<f64>),
}

impl Kernels {
    pub fn new(
        device: &Device,
        settings: &Settings,
        constants: &Constants,
        rule: Rule,
        bodies: &Planes,
        seen: Clock,
        part: Part,
    ) -> Result<Self> {
        let gravity = settings.gravity;
        let count = bodies.count as u32;
        let sources = part.sources() as u32;
        let rates = gravity.order.rates();
        let precision = gravity.precision as usize;
        let planes = device.upload(&bodies.numbers)?;
        let clock = device.upload(bytemuck::cast_slice::<_, u64>(&[seen]))?;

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
            rule,
            limit: 0.0,
            count,
            sources,
        };
        let most_items = count.div_ceil(Split::group_len(rates)).saturating_mul(Split::most_slices(sources));
        // The emulator's few blocks go round, as a card's do in a large system.
        let most_blocks = if device.info().kind == DeviceKind::Gpu { MAX_BLOCKS } else { 3 };
        let strips = Strips::new(device, scheme, rates, count, sources)?;
        Ok(Self {
            device: device.clone(),
            kernels: &STEPS[rates][precision],
            finish: &FINISH[rates],
            blocks: most_items.min(most_blocks),
            args,
            planes,
            clock,
            active,
            order: gravity.order,
            massive: bodies.sources,
            fields: device.buffer(if part.is_whole() && strips.is_none() {
                0
            } else {
                bodies.count * gravity.order.components()
            })?,
            crowds: if part.is_whole() { Crowds::new(device, &gravity, &frame, bodies)? } else { None },
            strips,
            seen,
            part,
            is_torn: false,
            _scratch: ([exact, rounded], partial_fields),
        })
    }

    /// Returns whether there may be more steps that end by `limit`. A `crowd` is the number of bodies that are due then.
    fn queue_step(&mut self, limit: f64, side_step: Span<f64>, crowd: Option<u32>) -> Result<bool> {
        let args = StepArgs { limit, side_step, ..self.args };
        let grid = Shape::row(self.blocks, THREADS);
        require!(!self.is_torn, "the device failed in the middle of a step, so this run cannot go on");
        self.is_torn = true;
        let has_forces = match self.crowds.as_mut().zip(crowd) {
            // SAFETY: the buffers are this engine's, and sized for all bodies being active at once.
            Some((crowds, active)) => unsafe { crowds.add_forces(args, active) }?,
            None => false,
        };
        let mut is_gathered = false;
        if !has_forces {
            // SAFETY: the buffers are this engine's. Each body is listed at most once, and levels were checked when
            // the bodies were unpacked.
            unsafe { self.device.launch(&self.kernels.select, Shape::covering(args.count, THREADS), args) }?;
            is_gathered = self.add_forces(args)?;
        }
        let goes_on = self.part.is_whole() || self.add_other_ranks(is_gathered)?;
        // Without sources there is one slice.
        let args = match (is_gathered || !self.part.is_whole(), has_forces) {
            (true, _) => StepArgs { partial_fields: self.fields.span(), sources: 0, ..args },
            (false, true) => StepArgs { sources: 0, ..args },
            (false, false) => args,
        };
        // SAFETY: every slice of each active body's field has been written.
        unsafe { self.device.launch(self.finish, grid, args) }?;
        self.is_torn = false;
        Ok(goes_on)
    }

    /// Sums the forces on the listed bodies. Returns whether it went in strips, which leaves whole fields in `fields`.
    fn add_forces(&mut self, args: StepArgs) -> Result<bool> {
        let Some(len) = self.strips.as_ref().map(|strips| strips.len) else {
            return self.launch_force(args).map(|()| false);
        };
        let clock = self.read_clock()?;
        if clock.listed <= len {
            return self.launch_force(args).map(|()| false);
        }
        for strip in pieces(0..clock.listed, len) {
            let strips = self.strips.as_mut().expect("it has a length");
            let part = strips.arguments(args, strip.start, strip.len() as u32)?;
            self.launch_force(part)?;
            self.condense(strip)?;
        }
        // `finish` reads the count that `force` would have left in the run's own clock.
        self.clock.write(0, bytemuck::cast_slice(&[Clock { active: clock.listed, ..clock }]))?;
        Ok(true)
    }

    fn launch_force(&self, args: StepArgs) -> Result<()> {
        // SAFETY: the partial fields are sized for any number of active bodies, and each has one writer.
        unsafe { self.device.launch(&self.kernels.force, Shape::row(self.blocks, THREADS), args) }
    }

    /// Adds up the slices of the last `force`, which was for these `places` among the active bodies, into `fields`.
    fn condense(&self, places: Range<u32>) -> Result<()> {
        let components = self.order.components() as u32;
        let split = [Split::new::<0>, Split::new::<1>, Split::new::<2>, Split::new::<3>][self.order.rates()];
        let args = CondenseArgs {
            partial_fields: self.args.partial_fields,
            fields: self.fields.span().skip(places.start * components),
            numbers: places.len() as u32 * components,
            slices: split(places.len() as u32, self.args.sources).slices,
        };
        // SAFETY: `force` has written that many slices of each number, and each sum has one writer.
        unsafe { self.device.launch(&CONDENSE, Shape::covering(args.numbers * args.lanes(), THREADS), args) }
    }

    /// Queues from one to `most` steps, and returns how many. Only a step that comes first can be crowded.
    fn queue_batch(&mut self, limit: f64, most: u64) -> Result<u64> {
        let mut limit = limit;
        let mut steps = most;
        let no_side_step = self.args.side_step;
        let next = self.crowds.as_ref().and_then(|crowds| crowds.next(&self.seen));
        if let Some((time, active)) = next.filter(|&(time, _)| time <= limit) {
            let before = ((time - self.seen.now) / self.seen.finest_step()) as u64 - 1;
            if before == 0 {
                return self.queue_step(time, no_side_step, Some(active)).map(|_| 1);
            }
            limit = time.next_down();
            steps = before.min(most);
        }
        for _ in 0..steps {
            if !self.queue_step(limit, no_side_step, None)? {
                break;
            }
        }
        Ok(steps)
    }

    /// Leaves the whole field of each active body in `fields`, and returns whether there are any.
    fn add_other_ranks(&mut self, is_gathered: bool) -> Result<bool> {
        let active = self.read_clock()?.active;
        let numbers = active * self.order.components() as u32;
        if active > 0 && !is_gathered {
            self.condense(0..active)?;
        }
        let mut fields = self.fields.read(numbers as usize)?;
        self.part.complete(self.active.read(active as usize)?.into_iter(), &mut fields)?;
        self.fields.write(0, &fields)?;
        Ok(active > 0)
    }

    fn read_clock(&self) -> Result<Clock> {
        Ok(bytemuck::cast_slice(&self.clock.read(self.clock.len())?)[0])
    }
}

impl Engine for Kernels {
    fn run(&mut self, limit: f64, mut steps: u64) -> Result<Clock> {
        while steps > 0 && self.seen.fault == 0 && self.seen.now + self.seen.finest_step() <= limit {
            steps -= self.queue_batch(limit, steps)?;
            self.seen = self.read_clock()?;
        }
        Ok(self.seen)
    }

    fn side_step(&mut self, time: f64) -> Result<Vec<f64>> {
        let results = self.device.buffer(6 * self.args.count as usize)?;
        self.queue_step(time, results.span(), Some(self.args.count))?;
        results.read(results.len())
    }

    fn planes(&self) -> Result<Planes> {
        let count = self.args.count as usize;
        let sources = self.massive;
        Ok(Planes { numbers: self.planes.read(self.planes.len())?, count, sources })
    }
}
