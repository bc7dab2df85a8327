//! Queues the block steps of the neighbour scheme. The host waits only at regular steps, and where groups need it.

use bytemuck::{Zeroable, bytes_of, cast_slice};
use kernels_gpu::records::Records;
use kernels_gpu::stars::ahmad_cohen::layout::{self, Active, Batch, Heir, Row, StepArgs};
use kernels_gpu::stars::ahmad_cohen::{
    CLOSE, CLOSE_THREADS, CloseArgs, EXTERNAL, ExternalArgs, FALL, FIRST, FallArgs, IRREGULAR,
    IRREGULAR_IN_FIELD, LEVELS_A_THREAD, OPEN, OpenArgs, REGULAR, REGULAR_IN_FIELD, RegularArgs, SELECT,
    SELECT_FOR_HOST,
};
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::stars::hermite::layout::{Clock, MAX_BLOCKS, THREADS, WARPS};
use kernels_gpu::stars::hermite::{Correction, RowsArgs};
use rayon::prelude::*;

use super::inheritance::Inheritance;
use super::listed::Listed;
use super::lists::ListBuffers;
use super::packing::{level_words, quad_of_levels, row_of};
use super::schedule::{Schedule, Statistics};
use super::tree::{Bodies, Tree};
use crate::device::{Buffer, DeviceKind, Kernel, Replay, Shape, Span};
use crate::error::require;
use crate::formats::Sections;
use crate::stars::gravity::{BODIES_A_TASK, Order};
use crate::stars::hermite::Settings;
use crate::stars::hermite::engine::{Engine, Setup};
use crate::stars::hermite::host_copy::{HostCopy, Original};
use crate::stars::hermite::rows::{Move, Rows, row_len};
use crate::stars::hermite::sources::Sources;
use crate::stars::hermite::state::Planes;
use crate::{Device, Result};

/// Block steps in a recording, on a card and on the emulator, whose batches are short. Both are even, so that the two
/// lists of active bodies end as they began.
const RECORDED_STEPS: [u64; 2] = [16, 2];

/// The most block steps that are queued at once. Those after a sighting or the limit do nothing, but are not free.
const LONGEST_BATCH: u64 = 64;

/// A row's numbers without its links.
const NUMBERS: usize = row_len(1);

pub struct AhmadCohen {
    device: Device,
    /// Of the first block step of a batch.
    args: StepArgs,
    /// Of the launches that go through the active bodies.
    grid: Shape,
    count: u32,
    sources: u32,
    rows: Buffer<[f64; 2]>,
    levels: Buffer<[u32; 4]>,
    clock: Buffer<u64>,
    heirs: Buffer<Heir>,
    /// The components of the external field.
    field: Buffer<u64>,
    tree: Tree,
    schedule: Schedule,
    lists: ListBuffers,
    /// For the next regular step, or a side step.
    spare_lists: ListBuffers,
    inheritance: Inheritance,
    /// With the arguments that they were recorded for. The two sets of lists take turns.
    replays: Vec<(StepArgs, Replay)>,
    /// `None` in a run without groups.
    host: Option<HostCopy>,
    /// The arguments of the next block step, if its bodies have been listed.
    anticipated: Option<StepArgs>,
    /// As it was last read.
    seen: Clock,
    /// Whether a step has begun and not ended, since one of its launches failed.
    is_torn: bool,
    /// What else the arguments point to.
    _scratch: (Buffer<[f64; 2]>, [Buffer<f64>; 2], Buffer<u32>),
}

