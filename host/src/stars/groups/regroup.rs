//! Joins and splits groups: takes bodies out of the block scheme, and starts new ones in their place.

use kernels_gpu::stars::hermite::encounters::{Encounters, Reach};

use super::cluster::{Groups, Occupant};
use super::group::{Multipole, shaking_time};
use super::newcomer::Newcomer;
use super::review::{Changes, orbit_between};
use super::subsystem::Member;
use crate::device::{Interrupt, threads};
use crate::stars::hermite::rows::{Move, Rates, Rows, StarMove, add_rates, rates_of};
use crate::stars::hermite::sources::Sources;
use crate::{Error, Result};

/// Groups whose neighbours one thread looks through.
const GROUPS_A_SCAN: usize = 2048;

/// A first step is this share of what the criterion would allow, since it is only an estimate.
const CAUTION: f64 = 0.25;

/// What has come of putting newcomers in place.
struct Replaced {
    /// Where they are, ascending.
    bodies: Vec<u32>,
    moves: Vec<Move>,
    stars: Vec<StarMove>,
    /// The groups that have moved, or have a neighbour that has, ascending.
    groups: Vec<u32>,
}

impl Groups {
    /// Carries out `changes` at the end of a block step. The device must then load the bodies that have moved.
    pub fn regroup(
        &mut self,
        rows: &mut Rows,
        mut sources: Sources,
        encounters: &Encounters,
        now: f64,
        changes: &Changes,
    ) -> Result<Vec<Move>> {
        let leaving = changes.leaving();
        sources.prepare(&leaving)?;
        let corrections = self.corrections_of(rows, now, &leaving, &self.groups_around(&leaving))?;
        let synchronised = |body: u32| {
            let place = leaving.binary_search(&body).expect("it is leaving");
            self.leaver(rows, &sources, now, body, &corrections[place])
        };
        let joined =
            changes.joins.iter().map(|&[first, second]| synchronised(first).joined(&synchronised(second)));
        let pieces =
            changes.splits.iter().flat_map(|&(body, tide)| synchronised(body).split(&self.scales, tide));
        let newcomers: Vec<Newcomer> = joined.chain(pieces).collect();
        newcomers[..changes.joins.len()].iter().for_each(|joined| self.scales.adapt_to(&joined.subsystem));

        let Replaced { bodies, moves, stars, groups } = self.replace(rows, now, &leaving, newcomers);
        sources.follow(&moves, &stars);
        sources.prepare(&bodies)?;
        self.launch(rows, &sources, encounters, now, &bodies, &groups)?;
        self.schedule(&groups, rows);
        Ok(moves)
    }

    /// The groups that are among some ascending `bodies`, or have a neighbour among them.
    fn groups_around(&self, bodies: &[u32]) -> Vec<u32> {
        threads::filter_map(&self.bodies, GROUPS_A_SCAN, |&group| {
            self.concerns(group, bodies).then_some(group)
        })
    }

    fn concerns(&self, group: u32, bodies: &[u32]) -> bool {
        let neighbours = &self.group(group).expect("it is a group").neighbours;
        neighbours.iter().chain([&group]).any(|body| bodies.binary_search(body).is_ok())
    }

    /// Brings those of the `groups` that have to do with some ascending `bodies` to `now`, and returns what they add to
    /// the field at each of those.
    fn corrections_of(
        &mut self,
        rows: &Rows,
        now: f64,
        bodies: &[u32],
        groups: &[u32],
    ) -> Result<Vec<Rates>> {
        let is_among = |body: u32| bodies.binary_search(&body).is_ok();
        let concerned: Vec<u32> =
            groups.iter().copied().filter(|&group| self.concerns(group, bodies)).collect();
        let plan = self.plan(rows, &concerned, now, &is_among, &Interrupt::default())?;
        let mut fields = vec![[[0.0; 3]; 4]; bodies.len()];
        for correction in &plan.corrections {
            fields[bodies.binary_search(&(correction.body as u32)).expect("it is active")] = correction.field;
        }
        self.commit(plan);
        Ok(fields)
    }

    /// The whole field at a body, and the shortest timescale of its orbits about the others.
    fn field_at(
        &self,
        rows: &Rows,
        sources: &Sources,
        now: f64,
        body: u32,
        correction: &Rates,
    ) -> (Rates, f64) {
        let (mut field, timescale) = sources.field_at(rows, body, now);
        add_rates(&mut field, 1.0, correction);
        add_rates(&mut field, 1.0, &rates_of(&self.field.field(&rows.point(body, now))));
        (field, timescale)
    }

    /// A body at `now`. One that is in the middle of a step ends it here.
    fn leaver(&self, rows: &Rows, sources: &Sources, now: f64, body: u32, correction: &Rates) -> Newcomer {
        let [position, velocity, ..] = match rows.time(body) == now {
            true => rows.motion(body),
            false => rows.corrected(body, now, &self.field_at(rows, sources, now, body, correction).0),
        };
        Newcomer { subsystem: self.subsystem(body), position, velocity, origins: vec![body] }
    }

