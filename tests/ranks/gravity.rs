//! Shared gravity against the oracle and against one process.

use mote::gravity::{Gravity, Order, Precision, Settings, bodies_of, oracle};
use mote::parallel::Ranks;
use mote::tune::Cache;
use mote::{Device, Particles};

use super::on_ranks;
use crate::common::{Scratch, assert_mentions, devices, message};
use crate::gravity::{assert_close, precisions, schemes};

fn load(device: &Device, ranks: &Ranks, settings: Settings, particles: &Particles) -> Gravity {
    let mut gravity = Gravity::shared(device, ranks, settings, particles).unwrap();
    gravity.set_cache(None);
    gravity
}

/// Masses of several classes, and every seventh body without any.
fn mixture(count: usize) -> Particles {
    let mut particles = Particles::plummer(count, 3);
    particles.mass.iter_mut().zip(1..).for_each(|(mass, row)| *mass *= f64::from(row % 7).powi(2));
    particles
}

fn check(device: &Device, settings: Settings, particles: &Particles, rank_counts: &[u32]) {
    let bodies = bodies_of(device, settings, particles).unwrap();
    let truth = oracle::fields(&settings, &bodies, &bodies);
    for &count in rank_counts {
        let found =
            on_ranks(device, count, |ranks| load(device, ranks, settings, particles).fields().unwrap());
        assert_close(&found, &truth, device, settings);
    }
}

#[test]
fn every_scheme_matches_the_oracle() {
    schemes().for_each(|(device, settings)| check(device, settings, &mixture(200), &[3]));
}

#[test]
fn ranks_may_outnumber_the_bodies() {
    for (device, settings) in precisions(Order::Four) {
        (0..4).for_each(|bodies| check(device, settings, &mixture(bodies), &[2, 3, 5]));
    }
}

#[test]
fn deterministic_sums_repeat() {
    for (device, mut settings) in precisions(Order::Four) {
        settings.deterministic = true;
        check(device, settings, &mixture(300), &[2]);
        let run =
            || on_ranks(device, 3, |ranks| load(device, ranks, settings, &mixture(300)).fields().unwrap());
        assert_eq!(run(), run());
    }
}

#[test]
fn the_ranks_tune_to_one_winner_and_are_right_on_the_way() {
    // Enough bodies for the strips of the smaller blocks to start in the middle of a chunk.
    let mut particles = mixture(700);
    let settings = Settings::new(Order::Four, Precision::DoubleSingle);
    // Too close for the precision, and in the last strip.
    particles.position[693] = particles.position[686].map(|x| x + 1e-11);
    for device in devices() {
        let scratch = Scratch::new();
        let bodies = bodies_of(device, settings, &particles).unwrap();
        let cache = Cache::at(scratch.path("cache"));
        let truth = oracle::fields(&settings, &bodies, &bodies);
        // An evaluation fails unless all ranks have used the same plan.
        on_ranks(device, 3, |ranks| {
            let mut gravity = Gravity::shared(device, ranks, settings, &particles).unwrap();
            gravity.set_cache(Some(cache.clone()));
            loop {
                assert_close(&gravity.fields().unwrap(), &truth, device, settings);
                if gravity.is_tuned() {
                    break;
                }
            }
        });
        let entries = cache.entries();
        assert_eq!(entries.len(), 2, "one for the massive sinks, and one for the others");
        entries.iter().for_each(|entry| assert_mentions(&entry.key.size, &["on 3 ranks"]));

        // The stored winners now come first, on the followers too.
        on_ranks(device, 3, |ranks| {
            let mut gravity = Gravity::shared(device, ranks, settings, &particles).unwrap();
            gravity.set_cache(Some(cache.clone()));
            assert_close(&gravity.fields().unwrap(), &truth, device, settings);
        });
    }
}

#[test]
fn neighbours_are_those_of_one_process() {
    for (device, bodies) in devices().iter().flat_map(|device| [1, 2, 301].map(|bodies| (device, bodies))) {
        let particles = mixture(bodies);
        let settings = Settings::default();
        let alone = load(device, &Ranks::default(), settings, &particles).neighbours(|_| 0.1).unwrap();
        assert!(bodies < 3 || alone.addresses.len() > bodies);
        on_ranks(device, 3, |ranks| {
            let mut gravity = load(device, ranks, settings, &particles);
            assert_eq!(gravity.shared_neighbours(0.1).unwrap(), alone);
            assert_eq!(gravity.fields().unwrap().potential.len(), bodies);
        });
    }
}

#[test]
fn bodies_at_one_place_are_named() {
    let mut particles = Particles::plummer(300, 3);
    particles.position[299] = particles.position[290];
    for (device, settings) in precisions(Order::Four) {
        let said = on_ranks(device, 3, |ranks| message(load(device, ranks, settings, &particles).fields()));
        assert_mentions(&said, &["bodies 290 and 299", "same position"]);
    }
}
