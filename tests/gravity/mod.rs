//! Gravity in every order and precision.

mod accuracy;
mod awkward;
mod interrupts;
mod neighbours;
mod rounding;
mod sources;

use mote::gravity::{Body, Fields, Gravity, Order, Precision, Settings, bodies_of, oracle};
use mote::{Device, Particles};

use crate::common::devices;
pub use rounding::with_tight_binary;

/// Every device under test, with every order and precision.
pub fn schemes() -> impl Iterator<Item = (&'static Device, Settings)> {
    Order::ALL.into_iter().flat_map(precisions)
}

/// Every device under test, with every precision at one order.
pub fn precisions(order: Order) -> impl Iterator<Item = (&'static Device, Settings)> {
    devices()
        .iter()
        .flat_map(move |device| Precision::ALL.map(|precision| (device, Settings::new(order, precision))))
}

/// Sources on a device, with no tuning cache.
fn load(device: &Device, settings: Settings, bodies: &[Body]) -> Gravity {
    let mut gravity = Gravity::new(device, settings, bodies).unwrap();
    gravity.set_cache(None);
    gravity
}

/// Particles as bodies, with no acceleration or jerk.
fn bare(particles: &Particles) -> Vec<Body> {
    bodies_of(&devices()[0], Settings::new(Order::Two, Precision::Double), particles).unwrap()
}

/// Bodies with the acceleration and jerk that the oracle gives them.
fn accelerated(settings: Settings, mut bodies: Vec<Body>) -> Vec<Body> {
    let mut lower = settings;
    lower.order = Order::Four;
    let fields = oracle::fields(&lower, &bodies, &bodies);
    for (row, body) in bodies.iter_mut().enumerate() {
        body.derivatives[..2].copy_from_slice(&[fields.acceleration[row], fields.jerk[row]]);
    }
    bodies
}

fn sphere(count: usize) -> Vec<Body> {
    accelerated(Settings::default(), bare(&Particles::plummer(count, 7)))
}

/// The relative error that no single body may exceed in the potential, and in any vector.
fn worst_allowed(precision: Precision) -> (f64, f64) {
    match precision {
        Precision::Single => (1e-4, 5e-3),
        Precision::DoubleSingle => (2e-6, 1e-4),
        Precision::Double => (1e-14, 1e-12),
    }
}

/// Checks every number of every sink.
#[track_caller]
pub fn assert_close(found: &Fields, truth: &Fields, device: &Device, settings: Settings) {
    let context = format!("on {} with {settings:?}", device.info().name);
    let (potential_limit, vector_limit) = worst_allowed(settings.precision);
    assert_eq!(found.potential.len(), truth.potential.len(), "{context}");
    for (row, (found, truth)) in found.potential.iter().zip(&truth.potential).enumerate() {
        assert!(
            (found - truth).abs() <= potential_limit * truth.abs(),
            "potential {row}: {found} for {truth} {context}"
        );
    }
    for (level, (found, truth)) in found.vectors().into_iter().zip(truth.vectors()).enumerate() {
        let worst = oracle::relative_errors(found, truth).pop().unwrap_or(0.0);
        assert!(worst <= vector_limit, "derivative {level} is off by {worst:e} {context}");
    }
}

/// Evaluates all pairs, checks them against the oracle, and returns them.
#[track_caller]
fn check_all_pairs(device: &Device, settings: Settings, bodies: &[Body]) -> Fields {
    let found = load(device, settings, bodies).fields().unwrap();
    assert_close(&found, &oracle::fields(&settings, bodies, bodies), device, settings);
    found
}

/// Checks all pairs against the oracle under every candidate of the autotuner.
fn check_every_candidate(device: &Device, settings: Settings, bodies: &[Body]) {
    let truth = oracle::fields(&settings, bodies, bodies);
    load(device, settings, bodies)
        .for_each_candidate(|_, found| assert_close(&found, &truth, device, settings))
        .unwrap();
}
