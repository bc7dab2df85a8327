//! Where `f32` terms fall short, an evaluation makes up for it or says so.

use mote::Particles;
use mote::gravity::{Body, Order, Precision, oracle};

use super::{load, precisions, sphere};
use crate::cards::with_input;
use crate::common::{assert_mentions, stderr_of};

/// A Plummer sphere whose first two bodies circle each other at a `separation`.
pub fn with_tight_binary(separation: f64) -> Particles {
    let mut stars = Particles::plummer(100, 4);
    let speed = (0.5 * stars.mass[0] / separation).sqrt();
    for (body, side) in [(0, 1.0), (1, -1.0)] {
        stars.position[body] = [0.3 + 0.5 * side * separation, 0.0, 0.0];
        stars.velocity[body] = [0.0, side * speed, 0.0];
    }
    stars
}

#[test]
fn a_jerk_that_cancels_is_warned_of() {
    let said = |stars: &Particles, options: &str| {
        let scratch = with_input(stars);
        stderr_of(&mut scratch.mote(&format!("gravity in.txt {options}")), 0)
    };
    let tight = with_tight_binary(1e-9);
    for precision in ["--precision single", "--precision double-single"] {
        assert_mentions(&said(&tight, precision), &["jerk at body", "tight binary", "use double"]);
        assert_eq!(said(&with_tight_binary(1e-3), precision), "");
        assert_eq!(said(&tight, &format!("{precision} --order 2")), "");
    }
    assert_eq!(said(&tight, "--precision double"), "");

    // A fast body on its own cancels nothing.
    let mut runaway = Particles::plummer(100, 4);
    runaway.velocity[0][0] = 1e4;
    assert_eq!(said(&runaway, "--precision single"), "");
}

#[test]
fn the_frame_follows_sources_that_are_replaced_or_predicted_far() {
    let moved = |shift: f64| {
        let moved = sphere(200).into_iter().map(|body| Body {
            position: body.position.map(|x| x + shift),
            velocity: body.velocity.map(|v| v + 1e3),
            ..body
        });
        moved.collect::<Vec<_>>()
    };
    for (device, settings) in precisions(Order::Four).filter(|it| it.1.precision != Precision::Double) {
        let check = |gravity: &mut mote::gravity::Gravity, bodies: &[Body]| {
            let found = gravity.fields().unwrap();
            let truth = oracle::fields(&settings, bodies, bodies);
            for (found, truth) in [(found.acceleration, truth.acceleration), (found.jerk, truth.jerk)] {
                let median = oracle::relative_errors(&found, &truth)[bodies.len() / 2];
                assert!(median < 1e-6, "{median:e} with {settings:?}");
            }
        };
        let placeholders = Vec::from_iter((0..200).map(|id| Body { id, ..Body::default() }));
        let mut replaced = load(device, settings, &placeholders);
        replaced.update(&Vec::from_iter((0..).zip(moved(100.0)))).unwrap();
        check(&mut replaced, &moved(100.0));

        let drifting =
            Vec::from_iter(moved(0.0).into_iter().map(|body| Body { derivatives: [[0.0; 3]; 6], ..body }));
        let mut predicted = load(device, settings, &drifting);
        predicted.predict(0.1).unwrap();
        let later = |body: &Body| Body {
            position: [0, 1, 2].map(|axis| body.position[axis] + 0.1 * body.velocity[axis]),
            ..*body
        };
        check(&mut predicted, &Vec::from_iter(drifting.iter().map(later)));
    }
}
