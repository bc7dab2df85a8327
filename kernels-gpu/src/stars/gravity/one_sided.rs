//! Forces on any set of sinks. A thread owns `K` sinks, and all lanes read the same source at once.
//!
//! A sink's sum over a chunk is the same whatever `K` and the block size, and its chunks reach a slot in
//! order. With a slot for each block row the result is therefore the same to the bit in every launch.

use super::layout::CHUNK;
use super::term::{Pair, Precision};
use super::tile::{ForceArgs, Own, Tile, chunks_of_row, only_if};

use crate::simt::any;
use crate::unroll;

/// `STEPS` sources are written out in the loop's body, to spread its overhead.
#[inline(always)]
pub(super) fn one_sided<P: Precision, const R: usize, const K: usize, const STEPS: usize>(args: ForceArgs) {
    let tile = Tile::<P, R>::declare();
    let mut own = Own::<P, R, K>::load(&args);
    let softening_squared = args.softening_squared.get();

    for chunk in chunks_of_row(&args.sources, args.span) {
        tile.load(&args.sources, chunk);
        let summary = args.summaries.get(chunk);
        let present = CHUNK.min(args.sources.count - chunk * CHUNK);
        if any(own.may_meet_itself(&summary)) || present < CHUNK {
            for place in 0..present {
                feel::<P, R, K, true>(&mut own, &tile, place, softening_squared);
            }
        } else {
            for round in 0..CHUNK / STEPS as u32 {
                unroll!(for step in 0..STEPS {
                    feel::<P, R, K, false>(
                        &mut own,
                        &tile,
                        round * STEPS as u32 + step as u32,
                        softening_squared,
                    );
                });
            }
        }
        own.flush::<false>(&args, chunk, &summary);
    }
}

/// Adds the pull of one source to each of the thread's sinks.
#[inline(always)]
fn feel<P: Precision, const R: usize, const K: usize, const SCREENED: bool>(
    own: &mut Own<P, R, K>,
    tile: &Tile<P, R>,
    place: u32,
    softening_squared: P::Term,
) {
    let source = tile.body(place);
    unroll!(for k in 0..K {
        let counts = !SCREENED || tile.id(place) != own.ids[k];
        let pair = Pair::between::<P>(&own.bodies[k], &source, softening_squared, |x| only_if(counts, x));
        own.fields[k].add(&pair, source.mass);
    });
}
