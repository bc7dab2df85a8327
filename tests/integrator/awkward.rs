//! Systems that stall, blur or break a Hermite code.

use std::f64::consts::TAU;
use std::time::Duration;

use mote::gravity::{Order, Precision};
use mote::nbody::{Integrator, Settings};
use mote::{Error, Particles};

use super::{at, evolved, kepler, miss, settings};
use crate::common::{assert_mentions, devices, message, particles};

#[test]
fn bodies_that_feel_nothing_go_straight_on() {
    let lone = [2.0, 1.0, 0.0, 0.0, 0.5, 0.0, -1.0];
    let ghost = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    for rows in [&[][..], &[lone], &[ghost, ghost]] {
        for (device, order) in devices().iter().flat_map(|device| Order::ALL.map(|order| (device, order))) {
            let start = particles(rows);
            let end = evolved(device, settings(order, Precision::DoubleSingle, 0.14), &start, 8.0);
            assert_eq!((end.len(), &end.velocity), (rows.len(), &start.velocity));
            for (row, position) in rows.iter().zip(end.position) {
                assert!(
                    miss(&[position], &[[0, 1, 2].map(|axis| row[1 + axis] + 8.0 * row[4 + axis])]) < 1e-14
                );
            }
        }
    }
}

#[test]
fn a_body_at_a_centre_of_symmetry_does_not_stall_the_run() {
    let speed = (1.0 + 1e-3 / 3_f64.sqrt()).sqrt();
    let ring = [0.0, 1.0, 2.0].map(|third| (TAU * third / 3.0).sin_cos());
    let moons = ring.map(|(sin, cos)| [1e-3, cos, sin, 0.0, -speed * sin, speed * cos, 0.0]);
    let start = particles(&[&[[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]][..], &moons].concat());
    for device in devices() {
        let cases =
            Order::ALL.into_iter().flat_map(|order| Precision::ALL.map(|precision| (order, precision)));
        for ((order, precision), eta) in cases.flat_map(|case| [(case, 0.05), (case, 0.02)]) {
            let mut integrator = Integrator::new(device, settings(order, precision, eta), &start).unwrap();
            while !integrator.advance(TAU / speed, Duration::ZERO).unwrap() {
                assert!(
                    integrator.block_steps() as f64 * eta < 100.0,
                    "order {order} in {precision}, at {eta}"
                );
            }
            // Leapfrog lags by a third of its step squared a radian, and its step may be a little over eta.
            let bound = if order == Order::Two { 0.5 * TAU * eta * eta } else { 1e-3 };
            let missed = miss(&at(&mut integrator, TAU / speed).position, &start.position);
            assert!(missed < bound, "order {order} in {precision} misses by {missed}");
        }
    }
}

#[test]
fn steps_grow_from_the_pericentre_of_a_very_eccentric_orbit() {
    let eccentricity = 0.9999_f64;
    let half_period = TAU / 2.0;
    let speed = ((1.0 + eccentricity) / (1.0 - eccentricity)).sqrt();
    let start = particles(
        &[1.0, -1.0]
            .map(|side| [0.5, 0.5 * side * (1.0 - eccentricity), 0.0, 0.0, 0.0, 0.5 * side * speed, 0.0]),
    );
    for device in devices() {
        let mut integrator =
            Integrator::new(device, settings(Order::Six, Precision::Double, 0.03), &start).unwrap();
        while !integrator.advance(half_period, Duration::ZERO).unwrap() {
            assert!(integrator.block_steps() < 2000);
        }
        let apocentre = [-1.0, 1.0].map(|side| [0.5 * side * (1.0 + eccentricity), 0.0, 0.0]);
        assert!(miss(&at(&mut integrator, half_period).position, &apocentre) < 1e-5);
    }
}

