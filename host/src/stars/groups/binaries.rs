//! The binaries within a subsystem: how much each is perturbed, how far it may be slowed down, and who is in it.
//!
//! Slow-down (Mikkola & Aarseth 1996; Wang, Nitadori & Makino 2020) lets one orbit stand for κ of them. It divides the
//! pair's own motion by κ, and leaves the perturbation as it is. When slow-down ends, the pair catches up with its true
//! phase, on which the outcome of a close encounter depends.

use kernels_gpu::vector::{Vector, difference, length, scaled, squared_length, sum};

use super::events::EventKind;
use super::kepler::Orbit;
use super::perturbers::{Perturbers, tide_of};
use super::stepper::Accuracy;
use super::subsystem::{Member, NO_STAR, Subsystem};

/// The largest relative perturbation of a slowed orbit by stars that pass. Its eccentricity is uncertain by about that.
const MOST_BY_PASSING: f64 = 1e-4;

/// The largest relative perturbation of a slowed orbit by a hierarchy's outer stars. It is periodic, and does not add up.
const MOST_BY_BOUND: f64 = 1e-3;

/// A slowed orbit lasts at most this share of the time in which its perturbation changes.
const LONGEST_PERIOD: f64 = 0.5;

/// A bound pair with a relative perturbation below this is a binary of its own.
const ISOLATED: f64 = 1e-2;

/// A bound link whose members have no stronger one.
struct Binary {
    child: usize,
    orbit: Orbit,
    /// Of its centre of mass, relative to the subsystem's.
    position: Vector<f64>,
    velocity: Vector<f64>,
}

/// Sums over all that acts on a binary. A tide is an acceleration over a length.
#[derive(Default)]
struct Tides {
    passing: f64,
    bound: f64,
    /// What the binary and each body together do to their own orbit, which counts massless bodies too.
    mutual: f64,
    /// The terms of `mutual`, each over the square of the time in which it changes.
    changing: f64,
}

impl Tides {
    fn add(&mut self, outer: Orbit, mass: f64, is_member: bool) {
        let inverse_squared = squared_length(outer.position).recip();
        let inverse_cubed = inverse_squared * inverse_squared.sqrt();
        let total = if is_member && outer.is_bound() { &mut self.bound } else { &mut self.passing };
        *total += 2.0 * mass * inverse_cubed;
        let mutual = outer.mass * inverse_cubed;
        self.mutual += mutual;
        self.changing += mutual * mutual.max(squared_length(outer.velocity) * inverse_squared);
    }
}

/// Sets each binary's slow-down, and returns the exchanges that have come to an end.
pub fn review(
    subsystem: &mut Subsystem,
    perturbers: &Perturbers,
    time: f64,
    accuracy: Accuracy,
) -> Vec<EventKind> {
    let positions = subsystem.about_centre(|member| member.position);
    let velocities = subsystem.about_centre(|member| member.velocity);
    let binaries = binaries_of(subsystem, &positions, &velocities);
    let mut exchanges = Vec::new();
    for (index, member) in subsystem.members.iter_mut().enumerate() {
        member.slow_down = 1.0;
        if binaries.iter().all(|binary| binary.child != index) {
            member.lag = 0.0;
        }
    }

    for binary in &binaries {
        let pair = [subsystem.members[binary.child].parent(), binary.child];
        let outer = |position, velocity, mass: f64| Orbit {
            position: difference(position, binary.position),
            velocity: difference(velocity, binary.velocity),
            mass: binary.orbit.mass + mass,
        };
        let mut tides = Tides::default();
        let mut held = Vec::new();
        for (index, member) in subsystem.members.iter().enumerate().filter(|(index, _)| !pair.contains(index))
        {
            let mut orbit = outer(positions[index], velocities[index], member.mass);
            // From afar another binary moves as its centre of mass.
            let holds =
                |other: &&Binary| other.child == index || subsystem.members[other.child].parent() == index;
            let is_small = |other: &&Binary| 4.0 * other.orbit.apocentre() < orbit.distance();
            if let Some(other) = binaries.iter().find(holds).filter(is_small) {
                orbit = outer(positions[index], other.velocity, other.orbit.mass);
            }
            tides.add(orbit, member.mass, true);
            held.extend(orbit.is_bound().then_some(member.row));
        }
        for body in perturbers.bodies() {
            tides.add(outer(body.path.position(time), body.path.velocity(time), body.mass), body.mass, false);
        }
        if let Some(distant) = &perturbers.distant {
            tides.passing += distant.strength;
            tides.mutual += distant.strength;
            tides.changing += distant.strength * distant.strength.max(distant.rate.powi(2));
        }
        let size = binary.orbit.apocentre();
        if let Some(field) = perturbers.field {
            let own = subsystem.members[0];
            let centre = perturbers.centre_at(time, own.position);
            let speed = length(perturbers.centre.map_or(own.velocity, |path| path.velocity(time)));
            let tide = tide_of(field, centre, size);
            tides.passing += tide;
            tides.mutual += tide;
            tides.changing += tide * tide.max((speed / length(centre)).powi(2));
        }

        let own_tide = binary.orbit.mass / size.powi(3);
        let by_strength = own_tide / (tides.passing / MOST_BY_PASSING + tides.bound / MOST_BY_BOUND);
        let by_time = LONGEST_PERIOD * (tides.mutual / tides.changing).sqrt() / binary.orbit.period();
        // A slowed orbit's size swings by κ times the perturbation, and its energy in the tide with it.
        let perturbation = (tides.passing + tides.bound) / own_tide;
        let masses = subsystem.members[pair[0]].mass * subsystem.members[pair[1]].mass;
        let by_energy = accuracy.energy_error / (0.5 * masses / binary.orbit.axis() * perturbation.powi(2));
        let slow_down = by_strength.min(by_time).min(by_energy);
        let contact: f64 = pair.map(|index| subsystem.members[index].radius).iter().sum();
        let is_isolated = perturbation < ISOLATED;
        let member = &mut subsystem.members[binary.child];
        if slow_down.is_finite()
            && slow_down >= accuracy.least_slow_down
            && binary.orbit.pericentre() >= 2.0 * contact
        {
            member.slow_down = slow_down;
        } else if is_isolated && member.lag.abs() > accuracy.tolerance.sqrt() {
            // The lag falls by e in each orbit.
            member.slow_down = (1.0 + member.lag).recip();
        } else {
            member.lag = 0.0;
        }
        if is_isolated {
            exchanges.extend(pair_up(subsystem, pair, &held));
        }
    }
    exchanges
}

