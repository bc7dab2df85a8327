//! Storing, growing and predicting.

use std::time::{Duration, Instant};

use mote::device::DeviceKind;
use mote::gravity::Body;

use super::{EXACT, ROUNDED, check, cluster, loaded, sink, store};
use crate::common::devices;

/// Position, velocity and acceleration at `time`, from the first `terms` of the body's motion.
fn moved(body: &Body, time: f64, terms: usize) -> Body {
    let motion = [&[body.position, body.velocity], &body.derivatives[..terms - 2]].concat();
    let series = |level: usize| {
        let factor = |power: usize| (1..=power).map(|n| (time - body.time) / n as f64).product::<f64>();
        [0, 1, 2].map(|axis| (level..terms).map(|next| motion[next][axis] * factor(next - level)).sum())
    };
    Body { position: series(0), velocity: series(1), derivatives: [series(2); 6], ..*body }
}

#[test]
fn each_source_is_predicted_from_its_own_time() {
    let mut sources = cluster(300, 1);
    sources.iter_mut().zip(0..).for_each(|(body, row)| body.time = f64::from(row % 8) / 16.0);
    let at_one = |terms| sources.iter().map(|body| moved(body, 1.0, terms)).collect::<Vec<_>>();
    for device in devices() {
        let mut fourth = loaded::<1>(device, 2, &sources);
        let mut sixth = loaded::<2>(device, 2, &sources);
        fourth.predict(1.0).unwrap();
        sixth.predict(1.0).unwrap();
        check(&mut fourth, &at_one(4), &at_one(4)[..9], 0.0, ROUNDED);
        check(&mut sixth, &at_one(6), &at_one(6)[..9], 0.0, EXACT);
    }
}

#[test]
fn a_source_stays_where_it_was_stored_until_the_next_prediction() {
    let sources = cluster(40, 2);
    let predicted: Vec<Body> = sources.iter().map(|body| moved(body, 0.5, 4)).collect();
    let mixed = [&sources[..1], &predicted[1..]].concat();
    for device in devices() {
        let mut engine = loaded::<1>(device, 1, &sources);
        engine.predict(0.5).unwrap();
        store(&mut engine, 0, &sources[0]).unwrap();
        check(&mut engine, &mixed, &mixed, 0.0, ROUNDED);
        engine.predict(0.5).unwrap();
        check(&mut engine, &predicted, &predicted, 0.0, ROUNDED);
    }
}

#[test]
fn sources_grow_by_leaps_and_the_last_store_wins() {
    let mut sources = cluster(40_000, 3);
    for device in devices() {
        let mut engine = loaded::<1>(device, 2, &[]);
        let mut stored = 0;
        for count in [1, 70, 17_000, 40_000] {
            // Past a gap that is filled only later.
            store(&mut engine, count + 50, &sources[0]).unwrap();
            (stored..count).rev().for_each(|address| store(&mut engine, address, &sources[address]).unwrap());
            stored = count;
            for factor in [100.0, 0.02] {
                sources[count / 2].mass *= factor;
                store(&mut engine, count / 2, &sources[count / 2]).unwrap();
            }
            check(&mut engine, &sources[..count], &sources[1..3], 0.01, ROUNDED);
        }
        check(&mut engine, &sources[..333], &sources[..2], 0.01, ROUNDED);
    }
}

#[test]
fn dropped_calls_lose_no_stores() {
    let mut sources = cluster(1000, 5);
    for device in devices() {
        let mut engine = loaded::<1>(device, 1, &sources);
        // Blocks that travel with the sinks and ahead of them, until the card's inbox has been full.
        for block in [0, 900, 3, 800, 700, 1000, 40] {
            for address in 0..block {
                sources[address].mass *= 1.5;
                store(&mut engine, address, &sources[address]).unwrap();
            }
            engine.start(1000, 0.0, sources[..2].iter().map(sink)).unwrap();
        }
        check(&mut engine, &sources, &sources[..5], 0.0, ROUNDED);
    }
}

#[test]
fn a_call_sees_the_sources_as_they_were_at_its_start() {
    let sources = cluster(90, 4);
    for device in devices() {
        let mut engine = loaded::<1>(device, 1, &sources);
        engine.start(90, 0.0, sources.iter().map(sink)).unwrap();
        let undisturbed = engine.finish(true).unwrap().to_vec();
        engine.start(7, 1.0, sources[..3].iter().map(sink)).unwrap();
        engine.start(90, 0.0, sources.iter().map(sink)).unwrap();
        store(&mut engine, 0, &Body { mass: 5.0, ..sources[0] }).unwrap();
        engine.predict(1.0).unwrap();
        assert_eq!(engine.finish(true).unwrap(), undisturbed);
    }
}

/// A card waits for a small call for about a third of a millisecond, so some of these come just as it gives up.
#[test]
fn a_small_call_sees_its_stores_however_long_the_client_has_paused() {
    for device in devices() {
        let calls = if device.info().kind == DeviceKind::Gpu { 6000 } else { 30 };
        let mut sources = cluster(40, 4);
        let mut engine = loaded::<1>(device, 1, &sources);
        for call in 0..calls {
            let changed = call % sources.len();
            sources[changed].mass *= 1.01;
            let pause = Duration::from_micros(call as u64 * 7 % 600);
            let paused = Instant::now();
            while paused.elapsed() < pause {}
            store(&mut engine, changed, &sources[changed]).unwrap();
            check(&mut engine, &sources, &sources[call % 7..][..1 + call % 3], 0.0, ROUNDED);
        }
    }
}
