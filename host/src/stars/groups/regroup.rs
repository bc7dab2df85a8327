//! Joins and splits groups: takes bodies out of the block scheme, and starts new ones in their place.

use kernels_gpu::stars::hermite::encounters::{Encounters, Reach};

use super::cluster::{Groups, Occupant};
use super::group::{Multipole, shaking_time};
use super::newcomer::Newcomer;
use super::review::{Changes, orbit_between};
use crate::device::Interrupt;
use crate::stars::hermite::rows::{Move, Rates, Rows, add_rates, rates_of};
use crate::stars::hermite::search::search;
use crate::{Error, Result};

/// A first step is this share of what the criterion would allow, since it is only an estimate.
const CAUTION: f64 = 0.25;

impl Groups {
    /// Carries out `changes` at the end of a block step. The device must then load the bodies that have moved.
    pub fn regroup(
        &mut self,
        rows: &mut Rows,
        encounters: &Encounters,
        now: f64,
        changes: &Changes,
    ) -> Result<Vec<Move>> {
        let mut leaving: Vec<u32> = changes.bodies().collect();
        leaving.sort_unstable();
        let corrections = self.corrections_of(rows, now, &leaving)?;
        let synchronised = |body: u32| {
            let place = leaving.binary_search(&body).expect("it is leaving");
            self.leaver(rows, now, body, &corrections[place])
        };
        let joined =
            changes.joins.iter().map(|&[first, second]| synchronised(first).joined(&synchronised(second)));
        let pieces =
            changes.splits.iter().flat_map(|&(body, tide)| synchronised(body).split(&self.scales, tide));
        let newcomers: Vec<Newcomer> = joined.chain(pieces).collect();
        newcomers[..changes.joins.len()].iter().for_each(|joined| self.scales.adapt_to(&joined.subsystem));

        let (bodies, moves) = self.replace(rows, now, &leaving, newcomers);
        self.launch(rows, encounters, now, &bodies)?;
        self.schedule_groups(rows);
        Ok(moves)
    }

    /// Brings every group that has to do with some ascending `bodies` to `now`, and returns what they add to the field
    /// at each of those.
    fn corrections_of(&mut self, rows: &Rows, now: f64, bodies: &[u32]) -> Result<Vec<Rates>> {
        let is_among = |body: u32| bodies.binary_search(&body).is_ok();
        let is_concerned = |&body: &u32| {
            is_among(body)
                || self.group(body).is_some_and(|group| group.neighbours.iter().any(|&other| is_among(other)))
        };
        let concerned: Vec<u32> = self.bodies.iter().copied().filter(is_concerned).collect();
        let plan = self.plan(rows, &concerned, now, &is_among, &Interrupt::default())?;
        let mut fields = vec![[[0.0; 3]; 4]; bodies.len()];
        for correction in &plan.corrections {
            fields[bodies.binary_search(&(correction.body as u32)).expect("it is active")] = correction.field;
        }
        self.commit(plan);
        Ok(fields)
    }

    /// The whole field at a body, and the shortest timescale of its orbits about the others.
    fn field_at(&self, rows: &Rows, now: f64, body: u32, correction: &Rates) -> (Rates, f64) {
        let (mut field, timescale) = rows.field_at(body, now);
        add_rates(&mut field, 1.0, correction);
        add_rates(&mut field, 1.0, &rates_of(&self.field.field(&rows.point(body, now))));
        (field, timescale)
    }

    /// A body at `now`. One that is in the middle of a step ends it here.
    fn leaver(&self, rows: &Rows, now: f64, body: u32, correction: &Rates) -> Newcomer {
        let [position, velocity, ..] = match rows.time(body) == now {
            true => rows.motion(body),
            false => rows.corrected(body, now, &self.field_at(rows, now, body, correction).0),
        };
        Newcomer { subsystem: self.subsystem(body), position, velocity, origins: vec![body] }
    }

    /// Puts newcomers in place of the ascending bodies that are `leaving`, and returns where they are, ascending, and
    /// all that has moved.
    ///
    /// Bodies with mass stay in front, and as few others move as that allows.
    fn replace(
        &mut self,
        rows: &mut Rows,
        now: f64,
        leaving: &[u32],
        newcomers: Vec<Newcomer>,
    ) -> (Vec<u32>, Vec<Move>) {
        let count = rows.count + newcomers.len() as u32 - leaving.len() as u32;
        let gained = newcomers.iter().filter(|newcomer| newcomer.subsystem.mass() > 0.0).count() as u32;
        let sources =
            rows.sources + gained - leaving.iter().filter(|&&body| body < rows.sources).count() as u32;
        let between = |a: u32, b: u32| a.min(b)..a.max(b);
        let mut places: Vec<u32> = leaving
            .iter()
            .copied()
            .chain(between(rows.sources, sources))
            .chain(between(rows.count, count))
            .collect();
        places.sort_unstable();
        places.dedup();

        struct Arrival {
            numbers: Vec<f64>,
            reach: Reach,
            occupant: Occupant,
            origins: Vec<u32>,
            is_new: bool,
        }
        let displaced =
            places.iter().filter(|&&body| body < rows.count && leaving.binary_search(&body).is_err());
        let displaced = displaced.map(|&body| Arrival {
            numbers: rows.row(body).to_vec(),
            reach: rows.reaches[body as usize],
            occupant: self.occupants[body as usize].clone(),
            origins: vec![body],
            is_new: false,
        });
        let new = newcomers.into_iter().map(|newcomer| Arrival {
            numbers: rows.new_row(&newcomer.point(), now),
            reach: Reach::default(),
            origins: newcomer.origins.clone(),
            occupant: newcomer.into_occupant(now),
            is_new: true,
        });
        let mut arrivals: Vec<Arrival> = displaced.chain(new).collect();
        arrivals.sort_by_key(|arrival| arrival.numbers[0] == 0.0);

        let moves_to = |(arrival, &body): (&Arrival, &u32)| {
            let origins = &arrival.origins;
            let share =
                |origin| if origins.len() == 1 { 1.0 } else { rows.mass(origin) / arrival.numbers[0] };
            Vec::from_iter(origins.iter().map(|&origin| Move { origin, body, share: share(origin) }))
        };
        let moves: Vec<Move> = arrivals.iter().zip(&places).flat_map(moves_to).collect();

        rows.count = count;
        rows.sources = sources;
        self.occupants.resize(count as usize, Occupant::Star(0));
        let mut bodies = Vec::new();
        for (arrival, &body) in arrivals.into_iter().zip(&places) {
            rows.row_mut(body).copy_from_slice(&arrival.numbers);
            rows.reaches[body as usize] = arrival.reach;
            self.occupants[body as usize] = arrival.occupant;
            bodies.extend(arrival.is_new.then_some(body));
        }
        self.renumber_neighbours(&places, &moves);
        (bodies, moves)
    }

