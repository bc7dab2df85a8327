//! The groups that a cluster starts with.

use kernels_gpu::vector::distance;

use super::cluster::Groups;
use super::membership::{Circumstances, Scales};
use super::newcomer::Newcomer;
use super::overlaps::merge_overlapping;
use super::review::orbit_between;
use super::stars::Stars;
use super::subsystem::{Member, Subsystem};
use crate::device::threads;
use crate::stars::external::ExternalField;
use crate::stars::hermite::rows::{Rows, add_rates};
use crate::stars::nearest::NearestSources;
use crate::{Particles, Result};

/// So many further neighbours stand for the tide on a body and its nearest.
const TIDAL_NEIGHBOURS: usize = 2;

const BODIES_A_TASK: usize = 1024;

impl Groups {
    /// Also returns the bodies of the block scheme, with G in their masses.
    pub fn new(
        mut stars: Stars,
        scales: Scales,
        field: ExternalField,
        slows_down: bool,
        particles: &Particles,
    ) -> (Self, Particles) {
        let member = |row: usize| stars.member(row as u32, particles.position[row], particles.velocity[row]);
        let mut members: Vec<Member> = (0..particles.len()).map(member).collect();
        if stars.have_radii() {
            stars.record(merge_overlapping(&mut members, &field));
        }
        let single = |member: Member| Newcomer {
            subsystem: Subsystem::of(Member { position: [0.0; 3], velocity: [0.0; 3], ..member }),
            position: member.position,
            velocity: member.velocity,
            origins: Vec::new(),
        };
        let mut newcomers: Vec<Newcomer> = members.into_iter().map(single).collect();
        while join_nearest(&scales, &mut newcomers) {}
        newcomers.sort_by_cached_key(|newcomer| newcomer.subsystem.mass() == 0.0);

        let mut bodies = Particles::default();
        for newcomer in &newcomers {
            bodies.push(newcomer.subsystem.mass(), newcomer.position, newcomer.velocity);
        }
        let occupants = newcomers.into_iter().map(|newcomer| newcomer.into_occupant(0.0)).collect();
        (Self { stars, scales, field, slows_down, occupants, bodies: Vec::new(), due: Vec::new() }, bodies)
    }

    /// Each group with each of its neighbours, ascending.
    pub fn sightings(&self) -> Vec<[u32; 2]> {
        let around = |&body: &u32| {
            let neighbours = &self.group(body).expect("it is a group").neighbours;
            neighbours.iter().map(move |&other| [body, other])
        };
        self.bodies.iter().flat_map(around).collect()
    }

    /// Gives the bodies their reaches, and the groups steps that suit them.
    pub fn set_limits(&mut self, rows: &mut Rows) -> Result<()> {
        for body in 0..rows.count {
            let (reach, longest) = self.limits(body);
            rows.reaches[body as usize] = reach;
            self.shorten(rows, 0.0, body, longest)?;
        }
        self.schedule_all(rows);
        Ok(())
    }

    /// Takes the first, ascending `sightings` as neighbours, and adds what the members do to the first derivatives.
    pub fn begin(&mut self, rows: &mut Rows, sightings: &[[u32; 2]]) -> Result<()> {
        self.adopt_neighbours(rows, 0.0, sightings);
        // The first plan finds which groups feel the external field.
        if !self.field.is_empty() {
            self.commit(self.plan_all(rows, 0.0)?);
        }
        let plan = self.plan_all(rows, 0.0)?;
        for correction in &plan.corrections {
            let body = correction.body as u32;
            let [_, _, acceleration, jerk, snap, crackle, ..] = rows.motion(body);
            let mut field = [acceleration, jerk, snap, crackle];
            add_rates(&mut field, 1.0, &correction.field);
            rows.set_rates(body, &field);
        }
        self.commit(plan);
        self.shorten_for_shaking(rows, 0.0, &self.bodies, &|_| true)?;
        self.schedule_all(rows);
        Ok(())
    }
}

/// Joins bodies with their nearest neighbours that have mass, the closest first. Returns whether it joined any.
fn join_nearest(scales: &Scales, newcomers: &mut Vec<Newcomer>) -> bool {
    let points: Vec<_> = newcomers.iter().map(Newcomer::point).collect();
    let clumps: Vec<_> = newcomers.iter().map(|newcomer| scales.clump(&newcomer.subsystem)).collect();
    let sources = NearestSources::of(points.iter().map(|point| (point.mass, point.position)));
    let nearest_to = |body: usize, others: usize| {
        sources.around(body, &points[body].position, others).map(|near| near.body)
    };
    let partner = |&body: &usize| {
        let other = nearest_to(body, 1).next()?;
        let orbit = orbit_between(&points[body], &points[other]);
        let joins_under = |tide| {
            scales.joins([clumps[body], clumps[other]], orbit, Circumstances { tide: Some(tide), step: 0.0 })
        };
        let tide_by = |third: usize| {
            2.0 * points[third].mass / distance(points[third].position, points[body].position).powi(3)
        };
        let tide =
            || nearest_to(body, 1 + TIDAL_NEIGHBOURS).filter(|&third| third != other).map(tide_by).sum();
        // Few would join even without a tide, which spares the others a wider search. Bodies in one place are left for the
        // forces to refuse.
        let joins = orbit.distance() > 0.0 && joins_under(0.0) && joins_under(tide());
        joins.then(|| (orbit.distance(), [body.min(other), body.max(other)]))
    };
    let mut pairs = threads::filter_map(&Vec::from_iter(0..points.len()), BODIES_A_TASK, partner);
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut is_taken = vec![false; newcomers.len()];
    let mut is_gone = vec![false; newcomers.len()];
    for &(_, [first, second]) in &pairs {
        if !is_taken[first] && !is_taken[second] {
            newcomers[first] = newcomers[first].joined(&newcomers[second]);
            is_taken[first] = true;
            is_taken[second] = true;
            is_gone[second] = true;
        }
    }
    let mut is_gone = is_gone.into_iter();
    newcomers.retain(|_| is_gone.next() == Some(false));
    !pairs.is_empty()
}
