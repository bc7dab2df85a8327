//! What a device shares with the host in a run with groups. It lies in the host's memory, where kernels write it.

use bytemuck::{cast_slice, cast_slice_mut};
use kernels_gpu::stars::hermite::encounters::{Encounters, Reach};
use kernels_gpu::stars::hermite::layout::{Clock, THREADS};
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

/// An engine's bodies on its device. The buffers must outlive the copy's use.
#[derive(Clone, Copy)]
pub struct Original {
    pub numbers: Span<f64>,
    /// How far apart the bodies lie. `None` if each of their numbers has a plane.
    pub row_stride: Option<u32>,
    pub clock: Span<u64>,
    /// Where corrections go.
    pub extra: Span<f64>,
    pub rates: usize,
    /// The longest step.
    pub unit: f64,
    pub count: u32,
    pub sources: u32,
}

pub struct HostCopy {
    device: Device,
    original: Original,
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
    /// `None` in a run without groups, which has no reaches.
    pub fn new(device: &Device, original: Original, reaches: Vec<Reach>) -> Result<Option<Self>> {
        if reaches.is_empty() {
            return Ok(None);
        }
        let words = CLOCK_WORDS + reaches.len() * row_len(original.rates);
        Ok(Some(Self {
            device: device.clone(),
            original,
            rows: Mapped::new(device, words, Traffic::FromDevice)?,
            sightings: Mapped::new(device, SIGHTINGS_A_BODY * reaches.len(), Traffic::FromDevice)?,
            corrections: Mapped::new(device, 0, Traffic::ToDevice)?,
            on_device: device.upload(cast_slice(&reaches))?,
            reaches,
            followed: f64::NEG_INFINITY,
            sighted: 0,
        }))
    }

    /// For the kernels of a step: the reaches, and the room for sightings.
    pub fn spans(&self) -> (Span<f64>, Span<[u32; 2]>) {
        (self.on_device.span(), self.sightings.span(0..self.sightings.capacity()))
    }

    pub fn arguments(&self) -> RowsArgs {
        let Original { numbers, row_stride, clock, rates, count, .. } = self.original;
        let len = row_len(rates);
        RowsArgs {
            planes: numbers,
            rows: self.rows.span(CLOCK_WORDS..CLOCK_WORDS + self.reaches.len() * len),
            clock,
            clock_copy: self.rows.span(0..CLOCK_WORDS),
            since: self.followed,
            count,
            len: len as u32,
            strides: row_stride.map_or([count, 1], |stride| [1, stride]),
        }
    }

    /// Waits for the device, brings the rows up to date, and returns the clock. That lets steps go on.
    ///
    /// # Safety
    /// The original's buffers must be alive.
    pub unsafe fn update(&mut self) -> Result<Clock> {
        let shape = Shape::covering(self.original.count.max(CLOCK_WORDS as u32), THREADS);
        // SAFETY: the caller's promise. There is a row for each body, and one warp writes it.
        unsafe { self.device.launch(&WRITE_ROWS, shape, self.arguments()) }?;
        self.receive()
    }

    /// Waits for a launch that does what [`update`](Self::update) would, and returns the clock.
    pub fn receive(&mut self) -> Result<Clock> {
        self.device.synchronize()?;
        // SAFETY: the device is idle.
        let clock: Clock = cast_slice(unsafe { self.rows.claim(0..CLOCK_WORDS) })[0];
        self.followed = clock.now;
        self.sighted += clock.sightings;
        Ok(clock)
    }

    /// As the last `update` or `reload` left them.
    pub fn rows(&mut self) -> Rows<'_> {
        let Original { rates, unit, count, sources, .. } = self.original;
        let words = CLOCK_WORDS..CLOCK_WORDS + self.reaches.len() * row_len(rates);
        // SAFETY: every launch that touches the rows has been waited for.
        let numbers = cast_slice_mut(unsafe { self.rows.claim(words) });
        Rows { numbers, reaches: &mut self.reaches, count, sources, rates, unit }
    }

    /// Takes note that the rows now hold so many bodies.
    pub fn resize(&mut self, count: u32, sources: u32) {
        assert!(
            sources <= count && count as usize <= self.reaches.len(),
            "there is room for a body for each star"
        );
        self.original.count = count;
        self.original.sources = sources;
    }

    /// Gives the device the rows, the reaches and a clock.
    ///
    /// # Safety
    /// The original's buffers must be alive, and have room for a body for each reach.
    pub unsafe fn reload(&mut self, clock: Clock) -> Result<()> {
        // SAFETY: no kernel touches the rows between calls.
        unsafe { self.rows.claim(0..CLOCK_WORDS) }.copy_from_slice(cast_slice(&[clock]));
        self.on_device.write(0, cast_slice(&self.reaches))?;
        let args = self.arguments();
        let shape = Shape::covering((args.count * args.len).max(CLOCK_WORDS as u32), THREADS);
        // SAFETY: the caller's promise. Each number has one writer.
        unsafe { self.device.launch(&READ_ROWS, shape, args) }?;
        self.device.synchronize()
    }

    /// Gives the device one body's reach.
    pub fn reload_reach(&mut self, body: u32) -> Result<()> {
        self.on_device.write(2 * body as usize, cast_slice(&[self.reaches[body as usize]]))
    }

    /// Queues the corrections of a step. Those of a side step leave the reaches as they are.
    ///
    /// # Safety
    /// The original's buffers must be alive, and the device must have been waited for since the last call.
    pub unsafe fn correct(&mut self, corrections: &[Correction], is_side_step: bool) -> Result<()> {
        let Original { extra, rates, count, .. } = self.original;
        assert!(
            corrections.iter().all(|correction| correction.body < count.into()),
            "corrections are for bodies"
        );
        let len = corrections.len() * CORRECTION_LEN as usize;
        // SAFETY: the caller's promise.
        unsafe {
            self.corrections.reserve(len)?;
            self.corrections.claim(0..len).copy_from_slice(cast_slice(corrections));
        }
        if !is_side_step {
            corrections
                .iter()
                .for_each(|correction| self.reaches[correction.body as usize] = correction.reach);
        }
        let args = CorrectArgs {
            corrections: self.corrections.span(0..len),
            reaches: self.on_device.span(),
            extra,
            components: 4 + 3 * rates as u32,
            sets_reach: (!is_side_step).into(),
        };
        // SAFETY: the caller's promise. No body has two corrections.
        unsafe { self.device.launch(&CORRECT, Shape::covering(len as u32, THREADS), args) }
    }

    /// The sightings that have been received, ascending and each once.
    pub fn take_sightings(&mut self, encounters: &Encounters) -> Vec<[u32; 2]> {
        let sighted = std::mem::take(&mut self.sighted) as usize;
        if sighted > self.sightings.capacity() {
            let now = self.followed;
            let rows = self.rows();
            let is_watched =
                |body| encounters.is_watched(rows.step(body) * rows.unit, f64::INFINITY, rows.reach(body));
            let bodies = (0..rows.count).filter(|&body| rows.time(body) == now && is_watched(body));
            let watched: Vec<[u32; 2]> = bodies.map(|body| [body, rows.level(body)]).collect();
            return search(&rows, encounters, now, &watched).sightings;
        }
        // SAFETY: no step has been queued since the one that wrote them was waited for.
        let mut sightings: Vec<[u32; 2]> = cast_slice(unsafe { self.sightings.claim(0..sighted) }).to_vec();
        sightings.sort_unstable();
        sightings.dedup();
        sightings
    }
}
