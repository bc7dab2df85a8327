//! The derivatives and the steps that a run starts with.

use bytemuck::Zeroable;
use kernels_gpu::nbody::layout::Clock;
use kernels_gpu::nbody::schedule::{LEVELS, level_of, step_of};
use kernels_gpu::nbody::scheme::{levels, timescale};

use super::Settings;
use super::state::{Constants, State, acceleration_floor, row_len};
use crate::error::require;
use crate::gravity::{self, Bounds, Gravity, Order, Precision, shared_bodies_of};
use crate::ranks::Ranks;
use crate::{Device, Particles, Result};

/// The longest step when nothing pulls on anything. It is past any time that can be asked for.
const FOR_EVER: f64 = 1e61;

/// How far steps may grow past the longest at the start, as when an eccentric orbit starts at its pericentre.
const ROOM_TO_WIDEN: f64 = (1_u64 << 36) as f64;

pub fn first_state(
    device: &Device,
    ranks: &Ranks,
    settings: Settings,
    particles: &Particles,
) -> Result<State> {
    // Aarseth's criterion needs crackle. A guess from fewer derivatives fails for a cold start, or at a centre of symmetry.
    let exact = gravity::Settings { order: Order::Eight, precision: Precision::Double, ..settings.gravity };
    let mut bodies = shared_bodies_of(device, ranks, exact, particles)?;
    let fields = Gravity::lead(device, ranks, exact, &bodies)?.fields()?;
    for (row, body) in bodies.iter_mut().enumerate() {
        (body.derivatives[2], body.derivatives[3]) = (fields.snap[row], fields.crackle[row]);
    }

    let floor =
        acceleration_floor(Precision::Double, settings.eta, settings.gravity.g * particles.total_mass());
    let wanted = bodies.iter().zip(&fields.potential).map(|(body, potential)| {
        let [acceleration, jerk, snap, crackle, ..] = body.derivatives;
        let floor = floor.at(settings.gravity.g * body.mass, *potential);
        settings.eta * timescale(&[acceleration, jerk, snap, crackle], floor)
    });
    let (unit, steps) = first_steps(&settings, &wanted.collect::<Vec<_>>())?;

    let order = settings.gravity.order;
    let mut numbers = Vec::with_capacity(bodies.len() * row_len(&settings));
    for (body, step) in bodies.iter_mut().zip(steps) {
        numbers.extend([body.mass, 0.0, step]);
        numbers.extend(
            [body.position, body.velocity]
                .iter()
                .chain(&body.derivatives)
                .take(levels(order.rates()))
                .flatten(),
        );
        body.mass *= settings.gravity.g;
    }
    let frame = Bounds::around(&bodies).frame(order, settings.gravity.softening);
    Ok(State::new(&Constants { unit, frame }, &Clock::zeroed(), numbers))
}

/// The longest step of the run, and in that unit each body's first. Both are in proportion to eta.
fn first_steps(settings: &Settings, wanted: &[f64]) -> Result<(f64, Vec<f64>)> {
    // A body whose derivatives vanish says nothing about its step, and takes the shortest.
    let is_telling = |step: f64| step > 0.0 && step.is_finite();
    let mut telling: Vec<f64> = wanted.iter().copied().filter(|&step| is_telling(step)).collect();
    telling.sort_unstable_by(f64::total_cmp);
    let (Some(&shortest), Some(&longest), None) = (telling.first(), telling.last(), settings.fixed_step)
    else {
        return Ok((settings.fixed_step.unwrap_or(FOR_EVER), vec![1.0; wanted.len()]));
    };
    // One stray body must not use up the levels.
    let unit = ROOM_TO_WIDEN * longest.min(shortest * f64::from(1 << 30));
    // Order 8's predictor lacks its last two terms until a step has been taken.
    let caution = if settings.gravity.order == Order::Eight { 0.125 } else { 0.5 };
    let level = |&step: &f64| level_of(caution * if is_telling(step) { step } else { shortest } / unit);
    require!(
        unit.is_normal() && level(&shortest) < LEVELS,
        "the first time step is {shortest:e}, which is out of range"
    );
    Ok((unit, wanted.iter().map(level).map(step_of).collect()))
}
