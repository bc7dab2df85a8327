//! What `f32` alone, or Sapporo2, gets wrong without a word.

use mote::device::DeviceKind;
use mote::grape::Engine;
use mote::gravity::Body;

use super::{EXACT, ROUNDED, answers, at, check, cluster, loaded, store};
use crate::common::{assert_mentions, devices, message};

const STILL: [f64; 3] = [0.0; 3];

#[track_caller]
fn check_everywhere(sources: &[Body], sinks: &[Body], softening: f64, tolerance: f64) {
    for device in devices() {
        check(&mut loaded::<1>(device, 1, sources), sources, sinks, softening, tolerance);
    }
}

#[test]
fn a_pair_too_close_for_f32_is_exact() {
    for (x, gap) in [(0.0, 1e-15), (100.0, 1e-8), (100.0, 1e-13)] {
        let pair =
            [at(1, 1.0, [x, 0.0, 0.0], [0.0, 1.0, 0.0]), at(2, 1.0, [x + gap, 0.0, 0.0], [0.3, -1.0, 0.0])];
        check_everywhere(&[&cluster(300, 1)[..], &pair].concat(), &pair, 0.0, EXACT);
    }
}

#[test]
fn units_and_origin_do_not_matter() {
    for (length, speed, mass, offset) in
        [(3e16, 1e3, 1e30, 0.0), (1e-25, 1e-30, 1e-45, 0.0), (1.0, 1.0, 1.0, 1e7)]
    {
        let convert = |body: &Body| {
            let position = body.position.map(|x| x * length + offset);
            let velocity = body.velocity.map(|v| v * speed + offset);
            at(body.id, body.mass * mass, position, velocity)
        };
        let sources: Vec<Body> = cluster(400, 2).iter().map(convert).collect();
        check_everywhere(&sources, &sources[..20], 0.0, ROUNDED);
    }
}

#[test]
fn what_lies_outside_the_frame_is_still_right() {
    let mut sources = cluster(400, 3);
    let far = [at(1, 0.0, [1e15, 0.0, 0.0], [1.0; 3]), at(2, 0.0, [3e7, 0.0, 0.0], [1e40, 1e40, 0.0])];
    for device in devices() {
        let mut engine = loaded::<1>(device, 1, &sources);
        check(&mut engine, &sources, &far, 0.0, ROUNDED);
        check(&mut engine, &sources, &sources[..3], 1e20, ROUNDED);
        for (mass, x) in [(1e45, 5.0), (1e30, 1e16), (0.01, 1.0)] {
            sources[7].mass = mass;
            sources[7].position[0] = x;
            store(&mut engine, 7, &sources[7]).unwrap();
            check(&mut engine, &sources, &sources[..9], 0.0, ROUNDED);
        }
    }
}

#[test]
fn a_jerk_is_zero_only_if_nothing_moves() {
    let sources: Vec<Body> = cluster(100, 4)
        .iter()
        .map(|body| Body { velocity: STILL, derivatives: [STILL; 6], ..*body })
        .collect();
    check_everywhere(&sources, &sources[..5], 0.0, ROUNDED);
    check_everywhere(&sources, &[Body { velocity: [1e-50, 0.0, 0.0], ..sources[0] }], 0.0, ROUNDED);
}

#[test]
fn the_nearest_is_exact_in_ties_and_under_a_large_softening() {
    let site = |n: u32| {
        at(n, 1.0 + f64::from(n), [n % 7, n / 7 % 7, n / 49].map(f64::from), [f64::from(n % 3), 0.1, 0.0])
    };
    let mut lattice: Vec<Body> = (0..343).map(site).collect();
    lattice[57 + 49].position[2] -= 1e-12;
    let stars = cluster(600, 5);
    for device in devices() {
        check(&mut loaded::<1>(device, 3, &lattice), &lattice, &lattice[50..70], 0.0, ROUNDED);
        check(&mut loaded::<1>(device, 1, &stars), &stars, &stars[..20], 1000.0, ROUNDED);
    }
}

