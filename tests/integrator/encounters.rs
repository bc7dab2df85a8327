//! Random flybys and scatterings. Block steps and the few-body scheme share no formula, so each checks the other.

use std::f64::consts::TAU;

use kernels_gpu::vector::{Vector, cross, length, scaled, sum};
use mote::Particles;
use mote::gravity::{Order, Precision};
use mote::nbody::{Integrator, Regularisation};
use proptest::prelude::*;

use super::{at, energy, evolved, kepler, miss, regularised, settings};
use crate::common::{devices, particles, seeded};

/// A direction, and one across it.
fn directions() -> impl Strategy<Value = [Vector<f64>; 2]> {
    let direction = || {
        (-1.0..1.0_f64, 0.0..TAU).prop_map(|(z, angle)| {
            let radius = (1.0 - z * z).sqrt();
            [radius * angle.cos(), radius * angle.sin(), z]
        })
    };
    (direction(), direction()).prop_map(|(along, other)| {
        let across = cross(along, other);
        [along, scaled(length(across).recip(), across)]
    })
}

fn by_few_body_scheme(start: &Particles, time: f64) -> Particles {
    evolved(&devices()[0], regularised(Regularisation::WithoutSlowDown, 0.02), start, time)
}

fn reversed(mut bodies: Particles) -> Particles {
    bodies.velocity.iter_mut().for_each(|velocity| *velocity = scaled(-1.0, *velocity));
    bodies
}

/// With so many massless bodies, from `radius` outwards, that the system takes block steps and groups form in it.
fn among_others(bodies: &Particles, radius: f64) -> Particles {
    let mut all = bodies.clone();
    for place in 0..16 {
        let distance = radius * (1.0 + f64::from(place) / 16.0);
        let speed = (bodies.total_mass() / distance).sqrt();
        let (sin, cos) = f64::from(place).sin_cos();
        all.push(0.0, [distance * cos, distance * sin, 0.0], [-speed * sin, speed * cos, 0.0]);
    }
    all
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_step_jumps_over_a_flyby(
        [along, across] in directions(),
        digits in 5.0..7.0_f64,
        speed in 0.2..0.8_f64,
        deflection in 0.05..0.3_f64,
        time in 0.3..0.8_f64,
        order in prop::sample::select(vec![Order::Two, Order::Four, Order::Six, Order::Eight]),
        softens: bool,
    ) {
        // An error before the flyby that is not small beside its distance would change it. So steps are short, and
        // leapfrog gets wider flybys.
        let (digits, eta) = if order == Order::Two { (digits - 1.5, 0.002) } else { (digits, 0.03) };
        let mass = 10_f64.powf(-digits);
        let distance = 2.0 * mass / (speed * speed * deflection);
        let mut closest = particles(&[[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [mass, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]]);
        let position = sum(closest.position[1], scaled(distance, across));
        closest.push(0.0, position, sum(closest.velocity[1], scaled(speed, along)));
        let start = reversed(by_few_body_scheme(&reversed(closest.clone()), time));
        let truth = by_few_body_scheme(&closest, 0.5);

        let mut plain = settings(order, Precision::Double, eta);
        plain.gravity.softening = if softens { 1e-3 * distance } else { 0.0 };
        let grouped = regularised(Regularisation::WithSlowDown, 0.03);
        for device in devices() {
            for (settings, start) in [(plain, start.clone()), (grouped, among_others(&start, 2.0))] {
                let end = evolved(device, settings, &start, time + 0.5);
                let miss = miss(&end.position[..3], &truth.position);
                let bend = 0.5 * speed * deflection;
                prop_assert!(miss < 0.05 * bend, "{miss:e} of {bend:e}");
            }
        }
    }

    #[test]
    fn a_binary_and_a_single_star_scatter_alike_in_every_scheme(
        [along, across] in directions(),
        eccentricity in 0.0..0.9_f64,
        phase in 0.0..TAU,
        mass in 0.1..2.0_f64,
        speed in 1.5..3.0_f64,
        impact in 0.0..3.0_f64,
    ) {
        let mut start = kepler(eccentricity, phase);
        start.push(mass, sum(scaled(-20.0, along), scaled(impact, across)), scaled(speed, along));
        let time = 30.0 / speed;
        let truth = evolved(&devices()[0], settings(Order::Eight, Precision::Double, 0.1), &start, time);

        let by_default = regularised(Regularisation::WithSlowDown, 0.14);
        let end = evolved(&devices()[0], by_default, &start, time);
        prop_assert!(miss(&end.position, &truth.position) < 1e-5);
        for device in devices() {
            let end = evolved(device, by_default, &among_others(&start, 100.0), time);
            let change = energy(device, &by_default, &end) - energy(device, &by_default, &start);
            let miss = miss(&end.position[..3], &truth.position);
            prop_assert!(miss < 1e-2 && change.abs() < 1e-5, "{miss:e}, {change:e}");
        }
    }
}

#[test]
fn slow_down_does_not_change_the_outcome_of_a_scattering_from_afar() {
    for distance in [300.0, 1000.0, 30_000.0] {
        let mut start = kepler(0.5, 0.0);
        start.push(1.0, [-distance, 1.0, 0.5], [1.2, 0.0, 0.0]);
        let time = distance / 1.2 + 20.0;
        let end = evolved(&devices()[0], regularised(Regularisation::WithSlowDown, 0.14), &start, time);
        let miss = miss(&end.position, &by_few_body_scheme(&start, time).position);
        assert!(miss < 1e-2, "from {distance}: {miss:e}");
    }
}

#[test]
fn a_stable_triple_does_not_cost_its_inner_orbits() {
    const OUTER: f64 = 300.0;
    let mut start = kepler(0.5, 0.0);
    start.push(1.0, [0.0, OUTER, 0.0], [(2.0 / OUTER).sqrt(), 0.0, 0.0]);
    let inner_orbits = 10_000_000;
    let device = &devices()[0];
    let settings = regularised(Regularisation::WithSlowDown, 0.14);
    let mut integrator = Integrator::new(device, settings, &start).unwrap();
    let end = at(&mut integrator, TAU * f64::from(inner_orbits));
    assert!(integrator.block_steps() < inner_orbits as u64 / 10, "{} steps", integrator.block_steps());
    assert!((energy(device, &settings, &end) / energy(device, &settings, &start) - 1.0).abs() < 1e-6);
}
