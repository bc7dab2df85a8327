//! Inputs that other codes answer with NaN or a wrong number.

use mote::gravity::{Body, Gravity, Order, Precision, Settings, Sinks, oracle};
use mote::{Error, Particles};

use super::{accelerated, bare, check_all_pairs, check_every_candidate, load, precisions, schemes, sphere};
use crate::common::{assert_mentions, devices, message};

#[test]
fn no_bodies_one_body_and_a_warp_and_one() {
    for (device, settings) in schemes() {
        assert!(check_all_pairs(device, settings, &[]).potential.is_empty());
        assert_eq!(check_all_pairs(device, settings, &sphere(1)).acceleration, [[0.0; 3]]);
        check_all_pairs(device, settings, &sphere(33));

        let mut nothing = load(device, settings, &[]);
        nothing.select(Sinks::Given(&sphere(2))).unwrap();
        assert_eq!(nothing.fields().unwrap().potential, [0.0, 0.0]);
    }
}

#[test]
fn massless_bodies_feel_forces_and_exert_none() {
    let mut bodies = sphere(300);
    bodies.iter_mut().filter(|body| body.id % 3 != 1).for_each(|body| body.mass = 0.0);
    bodies[3].position = bodies[0].position;
    let dust: Vec<Body> = bodies.iter().map(|body| Body { mass: 0.0, ..*body }).collect();
    for (device, settings) in schemes() {
        check_all_pairs(device, settings, &bodies);
        assert_eq!(check_all_pairs(device, settings, &dust).potential, [0.0; 300]);
    }
}

#[test]
fn massless_bodies_cost_nothing_as_sources() {
    // As sources they would make 10^10 pairs, which the emulator does not finish.
    let mut bodies = bare(&Particles::plummer(100_000, 2));
    bodies.iter_mut().filter(|body| body.id % 50_000 != 7).for_each(|body| body.mass = 0.0);
    let massive = [bodies[7], bodies[50_007]];
    for device in devices() {
        let settings = Settings::default();
        let found = load(device, Settings::default(), &bodies).fields().unwrap();
        assert_eq!(found.potential.len(), bodies.len());
        let errors = oracle::relative_errors(
            &found.acceleration,
            &oracle::fields(&settings, &bodies, &massive).acceleration,
        );
        assert!(errors[errors.len() - 1] < 1e-12);
    }
}

#[test]
fn any_units_give_the_same_digits() {
    // Length, mass and G: a star cluster in SI and in cgs, and a cloud of atoms in SI.
    for (length, mass, g) in
        [(3.1e16, 2e33, 6.674e-11), (3.1e18, 2e36, 6.674e-8), (1e-9, 1e-25, 6.674e-11_f64)]
    {
        let speed = (g * mass / length).sqrt();
        let scaled = |body: Body| Body {
            mass: body.mass * mass,
            position: body.position.map(|x| x * length),
            velocity: body.velocity.map(|v| v * speed),
            ..body
        };
        for (device, mut settings) in schemes() {
            settings.g = g;
            check_all_pairs(
                device,
                settings,
                &accelerated(settings, sphere(40).into_iter().map(scaled).collect()),
            );
        }
    }
}

#[test]
fn a_close_pair_is_right_at_any_separation_and_anywhere() {
    for (centre, gap) in [(0.3, 1e-8), (0.01, 1e-8), (100.0, 1e-8), (1.0, 1e-6), (1.0, 3e-5), (1.0, 1e-13)] {
        // The two are in different chunks of sources, and each has its own velocity and acceleration.
        let mut bodies = sphere(140);
        bodies[1].position = [centre, -0.7 * centre, 0.2];
        bodies[139].position = [centre + 0.6 * gap, -0.7 * centre + 0.8 * gap, 0.2];
        for (device, settings) in schemes() {
            check_all_pairs(device, settings, &bodies);
        }
    }
}

#[test]
fn a_close_pair_does_not_drown_the_snap_and_crackle_of_the_others() {
    // The accelerations are the true ones: huge and opposite. A massless partner's are only huge.
    for (count, gap, mass) in [(3, 1e-8, 1.0), (140, 1e-8, 1.0), (140, 1e-5, 1.0), (140, 1e-13, 0.0)] {
        let mut bodies = sphere(count);
        bodies[0].position = [0.0; 3];
        bodies[count - 1].position = [gap, 0.0, 0.0];
        bodies[count - 1].mass *= mass;
        let bodies = accelerated(Settings::default(), bodies);
        for (device, settings) in schemes().filter(|(_, settings)| settings.precision != Precision::Double) {
            // Double has the same cancellation with more digits to lose, so it is the measure here.
            let mut double = settings;
            double.precision = Precision::Double;
            let truth = load(device, double, &bodies).fields().unwrap();
            let found = load(device, settings, &bodies).fields().unwrap();
            for (found, truth) in found.vectors().into_iter().zip(truth.vectors()) {
                let errors = oracle::relative_errors(found, truth);
                assert!(
                    errors.last().is_none_or(|&worst| worst < 1e-3),
                    "{:?} with {settings:?}",
                    errors.last()
                );
            }
        }
    }
}

