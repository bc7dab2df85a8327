//! The temperature and the box that pair lists are sized for. They follow the run, which may heat up or shrink.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::molecules::dynamics::BOLTZMANN;
use kernels_gpu::molecules::global_state::Matrix;

/// A temperature this much above or below is a change, unless it could be a fluctuation.
const WARMER: f64 = 1.05;
const COOLER: f64 = 1.25;

/// A system that has warmed up is taken to go on so for this much.
const HEADROOM: f64 = 1.15;

/// The part of its length that a side may shrink to before that is a change.
pub const SHRUNK: f64 = 0.96;

/// Steps without warming or shrinking, after which lists may live long.
const STEADY_STEPS: i64 = 200;

/// What the buffers of pair lists are estimated from. Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ListConditions {
    pub temperature: f64,
    /// The box's diagonal.
    pub lengths: [f64; 3],
    /// The step at which the run began, or last warmed up or shrank.
    pub changed_at: i64,
}

/// The kinetic energy of some atoms.
#[derive(Clone, Copy)]
pub struct GroupEnergy {
    pub kinetic: f64,
    pub degrees_of_freedom: f64,
}

impl GroupEnergy {
    fn temperature(self) -> f64 {
        2.0 * self.kinetic / (BOLTZMANN * self.degrees_of_freedom.max(1.0))
    }

    /// The relative standard deviation of the temperature.
    fn fluctuation(self) -> f64 {
        (2.0 / self.degrees_of_freedom.max(1.0)).sqrt()
    }
}

impl ListConditions {
    /// Before anything has been measured. `held` is the highest temperature that a coupling holds, or zero.
    pub fn at_start(step: i64, held: f64, vectors: &Matrix) -> Self {
        Self { temperature: held, lengths: diagonal(vectors), changed_at: step }
    }

    pub fn is_steady_at(&self, step: i64) -> bool {
        step.saturating_sub(self.changed_at) >= STEADY_STEPS
    }

    /// The conditions at a later step, with these temperature groups and this box.
    pub fn updated(self, step: i64, held: f64, groups: &[GroupEnergy], vectors: &Matrix) -> Self {
        let whole = GroupEnergy {
            kinetic: groups.iter().map(|group| group.kinetic).sum(),
            degrees_of_freedom: groups.iter().map(|group| group.degrees_of_freedom).sum(),
        };
        let surely_reached =
            groups.iter().map(|group| group.temperature() / (1.0 + 6.0 * group.fluctuation()));
        let hottest = surely_reached.fold(whole.temperature(), f64::max);
        let margin = 1.0 + 4.0 * whole.fluctuation();

        let mut new = self;
        if hottest > self.temperature * margin.max(WARMER) {
            new.temperature = (HEADROOM * hottest).max(held);
            new.changed_at = step;
        } else if hottest <= held {
            new.temperature = held;
        } else if hottest * margin * COOLER < self.temperature {
            new.temperature = hottest * margin;
        }
        let lengths = diagonal(vectors);
        if lengths.iter().zip(self.lengths).any(|(&length, old)| length < SHRUNK * old) {
            new.lengths = lengths;
            new.changed_at = step;
        }
        new
    }
}

fn diagonal(vectors: &Matrix) -> [f64; 3] {
    [0, 1, 2].map(|axis| vectors[axis][axis])
}
