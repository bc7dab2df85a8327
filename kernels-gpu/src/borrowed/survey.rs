//! What the host must know of gravity's stored records in order to check them and choose a frame.

use bytemuck::{Pod, Zeroable};

use super::{larger, largest_in_warp, threads_in_grid};
use crate::simt::{Span, WARP, block_index, global_index, lane, sum_over_warp};
use crate::unroll;

/// The most bodies that a median is taken of.
pub const SAMPLE: u32 = 1024;

/// Mass and time come before it in a record.
const POSITION: u32 = 2;

/// Arguments of [`CENTRE`](super::CENTRE). Launch six rows, each with a thread for each body of the sample.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CentreArgs {
    /// Stored records.
    pub records: Span<f64>,
    /// Takes position and velocity.
    pub centre: Span<f64>,
    /// Numbers from one record of the sample to the next.
    pub stride: u32,
    /// Bodies in the sample.
    pub count: u32,
}

/// The thread whose value has half of the others before it writes it.
#[inline(always)]
pub(super) fn centre(CentreArgs { records, centre, stride, count }: CentreArgs) {
    let own = global_index();
    let number = block_index()[1];
    if own >= count {
        return;
    }
    let value = records.get(own * stride + POSITION + number);
    let mut rank = 0;
    for other in 0..count {
        let rival = records.get(other * stride + POSITION + number);
        rank += u32::from((rival < value) | (rival == value) & (other < own));
    }
    if rank == count / 2 {
        centre.set(number, value);
    }
}

/// The numbers that a warp reports. All but the last are maxima.
pub mod finding {
    /// The number of bodies from the first that is out of range to the end.
    pub const FAULT: usize = 0;
    /// The largest mass.
    pub const HEAVIEST: usize = 1;
    /// Minus the smallest mass that is not zero.
    pub const MINUS_LIGHTEST: usize = 2;
    /// The largest component of position and velocity, from the centre, and of acceleration and jerk.
    pub const REACH: usize = 3;
    /// How many bodies have mass.
    pub const MASSIVE: usize = 7;
    /// How many numbers there are.
    pub const COUNT: usize = 8;
}

/// Arguments of [`SURVEY`](super::SURVEY). Any number of whole warps will do.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SurveyArgs {
    /// Stored records.
    pub records: Span<f64>,
    /// Position and velocity.
    pub centre: Span<f64>,
    /// Takes each warp's [`finding`]s.
    pub findings: Span<f64>,
    /// The largest mass, coordinate or speed that is in range.
    pub limit: f64,
    /// Numbers in a record.
    pub record_len: u32,
    /// The number of bodies.
    pub count: u32,
}

#[inline(always)]
pub(super) fn survey(SurveyArgs { records, centre, findings, limit, record_len, count }: SurveyArgs) {
    use finding::*;
    let mut found = [0.0; COUNT];
    found[MINUS_LIGHTEST] = f64::NEG_INFINITY;
    let mut body = global_index();
    while body < count {
        let record = records.skip(body * record_len);
        let mass = record.get(0);
        let mut in_range = (0.0..=limit).contains(&mass);
        unroll!(for number in 0..12 {
            if POSITION + (number as u32) < record_len {
                let mut value = record.get(POSITION + number as u32);
                if number < 6 {
                    in_range &= value.abs() <= limit;
                    value -= centre.get(number as u32);
                }
                found[REACH + number / 3] = larger(found[REACH + number / 3], value.abs());
            }
        });
        if !in_range {
            found[FAULT] = larger(found[FAULT], (count - body).into());
        }
        if mass > 0.0 {
            found[HEAVIEST] = larger(found[HEAVIEST], mass);
            found[MINUS_LIGHTEST] = larger(found[MINUS_LIGHTEST], -mass);
            found[MASSIVE] += 1.0;
        }
        body += threads_in_grid();
    }
    unroll!(for number in 0..COUNT {
        let value = found[number];
        found[number] = if number == MASSIVE { sum_over_warp(value) } else { largest_in_warp(value) };
    });
    if lane() == 0 {
        unroll!(for number in 0..COUNT {
            findings.set(global_index() / WARP * COUNT as u32 + number as u32, found[number]);
        });
    }
}
