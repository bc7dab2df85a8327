//! After a block step: gives groups their new neighbours, and finds those that must join or split.

use std::cell::OnceCell;

use kernels_gpu::vector::{difference, length, scaled, squared_length, sum};

use super::cluster::{Groups, Occupant};
use super::kepler::Orbit;
use super::membership::{Circumstances, Clump};
use super::newcomer::Newcomer;
use super::parts::Part;
use super::perturbers::tide_of;
use super::stepper::drift;
use super::subsystem::Subsystem;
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

    pub fn bodies(&self) -> impl Iterator<Item = u32> {
        self.joins.iter().flatten().copied().chain(self.splits.iter().map(|&(body, _)| body))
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
        let woken = self.adopt_neighbours(rows, now, sightings);
        advanced.iter().chain(&woken).for_each(|&body| self.schedule(body, rows));

        let mut changes = Changes::default();
        for around in candidates.chunk_by(|a, b| a[0] == b[0]) {
            let body = around[0][0];
            let own =
                Candidate { point: rows.point(body, now), clump: self.clump(body), parts: OnceCell::new() };
            let is_free = |pair: &&[u32; 2]| !changes.bodies().any(|taken| pair.contains(&taken));
            let join = around.iter().filter(|pair| self.joins(rows, now, **pair, &own)).find(is_free);
            changes.joins.extend(join);
        }
        for &body in advanced.iter().filter(|&&body| has_moved(body)) {
            let tide = self.tide_on(rows, now, body);
            if self.splits(body, tide) && !changes.bodies().any(|taken| taken == body) {
                changes.splits.push((body, tide));
            }
        }
        changes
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