    /// Puts newcomers in place of the ascending bodies that are `leaving`.
    ///
    /// Bodies with mass stay in front, and as few others move as that allows.
    fn replace(&mut self, rows: &mut Rows, now: f64, leaving: &[u32], newcomers: Vec<Newcomer>) -> Replaced {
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
        let mut groups = self.groups_around(&places);

        struct Arrival {
            numbers: Vec<f64>,
            reach: Reach,
            occupant: Occupant,
            origins: Vec<u32>,
            /// Empty unless it is new.
            members: Vec<Member>,
        }
        let displaced =
            places.iter().filter(|&&body| body < rows.count && leaving.binary_search(&body).is_err());
        let displaced = displaced.map(|&body| Arrival {
            numbers: rows.row(body).to_vec(),
            reach: rows.reaches[body as usize],
            occupant: self.occupants[body as usize].clone(),
            origins: vec![body],
            members: Vec::new(),
        });
        let new = newcomers.into_iter().map(|newcomer| Arrival {
            numbers: rows.new_row(&newcomer.point(), now),
            reach: Reach::default(),
            origins: newcomer.origins.clone(),
            members: newcomer.subsystem.members.clone(),
            occupant: newcomer.into_occupant(now),
        });
        let mut arrivals: Vec<Arrival> = displaced.chain(new).collect();
        arrivals.sort_by_key(|arrival| arrival.numbers[0] == 0.0);

        let mut moves = Vec::new();
        let mut stars = Vec::new();
        for (arrival, &body) in arrivals.iter().zip(&places) {
            for moved in arrival.origins.iter().map(|&origin| Move { origin, body }) {
                moves.push(moved);
                let former = self.subsystem(moved.origin).members;
                let came =
                    arrival.members.iter().filter(|member| former.iter().any(|was| was.row == member.row));
                stars.extend(came.map(|member| StarMove { star: member.row, mass: member.mass, moved }));
            }
        }

        rows.count = count;
        rows.sources = sources;
        self.occupants.resize(count as usize, Occupant::Star(0));
        let mut bodies = Vec::new();
        for (arrival, &body) in arrivals.into_iter().zip(&places) {
            rows.row_mut(body).copy_from_slice(&arrival.numbers);
            rows.reaches[body as usize] = arrival.reach;
            self.occupants[body as usize] = arrival.occupant;
            bodies.extend((!arrival.members.is_empty()).then_some(body));
        }
        groups.retain(|group| places.binary_search(group).is_err());
        groups.extend(places.iter().filter(|&&body| body < count && self.group(body).is_some()));
        groups.sort_unstable();
        self.list_anew(&places);
        self.renumber_neighbours(&groups, &places, &moves);
        Replaced { bodies, moves, stars, groups }
    }

    /// `moves` say where each of the bodies in `places` has gone. Only these `groups` have any of those as neighbours.
    fn renumber_neighbours(&mut self, groups: &[u32], places: &[u32], moves: &[Move]) {
        let by_origin = Move::by_origin(moves);
        for &body in groups {
            let group = self.group_mut(body).expect("it is a group");
            let (gone, mut kept): (Vec<u32>, Vec<u32>) =
                group.neighbours.iter().partition(|other| places.binary_search(other).is_ok());
            kept.extend(gone.iter().flat_map(|origin| &by_origin[origin]).map(|moved| moved.body));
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

    /// Gives new, ascending `bodies` their steps, their neighbours and their derivatives. No other `groups` have to do with them.
    fn launch(
        &mut self,
        rows: &mut Rows,
        sources: &Sources,
        encounters: &Encounters,
        now: f64,
        bodies: &[u32],
        groups: &[u32],
    ) -> Result<()> {
        let none = [[0.0; 3]; 4];
        let mut plain = Vec::new();
        for &body in bodies {
            let (field, timescale) = self.field_at(rows, sources, now, body, &none);
            let (reach, longest) = self.limits(body);
            rows.reaches[body as usize] = reach;
            self.shorten(rows, now, body, longest.min(CAUTION * self.scales.eta * timescale))?;
            rows.set_rates(body, &field);
            plain.push(field);
        }
        let watched: Vec<u32> = bodies.iter().copied().filter(|&body| self.group(body).is_some()).collect();
        self.adopt_neighbours(rows, now, &sources.sightings(rows, encounters, now, &watched));

        let corrections = self.corrections_of(rows, now, bodies, groups)?;
        for ((&body, field), correction) in bodies.iter().zip(&mut plain).zip(&corrections) {
            add_rates(field, 1.0, correction);
            rows.set_rates(body, field);
        }
        // Snap and crackle depend on the accelerations and jerks that have just been found.
        if rows.rates > 1 {
            for (&body, correction) in bodies.iter().zip(self.corrections_of(rows, now, bodies, groups)?) {
                let (field, _) = self.field_at(rows, sources, now, body, &correction);
                rows.set_rates(body, &field);
            }
        }
        self.shorten_for_shaking(rows, now, groups, &|body| bodies.binary_search(&body).is_ok())
    }

    /// Makes the first steps of new bodies short enough for the orbits within the `groups` that they have to do with.
    pub(super) fn shorten_for_shaking(
        &self,
        rows: &mut Rows,
        now: f64,
        groups: &[u32],
        is_new: &dyn Fn(u32) -> bool,
    ) -> Result<()> {
        for &body in groups {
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
