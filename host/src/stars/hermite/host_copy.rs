//! What a device shares with the host in a run with groups. It lies in the host's memory, where kernels write it.

use bytemuck::{cast_slice, cast_slice_mut};
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::stars::hermite::layout::{Clock, StepArgs, THREADS};
use kernels_gpu::stars::hermite::{
    CORRECT, CORRECTION_LEN, CorrectArgs, Correction, READ_ROWS, RowsArgs, WRITE_ROWS,
};

use super::rows::{Rows, row_len};
use super::search::search;
use crate::device::{Buffer, Mapped, Shape, Span, Traffic};
use crate::{Device, Result};

const CLOCK_WORDS: usize = size_of::<Clock>() / size_of::<u64>();

/// The room for one step's sightings, for each body. The host searches by itself after a step that has more.
const SIGHTINGS_A_BODY: usize = 4;

pub struct HostCopy {
    device: Device,
    rates: usize,
    /// The clock, and then the rows.
    rows: Mapped,
    sightings: Mapped,
    corrections: Mapped,
    pub reaches: Vec<Reach>,
    on_device: Buffer<f64>,
    /// The time up to which the rows have followed the bodies.
    pub followed: f64,
    /// Sightings that have not been taken.
    sighted: u32,
}

impl HostCopy {
    pub fn new(device: &Device, rates: usize, reaches: Vec<Reach>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            rates,
            rows: Mapped::new(device, CLOCK_WORDS + reaches.len() * row_len(rates), Traffic::FromDevice)?,
            sightings: Mapped::new(device, SIGHTINGS_A_BODY * reaches.len(), Traffic::FromDevice)?,
            corrections: Mapped::new(device, 0, Traffic::ToDevice)?,
            on_device: device.upload(cast_slice(&reaches))?,
            reaches,
            followed: f64::NEG_INFINITY,
            sighted: 0,
        })
    }

    /// For [`StepArgs`]: the reaches, and the room for sightings.
    pub fn spans(&self) -> (Span<f64>, Span<[u32; 2]>) {
        (self.on_device.span(), self.sightings.span(0..self.sightings.capacity()))
    }

    fn arguments(&self, step: &StepArgs) -> RowsArgs {
        let len = row_len(self.rates);
        RowsArgs {
            planes: step.planes,
            rows: self.rows.span(CLOCK_WORDS..CLOCK_WORDS + self.reaches.len() * len),
            clock: step.clock,
            clock_copy: self.rows.span(0..CLOCK_WORDS),
            since: self.followed,
            count: step.count,
            len: len as u32,
        }
    }

    /// Waits for the device, brings the rows up to date, and returns the clock. That lets steps go on.
    ///
    /// # Safety
    /// `step` must point to the live buffers of the bodies that this was made for.
    pub unsafe fn update(&mut self, step: &StepArgs) -> Result<Clock> {
        let shape = Shape::covering(step.count.max(CLOCK_WORDS as u32), THREADS);
        // SAFETY: the caller's promise. There is a row for each body, and one warp writes it.
        unsafe { self.device.launch(&WRITE_ROWS, shape, self.arguments(step)) }?;
        self.device.synchronize()?;
        // SAFETY: the device is idle.
        let clock: Clock = cast_slice(unsafe { self.rows.claim(0..CLOCK_WORDS) })[0];
        self.followed = clock.now;
        self.sighted += clock.sightings;
        Ok(clock)
    }

    /// As the last `update` or `reload` left them.
    pub fn rows(&mut self, step: &StepArgs, sources: u32) -> Rows<'_> {
        let words = CLOCK_WORDS..CLOCK_WORDS + self.reaches.len() * row_len(self.rates);
        // SAFETY: only those two launch kernels that touch the rows, and both wait for them.
        let numbers = cast_slice_mut(unsafe { self.rows.claim(words) });
        Rows {
            numbers,
            reaches: &mut self.reaches,
            count: step.count,
            sources,
            rates: self.rates,
            unit: step.rule.unit,
        }
    }

    /// Gives the device the rows, the reaches and a clock.
    ///
    /// # Safety
    /// As for [`update`](Self::update), with the new number of bodies.
    pub unsafe fn reload(&mut self, step: &StepArgs, clock: Clock) -> Result<()> {
        // SAFETY: no kernel touches the rows between calls.
        unsafe { self.rows.claim(0..CLOCK_WORDS) }.copy_from_slice(cast_slice(&[clock]));
        self.on_device.write(0, cast_slice(&self.reaches))?;
        let args = self.arguments(step);
        let shape = Shape::covering((args.count * args.len).max(CLOCK_WORDS as u32), THREADS);
        // SAFETY: the caller's promise. Each number has one writer.
        unsafe { self.device.launch(&READ_ROWS, shape, args) }?;
        self.device.synchronize()
    }

    /// Queues the corrections of a step.
    ///
    /// # Safety
    /// As for [`update`](Self::update), and the device must have been waited for since the last call.
    pub unsafe fn correct(
        &mut self,
        step: &StepArgs,
        components: u32,
        corrections: &[Correction],
    ) -> Result<()> {
        assert!(
            corrections.iter().all(|correction| correction.body < step.count.into()),
            "corrections are for bodies"
        );
        let len = corrections.len() * CORRECTION_LEN as usize;
        // SAFETY: the caller's promise.
        unsafe {
            self.corrections.reserve(len)?;
            self.corrections.claim(0..len).copy_from_slice(cast_slice(corrections));
        }
        let sets_reach = step.side_step.is_empty();
        if sets_reach {
            corrections
                .iter()
                .for_each(|correction| self.reaches[correction.body as usize] = correction.reach);
        }
        let corrections = self.corrections.span(0..len);
        let args = CorrectArgs {
            corrections,
            reaches: step.reaches,
            extra: step.extra,
            components,
            sets_reach: sets_reach.into(),
        };
        // SAFETY: the caller's promise. No body has two corrections.
        unsafe { self.device.launch(&CORRECT, Shape::covering(len as u32, THREADS), args) }
    }

    /// The sightings that `update` has counted, ascending.
    pub fn take_sightings(&mut self, step: &StepArgs, sources: u32) -> Vec<[u32; 2]> {
        let sighted = std::mem::take(&mut self.sighted) as usize;
        if sighted > self.sightings.capacity() {
            let now = self.followed;
            let rows = self.rows(step, sources);
            let is_watched = |body| {
                step.encounters.is_watched(rows.step(body) * rows.unit, f64::INFINITY, rows.reach(body))
            };
            let bodies = (0..rows.count).filter(|&body| rows.time(body) == now && is_watched(body));
            let watched: Vec<[u32; 2]> = bodies.map(|body| [body, rows.level(body)]).collect();
            return search(&rows, &step.encounters, now, &watched).sightings;
        }
        // SAFETY: no step has been queued since `update` waited for the one that wrote them.
        let mut sightings: Vec<[u32; 2]> = cast_slice(unsafe { self.sightings.claim(0..sighted) }).to_vec();
        sightings.sort_unstable();
        sightings
    }
}
