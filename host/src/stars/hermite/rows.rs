//! The host's view of the bodies between two block steps: a row of numbers for each, in the order of the planes.

use std::collections::BTreeMap;

use kernels_gpu::stars::gravity::{Body, Double, Field, Pair};
use kernels_gpu::stars::hermite::encounters::Reach;
use kernels_gpu::stars::hermite::layout::plane;
use kernels_gpu::stars::hermite::schedule::{Rule, level_of};
use kernels_gpu::stars::hermite::scheme::{correct, levels};
use kernels_gpu::stars::taylor::{self, Motion, series};
use kernels_gpu::vector::{Vector, difference, distance, inner, scaled, squared_length, sum};

/// A body with the derivatives that any order needs.
pub type Point = Body<f64, 3>;

/// Acceleration, jerk, snap and crackle.
pub type Rates = [Vector<f64>; 4];

#[inline(always)]
pub fn add_rates(total: &mut Rates, factor: f64, rates: &Rates) {
    for (total, &rate) in total.iter_mut().zip(rates) {
        *total = sum(*total, scaled(factor, rate));
    }
}

/// With zeros for those that the field lacks.
#[inline(always)]
pub fn rates_of<const R: usize>(field: &Field<f64, R>) -> Rates {
    let mut rates = [field.acceleration, [0.0; 3], [0.0; 3], [0.0; 3]];
    rates[1..=R].copy_from_slice(&field.derivatives);
    rates
}

/// A field of no depth.
#[inline(always)]
pub fn field_of<const R: usize>(rates: &Rates) -> Field<f64, R> {
    Field {
        acceleration: rates[0],
        derivatives: std::array::from_fn(|level| rates[level + 1]),
        ..Field::splat(0.0)
    }
}

/// What `sink` feels of `source`, with at least so many derivatives.
#[inline(always)]
pub fn pull(sink: &Point, source: &Point, derivatives: usize) -> Rates {
    if derivatives > 1 {
        return pull_to_crackle(sink, source);
    }
    // Nothing is fused here: outside SIMD code, that would be a call for each product.
    let r = difference(source.position, sink.position);
    let v = difference(source.rates[0], sink.rates[0]);
    let inverse_squared = squared_length(r).recip();
    let factor = source.mass * inverse_squared * inverse_squared.sqrt();
    let jerk = sum(v, scaled(-3.0 * inner(r, v) * inverse_squared, r));
    [scaled(factor, r), scaled(factor, jerk), [0.0; 3], [0.0; 3]]
}

fn pull_to_crackle(sink: &Point, source: &Point) -> Rates {
    let mut field = Field::splat(0.0);
    field.add(&Pair::between::<Double>(sink, source, 0.0, |inverse| inverse), source.mass);
    rates_of(&field)
}

/// Numbers of a body whose forces have so many derivatives.
#[inline(always)]
pub const fn row_len(rates: usize) -> usize {
    plane::MOTION as usize + 3 * levels(rates)
}

/// Where a body has gone when groups formed or parted. One that has parted has a move for each piece.
#[derive(Clone, Copy)]
pub struct Move {
    /// Its former number.
    pub origin: u32,
    pub body: u32,
}

/// Where a star has gone, whose body has joined another or has parted.
#[derive(Clone, Copy)]
pub struct StarMove {
    /// Its row in the input.
    pub star: u32,
    /// Times G.
    pub mass: f64,
    pub moved: Move,
}

impl Move {
    pub fn by_origin(moves: &[Self]) -> BTreeMap<u32, Vec<Self>> {
        let mut by_origin: BTreeMap<u32, Vec<Self>> = BTreeMap::new();
        moves.iter().for_each(|&moved| by_origin.entry(moved.origin).or_default().push(moved));
        by_origin
    }
}

/// Times and steps are in longest steps, and masses include G.
pub struct Rows<'a> {
    /// With room for as many bodies as there are stars.
    pub numbers: &'a mut [f64],
    /// As many, or empty if there can be no groups.
    pub reaches: &'a mut [Reach],
    pub count: u32,
    /// The bodies with mass, which come first.
    pub sources: u32,
    /// The derivatives of acceleration that the forces give.
    pub rates: usize,
    /// The longest step.
    pub unit: f64,
}

