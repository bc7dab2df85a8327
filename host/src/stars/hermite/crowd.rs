//! A *crowded* step has so many active bodies that it is worth waiting for. It takes its forces from gravity's
//! kernels, which evaluate a pair of active bodies once.

use kernels_gpu::simt::WARP;
use kernels_gpu::stars::gravity::{
    Bodies, CHUNK, ChunkSummary, Double, DoubleSingle, ForceArgs, Frame, Precision as _, SCHEMES, Scheme,
    Single, Sums,
};
use kernels_gpu::stars::hermite::layout::{Clock, StepArgs, THREADS, plane};
use kernels_gpu::stars::hermite::schedule::step_of;
use kernels_gpu::stars::hermite::{CrowdArgs, HAND_OVER, STEPS, tally};

use super::state::Planes;
use crate::device::{Buffer, DeviceKind, Kernel, Shape};
use crate::stars::gravity::{Algorithm, Order, Settings, add_untuned, has_mutual_plan, lightest_paired};
use crate::{Device, Result};

/// With fewer active bodies or fewer pairs, a GPU gains less than the waits cost.
const LEAST_ON_A_GPU: u32 = 2048;
const LEAST_PAIRS: u32 = 1 << 28;
const LEAST_ON_THE_EMULATOR: u32 = 200;

/// The most crowded steps that go the ordinary way because one was spoiled.
const LONGEST_PAUSE: u32 = 256;

pub struct Crowds {
    device: Device,
    order: Order,
    scheme: &'static Scheme,
    line_up: &'static Kernel<CrowdArgs>,
    /// The fewest active bodies of a crowded step.
    least: u32,
    /// Zero between steps.
    sums: Buffer<f64>,
    summaries: Buffer<ChunkSummary>,
    tally: Buffer<u32>,
    /// What spoils one step, such as a tight binary or a far escaper, tends to spoil the next. So pauses double.
    pause: u32,
    pause_left: u32,
}

impl Crowds {
    /// `None` if these bodies are too few, or their sums must come in order, or their masses differ too much, or a
    /// watchdog rules out the mutual kernel. Groups that part can make the `most` bodies, and free the lightest star.
    pub fn new(
        device: &Device,
        settings: &Settings,
        frame: &Frame,
        bodies: &Planes,
        most: usize,
        lightest_star: f64,
    ) -> Result<Option<Self>> {
        let rates = settings.order.rates();
        let precision = settings.precision as usize;
        let scheme = &SCHEMES[rates][precision];
        let least = match device.info().kind {
            DeviceKind::Gpu => LEAST_ON_A_GPU.max(LEAST_PAIRS / bodies.count.max(1) as u32),
            _ => LEAST_ON_THE_EMULATOR,
        };

        let masses = || (0..bodies.count).map(|body| bodies.get(plane::MASS, body));
        let lightest = masses().fold(lightest_star, f64::min);
        let mean = masses().sum::<f64>() / bodies.count as f64;
        // Below this, any chunk of sources would look like a light body that is too close, and be searched for it.
        let resolution = [Single::RESOLUTION, DoubleSingle::RESOLUTION, Double::RESOLUTION][precision];
        let unsuspected = 4.0 * resolution * f64::from(CHUNK) * mean;
        let can_pair = lightest >= lightest_paired(scheme, frame).max(unsuspected);
        if settings.deterministic || bodies.count < least as usize || !can_pair {
            return Ok(None);
        }
        if !has_mutual_plan(device, scheme, bodies.count as u32) {
            return Ok(None);
        }

        let mut sums = device.buffer(most.next_multiple_of(WARP as usize) * scheme.summed as usize)?;
        sums.zero()?;
        // Ids need no comparing: the mutual kernel skips a body by its place, and the other never meets it.
        let summary = ChunkSummary { lowest_id: u32::MAX, highest_id: u32::MAX, lightest };
        Ok(Some(Self {
            device: device.clone(),
            order: settings.order,
            scheme,
            line_up: &STEPS[rates][precision].line_up,
            least,
            sums,
            summaries: device.upload(&vec![summary; most.div_ceil(CHUNK as usize)])?,
            tally: device.buffer(tally::LEN)?,
            pause: 0,
            pause_left: 0,
        }))
    }

