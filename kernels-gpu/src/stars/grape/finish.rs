//! From partial results to answers. One or more warps take a sink: they add the slices in a fixed order, find the
//! nearest source in `f64`, and judge whether `f32` was good enough.

use bytemuck::{Pod, Zeroable};

use super::partial::{Partial, partial_quads};
use super::records::{Answer, Quad, Scene, Sink};
use crate::simt::{
    Shared, Span, WARP, barrier, block_index, global_index, lane, shuffle, shuffle_xor, thread_index,
};
use crate::stars::gravity::{Body, Frame, Nearest, Precision, distance_squared};
use crate::unroll;
use crate::vector::{size, vector};

/// The block size of a scheme's `finish`.
pub const FINISH_THREADS: u32 = 256;

const WARPS: u32 = FINISH_THREADS / WARP;

/// Slices that a lane asks for at once, so that it waits for memory once.
const AT_ONCE: usize = 4;

/// Twice the most that double-single misjudges the square of a distance that it resolves.
const MARGIN: f64 = 1.0 / (1 << 18) as f64;

/// Arguments of a scheme's `finish`. Launch `team` threads for each sink.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FinishArgs {
    /// As for the force kernel.
    pub scene: Scene,
    /// What that wrote.
    pub partials: Span<Quad>,
    /// Receives one answer after another. No word of a finite answer has all its bits set.
    pub answers: Span<u64>,
    /// The frame of the partial results.
    pub frame: Frame,
    /// Take depth, acceleration, jerk and snap to the caller's units.
    pub scales: [f64; 4],
    /// In the caller's units.
    pub softening_squared: f64,
    /// The number of slices.
    pub slices: u32,
    /// Zero if nothing moves, so that the jerk is rightly zero.
    pub has_motion: u32,
    /// Threads that share a sink: a power of two, from a warp to a block.
    pub team: u32,
    /// Zero.
    pub padding: u32,
}

#[inline(always)]
pub(super) fn finish<P: Precision, const R: usize>(args: FinishArgs) {
    let outgoing = Shared::<u64>::declare::<FINISH_THREADS>();
    let index = (global_index() >> args.team.trailing_zeros()).min(args.scene.sink_count - 1);
    let sink = args.scene.sink::<R>(index);
    let total = join_slices::<R>(&args, index);
    let mut answer = with_nearest(&args.scene, &sink, total.closest.start);

    // Adding zero turns a negative zero into a plain one.
    let scaled = |of: [f64; 3], scale: f64| vector(|axis| of[axis] * scale + 0.0);
    answer.potential = 0.0 - total.field.depth * args.scales[0];
    answer.acceleration = scaled(total.field.acceleration, args.scales[1]);
    unroll!(for level in 0..R {
        answer.derivatives[level] = scaled(total.field.derivatives[level], args.scales[2 + level]);
    });
    if P::ROUNDED {
        judge::<P, R>(&args, &sink, &total, &mut answer);
    }

    let (words, mut word): (&[u64], _) = (bytemuck::cast_slice(core::slice::from_ref(&answer)), 0);
    unroll!(for number in 0..(Answer::<R>::WORDS as usize) {
        word |= words[number] & u64::from(lane() == number as u32).wrapping_neg();
    });
    let team_bits = args.team.trailing_zeros();
    if thread_index() & (args.team - 1) < Answer::<R>::WORDS {
        outgoing.set((thread_index() >> team_bits) * Answer::<R>::WORDS + lane(), word);
    }
    barrier();
    // A block's answers leave side by side, so that they reach the host as whole cache lines.
    let block_words = (FINISH_THREADS >> team_bits) * Answer::<R>::WORDS;
    let place = block_index()[0] * block_words + thread_index();
    if thread_index() < block_words && u64::from(place) < args.answers.len() {
        args.answers.set(place, outgoing.get(thread_index()));
    }
}

