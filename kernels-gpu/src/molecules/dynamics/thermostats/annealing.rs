//! Set points that change with time, in straight lines between given points.

use bytemuck::{Pod, Zeroable};

use crate::simt::Span;

/// The schedules of all temperature groups.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Schedules {
    /// By group: where its points start, how many there are, whether they repeat, and a zero. Empty if no group has any.
    pub groups: Span<[u32; 4]>,
    /// A time and a temperature for each point, in order of time.
    pub points: Span<f64>,
}

impl Schedules {
    /// The temperature to hold in a group at a time. Without a schedule it is the `steady` one.
    #[inline(always)]
    pub fn target(&self, group: u32, time: f64, steady: f64) -> f64 {
        let [first, count, is_periodic, _] =
            if self.groups.is_empty() { [0; 4] } else { self.groups.get(group) };
        if count == 0 {
            return steady;
        }
        let points = self.points.skip(2 * first);
        temperature_at(time, count, is_periodic != 0, |point| {
            [points.get(2 * point), points.get(2 * point + 1)]
        })
    }
}

/// The temperature of a schedule of `count` points, one at least, each a time and a temperature.
#[inline(always)]
pub fn temperature_at(time: f64, count: u32, is_periodic: bool, point: impl Fn(u32) -> [f64; 2]) -> f64 {
    /// Times are stored in `f32`, so two that differ by less than this, in ps, are the same.
    const INSTANT: f64 = 1e-5;
    let [period, last] = point(count - 1);
    let mut time = time;
    if is_periodic && period > 0.0 {
        time -= period * (time / period) as i64 as f64;
        time = if period - time < INSTANT { 0.0 } else { time };
    }
    for end in 1..count {
        let [start, from] = point(end - 1);
        let [stop, to] = point(end);
        if time <= stop {
            return if stop - start < INSTANT {
                to
            } else {
                from + (to - from) * (time - start) / (stop - start)
            };
        }
    }
    last
}
