//! The TLBs, against simulated ones.

use approx::assert_relative_eq;
use mote::probe::Tlb;

use super::inference::{DRAM_CYCLES, KIB};
use super::simulation::{Noise, Shape, Simulation};

fn memory(second_ways: u64) -> Simulation {
    let shapes =
        [Shape::plain(4 * KIB, 64, 4.0), Shape { ways: second_ways, ..Shape::plain(128 * KIB, 64, 40.0) }];
    let mut simulation = Simulation::new(&shapes, DRAM_CYCLES);
    simulation.noise = Noise { jitter: 0.003, disturbances: 0.02 };
    simulation.bytes = 4 << 20;
    simulation
}

#[track_caller]
fn assert_is(found: &Tlb, reach: u64, page: u64, cycles: f64) {
    assert_eq!(found.page_bytes, Some(page), "{found:?}");
    let found_reach = found.reach_bytes.unwrap();
    assert_relative_eq!(found_reach.value, reach as f64, max_relative = 0.3);
    assert!(found_reach.low <= 1.1 * reach as f64 && reach as f64 <= found_reach.high, "{found:?}");
    assert_relative_eq!(found.miss_cycles.unwrap().value, cycles, max_relative = 0.2);
}

#[test]
fn page_reach_and_cost_are_found() {
    for (reach, page, cycles) in
        [(64 * KIB, 4 * KIB, 20.0), (96 * KIB, 4 * KIB, 8.0), (512 * KIB, 64 * KIB, 50.0)]
    {
        let tlbs = memory(8).with_tlb(reach, page, cycles).hierarchy().tlbs;
        assert_eq!(tlbs.len(), 1, "{tlbs:?}");
        assert_is(&tlbs[0], reach, page, cycles);
    }
}

#[test]
fn a_second_tlb_adds_its_cost() {
    let mut simulation = memory(8).with_tlb(32 * KIB, 4 * KIB, 8.0).with_tlb(512 * KIB, 4 * KIB, 60.0);
    let tlbs = simulation.hierarchy().tlbs;
    assert_eq!(tlbs.len(), 2, "{tlbs:?}");
    assert_is(&tlbs[0], 32 * KIB, 4 * KIB, 8.0);
    assert_is(&tlbs[1], 512 * KIB, 4 * KIB, 60.0);
}

#[test]
fn conflicts_in_a_cache_are_no_tlb() {
    for ways in [1, 2, 8] {
        let tlbs = memory(ways).hierarchy().tlbs;
        assert!(tlbs.is_empty(), "{ways} ways: {tlbs:?}");
    }
}

#[test]
fn a_tlb_that_covers_the_memory_does_not_show() {
    assert!(memory(8).with_tlb(8 << 20, 4 * KIB, 30.0).hierarchy().tlbs.is_empty());
}
