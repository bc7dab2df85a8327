//! A subsystem whose centre of mass takes block steps, and what its members add to the forces around it.

use kernels_gpu::stars::gravity::{Body, Field};
use kernels_gpu::vector::{Vector, difference, length, scaled, sum, vector};

use super::distant_tide::DistantTide;
use super::kepler::{Orbit, dynamical_time};
use super::leapfrog::slow_links;
use super::perturbers::{Path, Perturber, Perturbers};
use super::subsystem::{Member, Subsystem};
use crate::stars::external::ExternalField;
use crate::stars::hermite::rows::{Point, Rates, Rows, add_rates, pull, rates_of};

/// With fewer, summing their tide in advance would save little.
const MANY_NEIGHBOURS: usize = 32;

/// From so many times a group's size, a body's pull on the members is a linear tide, to about 2%.
const DISTANT_SIZES: f64 = 64.0;

#[derive(Clone)]
pub struct Group {
    pub subsystem: Subsystem,
    /// The time that the members have reached, in longest steps. No neighbour has taken a step since.
    pub time: f64,
    /// The bodies that feel the members and are felt by them, ascending.
    pub neighbours: Vec<u32>,
    /// Whether the external field perturbs it.
    pub feels_field: bool,
}

impl Group {
    pub fn new(subsystem: Subsystem, time: f64) -> Self {
        Self { subsystem, time, neighbours: Vec::new(), feels_field: false }
    }

    /// For a `duration` from the group's own time, if its centre of mass is `body`.
    pub fn perturbers<'a>(
        &self,
        body: u32,
        rows: &Rows,
        field: &'a ExternalField,
        duration: f64,
    ) -> Perturbers<'a> {
        let centre = Path::of(rows, body, self.time);
        let mut bodies = Vec::with_capacity(self.neighbours.len());
        for &other in &self.neighbours {
            let path = Path::of(rows, other, self.time).relative_to(&centre);
            bodies.push(Perturber { mass: rows.mass(other), path });
        }
        let distant = self.take_distant(&mut bodies, duration);
        let mut perturbers = Perturbers::new(bodies, self.feels_field.then_some(field), Some(centre));
        perturbers.distant = distant;
        perturbers
    }

    /// Turns the distant `bodies` into a tide, if the members will go round often enough for that to pay.
    fn take_distant(&self, bodies: &mut Vec<Perturber>, duration: f64) -> Option<DistantTide> {
        // The energy of a collision is counted in the potential of single bodies.
        let can_collide = self.subsystem.members.iter().any(|member| member.radius > 0.0);
        if bodies.len() < MANY_NEIGHBOURS || self.subsystem.members.len() < 2 || can_collide {
            return None;
        }
        let outer = self.subsystem.outer_orbit();
        if duration < 0.25 * outer.period() {
            return None;
        }
        let near = DISTANT_SIZES * outer.apocentre().max(self.subsystem.extent());
        let is_distant = |body: &mut Perturber| body.mass > 0.0 && length(body.path.position(0.0)) > near;
        let distant: Vec<Perturber> = bodies.extract_if(.., is_distant).collect();
        (!distant.is_empty()).then(|| DistantTide::of(&distant, duration))
    }
}

/// The members as others see them, about their centre of mass.
pub struct Multipole {
    members: Vec<Point>,
    mass: f64,
    /// The derivatives of acceleration that the order needs.
    rates: usize,
    /// Each link's members and its timescale, if the order needs snap.
    links: Vec<([usize; 2], f64)>,
}

impl Multipole {
    pub fn of(subsystem: &Subsystem, rates: usize) -> Self {
        let positions = subsystem.about_centre(|member| member.position);
        let velocities =
            as_slowed(subsystem, subsystem.members.iter().map(|member| member.velocity).collect());
        let point = |index: usize| Body {
            position: positions[index],
            position_low: [0.0; 3],
            mass: subsystem.members[index].mass,
            rates: [velocities[index], [0.0; 3], [0.0; 3]],
        };
        let mut members: Vec<Point> = (0..positions.len()).map(point).collect();
        let mut links = Vec::new();
        if rates > 1 {
            add_mutual_rates(subsystem, &mut members);
            for (child, member) in subsystem.members.iter().enumerate().skip(1) {
                links.push(([member.parent(), child], member.slow_down * subsystem.link(child).timescale()));
            }
        }
        Self { members, mass: subsystem.mass(), rates, links }
    }

    /// Adds the tide to the members' accelerations and jerks, which snap and crackle depend on. `outside` gives the
    /// pull of all else on a point.
    pub fn add_tide(&mut self, subsystem: &Subsystem, centre: &Point, outside: impl Fn(&Point) -> Rates) {
        let pulls: Vec<Rates> =
            self.members.iter().map(|member| outside(&moved(member, centre, 1.0))).collect();
        for level in 0..2 {
            let link =
                |(member, pull): (&Member, &Rates)| difference(pull[level], pulls[member.parent()][level]);
            let tides = as_slowed(subsystem, subsystem.members.iter().zip(&pulls).map(link).collect());
            for (member, tide) in self.members.iter_mut().zip(tides) {
                member.rates[level + 1] = sum(member.rates[level + 1], tide);
            }
        }
    }

