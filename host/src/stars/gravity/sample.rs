//! A few of the bodies, which tell cheaply where most of them are.

use super::frame::median;
use super::{Body, Order};

/// The most bodies in a sample.
pub const SAMPLE_LEN: usize = 31;

/// A centre that is this many of the bodies' radii away costs `f32` digits.
const STRAY_RADII: f64 = 4.0;

/// Where some vectors lie, whatever a few of them do.
#[derive(Clone, Copy)]
pub struct Spread {
    centre: [f64; 3],
    /// Half of them are no further from the centre, along any axis.
    pub radius: f64,
}

impl Spread {
    /// From a sample of `bodies`.
    pub fn of(bodies: &[Body], vector: impl Fn(&Body) -> [f64; 3]) -> Self {
        let sample: Vec<Body> = bodies.iter().step_by(stride_for(bodies.len())).copied().collect();
        let centre = median(&sample, &vector);
        let mut distances: Vec<f64> =
            sample.iter().map(|body| largest_offset(vector(body), centre)).collect();
        distances.sort_by(f64::total_cmp);
        Self { centre, radius: distances.get(distances.len() / 2).copied().unwrap_or(0.0) }
    }

    /// The centre and how far it is from `origin`, if that is too far for rounding to be centred there.
    pub fn strayed_from(&self, origin: [f64; 3]) -> Option<([f64; 3], f64)> {
        let shift = largest_offset(self.centre, origin);
        (shift.is_finite() && shift > STRAY_RADII * self.radius).then_some((self.centre, shift))
    }
}

/// Along the axis on which it is largest.
fn largest_offset(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).abs()).fold(0.0, f64::max)
}

/// The step between the addresses of a sample of `count` bodies.
pub fn stride_for(count: usize) -> usize {
    count.div_ceil(SAMPLE_LEN).max(1)
}

/// The host's copy of some sources.
pub struct Sample {
    stride: usize,
    bodies: Vec<Body>,
    is_as_loaded: bool,
}

impl Sample {
    /// `bodies` are those at every [`stride_for`]th of `count` addresses.
    pub fn new(count: usize, bodies: Vec<Body>) -> Self {
        Self { stride: stride_for(count), bodies, is_as_loaded: true }
    }

    pub fn of(sources: &[Body]) -> Self {
        Self::new(sources.len(), sources.iter().step_by(stride_for(sources.len())).copied().collect())
    }

    pub fn update(&mut self, address: u32, body: &Body) {
        if (address as usize).is_multiple_of(self.stride) {
            self.bodies[address as usize / self.stride] = *body;
            self.is_as_loaded = false;
        }
    }

    /// Whether the bodies may be elsewhere at `time` than they were loaded.
    pub fn may_have_moved(&self, time: f64) -> bool {
        !self.is_as_loaded || self.bodies.iter().any(|body| body.time != time)
    }

    pub fn at(&self, time: f64, order: Order) -> Vec<Body> {
        self.bodies.iter().map(|body| body.predicted(time, order)).collect()
    }
}
