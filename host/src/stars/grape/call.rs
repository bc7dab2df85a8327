//! One call: what it asks, and the checks on what goes in and what comes out.

use kernels_gpu::stars::grape::{Answer, Clock, Sink};
use kernels_gpu::stars::gravity::Frame;
use kernels_gpu::vector::vector;

use crate::error::require;
use crate::{Error, Result};

/// Below this no `f64` term underflows unnoticed.
const LARGEST: f64 = 1e60;

/// False for a NaN. It has no early exit, so that it needs no branches.
#[inline(always)]
pub fn is_in_range(numbers: &[f64]) -> bool {
    let mut so_far = true;
    for number in numbers {
        so_far &= number.abs() <= LARGEST;
    }
    so_far
}

pub struct Call<const R: usize> {
    pub sinks: Vec<Sink<R>>,
    /// The addresses below this take part.
    pub sources: u32,
    pub softening_squared: f64,
    pub clock: Clock,
    /// For `f32` terms. One that fits badly costs time, because more sinks are redone in double.
    pub frame: Frame,
    /// False only if every velocity is zero.
    pub has_motion: bool,
}

impl<const R: usize> Call<R> {
    pub fn started(call: &Option<Self>) -> Result<&Self> {
        call.as_ref().ok_or_else(|| Error::Invalid("no force calculation has been started".into()))
    }

    /// Left until the answers are wanted, since a call that only flushes the sources may have any sinks.
    pub fn check_sinks(&self) -> Result<()> {
        for (number, Sink { position, rates, .. }) in self.sinks.iter().enumerate() {
            require!(
                is_in_range(position) & is_in_range(rates.as_flattened()),
                "sink {number} holds a number that is not finite, or beyond 1e60: at {position:?}, moving by {rates:?}"
            );
        }
        Ok(())
    }

    pub fn check_radii(&self) -> Result<()> {
        for (number, sink) in self.sinks.iter().enumerate() {
            require!(!sink.radius_squared.is_nan(), "the neighbour radius of sink {number} is NaN");
        }
        Ok(())
    }

    pub fn check_answers(&self, answers: &[Answer<R>]) -> Result<()> {
        let Some(number) = answers.iter().position(|answer| !answer.is_finite()) else { return Ok(()) };
        let Answer { distance_squared, nearest_address, nearest_id, .. } = answers[number];
        let sink = format!("sink {number} (id {})", self.sinks[number].id.cast_signed());
        let source = format!("the source at address {nearest_address} (id {})", nearest_id.cast_signed());
        Err(Error::Invalid(if distance_squared + self.softening_squared == 0.0 {
            format!(
                "{sink} and {source} are at the same position, where the force is infinite: give them the same \
                 id, or set a softening"
            )
        } else {
            format!(
                "the field at {sink} overflows double precision; {source} is {:e} away",
                distance_squared.sqrt()
            )
        }))
    }
}

/// Adds to `answer` what other sources gave the same sink.
pub fn merge<const R: usize>(answer: &mut Answer<R>, part: &Answer<R>) {
    let sum = |a: [f64; 3], b: [f64; 3]| vector(|axis| a[axis] + b[axis]);
    let rank = |of: &Answer<R>| (of.distance_squared, of.nearest_address);
    *answer = Answer {
        potential: answer.potential + part.potential,
        acceleration: sum(answer.acceleration, part.acceleration),
        derivatives: std::array::from_fn(|level| sum(answer.derivatives[level], part.derivatives[level])),
        ..if rank(part) < rank(answer) { *part } else { *answer }
    };
}
