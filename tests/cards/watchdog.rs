//! Work that a watchdog cuts into many launches gives what it gives in one.

use std::time::Duration;

use mote::grape::{Engine, Sink, Source};
use mote::gravity::{self, Body, Gravity, Order, Precision, Settings, Sinks, bodies_of};
use mote::nbody::{self, Integrator};
use mote::probe::{self, Chase, Limits};
use mote::random::{Generator, Normal, RandomBuffer, Stream};
use mote::{Device, Particles};

use super::{acting_as, sized};
use crate::common::{assert_mentions, message};
use crate::gravity::assert_close;
use crate::integrator::miss;

/// What `work` gives under a watchdog, and without. It must take more launches under one.
#[track_caller]
fn cut_and_whole<T>(work: impl Fn(&Device) -> T) -> [T; 2] {
    let devices = ["watchdog,slow-fp64", "slow-fp64"].map(acting_as);
    let results = devices.each_ref().map(work);
    assert!(devices[0].launches() > devices[1].launches(), "nothing was cut");
    results
}

/// Enough for several launches in `precision`, in no round number.
fn stars(precision: Precision) -> Particles {
    let count = if precision == Precision::Double { sized(40_001, 131) } else { sized(200_003, 431) };
    let mut stars = Particles::plummer(count, 11);
    stars.mass.iter_mut().enumerate().for_each(|(body, mass)| *mass *= [0.5, 1.5, 1.0][body % 3]);
    stars
}

fn bodies(particles: &Particles) -> Vec<Body> {
    bodies_of(&acting_as(""), Settings::default(), particles).unwrap()
}

fn load(device: &Device, settings: Settings, bodies: &[Body]) -> Gravity {
    let mut gravity = Gravity::new(device, settings, bodies).unwrap();
    gravity.set_cache(None);
    gravity
}

#[test]
fn every_candidate_meets_every_pair() {
    let mut bodies = bodies(&stars(Precision::DoubleSingle));
    bodies[5..9].iter_mut().for_each(|body| body.mass = 0.0);
    // With fast FP64 the launches are long enough for some of the mutual kernels.
    let device = acting_as(sized("watchdog,slow-fp64", "watchdog"));
    let settings = Settings::new(Order::Two, Precision::DoubleSingle);
    let whole = load(&acting_as(""), Settings::new(Order::Two, Precision::Double), &bodies).fields().unwrap();
    let mut names = String::new();
    let check = |name: &str, found| {
        assert_close(&found, &whole, &device, settings);
        names += name;
    };
    load(&device, settings, &bodies).for_each_candidate(check).unwrap();
    assert_mentions(&names, &["mutual", "one-sided"]);
}

#[test]
fn every_scheme_has_the_same_deterministic_bits() {
    for precision in Precision::ALL {
        let mut bodies = bodies(&stars(precision));
        // Pairs that are done again in double, in the first strip and in the last.
        let last = bodies.len() - 1;
        bodies[last].position = bodies[2].position.map(|x| x + 1e-10);
        for order in Order::ALL {
            let mut settings = Settings::new(order, precision);
            settings.deterministic = true;
            let [cut, whole] = cut_and_whole(|device| load(device, settings, &bodies).fields().unwrap());
            assert!(cut == whole, "{settings:?}");
        }
    }
}

#[test]
fn a_few_sinks_among_many_sources_have_the_same_deterministic_bits() {
    let bodies = bodies(&Particles::plummer(sized(2_000_003, 40_001), 2));
    let mut settings = Settings::new(Order::Four, Precision::Double);
    settings.deterministic = true;
    let [cut, whole] = cut_and_whole(|device| {
        let mut gravity = load(device, settings, &bodies);
        gravity.select(Sinks::Among(&Vec::from_iter((0..sized(5000, 3)).map(|sink| 397 * sink)))).unwrap();
        gravity.fields().unwrap()
    });
    assert!(cut == whole);
}

