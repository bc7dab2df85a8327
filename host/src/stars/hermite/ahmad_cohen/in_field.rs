//! How long a regular interval may be in an external field.
//!
//! Between regular steps, distant bodies are taken to fall with a body at a constant acceleration. That must place them
//! well beside the distance between bodies, however large their orbits in the field are.

use kernels_gpu::vector::{Vector, length};

use crate::stars::external::ExternalField;
use crate::stars::hermite::rows::{Point, rates_of};
use crate::stars::median::median;

/// The longest interval, over `eta` and the time in which the change of a fall covers the distance between bodies.
const LONGEST: f64 = 3.0;

/// The field is evaluated at no more bodies than this.
const MOST_BODIES: usize = 64;

/// For a `sample` of positions and velocities of bodies that are a `spacing` apart. Infinite without a field.
///
/// It suits most bodies. The few in quick orbits about the field's centre must not hold up the rest.
pub fn longest_interval(field: &ExternalField, sample: &[[Vector<f64>; 2]], spacing: f64, eta: f64) -> f64 {
    if field.is_empty() {
        return f64::INFINITY;
    }
    let rate = |&[position, velocity]: &[Vector<f64>; 2]| {
        let rates = [velocity, field.acceleration(position), [0.0; 3]];
        let [_, jerk, snap, _] =
            rates_of(&field.field(&Point { position, position_low: [0.0; 3], mass: 0.0, rates }));
        (length(jerk) / spacing).cbrt().max((length(snap) / spacing).sqrt().sqrt())
    };
    let some = sample.iter().step_by(sample.len().div_ceil(MOST_BODIES));
    LONGEST * eta / median(some.map(rate))
}
