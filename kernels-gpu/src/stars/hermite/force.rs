//! The second kernel: the field of each slice of the sources at each active body.
//!
//! The host does not know how many are active, so a fixed number of blocks goes through the items.

use core::ops::Range;

use super::layout::{Split, StepArgs, THREADS, WARPS, word};
use crate::real::{Real, Scalar};
use crate::simt::{self, Shared, WARP};
use crate::stars::gravity::{Body, Double, Field, Pair, Precision, only_if};
use crate::unroll;
use crate::vector::size;

/// Room for the largest body, of order 8 in double, for each thread.
const TILE_QUADS: u32 = 7 * THREADS;

/// Room for each thread's fields: two at order 4, or one at order 8.
const SUMS: u32 = 14 * THREADS;

/// A thread's `K` sinks.
struct Sinks<P: Precision, const R: usize, const K: usize> {
    indices: [u32; K],
    bodies: [Body<P::Term, R>; K],
    /// Their fields so far: a row of all threads for each number. The registers are needed for the pair loop.
    sums: Shared<f64>,
}

/// `K` sinks a thread make a group, and `STEPS` sources are written out in the loop's body.
#[inline(always)]
pub fn force<P: Precision, const R: usize, const K: usize, const STEPS: usize>(args: StepArgs) {
    const { assert!(K as u32 * WARP == Split::group_len(R) && Split::GRAIN.is_multiple_of(STEPS as u32)) };
    let tiles = Shared::<<P::Term as Scalar>::Quad>::declare::<TILE_QUADS>();
    let sums = Shared::<f64>::declare::<SUMS>();
    let words = args.clock.cast::<u32>();
    let active = simt::shuffle(words.get(word::LISTED), 0);
    if simt::global_index() == 0 {
        words.set(word::ACTIVE, active);
    }
    if active == 0 {
        return;
    }

    let split = Split::new::<R>(active, args.sources);
    let warp = simt::shuffle(simt::thread_index() / WARP, 0);
    let mut item = simt::block_index()[0];
    while item < split.groups * split.slices {
        let first_sink = item % split.groups * Split::group_len(R);
        let slice = item / split.groups;
        let sinks = Sinks::<P, R, K>::load(&args, sums, first_sink, active);
        let mut first = (slice * WARPS + warp) * split.share;
        let end = args.sources.min(first + split.share);
        while first < end {
            sinks.feel::<STEPS>(&args, tiles, first, WARP.min(end - first));
            first += WARP;
        }
        sinks.write_warp_sums(&args, first_sink, active, [slice, split.slices]);
        item += simt::grid_size()[0];
    }
}

impl<P: Precision, const R: usize, const K: usize> Sinks<P, R, K> {
    const COMPONENTS: usize = Field::<f64, R>::COMPONENTS;

    /// Idle lanes work on a copy of the last sink.
    #[inline(always)]
    fn load(args: &StepArgs, sums: Shared<f64>, first: u32, active: u32) -> Self {
        let mut indices = [0; K];
        let mut bodies = [Body::unpack::<P>(|_| bytemuck::Zeroable::zeroed()); K];
        unroll!(for k in 0..K {
            indices[k] = args.active.get((first + k as u32 * WARP + simt::lane()).min(active - 1));
            bodies[k] = args.rounded.get_by_words::<P, R>(indices[k]);
        });
        unroll!(for row in 0..(K * Self::COMPONENTS) {
            sums.set(row as u32 * THREADS + simt::thread_index(), 0.0);
        });
        Self { indices, bodies, sums }
    }

    /// Adds a field to that of sink `k`, each level with its scale.
    #[inline(always)]
    fn add<T: Scalar>(&self, k: usize, mut field: Field<T, R>, scales: &[f64; 5]) {
        unroll!(for number in 0..(Self::COMPONENTS) {
            let place = (k * Self::COMPONENTS + number) as u32 * THREADS + simt::thread_index();
            let part = (*field.component(number)).into();
            self.sums.set(place, Real::mul_add(scales[number.div_ceil(3)], part, self.sums.get(place)));
        });
    }

