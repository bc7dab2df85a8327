//! The integrators, against closed forms and outside results.

pub mod ahmad_cohen;
mod awkward;
mod crowds;
mod encounters;
mod few_body;
mod interrupts;
mod orbits;
mod reference;
mod rounding;

use std::time::Duration;

use mote::gravity::{self, Order, Precision, bodies_of, oracle};
use mote::nbody::{Integrator, Regularisation, Settings};
use mote::{Device, Particles};

use crate::common::particles;

pub fn settings(order: Order, precision: Precision, eta: f64) -> Settings {
    let mut settings = Settings::new(gravity::Settings::new(order, precision));
    settings.eta = eta;
    settings.gravity.deterministic = true;
    settings
}

/// At order 4 in double.
fn regularised(regularisation: Regularisation, eta: f64) -> Settings {
    let mut settings = settings(Order::Four, Precision::Double, eta);
    settings.regularisation = regularisation;
    settings
}

pub fn at(integrator: &mut Integrator, time: f64) -> Particles {
    assert!(integrator.advance(time, Duration::MAX).unwrap());
    integrator.particles_at(time).unwrap()
}

fn evolved(device: &Device, settings: Settings, start: &Particles, time: f64) -> Particles {
    at(&mut Integrator::new(device, settings, start).unwrap(), time)
}

/// The largest difference in any coordinate.
pub fn miss(found: &[[f64; 3]], truth: &[[f64; 3]]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let misses =
        found.as_flattened().iter().zip(truth.as_flattened()).map(|(found, truth)| (found - truth).abs());
    misses.max_by(f64::total_cmp).unwrap()
}

/// By the oracle.
fn energy(device: &Device, settings: &Settings, particles: &Particles) -> f64 {
    let mut gravity = settings.gravity;
    gravity.order = Order::Two;
    let bodies = bodies_of(device, gravity, particles).unwrap();
    particles.kinetic_energy()
        + particles.potential_energy(&oracle::fields(&gravity, &bodies, &bodies).potential)
}

/// Masses of 3/4 and 1/4 on an orbit with a semi-major axis of one, at `time` after apocentre.
pub fn kepler(eccentricity: f64, time: f64) -> Particles {
    // Kepler's equation, with both anomalies counted from apocentre.
    let anomaly = (0..2000).fold(time, |anomaly, _| time - eccentricity * anomaly.sin());
    let (sin, cos) = anomaly.sin_cos();
    let minor = (1.0 - eccentricity * eccentricity).sqrt();
    let rate = 1.0 / (1.0 + eccentricity * cos);
    let [x, y, vx, vy] = [cos + eccentricity, minor * sin, -sin * rate, minor * cos * rate];
    // The plane is tilted, so that all three axes take part.
    particles(&[(0.75, -0.25), (0.25, 0.75)].map(|(mass, part)| {
        [mass, part * x, part * 0.6 * y, part * 0.8 * y, part * vx, part * 0.6 * vy, part * 0.8 * vy]
    }))
}
