//! After a block step: gives groups their new neighbours, and finds those that must join or split.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use kernels_gpu::vector::{difference, length, scaled, squared_length, sum};

use super::cluster::{GROUPS_A_TASK, Groups, Occupant};
use super::kepler::Orbit;
use super::membership::{Circumstances, Clump};
use super::newcomer::Newcomer;
use super::parts::Part;
use super::perturbers::tide_of;
use super::stepper::drift;
use super::subsystem::Subsystem;
use crate::device::threads;
use crate::stars::hermite::rows::{Point, Rows};

/// No body is in two of them.
#[derive(Default)]
pub struct Changes {
    pub joins: Vec<[u32; 2]>,
    /// Groups that come apart or that collisions have made one star, each with the tide on it.
    pub splits: Vec<(u32, f64)>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.joins.is_empty() && self.splits.is_empty()
    }

    /// Their bodies, ascending.
    pub fn leaving(&self) -> Vec<u32> {
        let mut bodies = self.joins.concat();
        bodies.extend(self.splits.iter().map(|&(body, _)| body));
        bodies.sort_unstable();
        bodies
    }
}

/// A body that is compared with each of its neighbours.
struct Candidate {
    point: Point,
    clump: Clump,
    /// Found when a neighbour first needs them.
    parts: OnceCell<Vec<Part>>,
}

pub(super) fn orbit_between(first: &Point, second: &Point) -> Orbit {
    Orbit {
        position: difference(second.position, first.position),
        velocity: difference(second.rates[0], first.rates[0]),
        mass: first.mass + second.mass,
    }
}

impl Groups {
    /// `advanced` are the groups that had a part in the step, which ended `now`. `sightings` must be ascending.
    pub fn review(&mut self, rows: &Rows, now: f64, advanced: &[u32], sightings: &[[u32; 2]]) -> Changes {
        let has_moved = |body| rows.time(body) == now;
        let mut candidates = sightings.to_vec();
        for &body in advanced {
            let group = self.group_mut(body).expect("it is a group");
            if has_moved(body) {
                group.neighbours.clear();
            }
            candidates.extend(
                group.neighbours.iter().filter(|&&other| has_moved(other)).map(|&other| [body, other]),
            );
        }
        let mut changed = self.adopt_neighbours(rows, now, sightings);
        changed.extend(advanced);
        changed.sort();
        changed.dedup();
        self.schedule(&changed, rows);

        let partners = |around: &&[[u32; 2]]| {
            let body = around[0][0];
            let own =
                Candidate { point: rows.point(body, now), clump: self.clump(body), parts: OnceCell::new() };
            let pairs =
                Vec::from_iter(around.iter().copied().filter(|&pair| self.joins(rows, now, pair, &own)));
            (!pairs.is_empty()).then_some(pairs)
        };
        let split = |&body: &u32| {
            let tide = has_moved(body).then(|| self.tide_on(rows, now, body))?;
            self.splits(body, tide).then_some((body, tide))
        };
        let by_body: Vec<_> = candidates.chunk_by(|a, b| a[0] == b[0]).collect();
        let mut taken = BTreeSet::new();
        let mut joins = Vec::new();
        for pairs in threads::filter_map(&by_body, GROUPS_A_TASK, partners) {
            let free = pairs.into_iter().find(|pair| pair.iter().all(|body| !taken.contains(body)));
            taken.extend(free.into_iter().flatten());
            joins.extend(free);
        }
        let mut splits = threads::filter_map(advanced, GROUPS_A_TASK, split);
        splits.retain(|(body, _)| !taken.contains(body));
        Changes { joins, splits }
    }

    /// Gives each group among the sightings those as its neighbours, and returns which groups that was.
    pub(super) fn adopt_neighbours(&mut self, rows: &Rows, now: f64, sightings: &[[u32; 2]]) -> Vec<u32> {
        let mut bodies = Vec::new();
        for around in sightings.chunk_by(|a, b| a[0] == b[0]) {
            let Some(group) = self.group_mut(around[0][0]) else { continue };
            // Only a dormant pair lags behind its centre of mass.
            if group.time < now {
                drift(&mut group.subsystem, (now - group.time) * rows.unit);
                group.time = now;
            }
            group.neighbours.clear();
            group.neighbours.extend(around.iter().map(|&[_, other]| other));
            bodies.push(around[0][0]);
        }
        bodies
    }

    pub(super) fn clump(&self, body: u32) -> Clump {
        match &self.occupants[body as usize] {
            Occupant::Star(row) => Clump::of_star(self.stars.radius(*row)),
            Occupant::Group(group) => self.scales.clump(&group.subsystem),
        }
    }

    fn joins(&self, rows: &Rows, now: f64, [body, other]: [u32; 2], own: &Candidate) -> bool {
        let first = &own.point;
        let second = rows.point(other, now);
        let orbit = orbit_between(first, &second);
        // A predicted acceleration is too rough to show the tide beside the pair's own pull.
        let tide = (rows.time(body) == now && rows.time(other) == now).then(|| {
            let distance = orbit.distance();
            let relative = difference(second.rates[1], first.rates[1]);
            length(sum(relative, scaled(orbit.mass / distance.powi(3), orbit.position))) / distance
        });
        let step = (rows.due(body).max(rows.due(other)) - now) * rows.unit;
        let clumps = [own.clump, self.clump(other)];
        if self.scales.joins(clumps, orbit, Circumstances { tide, step }) {
            return true;
        }
        let is_loose = |clump: &Clump| clump.members > 1 && !clump.is_tight;
        let is_within_reach = self.stars.have_radii() || self.scales.parts_can_be_close(clumps, orbit);
        if !(clumps.iter().any(is_loose) && is_within_reach) {
            return false;
        }
        let parts_of = |body| self.scales.parts(&self.subsystem(body));
        self.scales.parts_join([own.parts.get_or_init(|| parts_of(body)), &parts_of(other)], orbit, step)
    }

    /// A body's stars, about their centre of mass.
    pub(super) fn subsystem(&self, body: u32) -> Subsystem {
        match &self.occupants[body as usize] {
            Occupant::Star(row) => Subsystem::of(self.stars.member(*row, [0.0; 3], [0.0; 3])),
            Occupant::Group(group) => group.subsystem.clone(),
        }
    }

    fn splits(&self, body: u32, tide: f64) -> bool {
        let subsystem = &self.group(body).expect("it is a group").subsystem;
        match subsystem.members[..] {
            [_] => true,
            [first, second] => {
                let stars = [first, second].map(|star| Clump::of_star(star.radius));
                !self.scales.keeps(stars, subsystem.link(1), tide)
            }
            _ => Newcomer::at_origin(subsystem.clone()).pieces(&self.scales, tide).len() > 1,
        }
    }

    fn tide_on(&self, rows: &Rows, now: f64, body: u32) -> f64 {
        let group = self.group(body).expect("it is a group");
        let centre = rows.point(body, now).position;
        let tide_by = |&other: &u32| {
            let squared = squared_length(difference(rows.point(other, now).position, centre));
            2.0 * rows.mass(other) / (squared * squared.sqrt())
        };
        let of_field =
            if group.feels_field { tide_of(&self.field, centre, group.subsystem.extent()) } else { 0.0 };
        group.neighbours.iter().map(tide_by).sum::<f64>() + of_field
    }
}
