//! Orbits whose course is known.

use std::f64::consts::TAU;
use std::time::Duration;

use mote::gravity::{Order, Precision};
use mote::nbody::Integrator;
use mote::{Device, DeviceChoice, Particles};

use super::{at, energy, evolved, kepler, miss, settings};
use crate::common::{devices, particles};

#[test]
fn each_scheme_converges_at_its_order() {
    // Small enough to be asymptotic, and large enough to stay clear of rounding.
    for (order, eta) in [(Order::Two, 0.02), (Order::Four, 0.06), (Order::Six, 0.15), (Order::Eight, 0.3)] {
        for device in devices() {
            // At any one time the leading error may happen to vanish.
            let error = |eta| {
                let mut integrator =
                    Integrator::new(device, settings(order, Precision::Double, eta), &kepler(0.9, 0.0))
                        .unwrap();
                let error_at = |time| miss(&at(&mut integrator, time).position, &kepler(0.9, time).position);
                [3.0, 3.25, 4.0, 6.0].map(error_at).into_iter().fold(0.0, f64::max)
            };
            let coarse = error(eta);
            let fine = error(eta / 4.0);
            let measured = (coarse / fine).log(4.0);
            println!("order {order} on {}: {coarse:.1e}, {fine:.1e}, {measured:.2}", device.info().name);
            assert!(
                (-0.3..1.1).contains(&(measured - f64::from(order.number()))),
                "order {order} measures {measured}"
            );
        }
    }
}

#[test]
fn the_figure_eight_closes() {
    let [x, y] = [0.97000436, -0.24308753];
    let [vx, vy] = [0.466203685, 0.43236573];
    let start = particles(&[
        [1.0, x, y, 0.0, vx, vy, 0.0],
        [1.0, -x, -y, 0.0, vx, vy, 0.0],
        [1.0, 0.0, 0.0, 0.0, -2.0 * vx, -2.0 * vy, 0.0],
    ]);
    for (order, eta) in [(Order::Four, 0.02), (Order::Six, 0.1), (Order::Eight, 0.2)] {
        for device in devices() {
            let end = evolved(device, settings(order, Precision::Double, eta), &start, 6.32591398);
            // The start has eight digits.
            assert!(miss(&end.position, &start.position) < 5e-8, "order {order}");
        }
    }
}

#[test]
fn a_fixed_leapfrog_step_has_no_drift_in_energy() {
    let cpu = Device::open(DeviceChoice::Cpu).unwrap();
    let start = kepler(0.5, 0.0);
    let mut settings = settings(Order::Two, Precision::Double, 0.14);
    settings.fixed_step = Some(0.01);
    for device in devices() {
        let mut integrator = Integrator::new(device, settings, &start).unwrap();
        at(&mut integrator, 1.005);
        assert_eq!((integrator.block_steps(), integrator.particle_steps()), (100, 200));
    }
    let mut integrator = Integrator::new(&cpu, settings, &start).unwrap();
    let mut worst_from = |orbit: f64| {
        let energies = (0..100).map(|part| {
            energy(&cpu, &settings, &at(&mut integrator, TAU * (orbit + f64::from(part) / 100.0)))
        });
        energies.map(|energy| (energy + 0.09375).abs()).fold(0.0, f64::max)
    };
    let first = worst_from(0.0);
    let hundredth = worst_from(99.0);
    assert!(first < 1e-4 && hundredth < 1.1 * first, "{first:e}, then {hundredth:e}");
}

#[test]
fn a_cluster_takes_the_same_course_in_every_scheme_and_precision() {
    let mut start = Particles::plummer(150, 3);
    // Unequal masses, and test particles among them.
    start.mass.iter_mut().enumerate().for_each(|(body, mass)| *mass *= [0.5, 2.0, 0.0, 1.5][body % 4]);
    let softened = |order, precision, eta| {
        let mut settings = settings(order, precision, eta);
        settings.gravity.softening = 0.05;
        settings.gravity.g = 1.5;
        settings
    };
    let cpu = Device::open(DeviceChoice::Cpu).unwrap();
    let exact = softened(Order::Eight, Precision::Double, 0.05);
    let truth = evolved(&cpu, exact, &start, 0.1);
    assert!((energy(&cpu, &exact, &truth) - energy(&cpu, &exact, &start)).abs() < 1e-13);
    for device in devices() {
        for (order, tolerance) in Order::ALL.into_iter().zip([3e-4_f64, 1e-5, 1e-7, 1e-8]) {
            for (precision, rounding) in Precision::ALL.into_iter().zip([1e-6, 2e-7, 0.0]) {
                let end = evolved(device, softened(order, precision, 0.14), &start, 0.1);
                let error = miss(&end.velocity, &truth.velocity).max(miss(&end.position, &truth.position));
                println!("order {order} in {precision} on {}: {error:.1e}", device.info().name);
                assert!(error < tolerance.max(rounding));
            }
        }
    }
}

#[test]
fn bodies_take_steps_of_their_own() {
    for device in devices() {
        let mut integrator = Integrator::new(
            device,
            settings(Order::Four, Precision::Double, 0.14),
            &Particles::plummer(100, 1),
        )
        .unwrap();
        at(&mut integrator, 0.25);
        assert!(integrator.particle_steps() < 20 * integrator.block_steps());
    }
}

#[test]
fn neither_outputs_nor_pauses_change_a_bit_of_the_trajectory() {
    let start = Particles::plummer(70, 2);
    for (order, precision) in [
        (Order::Two, Precision::Single),
        (Order::Four, Precision::DoubleSingle),
        (Order::Eight, Precision::Double),
    ] {
        let mut settings = settings(order, precision, 0.14);
        settings.gravity.softening = 0.02;
        for device in devices() {
            let mut watched = Integrator::new(device, settings, &start).unwrap();
            assert_eq!(at(&mut watched, 0.0), start);
            for time in [1e-9, 0.013, 0.013, 0.07] {
                while !watched.advance(time, Duration::ZERO).unwrap() {}
                watched.particles_at(time).unwrap();
                watched.particles_at(watched.time()).unwrap();
            }
            assert!(at(&mut watched, 0.1) == evolved(device, settings, &start, 0.1));
        }
    }
}
