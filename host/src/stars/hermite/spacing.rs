//! The distance between bodies, beside which their errors in an external field must be small.

use kernels_gpu::vector::{difference, distance, squared_length};
use rayon::prelude::*;

use crate::stars::external::ExternalField;
use crate::stars::gravity::{BODIES_A_TASK, Body, Settings};
use crate::stars::median::median;
use crate::stars::nearest::NearestSources;

/// A body and its nearest source.
struct Nearest {
    distance: f64,
    is_bound: bool,
}

/// The usual distance from a body to its nearest source, unless a bound pair is far closer than chance would put it.
/// Only a run in a `field` needs it.
pub fn spacing_in(field: &ExternalField, bodies: &[Body], gravity: Settings) -> Option<f64> {
    if field.is_empty() {
        return None;
    }
    let sources = NearestSources::of(bodies.iter().map(|body| (body.mass, body.position)));
    let nearest = |(row, body): (usize, &Body)| {
        let other = &bodies[sources.around(row, &body.position, 1).next()?.body];
        let distance = distance(body.position, other.position).hypot(gravity.softening);
        let kinetic = 0.5 * squared_length(difference(body.velocity, other.velocity));
        Some(Nearest { distance, is_bound: kinetic * distance < gravity.g * (body.mass + other.mass) })
    };
    let pairs: Vec<Nearest> =
        bodies.par_iter().enumerate().with_min_len(BODIES_A_TASK).filter_map(nearest).collect();
    let usual = if pairs.is_empty() { f64::INFINITY } else { median(pairs.iter().map(|pair| pair.distance)) };
    let bound = pairs.iter().filter(|pair| pair.is_bound);
    let closest = bound.map(|pair| pair.distance).fold(f64::INFINITY, f64::min);
    Some(usual.min(closest * (bodies.len() as f64).cbrt()))
}
