//! A run as plain numbers, and as the engines hold it.

use std::array;

use bytemuck::Zeroable;
use kernels_gpu::stars::external::Cusp;
use kernels_gpu::stars::gravity::Frame;
use kernels_gpu::stars::hermite::discount::Discount;
use kernels_gpu::stars::hermite::encounters::{Encounters, Reach};
use kernels_gpu::stars::hermite::layout::{Clock, plane};
use kernels_gpu::stars::hermite::schedule::{Floor, LEVELS, Rule, level_of, step_of};
use rayon::prelude::*;

use super::Settings;
use super::rows::{self, Rows};
use crate::error::require;
use crate::formats::Sections;
use crate::stars::external::ExternalField;
use crate::stars::gravity::{BODIES_A_TASK, Body, Precision};
use crate::{MAX_BODIES, Result};

/// A run between two block steps. Checkpoints store it, so its layout must last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// Block steps and particle steps.
    pub counts: [u64; 2],
    /// The time in longest steps, the longest step, and the nine numbers of the `f32` frame.
    pub scalars: Vec<f64>,
    /// For each body in input order: mass, then time and step in longest steps, then position and its derivatives.
    pub bodies: Vec<f64>,
    /// Zeros in a run from before steps were guarded.
    pub encounters: Encounters,
    /// As in the clock.
    pub excess: u32,
    pub field: ExternalField,
    /// As in [`Discount`]. `None` without a field, and in a run from before it was measured.
    pub spacing: Option<f64>,
    /// In a regularised cluster, one for each star. Its `bodies` are then stars and groups, with G in their masses.
    pub reaches: Vec<Reach>,
    /// What only a regularised run has.
    pub groups: Sections,
    /// What only the neighbour scheme has.
    pub neighbours: Sections,
}

/// What is fixed at the start of a run.
pub struct Constants {
    /// The longest step.
    pub unit: f64,
    pub frame: Frame,
    /// As in the state.
    pub spacing: Option<f64>,
}

impl Constants {
    pub fn rule(
        &self,
        settings: &Settings,
        planes: &Planes,
        precision: Precision,
        field: &ExternalField,
    ) -> Rule {
        let eta_over_unit =
            if settings.fixed_step.is_some() { f64::INFINITY } else { settings.eta / self.unit };
        let mass = (0..planes.sources).map(|body| planes.get(plane::MASS, body)).sum();
        Rule {
            unit: self.unit,
            eta_over_unit,
            floor: acceleration_floor(precision, settings.eta, mass),
            rounding: rounding(precision),
            discount: Discount { spacing: self.spacing.unwrap_or(f64::INFINITY), total_mass: mass },
            cusp: Cusp::of(if settings.fixed_step.is_some() { &[] } else { &field.components }),
        }
    }
}

/// Where an acceleration is all rounding, a body wants `eta * sqrt(floor / rounding)` times its last step. So a floor
/// far above the rounding over the square of eta keeps steps from shrinking for ever, and changes no ordinary step.
pub fn acceleration_floor(precision: Precision, eta: f64, total_mass: f64) -> Floor {
    let least = if precision == Precision::Double { 1e-6 } else { 1e-2 };
    Floor { part: (1e3 * rounding(precision) / (eta * eta)).max(least), total_mass }
}

fn rounding(precision: Precision) -> f64 {
    if precision == Precision::Double { 1e-16 } else { 1e-7 }
}

/// The bodies with a plane for each of their numbers. Those with mass come first.
#[derive(Clone)]
pub struct Planes {
    pub numbers: Vec<f64>,
    pub count: usize,
    pub sources: usize,
}

impl Planes {
    #[inline(always)]
    pub fn get(&self, plane: u32, body: usize) -> f64 {
        self.numbers[plane as usize * self.count + body]
    }

    #[inline(always)]
    pub fn set(&mut self, plane: u32, body: usize, value: f64) {
        self.numbers[plane as usize * self.count + body] = value;
    }

    /// The numbers with a row for each body.
    pub fn transposed(&self) -> Vec<f64> {
        let len = self.numbers.len() / self.count.max(1);
        (0..self.numbers.len()).map(|place| self.get((place % len) as u32, place / len)).collect()
    }

    /// Such `numbers` as rows.
    pub fn view<'a>(
        &self,
        numbers: &'a mut [f64],
        reaches: &'a mut [Reach],
        rates: usize,
        unit: f64,
    ) -> Rows<'a> {
        Rows { numbers, reaches, count: self.count as u32, sources: self.sources as u32, rates, unit }
    }

    /// The bodies of a [`State`], given each body's row there and the masses by row.
    pub fn by_row(&self, masses: &[f64], rows: &[u32]) -> Vec<f64> {
        let mut bodies = vec![0.0; self.numbers.len()];
        let len = self.numbers.len() / self.count.max(1);
        let mut places = vec![0; rows.len()];
        rows.iter().enumerate().for_each(|(body, &row)| places[row as usize] = body);
        let by_row = (bodies.par_chunks_mut(len.max(1)), places, masses).into_par_iter();
        by_row.with_min_len(BODIES_A_TASK).for_each(|(numbers, body, &mass)| {
            numbers.iter_mut().zip(0..).for_each(|(number, plane)| *number = self.get(plane, body));
            numbers[plane::MASS as usize] = mass;
        });
        bodies
    }
}

