//! When bodies become a group, and when they part.
//!
//! Distances follow from times: a pair is close if its `sqrt(d³ / GM)` is short beside the time in which a typical star
//! reaches its neighbour. Every condition for staying is wider than that for joining, so no group flickers.

use bytemuck::Zeroable;
use kernels_gpu::stars::hermite::encounters::MOST_FOCUSED;
use kernels_gpu::vector::{distance, squared_length};

use super::kepler::{Orbit, dynamical_time};
use super::stepper::is_kepler_pair;
use super::subsystem::Subsystem;
use crate::Particles;
use crate::stars::median::{median, median_vector};

/// A larger group takes in only what it must: another group, or a star that meets a member. Others stay neighbours.
const MOST_MEMBERS: usize = 10;

/// A body within this many times a group's size is among its members.
const INTRUSION: f64 = 3.0;

/// Two groups overlap within so many times the smaller one's span, and so many times the sum of both.
const OVERLAP: [f64; 2] = [10.0, 3.0];

/// How much wider the limits are for staying together.
pub(super) const HYSTERESIS: f64 = 1.5;

/// A wide pair forms if its relative perturbation at apocentre is below the first, and parts if it passes the second.
const PERTURBATION: [f64; 2] = [0.01, 0.1];

/// By what factor the times of close and tight pairs shrink after a join that passes [`MOST_MEMBERS`].
const CROWDED: f64 = 1.2;

/// The factor after any other join, which leads back to the times of the start.
const UNCROWDED: f64 = 0.99;

/// The most by which crowding shortens those times.
const MOST_CROWDING: f64 = 16.0;

/// All but the crowding is fixed at the start of a run.
#[derive(Clone, Copy, Zeroable)]
pub struct Scales {
    /// As in `Encounters`.
    pub close_time: f64,
    /// As in `Encounters`.
    pub wide_time: f64,
    /// About the cluster's binding energy, times G.
    pub energy: f64,
    pub eta: f64,
    /// One less than the factor by which a close or a tight pair must now be quicker than at the start.
    pub crowding: f64,
}

/// A star or a group, as far as others can tell.
#[derive(Clone, Copy)]
pub struct Clump {
    pub members: usize,
    /// How far apart its members get.
    pub size: f64,
    /// The size by which it overlaps others. That is more for a very hard binary, and for stars that will part.
    pub span: f64,
    /// Whether they are bound so closely that an intruder must join them. It would part a wider pair.
    pub is_tight: bool,
    /// Within what distance of its centre something could touch a member. Zero if they are points, or if the group is
    /// loose: then its parts stand for it.
    pub radius: f64,
}

impl Clump {
    pub fn of_star(radius: f64) -> Self {
        Self { members: 1, size: 0.0, span: 0.0, is_tight: false, radius }
    }
}

/// What is known of two bodies besides their orbit.
pub struct Circumstances {
    /// The difference of their accelerations by all else, over their distance. `None` if it is not known.
    pub tide: Option<f64>,
    /// For how long they will not be looked at again.
    pub step: f64,
}

impl Scales {
    pub fn of(particles: &Particles, g: f64, eta: f64) -> Self {
        let centre = median_vector(&particles.position);
        let radius = median(particles.position.iter().map(|&position| distance(position, centre)));
        let mass = g * particles.total_mass();
        let to_neighbour = dynamical_time(radius, mass) / (particles.len() as f64).cbrt();
        if !to_neighbour.is_normal() {
            return Self { eta, ..Self::zeroed() };
        }
        Self {
            // In a small cluster so many pairs would be close at once that their groups would often overlap.
            close_time: (to_neighbour / 16.0).min(dynamical_time(radius, mass) / 200.0),
            wide_time: to_neighbour / 4.0,
            energy: 0.25 * mass * mass / radius,
            eta,
            crowding: 0.0,
        }
    }

    /// Takes note of a join that has made this group. In a collapsed core, the limits of the start would make a
    /// group of every chance pair, and those would overlap until the whole core was one.
    pub(super) fn adapt_to(&mut self, joined: &Subsystem) {
        let change = if joined.members.len() > MOST_MEMBERS { CROWDED } else { UNCROWDED };
        let factor = (1.0 + self.crowding) * change;
        self.crowding = factor.clamp(1.0, MOST_CROWDING) - 1.0;
    }

    fn present_close_time(&self) -> f64 {
        self.close_time / (1.0 + self.crowding)
    }

    /// A pair whose `sqrt(a³ / GM)` is below this is a group, however much it is perturbed.
    pub(super) fn tight_time(&self) -> f64 {
        0.25 * self.wide_time / (1.0 + self.crowding)
    }

    pub(super) fn close_distance(&self, mass: f64) -> f64 {
        (mass * self.present_close_time().powi(2)).cbrt()
    }

    pub(super) fn is_wide_pair(&self, orbit: Orbit, margin: f64) -> bool {
        dynamical_time(orbit.axis() / margin, orbit.mass) < self.wide_time
    }

