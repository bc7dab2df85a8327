//! The inference, against given curves.

use std::time::Duration;

use approx::assert_relative_eq;
use mote::Result;
use mote::probe::inside::{Chain, Memory, Processor, infer};
use mote::probe::{Curve, Level, LevelKind};

/// Replays `h100.csv`: random chains with a stride of 128 bytes, as this probe measured them on an H100 80GB HBM3.
/// Other strides are taken to behave as that many lines would.
struct Replay(Vec<(f64, f64)>);

impl Memory for Replay {
    fn bytes(&self) -> u64 {
        1 << 30
    }

    fn latency(&mut self, chain: Chain) -> Result<f64> {
        let bytes = chain.bytes().min(128 * u64::from(chain.nodes())) as f64;
        let after = self.0.partition_point(|point| point.0 < bytes).clamp(1, self.0.len() - 1);
        let (left, low) = self.0[after - 1];
        let (right, high) = self.0[after];
        Ok(low + (high - low) * (bytes - left) / (right - left))
    }
}

/// The expected figures were measured independently.
#[test]
fn the_curve_of_an_h100_gives_its_four_levels() {
    let rows = include_str!("h100.csv").lines().skip(1).map(|row| row.split_once(',').unwrap());
    let mut replay =
        Replay(rows.map(|(bytes, cycles)| (bytes.parse().unwrap(), cycles.parse().unwrap())).collect());
    let levels = infer(&mut replay, Processor::Gpu, Duration::MAX, &mut |_| {}).unwrap().levels;

    let expected = [("L1", 32.0), ("L2 near", 273.0), ("L2 far", 520.0), ("DRAM", 680.0)];
    assert_eq!(levels.len(), expected.len(), "{levels:#?}");
    for (level, (name, cycles)) in levels.iter().zip(expected) {
        assert_eq!(level.name, name);
        assert_relative_eq!(level.latency_cycles.unwrap().value / cycles, 1.0, epsilon = 0.1);
    }
    for (level, kib) in levels.iter().zip([216, 22 << 10, 44 << 10]) {
        assert_relative_eq!(level.bytes.unwrap().value / f64::from(kib << 10), 1.0, epsilon = 0.15);
    }
    assert_eq!((levels[3].kind, levels[3].bytes), (LevelKind::Dram, None));
}

/// Memory whose latency is a function of the number of 64-byte lines in a chain.
struct Formula<F>(F);

impl<F: FnMut(u64) -> f64> Memory for Formula<F> {
    fn bytes(&self) -> u64 {
        1 << 30
    }

    fn latency(&mut self, chain: Chain) -> Result<f64> {
        Ok(self.0((chain.bytes() / 64).min(chain.nodes().into())))
    }
}

fn map_of(latency: impl FnMut(u64) -> f64) -> (Vec<Level>, Vec<Curve>) {
    let found = infer(&mut Formula(latency), Processor::Cpu, Duration::MAX, &mut |_| {}).unwrap();
    (found.levels, found.curves)
}

fn latencies(levels: &[Level]) -> Vec<f64> {
    levels.iter().map(|level| level.latency_cycles.unwrap().value).collect()
}

fn two_caches(lines: u64) -> f64 {
    match lines {
        0..=512 => 4.0,
        513..=65_536 => 50.0,
        _ => 400.0,
    }
}

#[test]
fn one_size_that_seems_too_fast_changes_nothing() {
    let (levels, curves) =
        map_of(|lines| two_caches(lines) * if [256, 1 << 24].contains(&lines) { 0.7 } else { 1.0 });
    assert_eq!(curves[0].points.last(), Some(&(1 << 30, 280.0)));
    assert_eq!(latencies(&levels), [4.0, 50.0, 400.0]);
}

#[test]
fn a_small_step_on_a_cpu_is_not_a_level() {
    let (levels, _) =
        map_of(|lines| if (20_000..=65_536).contains(&lines) { 65.0 } else { two_caches(lines) });
    assert_eq!(latencies(&levels), [4.0, 50.0, 400.0]);
    assert_eq!((levels[1].latency_cycles.unwrap().high, levels[1].bytes.unwrap().value), (65.0, 4_194_304.0));
}

#[test]
fn a_level_without_a_plateau_does_not_add_to_the_cache_before_it() {
    let slow_rise = |lines| (30.0 * (lines as f64 / 512.0).sqrt()).min(400.0);
    let (levels, _) =
        map_of(|lines| if lines <= 4096 { two_caches(lines).min(12.0) } else { slow_rise(lines) });
    assert_eq!(latencies(&levels), [4.0, 12.0, 400.0]);
    assert_eq!((levels[1].bytes.unwrap().value, levels[1].fetch_bytes), (262_144.0, None));
}

#[test]
fn a_short_plateau_is_a_level_only_if_it_lasts() {
    for (mut measurements_left, levels) in [(usize::MAX, 4), (16, 3)] {
        let (found, curves) = map_of(|lines| {
            let pauses = (65_537..110_000).contains(&lines) && measurements_left > 0;
            measurements_left -= usize::from(pauses);
            if pauses { 180.0 } else { two_caches(lines) }
        });
        assert!(curves[0].points.iter().filter(|point| point.1 == 180.0).count() >= 3);
        assert_eq!(found.len(), levels, "{found:#?}");
    }
}