pub struct Unpacked {
    pub constants: Constants,
    pub masses: Vec<f64>,
    pub rows: Vec<u32>,
    pub planes: Planes,
    pub clock: Clock,
}

/// Numbers of a body at an order.
pub fn row_len(settings: &Settings) -> usize {
    rows::row_len(settings.gravity.order.rates())
}

impl State {
    pub(super) fn new(constants: &Constants, clock: &Clock, bodies: Vec<f64>) -> Self {
        let scalars = [&[clock.now, constants.unit], bytemuck::cast_slice(&[constants.frame])].concat();
        Self {
            counts: [clock.block_steps, clock.particle_steps],
            scalars,
            bodies,
            excess: clock.excess,
            spacing: constants.spacing,
            ..Self::default()
        }
    }

    pub(super) fn count(&self, settings: &Settings) -> usize {
        self.bodies.len() / row_len(settings)
    }

    pub(super) fn set_frame(&mut self, frame: Frame) {
        self.scalars[2..].copy_from_slice(bytemuck::cast_slice(&[frame]));
    }

    /// The bodies with G in their masses, each moved in a straight line to the time of the last block step.
    pub(super) fn present_bodies(&self, settings: &Settings) -> Vec<Body> {
        let [now, unit] = [self.scalars[0], self.scalars[1]];
        let rows = self.bodies.par_chunks(row_len(settings)).enumerate().with_min_len(BODIES_A_TASK);
        let bodies = rows.map(|(row, numbers)| {
            let (motion, _) = numbers[plane::MOTION as usize..].as_chunks::<3>();
            let lag = (now - numbers[plane::TIME as usize]) * unit;
            Body {
                id: row as u32,
                mass: settings.gravity.g * numbers[plane::MASS as usize],
                time: 0.0,
                position: array::from_fn(|axis| motion[0][axis] + lag * motion[1][axis]),
                velocity: motion[1],
                derivatives: array::from_fn(|level| motion.get(2 + level).copied().unwrap_or_default()),
            }
        });
        bodies.collect()
    }

    /// Refuses anything that the kernels could not safely run.
    pub(super) fn unpack(&self, settings: &Settings) -> Result<Unpacked> {
        let len = row_len(settings);
        let count = self.bodies.len() / len;
        let frame = self.scalars.get(2..).and_then(|frame| <[f64; 9]>::try_from(frame).ok());
        let (Some(frame), true) = (frame, count * len == self.bodies.len() && count <= MAX_BODIES) else {
            return Err(crate::Error::Invalid("the saved run does not have the numbers of its order".into()));
        };
        require!(
            self.reaches.is_empty() || self.reaches.len() >= count,
            "the saved run has more bodies than stars"
        );
        let now = self.scalars[0];
        let unit = self.scalars[1];
        let is_finite = self.scalars.iter().chain(&self.bodies).all(|number| number.is_finite());
        require!(
            is_finite && now >= 0.0 && unit > 0.0,
            "the run has a time, a body or a derivative that is out of range"
        );

        let mut clock = Clock {
            now,
            block_steps: self.counts[0],
            particle_steps: self.counts[1],
            excess: self.excess,
            ..Clock::zeroed()
        };
        for (row, numbers) in self.bodies.chunks(len).enumerate() {
            let [mass, time, step] =
                [plane::MASS, plane::TIME, plane::STEP].map(|plane| numbers[plane as usize]);
            let level = level_of(step);
            let is_on_time = time <= now && now < time + step && (time / step).fract() == 0.0;
            require!(
                mass >= 0.0 && level < LEVELS && step == step_of(level) && is_on_time,
                "body {row} of the saved run is out of step"
            );
            clock.populations[level as usize] += 1;
        }

        let masses: Vec<f64> = self.bodies.iter().step_by(len).copied().collect();
        let (mut rows, massless): (Vec<u32>, Vec<u32>) =
            (0..count as u32).partition(|&row| masses[row as usize] > 0.0);
        let mut planes = Planes { numbers: vec![0.0; self.bodies.len()], count, sources: rows.len() };
        rows.extend(massless);
        let by_plane = planes.numbers.par_chunks_mut(count.max(1)).enumerate();
        by_plane.with_min_len(BODIES_A_TASK * len / count.max(1)).for_each(|(plane, numbers)| {
            let factor = if plane == plane::MASS as usize { settings.gravity.g } else { 1.0 };
            for (number, &row) in numbers.iter_mut().zip(&rows) {
                *number = factor * self.bodies[row as usize * len + plane];
            }
        });
        Ok(Unpacked {
            constants: Constants { unit, frame: bytemuck::cast(frame), spacing: self.spacing },
            masses,
            rows,
            planes,
            clock,
        })
    }
}
