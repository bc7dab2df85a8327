//! Forces on the CPU, from the same pair term as the kernels. The work is cut up in a way that does not
//! depend on the number of threads, so neither do the bits.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use kernels_gpu::real::Scalar;
use kernels_gpu::stars::gravity::{
    Body, CHUNK, Double, DoubleSingle, Field, Pair, Precision, Quad, Single, Sums, is_spoiled,
};
use kernels_gpu::vector::vector;

use super::unpack;
use crate::device::lanes::{Element, Lanes};
use crate::device::{Buffer, Interrupt, threads};
use crate::stars::gravity::plan::{Algorithm, Job};
use crate::stars::gravity::scene::Scene;
use crate::stars::gravity::set::BodySet;

/// Adds the fields of a job to `slot`, which is laid out as in [`Sums`].
pub fn add_forces(
    scene: &Scene,
    job: &Job,
    algorithm: Algorithm,
    tile: usize,
    softening_squared: f64,
    slot: &mut [f64],
) {
    macro_rules! of_order {
        ($rates:literal) => {
            [run::<Single, $rates>, run::<DoubleSingle, $rates>, run::<Double, $rates>]
        };
    }
    let loops = [of_order!(0), of_order!(1), of_order!(2), of_order!(3)];
    let run = loops[scene.settings.order as usize][scene.settings.precision as usize];
    run(scene, job, algorithm, tile, softening_squared, slot);
}

fn run<P: Precision<Term: Element>, const R: usize>(
    scene: &Scene,
    job: &Job,
    algorithm: Algorithm,
    tile: usize,
    softening_squared: f64,
    slot: &mut [f64],
) {
    let members =
        |set: &BodySet, first, count| members::<P, R>(set, set.working_quads(), first..first + count);
    let pairs = Pairs::<P, R>::new(tile, Scalar::round_from(softening_squared));
    let mut sums;
    match algorithm {
        Algorithm::Mutual => {
            let sources = members(&scene.sources.set, job.first_sink, job.sources - job.first_sink);
            sums = vec![Field::splat(0.0); sources.len()];
            let (own, later) = sources.split_at(job.sinks as usize);
            let (own_sums, later_sums) = sums.split_at_mut(job.sinks as usize);
            pairs.within(own, own_sums);
            if !later.is_empty() {
                pairs.between((own, own_sums), (later, later_sums));
            }
        }
        Algorithm::OneSided => {
            sums = vec![Field::splat(0.0); job.sinks as usize];
            let sinks = members(scene.sinks(), job.first_sink, job.sinks);
            pairs.one_sided(&sinks, &mut sums, &members(&scene.sources.set, 0, job.sources))
        }
    }
    let components = scene.scheme.summed;
    for (sink, sum) in (job.first_sink..).zip(&mut sums) {
        for number in 0..components {
            slot[Sums::place(components, sink, number) as usize] += *sum.component(number as usize);
        }
    }
}

/// Computes again in double the spoiled sinks of `results`, which are planes as `COLLECT` writes them.
pub fn redo(scene: &Scene, results: &mut [f64]) {
    [redo_at::<0>, redo_at::<1>, redo_at::<2>, redo_at::<3>][scene.settings.order as usize](scene, results);
}

fn redo_at<const R: usize>(scene: &Scene, results: &mut [f64]) {
    let sinks = scene.sinks();
    let sources = &scene.sources;
    let settings = scene.settings;
    let place = |number: usize, sink: u32| number * sinks.count as usize + sink as usize;
    let spoiled: Vec<u32> =
        (0..sinks.count).filter(|&sink| is_spoiled::<R>(|number| results[place(number, sink)])).collect();
    if spoiled.is_empty() {
        return;
    }
    let mut sums = vec![Field::splat(0.0); spoiled.len()];
    Pairs::<Double, R>::new(CHUNK as usize, settings.softening.powi(2)).one_sided(
        &members::<Double, R>(sinks, &sinks.exact_quads, spoiled.iter().copied()),
        &mut sums,
        &members::<Double, R>(&sources.set, &sources.set.exact_quads, 0..sources.massive),
    );
    for (&sink, sum) in spoiled.iter().zip(&mut sums) {
        sum.depth = -sum.depth;
        for number in 0..Field::<f64, R>::COMPONENTS {
            results[place(number, sink)] = settings.g * *sum.component(number) + 0.0;
        }
    }
}

fn members<P: Precision<Term: Element>, const R: usize>(
    set: &BodySet,
    quads: &Buffer<Quad>,
    indices: impl Iterator<Item = u32>,
) -> Vec<Member<P::Term, R>> {
    let quads = quads.on_host();
    let ids = set.ids.on_host();
    let member =
        |index| Member { body: unpack::<P, R>(quads, set.count, index), id: Element::with_bits(ids[index]) };
    indices.map(|index| member(index as usize)).collect()
}

