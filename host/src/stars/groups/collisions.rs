//! Stars with radii, which merge when they touch.

use kernels_gpu::vector::{Vector, difference, distance, inner, scaled, squared_length, sum};

use super::events::EventKind;
use super::kepler::Orbit;
use super::perturbers::Perturbers;
use super::subsystem::{Member, NO_STAR, Subsystem};

/// Steps approach a contact geometrically, and it counts from this far before, relative to the radii.
const TOUCHING: f64 = 1e-7;

/// The radius of two stars that have merged and kept their volume.
pub fn merged_radius(first: f64, second: f64) -> f64 {
    (first.powi(3) + second.powi(3)).cbrt()
}

pub fn has_radii(subsystem: &Subsystem) -> bool {
    subsystem.members.iter().any(|member| member.radius > 0.0)
}

/// A time well within which no two members touch.
pub fn time_to_contact(subsystem: &Subsystem) -> f64 {
    if !has_radii(subsystem) {
        return f64::INFINITY;
    }
    let orbits = subsystem.orbits();
    let time = |pair: [usize; 2]| {
        let orbit = orbits(pair);
        let contact = contact_of(subsystem, pair);
        if !(orbit.mass > 0.0 && orbit.pericentre() < 2.0 * contact) {
            return f64::INFINITY;
        }
        // The gap closes no faster than at the present rate, with twice the present acceleration.
        let gap = orbit.distance() - contact;
        let rate = -inner(orbit.position, orbit.velocity) / orbit.distance();
        let pull = orbit.mass / squared_length(orbit.position);
        let root = (rate * rate + 4.0 * gap * pull).sqrt();
        0.7 * if rate > 0.0 { 2.0 * gap / (rate + root) } else { (root - rate) / (2.0 * pull) }
    };
    subsystem.pairs().map(time).fold(f64::INFINITY, f64::min)
}

fn contact_of(subsystem: &Subsystem, [first, second]: [usize; 2]) -> f64 {
    subsystem.members[first].radius + subsystem.members[second].radius
}

/// Merges one pair that touches, if there is one. The event's energy is times G.
pub fn merge_touching(subsystem: &mut Subsystem, perturbers: &Perturbers, time: f64) -> Option<EventKind> {
    if !has_radii(subsystem) {
        return None;
    }
    let orbits = subsystem.orbits();
    let touches = |&pair: &[usize; 2]| {
        orbits(pair).mass > 0.0 && orbits(pair).distance() <= (1.0 + TOUCHING) * contact_of(subsystem, pair)
    };
    let pair @ [first, second] = subsystem.pairs().find(touches)?;
    let orbit: Orbit = orbits(pair);

    let centre = subsystem.members[0];
    let mut about_centre = subsystem.clone();
    about_centre.members[0].position = [0.0; 3];
    about_centre.members[0].velocity = [0.0; 3];
    let mut members = about_centre.scatter();
    let b = members.remove(second);
    let a = members.remove(first);
    let potential = |at| perturbers.potential(time, centre.position, at) - depth_among(&members, at);
    let (merged, collision) = merger([a, b], orbit, potential);

    members.push(merged);
    *subsystem = Subsystem::gather(members);
    subsystem.members[0].position = centre.position;
    subsystem.members[0].velocity = centre.velocity;
    Some(collision)
}

/// The star that two on this `orbit` become, and the event. `potential` is that of all else.
pub fn merger(
    [a, b]: [Member; 2],
    orbit: Orbit,
    potential: impl Fn(Vector<f64>) -> f64,
) -> (Member, EventKind) {
    let (survivor, absorbed) = if (a.mass, b.row) > (b.mass, a.row) { (a, b) } else { (b, a) };
    let share = absorbed.mass / orbit.mass;
    let merged = Member {
        partner: if survivor.partner == absorbed.row { NO_STAR } else { survivor.partner },
        mass: orbit.mass,
        radius: merged_radius(survivor.radius, absorbed.radius),
        position: sum(survivor.position, scaled(share, difference(absorbed.position, survivor.position))),
        velocity: sum(survivor.velocity, scaled(share, difference(absorbed.velocity, survivor.velocity))),
        ..survivor
    };
    let energy_among_others = |star: &Member| star.mass * potential(star.position);
    let outside = energy_among_others(&a) + energy_among_others(&b) - energy_among_others(&merged);
    let energy = survivor.mass * share * orbit.energy() + outside;
    (merged, EventKind::Collision { survivor: survivor.row, absorbed: absorbed.row, energy })
}

/// Minus the potential of some `stars`, whose positions are in one frame.
pub fn depth_among(stars: &[Member], position: Vector<f64>) -> f64 {
    let sources = stars.iter().filter(|star| star.mass > 0.0);
    sources.map(|star| star.mass / distance(star.position, position)).sum()
}
