//! Sources that stay on the device: updates, prediction and choices of sinks.

use mote::gravity::{Body, Order, Settings, Sinks, oracle};

use super::{assert_close, load, precisions, schemes, sphere};
use crate::common::{assert_mentions, devices, message};

/// The Taylor series term by term, cut off as `order` cuts it.
fn predicted(body: &Body, order: Order, time: f64) -> Body {
    let stored: Vec<[f64; 3]> = [body.position, body.velocity]
        .into_iter()
        .chain(body.derivatives)
        .take(order.number() as usize)
        .collect();
    let series = |level: usize| {
        [0, 1, 2].map(|axis| {
            let term = |(power, vector): (i32, &[f64; 3])| {
                vector[axis] * (time - body.time).powi(power) / f64::from((1..=power).product::<i32>())
            };
            (0..).zip(stored.iter().skip(level)).map(term).sum()
        })
    };
    Body { position: series(0), velocity: series(1), derivatives: [2, 3, 4, 5, 6, 7].map(series), ..*body }
}

/// Bodies at different times, with every derivative set.
fn staggered(count: usize) -> Vec<Body> {
    let stagger = |body: Body| Body {
        time: f64::from(body.id % 4) / 8.0,
        derivatives: [1.0, -2.0, 3.0, 5.0, -7.0, 11.0]
            .map(|scale| [1, 2, 0].map(|axis| scale * body.velocity[axis])),
        ..body
    };
    sphere(count).into_iter().map(stagger).collect()
}

#[test]
fn sources_are_predicted_and_given_sinks_are_not() {
    let bodies = staggered(150);
    for (device, settings) in schemes() {
        let now: Vec<Body> = bodies.iter().map(|body| predicted(body, settings.order, 0.5)).collect();
        let mut gravity = load(device, settings, &bodies);
        gravity.predict(0.5).unwrap();
        // The given sinks have the ids of sources, at other places.
        let choices = [
            (Sinks::Sources, &now[..]),
            (Sinks::Among(&[149, 3, 3]), &[now[149], now[3], now[3]]),
            (Sinks::Given(&bodies[5..45]), &bodies[5..45]),
            (Sinks::Among(&[]), &[]),
        ];
        for (sinks, expected) in choices {
            gravity.select(sinks).unwrap();
            assert_close(
                &gravity.fields().unwrap(),
                &oracle::fields(&settings, expected, &now),
                device,
                settings,
            );
        }
    }
}

#[test]
fn updates_reach_sources_and_selected_sinks() {
    for (device, settings) in precisions(Order::Six) {
        let mut bodies = sphere(200);
        let mut gravity = load(device, settings, &bodies);
        gravity.select(Sinks::Among(&[0, 130, 199])).unwrap();
        let rounds = [
            vec![
                (130, Body { position: [9.0; 3], ..bodies[130] }),
                (130, Body { position: [0.1; 3], ..bodies[130] }),
            ],
            vec![(5, Body { mass: 0.0, ..bodies[5] }), (199, Body { id: 6, ..bodies[199] })],
            vec![(5, Body { mass: 1e9, position: [1e12, 0.0, 0.0], ..bodies[5] })],
            vec![],
        ];
        for changes in rounds {
            // An evaluation that was started before the update must not be the one that is read.
            gravity.start().unwrap();
            gravity.update(&changes).unwrap();
            changes.iter().for_each(|&(address, body)| bodies[address as usize] = body);
            let truth = oracle::fields(&settings, &[bodies[0], bodies[130], bodies[199]], &bodies);
            assert_close(&gravity.fields().unwrap(), &truth, device, settings);
        }
    }
}

#[test]
fn a_prediction_far_beyond_the_loaded_bodies_is_still_right() {
    let bodies = sphere(20);
    for (device, settings) in precisions(Order::Two) {
        let now: Vec<Body> = bodies.iter().map(|body| predicted(body, Order::Two, 1e14)).collect();
        let mut gravity = load(device, settings, &bodies);
        gravity.predict(1e14).unwrap();
        assert_close(&gravity.fields().unwrap(), &oracle::fields(&settings, &now, &now), device, settings);
    }
}

#[test]
fn a_refused_call_changes_nothing() {
    let bodies = sphere(10);
    let settings = Settings::default();
    for device in devices() {
        let mut gravity = load(device, settings, &bodies);
        let moved = Body { position: [5.0; 3], ..bodies[0] };
        assert_mentions(&message(gravity.update(&[(0, moved), (10, moved)])), &["address 10"]);
        assert_mentions(
            &message(gravity.update(&[(0, moved), (4, Body { mass: -1.0, ..moved })])),
            &["body 4"],
        );
        assert_mentions(&message(gravity.select(Sinks::Among(&[1, 10]))), &["address 10"]);
        assert_mentions(&message(gravity.predict(f64::NAN)), &["time"]);
        assert_close(
            &gravity.fields().unwrap(),
            &oracle::fields(&settings, &bodies, &bodies),
            device,
            settings,
        );
    }
}

#[test]
fn every_evaluation_is_right_while_the_tuner_sweeps() {
    let bodies = sphere(70);
    for (device, settings) in precisions(Order::Four) {
        let mut gravity = load(device, settings, &bodies);
        let truth = oracle::fields(&settings, &bodies, &bodies);
        let calls = (1..1000).find(|_| {
            assert_close(&gravity.fields().unwrap(), &truth, device, settings);
            gravity.is_tuned()
        });
        assert!(calls.is_some_and(|calls| calls > 1));
    }
}
