//! Finds a lower place along a direction, with GROMACS's tests: the first trial if that will do, and else secants.

use super::landscape::Landscape;
use super::vectors::Vectors;
use crate::Result;

const MOST_SECANTS: u32 = 20;

const PRECISION: f64 = f32::EPSILON as f64;

/// A place on the line.
#[derive(Clone, Copy)]
pub struct Sample {
    /// In units of the direction.
    pub length: f64,
    energy: f64,
    /// The energy's derivative by the length.
    pub slope: f64,
}

/// Returns the place that it has left as the landscape's trial, unless it has found none that is lower.
///
/// `slope` is that of the present positions, and `length` is tried first.
pub fn search_line(
    landscape: &mut Landscape,
    direction: &Vectors,
    slope: f64,
    length: f64,
) -> Result<Option<Sample>> {
    let start = Sample { length: 0.0, energy: landscape.present.potential(), slope };
    let mut sample = |length: f64| -> Result<Sample> {
        if !landscape.try_move(Some(direction), length)? {
            return Ok(Sample { length, energy: f64::INFINITY, slope: f64::INFINITY });
        }
        let slope = -landscape.algebra.dot(direction, &landscape.trial.forces)?;
        Ok(Sample { length, energy: landscape.trial.potential(), slope })
    };
    let mut near = start;
    let mut far = sample(length)?;
    // Where the line still goes down, a small rise is taken for the energy's rounding.
    let allowance = if far.slope < 0.0 { PRECISION.sqrt() * start.energy.abs() } else { 0.0 };
    if far.energy < start.energy + allowance {
        return Ok(Some(far));
    }
    for _ in 0..MOST_SECANTS {
        let root = near.length - near.slope * (far.length - near.length) / (far.slope - near.slope);
        let is_between = near.slope < 0.0 && far.slope > 0.0 && root > near.length && root < far.length;
        let middle = sample(if is_between { root } else { near.length.midpoint(far.length) })?;
        *(if middle.slope > 0.0 { &mut far } else { &mut near }) = middle;
        if middle.energy <= near.energy.min(far.energy) && middle.energy.is_finite() {
            let gain = start.energy - middle.energy;
            return Ok((gain > PRECISION * start.energy.abs()).then_some(middle));
        }
    }
    Ok(None)
}
