//! From accumulators to results, and the second try in `f64` for sinks that `f32` could not serve.
//!
//! Results are planes: component `c` of sink `i` is at `c * sinks + i`, numbered as in [`Field`].

use bytemuck::{Pod, Zeroable};

use super::layout::{Bodies, Sums};
use super::term::{Double, Field, Pair, Single};
use super::tile::only_if;
use crate::simt::{
    Shared, Span, WARP, ballot, barrier, block_index, global_index, grid_size, lane, shuffle_xor,
    thread_index,
};
use crate::unroll;
use crate::vector::size;

/// Arguments of [`COLLECT`](super::COLLECT). Launch a thread a sink, and a block row for each number
/// that is summed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CollectArgs {
    /// Read, and left at zero.
    pub sums: Sums,
    /// Receives the fields in the caller's units.
    pub results: Span<f64>,
    /// Takes a depth to a potential.
    pub potential_scale: f64,
    /// Takes an acceleration to the caller's units.
    pub acceleration_scale: f64,
    /// The further factor for each derivative.
    pub rate_scale: f64,
    /// A depth below this is not trusted.
    pub shallowest: f64,
    /// The number of sinks.
    pub sinks: u32,
    /// Numbers in a field.
    pub components: u32,
    /// A gross sum below this is not trusted.
    pub faintest: f64,
}

#[inline(always)]
pub(super) fn collect(args: CollectArgs) {
    let sink = global_index();
    let component = block_index()[1];
    let sums = args.sums;
    if sink >= args.sinks {
        return;
    }
    let copies = sums.values.skip(Sums::place(grid_size()[1], sink, component));
    let mut total = 0.0;
    for slot in 0..sums.slots {
        total += copies.get(slot * sums.slot_len);
    }
    for slot in 0..sums.slots {
        copies.set(slot * sums.slot_len, 0.0);
    }
    if component == 0 {
        total = if total < args.shallowest { f64::NAN } else { total * args.potential_scale };
    } else {
        let is_gross = component >= args.components;
        total = if is_gross && total < args.faintest { f64::NAN } else { total * args.acceleration_scale };
        for _ in 0..if is_gross { component - args.components + 2 } else { (component - 1) / 3 } {
            total *= args.rate_scale;
        }
    }
    // Adding zero turns a negative zero into a plain one.
    args.results.set(component * args.sinks + sink, total + 0.0);
}

/// The block size of a scheme's `redo`.
pub const REDO_THREADS: u32 = 256;

const REDO_WARPS: u32 = REDO_THREADS / WARP;

/// Arguments of a scheme's `redo`. Launch any number of blocks of [`REDO_THREADS`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RedoArgs {
    /// In double.
    pub sinks: Bodies,
    /// In double.
    pub sources: Bodies,
    /// From `f32` terms. The sinks that [`is_spoiled`] picks are computed again.
    pub results: Span<f64>,
    /// The softening length, squared.
    pub softening_squared: f64,
    /// The gravitational constant.
    pub g: f64,
}

#[inline(always)]
pub(super) fn redo<const R: usize>(args: RedoArgs) {
    let spoiled_of_warp = Shared::<u32>::declare::<REDO_WARPS>();
    let partial_sums = Shared::<f64>::declare::<{ REDO_WARPS * Field::<f64, 3>::COMPONENTS as u32 }>();
    // Neighbouring sinks go to different blocks, because files list their binaries together.
    let blocks = grid_size()[0];
    let mut first = block_index()[0];
    while first < args.sinks.count {
        let sink = first + thread_index() * blocks;
        let sinks = args.sinks.count;
        let spoiled =
            ballot(sink < sinks && is_spoiled::<R>(|number| args.results.get(number as u32 * sinks + sink)));
        barrier();
        if lane() == 0 {
            spoiled_of_warp.set(thread_index() / WARP, spoiled);
        }
        barrier();
        for warp in 0..REDO_WARPS {
            let mut lanes = spoiled_of_warp.get(warp);
            while lanes != 0 {
                redo_sink::<R>(&args, first + (warp * WARP + lanes.trailing_zeros()) * blocks, partial_sums);
                lanes &= lanes - 1;
            }
        }
        first += REDO_THREADS * blocks;
    }
}

/// Whether a result from `f32` terms, given by component, is not finite or has lost too many digits to
/// cancellation.
#[inline(always)]
pub fn is_spoiled<const R: usize>(result: impl Fn(usize) -> f64) -> bool {
    const MOST_CANCELLATION: f64 = 256.0;
    let mut field = Field::<f64, R>::splat(0.0);
    let mut spoiled = false;
    unroll!(for number in 0..(Field::<f64, R>::summed::<Single>()) {
        *field.component(number) = result(number);
        spoiled |= !field.component(number).is_finite();
    });
    unroll!(for level in 0..R {
        spoiled |= field.gross[level] > MOST_CANCELLATION * size(field.derivatives[level]);
    });
    spoiled
}

/// The whole block sums one sink's field, in a fixed order.
#[inline(always)]
fn redo_sink<const R: usize>(args: &RedoArgs, sink: u32, partial_sums: Shared<f64>) {
    let body = args.sinks.get::<Double, R>(sink);
    let id = args.sinks.ids.get(sink);
    let mut field = Field::<f64, R>::splat(0.0);
    let mut index = thread_index();
    while index < args.sources.count {
        let source = args.sources.get::<Double, R>(index);
        let counts = args.sources.ids.get(index) != id;
        let pair = Pair::between::<Double>(&body, &source, args.softening_squared, |x| only_if(counts, x));
        field.add(&pair, source.mass);
        index += REDO_THREADS;
    }

    barrier();
    unroll!(for number in 0..(Field::<f64, R>::COMPONENTS) {
        let mut sum = *field.component(number);
        for level in 0..WARP.ilog2() {
            sum += shuffle_xor(sum, 1 << level);
        }
        if lane() == 0 {
            partial_sums.set(number as u32 * REDO_WARPS + thread_index() / WARP, sum);
        }
    });
    barrier();

    let component = thread_index();
    if component < Field::<f64, R>::COMPONENTS as u32 {
        let mut total = 0.0;
        for warp in 0..REDO_WARPS {
            total += partial_sums.get(component * REDO_WARPS + warp);
        }
        let scale = if component == 0 { -args.g } else { args.g };
        args.results.set(component * args.sinks.count + sink, total * scale + 0.0);
    }
}
