//! Block time steps. Times are counted in the longest step, and every step is a power of two of that, so their
//! sums are exact.

use bytemuck::{Pod, Zeroable};

use super::discount::{Discount, OwnField, discounted};
use super::scheme::{correct, timescale};
use crate::stars::external::Cusp;
use crate::stars::gravity::Field;
use crate::stars::taylor::Motion;
use crate::vector::size;

/// How many lengths of step there are. Level `n` is `2^-n`.
pub const LEVELS: u32 = 96;

/// The step of a level.
#[inline(always)]
pub fn step_of(level: u32) -> f64 {
    f64::from_bits(u64::from(1023 - level) << 52)
}

/// The level of the longest step that is no more than `step`. It is [`LEVELS`] or more if there is none.
#[inline(always)]
pub fn level_of(step: f64) -> u32 {
    1023_u32.saturating_sub((step.to_bits() >> 52) as u32)
}

/// How steps are chosen.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rule {
    /// The longest step, in the bodies' own unit of time.
    pub unit: f64,
    /// The accuracy parameter, over that. Infinite for a fixed step.
    pub eta_over_unit: f64,
    /// The least acceleration that is trusted.
    pub floor: Floor,
    /// The relative rounding of a force.
    pub rounding: f64,
    /// For an external field.
    pub discount: Discount,
    /// Of that field.
    pub cusp: Cusp,
}

/// Crackle is a third difference of accelerations, and can have this many times their rounding.
const CRACKLE_NOISE: f64 = 500.0;

/// A part of what a body's acceleration would be if nothing cancelled.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Floor {
    /// That part.
    pub part: f64,
    /// The mass of all bodies, times G.
    pub total_mass: f64,
}

impl Floor {
    /// For a body of `mass` times G, in a potential well of this `depth`.
    #[inline(always)]
    pub fn at(&self, mass: f64, depth: f64) -> f64 {
        // The others' mass may be lost in the rounding of the total.
        let others = self.total_mass * (1.0 + 1e-14) - mass;
        if others > 0.0 { self.part * depth * (depth / others) } else { 0.0 }
    }
}

impl Rule {
    /// Takes a body from time `from` to `to`, and chooses its next step. That is `None` if it cannot go on.
    ///
    /// In an external field, `own` is that of the other bodies alone.
    #[inline(always)]
    pub fn advance<const R: usize>(
        &self,
        mass: f64,
        old: &Motion,
        field: &Field<f64, R>,
        own: Option<OwnField>,
        [from, to]: [f64; 2],
    ) -> (Motion, Option<f64>) {
        let step = to - from;
        let (new, mut derivatives) = correct::<R>(old, field, step * self.unit);
        let floor = self.floor.at(mass, field.depth);
        if let Some(own) = own {
            let left_out = self.discount.of(mass, new[0], [new[2], new[3]], own);
            derivatives = discounted(derivatives, left_out, 0.5 * step * self.unit);
        }
        let wanted = self.eta_over_unit * timescale(&derivatives, floor);
        // A shorter step would only make such a crackle larger, and the next step shorter still.
        let is_difference = R == 1 || R == 2;
        let length = step * self.unit;
        let crackle = size(new[5]) * length * length * length;
        // An external field is always in double.
        let noise = match own {
            Some(own) => CRACKLE_NOISE * (self.rounding * size(own.rates[0]) + f64::EPSILON * size(new[2])),
            None => CRACKLE_NOISE * self.rounding * size(new[2]),
        };
        let is_noise = crackle < noise;
        let wanted = if is_difference && is_noise && wanted < step { step } else { wanted };
        let wanted = if own.is_some() {
            wanted.min(self.cusp.longest_step(new[0], new[1]) / self.unit)
        } else {
            wanted
        };
        // A step at most doubles, and only at a time that the longer one divides.
        let may_double = step < 1.0 && ((to / step) as u64).is_multiple_of(2);
        let longest = if may_double { 2.0 * step } else { step };
        let next = step_within(if wanted < longest { wanted } else { longest }, to);
        let is_finite = size(new[0]) + size(new[1]) + size(new[2]) < f64::INFINITY;
        (new, if is_finite { next } else { None })
    }

    /// A `step` from time `from`, or a shorter one if it lasts more than `longest` in the bodies' own unit of time.
    #[inline(always)]
    pub fn shortened(&self, step: f64, longest: f64, from: f64) -> Option<f64> {
        if longest < step * self.unit { step_within(longest / self.unit, from) } else { Some(step) }
    }
}

/// The longest step that is no more than `longest`, unless that is too short to add to the time `from`.
#[inline(always)]
fn step_within(longest: f64, from: f64) -> Option<f64> {
    let level = level_of(longest);
    let step = step_of(level.min(LEVELS - 1));
    if level < LEVELS && from < step * (1_u64 << 52) as f64 { Some(step) } else { None }
}
