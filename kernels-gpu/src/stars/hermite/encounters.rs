//! What lies ahead of a body in its next step.
//!
//! Aarseth's criterion notices a source only once that pulls hard enough, so a fast body could step right past a light
//! one. Most steps are too short for that, whatever is near. The few others are *watched*: they are compared with every
//! body. So are the steps of groups and of close pairs, whose neighbours the host must learn of.

use bytemuck::{Pod, Zeroable};

use crate::simt::{Span, sqrt_f64};
use crate::stars::gravity::Body;
use crate::stars::taylor::Motion;
use crate::vector::{Vector, difference, inner, length, scaled, squared_length, sum};

/// The constants of the search. Checkpoints store them, so their layout must last. Zeros turn it off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Encounters {
    /// The velocity from which speeds are measured.
    pub drift: Vector<f64>,
    /// The least mass of a source, times G.
    pub lightest: f64,
    /// The share of a body's acceleration from which the criterion notices a source.
    pub visibility: f64,
    /// The softening length.
    pub softening: f64,
    /// A pair whose `sqrt(d³ / GM)` is below this is close.
    pub close_time: f64,
    /// A bound pair whose `sqrt(d³ / GM)` is below this is reported too.
    pub wide_time: f64,
    /// A body whose step is shorter than this may be in such a pair.
    pub short_step: f64,
    /// One if steps are watched. With zero they are shortened until they need not be.
    pub watches: u64,
}

/// Within what distance of a body others are its neighbours. Zeros for a body that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Reach {
    /// For a body of any mass.
    pub radius: f64,
    /// For a heavy one: the cube of the distance, over its mass times G.
    pub tidal: f64,
}

impl Reach {
    /// The reach of a `body`, in a table that is empty or has two numbers for each.
    #[inline(always)]
    pub(crate) fn among(reaches: Span<f64>, body: u32) -> Self {
        if reaches.is_empty() {
            return Self::zeroed();
        }
        Self { radius: reaches.get(2 * body), tidal: reaches.get(2 * body + 1) }
    }
}

/// What a watched body makes of another.
pub struct Sighting {
    /// The longest step that cannot jump over it.
    pub longest: f64,
    /// Whether the host must learn of it.
    pub is_near: bool,
}

/// A close pair is regularised if `v² d / GM` is below this. A parabola has 2.
pub const MOST_FOCUSED: f64 = 8.0;

impl Encounters {
    /// The square of the speed that a body would have far from all others, or less than zero if it is bound.
    #[inline(always)]
    pub fn excess(&self, velocity: Vector<f64>, depth: f64) -> f64 {
        squared_length(difference(velocity, self.drift)) - 2.0 * depth
    }

    /// The longest step that can jump over no source, for a body in a potential well of this `depth`. No source has
    /// more than `top_excess`.
    #[inline(always)]
    pub fn safe_step(&self, motion: &Motion, depth: f64, top_excess: f64) -> f64 {
        let speed = length(difference(motion[1], self.drift)) + sqrt_f64(top_excess + 2.0 * depth);
        self.noticed_from(self.lightest, length(motion[2])).max(0.5 * self.softening) / speed
    }

    /// The [`safe_step`](Self::safe_step), or infinity if that surely has no bearing on this `step`. Most short steps
    /// are thus spared its roots and divisions.
    #[inline(always)]
    pub fn safe_step_for(&self, step: f64, motion: &Motion, depth: f64, top_excess: f64) -> f64 {
        let speed_squared =
            2.0 * (squared_length(difference(motion[1], self.drift)) + top_excess + 2.0 * depth);
        let is_within_softening = 4.0 * speed_squared * step * step < self.softening * self.softening;
        let is_watched_anyway = (self.watches != 0) & (step < self.short_step);
        if is_within_softening | is_watched_anyway {
            f64::INFINITY
        } else {
            self.safe_step(motion, depth, top_excess)
        }
    }

