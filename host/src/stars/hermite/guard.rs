//! How a run keeps its steps from jumping over encounters.

use kernels_gpu::stars::hermite::encounters::{Encounters, excess_of, excess_word};
use kernels_gpu::stars::hermite::schedule::{LEVELS, level_of, step_of};
use kernels_gpu::vector::Vector;
use rayon::prelude::*;

use super::Settings;
use super::first_forces::StarCount;
use crate::stars::gravity::{BODIES_A_TASK, Body, Bounds, Order};

/// A softened run watches steps if shortening them instead would add more than this share to its work.
const WORTH_A_LAUNCH: f64 = 0.02;

pub struct Guard {
    pub encounters: Encounters,
    /// As in the clock.
    pub excess: u32,
    /// By body.
    pub safe_steps: Vec<f64>,
}

/// The constants of a search that watches no step.
pub fn encounters_of(settings: &Settings, stars: StarCount, drift: Vector<f64>) -> Encounters {
    let Settings { eta, gravity, .. } = *settings;
    Encounters {
        drift,
        lightest: stars.lightest,
        // A source with this share, one step away, rules the highest derivative that the criterion reads.
        visibility: if gravity.order == Order::Two { 2.0 * eta * eta } else { 4.0 * eta.powi(3) },
        softening: gravity.softening,
        close_time: stars.scales.close_time,
        wide_time: stars.scales.wide_time,
        short_step: eta * stars.scales.wide_time,
        watches: 0,
    }
}

impl Guard {
    /// For bodies with all their derivatives, whose first `steps`, in `unit`, it may shorten.
    pub fn of(
        settings: &Settings,
        stars: StarCount,
        has_field: bool,
        bodies: &[Body],
        potentials: &[f64],
        (unit, steps): (f64, &mut [f64]),
    ) -> Self {
        let gravity = settings.gravity;
        if settings.fixed_step.is_some() {
            return Self { encounters: Encounters::default(), excess: 0, safe_steps: Vec::new() };
        }
        let drift = Bounds::around(bodies).frame(gravity.order, gravity.softening).drift;
        let mut encounters = encounters_of(settings, stars, drift);
        let with_potentials = || bodies.par_iter().zip(potentials).with_min_len(BODIES_A_TASK);
        let sources = with_potentials().filter(|(body, _)| body.mass > 0.0);
        let excess = sources
            .map(|(body, potential)| excess_word(encounters.excess(body.velocity, -potential)))
            .max()
            .unwrap_or(0);
        let safe_step = |(body, potential): (&Body, &f64)| {
            let mut motion = [[0.0; 3]; 8];
            motion[1] = body.velocity;
            motion[2] = body.derivatives[0];
            encounters.safe_step(&motion, -potential, excess_of(excess))
        };
        let safe_steps: Vec<f64> = with_potentials().map(safe_step).collect();

        // First steps are halved, so the work is judged by those that follow.
        let shortened = |step: f64, safe: f64| step_of(level_of(step.min(safe / unit)).min(LEVELS - 1));
        let work: f64 = steps.iter().map(|step| 0.5 / step).sum();
        let guarded: f64 =
            steps.iter().zip(&safe_steps).map(|(step, &safe)| shortened(2.0 * step, safe).recip()).sum();
        // A runaway makes all first steps short, and would keep them so when it has long left.
        let mean_depth = -potentials.iter().sum::<f64>() / potentials.len() as f64;
        let has_runaway = excess_of(excess) > 2.0 * mean_depth;
        // Without softening or in a galaxy, speeds and accelerations change too much to judge by the start.
        if gravity.softening == 0.0 || has_field || has_runaway || guarded > (1.0 + WORTH_A_LAUNCH) * work {
            encounters.watches = 1;
        } else {
            steps.iter_mut().zip(&safe_steps).for_each(|(step, &safe)| *step = shortened(*step, safe));
        }
        Self { encounters, excess, safe_steps }
    }
}