#[test]
fn neighbours_are_the_same() {
    let bodies = bodies(&stars(Precision::DoubleSingle));
    let radius_squared = |sink: usize| sized(1e-3, 0.1) * (sink % 3) as f64;
    let [cut, whole] = cut_and_whole(|device| {
        load(device, Settings::default(), &bodies).neighbours(radius_squared).unwrap()
    });
    assert!(cut == whole && !cut.addresses.is_empty());
}

#[test]
fn orbits_take_the_same_course() {
    for (order, precision, deterministic) in [
        (Order::Two, Precision::Double, true),
        (Order::Four, Precision::DoubleSingle, true),
        (Order::Four, Precision::DoubleSingle, false),
        (Order::Eight, Precision::Double, false),
    ] {
        let start = stars(precision);
        let mut settings = nbody::Settings::new(gravity::Settings::new(order, precision));
        settings.gravity.deterministic = deterministic;
        settings.gravity.softening = 0.05;
        let [cut, whole] = cut_and_whole(|device| {
            let mut integrator = Integrator::new(device, settings, &start).unwrap();
            let end = if order == Order::Two { 3.5 * integrator.shortest_step() } else { 0.02 };
            assert!(integrator.advance(end, Duration::MAX).unwrap());
            (integrator.particles_at(end).unwrap(), integrator.particle_steps() as f64)
        });
        let error = miss(&cut.0.velocity, &whole.0.velocity).max(miss(&cut.0.position, &whole.0.position));
        assert!(
            error < if precision == Precision::Double { 1e-11 } else { 1e-6 },
            "{error:e} with {settings:?}"
        );
        assert!(whole.1 > start.len() as f64 && (cut.1 / whole.1 - 1.0).abs() < 0.01);
    }
}

#[test]
fn a_grape_call_has_the_same_answers_and_lists() {
    let mut bodies = bodies(&stars(Precision::DoubleSingle));
    let last = bodies.len() - 1;
    bodies[last].position = bodies[2].position.map(|x| x + 1e-10);
    let [cut, whole] = cut_and_whole(|device| {
        let mut engine = Engine::<1>::new(std::slice::from_ref(device)).unwrap();
        for &Body { id, mass, time, position, velocity, .. } in &bodies {
            engine
                .store(id, id, Source { mass, time, position, velocity, derivatives: [[[0.0; 3]; 2]] })
                .unwrap();
        }
        let sinks =
            bodies.iter().map(|body| Sink::new(body.id, &body.position, [&body.velocity], sized(1e-4, 0.05)));
        engine.start(bodies.len() as u32, 0.0, sinks).unwrap();
        (engine.finish(true).unwrap().to_vec(), engine.neighbours().unwrap().unwrap())
    });
    assert!(cut.1 == whole.1 && cut.0.len() == bodies.len());
    for (cut, whole) in cut.0.iter().zip(&whole.0) {
        assert_eq!(cut.nearest_id, whole.nearest_id);
        assert!((cut.potential / whole.potential - 1.0).abs() < 1e-6);
        assert!(gravity::oracle::relative_errors(&[cut.acceleration], &[whole.acceleration])[0] < 1e-4);
    }
}

#[test]
fn a_fill_has_the_same_values() {
    let len = sized(300_000_001, 3001);
    let places = Vec::from_iter((0..len).rev().step_by(len / 3000));
    let [cut, whole] = cut_and_whole(|device| {
        let mut buffer = RandomBuffer::<f64>::new(device, len).unwrap();
        buffer.set_cache(None);
        buffer.fill(&Stream::new(Generator::PHILOX4X32, &[7, 0], &[0; 4]).unwrap(), Normal, 1).unwrap();
        buffer.values_at(&places).unwrap()
    });
    assert_eq!(cut, whole);
}

#[test]
fn the_probe_refuses_what_it_cannot_cut() {
    let device = acting_as("watchdog");
    assert_mentions(&message(probe::trace(&device, &Chase::new(1 << 30, 4))), &["watchdog", "longer stride"]);
    let mut limits = Limits::default();
    limits.bytes = Some(2 << 30);
    assert_mentions(&message(probe::map(&device, limits, |_| ())), &["watchdog", "1 GiB"]);
    assert_eq!(probe::trace(&device, &Chase::new(4096, 4)).unwrap().accesses.len(), 512);
}
