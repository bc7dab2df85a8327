//! The inference, against simulated caches.

use std::time::Duration;

use approx::assert_relative_eq;
use mote::probe::inside::{Processor, infer};
use mote::probe::{Level, LevelKind};
use proptest::prelude::*;
use proptest::sample::select;

use super::simulation::{Noise, Policy, Sets, Shape, Simulation};
use crate::common::seeded;

pub const KIB: u64 = 1 << 10;
pub const DRAM_CYCLES: f64 = 600.0;

/// The levels are the simulated ones, and every figure that is given is right.
#[track_caller]
pub fn assert_nothing_wrong(levels: &[Level], shapes: &[Shape]) {
    assert_eq!(levels.len(), shapes.len() + 1, "{levels:#?}");
    for (level, cycles) in levels.iter().zip(shapes.iter().map(|shape| shape.cycles).chain([DRAM_CYCLES])) {
        if let Some(found) = level.latency_cycles {
            assert_relative_eq!(found.value, cycles, max_relative = 0.1);
            assert!(found.low <= found.value && found.value <= found.high);
        }
    }
    for (level, shape) in levels.iter().zip(shapes) {
        if let Some(found) = level.bytes {
            assert_relative_eq!(found.value, shape.bytes as f64, max_relative = 0.15);
            assert!(found.low <= found.value && found.value <= found.high);
        }
        let pairs = [
            (level.line_bytes, shape.line),
            (level.sector_bytes, shape.sector),
            (level.fetch_bytes, shape.fetch),
            (level.ways, shape.ways),
        ];
        // With one way there is nothing to choose.
        let is_lru = shape.policy == Policy::LeastRecentlyUsed;
        assert!(shape.ways == 1 || level.lru.is_none_or(|lru| lru == is_lru), "{level:?} {shape:?}");
        assert!(
            pairs.iter().all(|&(found, truth)| found.is_none_or(|found| found == truth)),
            "{level:?} {shape:?}"
        );
    }
}

#[track_caller]
fn assert_all_found(levels: &[Level], shapes: &[Shape]) {
    assert_nothing_wrong(levels, shapes);
    assert!(levels.iter().all(|level| level.latency_cycles.is_some()), "{levels:#?}");
    for level in &levels[..shapes.len()] {
        let units = [level.line_bytes, level.sector_bytes, level.fetch_bytes];
        assert!(level.bytes.is_some() && !units.contains(&None), "{level:#?}");
    }
}

fn two_plain_caches() -> [Shape; 2] {
    [Shape::plain(4 * KIB, 64, 4.0), Shape::plain(64 * KIB, 64, 14.0)]
}

prop_compose! {
    /// A cache of about `lines` lines, with any number of ways and any policy.
    fn cache(lines: std::ops::Range<u64>, line: u64, sector: u64, cycles: std::ops::Range<f64>)(
        lines in lines,
        cycles in cycles,
        ways in select(&[1, 2, 4, 8, 12, 16][..]),
        policy in select(&[Policy::LeastRecentlyUsed, Policy::FirstInFirstOut, Policy::Random, Policy::Bimodal][..]),
        sets in select(&[Sets::LowBits, Sets::Hashed][..]),
    ) -> Shape {
        Shape { bytes: lines / ways * ways * line, ways, line, sector, fetch: sector, cycles, policy, sets }
    }
}

fn two_caches() -> impl Strategy<Value = [Shape; 2]> {
    select(&[(32, 32), (64, 64), (64, 16), (128, 32), (128, 128), (256, 64)][..]).prop_flat_map(
        |(line, sector)| {
            [cache(64..128, line, sector, 3.0..30.0), cache(2800..3600, line, sector, 60.0..250.0)]
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(8) })]

    #[test]
    fn caches_of_any_shape_are_mapped_through_noise(shapes in two_caches()) {
        let mut simulation = Simulation::new(&shapes, DRAM_CYCLES);
        simulation.noise = Noise { jitter: 0.01, disturbances: 0.05 };
        assert_all_found(&simulation.levels(), &shapes);
    }
}

