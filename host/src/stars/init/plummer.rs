//! The Plummer sphere in Henon units, by the method of Aarseth, Henon & Wielen (1974).

use std::f64::consts::PI;

const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;

/// The sphere has no edge, and one body far out would pull the centre of mass away from the rest.
const MASS_KEPT: f64 = 0.999;

/// The largest value of q² (1 - q²)^3.5 is 0.092.
const ENVELOPE: f64 = 0.1;

/// The radius that encloses a share of the mass, and a speed there. `trials` are endless uniform pairs.
pub fn radius_and_speed(enclosed: f64, mut trials: impl Iterator<Item = [f64; 2]>) -> (f64, f64) {
    let root = libm::cbrt(MASS_KEPT * enclosed);
    let radius = SCALE_RADIUS * root / (1.0 - root * root).sqrt();
    let escape_speed = (2.0 / libm::hypot(radius, SCALE_RADIUS)).sqrt();
    let accepted = trials.find(|&[q, height]| ENVELOPE * height < q * q * libm::pow(1.0 - q * q, 3.5));
    (radius, accepted.expect("endless trials")[0] * escape_speed)
}
