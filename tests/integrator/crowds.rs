//! Steps with many active bodies, against the same steps in deterministic mode, which takes them as any other.

use std::time::Duration;

use mote::device::DeviceKind;
use mote::gravity::{Order, Precision};
use mote::nbody::Integrator;
use mote::{Device, Error, Particles};

use super::{at, miss, settings};
use crate::common::devices;

/// Enough bodies for crowded steps with some waiting, in no round number.
fn cluster(device: &Device) -> Particles {
    let mut start = Particles::plummer(if device.info().kind == DeviceKind::Gpu { 20_011 } else { 331 }, 5);
    start.mass.iter_mut().enumerate().for_each(|(body, mass)| *mass *= [0.5, 1.5, 1.0][body % 3]);
    start
}

#[track_caller]
fn assert_same_course(
    device: &Device,
    start: &Particles,
    order: Order,
    precision: Precision,
    softening: f64,
) {
    let [(ordinary, steps), (crowded, crowded_steps)] = [true, false].map(|deterministic| {
        // Rounding may give a body another step, which then differs by the scheme's error. That must be within the bound.
        let mut settings = settings(order, precision, if order == Order::Four { 0.08 } else { 0.14 });
        settings.gravity.deterministic = deterministic;
        settings.gravity.softening = softening;
        settings.gravity.g = 1.5;
        let mut integrator = Integrator::new(device, settings, start).unwrap();
        let end = if order == Order::Two { 5.5 * integrator.shortest_step() } else { 0.06 };
        at(&mut integrator, 0.4 * end);
        (at(&mut integrator, end), integrator.particle_steps() as f64)
    });
    let error = miss(&crowded.velocity, &ordinary.velocity).max(miss(&crowded.position, &ordinary.position));
    println!(
        "order {order} in {precision} on {}: {error:.1e}, in {crowded_steps} steps for {steps}",
        device.info().name
    );
    assert!(error < if precision == Precision::Double { 1e-11 } else { 1e-6 });
    assert!(steps > start.len() as f64 && (crowded_steps / steps - 1.0).abs() < 0.01);
}

#[test]
fn every_scheme_and_precision_takes_the_ordinary_course() {
    for device in devices() {
        for (order, precision) in
            Order::ALL.into_iter().flat_map(|order| Precision::ALL.map(|each| (order, each)))
        {
            assert_same_course(device, &cluster(device), order, precision, 0.05);
        }
    }
}

/// Its own potential would be so deep that it took far longer steps.
#[test]
fn no_body_pulls_on_itself() {
    for device in devices() {
        // So many that the smallest crowds occur too.
        let start = Particles::plummer(if device.info().kind == DeviceKind::Gpu { 140_000 } else { 331 }, 5);
        for precision in [Precision::DoubleSingle, Precision::Double] {
            let [ordinary, crowded] = [true, false].map(|deterministic| {
                let mut settings = settings(Order::Four, precision, 0.14);
                settings.gravity.deterministic = deterministic;
                settings.gravity.softening = 1e-9;
                let mut integrator = Integrator::new(device, settings, &start).unwrap();
                at(&mut integrator, 0.6 / (start.len() as f64).cbrt());
                integrator.particle_steps() as f64
            });
            assert!((crowded / ordinary - 1.0).abs() < 1e-3, "{crowded} steps for {ordinary}");
        }
    }
}

#[test]
fn massless_and_very_light_bodies_take_the_ordinary_course() {
    for (device, mass) in devices().iter().flat_map(|device| [(device, 0.0), (device, 1e-30)]) {
        let mut start = cluster(device);
        start.mass[7] = mass;
        assert_same_course(device, &start, Order::Four, Precision::DoubleSingle, 0.05);
    }
}

#[test]
fn a_body_that_leaves_the_range_of_f32_spoils_nothing() {
    for device in devices() {
        let mut start = cluster(device);
        // It passes 64 times the size of the cluster in the first few steps.
        start.velocity[7] = [1e7, 0.0, 0.0];
        assert_same_course(device, &start, Order::Four, Precision::DoubleSingle, 0.05);
    }
}

#[test]
fn a_runaway_that_has_left_shortens_no_step() {
    for device in devices() {
        let mut start = Particles::plummer(331, 5);
        start.velocity[7] = [1e5, 0.0, 0.0];
        let mut settings = settings(Order::Four, Precision::Double, 0.05);
        settings.gravity.softening = 0.05;
        let mut integrator = Integrator::new(device, settings, &start).unwrap();
        at(&mut integrator, 0.002);
        let steps_before = integrator.particle_steps();
        at(&mut integrator, 0.003);
        assert!(integrator.particle_steps() - steps_before < 10 * 331);
    }
}

#[test]
fn a_pair_too_close_for_f32_is_done_in_double() {
    const STEP: f64 = 1e-12;
    for device in devices() {
        let mut start = cluster(device);
        start.position[7] = [3.0, 2.0, 1.0];
        start.position[8] = [3.0 + 1e-6, 2.0, 1.0];
        let kicks = [Precision::Single, Precision::Double].map(|precision| {
            let mut settings = settings(Order::Two, precision, 0.14);
            settings.gravity.deterministic = false;
            settings.fixed_step = Some(STEP);
            let mut integrator = Integrator::new(device, settings, &start).unwrap();
            at(&mut integrator, 6.0 * STEP).velocity[7][0] - start.velocity[7][0]
        });
        assert!((kicks[0] / kicks[1] - 1.0).abs() < 1e-9, "{kicks:?}");
    }
}

#[test]
fn a_collision_in_a_crowded_step_is_named() {
    for device in devices() {
        let mut start = cluster(device);
        // Too light to deflect each other, and too far out to be deflected by as much as a rounding error.
        for (body, side) in [(7, 1.0), (8, -1.0)] {
            start.position[body] = [1e30, side, 1.0];
            start.velocity[body] = [0.0, -side, 0.0];
            start.mass[body] = 1e-30;
        }
        let mut settings = settings(Order::Two, Precision::Double, 0.14);
        settings.gravity.deterministic = false;
        settings.fixed_step = Some(0.5);
        let outcome = Integrator::new(device, settings, &start).unwrap().advance(2.0, Duration::MAX);
        let Err(Error::Collision { body, neighbour, .. }) = outcome else { panic!("{outcome:?}") };
        assert_eq!(body + neighbour, 15);
    }
}
