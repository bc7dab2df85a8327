//! One card's share of the sources, and the launches of a call.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use kernels_gpu::real::Constant;
use kernels_gpu::simt::WARP;
use kernels_gpu::stars::grape::{
    Answer, EXACT, FINISH_THREADS, FinishArgs, ForceArgs, LIST, LIST_SINKS, ListArgs, Quad, ROUNDED, Record,
    STAGE, STAGE_RECORDS, Scene, Scheme, Sink, StageArgs, partial_quads,
};
use kernels_gpu::stars::gravity::{Frame, SCHEMES};

use super::call::Call;
use super::plan::{Plan, finishing_team};
use super::staging::StagingBuffer;
use super::store::Store;
use super::waiter::Waiter;
use crate::Result;
use crate::device::{Buffer, Cost, Device, Mapped, Shape, Traffic, pieces};
use crate::stars::gravity::{Precision, pair_cost};

/// The most records in one launch, so that a first load locks little host memory.
const BATCH: usize = 1 << 14;

/// So many records take longer to cross the bus than a launch of their own.
const WORTH_A_LAUNCH: usize = 768;

const LIST_THREADS: u32 = 128;

/// A distance in `f64`, for each pair.
const LIST_COST: Cost = Cost { other: 32, fp64: 16 };

pub struct Card<const R: usize> {
    device: Device,
    /// This is card `number` of `cards`.
    number: u32,
    cards: u32,
    records: Buffer<Quad>,
    sinks: Buffer<Quad>,
    partials: Buffer<Quad>,
    staging: StagingBuffer,
    waiter: Waiter,
    /// The last input would have fitted a waiting kernel, so the next is likely to.
    is_small: bool,
    outbox: Mapped,
    /// A kernel may still be writing to the outbox.
    is_busy: bool,
    /// All answers come from `f32` sums, whose kernel doubts any that is not finite.
    is_rounded: bool,
    /// The answers to the last call. Empty until they have been received.
    answers: Vec<Answer<R>>,
}