struct Member<T, const R: usize> {
    body: Body<T, R>,
    /// The id's bits.
    id: T,
}

/// Some bodies and their sums.
type Side<'a, T, const R: usize> = (&'a [Member<T, R>], &'a mut [Field<f64, R>]);

/// Cuts at a whole number of chunks, so that only the last piece has idle lanes.
fn halves<'a, T, const R: usize>((members, sums): &'a mut Side<T, R>) -> [Side<'a, T, R>; 2] {
    let middle = (members.len() / 2).next_multiple_of(CHUNK as usize).min(members.len());
    let (first, second) = members.split_at(middle);
    let (first_sums, second_sums) = sums.split_at_mut(middle);
    [(first, first_sums), (second, second_sums)]
}

struct Pairs<P: Precision, const R: usize> {
    tile: usize,
    softening_squared: P::Term,
    interrupt: Interrupt,
}

impl<P: Precision<Term: Element>, const R: usize> Pairs<P, R> {
    fn new(tile: usize, softening_squared: P::Term) -> Self {
        Self { tile, softening_squared, interrupt: Interrupt::current().unwrap_or_default() }
    }

    /// Few sinks would leave threads idle, so their sources are sliced.
    fn one_sided(
        &self,
        sinks: &[Member<P::Term, R>],
        sums: &mut [Field<f64, R>],
        sources: &[Member<P::Term, R>],
    ) {
        let slices = ((1 << 14) / sinks.len()).clamp(1, 64);
        let slice_len = sources.len().div_ceil(slices).max(1).next_multiple_of(8 * CHUNK as usize);
        let sums_over = |slice| {
            let mut sums = vec![Field::splat(0.0); sinks.len()];
            let tiles = sinks.chunks(self.tile).zip(sums.chunks_mut(self.tile));
            threads::for_each(tiles, |tile| self.meet::<false>(tile, (slice, &mut [])));
            sums
        };
        for mut partial_sums in threads::map(sources.chunks(slice_len), sums_over) {
            for (sum, partial) in sums.iter_mut().zip(&mut partial_sums) {
                (0..Field::<f64, R>::summed::<P>())
                    .for_each(|number| *sum.component(number) += *partial.component(number));
            }
        }
    }

    /// Every pair among `members`, once.
    fn within(&self, members: &[Member<P::Term, R>], sums: &mut [Field<f64, R>]) {
        if members.len() <= CHUNK as usize {
            return self.meet::<false>((members, sums), (members, &mut []));
        }
        let mut whole = (members, sums);
        let [first, second] = halves(&mut whole);
        threads::join(&mut || self.within(first.0, first.1), &mut || self.within(second.0, second.1));
        self.between(first, second);
    }

    /// Every pair of one from each side, once. Tasks that run together share no body.
    fn between(&self, mut near: Side<P::Term, R>, mut far: Side<P::Term, R>) {
        if near.0.len().min(far.0.len()) <= self.tile {
            for tile in near.0.chunks(self.tile).zip(near.1.chunks_mut(self.tile)) {
                self.meet::<true>(tile, (far.0, far.1));
            }
            return;
        }
        let [a, b] = halves(&mut near);
        let [c, d] = halves(&mut far);
        threads::join(&mut || self.between((a.0, a.1), (c.0, c.1)), &mut || {
            self.between((b.0, b.1), (d.0, d.1))
        });
        threads::join(&mut || self.between((a.0, a.1), (d.0, d.1)), &mut || {
            self.between((b.0, b.1), (c.0, c.1))
        });
    }

    /// Adds the pull of `sources` to the sums of `sinks`, and if `MUTUAL` the reverse.
    fn meet<const MUTUAL: bool>(&self, sinks: Side<P::Term, R>, sources: Side<P::Term, R>) {
        self.interrupt.poll();
        dispatch!(Level::new(), simd => self.meet_in_lanes::<_, MUTUAL>(simd, sinks, sources));
    }

