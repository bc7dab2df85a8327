//! Algorithmic regularisation: leapfrog in a time `s` with `ds = Ω dt`, where Ω is the members' potential energy.
//!
//! It is exact for the path of two bodies, even through a collision (Mikkola & Tanikawa 1999; Preto & Tremaine 1999).
//! Drifts take Ω from a variable that kicks keep equal to it (Mikkola & Aarseth 2002), which is the same scheme, but
//! lets light and massless stars count for more than their energy.

use kernels_gpu::vector::{Vector, difference, inner, length, scaled, squared_length, sum};

use super::kepler::Orbit;
use super::perturbers::Perturbers;
use super::subsystem::{Member, Subsystem, add_up_links, between, mean_by_mass};

/// In Ω, no star of a pair with mass counts for less than this share of the heaviest member.
const LEAST_WEIGHT: f64 = 1e-3;

/// Two members, of which one at least has mass.
pub struct Term {
    pub pair: [usize; 2],
    /// The inverse of the pair's slow-down.
    pace: f64,
    /// Its part of Ω, times its distance.
    weight: f64,
    /// Minus the derivative of that part by the vector between the two.
    gradient: Vector<f64>,
}

/// Which time a step's length is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    Physical,
    Transformed,
}

/// The scheme, with room for its work. A step gives *changes*: one vector for the position of each link, one for each
/// velocity, and a last whose first number is the time. Their rounding then shrinks with the step.
#[derive(Default)]
pub struct Leapfrog {
    pub terms: Vec<Term>,
    /// At the start of the step.
    pub omega: f64,
    positions: Vec<Vector<f64>>,
    places: Vec<Vector<f64>>,
    /// How fast each link changes, which slow-down makes differ from its velocity.
    rates: Vec<Vector<f64>>,
    speeds: Vec<Vector<f64>>,
    accelerations: Vec<Vector<f64>>,
}

/// Turns the links' velocities into their rates of change.
#[inline(always)]
pub fn slow_links(members: &[Member], links: &mut [Vector<f64>]) {
    for (child, member) in members.iter().enumerate().filter(|(_, member)| member.slow_down != 1.0) {
        let velocity = links[child];
        let pace = member.slow_down.recip();
        Subsystem::share_out(members, child, scaled(pace - 1.0, velocity), links);
        links[child] = scaled(pace, velocity);
    }
}

impl Leapfrog {
    /// Gets ready for steps from these members.
    pub fn begin(&mut self, subsystem: &Subsystem) {
        let members = &subsystem.members[..];
        let Self { positions, places, rates, speeds, accelerations, .. } = self;
        for vectors in [positions, places, rates, speeds, accelerations] {
            vectors.resize(members.len(), [0.0; 3]);
        }
        for (index, member) in members.iter().enumerate() {
            self.positions[index] = member.position;
            self.rates[index] = member.velocity;
        }
        slow_links(members, &mut self.rates);
        add_up_links(members, &self.positions, &mut self.places);
        add_up_links(members, &self.rates, &mut self.speeds);

        let heaviest = members.iter().map(|member| member.mass).fold(0.0, f64::max);
        self.terms.clear();
        self.omega = if members.len() > 1 { 0.0 } else { 1.0 };
        for pair @ [first, second] in subsystem.pairs() {
            let [a, b] = pair.map(|index| members[index].mass / heaviest);
            let is_link = members[second].parent() == first;
            let pace = if is_link { members[second].slow_down.recip() } else { 1.0 };
            let weight = pace * a.max(b) * a.min(b).max(LEAST_WEIGHT);
            if weight > 0.0 {
                self.omega += weight / length(between(members, &self.positions, &self.places, pair));
                self.terms.push(Term { pair, pace, weight, gradient: [0.0; 3] });
            }
        }
    }

    /// A pair's orbit as slow-down makes it run, and its share of Ω. No step may have been taken since `begin`.
    pub fn apparent(&self, members: &[Member], term: &Term) -> (Orbit, f64) {
        let [first, second] = term.pair;
        let orbit = Orbit {
            position: between(members, &self.positions, &self.places, term.pair),
            velocity: between(members, &self.rates, &self.speeds, term.pair),
            mass: term.pace * term.pace * (members[first].mass + members[second].mass),
        };
        (orbit, term.weight / (orbit.distance() * self.omega))
    }