impl<const R: usize> Card<R> {
    pub fn new(device: &Device, number: u32, cards: u32) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            number,
            cards,
            records: device.buffer(0)?,
            sinks: device.buffer(0)?,
            partials: device.buffer(0)?,
            staging: StagingBuffer::new(device)?,
            waiter: Waiter::new(device)?,
            is_small: false,
            outbox: Mapped::new(device, 0, Traffic::FromDevice)?,
            is_busy: false,
            is_rounded: false,
            answers: Vec::new(),
        })
    }

    /// Sends the store's pending records, but for a few that can travel with the sinks.
    pub fn send(&mut self, store: &Store<R>) -> Result<()> {
        let needed = self.share_of(store.len() as u32);
        if needed > self.stride() {
            // Whole warps a plane keep the loads aligned.
            let stride = needed.max(self.stride() / 2 * 3).next_multiple_of(WARP);
            self.records.reserve((stride * Record::<R>::QUADS) as usize)?;
            store.committed().chunks(BATCH).try_for_each(|batch| self.stage(batch, &[]))?;
        }
        early_and_late(store.pending()).0.chunks(BATCH).try_for_each(|batch| self.stage(batch, &[]))
    }

    /// Queues the call, after [`send`](Self::send).
    pub fn start(&mut self, store: &Store<R>, call: &Call<R>) -> Result<()> {
        self.answers.clear();
        self.stage(early_and_late(store.pending()).1, &call.sinks)?;

        // Without softening every sink of order 2 meets itself at no distance, and only double can tell.
        let softening = call.softening_squared.sqrt() * call.frame.length_scale;
        self.is_rounded = R < ROUNDED.len() && softening < Frame::HORIZON && (R > 0 || softening > 0.0);
        let precision = if self.is_rounded { Precision::DoubleSingle } else { Precision::Double };
        self.evaluate(precision, call, call.sinks.len())
    }

    /// Waits for the answers, and has the doubtful ones computed again in double. All are finite.
    pub fn finish(&mut self, call: &Call<R>, with_nearest: bool) -> Result<&[Answer<R>]> {
        if self.answers.is_empty() {
            let spare = std::mem::take(&mut self.answers);
            self.answers = self.receive(call, call.sinks.len(), spare)?;
        }
        let is_doubtful =
            |answer: &Answer<R>| answer.field_in_doubt != 0 || with_nearest && answer.nearest_in_doubt != 0;
        let doubtful: Vec<usize> =
            (0..call.sinks.len()).filter(|&sink| is_doubtful(&self.answers[sink])).collect();
        if !doubtful.is_empty() {
            self.stage(&[], &doubtful.iter().map(|&sink| call.sinks[sink]).collect::<Vec<_>>())?;
            self.evaluate(Precision::Double, call, doubtful.len())?;
            for (&sink, exact) in doubtful.iter().zip(self.receive(call, doubtful.len(), Vec::new())?) {
                self.answers[sink] = exact;
            }
        }
        if !self.is_rounded || !doubtful.is_empty() {
            self.is_rounded = false;
            call.check_answers(&self.answers)?;
        }
        Ok(&self.answers)
    }

    /// How many of the first `count` addresses are this card's.
    fn share_of(&self, count: u32) -> u32 {
        count.saturating_sub(self.number).div_ceil(self.cards)
    }

    fn stride(&self) -> u32 {
        self.records.len() as u32 / Record::<R>::QUADS
    }

    /// `None` if this card has nothing to do.
    fn scene(&self, call: &Call<R>, sinks: usize) -> Option<Scene> {
        let source_count = self.share_of(call.sources);
        (source_count > 0 && sinks > 0).then(|| Scene {
            records: self.records.span(),
            sinks: self.sinks.span().cast(),
            clock: call.clock,
            stride: self.stride(),
            source_count,
            sink_count: sinks as u32,
            padding: 0,
        })
    }

    /// Cuts `scene` into launches that a watchdog allows, each with the numbers of its sinks.
    fn strips(&self, scene: Scene, pair: Cost) -> impl Iterator<Item = (Range<u32>, Scene)> + use<R> {
        let len = self.device.sinks_a_launch(pair, scene.sink_count, scene.source_count);
        pieces(0..scene.sink_count, len).map(move |strip| {
            let sinks = scene.sinks.skip(strip.start * Sink::<R>::WORDS);
            (strip.clone(), Scene { sinks, sink_count: strip.len() as u32, ..scene })
        })
    }

    /// Sends those of `records` that are this card's, and replaces its sinks.
    fn stage(&mut self, records: &[Record<R>], sinks: &[Sink<R>]) -> Result<()> {
        let (record_words, sink_words): (&[u64], &[u64]) = (cast_slice(records), cast_slice(sinks));
        self.sinks.reserve(sink_words.len().div_ceil(2).next_power_of_two())?;
        self.is_small = Waiter::takes(record_words.len() + sink_words.len());
        let destination = self.destination();
        // SAFETY: as for the launch below.
        if unsafe { self.waiter.post(destination, record_words, sink_words) }? {
            return Ok(());
        }
        let staging = self.staging.post(record_words, sink_words)?;
        let args = StageArgs { staging, sinks_start: record_words.len() as u32 / 2, ..destination };
        // SAFETY: the addresses are distinct, `send` made room for all of the store's, and the sinks fit.
        unsafe {
            self.device.launch(
                &STAGE,
                Shape::covering(staging.len() as u32, STAGE_RECORDS * args.record_quads),
                args,
            )
        }
    }

    /// The arguments of a stage without its input.
    fn destination(&self) -> StageArgs {
        StageArgs {
            records: self.records.span(),
            sinks: self.sinks.span(),
            stride: self.stride(),
            record_quads: Record::<R>::QUADS,
            card: self.number,
            cards: self.cards,
            ..Zeroable::zeroed()
        }
    }

    /// Queues the sums at the sinks that have just been staged.
    fn evaluate(&mut self, precision: Precision, call: &Call<R>, sinks: usize) -> Result<()> {
        let Some(scene) = self.scene(call, sinks) else { return Ok(()) };
        let (scheme, frame) = match precision {
            Precision::Double => (&EXACT[R], Frame::IDENTITY),
            _ => (&ROUNDED[R], call.frame),
        };
        let mut strips = self.strips(scene, pair_cost(&SCHEMES[R][precision as usize]));
        strips.try_for_each(|(strip, scene)| self.evaluate_strip(scheme, frame, call, scene, strip, sinks))
    }

    /// `scene` has the sinks in `strip`, of so many `sinks` in all.
    fn evaluate_strip(
        &mut self,
        scheme: &Scheme,
        frame: Frame,
        call: &Call<R>,
        scene: Scene,
        strip: Range<u32>,
        sinks: usize,
    ) -> Result<()> {
        let processors = self.device.info().processors;
        let plan = Plan::quickest(scheme, scene.sink_count, scene.source_count, processors);
        let quads = (plan.slices * partial_quads(R)) as usize * strip.len();
        self.partials.reserve(quads.next_power_of_two())?;
        let partials = self.partials.first(quads);
        let length_scale = frame.length_scale;
        let softening_squared = Constant::new(call.softening_squared * length_scale * length_scale);
        let args =
            ForceArgs { scene, partials, frame, softening_squared, seats: plan.seats, span: plan.span };
        // SAFETY: every source of the scene has been staged, and each block has partial results of its own.
        unsafe { self.device.launch(&plan.variant.kernel, plan.shape(), args) }?;

        let words = Answer::<R>::WORDS as usize;
        if strip.start == 0 {
            if std::mem::replace(&mut self.is_busy, true) {
                self.device.synchronize()?;
            }
            // SAFETY: no earlier evaluation is still writing.
            unsafe { self.outbox.expect(sinks * words) }?;
        }
        let depth = length_scale / frame.mass_scale;
        let rate = |level| depth * length_scale / frame.time_unit.powi(level);
        let args = FinishArgs {
            scene,
            partials,
            answers: self.outbox.span(strip.start as usize * words..strip.end as usize * words),
            frame,
            scales: [depth, rate(0), rate(1), rate(2)],
            softening_squared: call.softening_squared,
            slices: plan.slices,
            has_motion: call.has_motion.into(),
            team: finishing_team(scene.sink_count, processors),
            padding: 0,
        };
        // SAFETY: the force kernel writes all partial results, and each team has an answer of its own.
        unsafe {
            self.device.launch(
                &scheme.finish,
                Shape::covering(scene.sink_count * args.team, FINISH_THREADS),
                args,
            )
        }
    }

    /// The answers of the last evaluation, in the memory of the empty vector `answers`.
    fn receive(
        &mut self,
        call: &Call<R>,
        sinks: usize,
        mut answers: Vec<Answer<R>>,
    ) -> Result<Vec<Answer<R>>> {
        answers.resize(sinks, Answer::empty());
        if self.scene(call, sinks).is_some() {
            if self.is_small {
                // SAFETY: the answers come after all earlier work, and nothing is staged before they have come.
                unsafe { self.waiter.queue(self.destination()) }?;
            }
            self.outbox.receive(cast_slice_mut(&mut answers))?;
            self.is_busy = false;
            // SAFETY: the answers come after all earlier work.
            unsafe { self.staging.clear() };
        }
        Ok(answers)
    }
}