fn binaries_of(subsystem: &Subsystem, positions: &[Vector<f64>], velocities: &[Vector<f64>]) -> Vec<Binary> {
    let members = &subsystem.members;
    let strength = |index| subsystem.link(index).mass / subsystem.link(index).distance().powi(3);
    let binary = |child: usize| {
        let parent = members[child].parent();
        let touches = |&other: &usize| {
            other != child && (other == parent || [parent, child].contains(&members[other].parent()))
        };
        let is_strongest = (1..members.len()).filter(touches).all(|other| strength(other) < strength(child));
        let orbit = subsystem.link(child);
        let share = members[child].mass / orbit.mass;
        (is_strongest && orbit.is_bound()).then(|| Binary {
            child,
            orbit,
            position: sum(positions[parent], scaled(share, orbit.position)),
            velocity: sum(velocities[parent], scaled(share, orbit.velocity)),
        })
    };
    (1..members.len()).filter_map(binary).collect()
}

/// Makes a pair partners, unless a former partner is among the rows that it still `holds`, and may come back.
fn pair_up(subsystem: &mut Subsystem, pair: [usize; 2], holds: &[u32]) -> Option<EventKind> {
    let [first, second] = pair.map(|index| subsystem.members[index]);
    if first.partner == second.row || holds.contains(&first.partner) || holds.contains(&second.partner) {
        return None;
    }
    subsystem.members[pair[0]].partner = second.row;
    subsystem.members[pair[1]].partner = first.row;
    let (kept, new) = if first.partner != NO_STAR { (first, second) } else { (second, first) };
    (kept.partner != NO_STAR)
        .then_some(EventKind::Exchange { pair: [kept.row, new.row], former: kept.partner })
}

/// Adds what slowed binaries have lost in a step that took `elapsed` to their lags.
pub fn count_lags(subsystem: &mut Subsystem, elapsed: f64) {
    for child in 1..subsystem.members.len() {
        let Member { slow_down, lag, .. } = subsystem.members[child];
        if slow_down != 1.0 {
            let turns = lag + (1.0 - slow_down.recip()) * elapsed / subsystem.link(child).period();
            subsystem.members[child].lag = turns - turns.round();
        }
    }
}

/// Gives each slowed binary of `after` the energy that the work on it since `before` truly amounts to.
///
/// Slow-down multiplies that work by κ. Left so, the energy of all stars would be off by up to `MOST_BY_BOUND` of the
/// binary's, and would wander whenever κ changes. The orbit keeps its shape and its direction.
pub fn restore_energies(before: &[f64], after: &mut Subsystem) {
    for child in 1..after.members.len() {
        let slow_down = after.members[child].slow_down;
        if slow_down == 1.0 {
            continue;
        }
        let orbit = after.link(child);
        let stretch = orbit.energy() / (before[child] + (orbit.energy() - before[child]) / slow_down);
        let mut positions: Vec<_> = after.members.iter().map(|member| member.position).collect();
        let mut velocities: Vec<_> = after.members.iter().map(|member| member.velocity).collect();
        Subsystem::share_out(&after.members, child, scaled(stretch - 1.0, orbit.position), &mut positions);
        Subsystem::share_out(
            &after.members,
            child,
            scaled(stretch.sqrt().recip() - 1.0, orbit.velocity),
            &mut velocities,
        );
        for (index, member) in after.members.iter_mut().enumerate() {
            member.position = positions[index];
            member.velocity = velocities[index];
        }
    }
}