#[test]
fn the_nearest_may_be_far_away_or_missing() {
    let sources = [at(0, 1.0, STILL, STILL), at(5, 1.0, [1e9, 0.0, 0.0], [1.0; 3])];
    check_everywhere(&sources, &sources, 0.0, ROUNDED);
    check_everywhere(&sources[..1], &sources, 0.0, ROUNDED);
    check_everywhere(&[], &sources, 0.0, ROUNDED);
}

#[test]
fn an_equal_id_is_skipped_wherever_it_is() {
    let mut sources = cluster(300, 6);
    sources[299].id = sources[0].id;
    sources[40].id = sources[0].id;
    check_everywhere(&sources, &[sources[0], sources[299], sources[0]], 0.0, ROUNDED);
}

#[test]
fn a_shared_position_is_harmless_without_mass_and_named_with_it() {
    let mut sources = cluster(50, 7);
    sources.push(Body { id: 1, mass: -0.0, ..sources[0] });
    check_everywhere(&sources, &sources[..2], 0.0, ROUNDED);
    for device in devices() {
        let said = message(answers(&mut loaded::<1>(device, 2, &sources), 51, &sources[49..], 0.0));
        assert_mentions(&said, &["sink 1 (id 1)", "address 0 (id 350)", "same position"]);
    }
}

#[test]
fn an_overflow_in_double_is_named() {
    let pair = [at(0, 1e50, STILL, STILL), at(1, 1e50, [1e-140, 0.0, 0.0], [1.0; 3])];
    for device in devices() {
        assert_mentions(
            &message(answers(&mut loaded::<1>(device, 1, &pair), 2, &pair, 0.0)),
            &["overflows", "sink 0"],
        );
    }
}

#[test]
fn bad_numbers_are_refused_and_leave_the_engine_usable() {
    let sources = cluster(10, 8);
    let lost = Body { velocity: [0.0, f64::from_bits(u64::MAX), 0.0], ..sources[0] };
    for device in devices() {
        let mut engine = loaded::<1>(device, 1, &sources);
        assert_mentions(&message(store(&mut engine, 3, &lost)), &["address 3", "not finite"]);
        assert_mentions(&message(store(&mut engine, 1 << 24, &sources[0])), &["past the limit"]);
        assert_mentions(&message(engine.predict(f64::INFINITY)), &["time"]);
        assert_mentions(
            &message(answers(&mut engine, 10, &[sources[1], lost], 0.0)),
            &["sink 1", "not finite"],
        );
        assert_mentions(&message(answers(&mut engine, 10, &sources, f64::NAN)), &["softening"]);
        assert_mentions(&message(engine.finish(true)), &["no force calculation"]);
        assert_mentions(
            &message(answers(&mut engine, 11, &sources, 0.0)),
            &["none has been stored at address 10"],
        );
        check(&mut engine, &sources, &sources, 0.0, ROUNDED);
    }
}

#[test]
fn a_binary_that_forms_and_spoils_the_jerk_is_warned_of_once() {
    for device in devices() {
        let mut sources = cluster(300, 1);
        let mut engine = loaded::<1>(device, 1, &sources);
        let warning = |engine: &mut Engine<1>, sources: &[Body]| {
            answers(engine, sources.len(), &sources[..5], 0.0).unwrap();
            engine.check_jerk()
        };
        assert_eq!(warning(&mut engine, &sources), None);
        for (address, side) in [(7, 1.0), (8, -1.0)] {
            sources[address] =
                at(address as u32 - 6, 0.01, [0.3 + 1e-10 * side, 0.0, 0.0], [0.0, 5e3 * side, 0.0]);
            store(&mut engine, address, &sources[address]).unwrap();
        }
        match device.info().kind {
            DeviceKind::Cpu => assert_eq!(warning(&mut engine, &sources), None),
            _ => assert_mentions(
                &warning(&mut engine, &sources).unwrap(),
                &["jerk at body", "MOTE_DEVICE=cpu"],
            ),
        }
        assert_eq!(warning(&mut engine, &sources), None);
    }
}