/// The records that are sent ahead, while the host prepares the sinks, and those that go with the sinks.
fn early_and_late<T>(records: &[T]) -> (&[T], &[T]) {
    records.split_at(if records.len() >= WORTH_A_LAUNCH { records.len() } else { 0 })
}

impl Card<1> {
    /// Each sink's number with each neighbour's id, in any order. `None` if there are more than `room`.
    pub fn neighbours(&mut self, call: &Call<1>, room: usize) -> Result<Option<Vec<[u32; 2]>>> {
        // A second try in double may have displaced the sinks.
        self.stage(&[], &call.sinks)?;
        let Some(scene) = self.scene(call, call.sinks.len()) else { return Ok(Some(Vec::new())) };
        let mut found = Vec::new();
        for (strip, scene) in self.strips(scene, LIST_COST) {
            let Some(pairs) = self.list(scene, room - found.len())? else { return Ok(None) };
            found.extend(pairs.into_iter().map(|[sink, id]| [strip.start + sink, id]));
        }
        Ok(Some(found))
    }

    fn list(&self, scene: Scene, room: usize) -> Result<Option<Vec<[u32; 2]>>> {
        let shape = Shape::covering(scene.source_count, LIST_THREADS)
            .with_rows(scene.sink_count.div_ceil(LIST_SINKS));
        let mut pairs = self.device.buffer(room.min(32 * scene.sink_count as usize))?;
        loop {
            let count = self.device.upload(&[0_u64])?;
            // SAFETY: a thread writes only the pairs whose places it drew from the counter, while there is room.
            unsafe {
                self.device.launch(
                    &LIST,
                    shape,
                    ListArgs { scene, pairs: pairs.span(), pair_count: count.span() },
                )
            }?;
            let total = count.read(1)?[0] as usize;
            if total > room {
                return Ok(None);
            }
            if !pairs.reserve(total)? {
                return pairs.read(total).map(Some);
            }
        }
    }
}