    /// The time of the next crowded step and its active bodies, unless steps change before then.
    pub fn next(&self, clock: &Clock) -> Option<(f64, u32)> {
        let levels =
            || clock.populations.iter().enumerate().map(|(level, &bodies)| (step_of(level as u32), bodies));
        if self.order == Order::Two {
            return Some((clock.now + clock.finest_step(), clock.populations.iter().sum()));
        }
        // When a body is due, so are all with shorter steps.
        let mut finer = 0;
        let (step, _) = levels().rev().find(|(_, bodies)| {
            finer += bodies;
            finer >= self.least
        })?;
        let time = ((clock.now / step).floor() + 1.0) * step;
        Some((
            time,
            levels().filter(|(step, _)| (time / step).fract() == 0.0).map(|(_, bodies)| bodies).sum(),
        ))
    }

    /// Lists the `active` bodies that are due at `step.limit`, and queues their whole fields, each as one slice. If it
    /// returns `false`, or [`has_succeeded`](Self::has_succeeded) does, the step must be taken the ordinary way.
    ///
    /// # Safety
    /// `step` must point to the live buffers of the bodies that this was made for.
    pub unsafe fn add_forces(&mut self, step: StepArgs, active: u32) -> Result<bool> {
        if self.pause_left > 0 {
            self.pause_left -= 1;
            return Ok(false);
        }
        let sums = Sums { values: self.sums.span(), slot_len: self.sums.len() as u32, slots: 1 };
        let shallowest = if self.scheme.rounded_quads > 0 { Frame::SHALLOWEST } else { 0.0 };
        let components = self.order.components() as u32;
        let args = CrowdArgs { step, tally: self.tally.span(), sums, shallowest, active, components };

        let due = Bodies { ids: step.active, count: active, ..step.rounded };
        let quads = due.quads.skip(active);
        let ids = due.ids.skip(active);
        let waiting = Bodies { quads, ids, count: step.count - active, ..due };
        let forces = ForceArgs {
            sinks: due,
            sources: due,
            summaries: self.summaries.span(),
            sums,
            softening_squared: step.rounded_softening,
            mass_scale: step.frame.mass_scale,
            first_sink: 0,
            span: 0,
        };
        self.tally.zero()?;
        // SAFETY: the caller's promise. Each body gets a place of its own, and each number of a field has one writer.
        unsafe {
            self.device.launch(self.line_up, Shape::covering(step.count, THREADS), args)?;
            add_untuned(&self.device, self.scheme, Algorithm::Mutual, forces)?;
            if waiting.count > 0 {
                add_untuned(
                    &self.device,
                    self.scheme,
                    Algorithm::OneSided,
                    ForceArgs { sources: waiting, ..forces },
                )?;
            }
            self.device.launch(
                &HAND_OVER,
                Shape::covering(active, THREADS).with_rows(self.scheme.summed),
                args,
            )?;
        }
        Ok(true)
    }

    /// Waits for the fields of so many `active` bodies. The ordinary way can redo single terms in double if they fail.
    pub fn has_succeeded(&mut self, active: u32) -> Result<bool> {
        let counts = self.tally.read(tally::LEN)?;
        assert_eq!(counts[tally::DUE as usize], active, "the clock says how many bodies are due");
        let is_spoiled = counts[tally::SPOILED as usize] != 0;
        self.pause = if is_spoiled { (2 * self.pause).clamp(1, LONGEST_PAUSE) } else { 0 };
        self.pause_left = self.pause;
        Ok(!is_spoiled)
    }
}
