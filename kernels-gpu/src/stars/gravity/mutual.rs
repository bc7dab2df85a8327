//! Forces when the sinks are the sources, with each pair evaluated once.
//!
//! A thread owns `K` bodies and meets only sources of higher index. A warp takes 32 sources at a time, a
//! different one in each lane. In 32 steps every lane sees them all, and the reaction on a source moves
//! from lane to lane along with it, so no two lanes ever add to the same number.

use super::layout::CHUNK;
use super::term::{Field, Pair, Precision};
use super::tile::{ForceArgs, Own, Tile, chunks_of_row, only_if};
use crate::real::Scalar;
use crate::simt::{WARP, any, block_index, block_size, lane, shuffle_xor};
use crate::unroll;

/// `STEPS` steps, a power of two, are written out in the loop's body to spread its overhead.
#[inline(always)]
pub(super) fn mutual<P: Precision, const R: usize, const K: usize, const STEPS: usize>(args: ForceArgs) {
    let tile = Tile::<P, R>::declare();
    let mut chunks = chunks_of_row(&args.sources, args.span);
    chunks.start = chunks.start.max(block_index()[0] * block_size() * K as u32 / CHUNK);
    if chunks.is_empty() {
        return;
    }
    let mut own = Own::<P, R, K>::load(&args);
    let warp_start = own.first - lane();
    let warp_end = warp_start + WARP * K as u32;

    for chunk in chunks {
        tile.load(&args.sources, chunk);
        let start = chunk * CHUNK;
        let end = (chunk + 1) * CHUNK;
        // All lanes agree, but only a vote proves that to the compiler, which then needs no divergent shuffles.
        if any(end <= warp_start) {
            continue;
        }
        let summary = args.summaries.get(chunk);
        let screened = any(own.may_meet_itself(&summary) | (start < warp_end) | (end > args.sources.count));
        for group in 0..CHUNK / WARP {
            let home = group * WARP + lane();
            let reaction = if screened {
                circulate::<P, R, K, 1, true>(&args, &mut own, &tile, start, home)
            } else {
                circulate::<P, R, K, STEPS, false>(&args, &mut own, &tile, start, home)
            };
            if start + home < args.sources.count {
                args.sums.of::<P, R>(args.slot(), start + home).add::<true>(reaction, tile.body(home).mass);
            }
        }
        own.flush::<true>(&args, chunk, &summary);
    }
}

/// Meets a warp's worth of sources, and returns the whole warp's reaction on the one at place `home`.
#[inline(always)]
fn circulate<P: Precision, const R: usize, const K: usize, const STEPS: usize, const SCREENED: bool>(
    args: &ForceArgs,
    own: &mut Own<P, R, K>,
    tile: &Tile<P, R>,
    tile_start: u32,
    home: u32,
) -> Field<P::Term, R> {
    let softening_squared = args.softening_squared.get();
    let mut reaction = Field::splat(Scalar::ZERO);
    for round in 0..WARP / STEPS as u32 {
        unroll!(for offset in 0..STEPS {
            // Step s meets the source of lane `lane ^ s`. Split like this, most of the arithmetic is constant.
            let first_step = round * STEPS as u32;
            let offset = offset as u32;
            let place = home ^ first_step ^ offset;
            let source = tile.body(place);
            let index = tile_start + place;
            unroll!(for k in 0..K {
                let counts = !SCREENED
                    || (index > own.index(k)) & (index < args.sources.count) & (tile.id(place) != own.ids[k]);
                let pair =
                    Pair::between::<P>(&own.bodies[k], &source, softening_squared, |x| only_if(counts, x));
                Field::add_mutual(&mut own.fields[k], &mut reaction, &pair, own.bodies[k].mass * source.mass);
            });
            // Fetch the reaction on the next source. After the last step this brings each one home.
            let step = if offset + 1 < STEPS as u32 { offset } else { first_step + offset };
            let partner = (step ^ (step + 1)) % WARP;
            unroll!(for number in 0..(Field::<P::Term, R>::summed::<P>()) {
                let component = reaction.component(number);
                *component = shuffle_xor(*component, partner);
            });
        });
    }
    reaction
}
