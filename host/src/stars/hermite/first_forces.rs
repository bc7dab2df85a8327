//! The derivatives and the steps that a run starts with.

use std::ops::Range;

use bytemuck::Zeroable;
use kernels_gpu::stars::hermite::discount::{Discount, OwnField, discounted};
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::stars::hermite::layout::Clock;
use kernels_gpu::stars::hermite::schedule::{LEVELS, level_of, step_of};
use kernels_gpu::stars::hermite::scheme::timescale;
use kernels_gpu::vector::{difference, size, sum};
use rayon::prelude::*;

use super::guard::Guard;
use super::rounding::RoundingChecks;
use super::rows::{Point, rates_of};
use super::spacing::spacing_in;
use super::state::{Constants, State, acceleration_floor, row_len};
use super::{Blocks, Settings};
use crate::device::threads;
use crate::error::require;
use crate::parallel::Ranks;
use crate::stars::external::ExternalField;
use crate::stars::gravity::{
    self, BODIES_A_TASK, Body, Bounds, Fields, Order, Precision, Spread, adopt_rates, fields_once,
    measuring_precision, plain_bodies_of,
};
use crate::stars::groups::Scales;
use crate::{Device, Particles, Result};

/// The longest step when nothing pulls on anything. It is past any time that can be asked for.
const FOR_EVER: f64 = 1e61;

/// How far steps may grow past the longest at the start, as when an eccentric orbit starts at its pericentre.
pub const ROOM_TO_WIDEN: f64 = (1_u64 << 36) as f64;

/// The mean acceleration, over that of the system as a whole, from which binaries make most snaps cancel.
const BINARIES_DOMINATE: f64 = 16.0;

/// The bodies after the first of the two evaluations that a run starts with.
pub struct FirstForces {
    settings: Settings,
    bodies: Vec<Body>,
    total_mass: f64,
    /// The precision of the bodies' accelerations and jerks.
    precision: Precision,
    field: ExternalField,
    /// At each body, without the external field, in the precision of the run's later diagnostics.
    pub potentials: Vec<f64>,
}

/// What the search for encounters must know of the stars, which groups may hide.
#[derive(Clone, Copy)]
pub struct StarCount {
    /// The most bodies that there can be in a run with groups. Otherwise zero.
    pub most_bodies: usize,
    /// The least mass that is not zero, times G.
    pub lightest: f64,
    /// Zeros without groups.
    pub scales: Scales,
}

impl FirstForces {
    pub fn new(
        device: &Device,
        ranks: &Ranks,
        settings: Settings,
        particles: &Particles,
        field: &ExternalField,
    ) -> Result<Self> {
        let mut bodies = plain_bodies_of(particles)?;
        let total_mass = particles.total_mass();
        let evaluate = |precision, bodies: &[Body]| {
            let gravity = gravity::Settings { order: Order::Four, precision, ..settings.gravity };
            fields_once(device, ranks, gravity, bodies)
        };
        let mut precision = measuring_precision(device, settings.gravity.precision, bodies.len());
        let fields = evaluate(precision, &bodies)?;
        adopt_rates(&mut bodies, &fields);
        // Snap and crackle would be computed again in double anyway, and from accelerations that are too rough.
        if precision != Precision::Double && do_binaries_dominate(&bodies, total_mass, settings.gravity.g) {
            precision = Precision::Double;
            let exact = evaluate(precision, &bodies)?;
            adopt_rates(&mut bodies, &exact);
        }
        add_external(field, &mut bodies, 0..2);
        Ok(Self {
            settings,
            bodies,
            total_mass,
            precision,
            field: field.clone(),
            potentials: fields.potential,
        })
    }

    /// Also returns each body's safe step, for the survey that must follow.
    pub fn blocks(self, device: &Device, ranks: &Ranks, stars: StarCount) -> Result<(Blocks, Vec<f64>)> {
        let settings = self.settings;
        let mut rounding = RoundingChecks::new(device, settings, self.bodies.len().max(stars.most_bodies));
        let (state, safe_steps) = self.first_state(device, ranks, stars, rounding.as_mut())?;
        let mut blocks = Blocks::resume(device, ranks, settings, &state)?;
        blocks.rounding = rounding;
        Ok((blocks, safe_steps))
    }