impl AhmadCohen {
    pub fn new(device: &Device, setup: Setup, settings: &Settings, saved: &Sections) -> Result<Self> {
        let Setup { gravity, rule, encounters, field, planes, reaches, clock: seen, .. } = setup;
        let is_possible = gravity.order == Order::Four && planes.sources > 0;
        require!(is_possible, "the saved run has lists of neighbours that it cannot use");
        let most = planes.count.max(reaches.len());
        let [count, sources] = [planes.count, planes.sources].map(|bodies| bodies as u32);
        let schedule = Schedule::load(saved, seen.now)?;
        let mut lists = ListBuffers::new(device, most)?;
        let mut inheritance = Inheritance::default();
        if schedule.statistics.regular_steps > 0 {
            lists.load(saved)?;
            inheritance = Inheritance::load(saved, lists.count(), count)?;
        }

        let row = |body: usize| {
            let numbers: [f64; NUMBERS] =
                std::array::from_fn(
                    |plane| if body < planes.count { planes.get(plane as u32, body) } else { 0.0 },
                );
            row_of(&numbers, &inheritance, body as u32)
        };
        let all: Vec<Row> = (0..most).into_par_iter().with_min_len(BODIES_A_TASK).map(row).collect();
        let rows = device.upload(cast_slice(&all))?;
        let stepped = device.buffer(rows.len())?;
        let levels = device.upload(&level_words(count, most, |body| all[body as usize].step))?;
        let clock = device.upload(cast_slice::<_, u64>(&[seen]))?;
        let batch = device.buffer(size_of::<Batch>() / size_of::<f64>())?;
        let has_extra = !(field.is_empty() && reaches.is_empty());
        let mut extra = device.buffer(if has_extra { most * gravity.order.components() } else { 0 })?;
        extra.zero()?;
        let listed = device.buffer(2 * (1 + most))?;
        let [active, previous] = [0, 1 + most as u32].map(|first| {
            let words = listed.span().skip(first);
            Active { count: words.first(1), bodies: words.skip(1).first(most as u32) }
        });

        let original = Original {
            numbers: rows.span().cast(),
            row_stride: Some(Row::LEN),
            clock: clock.span(),
            extra: extra.span(),
            rates: 1,
            unit: rule.unit,
            count,
            sources,
        };
        let host = HostCopy::new(device, original, reaches)?;
        let (reaches, sightings) = host.as_ref().map_or(Zeroable::zeroed(), HostCopy::spans);
        let heirs = device.upload(&inheritance.heirs)?;
        // The emulator's few blocks go round, as a card's do in a large system.
        let most_blocks = if device.info().kind == DeviceKind::Gpu { MAX_BLOCKS } else { 2 };
        Ok(Self {
            device: device.clone(),
            args: StepArgs {
                rows: layout::Rows(rows.span()),
                stepped: layout::Rows(stepped.span()),
                levels: levels.span(),
                clock: clock.span(),
                batch: Records::new(batch.span()),
                active,
                previous,
                lists: lists.spans(),
                heirs: heirs.span(),
                extra: extra.span(),
                reaches,
                sightings,
                rule,
                encounters,
                softening_squared: gravity.softening.powi(2),
            },
            grid: Shape::row((most as u32).div_ceil(WARPS).min(most_blocks), THREADS),
            count,
            sources,
            rows,
            levels,
            clock,
            heirs,
            field: device.upload(cast_slice(&field.components))?,
            tree: Tree::new(device, settings, field, most as u32)?,
            schedule,
            lists,
            spare_lists: ListBuffers::new(device, most)?,
            inheritance,
            replays: Vec::new(),
            host,
            anticipated: None,
            seen,
            is_torn: false,
            _scratch: (stepped, [batch, extra], listed),
        })
    }

    fn next(&self) -> f64 {
        self.seen.now + self.seen.finest_step()
    }

    /// Starts a batch whose steps end by `limit`. It is one step of all bodies if so many are `listed`.
    fn open(&mut self, limit: f64, listed: u32) -> Result<()> {
        require!(!self.is_torn, "the device failed in the middle of a step, so this run cannot go on");
        self.anticipated = None;
        let batch = Batch { limit, interval: self.schedule.interval };
        let args = OpenArgs { step: self.args, batch, listed: listed.into() };
        // SAFETY: the buffers are this engine's.
        unsafe { self.device.launch(&OPEN, Shape::row(1, 1), args) }
    }

    fn select(&self, args: StepArgs) -> Result<()> {
        // SAFETY: the buffers are this engine's. Each body is listed at most once, and has one stepped row.
        unsafe { self.device.launch(&SELECT, Shape::covering(self.levels.len() as u32, THREADS), args) }
    }