impl Rows<'_> {
    #[inline(always)]
    pub fn row(&self, body: u32) -> &[f64] {
        let len = row_len(self.rates);
        &self.numbers[body as usize * len..][..len]
    }

    pub fn row_mut(&mut self, body: u32) -> &mut [f64] {
        let len = row_len(self.rates);
        &mut self.numbers[body as usize * len..][..len]
    }

    #[inline(always)]
    pub fn mass(&self, body: u32) -> f64 {
        self.row(body)[plane::MASS as usize]
    }

    #[inline(always)]
    pub fn time(&self, body: u32) -> f64 {
        self.row(body)[plane::TIME as usize]
    }

    #[inline(always)]
    pub fn step(&self, body: u32) -> f64 {
        self.row(body)[plane::STEP as usize]
    }

    pub fn level(&self, body: u32) -> u32 {
        level_of(self.step(body))
    }

    /// When its step ends.
    #[inline(always)]
    pub fn due(&self, body: u32) -> f64 {
        self.time(body) + self.step(body)
    }

    pub fn reach(&self, body: u32) -> Reach {
        self.reaches.get(body as usize).copied().unwrap_or_default()
    }

    /// At its own time. Levels that are not kept are zero.
    #[inline(always)]
    pub fn motion(&self, body: u32) -> Motion {
        let kept = &self.row(body)[plane::MOTION as usize..];
        let mut motion = Motion::default();
        let (first, rest) = motion.as_flattened_mut().split_at_mut(3 * levels(0));
        // The levels that every order has are a copy of fixed length, which needs no call.
        first.copy_from_slice(&kept[..3 * levels(0)]);
        if self.rates > 1 {
            rest[..kept.len() - first.len()].copy_from_slice(&kept[first.len()..]);
        }
        motion
    }

    /// The highest level of motion that predictions use.
    pub fn last_level(&self) -> usize {
        levels(self.rates) - 1
    }

    /// As predicted for `time`.
    #[inline(always)]
    pub fn motion_at(&self, body: u32, time: f64) -> Motion {
        let motion = self.motion(body);
        let lag = (time - self.time(body)) * self.unit;
        let mut predicted = Motion::default();
        if self.rates <= 1 {
            (0..4).for_each(|level| predicted[level] = series(&motion, level, 3, lag));
        } else {
            (0..8).for_each(|level| predicted[level] = series(&motion, level, 7, lag));
        }
        predicted
    }

    /// As predicted for `time`.
    #[inline(always)]
    pub fn point(&self, body: u32, time: f64) -> Point {
        let motion = self.motion(body);
        let lag = (time - self.time(body)) * self.unit;
        let mass = self.mass(body);
        if self.rates <= 1 {
            taylor::predict(mass, &motion, 3, lag)
        } else {
            taylor::predict(mass, &motion, 7, lag)
        }
    }

    /// A body's motion if its step ended at `time`, in this field.
    pub fn corrected(&self, body: u32, time: f64, field: &Rates) -> Motion {
        let old = self.motion(body);
        let step = (time - self.time(body)) * self.unit;
        match self.rates {
            1 => correct::<1>(&old, &field_of(field), step).0,
            2 => correct::<2>(&old, &field_of(field), step).0,
            _ => correct::<3>(&old, &field_of(field), step).0,
        }
    }

    /// The row of a body that enters at `now`, with the longest step that fits that time.
    pub fn new_row(&self, point: &Point, now: f64) -> Vec<f64> {
        let mut step = 1.0;
        while (now / step).fract() != 0.0 {
            step *= 0.5;
        }
        let mut row = [[point.mass, now, step], point.position, point.rates[0]].concat();
        row.resize(row_len(self.rates), 0.0);
        row
    }

    /// Sets as many of a body's acceleration and its derivatives as it keeps.
    pub fn set_rates(&mut self, body: u32, rates: &Rates) {
        let kept = &mut self.row_mut(body)[plane::MOTION as usize + 6..];
        kept.iter_mut().zip(rates.as_flattened()).for_each(|(number, rate)| *number = *rate);
    }

    /// Makes a step that has not begun last no more than `longest`. Returns `false` if no step is that short.
    pub fn shorten(&mut self, body: u32, longest: f64) -> bool {
        let rule = Rule { unit: self.unit, ..bytemuck::Zeroable::zeroed() };
        let step = rule.shortened(self.step(body), longest, self.time(body));
        step.map(|step| self.row_mut(body)[plane::STEP as usize] = step).is_some()
    }

    /// The nearest other body with mass, and its distance.
    pub fn nearest_source(&self, body: u32, time: f64) -> (u32, f64) {
        let position = |body| {
            let [position, velocity, ..] = self.motion(body);
            sum(position, scaled((time - self.time(body)) * self.unit, velocity))
        };
        let others = (0..self.sources).filter(|&other| other != body);
        let distances = others.map(|other| (other, distance(position(other), position(body))));
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((body, 0.0))
    }
}
