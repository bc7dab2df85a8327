//! Nearest neighbours and lists, which must equal brute force exactly.

use mote::gravity::{Body, Nearest, Order, Sinks};
use proptest::prelude::*;

use super::{load, precisions, sphere};
use crate::common::{assert_mentions, devices, message, seeded};

fn at(id: usize, position: [f64; 3]) -> Body {
    Body { id: id as u32, mass: 1.0, position, ..Body::default() }
}

/// Checks a search in every precision, and returns the length of the longest list.
#[track_caller]
fn check(sources: &[Body], given: Option<&[Body]>, radius_squared: impl Fn(usize) -> f64 + Copy) -> usize {
    let mut longest = 0;
    for (device, settings) in precisions(Order::Four) {
        let mut gravity = load(device, settings, sources);
        gravity.select(given.map_or(Sinks::Sources, Sinks::Given)).unwrap();
        let found = gravity.neighbours(radius_squared).unwrap();
        assert_eq!(found.nearest.len(), given.unwrap_or(sources).len());
        for (row, sink) in given.unwrap_or(sources).iter().enumerate() {
            let others =
                (0..).zip(sources).filter(|(_, source)| source.id != sink.id).map(|(address, source)| {
                    let distance_squared =
                        (0..3).map(|axis| (source.position[axis] - sink.position[axis]).powi(2)).sum();
                    Nearest { address, distance_squared }
                });
            let nearest = others.clone().min_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
            let list: Vec<u32> = others
                .filter(|near| near.distance_squared < radius_squared(row))
                .map(|near| near.address)
                .collect();
            assert_eq!(
                (found.nearest[row], found.list(row)),
                (nearest, &list[..]),
                "sink {row} on {}",
                device.info().name
            );
            longest = longest.max(list.len());
        }
    }
    longest
}

#[test]
fn lists_grow_past_600_neighbours() {
    assert!(check(&sphere(900), None, |row| if row % 2 == 0 { 2.0 } else { 0.01 }) > 600);
}

#[test]
fn a_neighbour_a_million_away_is_found_and_a_lone_body_has_none() {
    assert_eq!(check(&[at(0, [0.0; 3]), at(1, [1e6, 0.0, 0.0])], None, |_| 1.1e12), 1);
    assert_eq!(check(&[at(0, [1.0; 3])], None, |_| f64::INFINITY), 0);
    assert_eq!(check(&[], Some(&sphere(2)), |_| 1.0), 0);
    assert_eq!(check(&sphere(2), Some(&[]), |_| 1.0), 0);
}

#[test]
fn on_a_lattice_ties_go_to_the_lowest_address_and_the_radius_is_strict() {
    let site =
        |id: usize| Body { mass: (id % 2) as f64, ..at(id, [id % 7, id / 7 % 7, id / 49].map(|x| x as f64)) };
    let lattice: Vec<Body> = (0..343).map(site).collect();
    assert_eq!(check(&lattice, None, |_| 2.0), 6);
    assert_eq!(check(&lattice, None, |_| 2.0_f64.next_up()), 18);
}

#[test]
fn distances_that_single_precision_cannot_tell_apart_are_exact() {
    let mut bodies = sphere(300);
    for body in bodies.iter_mut().filter(|body| body.id % 3 == 0) {
        body.position = body.position.map(|x| 50.0 + 1e-9 * x);
    }
    assert!(check(&bodies, None, |_| 1e-18) > 10);
}

#[test]
fn few_sinks_share_many_sources_across_blocks() {
    let sources = super::bare(&mote::Particles::plummer(40_001, 4));
    assert!(check(&sources, Some(&[sources[40_000], at(50_000, [1e9, 0.0, 0.0])]), |_| 1.0) > 0);
}

#[test]
fn a_radius_that_is_not_a_number_is_refused() {
    let mut gravity = load(&devices()[0], Default::default(), &sphere(3));
    assert_mentions(&message(gravity.neighbours(|row| [0.0, f64::NAN, 1.0][row])), &["radius of body 1"]);
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn any_ids_scales_and_coincidences_match_brute_force(
        sites in prop::collection::vec((0_usize..300, prop::array::uniform3(-6..6), 0..2), 1..300),
        scale in prop_oneof![Just(1.0), Just(0.1), Just(3e-20), Just(7e25)],
        radius in 0.0..4.0_f64,
    ) {
        let body = |&(id, site, mass): &(usize, [i32; 3], i32)| Body { mass: mass.into(), ..at(id, site.map(|x| scale * f64::from(x))) };
        let bodies: Vec<Body> = sites.iter().map(body).collect();
        check(&bodies, None, |row| (scale * (radius + (row % 2) as f64).floor()).powi(2));
    }
}