    fn first_state(
        self,
        device: &Device,
        ranks: &Ranks,
        stars: StarCount,
        rounding: Option<&mut RoundingChecks>,
    ) -> Result<(State, Vec<f64>)> {
        let Self { settings, mut bodies, potentials, total_mass, precision, field } = self;
        let gravity::Settings { order, g, softening, .. } = settings.gravity;
        // Aarseth's criterion needs crackle. A guess from fewer derivatives fails for a cold start, or at a centre of symmetry.
        let with_crackle = gravity::Settings { order: Order::Eight, precision, ..settings.gravity };
        let Fields { snap, crackle, .. } = fields_once(device, ranks, with_crackle, &bodies)?;

        bodies.par_iter_mut().enumerate().with_min_len(BODIES_A_TASK).for_each(|(row, body)| {
            body.derivatives[2] = snap[row];
            body.derivatives[3] = crackle[row];
        });
        add_external(&field, &mut bodies, 2..4);

        let floor = acceleration_floor(precision, settings.eta, g * total_mass);
        let spacing = spacing_in(&field, &bodies, settings.gravity);
        let cusp = field.cusp();
        let wanted =
            bodies.par_iter().zip(&potentials).with_min_len(BODIES_A_TASK).map(|(body, &potential)| {
                let [acceleration, jerk, snap, crackle, ..] = body.derivatives;
                let mut derivatives = [acceleration, jerk, snap, crackle];
                if let Some(spacing) = spacing {
                    let external = rates_of(&field.field(&point_of(body)));
                    let rates = [0, 1].map(|level| difference(derivatives[level], external[level]));
                    let own = OwnField { depth: -potential, rates };
                    let discount = Discount { spacing, total_mass: g * total_mass };
                    let left_out = discount.of(body.mass, body.position, [acceleration, jerk], own);
                    derivatives = discounted(derivatives, left_out, 0.0);
                }
                let wanted = settings.eta * timescale(&derivatives, floor.at(g * body.mass, potential));
                let allowed = cusp.longest_step(body.position, body.velocity);
                if allowed < wanted { allowed } else { wanted }
            });
        let (unit, mut steps) = first_steps(&settings, &wanted.collect::<Vec<_>>(), &stars.scales)?;
        let guard = Guard::of(&settings, stars, !field.is_empty(), &bodies, &potentials, (unit, &mut steps));
        let shortest_step = unit * steps.iter().copied().fold(1.0, f64::min);

        let mut numbers = vec![0.0; bodies.len() * row_len(&settings)];
        let rows = (numbers.par_chunks_mut(row_len(&settings)), &mut bodies, steps).into_par_iter();
        rows.with_min_len(BODIES_A_TASK).for_each(|(row, body, step)| {
            let head = [[body.mass, 0.0, step], body.position, body.velocity];
            row.iter_mut()
                .zip(head.iter().chain(&body.derivatives).flatten())
                .for_each(|(to, from)| *to = *from);
            body.mass *= g;
        });
        let bounds = Bounds::around(&bodies);
        if let Some(rounding) = rounding {
            rounding.at_start(&bodies, &bounds, shortest_step);
        }
        let frame = bounds.frame(order, softening);
        let Guard { encounters, excess, safe_steps } = guard;
        let reaches = vec![Reach::default(); stars.most_bodies];
        let state = State::new(&Constants { unit, frame, spacing }, &Clock::zeroed(), numbers);
        Ok((State { encounters, excess, field, reaches, ..state }, safe_steps))
    }
}

/// Adds some `levels` of an external field to the bodies' derivatives, the lower of which must be whole.
pub fn add_external(field: &ExternalField, bodies: &mut [Body], levels: Range<usize>) {
    if field.is_empty() {
        return;
    }
    threads::for_each(bodies.chunks_mut(BODIES_A_TASK), |bodies| {
        for body in bodies {
            let external = rates_of(&field.field(&point_of(body)));
            levels
                .clone()
                .for_each(|level| body.derivatives[level] = sum(body.derivatives[level], external[level]));
        }
    });
}

/// A body as an external field takes it.
fn point_of(body: &Body) -> Point {
    let rates = [body.velocity, body.derivatives[0], body.derivatives[1]];
    Point { position: body.position, position_low: [0.0; 3], mass: 0.0, rates }
}

fn do_binaries_dominate(bodies: &[Body], total_mass: f64, g: f64) -> bool {
    let forces: f64 = bodies.iter().map(|body| body.mass * size(body.derivatives[0])).sum();
    let radius = Spread::of(bodies, |body| body.position).radius;
    forces / total_mass > BINARIES_DOMINATE * g * total_mass / (radius * radius)
}

/// The longest step of the run, and in that unit each body's first. Both are in proportion to eta.
fn first_steps(settings: &Settings, wanted: &[f64], scales: &Scales) -> Result<(f64, Vec<f64>)> {
    // A body whose derivatives vanish says nothing about its step, and takes the shortest.
    let is_telling = |step: f64| step > 0.0 && step.is_finite();
    let telling = || wanted.iter().copied().filter(|&step| is_telling(step));
    let (Some(shortest), Some(longest), None) =
        (telling().reduce(f64::min), telling().reduce(f64::max), settings.fixed_step)
    else {
        // Nothing pulls on a group of all the stars, but its members ask for steps that are far shorter than for ever.
        let unit = if scales.wide_time > 0.0 { ROOM_TO_WIDEN * scales.wide_time } else { FOR_EVER };
        return Ok((settings.fixed_step.unwrap_or(unit), vec![1.0; wanted.len()]));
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
