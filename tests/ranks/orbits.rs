//! Shared orbits against one process.

use std::time::Duration;

use mote::Particles;
use mote::gravity::{Order, Precision};
use mote::nbody::Integrator;

use super::on_ranks;
use crate::common::{assert_mentions, devices, kernel_device, message, particles};
use crate::integrator::ahmad_cohen::{with_encounters, with_lists};
use crate::integrator::{at, kepler, miss, settings};

#[test]
fn every_order_takes_the_steps_of_one_process() {
    let mut start = Particles::plummer(70, 5);
    start.mass[0] = 0.0;
    start.mass[33] = 0.0;
    for (device, order) in devices().iter().flat_map(|device| Order::ALL.map(|order| (device, order))) {
        let mut settings = settings(order, Precision::Double, 0.2);
        settings.gravity.softening = 0.05;
        let course = |mut integrator: Integrator| {
            ([0.05, 0.125].map(|time| at(&mut integrator, time)), integrator.particle_steps())
        };
        let (alone, steps) = course(Integrator::new(device, settings, &start).unwrap());
        for count in [2, 3] {
            let (shared, shared_steps) = on_ranks(device, count, |ranks| {
                course(Integrator::shared(device, ranks, settings, &start).unwrap())
            });
            assert_eq!(shared_steps, steps, "order {order} on {count} ranks");
            for (shared, alone) in shared.iter().zip(&alone) {
                let off =
                    miss(&shared.position, &alone.position).max(miss(&shared.velocity, &alone.velocity));
                assert!(off < 1e-12, "order {order} on {count} ranks is off by {off:e}");
            }
        }
    }
}

#[test]
fn many_slices_of_a_rank_are_added_up() {
    let start = Particles::plummer(900, 5);
    let precisions = [(Precision::DoubleSingle, 1e-8), (Precision::Double, 1e-13)];
    for (device, (precision, limit)) in
        devices().iter().flat_map(|device| precisions.map(|case| (device, case)))
    {
        let settings = settings(Order::Four, precision, 0.3);
        let time = 1e-3;
        let alone = at(&mut Integrator::new(device, settings, &start).unwrap(), time);
        let shared = on_ranks(device, 2, |ranks| {
            at(&mut Integrator::shared(device, ranks, settings, &start).unwrap(), time)
        });
        let off = miss(&shared.velocity, &alone.velocity);
        assert!(off < limit, "{precision} is off by {off:e}");
    }
}

#[test]
fn a_rank_without_sources_keeps_up() {
    for device in devices() {
        let settings = settings(Order::Six, Precision::Double, 0.1);
        let found = on_ranks(device, 3, |ranks| {
            at(&mut Integrator::shared(device, ranks, settings, &kepler(0.5, 0.0)).unwrap(), 1.0)
        });
        assert!(miss(&found.position, &kepler(0.5, 1.0).position) < 1e-8);

        let nobody = Particles::default();
        let found = on_ranks(device, 2, |ranks| {
            at(&mut Integrator::shared(device, ranks, settings, &nobody).unwrap(), 1.0)
        });
        assert!(found.is_empty());
    }
}

#[test]
fn a_collision_names_its_bodies() {
    let start = particles(&[
        [0.0, 0.0, 9.0, 0.0, 0.0, 0.0, 0.0],
        [1.0, -1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    ]);
    for device in devices() {
        let said = on_ranks(device, 2, |ranks| {
            let settings = settings(Order::Four, Precision::Double, 0.3);
            message(Integrator::shared(device, ranks, settings, &start).unwrap().advance(3.0, Duration::MAX))
        });
        assert_mentions(&said, &["body 1", "body 2", "too short"]);
    }
}

#[test]
fn the_neighbour_scheme_takes_the_course_of_one_process() {
    let device = kernel_device();
    let start = with_encounters();
    let alone = at(&mut Integrator::new(&device, with_lists(), &start).unwrap(), 0.1);
    let shared = on_ranks(&device, 3, |ranks| {
        at(&mut Integrator::shared(&device, ranks, with_lists(), &start).unwrap(), 0.1)
    });
    assert_eq!(shared, alone);
}
