//! The groups of a cluster, and their part in a block step.
//!
//! The device knows a group only as a point. Before a step in which that point or a neighbour is active, the members
//! are advanced to its end, and the difference that they make goes to the device as corrections. A bound pair without
//! neighbours is *dormant*: nothing is done for it until it gets one, or an output is due.

use kernels_gpu::stars::hermite::Correction;
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::vector::sum;

use super::events::Event;
use super::group::{Group, Multipole};
use super::membership::Scales;
use super::perturbers::tide_of;
use super::stars::{Snapshot, Stars};
use super::stepper::Stepper;
use super::subsystem::Subsystem;
use crate::Result;
use crate::device::{Interrupt, threads};
use crate::stars::external::ExternalField;
use crate::stars::hermite::rows::{Point, Rates, Rows, add_rates, pull, rates_of};

/// Advancing a group costs as much as so many of its neighbours do.
const WORK_OF_A_GROUP: usize = 16;

/// The work, in neighbours, that is worth handing to another thread. Waking the threads costs four times that.
const WORK_A_TASK: usize = 128;

/// Groups that one thread schedules or reviews.
pub(super) const GROUPS_A_TASK: usize = 64;

/// What a body of the block scheme is.
#[derive(Clone)]
pub enum Occupant {
    /// By its row in the input.
    Star(u32),
    Group(Box<Group>),
}

pub struct Groups {
    pub stars: Stars,
    pub scales: Scales,
    pub(super) field: ExternalField,
    pub(super) slows_down: bool,
    /// By body.
    pub(super) occupants: Vec<Occupant>,
    /// The bodies that are groups, ascending.
    pub(super) bodies: Vec<u32>,
    /// For each of those, the next time at which it needs work.
    pub(super) due: Vec<f64>,
}

/// A group at the end of a step that has yet to be taken.
struct Advanced {
    body: u32,
    subsystem: Subsystem,
    feels_field: bool,
    events: Vec<Event>,
    corrections: Vec<Correction>,
}

/// The groups' part in a step. Until it is committed, nothing has changed.
pub struct Plan {
    time: f64,
    advanced: Vec<Advanced>,
    /// One for each body that has any, ascending.
    pub corrections: Vec<Correction>,
}

impl Groups {
    pub(super) fn group(&self, body: u32) -> Option<&Group> {
        match &self.occupants[body as usize] {
            Occupant::Group(group) => Some(group),
            Occupant::Star(_) => None,
        }
    }

    pub(super) fn group_mut(&mut self, body: u32) -> Option<&mut Group> {
        match &mut self.occupants[body as usize] {
            Occupant::Group(group) => Some(group),
            Occupant::Star(_) => None,
        }
    }

    /// The row of a body's star, or of one of its members.
    pub fn row(&self, body: usize) -> usize {
        match &self.occupants[body] {
            Occupant::Star(row) => *row as usize,
            Occupant::Group(group) => group.subsystem.members[0].row as usize,
        }
    }

    /// The next time at which any group needs work. Until then the device can take steps by itself.
    pub fn earliest_due(&self) -> f64 {
        earliest(&self.due)
    }

    /// Finds which bodies are groups, and when each is due.
    pub fn schedule_all(&mut self, rows: &Rows) {
        self.bodies = (0..self.occupants.len() as u32).filter(|&body| self.group(body).is_some()).collect();
        self.due = threads::filter_map(&self.bodies, GROUPS_A_TASK, |&body| Some(self.next_due(body, rows)));
    }

    /// Finds again which of some `bodies` are groups. Those must then be scheduled.
    pub(super) fn list_anew(&mut self, bodies: &[u32]) {
        for &body in bodies {
            let is_group = matches!(self.occupants.get(body as usize), Some(Occupant::Group(_)));
            match self.bodies.binary_search(&body) {
                Ok(place) if !is_group => {
                    self.bodies.remove(place);
                    self.due.remove(place);
                }
                Err(place) if is_group => {
                    self.bodies.insert(place, body);
                    self.due.insert(place, f64::INFINITY);
                }
                _ => {}
            }
        }
    }