    /// Whether two bodies on this orbit are to be one group.
    pub fn joins(&self, clumps: [Clump; 2], orbit: Orbit, circumstances: Circumstances) -> bool {
        if orbit.mass == 0.0 {
            return false;
        }
        let is_isolated = |tide| tide * orbit.apocentre().powi(3) < PERTURBATION[0] * orbit.mass;
        let is_binary = self.is_wide_pair(orbit, 1.0) && circumstances.tide.is_some_and(is_isolated);
        let has_room = clumps[0].members + clumps[1].members <= MOST_MEMBERS;
        let must_join = will_touch(clumps, orbit, circumstances.step) || Self::overlap(clumps, orbit, 1.0);
        must_join || (has_room && (is_binary || self.is_close(clumps, orbit, 1.0)))
    }

    /// Whether the halves of a group stay together, under a `tide`.
    pub fn keeps(&self, clumps: [Clump; 2], orbit: Orbit, tide: f64) -> bool {
        let is_binary = self.is_wide_pair(orbit, HYSTERESIS)
            && tide * orbit.distance().powi(3) < PERTURBATION[1] * orbit.mass;
        let is_near = Self::overlap(clumps, orbit, HYSTERESIS) || self.is_close(clumps, orbit, HYSTERESIS);
        is_binary || is_near || may_touch(clumps, orbit)
    }

    /// A close encounter that gravity bends, or one with the members of a tight group.
    pub(super) fn is_close(&self, clumps: [Clump; 2], orbit: Orbit, margin: f64) -> bool {
        let distance = orbit.distance() / margin;
        let size: f64 = clumps.iter().filter(|clump| clump.is_tight).map(|clump| clump.size).sum();
        let is_focused = squared_length(orbit.velocity) * distance < MOST_FOCUSED * orbit.mass;
        // Block steps would repeat their error at every pericentre of a bound pair.
        let time =
            if self.is_wide_pair(orbit, margin) { self.tight_time() } else { self.present_close_time() };
        (is_focused && dynamical_time(distance, orbit.mass) < time)
            || (distance < INTRUSION * size && distance < size + self.close_distance(orbit.mass))
    }

    /// Whether two groups are too near to stay apart: the members of one feel the other only as a point.
    fn overlap([first, second]: [Clump; 2], orbit: Orbit, margin: f64) -> bool {
        let limit = (OVERLAP[0] * first.span.min(second.span)).min(OVERLAP[1] * (first.span + second.span));
        orbit.distance() < margin * limit
    }

    pub fn clump(&self, subsystem: &Subsystem) -> Clump {
        let members = subsystem.members.len();
        let outer = (members > 1).then(|| subsystem.outer_orbit());
        let is_tight =
            outer.is_some_and(|outer| dynamical_time(outer.axis(), outer.mass) < self.tight_time());
        let is_lasting = members == 2 && self.is_wide_pair(subsystem.link(1), HYSTERESIS);
        let size = if is_lasting { subsystem.link(1).apocentre() } else { subsystem.extent() };
        let span = match members {
            1 => 0.0,
            _ if is_tight => size * self.range(subsystem).max(1.0),
            _ if is_lasting => size,
            _ => size.max(self.close_distance(subsystem.mass())),
        };
        let radius = largest_radius(subsystem);
        let is_ball = radius > 0.0 && (members == 1 || is_tight);
        Clump { members, size, span, is_tight, radius: if is_ball { radius + size } else { 0.0 } }
    }

    /// Whether it stays as it is for as long as it has no neighbours.
    pub fn is_lasting(&self, subsystem: &Subsystem) -> bool {
        is_kepler_pair(subsystem) && self.is_wide_pair(subsystem.link(1), HYSTERESIS)
    }
}

pub(super) fn largest_radius(subsystem: &Subsystem) -> f64 {
    subsystem.members.iter().map(|member| member.radius).fold(0.0, f64::max)
}

/// Whether two bodies could touch within a `step`.
pub(super) fn will_touch(clumps: [Clump; 2], orbit: Orbit, step: f64) -> bool {
    let contact = clumps[0].radius + clumps[1].radius;
    let travel = 2.0 * squared_length(orbit.velocity).sqrt() * step;
    let is_aimed = contact > 0.0 && orbit.is_approaching() && orbit.pericentre() < HYSTERESIS * contact;
    orbit.distance() < 2.0 * contact + if is_aimed { travel } else { 0.0 }
}

/// Whether two bodies of a group stay in it for the sake of a contact. It is wider than [`will_touch`].
pub(super) fn may_touch(clumps: [Clump; 2], orbit: Orbit) -> bool {
    let contact = clumps[0].radius + clumps[1].radius;
    (orbit.is_approaching() && orbit.pericentre() < 2.0 * contact) || orbit.distance() < 2.5 * contact
}