    /// Queues what acts on the listed bodies besides point masses.
    fn add_external(&self, step: StepArgs) -> Result<()> {
        if self.field.is_empty() {
            return Ok(());
        }
        // SAFETY: each active body is listed once, and has a row of `extra` of its own.
        unsafe {
            self.device.launch(&EXTERNAL, self.grid, ExternalArgs { step, components: self.field.span() })
        }
    }

    /// Queues what the spare lists must know of the external field, once the tree has made them for a `schedule`.
    fn note_fall(&self, schedule: Schedule) -> Result<()> {
        if self.field.is_empty() {
            return Ok(());
        }
        let args = FallArgs {
            rows: self.args.rows,
            lists: self.spare_lists.spans(),
            components: self.field.span(),
            interval: schedule.interval,
            unit: self.args.rule.unit,
            count: self.count.into(),
        };
        // SAFETY: the buffers are this engine's, and each thread writes its own body's field.
        unsafe { self.device.launch(&FALL, Shape::covering(self.count, THREADS), args) }
    }

    fn correct(&mut self, corrections: &[Correction], is_side_step: bool) -> Result<()> {
        let Some(host) = self.host.as_mut().filter(|_| !corrections.is_empty()) else { return Ok(()) };
        // SAFETY: the buffers are this engine's, and every step with corrections ends by waiting for the device.
        unsafe { host.correct(corrections, is_side_step) }
    }

    /// Queues the step of the listed bodies.
    fn advance(&self, args: StepArgs) -> Result<()> {
        self.add_external(args)?;
        let kernel = if self.field.is_empty() { &IRREGULAR } else { &IRREGULAR_IN_FIELD };
        // SAFETY: the buffers are this engine's. Lists and heirs name only its rows, which nothing writes meanwhile.
        unsafe { self.device.launch(kernel, self.grid, args) }
    }

    /// Queues some block steps, and returns the arguments of the last.
    fn queue_steps(&self, steps: u64) -> Result<StepArgs> {
        let mut args = self.args.following();
        for _ in 0..steps {
            args = args.following();
            self.select(args)?;
            self.advance(args)?;
        }
        Ok(args)
    }

    /// Takes up to so many block steps that end by `limit`, which is before the next regular step.
    fn take_batch(&mut self, limit: f64, steps: u64) -> Result<Clock> {
        self.open(limit, 0)?;
        self.is_torn = true;
        for _ in 0..steps / self.recorded_steps() {
            // SAFETY: it was recorded with the present arguments.
            unsafe { self.replay()?.launch() }?;
        }
        let last = self.queue_steps(steps % self.recorded_steps())?;
        self.close(last, false)
    }

    fn recorded_steps(&self) -> u64 {
        RECORDED_STEPS[usize::from(self.device.info().kind != DeviceKind::Gpu)]
    }

    fn replay(&mut self) -> Result<&Replay> {
        let known = self.replays.iter().position(|(args, _)| bytes_of(args) == bytes_of(&self.args));
        if let Some(place) = known {
            return Ok(&self.replays[place].1);
        }
        let replay = Replay::record(&self.device, || self.queue_steps(self.recorded_steps()).map(drop))?;
        self.replays.truncate(1);
        Ok(&self.replays.insert_mut(0, (self.args, replay)).1)
    }

    /// Stores the bodies of the last step, and waits for the clock. It is cheaper for the host's copy to follow a batch
    /// that `is_one_step` as well than to look for the bodies that have moved.
    fn close(&mut self, step: StepArgs, is_one_step: bool) -> Result<Clock> {
        let now = self.seen.now;
        let host = self.host.as_mut().filter(|host| is_one_step && host.followed == now);
        let copy = host.as_ref().map_or(Zeroable::zeroed(), |host| host.arguments());
        let args = CloseArgs { step, rows_copy: copy.rows, clock_copy: copy.clock_copy };
        const { assert!(THREADS.is_multiple_of(CLOSE_THREADS) && THREADS as usize * 8 >= size_of::<Clock>()) };
        // SAFETY: the buffers are this engine's, and each number has one writer.
        unsafe { self.device.launch(&CLOSE, self.grid, args) }?;
        let clock = match host {
            Some(host) => host.receive()?,
            None => match cast_slice::<_, Clock>(&self.clock.read(self.clock.len())?)[0] {
                clock if clock.sightings == 0 => clock,
                _ => self.update_host()?,
            },
        };
        Ok(self.reach(clock))
    }

