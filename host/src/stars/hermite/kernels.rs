//! Block steps on a GPU or the emulator. The host only queues launches, and now and then reads the clock.

use std::ops::Range;

use kernels_gpu::real::Constant;
use kernels_gpu::stars::gravity::{Bodies, Frame, Quad, SCHEMES};
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::stars::hermite::layout::{Clock, MAX_BLOCKS, Split, StepArgs, THREADS};
use kernels_gpu::stars::hermite::{
    CONDENSE, CondenseArgs, Correction, EXTERNAL, ExternalArgs, FINISH, FINISH_IN_FIELD, OUTLINE, SCAN,
    STEPS, ScanArgs, StepKernels,
};

use super::crowd::Crowds;
use super::engine::{Engine, Setup};
use super::host_copy::{HostCopy, Original};
use super::rows::{Move, Rows, row_len};
use super::shared::Part;
use super::state::Planes;
use super::strips::Strips;
use crate::device::{Buffer, DeviceKind, Shape, pieces};
use crate::error::require;
use crate::stars::gravity::Order;
use crate::{Device, Result};

pub struct Kernels {
    device: Device,
    kernels: &'static StepKernels,
    /// Blocks of the launches that go through the active bodies.
    blocks: u32,
    args: StepArgs,
    /// Scales the `f32` numbers of the scan, in any precision.
    scan_frame: Frame,
    planes: Buffer<f64>,
    clock: Buffer<u64>,
    active: Buffer<u32>,
    /// Empty if no step is watched.
    watched: Buffer<[u32; 2]>,
    outlines: Buffer<[f32; 4]>,
    /// The components of the external field.
    field: Buffer<u64>,
    order: Order,
    massive: u32,
    part: Part,
    /// The active bodies' whole fields, as ranks exchange them and strips gather them. Empty if neither happens.
    fields: Buffer<f64>,
    /// `None` if no step is too long for one launch.
    strips: Option<Strips>,
    /// `None` if no step can be crowded.
    crowds: Option<Crowds>,
    /// `None` in a run without groups.
    host: Option<HostCopy>,
    /// The forces of the next block step, if they have been queued.
    anticipated: Option<Forces>,
    /// As it was last read.
    seen: Clock,
    /// Whether a step has begun and not ended, since one of its launches failed.
    is_torn: bool,
    /// What else the arguments point to.
    _scratch: ([Buffer<Quad>; 2], [Buffer<f64>; 2]),
}

/// Where the forces of a step are to be found.
#[derive(Clone, Copy, PartialEq)]
enum Forces {
    /// In the slices of the partial fields.
    Sliced,
    /// Whole, in `fields`.
    Gathered,
    /// In one slice, for so many bodies, unless they were spoiled.
    Crowded(u32),
}