    /// What the members add to the pull of a point mass at `centre`, on `other`. Neither's step is longer than `step`.
    pub fn excess_at(&self, centre: &Point, other: &Point, step: f64) -> Rates {
        let mut excess = self.excess_of(&self.members, centre, other);
        // A pair's snap and crackle peak at pericentre. A step that is longer than the peak would take them for
        // lasting, so to those two such a pair is a point.
        let mut fast = self.links.iter().filter(|&&(_, timescale)| 2.0 * timescale < step).peekable();
        if fast.peek().is_some() {
            let mut members = self.members.clone();
            fast.for_each(|&(pair, _)| put_at_their_centre(&mut members, pair));
            excess[2..].copy_from_slice(&self.excess_of(&members, centre, other)[2..]);
        }
        excess
    }

    fn excess_of(&self, members: &[Point], centre: &Point, other: &Point) -> Rates {
        let sink = moved(other, centre, -1.0);
        let mut excess = [[0.0; 3]; 4];
        for member in members {
            add_rates(&mut excess, 1.0, &pull(&sink, member, self.rates));
        }
        let point =
            Body { mass: self.mass, position: [0.0; 3], position_low: [0.0; 3], rates: [[0.0; 3]; 3] };
        add_rates(&mut excess, -1.0, &pull(&sink, &point, self.rates));
        excess
    }

    /// What an external field does to the members' centre of mass, beyond what it would do to a point there.
    pub fn excess_in(&self, field: &ExternalField, centre: &Point) -> Rates {
        let at = |point: &Point| -> Field<f64, 3> { field.field(point) };
        let mut excess = [[0.0; 3]; 4];
        for member in &self.members {
            add_rates(&mut excess, member.mass / self.mass, &rates_of(&at(&moved(member, centre, 1.0))));
        }
        add_rates(&mut excess, -1.0, &rates_of(&at(centre)));
        excess
    }
}

/// A rate of change for each member about the centre of mass, from those that its `links` would have without slow-down.
fn as_slowed(subsystem: &Subsystem, mut links: Vec<Vector<f64>>) -> Vec<Vector<f64>> {
    slow_links(&subsystem.members, &mut links);
    subsystem.about_centre_by_index(|index| links[index])
}

/// Gives the members the accelerations and jerks that they cause each other.
fn add_mutual_rates(subsystem: &Subsystem, points: &mut [Point]) {
    for [first, second] in subsystem.pairs() {
        let member = subsystem.members[second];
        let pace = if member.parent() == first { member.slow_down.recip() } else { 1.0 };
        for [sink, source] in [[first, second], [second, first]] {
            if points[source].mass > 0.0 {
                let [acceleration, jerk, ..] = pull(&points[sink], &points[source], 1);
                let rates = &mut points[sink].rates;
                rates[1] = sum(rates[1], scaled(pace * pace, acceleration));
                rates[2] = sum(rates[2], scaled(pace * pace, jerk));
            }
        }
    }
}

fn put_at_their_centre(points: &mut [Point], [first, second]: [usize; 2]) {
    let share = points[second].mass / (points[first].mass + points[second].mass);
    let centre = moved(&points[first], &moved(&points[second], &points[first], -1.0), share);
    for index in [first, second] {
        points[index] = Body { mass: points[index].mass, ..centre };
    }
}

/// `point` with `factor` times the motion of `by` added.
#[inline(always)]
fn moved(point: &Point, by: &Point, factor: f64) -> Point {
    let rates = vector(|level| sum(point.rates[level], scaled(factor, by.rates[level])));
    Body { position: sum(point.position, scaled(factor, by.position)), rates, ..*point }
}

/// The timescale with which a group's members shake a body that is on this `orbit` about it.
pub fn shaking_time(subsystem: &Subsystem, members: &Multipole, orbit: Orbit) -> f64 {
    let by_link = |index: usize| {
        let link = subsystem.link(index);
        let size = if link.is_bound() { link.axis() } else { link.distance() };
        let time = if link.is_bound() { dynamical_time(size, link.mass) } else { link.timescale() };
        // The shaking falls off with the square of the distance, and matters to a step's length by its fourth root.
        let weakness = (orbit.distance() / size).max(1.0).sqrt();
        subsystem.members[index].slow_down * time * weakness
    };
    let by_passing = |member: &Point| {
        let position = difference(orbit.position, member.position);
        Orbit { position, velocity: difference(orbit.velocity, member.rates[0]), mass: orbit.mass }
            .timescale()
    };
    let passing = members.members.iter().map(by_passing);
    (1..subsystem.members.len()).map(by_link).chain(passing).fold(f64::INFINITY, f64::min)
}