    /// Takes note that the steps have ended at this `clock`.
    fn reach(&mut self, clock: Clock) -> Clock {
        self.seen = Clock { sightings: 0, ..clock };
        self.is_torn = false;
        clock
    }

    fn update_host(&mut self) -> Result<Clock> {
        // SAFETY: the buffers are this engine's.
        unsafe { self.host.as_mut().expect("the run has groups").update() }
    }

    fn regular(&self) -> &'static Kernel<RegularArgs> {
        if self.field.is_empty() { &REGULAR } else { &REGULAR_IN_FIELD }
    }

    /// Makes new lists for `time`, and queues a step of all bodies that ends then. Returns the schedule that follows.
    fn step_all(
        &mut self,
        kernel: &Kernel<RegularArgs>,
        schedule: Schedule,
        corrections: &[Correction],
        side_step: Span<f64>,
    ) -> Result<Schedule> {
        self.open(schedule.interval.start, self.count)?;
        let bodies = Bodies { step: &self.args, count: self.count, sources: self.sources };
        let schedule = self.tree.split(bodies, schedule, &mut self.spare_lists)?;
        self.is_torn = true;
        self.correct(corrections, !side_step.is_empty())?;
        self.add_external(self.args)?;
        self.note_fall(schedule)?;
        let lists = self.spare_lists.spans();
        let args = RegularArgs { step: self.args, lists, interval: schedule.interval, side_step };
        // SAFETY: as for an irregular step. The tree has listed each body once, and has filled the new lists.
        unsafe { self.device.launch(kernel, self.grid, args) }?;
        Ok(schedule)
    }

    /// Takes the step that begins an interval at `time`.
    fn take_regular_step(
        &mut self,
        kernel: &Kernel<RegularArgs>,
        time: f64,
        corrections: &[Correction],
    ) -> Result<Clock> {
        self.schedule = self.step_all(kernel, self.schedule.following(time), corrections, Span::zeroed())?;
        std::mem::swap(&mut self.lists, &mut self.spare_lists);
        self.args.lists = self.lists.spans();
        self.inheritance = Inheritance::default();
        self.close(self.args, true)
    }

    /// Gives the device the bodies that `moves` lead to, and the links that have changed.
    fn follow(&mut self, moves: &[Move]) -> Result<()> {
        let host = self.host.as_mut().expect("the run has groups");
        let (mut changed, known) = self.inheritance.take_changes();
        let heirs = &self.inheritance.heirs;
        if heirs.len() > self.heirs.len() {
            self.heirs.reserve(8 * heirs.len().max(THREADS as usize))?;
            self.heirs.write(0, heirs)?;
            self.args.heirs = self.heirs.span();
        } else {
            self.heirs.write(known, &heirs[known..])?;
        }
        changed.extend(moves.iter().flat_map(|moved| [moved.origin, moved.body]));
        changed.sort_unstable();
        changed.dedup();
        for body in changed {
            host.reload_reach(body)?;
            let rows = host.rows();
            let row = row_of(rows.row(body), &self.inheritance, body);
            self.rows.write(body as usize * Row::LEN as usize / 2, cast_slice(&[row]))?;
            let quad = body / LEVELS_A_THREAD;
            self.levels.write(quad as usize, &[quad_of_levels(quad, rows.count, |body| rows.step(body))])?;
        }
        Ok(())
    }
}

impl Engine for AhmadCohen {
    fn run(&mut self, limit: f64, steps: u64) -> Result<Clock> {
        let last = self.seen.block_steps.saturating_add(steps);
        let mut clock = self.seen;
        while clock.block_steps < last && clock.fault == 0 && clock.sightings == 0 && self.next() <= limit {
            let regular = self.schedule.end();
            clock = if self.next() == regular {
                self.take_regular_step(self.regular(), regular, &[])?
            } else {
                let limit = limit.min(regular.next_down());
                let expected = ((limit - clock.now) / clock.finest_step()) as u64;
                self.take_batch(limit, expected.clamp(1, LONGEST_BATCH).min(last - clock.block_steps))?
            };
        }
        Ok(clock)
    }

