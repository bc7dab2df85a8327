//! The fall in an external field that a body shares with the distant ones around it.
//!
//! It takes the body off its straight path but no nearer to those, so the gradient of their field must not count it.

use bytemuck::{Pod, Zeroable};

use super::layout::{Interval, Lists, RegularField, Rows};
use crate::simt::{self, Span};
use crate::stars::gravity::Body;
use crate::stars::hermite::extra::for_each_component;
use crate::vector::{length, scale_add, sum, vector};

/// A body that covers more than this share of its distance from the field's centre in an interval has an orbit of its own.
const MOST_TRAVEL: f64 = 0.5;

/// The arguments of [`FALL`](super::FALL).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FallArgs {
    /// The bodies.
    pub rows: Rows,
    /// The tree has just summed their regular fields.
    pub lists: Lists,
    /// The components of the external field.
    pub components: Span<u64>,
    /// The interval that begins.
    pub interval: Interval,
    /// The longest step.
    pub unit: f64,
    /// Of the bodies.
    pub count: u64,
}

/// A thread a body.
#[inline(always)]
pub fn fall(FallArgs { rows, lists, components, interval, unit, count }: FallArgs) {
    let body = simt::global_index();
    if u64::from(body) >= count {
        return;
    }
    let duration = interval.length * unit;
    let start: Body<f64, 1> = rows.get(body).predicted(interval.start, unit);
    let velocity = start.rates[0];
    // The acceleration after a third of the time gives the whole fall, up to its third power.
    let position = scale_add(duration / 3.0, velocity, start.position);
    let later = Body { position, position_low: [0.0; 3], mass: 0.0, rates: [] };
    let mut acceleration = [0.0; 3];
    for_each_component(
        components,
        #[inline(always)]
        |component| acceleration = sum(acceleration, component.field(&later).acceleration),
    );
    let travel = duration * (length(velocity) + duration * length(acceleration));
    if travel < MOST_TRAVEL * length(start.position) {
        let fall = vector(|axis| (acceleration[axis] / interval.scales[1]) as f32);
        lists.set_regular(body, RegularField { fall, ..lists.regular(body) });
    }
}