#[test]
fn a_split_l2_has_sectors_smaller_than_its_fetch() {
    let sectored = |bytes, fetch, cycles| Shape { sector: 32, fetch, ..Shape::plain(bytes, 128, cycles) };
    let shapes =
        [sectored(14 * KIB, 32, 30.0), sectored(300 * KIB, 64, 250.0), sectored(640 * KIB, 64, 450.0)];
    let mut simulation = Simulation::new(&shapes, DRAM_CYCLES);
    simulation.bytes = 3 << 20;
    let levels = infer(&mut simulation, Processor::Gpu, Duration::MAX, &mut |_| {}).unwrap().levels;
    assert_all_found(&levels, &shapes);
    assert_eq!(names(&levels), ["L1", "L2 near", "L2 far", "unidentified"]);
}

fn names(levels: &[Level]) -> Vec<&str> {
    levels.iter().map(|level| &*level.name).collect()
}

#[test]
fn each_cache_has_a_line_size_of_its_own() {
    for [first, second] in [[32, 64], [128, 64]] {
        let shapes = [Shape::plain(8 * KIB, first, 4.0), Shape::plain(128 * KIB, second, 150.0)];
        let shapes = shapes.map(|shape| Shape { sector: 32, fetch: 32, ways: 16, ..shape });
        assert_all_found(&Simulation::new(&shapes, DRAM_CYCLES).levels(), &shapes);
    }
}

#[test]
fn a_tlb_is_not_taken_for_a_cache() {
    let shapes = [Shape::plain(2 * KIB, 64, 4.0), Shape::plain(512 * KIB, 64, 14.0)];
    let mut simulation = Simulation::new(&shapes, DRAM_CYCLES).with_tlb(32 * KIB, 4 * KIB, 12.0);
    simulation.bytes = 2 << 20;
    let levels = simulation.levels();
    assert_all_found(&levels, &shapes);
    assert!(levels[1].latency_cycles.unwrap().high > 22.0, "the spread must show the misses of the TLB");
}

#[test]
fn a_prefetcher_leaves_the_fetch_undetermined() {
    let mut simulation = Simulation::new(&two_plain_caches(), DRAM_CYCLES);
    simulation.prefetches = true;
    let levels = simulation.levels();
    assert_nothing_wrong(&levels, &two_plain_caches());
    assert_eq!(
        (levels[0].fetch_bytes, levels[1].fetch_bytes, levels[1].sector_bytes),
        (Some(64), None, None)
    );
}

#[test]
fn heavy_noise_costs_figures_but_gives_no_wrong_one() {
    let mut simulation = Simulation::new(&two_plain_caches(), DRAM_CYCLES);
    simulation.noise = Noise { jitter: 0.03, disturbances: 0.3 };
    for _ in 0..3 {
        assert_nothing_wrong(&simulation.levels(), &two_plain_caches());
    }
}

#[test]
fn memory_without_caches_is_one_level() {
    let mut simulation = Simulation::new(&[], DRAM_CYCLES);
    simulation.noise = Noise { jitter: 0.02, disturbances: 0.2 };
    assert_all_found(&simulation.levels(), &[]);
}

#[test]
fn a_sweep_that_ends_inside_a_cache_does_not_call_it_dram() {
    let mut simulation = Simulation::new(&two_plain_caches(), DRAM_CYCLES);
    simulation.bytes = 60 * KIB;
    let levels = simulation.levels();
    assert_eq!(names(&levels), ["L1", "unidentified"]);
    assert_eq!((levels[1].kind, levels[1].bytes), (LevelKind::Unidentified, None));
    assert_relative_eq!(levels[1].latency_cycles.unwrap().value, 14.0);
}

#[test]
fn a_sweep_that_ends_on_a_step_gives_no_latency_for_what_follows() {
    let mut simulation = Simulation::new(&two_plain_caches(), DRAM_CYCLES);
    simulation.bytes = 70 * KIB;
    let levels = simulation.levels();
    assert_nothing_wrong(&levels, &two_plain_caches());
    assert_eq!((levels[2].latency_cycles, levels[1].line_bytes), (None, None));
}

#[test]
fn without_time_there_are_latencies_and_nothing_else() {
    let mut simulation = Simulation::new(&two_plain_caches(), DRAM_CYCLES);
    let levels = infer(&mut simulation, Processor::Cpu, Duration::ZERO, &mut |_| {}).unwrap().levels;
    assert_nothing_wrong(&levels, &two_plain_caches());
    let latency_alone = |level: &Level| level.latency_cycles.is_some() && level.bytes.is_none();
    assert!(levels.iter().all(latency_alone), "{levels:#?}");
}