    fn anticipate(&mut self) -> Result<()> {
        if self.anticipated.is_none() && self.next() < self.schedule.end() {
            self.open(self.schedule.end().next_down(), 0)?;
            self.select(self.args)?;
            self.anticipated = Some(self.args);
        }
        Ok(())
    }

    fn step(&mut self, corrections: &[Correction]) -> Result<Clock> {
        self.rows()?;
        self.anticipate()?;
        let Some(args) = self.anticipated.take().filter(|_| self.next() < self.schedule.end()) else {
            return self.take_regular_step(self.regular(), self.next(), corrections);
        };
        self.is_torn = true;
        self.correct(corrections, false)?;
        self.advance(args)?;
        let host = self.host.as_mut().expect("the run has groups");
        let RowsArgs { rows: rows_copy, clock_copy, .. } = host.arguments();
        let following = CloseArgs { step: args.following(), rows_copy, clock_copy };
        // SAFETY: as for `select`, and the host has a row for each body.
        unsafe {
            self.device.launch(
                &SELECT_FOR_HOST,
                Shape::covering(self.levels.len() as u32, THREADS),
                following,
            )
        }?;
        let clock = host.receive()?;
        self.anticipated = Some(following.step);
        Ok(self.reach(clock))
    }

    fn side_step(&mut self, time: f64, corrections: &[Correction]) -> Result<Vec<f64>> {
        let results = self.device.buffer(6 * self.count as usize)?;
        let mut schedule = self.schedule;
        schedule.interval.start = time;
        self.step_all(self.regular(), schedule, corrections, results.span())?;
        self.is_torn = false;
        results.read(results.len())
    }

    fn survey(&mut self, _: &[[u32; 2]]) -> Result<Clock> {
        self.take_regular_step(&FIRST, self.seen.now, &[])
    }

    fn planes(&self) -> Result<Planes> {
        let count = self.count as usize;
        let pairs = self.rows.read(count * Row::LEN as usize / 2)?;
        let rows: &[[f64; Row::LEN as usize]] = cast_slice(&pairs);
        let mut numbers = vec![0.0; count * NUMBERS];
        numbers.par_chunks_mut(count).enumerate().for_each(|(plane, numbers)| {
            numbers.iter_mut().zip(rows).for_each(|(number, row)| *number = row[plane]);
        });
        Ok(Planes { numbers, count, sources: self.sources as usize })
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

    fn rows_and_sources(&mut self) -> Result<(Rows<'_>, Sources<'_>)> {
        self.rows()?;
        let rows = self.host.as_mut().expect("the run has groups").rows();
        Ok((rows, Sources::Listed(Listed::new(self.schedule.interval, &self.lists, &mut self.inheritance))))
    }

    fn take_sightings(&mut self) -> Result<Vec<[u32; 2]>> {
        Ok(self.host.as_mut().map(|host| host.take_sightings(&self.args.encounters)).unwrap_or_default())
    }

    fn reload(&mut self, count: u32, sources: u32, clock: Clock, moves: Option<&[Move]>) -> Result<()> {
        let host = self.host.as_mut().expect("the run has groups");
        host.resize(count, sources);
        self.count = count;
        self.sources = sources;
        self.seen = clock;
        self.anticipated = None;
        if let Some(moves) = moves {
            self.clock.write(0, cast_slice(&[clock]))?;
            return self.follow(moves);
        }
        let rows = host.rows();
        self.levels.write(0, &level_words(count, rows.reaches.len(), |body| rows.step(body)))?;
        // SAFETY: the buffers are this engine's, and have room for that many.
        unsafe { host.reload(clock) }
    }

    fn saved_lists(&self) -> Result<Sections> {
        let mut sections = Sections::default();
        self.schedule.save(&mut sections);
        self.lists.save(&mut sections)?;
        self.inheritance.save(&mut sections);
        Ok(sections)
    }

    fn statistics(&self) -> Option<Statistics> {
        Some(self.schedule.statistics)
    }
}