#[test]
fn a_pair_too_close_for_f32_is_followed_in_double() {
    const SIZE: f64 = 1.0 / (1_u64 << 30) as f64;
    let shrunk = |mut pair: Particles| {
        pair.position.iter_mut().flatten().for_each(|part| *part = *part * SIZE + 1.0 / 1024.0);
        pair.velocity.iter_mut().flatten().for_each(|part| *part /= SIZE.sqrt());
        // Enough distant test particles to pull the centre of the `f32` coordinates away.
        (0..3).for_each(|body| pair.push(0.0, [-3.0 - f64::from(body), 2.0, 1.0], [0.0; 3]));
        pair
    };
    for device in devices() {
        for precision in [Precision::Single, Precision::DoubleSingle] {
            let end = evolved(
                device,
                settings(Order::Six, precision, 0.1),
                &shrunk(kepler(0.3, 0.0)),
                3.0 * SIZE.powf(1.5),
            );
            assert!(miss(&end.position, &shrunk(kepler(0.3, 3.0)).position) < 1e-6 * SIZE);
        }
    }
}

#[test]
fn si_units_are_as_good_as_any() {
    let g = 6.674e-11;
    let [mass, length] = [2e30_f64, 3e16];
    let time = (length.powi(3) / (g * mass)).sqrt();
    let mut start = kepler(0.6, 0.0);
    start.mass.iter_mut().for_each(|part| *part *= mass);
    start.position.iter_mut().flatten().for_each(|part| *part *= length);
    start.velocity.iter_mut().flatten().for_each(|part| *part *= length / time);
    for (device, precision) in
        devices().iter().flat_map(|device| Precision::ALL.map(|precision| (device, precision)))
    {
        let mut settings = settings(Order::Eight, precision, 0.2);
        settings.gravity.g = g;
        let end = evolved(device, settings, &start, 4.0 * time);
        let scaled: Vec<_> = end.position.iter().map(|position| position.map(|part| part / length)).collect();
        assert!(miss(&scaled, &kepler(0.6, 4.0).position) < 1e-5 && end.mass == start.mass);
    }
}

#[test]
fn a_head_on_collision_is_named_and_stays_an_error() {
    let start = particles(&[
        [0.0, 0.0, 50.0, 0.0, 0.0, 0.0, 0.0],
        [1.0, -1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    ]);
    for (device, order) in devices().iter().flat_map(|device| Order::ALL.map(|order| (device, order))) {
        let mut integrator =
            Integrator::new(device, settings(order, Precision::Double, 0.14), &start).unwrap();
        let Err(Error::Collision { time, body, neighbour, distance }) =
            integrator.advance(10.0, Duration::MAX)
        else {
            panic!("order {order} went through")
        };
        // They fall for pi / sqrt(2).
        assert!((time - 2.2214).abs() < 0.01 && body + neighbour == 3 && distance < 1e-6);
        assert_mentions(&message(integrator.particles_at(time)), &["too short", "Soften"]);
    }
}

#[test]
fn wrong_arguments_are_refused() {
    let device = &devices()[0];
    let start = kepler(0.5, 0.0);
    let refusal = |change: fn(&mut Settings)| {
        let mut settings = Settings::default();
        change(&mut settings);
        message(Integrator::new(device, settings, &start))
    };
    assert_mentions(&refusal(|settings| settings.eta = 0.0), &["eta is 0"]);
    assert_mentions(&refusal(|settings| settings.eta = f64::NAN), &["eta is NaN"]);
    assert_mentions(&refusal(|settings| settings.fixed_step = Some(0.1)), &["order 2"]);
    assert_mentions(&refusal(|settings| settings.gravity.softening = -1.0), &["softening"]);
    assert_mentions(
        &message(Integrator::new(device, Settings::default(), &particles(&[[1.0; 7]; 2]))),
        &["bodies 0 and 1"],
    );

    let mut integrator = Integrator::new(device, Settings::default(), &start).unwrap();
    assert_mentions(&message(integrator.advance(f64::NAN, Duration::MAX)), &["time is NaN"]);
    assert_mentions(&message(integrator.particles_at(3.0)), &["t = 3", "the run is at 0"]);
    at(&mut integrator, 3.0);
    assert_mentions(&message(integrator.particles_at(1.0)), &["t = 1"]);
}
