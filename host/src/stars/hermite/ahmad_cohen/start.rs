//! Whether a run takes the neighbour scheme, and the state that it then starts from.

use bytemuck::Zeroable;
use kernels_gpu::stars::hermite::discount::{Discount, OwnField, discounted};
use kernels_gpu::stars::hermite::encounters::{Encounters, Reach};
use kernels_gpu::stars::hermite::layout::Clock;
use kernels_gpu::stars::hermite::schedule::{LEVELS, level_of, step_of};
use kernels_gpu::stars::hermite::scheme::timescale;
use kernels_gpu::vector::distance;
use rayon::prelude::*;

use super::schedule::Schedule;
use crate::device::DeviceKind;
use crate::error::require;
use crate::stars::external::ExternalField;
use crate::stars::gravity::{BODIES_A_TASK, Bounds, Order, Precision, measuring_precision, plain_bodies_of};
use crate::stars::groups::FewBody;
use crate::stars::hermite::first_forces::{ROOM_TO_WIDEN, StarCount, add_external};
use crate::stars::hermite::guard::encounters_of;
use crate::stars::hermite::spacing::spacing_in;
use crate::stars::hermite::state::{Constants, State, row_len};
use crate::stars::hermite::{NeighbourScheme, Settings};
use crate::stars::median::median;
use crate::{Device, Particles, Result};

/// With fewer bodies that have mass, direct sums take little longer.
const LEAST_SOURCES: usize = 1 << 15;

/// With shorter steps, the tree would make most of the error.
const LEAST_ETA: f64 = 0.1;

/// With more bodies, their potentials in double would take as long as the steps between two rows of diagnostics.
const MOST_IN_DOUBLE: usize = 1 << 18;

/// Fails if the scheme is demanded where it cannot run. One body with mass, or one group, has no use for it.
pub fn is_chosen(device: &Device, settings: &Settings, particles: &Particles) -> Result<bool> {
    let kind = device.info().kind;
    let sources = particles.mass.iter().filter(|&&mass| mass > 0.0).count();
    match settings.neighbour_scheme {
        NeighbourScheme::Off => Ok(false),
        NeighbourScheme::Auto => {
            let is_faster = kind == DeviceKind::Gpu && sources >= LEAST_SOURCES;
            Ok(is_faster && settings.gravity.order == Order::Four && settings.eta >= LEAST_ETA)
        }
        NeighbourScheme::On => {
            require!(kind != DeviceKind::Cpu, "the neighbour scheme needs a GPU, and this run is on the CPU");
            Ok(sources > 1 && !(settings.regularises() && FewBody::suits(particles)))
        }
    }
}

/// The precision of the potentials of so many `bodies` in a run with the scheme, unless binaries need more.
pub fn potentials_precision(device: &Device, settings: &Settings, bodies: usize) -> Precision {
    if bodies > MOST_IN_DOUBLE {
        Precision::DoubleSingle
    } else {
        measuring_precision(device, settings.gravity.precision, bodies)
    }
}

/// The bodies without their fields, and with steps that may yet be shortened. The engine's survey does the rest.
pub fn first_state(
    settings: &Settings,
    particles: &Particles,
    field: &ExternalField,
    stars: StarCount,
) -> Result<State> {
    let gravity = settings.gravity;
    let mut bodies = plain_bodies_of(particles)?;
    let frame = Bounds::around(&bodies).frame(gravity.order, gravity.softening);
    let distances = bodies.iter().map(|body| distance(body.position, frame.origin));
    let radius = median(distances.filter(|&distance| distance > 0.0)).max(gravity.softening);
    let dynamical_time = radius * (radius / (gravity.g * particles.total_mass())).sqrt();
    // The time in which a star reaches the next. The first regular step shortens it as far as it must.
    let crossing =
        if radius > 0.0 { dynamical_time / (bodies.len() as f64).cbrt() } else { stars.scales.wide_time };
    let unit = ROOM_TO_WIDEN * crossing.log2().round().exp2();
    require!(unit.is_normal(), "the first time step is {crossing:e}, which is out of range");
    let regular_step = ROOM_TO_WIDEN.recip();

    add_external(field, &mut bodies, 0..2);
    add_external(field, &mut bodies, 2..4);
    let spacing = spacing_in(field, &bodies, gravity);
    let discount = Discount { spacing: spacing.unwrap_or(f64::INFINITY), total_mass: 0.0 };
    let cusp = field.cusp();
    let mut numbers = vec![0.0; bodies.len() * row_len(settings)];
    let rows = (numbers.par_chunks_mut(row_len(settings)), &bodies).into_par_iter();
    rows.with_min_len(BODIES_A_TASK).for_each(|(row, body)| {
        let [acceleration, jerk, snap, crackle, ..] = body.derivatives;
        // The bodies' own field is not yet known, so each is taken for a source, which has the spacing.
        let left_out = discount.of(1.0, body.position, [acceleration, jerk], OwnField::default());
        let derivatives = discounted([acceleration, jerk, snap, crackle], left_out, 0.0);
        let in_field = 0.5 * settings.eta * timescale(&derivatives, 0.0) / unit;
        let in_field = in_field.min(cusp.longest_step(body.position, body.velocity) / unit);
        let step = if in_field > 0.0 { in_field.min(regular_step) } else { regular_step };
        let head = [[body.mass, 0.0, step_of(level_of(step).min(LEVELS - 1))], body.position, body.velocity];
        row[..9].copy_from_slice(head.as_flattened());
    });
    let mut state = State {
        encounters: Encounters { watches: 1, ..encounters_of(settings, stars, frame.drift) },
        field: field.clone(),
        reaches: vec![Reach::default(); stars.most_bodies],
        ..State::new(&Constants { unit, frame, spacing }, &Clock::zeroed(), numbers)
    };
    Schedule::first(regular_step, settings.tree_error).save(&mut state.neighbours);
    Ok(state)
}