    #[inline(always)]
    fn meet_in_lanes<S: Simd, const MUTUAL: bool>(
        &self,
        simd: S,
        sinks: Side<P::Term, R>,
        sources: Side<P::Term, R>,
    ) {
        let width = Lanes::<S, P::Term>::LEN;
        let zero = Field::splat(Lanes::splat(simd, P::Term::ZERO));
        let softening_squared = Lanes::splat(simd, self.softening_squared);
        let mut groups = Vec::new();
        for members in sinks.0.chunks(width) {
            groups.push(Group::gather::<P>(simd, members));
        }
        let mut reactions = vec![zero; if MUTUAL { CHUNK as usize } else { 0 }];

        for (number, chunk) in sources.0.chunks(CHUNK as usize).enumerate() {
            for (first, group) in (0..).step_by(width).zip(&groups) {
                let mut field = zero;
                for (place, source) in chunk.iter().enumerate() {
                    let body = widen::<S, _, R>(simd, &source.body);
                    let pair = Pair::between::<P>(
                        &group.body,
                        &body,
                        softening_squared,
                        #[inline(always)]
                        |inverse| group.screen::<P>(inverse, Lanes::splat(simd, source.id)),
                    );
                    if MUTUAL {
                        Field::add_mutual(
                            &mut field,
                            &mut reactions[place],
                            &pair,
                            group.body.mass * body.mass,
                        );
                    } else {
                        field.add(&pair, body.mass);
                    }
                }
                for (lane, index) in (first..sinks.0.len()).take(width).enumerate() {
                    let scale = if MUTUAL { sinks.0[index].body.mass.into().recip() } else { 1.0 };
                    add_lanes::<_, P, R>(&mut sinks.1[index], &mut field, lane..lane + 1, scale);
                }
            }
            for (place, (source, reaction)) in chunk.iter().zip(&mut reactions).enumerate() {
                let sum = &mut sources.1[number * CHUNK as usize + place];
                add_lanes::<_, P, R>(
                    sum,
                    &mut std::mem::replace(reaction, zero),
                    0..width,
                    source.body.mass.into().recip(),
                );
            }
        }
    }
}

/// One sink in each lane.
struct Group<S: Simd, T: Element, const R: usize> {
    body: Body<Lanes<S, T>, R>,
    id: Lanes<S, T>,
    /// The largest inverse distance that the precision can resolve.
    sharpest: Lanes<S, T>,
}

impl<S: Simd, T: Element, const R: usize> Group<S, T, R> {
    /// Spare lanes hold massless copies of the last member.
    #[inline(always)]
    fn gather<P: Precision>(simd: S, members: &[Member<T, R>]) -> Self {
        let lanes = |part: &dyn Fn(&Member<T, R>) -> T| {
            Lanes::from_fn(simd, |lane| part(&members[lane.min(members.len() - 1)]))
        };
        let body = Body {
            position: vector(|axis| lanes(&|member| member.body.position[axis])),
            position_low: vector(|axis| lanes(&|member| member.body.position_low[axis])),
            mass: Lanes::from_fn(simd, |lane| members.get(lane).map_or(T::ZERO, |member| member.body.mass)),
            rates: std::array::from_fn(|level| {
                vector(|axis| lanes(&|member| member.body.rates[level][axis]))
            }),
        };
        let sharpest = lanes(&|member| T::round_from(member.body.blur::<P>().into().abs().recip()));
        Self { body, id: lanes(&|member| member.id), sharpest }
    }

    /// Leaves out a source with the sink's id, and spoils a pair that is too close, so that it is redone.
    #[inline(always)]
    fn screen<P: Precision>(&self, inverse: Lanes<S, T>, source_id: Lanes<S, T>) -> Lanes<S, T> {
        let inverse = if P::ROUNDED { inverse.nan_above(self.sharpest) } else { inverse };
        inverse.zero_where_same(self.id, source_id)
    }
}

/// One body in every lane.
#[inline(always)]
fn widen<S: Simd, T: Element, const R: usize>(simd: S, body: &Body<T, R>) -> Body<Lanes<S, T>, R> {
    let mass = Lanes::splat(simd, body.mass);
    let mut wide = Body { position: [mass; 3], position_low: [mass; 3], mass, rates: [[mass; 3]; R] };
    for axis in 0..3 {
        wide.position[axis] = Lanes::splat(simd, body.position[axis]);
        wide.position_low[axis] = Lanes::splat(simd, body.position_low[axis]);
        for level in 0..R {
            wide.rates[level][axis] = Lanes::splat(simd, body.rates[level][axis]);
        }
    }
    wide
}

/// Adds `scale` times some lanes of `field` to `sum`.
#[inline(always)]
fn add_lanes<S: Simd, P: Precision<Term: Element>, const R: usize>(
    sum: &mut Field<f64, R>,
    field: &mut Field<Lanes<S, P::Term>, R>,
    lanes: Range<usize>,
    scale: f64,
) {
    for number in 0..Field::<f64, R>::summed::<P>() {
        let values = &field.component(number).as_slice()[lanes.clone()];
        *sum.component(number) += scale * values.iter().map(|&value| value.into()).sum::<f64>();
    }
}
