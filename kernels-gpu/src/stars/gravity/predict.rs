//! Stored sources: sparse updates, prediction to a common time, and rounding for the pair loops.
//!
//! A record is mass, time, then position and its derivatives: as many vectors as the order.

use bytemuck::{Pod, Zeroable};

use super::layout::{Bodies, Frame};
use super::term::{Body, Double, Precision};
use crate::real::Scalar;
use crate::simt::{Span, global_index};
use crate::stars::taylor;
use crate::unroll;
use crate::vector::{difference, vector};

/// Numbers in the record of one source at an order.
pub const fn record_len(order: u32) -> u32 {
    2 + 3 * order
}

/// Arguments of [`STORE`](super::STORE). Launch a thread for each number in `fresh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StoreArgs {
    /// New records, one after another.
    pub fresh: Span<f64>,
    /// Where each goes. No address comes twice.
    pub addresses: Span<u32>,
    /// The records of all sources.
    pub records: Span<f64>,
    /// Numbers in a record.
    pub record_len: u32,
    /// How many records are new.
    pub count: u32,
}

#[inline(always)]
pub(super) fn store(args: StoreArgs) {
    let index = global_index();
    let record = index / args.record_len.max(1);
    let number = index % args.record_len.max(1);
    if record < args.count {
        args.records.set(args.addresses.get(record) * args.record_len + number, args.fresh.get(index));
    }
}

/// Arguments of a scheme's `predict`. Launch a thread for each body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PredictArgs {
    /// Stored records.
    pub records: Span<f64>,
    /// The record that each body comes from.
    pub addresses: Span<u32>,
    /// Receives the predictions in double.
    pub exact: Bodies,
    /// Receives them in `frame` and the scheme's precision, unless that is double.
    pub rounded: Bodies,
    /// The frame of `rounded`.
    pub frame: Frame,
    /// The time to predict to.
    pub time: f64,
}

#[inline(always)]
pub(super) fn predict<P: Precision, const R: usize>(args: PredictArgs) {
    let index = global_index();
    if index >= args.exact.count {
        return;
    }
    let body = predicted::<R>(args.records, args.addresses.get(index), args.time);
    args.exact.set::<Double, R>(index, &body);
    if P::ROUNDED {
        args.rounded.set::<P, R>(index, &rounded(&body, &args.frame));
    }
}

/// The source at `address`, with the first `R` derivatives of its position, at `time`.
#[inline(always)]
fn predicted<const R: usize>(records: Span<f64>, address: u32, time: f64) -> Body<f64, R> {
    let order = 2 * R + 2;
    let first = address * record_len(order as u32);
    let step = time - records.get(first + 1);
    let mut stored = [[0.0; 3]; 8];
    unroll!(for level in 0..(2 * R + 2) {
        stored[level] = vector(|axis| records.get(first + (2 + 3 * level + axis) as u32));
    });
    taylor::predict(records.get(first), &stored, order - 1, step)
}

/// A body in `frame`, in the precision of its terms.
#[inline(always)]
pub fn rounded<T: Scalar, const R: usize>(body: &Body<f64, R>, frame: &Frame) -> Body<T, R> {
    let placed = frame.place(body.position);
    // A NaN spoils every sum that the body enters, and those are then redone in `f64`.
    let placed = vector(|axis| if placed[axis].abs() < Frame::HORIZON { placed[axis] } else { f64::NAN });
    let position = vector(|axis| T::round_from(placed[axis]));
    let position_low = vector(|axis| T::round_from(placed[axis] - position[axis].into()));

    let mut rates = [[T::ZERO; 3]; R];
    let mut scale = frame.length_scale;
    unroll!(for level in 0..R {
        let rate = if level == 0 { difference(body.rates[level], frame.drift) } else { body.rates[level] };
        scale *= frame.time_unit;
        rates[level] = vector(|axis| T::round_from(rate[axis] * scale));
    });
    Body { position, position_low, mass: T::round_from(body.mass * frame.mass_scale), rates }
}