    /// Finds when each of some `groups` is due.
    pub(super) fn schedule(&mut self, groups: &[u32], rows: &Rows) {
        let entry = |&body: &u32| Some((self.bodies.binary_search(&body).ok()?, self.next_due(body, rows)));
        for (place, due) in threads::filter_map(groups, GROUPS_A_TASK, entry) {
            self.due[place] = due;
        }
    }

    fn next_due(&self, body: u32, rows: &Rows) -> f64 {
        let group = self.group(body).expect("it is a group");
        // In a field, each step of a pair must ask whether the tide has come to matter.
        if group.neighbours.is_empty() && self.field.is_empty() && self.scales.is_lasting(&group.subsystem) {
            return f64::INFINITY;
        }
        group.neighbours.iter().map(|&other| rows.due(other)).fold(rows.due(body), f64::min)
    }

    /// For the block step that ends at `next`.
    pub fn plan_step(&self, rows: &Rows, next: f64) -> Result<Plan> {
        let runs = self.due.chunks(GROUPS_A_TASK).zip(self.bodies.chunks(GROUPS_A_TASK));
        let runs = runs.filter(|(due, _)| earliest(due) <= next);
        let due = runs.flat_map(|(due, bodies)| due.iter().zip(bodies)).filter(|&(&due, _)| due == next);
        let bodies: Vec<u32> = due.map(|(_, &body)| body).collect();
        self.plan(
            rows,
            &bodies,
            next,
            &|body| rows.due(body) == next,
            &Interrupt::current().unwrap_or_default(),
        )
    }

    /// For a step of all bodies to `time`.
    pub fn plan_all(&self, rows: &Rows, time: f64) -> Result<Plan> {
        self.plan(rows, &self.bodies, time, &|_| true, &Interrupt::current().unwrap_or_default())
    }

    /// Advances the groups that are these `bodies` to `time`, with corrections for the active among them and around.
    pub(super) fn plan(
        &self,
        rows: &Rows,
        bodies: &[u32],
        time: f64,
        is_active: &(dyn Fn(u32) -> bool + Sync),
        interrupt: &Interrupt,
    ) -> Result<Plan> {
        let work: usize = bodies
            .iter()
            .filter_map(|&body| self.group(body))
            .map(|group| WORK_OF_A_GROUP + group.neighbours.len())
            .sum();
        let advance = |&body: &u32| self.advance(rows, body, time, is_active, interrupt);
        let advanced: Result<Vec<Advanced>> = if work < 4 * WORK_A_TASK || bodies.len() == 1 {
            bodies.iter().map(advance).collect()
        } else {
            let tasks = bodies.chunks((bodies.len() * WORK_A_TASK).div_ceil(work));
            threads::map(tasks, |bodies| bodies.iter().map(advance).collect::<Vec<_>>())
                .into_iter()
                .flatten()
                .collect()
        };
        let advanced = advanced?;

        let mut parts: Vec<&Correction> = advanced.iter().flat_map(|group| &group.corrections).collect();
        parts.sort_by_key(|part| part.body);
        let combine = |parts: &[&Correction]| {
            let body = parts[0].body;
            let mut total =
                Correction { reach: rows.reaches[body as usize], ..correction(body as u32, [[0.0; 3]; 4]) };
            for part in parts {
                add_rates(&mut total.field, 1.0, &part.field);
                total.least_rate = total.least_rate.max(part.least_rate);
                total.reach = if part.reach.radius > 0.0 { part.reach } else { total.reach };
            }
            total
        };
        let corrections = parts.chunk_by(|a, b| a.body == b.body).map(combine).collect();
        Ok(Plan { time, advanced, corrections })
    }

