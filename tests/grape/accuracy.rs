//! Ordinary clusters, at sizes on both sides of every tile, team and slice.

use mote::device::DeviceKind;
use mote::grape::Sink;
use proptest::prelude::*;

use super::{EXACT, ROUNDED, answers, check, cluster, loaded, others, sink};
use crate::common::{Scratch, devices, seeded};

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_order_matches_the_oracle(count in 1..900_usize, sinks in 1..80_usize, cards in 1..4_usize, seed in 0..99_u64) {
        let sources = cluster(count, seed);
        let sinks = &sources[..sinks.min(count)];
        let softening = (seed % 2) as f64 / 64.0;
        for device in devices() {
            check(&mut loaded::<0>(device, cards, &sources), &sources, sinks, softening, ROUNDED);
            check(&mut loaded::<1>(device, cards, &sources), &sources, sinks, softening, ROUNDED);
            check(&mut loaded::<2>(device, cards, &sources), &sources, sinks, softening, EXACT);
        }
    }
}

#[test]
fn one_engine_serves_any_number_of_sinks() {
    for device in devices() {
        let is_gpu = device.info().kind == DeviceKind::Gpu;
        let sources = cluster(if is_gpu { 70_001 } else { 2305 }, 1);
        let mut engine = loaded::<1>(device, 1, &sources);
        for sinks in [1, 2, 3, 5, 8, 17, 33, 64, 129, 513, 0, 1100, 1] {
            check(&mut engine, &sources, &sources[900..][..sinks], 0.01, ROUNDED);
        }
    }
}

#[test]
fn a_call_may_have_more_sinks_than_pipes() {
    let sources = cluster(3, 1);
    let sinks = cluster(17_000, 2);
    for device in devices() {
        check(&mut loaded::<1>(device, 1, &sources), &sources, &sinks, 0.01, 10.0 * ROUNDED);
    }
}

#[test]
fn the_same_calls_give_the_same_bits() {
    let sources = cluster(3000, 3);
    for device in devices() {
        let run = || answers(&mut loaded::<1>(device, 2, &sources), 3000, &sources[..20], 0.0).unwrap();
        assert_eq!(run(), run());
    }
}

#[test]
fn lists_are_complete_ascending_and_strictly_inside() {
    let sources = cluster(700, 4);
    // No radius, one that ends exactly on a source, and one that holds all.
    let radius_squared =
        |row: usize| [0.0, others(&sources[row], &sources).nth(row).unwrap().0, 1e9][row % 3];
    let list = |row: usize| -> Vec<i32> {
        let limit = radius_squared(row);
        let inside = others(&sources[row], &sources).filter(|(squared, _)| *squared < limit);
        inside.map(|(_, address)| sources[address].id as i32).collect::<Vec<_>>().into_iter().rev().collect()
    };
    for device in devices() {
        let mut engine = loaded::<1>(device, 2, &sources);
        let sinks = (0..520).map(|row| Sink { radius_squared: radius_squared(row), ..sink(&sources[row]) });
        engine.start(700, 1.0, sinks).unwrap();
        engine.finish(true).unwrap();
        assert_eq!(engine.neighbours().unwrap(), Some((0..520).map(list).collect()));
    }
}

#[test]
fn the_benchmark_reports_its_four_rows() {
    let report = Scratch::new().json("bench grape");
    let names: Vec<_> = report["rows"].as_array().unwrap().iter().map(|row| row["name"].clone()).collect();
    assert_eq!(names, [1, 32, 256, 1024].map(|sinks| format!("grape/call/{sinks}")));
}