    /// The longest step that the body may take, if it has this safe step.
    #[inline(always)]
    pub fn longest_step(&self, safe_step: f64) -> f64 {
        if (self.watches == 0) & (self.visibility > 0.0) { safe_step } else { f64::INFINITY }
    }

    /// Whether a `step` must be compared with every body.
    #[inline(always)]
    pub fn is_watched(&self, step: f64, safe_step: f64, reach: Reach) -> bool {
        (self.watches != 0) & ((step > safe_step) | (step < self.short_step) | (reach.radius > 0.0))
    }

    /// The distance from which the criterion notices a source.
    #[inline(always)]
    fn noticed_from(&self, mass: f64, acceleration: f64) -> f64 {
        sqrt_f64(mass / (self.visibility * acceleration))
    }

    /// How `other` appears to a body that is about to take a `step`.
    #[inline(always)]
    pub fn sight(&self, body: &Body<f64, 2>, step: f64, reach: Reach, other: &Body<f64, 2>) -> Sighting {
        let r = difference(other.position, body.position);
        let v = difference(other.rates[0], body.rates[0]);
        let distance_squared = squared_length(r);
        let distance = sqrt_f64(distance_squared);
        let speed_squared = squared_length(v);
        let approach = -inner(r, v);
        let mass = body.mass + other.mass;

        // A step may go half of the way to a source, or as far as that is noticed from.
        let half_way = 0.5 * sqrt_f64(distance_squared + self.softening * self.softening);
        let travel = half_way.max(self.noticed_from(other.mass, length(body.rates[1])));
        let is_threat = (other.mass > 0.0) & (approach > 0.0);
        let longest = if is_threat { travel / sqrt_f64(speed_squared) } else { f64::INFINITY };

        let until_nearest = if approach > 0.0 { step.min(approach / speed_squared) } else { 0.0 };
        let fall = 0.5 * distance.min(mass * step * step / distance_squared);
        let nearest = length(sum(r, scaled(until_nearest, v))) - fall;
        let is_in_reach = (nearest < reach.radius) | (nearest * nearest * nearest < reach.tidal * other.mass);

        let cube = distance_squared * distance;
        let is_close = (cube < mass * self.close_time * self.close_time)
            & (speed_squared * distance < MOST_FOCUSED * mass);
        let is_wide =
            (cube < mass * self.wide_time * self.wide_time) & (speed_squared * distance < 2.0 * mass);
        let is_near = (mass > 0.0) & (((reach.radius > 0.0) & is_in_reach) | is_close | is_wide);
        Sighting { longest, is_near }
    }

    /// With these two numbers, [`sight`](Self::sight) finds nothing beyond the distance `d` at which
    /// `d² = 8 ((first + second * weight)² + (speed * step)²)`. The speed is relative, and the weight the other's.
    #[inline(always)]
    pub fn horizon(&self, mass: f64, reach: Reach) -> [f64; 2] {
        let wide = self.wide_time * self.wide_time;
        [
            reach.radius.max(rough_cube_root(mass * wide)),
            rough_cube_root(self.lightest * reach.tidal.max(wide)),
        ]
    }

    /// What [`horizon`](Self::horizon) needs to know of the other body's mass.
    #[inline(always)]
    pub fn weight(&self, mass: f64) -> f64 {
        rough_cube_root(mass / self.lightest)
    }
}

/// No less than the cube root, and at most a seventh more.
#[inline(always)]
pub(crate) fn rough_cube_root(value: f64) -> f64 {
    1.07 * f64::from_bits(value.to_bits() / 3 + (682 << 52))
}

/// The leading bits of an excess, rounded up. They are ordered as the numbers are.
#[inline(always)]
pub fn excess_word(excess: f64) -> u32 {
    if excess > 0.0 { (excess.to_bits() >> 32) as u32 + 1 } else { 0 }
}

/// The excess that such a word stands for.
#[inline(always)]
pub fn excess_of(word: u32) -> f64 {
    f64::from_bits(u64::from(word) << 32)
}
