//! Finds derivatives that `f32` terms give badly, because a tight binary's huge and opposite terms cancel.
//!
//! The pair loops have no time to check every sum. So the host checks, in `f64`, the bodies that would suffer most.

use std::fmt;

use kernels_gpu::stars::gravity::{self as kernels, Double, Field, Pair};
use kernels_gpu::vector::{difference, size};
use rayon::prelude::*;

use super::frame::median;
use super::sample::{SAMPLE_LEN, Spread};
use super::{Body, Order};

/// A sum that is less than one part in this many of its terms has lost too many digits.
const MOST_CANCELLATION: f64 = 256.0;

/// No jerk cancels that far unless a body is this many times as fast as the system's own gravity makes it.
const SUSPECT_SPEED: f64 = 64.0;

/// The bodies that are taken for members of binaries, the neighbours of each that are checked, and the others.
const SUSPECTS: usize = 4;
const NEIGHBOURS: usize = 3;
const OTHERS: usize = 8;

/// Whether jerk is worth checking. `attraction` is the mass of all `count` bodies times G, and `some` are a sample.
pub fn may_cancel_jerk(some: &[Body], count: usize, attraction: f64, top_speed: f64) -> bool {
    // The median of a few bodies can be a binary itself.
    let radius = Spread::of(some, |body| body.position).radius;
    count <= SAMPLE_LEN || top_speed > SUSPECT_SPEED * (attraction / radius).sqrt()
}

/// A derivative whose terms cancel too far.
pub struct Cancellation {
    /// The sum of the terms' sizes, over the size of their sum.
    ratio: f64,
    derivative: &'static str,
    body: usize,
}

impl Cancellation {
    /// The worst among the derivatives of `order` at the likely victims, if any is too bad.
    pub fn find(bodies: &[Body], order: Order, softening: f64) -> Option<Self> {
        let checks = likely_victims(bodies, order).into_par_iter().flat_map_iter(|body| {
            let ratios = cancellation_at(bodies, body, softening).into_iter().take(order.rates());
            ratios.zip(["jerk", "snap", "crackle"]).map(move |(ratio, derivative)| Self {
                ratio,
                derivative,
                body,
            })
        });
        checks.filter(|check| check.ratio > MOST_CANCELLATION).max_by(|a, b| a.ratio.total_cmp(&b.ratio))
    }
}

impl fmt::Display for Cancellation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { ratio, derivative, body } = self;
        write!(
            f,
            "the terms of the {derivative} at body {body} (counted from 0) cancel to one part in {ratio:.0e}, as near a \
             tight binary, and f32 keeps only seven digits of each"
        )
    }
}

/// Warns of what [`Cancellation::find`] finds. Returns whether it did.
pub fn warn_of_cancellation(bodies: &[Body], order: Order, softening: f64) -> bool {
    let found = Cancellation::find(bodies, order, softening);
    found.inspect(|cancellation| log::warn!("{cancellation}: use double precision")).is_some()
}

/// The neighbours of the bodies with the largest of the rates that the pair term reads, and some others.
fn likely_victims(bodies: &[Body], order: Order) -> Vec<usize> {
    let rate = |body: &Body| *body.motion().nth(order.rates()).expect("a body has all derivatives");
    let usual = median(bodies, rate);
    let suspects = least(bodies, SUSPECTS, |body| -body.mass * size(difference(rate(body), usual)));
    let neighbours = suspects.into_iter().flat_map(|suspect| {
        least(bodies, 1 + NEIGHBOURS, |body| size(difference(body.position, bodies[suspect].position)))
    });
    let mut victims: Vec<usize> =
        neighbours.chain((0..bodies.len()).step_by(bodies.len() / OTHERS + 1)).collect();
    victims.sort_unstable();
    victims.dedup();
    victims
}

/// The indices of the `count` bodies with the least `key`.
fn least(bodies: &[Body], count: usize, key: impl Fn(&Body) -> f64) -> Vec<usize> {
    let mut keyed: Vec<(f64, usize)> = bodies.iter().map(key).zip(0..).collect();
    if count < keyed.len() {
        keyed.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
    }
    keyed.into_iter().take(count).map(|(_, index)| index).collect()
}

/// For jerk, snap and crackle: how many times the sum of the terms' sizes exceeds the size of their sum.
fn cancellation_at(bodies: &[Body], sink: usize, softening: f64) -> [f64; 3] {
    let of_pairs = |body: &Body| kernels::Body {
        position: body.position,
        position_low: [0.0; 3],
        mass: body.mass,
        rates: [body.velocity, body.derivatives[0], body.derivatives[1]],
    };
    let mut total = Field::<f64, 3>::splat(0.0);
    let mut gross = [0.0; 3];
    let mut strongest = 0.0_f64;
    for source in bodies.iter().filter(|source| source.mass > 0.0 && source.id != bodies[sink].id) {
        let pair =
            Pair::between::<Double>(&of_pairs(&bodies[sink]), &of_pairs(source), softening.powi(2), |x| x);
        let mut term = Field::splat(0.0);
        term.add(&pair, source.mass);
        total.add(&pair, source.mass);
        gross.iter_mut().zip(term.derivatives).for_each(|(sum, vector)| *sum += size(vector));
        strongest = strongest.max(size(term.acceleration));
    }
    // At a centre of symmetry the acceleration cancels too, and no precision gives relative digits.
    if strongest > MOST_CANCELLATION * size(total.acceleration) {
        return [0.0; 3];
    }
    std::array::from_fn(|level| gross[level] / size(total.derivatives[level]))
}