    /// `moves` say where each of the bodies in `places` has gone.
    fn renumber_neighbours(&mut self, places: &[u32], moves: &[Move]) {
        self.bodies.retain(|body| places.binary_search(body).is_err());
        self.bodies.extend(moves.iter().map(|moved| moved.body));
        self.bodies.sort_unstable();
        self.bodies.dedup();
        self.bodies.retain(|&body| matches!(self.occupants[body as usize], Occupant::Group(_)));
        for &body in &self.bodies {
            let Occupant::Group(group) = &mut self.occupants[body as usize] else { continue };
            let (gone, mut kept): (Vec<u32>, Vec<u32>) =
                group.neighbours.iter().partition(|other| places.binary_search(other).is_ok());
            kept.extend(moves.iter().filter(|moved| gone.contains(&moved.origin)).map(|moved| moved.body));
            kept.sort_unstable();
            kept.dedup();
            group.neighbours = kept;
        }
    }

    /// The reach of a body, and the longest step that it may take.
    pub(super) fn limits(&self, body: u32) -> (Reach, f64) {
        match &self.occupants[body as usize] {
            Occupant::Star(row) => {
                (Reach { radius: 2.0 * self.stars.radius(*row), tidal: 0.0 }, f64::INFINITY)
            }
            Occupant::Group(group) => {
                let demands = self.scales.demands(&group.subsystem);
                (demands.reach, demands.longest)
            }
        }
    }

    /// Gives new, ascending `bodies` their steps, their neighbours and their derivatives.
    fn launch(&mut self, rows: &mut Rows, encounters: &Encounters, now: f64, bodies: &[u32]) -> Result<()> {
        let none = [[0.0; 3]; 4];
        let mut plain = Vec::new();
        for &body in bodies {
            let (field, timescale) = self.field_at(rows, now, body, &none);
            let (reach, longest) = self.limits(body);
            rows.reaches[body as usize] = reach;
            self.shorten(rows, now, body, longest.min(CAUTION * self.scales.eta * timescale))?;
            rows.set_rates(body, &field);
            plain.push(field);
        }
        let groups = bodies.iter().filter(|&&body| self.group(body).is_some());
        let watched: Vec<[u32; 2]> = groups.map(|&body| [body, rows.level(body)]).collect();
        self.adopt_neighbours(rows, now, &search(rows, encounters, now, &watched).sightings);

        let corrections = self.corrections_of(rows, now, bodies)?;
        for ((&body, field), correction) in bodies.iter().zip(&mut plain).zip(&corrections) {
            add_rates(field, 1.0, correction);
            rows.set_rates(body, field);
        }
        // Snap and crackle depend on the accelerations and jerks that have just been found.
        if rows.rates > 1 {
            for (&body, correction) in bodies.iter().zip(self.corrections_of(rows, now, bodies)?) {
                let (field, _) = self.field_at(rows, now, body, &correction);
                rows.set_rates(body, &field);
            }
        }
        self.shorten_for_shaking(rows, now, &|body| bodies.binary_search(&body).is_ok())
    }

    /// Makes the first steps of new bodies short enough for the orbits within the groups that they have to do with.
    pub(super) fn shorten_for_shaking(
        &self,
        rows: &mut Rows,
        now: f64,
        is_new: &dyn Fn(u32) -> bool,
    ) -> Result<()> {
        for &body in &self.bodies {
            let group = self.group(body).expect("it is a group");
            let mut members = None;
            for &other in group.neighbours.iter().filter(|&&other| is_new(body) || is_new(other)) {
                let members = members.get_or_insert_with(|| Multipole::of(&group.subsystem, 1));
                let orbit = orbit_between(&rows.point(body, now), &rows.point(other, now));
                let longest = CAUTION * self.scales.eta * shaking_time(&group.subsystem, members, orbit);
                for body in [body, other].into_iter().filter(|&body| is_new(body)) {
                    self.shorten(rows, now, body, longest)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn shorten(&self, rows: &mut Rows, now: f64, body: u32, longest: f64) -> Result<()> {
        if rows.shorten(body, longest) {
            return Ok(());
        }
        let (other, distance) = rows.nearest_source(body, now);
        let [body, neighbour] = [body, other].map(|body| self.row(body as usize));
        Err(Error::Collision { time: now * rows.unit, body, neighbour, distance })
    }
}