/// Every thread of a team gets the same total. The whole block must call it.
#[inline(always)]
fn join_slices<const R: usize>(args: &FinishArgs, sink: u32) -> Partial<R> {
    let of_warps = Shared::<Quad>::declare::<{ WARPS * partial_quads(2) }>();
    let sinks = args.scene.sink_count;
    let team = args.team;
    let mut total = Partial::empty();
    let warp = thread_index() / WARP;
    let warps = team / WARP;
    let mut first = lane() * warps + (warp & (warps - 1));
    while first < args.slices {
        let mut parts = [total; AT_ONCE];
        unroll!(for turn in 0..AT_ONCE {
            let slice = (first + turn as u32 * team).min(args.slices - 1);
            let planes = args.partials.skip(slice * partial_quads(R) * sinks + sink);
            parts[turn] = Partial::read(|number| planes.get(number * sinks));
        });
        unroll!(for turn in 0..AT_ONCE {
            total.join(if first + turn as u32 * team < args.slices { parts[turn] } else { Partial::empty() });
        });
        first += AT_ONCE as u32 * team;
    }
    for level in 0..WARP.ilog2() {
        total.join(total.of_lane(1 << level));
    }

    if lane() == 0 {
        total.write(|number, quad| of_warps.set(number * WARPS + warp, quad));
    }
    barrier();
    total = Partial::read(|number| of_warps.get(number * WARPS + (warp ^ (lane() & (warps - 1)))));
    unroll!(for level in 0..(WARPS.ilog2() as usize) {
        let other = total.of_lane(1 << level);
        total.join(if 1 << level < warps { other } else { Partial::empty() });
    });
    total
}

/// An answer that names the nearest of the warp's worth of sources around `start`.
#[inline(always)]
fn with_nearest<const R: usize>(scene: &Scene, sink: &Sink<R>, start: u32) -> Answer<R> {
    let index = start / WARP * WARP + lane();
    let record = scene.record::<R>(index);
    let squared = distance_squared(sink.position, record.predicted(scene.clock).position);
    let counts = (index < scene.source_count) & (record.id != sink.id) & (squared < f64::INFINITY);
    let mut nearest =
        Nearest { distance_squared: if counts { squared } else { f64::INFINITY }, address: lane().into() };
    for level in 0..WARP.ilog2() {
        let distance_squared = shuffle_xor(nearest.distance_squared, 1 << level);
        let address = shuffle_xor(nearest.address as u32, 1 << level).into();
        nearest = nearest.or(Nearest { distance_squared, address });
    }
    Answer {
        distance_squared: nearest.distance_squared,
        nearest_address: shuffle(record.address, nearest.address as u32),
        nearest_id: shuffle(record.id, nearest.address as u32),
        ..Answer::zeroed()
    }
}

/// Doubts a field whose terms overflowed, may have underflowed, or include a pair that is too close to resolve;
/// and a nearest source that another run of sources rivals within rounding.
#[inline(always)]
fn judge<P: Precision, const R: usize>(
    args: &FinishArgs,
    sink: &Sink<R>,
    total: &Partial<R>,
    answer: &mut Answer<R>,
) {
    let field = &total.field;
    let scale = args.frame.length_scale;
    let softened_squared = (answer.distance_squared + args.softening_squared) * scale * scale;
    let blur = Body { position: args.frame.place(sink.position), ..sink.body() }.blur::<P>();
    let mut trusted = answer.is_finite() & (softened_squared >= blur * blur);
    trusted &= (field.depth >= Frame::SHALLOWEST) & (size(field.acceleration) >= Frame::FAINTEST);
    unroll!(for level in 0..R {
        trusted &= (args.has_motion == 0) | (size(field.derivatives[level]) >= Frame::FAINTEST);
    });
    let rival = f64::from(total.closest.runner_up).min(0.0);
    let unrivalled = rival * rival * softened_squared < 1.0 - MARGIN;
    answer.field_in_doubt = u32::from(!trusted);
    answer.nearest_in_doubt = u32::from(!unrivalled);
}
