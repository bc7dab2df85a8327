//! Looks after a run with `f32` terms: keeps their frame on the bodies, and warns where they fall short.
//!
//! It acts at fixed counts of block steps, so that a run depends neither on its outputs nor on being resumed.

use kernels_gpu::stars::gravity::Frame;
use kernels_gpu::vector::size;

use super::state::State;
use super::{Blocks, Settings};
use crate::device::DeviceKind;
use crate::stars::gravity::{Body, Bounds, Order, Precision, Spread, may_cancel_jerk, warn_of_cancellation};
use crate::{Device, Result};

/// Below this, the steps' criterion reads mostly the rounding of `f32`.
const LEAST_USEFUL_ETA: f64 = 0.04;

/// Single precision needs its frame checked this many times as often as double-single.
const SINGLE_CHECKS: u64 = 16;

/// Single precision misses its tolerance if the bodies move this many of their radii between two checks.
const LONGEST_TRAVEL: f64 = 16.0;

pub struct RoundingChecks {
    settings: Settings,
    /// Block steps between checks for cancellation.
    long_interval: u64,
    warned_of_cancellation: bool,
    warned_of_travel: bool,
}

impl RoundingChecks {
    /// `None` if the terms are `f64`.
    pub fn new(device: &Device, settings: Settings, bodies: usize) -> Option<Self> {
        let is_rounded =
            device.info().kind != DeviceKind::Cpu && settings.gravity.precision != Precision::Double;
        is_rounded.then(|| Self {
            settings,
            // A check reads all bodies, and the more there are, the more block steps a crossing time has.
            long_interval: 32 * (bodies as u64).isqrt().max(32).next_power_of_two(),
            warned_of_cancellation: false,
            warned_of_travel: false,
        })
    }

    fn interval(&self) -> u64 {
        let is_single = self.settings.gravity.precision == Precision::Single;
        self.long_interval / if is_single { SINGLE_CHECKS } else { 1 }
    }

    /// Masses include G, and `step` is the shortest.
    pub fn at_start(&mut self, bodies: &[Body], bounds: &Bounds, step: f64) {
        let Settings { gravity, eta, .. } = self.settings;
        if gravity.order > Order::Two && eta < LEAST_USEFUL_ETA {
            log::warn!(
                "eta is {eta}, but in {} the forces' rounding leaves little to gain below {LEAST_USEFUL_ETA}: use \
                 double precision",
                gravity.precision
            );
        }
        self.check_cancellation(bodies, bounds);
        self.check_travel(bodies, step);
    }

    fn check_cancellation(&mut self, bodies: &[Body], bounds: &Bounds) {
        let gravity = self.settings.gravity;
        let is_possible = match gravity.order {
            Order::Two => false,
            Order::Four => may_cancel_jerk(bodies, bodies.len(), total_mass(bodies), bounds.top_speed()),
            Order::Six | Order::Eight => true,
        };
        if is_possible && !self.warned_of_cancellation {
            self.warned_of_cancellation = warn_of_cancellation(bodies, gravity.order, gravity.softening);
        }
    }

    fn check_travel(&mut self, bodies: &[Body], step: f64) {
        if self.settings.gravity.precision != Precision::Single || self.warned_of_travel {
            return;
        }
        let momentum = [0, 1, 2].map(|axis| bodies.iter().map(|body| body.mass * body.velocity[axis]).sum());
        let travel: f64 = size::<f64>(momentum) / total_mass(bodies) * step * self.interval() as f64;
        let radius = Spread::of(bodies, |body| body.position).radius;
        if radius > 0.0 && travel > LONGEST_TRAVEL * radius {
            self.warned_of_travel = true;
            log::warn!(
                "the bodies move together too fast for single precision to follow them: take out the velocity of \
                 their centre of mass, or use double-single"
            );
        }
    }

    /// A frame that fits the bodies of `state`, if its own no longer does.
    fn during_run(&mut self, state: &State, frame: &Frame, step: f64) -> Option<Frame> {
        let bodies = state.present_bodies(&self.settings);
        let bounds = Bounds::around(&bodies);
        if state.counts[0].is_multiple_of(self.long_interval) {
            self.check_cancellation(&bodies, &bounds);
        }
        self.check_travel(&bodies, step);

        let spread = Spread::of(&bodies, |body| body.position);
        let is_outgrown = spread.radius * frame.length_scale > Frame::EXTENT;
        let gravity = self.settings.gravity;
        (is_outgrown || spread.strayed_from(frame.origin).is_some())
            .then(|| bounds.frame(gravity.order, gravity.softening))
    }
}

fn total_mass(bodies: &[Body]) -> f64 {
    bodies.iter().map(|body| body.mass).sum()
}

impl Blocks {
    /// Makes the check that is due before the next block step, if one is. Returns the steps until the next check.
    pub(super) fn check_rounding(&mut self) -> Result<u64> {
        let Some(interval) = self.rounding.as_ref().map(RoundingChecks::interval) else {
            return Ok(u64::MAX);
        };
        let steps = self.clock.block_steps;
        if steps > 0 && steps.is_multiple_of(interval) {
            let mut state = self.state()?;
            let step = self.clock.finest_step() * self.constants.unit;
            let checks = self.rounding.as_mut().expect("it has an interval");
            if let Some(frame) = checks.during_run(&state, &self.constants.frame, step) {
                state.set_frame(frame);
                self.replace(&state)?;
            }
        }
        Ok(interval - steps % interval)
    }
}