#[test]
fn a_close_pair_is_noticed_by_every_candidate_whatever_the_masses() {
    let mut bodies = sphere(700);
    bodies[20].position = [1.0, 0.0, 0.0];
    bodies[690].position = [1.0 + 3.3e-7, 0.0, 0.0];
    bodies[690].mass = 1e-12;
    bodies[691].mass = 1e3;
    for (device, mut settings) in precisions(Order::Two) {
        settings.softening = 1e-7;
        check_every_candidate(device, settings, &bodies);
    }
}

#[test]
fn a_body_far_away_and_a_mass_far_smaller_are_right() {
    for distance in [1e6, 1e15, 1e30] {
        let mut bodies = sphere(40);
        bodies[17].position = [distance, 0.0, 0.3 * distance];
        for (device, settings) in schemes() {
            check_all_pairs(device, settings, &bodies);
        }
    }
    for ratio in [1e-10, 1e-20, 1e-30, 1e-50] {
        let mut bodies = sphere(2);
        bodies[1].mass *= ratio;
        for (device, settings) in schemes() {
            check_all_pairs(device, settings, &bodies);
        }
    }
}

#[test]
fn products_of_small_masses_do_not_underflow_in_any_candidate() {
    // A heavy body far off sets the scale, yet the light ones feel mostly each other.
    for (heavy, light) in [(1.0, 1e-12), (1.0, 1e-25), (1e-170, 1e-171)] {
        let mut bodies: Vec<Body> =
            sphere(140).into_iter().map(|body| Body { mass: light, ..body }).collect();
        bodies[70] = Body { mass: heavy, position: [10.0 * (heavy / light).sqrt(), 0.0, 0.0], ..bodies[70] };
        for (device, settings) in precisions(Order::Four) {
            check_every_candidate(device, settings, &bodies);
        }
    }
}

#[test]
fn two_bodies_at_one_point_are_named_unless_softened() {
    for mass in [0.01, 0.0] {
        let mut bodies = sphere(150);
        bodies[140] = Body { position: bodies[9].position, mass, ..bodies[140] };
        for (device, mut settings) in schemes() {
            let mut gravity = load(device, settings, &bodies);
            let error = gravity.fields().unwrap_err();
            let named = matches!(
                error,
                Error::Coincident { sink: 9, source_address: 140 }
                    | Error::Coincident { sink: 140, source_address: 9 }
            );
            assert!(named, "{error}");

            // The failure leaves nothing behind.
            gravity.update(&[(140, Body { id: 9, ..bodies[140] })]).unwrap();
            assert!(gravity.fields().unwrap().potential.iter().all(|potential| *potential < 0.0));

            settings.softening = 0.01;
            check_all_pairs(device, settings, &bodies);
        }
    }
}

#[test]
fn a_field_beyond_double_precision_is_named() {
    let mut bodies = sphere(3);
    bodies[0].position = [0.0; 3];
    bodies[2].position = [1e-120, 0.0, 0.0];
    for (device, settings) in precisions(Order::Four) {
        assert_mentions(
            &message(load(device, settings, &bodies).fields()),
            &["body 0 overflows", "body 2 is 1e-120 away"],
        );
    }
}

#[test]
fn values_out_of_range_are_refused_by_name() {
    let device = &devices()[0];
    let good = sphere(3);
    let refusal = |bad: Body| message(Gravity::new(device, Settings::default(), &[good[0], bad]));
    assert_mentions(&refusal(Body { mass: -1.0, ..good[1] }), &["body 1", "mass -1"]);
    assert_mentions(&refusal(Body { mass: f64::NAN, ..good[1] }), &["body 1", "mass NaN"]);
    assert_mentions(&refusal(Body { position: [0.0, f64::NAN, 0.0], ..good[1] }), &["body 1", "position"]);
    assert_mentions(&refusal(Body { velocity: [1e200; 3], ..good[1] }), &["body 1", "velocity"]);
    assert_mentions(&refusal(Body { time: f64::INFINITY, ..good[1] }), &["body 1", "time"]);

    let mut settings = Settings::default();
    settings.softening = -0.1;
    assert_mentions(&message(Gravity::new(device, settings, &good)), &["softening"]);
    let uneven = Particles { mass: vec![1.0], ..Particles::default() };
    assert_mentions(&message(Gravity::of_particles(device, Settings::default(), &uneven)), &["[1, 0, 0]"]);
}
