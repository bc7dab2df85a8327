//! Fits the coordinates that `f32` terms are computed in to the bodies seen so far.

use kernels_gpu::borrowed::SAMPLE;
use kernels_gpu::stars::gravity::Frame;

use super::sample::Spread;
use super::{BODIES_A_TASK, Body, Order};
use crate::device::threads;

/// Scales stay between this and its inverse, so that products of three do not overflow.
const SMALLEST: f64 = 1e-80;

/// How far the bodies reach from a centre.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub(super) origin: [f64; 3],
    pub(super) drift: [f64; 3],
    pub(super) heaviest: f64,
    /// The largest component of position, velocity, acceleration and jerk.
    pub(super) reach: [f64; 4],
}

impl Bounds {
    pub fn around(bodies: &[Body]) -> Self {
        let origin = median(bodies, |body| body.position);
        let empty = Self { origin, drift: median(bodies, |body| body.velocity), ..Self::default() };
        let around_part = |part: &[Body]| {
            let mut bounds = empty;
            part.iter().for_each(|body| bounds.include_source(body));
            bounds
        };
        threads::map(bodies.chunks(BODIES_A_TASK), around_part).into_iter().fold(empty, Self::united)
    }

    /// Both must have the same centre.
    fn united(self, other: Self) -> Self {
        let reach = std::array::from_fn(|level| self.reach[level].max(other.reach[level]));
        Self { heaviest: self.heaviest.max(other.heaviest), reach, ..self }
    }

    pub fn include_source(&mut self, body: &Body) {
        self.heaviest = self.heaviest.max(body.mass);
        self.include_sink(body);
    }

    pub fn include_sink(&mut self, body: &Body) {
        let centres = [self.origin, self.drift, [0.0; 3], [0.0; 3]];
        for ((reach, vector), centre) in self.reach.iter_mut().zip(body.motion()).zip(centres) {
            *reach = (0..3).fold(*reach, |reach, axis| reach.max((vector[axis] - centre[axis]).abs()));
        }
    }

    /// These bounds, moved to the position and velocity that a `sample` of the sources has now, where it has left
    /// the old ones.
    pub fn following(mut self, mut sample: Vec<Body>) -> Self {
        // Placeholders have no mass, and say nothing about where the sources are.
        sample.retain(|body| body.mass > 0.0);
        if sample.is_empty() {
            return self;
        }
        if let Some((origin, shift)) = Spread::of(&sample, |body| body.position).strayed_from(self.origin) {
            self.origin = origin;
            self.reach[0] += shift;
        }
        if let Some((drift, shift)) = Spread::of(&sample, |body| body.velocity).strayed_from(self.drift) {
            self.drift = drift;
            self.reach[1] += shift;
        }
        self
    }

    /// The largest component of a velocity, relative to the centre's.
    pub fn top_speed(&self) -> f64 {
        self.reach[1]
    }

    /// Whether any two velocities differ.
    pub fn has_motion(&self) -> bool {
        self.reach[1] > 0.0
    }

    /// The frame in which position and the derivatives that `order` reads all lie within its extent.
    pub fn frame(&self, order: Order, softening: f64) -> Frame {
        let extent = self.reach[0].max(softening);
        let crossing_times =
            (1..=order.rates()).map(|level| (extent / self.reach[level]).powf(1.0 / level as f64));
        Frame {
            origin: self.origin,
            drift: self.drift,
            length_scale: power_of_two_below(Frame::EXTENT / extent),
            // Not a power of two, so that equal masses and their products are exact.
            mass_scale: Frame::HEAVIEST / self.heaviest.max(SMALLEST),
            time_unit: power_of_two_below(crossing_times.fold(f64::INFINITY, f64::min)),
        }
    }
}

/// A median of a sample, because an escaper or two must not pull the centre out of the cluster.
pub(super) fn median(bodies: &[Body], vector: impl Fn(&Body) -> [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|axis| {
        let sample = bodies.iter().step_by(bodies.len() / SAMPLE as usize + 1);
        crate::stars::median::median(sample.map(|body| vector(body)[axis]))
    })
}

/// One, if nothing sets a scale.
fn power_of_two_below(limit: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    if limit.is_normal() {
        f64::from_bits(limit.clamp(SMALLEST, SMALLEST.recip()).to_bits() & EXPONENT_BITS)
    } else {
        1.0
    }
}
