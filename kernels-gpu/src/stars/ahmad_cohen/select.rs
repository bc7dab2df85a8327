//! Between two block steps: stores the bodies of the one, and lists those of the other.

use bytemuck::{Pod, Zeroable};

use super::layout::{Active, Batch, Row, StepArgs};
use crate::simt::{self, Span};
use crate::stars::hermite::layout::word;
use crate::stars::hermite::rows::copy_clock;
use crate::stars::hermite::select::finest_step;
use crate::unroll;

/// Bodies for a thread of [`SELECT`](super::SELECT).
pub const LEVELS_A_THREAD: u32 = 4;

/// Threads of [`CLOSE`](super::CLOSE) that share a body.
pub const CLOSE_THREADS: u32 = Row::LEN;

/// The arguments of [`OPEN`](super::OPEN).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct OpenArgs {
    /// Of the first block step.
    pub step: StepArgs,
    /// The limit and the interval of the steps that follow.
    pub batch: Batch,
    /// Zero, or the number of bodies if all are listed already. Their step then ends at the limit.
    pub listed: u64,
}

/// One thread.
#[inline(always)]
pub fn open(OpenArgs { step, batch, listed }: OpenArgs) {
    step.batch.set(0, batch);
    step.active.count.set(0, listed as u32);
    step.previous.count.set(0, 0);
    step.clock.cast::<f64>().set(word::NEXT, batch.limit);
}

/// A thread for each quad of levels, in whole warps.
#[inline(always)]
pub fn select(args: StepArgs) {
    let words = args.clock.cast::<u32>();
    store_and_list(&args, (words.get(word::FAULT) | words.get(word::SIGHTINGS)) != 0, Span::zeroed());
}

/// As `select`, for a host that follows each step. That takes the sightings before the next, so they hold nothing up.
#[inline(always)]
pub fn select_for_host(CloseArgs { step, rows_copy, clock_copy }: CloseArgs) {
    copy_clock(step.clock, clock_copy);
    store_and_list(&step, false, rows_copy);
}

#[inline(always)]
fn store_and_list(args: &StepArgs, is_held: bool, rows_copy: Span<f64>) {
    let words = args.clock.cast::<u32>();
    let times = args.clock.cast::<f64>();
    let index = simt::global_index();
    let levels = if u64::from(index) < args.levels.len() { args.levels.get(index) } else { [0; 4] };
    let limit = args.batch.get(0).limit;
    let stored = args.previous.count.get(0);
    let next = times.get(word::NOW) + finest_step(words);
    if index == 0 {
        times.set(word::NEXT, next);
    }
    if (next <= limit) & !is_held {
        list_due(args.active, levels, coarsest_level_dividing(next));
    }
    store(args, args.previous.bodies.first(stored), rows_copy);
}

/// A body is due at each time that its step divides.
#[inline(always)]
fn coarsest_level_dividing(time: f64) -> u32 {
    let bits = time.to_bits();
    let lowest_bit = (bits >> 52) as u32 + (bits | 1 << 52).trailing_zeros();
    (1023 + 52_u32).saturating_sub(lowest_bit)
}

/// The whole warp must call it.
#[inline(always)]
fn list_due(active: Active, level_words: [u32; 4], coarsest: u32) {
    let mut lanes = [0; 4];
    let mut before = [0; 4];
    let mut due = 0;
    unroll!(for part in 0..4 {
        lanes[part] = simt::ballot(level_words[part] > coarsest);
        before[part] = due;
        due += lanes[part].count_ones();
    });
    if due == 0 {
        return;
    }
    let lane = simt::lane();
    let first = simt::shuffle(if lane == 0 { active.count.fetch_add(0, due) } else { 0 }, 0);
    unroll!(for part in 0..4 {
        if level_words[part] > coarsest {
            let place = first + before[part] + (lanes[part] & ((1 << lane) - 1)).count_ones();
            active.bodies.set(place, LEVELS_A_THREAD * simt::global_index() + part as u32);
        }
    });
}

/// Stores the stepped `bodies`, and unless `copy` is empty their numbers there too. Any number of blocks.
#[inline(always)]
fn store(args: &StepArgs, bodies: Span<u32>, copy: Span<f64>) {
    let number = simt::global_index() % CLOSE_THREADS;
    let mut place = simt::global_index() / CLOSE_THREADS;
    while u64::from(place) < bodies.len() {
        let body = bodies.get(place);
        let value = args.stepped.pairs(place).cast::<f64>().get(number);
        args.rows.pairs(body).cast::<f64>().set(number, value);
        if !copy.is_empty() & (number < Row::LEN - 1) {
            copy.skip_rows(body, Row::LEN - 1).set(number, value);
        }
        place += simt::grid_size()[0] * simt::block_size() / CLOSE_THREADS;
    }
}

/// The arguments of [`CLOSE`](super::CLOSE) and [`SELECT_FOR_HOST`](super::SELECT_FOR_HOST).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CloseArgs {
    /// `CLOSE` takes the last block step, and `SELECT_FOR_HOST` the next.
    pub step: StepArgs,
    /// Empty, or the host's rows, which lack only the last step.
    pub rows_copy: Span<f64>,
    /// Empty, or the host's clock.
    pub clock_copy: Span<u64>,
}

/// Any number of blocks.
#[inline(always)]
pub fn close(CloseArgs { step, rows_copy, clock_copy }: CloseArgs) {
    copy_clock(step.clock, clock_copy);
    store(&step, step.active.bodies.first(step.active.count.get(0)), rows_copy);
}