    /// The `changes` of a step of this `length` from `start`, taken in `parts`.
    pub fn step(
        &mut self,
        (members, perturbers, start): (&[Member], &Perturbers, f64),
        (clock, length): (Clock, f64),
        parts: u32,
        changes: &mut [Vector<f64>],
    ) {
        let count = members.len();
        changes.fill([0.0; 3]);
        let (moves, rest) = changes.split_at_mut(count);
        let (kicks, elapsed) = rest.split_at_mut(count);
        let elapsed = &mut elapsed[0][0];
        let is_transformed = clock == Clock::Transformed && count > 1;
        let part = length / f64::from(parts);
        let mut omega = if is_transformed { self.omega } else { 1.0 };

        *elapsed += self.drift(members, kicks, 0.5 * part / omega, moves);
        for left in (0..parts).rev() {
            let true_omega = self.accelerate(members, perturbers, start + *elapsed, moves);
            let time = if is_transformed { part / true_omega } else { part };
            if is_transformed {
                omega += time * self.omega_rate(members, kicks, 0.5 * time);
            }
            for (kick, &acceleration) in kicks.iter_mut().zip(&self.accelerations) {
                *kick = sum(*kick, scaled(time, acceleration));
            }
            *elapsed += self.drift(members, kicks, if left > 0 { part } else { 0.5 * part } / omega, moves);
        }
    }

    #[inline(always)]
    fn drift(
        &mut self,
        members: &[Member],
        kicks: &[Vector<f64>],
        time: f64,
        moves: &mut [Vector<f64>],
    ) -> f64 {
        for ((rate, member), &kick) in self.rates.iter_mut().zip(members).zip(kicks) {
            *rate = sum(member.velocity, kick);
        }
        slow_links(members, &mut self.rates);
        for (moved, &rate) in moves.iter_mut().zip(&self.rates) {
            *moved = sum(*moved, scaled(time, rate));
        }
        time
    }

    /// Finds each link's acceleration and each term's gradient, and returns Ω.
    #[inline(always)]
    fn accelerate(
        &mut self,
        members: &[Member],
        perturbers: &Perturbers,
        time: f64,
        moves: &[Vector<f64>],
    ) -> f64 {
        for ((position, member), &moved) in self.positions.iter_mut().zip(members).zip(moves) {
            *position = sum(member.position, moved);
        }
        add_up_links(members, &self.positions, &mut self.places);
        let totals = &mut self.accelerations[..];
        let mut of_centre = [0.0; 3];
        if perturbers.is_empty() {
            totals.fill([0.0; 3]);
        } else {
            let centre = mean_by_mass(members, &self.places);
            self.places.iter_mut().for_each(|place| *place = difference(*place, centre));
            perturbers.accelerate(time, self.positions[0], &self.places, totals);
            if perturbers.centre.is_none() {
                of_centre = mean_by_mass(members, totals);
            }
        }

        let mut omega = 0.0;
        for term in &mut self.terms {
            let [first, second] = term.pair;
            let r = between(members, &self.positions, &self.places, term.pair);
            let inverse = squared_length(r).sqrt().recip();
            let pull = scaled(inverse * inverse * inverse, r);
            totals[first] = sum(totals[first], scaled(term.pace * members[second].mass, pull));
            totals[second] = difference(totals[second], scaled(term.pace * members[first].mass, pull));
            term.gradient = scaled(term.weight, pull);
            omega += term.weight * inverse;
        }
        // Parents come first, so each is still a body's own acceleration when its children read it.
        for index in (1..members.len()).rev() {
            totals[index] = difference(totals[index], totals[members[index].parent()]);
        }
        totals[0] = of_centre;
        omega
    }

    /// The rate of change of Ω, at the velocities that are a time `lead` into a kick.
    #[inline(always)]
    fn omega_rate(&mut self, members: &[Member], kicks: &[Vector<f64>], lead: f64) -> f64 {
        for index in 1..members.len() {
            self.rates[index] =
                sum(members[index].velocity, sum(kicks[index], scaled(lead, self.accelerations[index])));
        }
        slow_links(members, &mut self.rates);
        add_up_links(members, &self.rates, &mut self.speeds);
        let rate = |term: &Term| inner(term.gradient, between(members, &self.rates, &self.speeds, term.pair));
        -self.terms.iter().map(rate).sum::<f64>()
    }
}
