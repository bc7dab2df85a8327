//! Takes a subsystem through time: chooses the length of each step, and lands on the time that is asked for.

use kernels_gpu::vector::{inner, length, scaled, squared_length, sum};

use super::binaries::{count_lags, restore_energies, review};
use super::collisions::{merge_touching, time_to_contact};
use super::events::Event;
use super::extrapolation::Extrapolation;
use super::kepler::dynamical_time;
use super::leapfrog::{Clock, Leapfrog};
use super::perturbers::Perturbers;
use super::subsystem::Subsystem;
use crate::device::Interrupt;
use crate::{Error, Result};

/// A rest below this share of the shortest timescale is taken in physical time, which lands exactly.
const LANDING: f64 = 0.5;

/// A pair with less than this share of Ω does not shorten the steps by itself as it closes in.
const DOMINANT: f64 = 0.2;

/// The first step of a star at the very centre of a field, where nothing sets a timescale. Steps soon grow.
const SHORTEST_START: f64 = 1e-30;

/// Tries in a row after which a step is given up.
const MOST_TRIES: u32 = 200;

/// Three stars that have come this many times closer than they began are in a collision that no method continues.
const TRIPLE_COLLISION: f64 = 1e10;

/// How closely a subsystem is followed.
#[derive(Clone, Copy)]
pub struct Accuracy {
    /// The relative error of a step.
    pub tolerance: f64,
    /// The least slow-down that is worth taking. Infinite for none.
    pub least_slow_down: f64,
    /// The energy, times G, that slow-down may get wrong in a step.
    pub energy_error: f64,
}

pub struct Stepper<'a> {
    perturbers: &'a Perturbers<'a>,
    accuracy: Accuracy,
    /// The run's time at the perturbers' time 0.
    epoch: f64,
    leapfrog: Leapfrog,
    extrapolation: Extrapolation,
    /// Their energies are times G.
    pub events: Vec<Event>,
}

/// Whether it is a bound pair that would go round for ever if it were alone.
pub fn is_kepler_pair(subsystem: &Subsystem) -> bool {
    let [first, second] = subsystem.members[..] else { return false };
    let orbit = subsystem.link(1);
    orbit.is_bound() && orbit.pericentre() >= first.radius + second.radius
}

impl<'a> Stepper<'a> {
    pub fn new(perturbers: &'a Perturbers<'a>, accuracy: Accuracy, epoch: f64) -> Self {
        let leapfrog = Leapfrog::default();
        Self {
            perturbers,
            accuracy,
            epoch,
            leapfrog,
            extrapolation: Extrapolation::default(),
            events: Vec::new(),
        }
    }

    /// Whether the subsystem's motion is known in closed form.
    pub fn needs_no_steps(&self, subsystem: &Subsystem) -> bool {
        self.perturbers.is_empty() && (subsystem.members.len() == 1 || is_kepler_pair(subsystem))
    }

    /// Takes it from time 0 to `duration`.
    pub fn advance(&mut self, subsystem: &mut Subsystem, duration: f64, interrupt: &Interrupt) -> Result<()> {
        let mut rest = duration;
        while rest != 0.0 {
            if self.needs_no_steps(subsystem) {
                drift(subsystem, rest);
                break;
            }
            interrupt.poll();
            rest -= self.step(subsystem, duration - rest, rest)?;
        }
        if subsystem.is_finite() { Ok(()) } else { Err(self.failure(subsystem, duration)) }
    }

    /// Merges stars that touch, and chooses the links and their slow-down.
    pub fn prepare(&mut self, subsystem: &mut Subsystem, time: f64) {
        self.merge(subsystem, time);
        subsystem.relink();
        let exchanges = review(subsystem, self.perturbers, time, self.accuracy);
        self.events.extend(exchanges.into_iter().map(|kind| Event { time: self.epoch + time, kind }));
    }

    fn merge(&mut self, subsystem: &mut Subsystem, time: f64) {
        while let Some(kind) = merge_touching(subsystem, self.perturbers, time) {
            self.events.push(Event { time: self.epoch + time, kind });
        }
    }