impl Kernels {
    pub fn new(device: &Device, setup: Setup) -> Result<Self> {
        let Setup { gravity, frame, rule, encounters, field, planes: bodies, reaches, clock: seen, part } =
            setup;
        let most = bodies.count.max(reaches.len());
        let count = bodies.count as u32;
        let sources = part.sources() as u32;
        // Only a rank that is alone gains sources when groups part.
        let most_sources = if part.is_whole() { sources + (most - bodies.count) as u32 } else { sources };
        let rates = gravity.order.rates();
        let components = gravity.order.components();
        let precision = gravity.precision as usize;
        let mut planes = device.buffer(most * row_len(rates))?;
        planes.write(0, &bodies.numbers)?;
        let clock = device.upload(bytemuck::cast_slice::<_, u64>(&[seen]))?;

        let scheme = &SCHEMES[rates][precision];
        let active = device.buffer(most)?;
        let exact = device.buffer(scheme.exact_quads as usize * most)?;
        let rounded = device.buffer(scheme.rounded_quads as usize * most)?;
        let partial_fields =
            device.buffer(Split::most_fields(rates, most as u32, most_sources) as usize * components)?;
        let predictions = |quads: &Buffer<Quad>| Bodies {
            quads: quads.span(),
            ids: active.first(0),
            stride: most as u32,
            count,
        };
        let mut extra =
            device.buffer(if field.is_empty() && reaches.is_empty() { 0 } else { most * components })?;
        extra.zero()?;
        let watched = device.buffer(if encounters.watches == 0 { 0 } else { most })?;
        let original = Original {
            numbers: planes.span(),
            row_stride: None,
            clock: clock.span(),
            extra: extra.span(),
            rates,
            unit: rule.unit,
            count,
            sources: bodies.sources as u32,
        };
        let host = HostCopy::new(device, original, reaches)?;
        let (reaches, sightings) = host.as_ref().map_or((planes.first(0), watched.first(0)), HostCopy::spans);

        let scan_frame = frame;
        let frame = if rounded.is_empty() { Frame::IDENTITY } else { frame };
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
            extra: extra.span(),
            reaches,
            watched: watched.span(),
            sightings,
            encounters,
        };
        let most_items =
            (most as u32).div_ceil(Split::group_len(rates)).saturating_mul(Split::most_slices(most_sources));
        // The emulator's few blocks go round, as a card's do in a large system.
        let most_blocks = if device.info().kind == DeviceKind::Gpu { MAX_BLOCKS } else { 3 };
        let strips = Strips::new(device, scheme, rates, most as u32, most_sources)?;
        let lightest = if host.is_some() { encounters.lightest } else { f64::INFINITY };
        Ok(Self {
            device: device.clone(),
            kernels: &STEPS[rates][precision],
            blocks: most_items.min(most_blocks),
            args,
            scan_frame,
            planes,
            clock,
            active,
            outlines: device.buffer(2 * watched.len())?,
            watched,
            field: device.upload(bytemuck::cast_slice(&field.components))?,
            order: gravity.order,
            massive: bodies.sources as u32,
            fields: device.buffer(if part.is_whole() && strips.is_none() { 0 } else { most * components })?,
            crowds: if part.is_whole() {
                Crowds::new(device, &gravity, &frame, &bodies, most, lightest)?
            } else {
                None
            },
            strips,
            host,
            seen,
            part,
            anticipated: None,
            is_torn: false,
            _scratch: ([exact, rounded], [partial_fields, extra]),
        })
    }

    /// Queues the forces of a step. A `crowd` is the number of bodies that are due at its limit.
    fn queue_forces(&mut self, args: StepArgs, crowd: Option<u32>) -> Result<Forces> {
        require!(!self.is_torn, "the device failed in the middle of a step, so this run cannot go on");
        self.is_torn = true;
        if self.anticipated.take().is_some() {
            // Nothing but the count of listed bodies remains of a step that was never ended.
            self.clock.write(0, bytemuck::cast_slice(&[self.seen]))?;
        }
        if let Some((crowds, active)) = self.crowds.as_mut().zip(crowd).filter(|_| self.massive == args.count)
        {
            // SAFETY: the buffers are this engine's, and sized for all bodies being active at once.
            if unsafe { crowds.add_forces(args, active) }? {
                return Ok(Forces::Crowded(active));
            }
        }
        self.queue_ordinary_forces(args)
    }

    fn queue_ordinary_forces(&mut self, args: StepArgs) -> Result<Forces> {
        // SAFETY: the buffers are this engine's. Each body is listed at most once, and levels were checked when the
        // bodies were unpacked.
        unsafe { self.device.launch(&self.kernels.select, Shape::covering(args.count, THREADS), args) }?;
        Ok(if self.add_forces(args)? { Forces::Gathered } else { Forces::Sliced })
    }

    /// Queues the rest of a step, and returns whether there may be more steps that end by its limit.
    fn queue_finish(
        &mut self,
        args: StepArgs,
        mut forces: Forces,
        corrections: &[Correction],
    ) -> Result<bool> {
        self.is_torn = true;
        if let (Forces::Crowded(active), Some(crowds)) = (forces, &mut self.crowds)
            && !crowds.has_succeeded(active)?
        {
            forces = self.queue_ordinary_forces(args)?;
        }
        let goes_on = self.part.is_whole() || self.add_other_ranks(forces == Forces::Gathered)?;
        if let Some(host) = self.host.as_mut().filter(|_| !corrections.is_empty()) {
            // SAFETY: the buffers are this engine's, and every step with corrections ends by waiting for the device.
            unsafe { host.correct(&self.part.own_corrections(corrections), !args.side_step.is_empty()) }?;
        }
        let grid = Shape::row(self.blocks, THREADS);
        if !self.field.is_empty() {
            let external = ExternalArgs { step: args, components: self.field.span() };
            // SAFETY: each active body is listed once, and has a row of its own.
            unsafe { self.device.launch(&EXTERNAL[self.order.rates()], grid, external) }?;
        }
        // Without sources there is one slice.
        let sliced = match forces {
            Forces::Crowded(_) => StepArgs { sources: 0, ..args },
            Forces::Sliced if self.part.is_whole() => args,
            _ => StepArgs { partial_fields: self.fields.span(), sources: 0, ..args },
        };
        let finish = if self.field.is_empty() { &FINISH } else { &FINISH_IN_FIELD };
        // SAFETY: every slice of each active body's field has been written, and any body can be watched.
        unsafe { self.device.launch(&finish[self.order.rates()], grid, sliced) }?;
        if args.side_step.is_empty() {
            self.queue_scan()?;
        }
        self.is_torn = false;
        Ok(goes_on)
    }

    fn queue_step(&mut self, args: StepArgs, crowd: Option<u32>, corrections: &[Correction]) -> Result<bool> {
        let forces = self.queue_forces(args, crowd)?;
        self.queue_finish(args, forces, corrections)
    }

    fn queue_scan(&self) -> Result<()> {
        if self.watched.is_empty() {
            return Ok(());
        }
        let step = StepArgs { frame: self.scan_frame, ..self.args };
        let (watched, most) = match &self.strips {
            Some(strips) => (self.read_clock()?.watched, strips.len),
            None => (1, u32::MAX),
        };
        for first in (0..watched).step_by(most as usize) {
            let args = ScanArgs { step, outlines: self.outlines.span(), first, most };
            // SAFETY: the buffers are this engine's. Steps change atomically, and sightings past the room are dropped.
            unsafe {
                self.device.launch(&OUTLINE, Shape::row(self.blocks.div_ceil(8), THREADS), args)?;
                self.device.launch(&SCAN, Shape::covering(step.count, THREADS), args)?;
            }
        }
        Ok(())
    }

    /// The arguments of the next block step alone, and its crowd if it has one.
    fn next_step(&self) -> (StepArgs, Option<u32>) {
        let limit = self.seen.now + self.seen.finest_step();
        let crowd = self
            .crowds
            .as_ref()
            .and_then(|crowds| crowds.next(&self.seen))
            .filter(|&(time, _)| time == limit);
        (StepArgs { limit, ..self.args }, crowd.map(|(_, active)| active))
    }

    /// Waits for the device, brings the host's copy up to date if there is one, and returns the clock.
    fn update_host(&mut self) -> Result<Clock> {
        let clock = match &mut self.host {
            // SAFETY: the buffers are this engine's.
            Some(host) => unsafe { host.update() }?,
            None => self.read_clock()?,
        };
        self.seen = Clock { sightings: 0, ..clock };
        Ok(clock)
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
        let next = self.crowds.as_ref().and_then(|crowds| crowds.next(&self.seen));
        if let Some((time, active)) = next.filter(|&(time, _)| time <= limit) {
            let before = ((time - self.seen.now) / self.seen.finest_step()) as u64 - 1;
            if before == 0 {
                return self.queue_step(StepArgs { limit: time, ..self.args }, Some(active), &[]).map(|_| 1);
            }
            limit = time.next_down();
            steps = before.min(most);
        }
        for _ in 0..steps {
            if !self.queue_step(StepArgs { limit, ..self.args }, None, &[])? {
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
            if self.seen.sightings > 0 {
                return self.update_host();
            }
        }
        Ok(self.seen)
    }

    fn anticipate(&mut self) -> Result<()> {
        let (args, crowd) = self.next_step();
        self.anticipated = Some(self.queue_forces(args, crowd)?);
        self.is_torn = false;
        Ok(())
    }

    fn step(&mut self, corrections: &[Correction]) -> Result<Clock> {
        let (args, crowd) = self.next_step();
        match self.anticipated.take() {
            Some(forces) => self.queue_finish(args, forces, corrections),
            None => self.queue_step(args, crowd, corrections),
        }?;
        self.update_host()
    }

    fn side_step(&mut self, time: f64, corrections: &[Correction]) -> Result<Vec<f64>> {
        let results = self.device.buffer(6 * self.args.count as usize)?;
        let args = StepArgs { limit: time, side_step: results.span(), ..self.args };
        self.queue_step(args, Some(args.count), corrections)?;
        results.read(results.len())
    }

    fn survey(&mut self, watched: &[[u32; 2]]) -> Result<Clock> {
        let own: Vec<_> = watched.iter().map(|&[body, level]| [self.part.own_number(body), level]).collect();
        self.watched.write(0, &own)?;
        self.clock.write(0, bytemuck::cast_slice(&[Clock { watched: own.len() as u32, ..self.seen }]))?;
        self.queue_scan()?;
        // Steps have changed although no body has moved.
        self.host.iter_mut().for_each(|host| host.followed = f64::NEG_INFINITY);
        self.update_host()
    }

    fn planes(&self) -> Result<Planes> {
        let count = self.args.count as usize;
        let numbers = self.planes.read(count * row_len(self.order.rates()))?;
        Ok(Planes { numbers, count, sources: self.massive as usize })
    }

    fn reaches(&self) -> &[Reach] {
        self.host.as_ref().map_or(&[], |host| &host.reaches)
    }

    fn rows(&mut self) -> Result<Rows<'_>> {
        if self.host.as_ref().is_some_and(|host| host.followed < self.seen.now) {
            self.update_host()?;
        }
        Ok(self.host.as_mut().expect("the run has groups").rows())
    }

    fn take_sightings(&mut self) -> Result<Vec<[u32; 2]>> {
        Ok(self.host.as_mut().map(|host| host.take_sightings(&self.args.encounters)).unwrap_or_default())
    }

    fn reload(&mut self, count: u32, sources: u32, clock: Clock, _: Option<&[Move]>) -> Result<()> {
        let host = self.host.as_mut().expect("the run has groups");
        host.resize(count, sources);
        self.part.take_all(sources);
        self.massive = sources;
        self.args.sources = sources;
        self.args.count = count;
        self.args.exact.count = count;
        self.args.rounded.count = count;
        self.seen = clock;
        // SAFETY: the buffers are this engine's, and have room for that many.
        unsafe { host.reload(clock) }
    }
}
