//! Stars that overlap at the start of a run.
//!
//! They merge before any group forms. A group sees other groups as points, which would get the energy of a merger wrong
//! where they lie within each other.

use kernels_gpu::vector::{difference, distance};

use super::collisions::{depth_among, merger};
use super::events::Event;
use super::kepler::Orbit;
use super::subsystem::Member;
use crate::device::threads;
use crate::stars::external::ExternalField;
use crate::stars::nearest::NearestSources;

const SEARCHES_A_TASK: usize = 1024;
const SOURCES_A_TASK: usize = 1 << 14;

/// Merges `stars`, whose positions are in the field's frame, until none with mass overlap. Energies are times G.
pub fn merge_overlapping(stars: &mut Vec<Member>, field: &ExternalField) -> Vec<Event> {
    let mut events = Vec::new();
    loop {
        let pairs = overlapping_pairs(stars);
        if pairs.is_empty() {
            return events;
        }
        // A star that has been absorbed stands for its host, so that a giant takes in many at once.
        let mut hosts = Vec::from_iter(0..stars.len());
        for pair in pairs {
            let [first, second] = pair.map(|star| last_host(&hosts, star));
            if overlap(&stars[first], &stars[second]) {
                let [host, absorbed] = merge(stars, [first, second], field, &mut events);
                hosts[absorbed] = host;
            }
        }
        let mut is_left = hosts.into_iter().enumerate().map(|(star, host)| star == host);
        stars.retain(|_| is_left.next() == Some(true));
    }
}

fn last_host(hosts: &[usize], mut star: usize) -> usize {
    while hosts[star] != star {
        star = hosts[star];
    }
    star
}

/// Stars in one place are left for the forces to refuse.
fn overlap(first: &Member, second: &Member) -> bool {
    let apart = distance(first.position, second.position);
    0.0 < apart && apart <= first.radius + second.radius
}

/// Stars that overlap others with mass, each with one of those. The closest pairs come first.
fn overlapping_pairs(stars: &[Member]) -> Vec<[usize; 2]> {
    let sources = NearestSources::of(stars.iter().map(|star| (star.mass, star.position)));
    let pair_of = |&star: &usize| {
        let own = &stars[star];
        let is_partner = |&other: &usize| overlap(own, &stars[other]);
        // The larger star of a pair finds the other. The nearest is tried first, since very many may be within reach.
        let nearest = sources.around(star, &own.position, 1).next().map(|near| near.body).filter(is_partner);
        let other = nearest.or_else(|| sources.within(&own.position, 2.0 * own.radius).find(is_partner))?;
        Some([star, other])
    };
    let mut pairs = threads::filter_map(&Vec::from_iter(0..stars.len()), SEARCHES_A_TASK, pair_of);
    let apart = |&[first, second]: &[usize; 2]| distance(stars[first].position, stars[second].position);
    pairs.sort_by(|a, b| apart(a).total_cmp(&apart(b)));
    pairs
}

/// Returns the survivor, and the other star, which it leaves without mass.
fn merge(
    stars: &mut [Member],
    pair: [usize; 2],
    field: &ExternalField,
    events: &mut Vec<Event>,
) -> [usize; 2] {
    let [a, b] = pair.map(|star| stars[star]);
    let orbit = Orbit {
        position: difference(b.position, a.position),
        velocity: difference(b.velocity, a.velocity),
        mass: a.mass + b.mass,
    };
    for star in pair {
        stars[star].mass = 0.0;
    }
    let potential = |position| {
        let depths = threads::map(stars.chunks(SOURCES_A_TASK), |stars| depth_among(stars, position));
        field.potential(position) - depths.iter().sum::<f64>()
    };
    let (merged, kind) = merger([a, b], orbit, potential);
    events.push(Event { time: 0.0, kind });
    let [host, absorbed] = if merged.row == a.row { pair } else { [pair[1], pair[0]] };
    stars[host] = merged;
    [host, absorbed]
}