    /// Takes one step from `time` towards `time + rest`, and returns how long it was. It may go past by half of `rest`.
    pub fn step(&mut self, subsystem: &mut Subsystem, time: f64, rest: f64) -> Result<f64> {
        self.prepare(subsystem, time);
        if subsystem.first_size > 0.0
            && TRIPLE_COLLISION * subsystem.second_shortest_link() < subsystem.first_size
        {
            return Err(self.failure(subsystem, time));
        }
        self.leapfrog.begin(subsystem);
        let omega = self.leapfrog.omega;
        let (timescale, longest) = self.limits(subsystem, time);
        if subsystem.step == 0.0 {
            subsystem.step = if timescale.is_finite() { 0.5 * timescale * omega } else { SHORTEST_START };
        }
        let ceiling = (1.5 * rest.abs()).min(1.25 * longest);
        let is_lone = subsystem.members.len() == 1;
        let can_land = rest.abs() <= if is_lone { subsystem.step } else { longest.min(LANDING * timescale) };
        let mut trial = match can_land {
            true => (Clock::Physical, rest),
            false => (Clock::Transformed, subsystem.step.min(rest.abs().min(longest) * omega).copysign(rest)),
        };

        for _ in 0..MOST_TRIES {
            let (clock, length) = trial;
            let tolerance = self.accuracy.tolerance;
            let outcome = self.extrapolation.step(
                &mut self.leapfrog,
                (subsystem, self.perturbers, time),
                trial,
                tolerance,
            );
            let Some(step) = outcome.filter(|step| step.elapsed * rest > 0.0) else {
                trial = (
                    Clock::Transformed,
                    0.5 * if clock == Clock::Physical { length * omega } else { length },
                );
                subsystem.step = trial.1.abs();
                continue;
            };
            if step.elapsed.abs() > ceiling {
                trial.1 *= (ceiling / 1.5 / step.elapsed.abs()).max(0.1);
                continue;
            }
            let proposed = length.abs() * step.growth;
            if clock == Clock::Transformed && (step.growth < 1.0 || proposed > subsystem.step) {
                subsystem.step = proposed;
            }
            let elapsed = if clock == Clock::Physical { rest } else { step.elapsed };
            let count = subsystem.members.len();
            let energies: Vec<f64> = (0..count).map(|index| subsystem.link(index).energy()).collect();
            for (index, member) in subsystem.members.iter_mut().enumerate() {
                member.position = sum(member.position, step.changes[index]);
                member.velocity = sum(member.velocity, step.changes[count + index]);
            }
            restore_energies(&energies, subsystem);
            count_lags(subsystem, elapsed);
            self.merge(subsystem, time + elapsed);
            return Ok(elapsed);
        }
        Err(self.failure(subsystem, time))
    }

    /// The shortest timescale, and the longest step that jumps over no encounter, no contact and no cusp.
    fn limits(&self, subsystem: &Subsystem, time: f64) -> (f64, f64) {
        let mut timescale = f64::INFINITY;
        let mut longest = time_to_contact(subsystem);
        for term in &self.leapfrog.terms {
            let (orbit, share) = self.leapfrog.apparent(&subsystem.members, term);
            timescale = timescale.min(orbit.timescale());
            let approach = -inner(orbit.position, orbit.velocity);
            let squared = squared_length(orbit.position);
            // In a straight line, the two would come within a quarter of their distance.
            let is_aimed = approach * approach > 15.0 / 16.0 * squared * squared_length(orbit.velocity);
            if share < DOMINANT && approach > 0.0 && is_aimed {
                longest = longest.min(0.7 * squared / approach);
            }
        }
        if let Some(field) = self.perturbers.field {
            let own = subsystem.members[0];
            let centre = self.perturbers.centre_at(time, own.position);
            let radius = length(centre);
            let around = dynamical_time(radius, length(field.acceleration(centre)) * radius * radius);
            timescale = [around, radius / length(own.velocity)]
                .into_iter()
                .filter(|&time| time > 0.0)
                .fold(timescale, f64::min);
            let cusp = field.cusp();
            if cusp.exists() {
                let speed = self.perturbers.centre.map_or(own.velocity, |path| path.velocity(time));
                let offsets = subsystem.about_centre(|member| member.position);
                let motions = subsystem.about_centre(|member| member.velocity);
                let allowed = |(offset, motion)| cusp.longest_step(sum(centre, offset), sum(speed, motion));
                longest = offsets.into_iter().zip(motions).map(allowed).fold(longest, f64::min);
            }
        }
        (timescale, longest)
    }

    /// The error that names the closest pair, or a member that is closer still to the centre of a field.
    fn failure(&self, subsystem: &Subsystem, time: f64) -> Error {
        let orbits = subsystem.orbits();
        let pairs = subsystem.pairs().map(|pair| (pair, orbits(pair).distance()));
        let (pair, distance) = pairs.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(([0, 0], f64::INFINITY));
        let centre = self.perturbers.centre_at(time, subsystem.members[0].position);
        let offsets = subsystem.about_centre(|member| member.position);
        let is_at_centre =
            |&offset: &_| self.perturbers.field.is_some() && length(sum(centre, offset)) < distance;
        if let Some(index) = offsets.iter().position(is_at_centre) {
            return Error::FallIntoCentre {
                time: self.epoch + time,
                body: subsystem.members[index].row as usize,
            };
        }
        let [body, neighbour] = pair.map(|index| subsystem.members[index].row as usize);
        Error::Collision { time: self.epoch + time, body, neighbour, distance }
    }
}

/// Moves a lone star or a Kepler pair.
pub fn drift(subsystem: &mut Subsystem, time: f64) {
    let centre = &mut subsystem.members[0];
    centre.position = sum(centre.position, scaled(time, centre.velocity));
    if subsystem.members.len() == 2 && time != 0.0 {
        let lag = std::mem::take(&mut subsystem.members[1].lag);
        let orbit = subsystem.link(1);
        let orbit = orbit.after(time + lag * orbit.period());
        subsystem.members[1].position = orbit.position;
        subsystem.members[1].velocity = orbit.velocity;
    }
}