    fn advance(
        &self,
        rows: &Rows,
        body: u32,
        time: f64,
        is_active: &dyn Fn(u32) -> bool,
        interrupt: &Interrupt,
    ) -> Result<Advanced> {
        let group = self.group(body).expect("it is a group");
        let duration = (time - group.time) * rows.unit;
        let perturbers = group.perturbers(body, rows, &self.field, duration);
        let accuracy = self.scales.accuracy(&group.subsystem, self.slows_down);
        let mut stepper = Stepper::new(&perturbers, accuracy, group.time * rows.unit);
        let mut subsystem = group.subsystem.clone();
        if time == group.time {
            stepper.prepare(&mut subsystem, 0.0);
        }
        stepper.advance(&mut subsystem, duration, interrupt)?;

        let mut multipole = Multipole::of(&subsystem, rows.rates);
        let centre = rows.point(body, time);
        if rows.rates > 1 {
            multipole.add_tide(&subsystem, &centre, |point| self.pull_on(rows, group, point, time));
        }
        let moves = is_active(body);
        let mut corrections = Vec::new();
        let mut own = if moves && group.feels_field {
            multipole.excess_in(&self.field, &centre)
        } else {
            [[0.0; 3]; 4]
        };
        for &other in &group.neighbours {
            let feels = is_active(other);
            if moves || feels {
                let step = rows.step(body).max(rows.step(other)) * rows.unit;
                let excess = multipole.excess_at(&centre, &rows.point(other, time), step);
                add_rates(&mut own, -rows.mass(other) / centre.mass, &excess);
                corrections.extend(feels.then(|| correction(other, excess)));
            }
        }
        let mut feels_field = group.feels_field;
        if moves {
            let demands = self.scales.demands(&subsystem);
            corrections.push(Correction {
                reach: demands.reach,
                least_rate: demands.longest.recip(),
                ..correction(body, own)
            });
            feels_field = !self.field.is_empty()
                && tide_of(&self.field, centre.position, demands.size) > demands.least_tide;
        }
        Ok(Advanced { body, subsystem, feels_field, events: stepper.events, corrections })
    }

    /// The acceleration and jerk that a group's perturbers give a point.
    fn pull_on(&self, rows: &Rows, group: &Group, point: &Point, time: f64) -> Rates {
        let mut total = if group.feels_field { rates_of(&self.field.field(point)) } else { [[0.0; 3]; 4] };
        for &other in group.neighbours.iter().take_while(|&&other| other < rows.sources) {
            add_rates(&mut total, 1.0, &pull(point, &rows.point(other, time), 1));
        }
        total
    }

    /// Makes a plan come true, and returns the bodies of its groups.
    pub fn commit(&mut self, plan: Plan) -> Vec<u32> {
        let mut bodies = Vec::with_capacity(plan.advanced.len());
        for Advanced { body, subsystem, feels_field, events, .. } in plan.advanced {
            let group = self.group_mut(body).expect("it is a group");
            group.subsystem = subsystem;
            group.feels_field = feels_field;
            group.time = plan.time;
            self.stars.record(events);
            bodies.push(body);
        }
        bodies
    }

    /// The stars at the time of a plan for all groups, given the planes of the bodies' positions and velocities then.
    pub fn snapshot(&self, plan: Plan, planes: &[f64]) -> Snapshot {
        let count = self.occupants.len();
        let place =
            |body: usize| [0, 3].map(|first| [0, 1, 2].map(|axis| planes[(first + axis) * count + body]));
        let singles = self.occupants.iter().enumerate().filter_map(|(body, occupant)| {
            let [position, velocity] = place(body);
            if let Occupant::Star(row) = occupant {
                Some(self.stars.member(*row, position, velocity))
            } else {
                None
            }
        });
        let members = plan.advanced.iter().flat_map(|group| {
            let [position, velocity] = place(group.body as usize);
            let mut members = group.subsystem.scatter();
            for member in &mut members {
                member.position = sum(member.position, position);
                member.velocity = sum(member.velocity, velocity);
            }
            members
        });
        let pending = plan.advanced.iter().flat_map(|group| group.events.iter().copied()).collect();
        self.stars.snapshot(singles.chain(members), pending)
    }
}

/// The least of some times. Unlike a fold over `f64::min`, it is compiled to SIMD.
fn earliest(times: &[f64]) -> f64 {
    let (rows, rest) = times.as_chunks::<8>();
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let lanes = rows
        .iter()
        .fold([f64::INFINITY; 8], |least, row| std::array::from_fn(|lane| lesser(least[lane], row[lane])));
    lanes.into_iter().chain(rest.iter().copied()).fold(f64::INFINITY, lesser)
}

fn correction(body: u32, field: Rates) -> Correction {
    Correction { reach: Reach::default(), least_rate: 0.0, field, body: body.into() }
}
