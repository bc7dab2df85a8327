//! Ranks whose cards differ.

use mote::Particles;
use mote::follower::enlist;
use mote::gravity::{Order, Precision};
use mote::nbody::Integrator;
use mote::parallel::Ranks;

use super::{serve_on, with_followers};
use crate::cards::{acting_as, sized};
use crate::integrator::{at, kepler, miss, settings};

/// Two ranks, whose devices act as `words` say.
fn shared_run(words: [&str; 2], settings: mote::nbody::Settings, start: &Particles, end: f64) -> Particles {
    let [leader, follower] = words.map(acting_as);
    let lead = |ranks: &Ranks| {
        enlist(ranks, &leader).unwrap();
        at(&mut Integrator::shared(&leader, ranks, settings, start).unwrap(), end)
    };
    with_followers(2, |ranks| serve_on(&follower, ranks), lead)
}

#[test]
fn they_agree_on_precisions_and_plans() {
    let start = Particles::plummer(sized(60_001, 401), 5);
    let mut settings = settings(Order::Four, Precision::DoubleSingle, 0.3);
    settings.gravity.deterministic = false;
    let alone = at(&mut Integrator::new(&acting_as(""), settings, &start).unwrap(), 1e-3);
    for words in [["slow-fp64,watchdog", ""], ["", "slow-fp64,watchdog"]] {
        let off = miss(&shared_run(words, settings, &start, 1e-3).velocity, &alone.velocity);
        assert!(off < 1e-7, "{off:e} with {words:?}");
    }
}

#[test]
fn they_move_the_frame_together() {
    let mut start = kepler(0.1, 0.0);
    start.velocity.iter_mut().for_each(|velocity| velocity[0] += 2.0);
    let settings = settings(Order::Four, Precision::Single, 0.1);
    let alone = at(&mut Integrator::new(&acting_as(""), settings, &start).unwrap(), 20.0);
    assert!(miss(&shared_run(["", ""], settings, &start, 20.0).position, &alone.position) < 1e-9);
}
