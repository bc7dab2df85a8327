//! The launches of one force evaluation, and reading its results.

use kernels_gpu::real::Constant;
use kernels_gpu::simt::WARP;
use kernels_gpu::stars::gravity::{CHUNK, COLLECT, CollectArgs, ForceArgs, Frame, Scheme, Sums};

use super::launch::add_forces;
use super::plan::{Job, Plan};
use super::redo::redo;
use super::scene::Scene;
use super::set::ITEM_THREADS;
use super::strips::in_strips;
use super::tuning::Tuning;
use super::{Fields, cpu};
use crate::Result;
use crate::device::{Buffer, Device, DeviceKind, Shape};
use crate::parallel::Reduction;

/// The products of masses that the mutual kernels take may underflow if one is lighter than this.
pub fn lightest_paired(scheme: &Scheme, frame: &Frame) -> f64 {
    const IN_DOUBLE: f64 = 1e-40;
    if scheme.rounded_quads > 0 { Frame::LIGHTEST_PAIRED / frame.mass_scale } else { IN_DOUBLE }
}

pub struct Forces {
    sums: Buffer<f64>,
    /// A finished evaluation leaves the sums at zero for the next.
    sums_are_zero: bool,
    pub results: Buffer<f64>,
    redo_scratch: Buffer<f64>,
}

/// How many copies of each sink's sums there are, and in deterministic mode the chunks that go to each.
fn slots_and_span(scene: &Scene) -> (u32, Option<u32>) {
    let sinks = scene.sinks().count;
    let chunks = scene.sources.massive.div_ceil(CHUNK).max(1);
    let deterministic = scene.settings.deterministic;
    if scene.device.info().kind == DeviceKind::Cpu {
        (1, deterministic.then_some(chunks))
    } else if deterministic {
        // Enough slices of the sources to fill a large card, whichever card this is.
        let slots = ((1 << 18) / sinks).clamp(1, 128).min(chunks).next_power_of_two();
        (slots, Some(chunks.div_ceil(slots)))
    } else {
        // With few sinks, all blocks would queue to add to the same few addresses.
        ((2048 / sinks).clamp(1, 8).next_power_of_two(), None)
    }
}

impl Forces {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            sums: device.buffer(0)?,
            sums_are_zero: true,
            results: device.buffer(0)?,
            redo_scratch: device.buffer(0)?,
        })
    }

    /// Queues the whole evaluation. It waits for nothing.
    pub fn start(&mut self, scene: &mut Scene, tuning: &mut Tuning) -> Result<()> {
        let fitted = scene.prepare()?;
        let rounded = scene.scheme.rounded_quads > 0;
        let frame = if rounded { fitted } else { Frame::IDENTITY };
        let sinks = scene.sinks().count;
        let massive = scene.sources.massive;
        tuning.start_evaluation();
        if sinks == 0 {
            return Ok(());
        }

        let (slots, fixed_span) = slots_and_span(scene);
        self.results.reserve((sinks * scene.scheme.summed) as usize)?;
        let slot_len = sinks.next_multiple_of(WARP) * scene.scheme.summed;
        let was_zero = std::mem::take(&mut self.sums_are_zero);
        if self.sums.reserve((slots * slot_len) as usize)? || !was_zero {
            self.sums.zero()?;
        }
        let sums = Sums { values: self.sums.first((slots * slot_len) as usize), slot_len, slots };

        let can_pair =
            scene.sinks_are_sources() && scene.sources.lightest >= lightest_paired(scene.scheme, &frame);
        let paired = if can_pair { massive } else { 0 };
        let share = scene.ranks.share();
        let among_sources =
            Job { first_sink: 0, sinks: paired, sources: massive, mutual: true, fixed_span, share };
        let others = Job { first_sink: paired, sinks: sinks - paired, mutual: false, ..among_sources };
        for job in [among_sources, others].iter().filter(|job| job.sinks > 0 && job.sources > 0) {
            tuning.run(scene, job, |plan| {
                in_strips(scene, job, plan, |own| {
                    let strip = Job { first_sink: own.start, sinks: own.len() as u32, ..*job };
                    self.accumulate(scene, &frame, sums, &strip, plan)
                })
            })?;
        }

        if !scene.ranks.is_alone() {
            let mut totals = self.sums.read((slots * slot_len) as usize)?;
            // The shares fit together only if all ranks cut them by the same plans.
            scene.ranks.reduce(&mut totals, Reduction::Sum, (scene.loaded_at, tuning.plans()))?;
            if !scene.ranks.leads() {
                return Ok(());
            }
            self.sums.write(0, &totals)?;
        }
        self.collect(scene, &frame, sums)?;
        self.sums_are_zero = true;
        if rounded { redo(scene, &mut self.results, &mut self.redo_scratch) } else { Ok(()) }
    }

    fn accumulate(&mut self, scene: &Scene, frame: &Frame, sums: Sums, job: &Job, plan: &Plan) -> Result<()> {
        let softening_squared = (scene.settings.softening * frame.length_scale).powi(2);
        if job.sinks == 0 {
            return Ok(());
        }
        let plan = match *plan {
            Plan::Kernel(plan) => plan,
            Plan::Loop { algorithm, tile } => {
                cpu::add_forces(
                    scene,
                    job,
                    algorithm,
                    tile as usize,
                    softening_squared,
                    self.sums.on_host_mut(),
                );
                return Ok(());
            }
        };
        let args = ForceArgs {
            sinks: scene.sinks().working(),
            sources: scene.sources.set.working(),
            summaries: scene.sources.summaries.span(),
            sums,
            softening_squared: Constant::new(softening_squared),
            mass_scale: frame.mass_scale,
            first_sink: 0,
            span: 0,
        };
        // SAFETY: both sets are prepared and not empty, and the sums cover every sink.
        unsafe { add_forces(&scene.device, scene.scheme, job, &plan, args) }
    }

    fn collect(&self, scene: &Scene, frame: &Frame, sums: Sums) -> Result<()> {
        // Without sources every sum is rightly zero, and without motion the crackle is.
        let may_underflow = scene.scheme.rounded_quads > 0 && scene.sources.massive > 0;
        let depth_scale = scene.settings.g * frame.length_scale / frame.mass_scale;
        let args = CollectArgs {
            sums,
            results: self.results.span(),
            potential_scale: -depth_scale,
            acceleration_scale: depth_scale * frame.length_scale,
            rate_scale: frame.time_unit.recip(),
            shallowest: if may_underflow { Frame::SHALLOWEST } else { 0.0 },
            faintest: if may_underflow && scene.bounds.has_motion() { Frame::FAINTEST } else { 0.0 },
            sinks: scene.sinks().count,
            components: scene.settings.order.components() as u32,
        };
        let shape = Shape::covering(args.sinks, ITEM_THREADS).with_rows(scene.scheme.summed);
        // SAFETY: each thread has one component of one sink to itself, and `start` reserved them all.
        unsafe { scene.device.launch(&COLLECT, shape, args) }
    }

    /// Waits for the evaluation of `scene` that was started last. The fields may not be finite.
    pub fn read(&self, scene: &Scene) -> Result<Fields> {
        let sinks = scene.sinks().count as usize;
        let order = scene.settings.order;
        let planes = self.results.read(sinks * order.components())?;
        let mut fields = Fields { potential: scene.in_rows(|place| planes[place]), ..Fields::default() };
        for (level, vectors) in fields.vectors_mut().into_iter().enumerate().take(order.rates() + 1) {
            *vectors =
                scene.in_rows(|place| [1, 2, 3].map(|axis| planes[(3 * level + axis) * sinks + place]));
        }
        Ok(fields)
    }
}
