//! Ways and replacement, against simulated caches.

use super::inference::{DRAM_CYCLES, KIB, assert_nothing_wrong};
use super::simulation::{Noise, Policy, Sets, Shape, Simulation};

const POLICIES: [Policy; 4] =
    [Policy::LeastRecentlyUsed, Policy::FirstInFirstOut, Policy::Random, Policy::Bimodal];

fn noisy(shapes: &[Shape]) -> Simulation {
    let mut simulation = Simulation::new(shapes, DRAM_CYCLES);
    simulation.noise = Noise { jitter: 0.01, disturbances: 0.02 };
    simulation.bytes = simulation.bytes.max(64 * shapes.last().unwrap().bytes);
    simulation
}

fn cache(sets: u64, ways: u64, cycles: f64) -> Shape {
    Shape { ways, ..Shape::plain(sets * ways * 64, 64, cycles) }
}

#[test]
fn ways_and_policy_are_found_whatever_they_are() {
    for policy in POLICIES {
        for (sets, ways) in [(64, 2), (32, 4), (16, 12), (24, 8), (8, 16)] {
            let shapes = [Shape { policy, ..cache(sets, ways, 150.0) }];
            let found = &noisy(&shapes).levels()[0];
            assert_eq!(
                (found.ways, found.lru),
                (Some(ways), Some(policy == POLICIES[0])),
                "{shapes:?} {found:?}"
            );
        }
    }
}

#[test]
fn a_hash_hides_the_ways_but_not_the_policy() {
    for policy in POLICIES {
        let shapes = [Shape { policy, sets: Sets::Hashed, ..cache(32, 8, 150.0) }];
        let found = &noisy(&shapes).levels()[0];
        assert_eq!((found.ways, found.lru), (None, Some(policy == POLICIES[0])), "{shapes:?} {found:?}");
    }
}

#[test]
fn sets_that_fill_by_chance_give_no_wrong_answer() {
    for policy in POLICIES {
        for ways in [2, 4, 16, 64] {
            let shapes = [Shape { policy, sets: Sets::Scattered, ..cache(512 / ways, ways, 150.0) }];
            let found = &noisy(&shapes).levels()[0];
            assert_eq!(found.ways, None, "{shapes:?}");
            assert!(found.lru.is_none_or(|lru| lru == (policy == POLICIES[0])), "{shapes:?} {found:?}");
        }
    }
}

#[test]
fn a_second_cache_shows_its_ways_only_if_the_first_has_fewer() {
    for (first, second, expected) in [(4, 8, Some(8)), (8, 4, None), (8, 8, None)] {
        let shapes = [cache(32 / first, first, 4.0), cache(512 / second, second, 40.0)];
        let levels = noisy(&shapes).levels();
        assert_nothing_wrong(&levels, &shapes);
        assert_eq!((levels[0].ways, levels[1].ways, levels[1].lru), (Some(first), expected, Some(true)));
    }
}

#[test]
fn the_ways_of_a_tlb_are_not_taken_for_a_cache_s() {
    let shapes = [cache(64, 12, 4.0)];
    let levels = noisy(&shapes).with_tlb(256 * KIB, 4 * KIB, 100.0).levels();
    assert_eq!(levels[0].ways, Some(12));
}