    /// Adds the pull of up to a warp's worth of sources.
    #[inline(always)]
    fn feel<const STEPS: usize>(
        &self,
        args: &StepArgs,
        tiles: Shared<<P::Term as Scalar>::Quad>,
        first: u32,
        count: u32,
    ) {
        let tile = simt::thread_index() - simt::lane();
        simt::warp_barrier();
        unroll!(for number in 0..(Body::<P::Term, R>::quads::<P>()) {
            let quad = args.rounded.quad::<P::Term>(first + simt::lane().min(count - 1), number as u32);
            tiles.set(number as u32 * THREADS + simt::thread_index(), quad);
        });
        simt::warp_barrier();

        let mut fields = [Field::<P::Term, R>::splat(Scalar::ZERO); K];
        let mut closest = [P::Term::ZERO; K];
        let mut meet = inlined(
            #[inline(always)]
            |place: u32, screened: bool| {
                let source = Body::unpack::<P>(|number| tiles.get(number * THREADS + tile + place));
                unroll!(for k in 0..K {
                    let pair = Pair::between::<P>(
                        &self.bodies[k],
                        &source,
                        args.rounded_softening.get(),
                        |inverse| {
                            let inverse = only_if(!screened || first + place != self.indices[k], inverse);
                            closest[k] = closest[k].larger(inverse);
                            inverse
                        },
                    );
                    fields[k].add(&pair, source.mass);
                });
            },
        );
        let holds_a_sink = self.indices.iter().any(|index| index.wrapping_sub(first) < count);
        if simt::any(holds_a_sink || !count.is_multiple_of(STEPS as u32)) {
            for place in 0..count {
                meet(place, true);
            }
        } else {
            for round in 0..count / STEPS as u32 {
                unroll!(for step in 0..STEPS {
                    meet(round * STEPS as u32 + step as u32, false);
                });
            }
        }

        unroll!(for k in 0..K {
            if P::ROUNDED && !is_trusted::<P, R>(&self.bodies[k], &fields[k], closest[k]) {
                self.add(k, field_in_double(args, self.indices[k], first..first + count), &[1.0; 5]);
            } else {
                self.add(k, fields[k], &args.scales);
            }
        });
    }

    /// Adds up the warps' fields, in order. The whole block must call it.
    #[inline(always)]
    fn write_warp_sums(self, args: &StepArgs, first: u32, active: u32, [slice, slices]: [u32; 2]) {
        let components = Self::COMPONENTS as u32;
        simt::barrier();
        let mut row = simt::thread_index() / WARP;
        while row < K as u32 * components {
            let mut sum = 0.0;
            unroll!(for warp in 0..(WARPS as usize) {
                sum += self.sums.get(row * THREADS + warp as u32 * WARP + simt::lane());
            });
            let sink = first + row / components * WARP + simt::lane();
            if sink < active {
                args.partial_fields.set((sink * components + row % components) * slices + slice, sum);
            }
            row += WARPS;
        }
        simt::barrier();
    }
}

/// Whether `f32` could place every source relative to the sink, and nothing overflowed.
#[inline(always)]
fn is_trusted<P: Precision, const R: usize>(
    sink: &Body<P::Term, R>,
    field: &Field<P::Term, R>,
    closest: P::Term,
) -> bool {
    let total = field.derivatives.iter().fold(size(field.acceleration), |total, &level| total + size(level));
    closest * sink.blur::<P>() < closest.constant(1.0) && total < total.constant(f64::INFINITY)
}

#[inline(always)]
fn field_in_double<const R: usize>(args: &StepArgs, sink: u32, sources: Range<u32>) -> Field<f64, R> {
    let body = args.exact.get::<Double, R>(sink);
    let mut total = Field::splat(0.0);
    for index in sources {
        let source = args.exact.get::<Double, R>(index);
        let pair = Pair::between::<Double>(&body, &source, args.exact_softening, |inverse| {
            only_if(index != sink, inverse)
        });
        total.add(&pair, source.mass);
    }
    total
}

/// Only as an argument can a closure have an attribute.
#[inline(always)]
fn inlined<F: FnMut(u32, bool)>(closure: F) -> F {
    closure
}
