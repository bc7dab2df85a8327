//! What pulls on a subsystem from outside while it is advanced. Times count from the start of that.

use fearless_simd::{Level, Simd, dispatch};
use kernels_gpu::real::Real;
use kernels_gpu::vector::{Vector, difference, distance, dot, length, scale_add, scaled, sum, vector};

use super::distant_tide::DistantTide;
use crate::device::lanes::Lanes;
use crate::stars::external::ExternalField;
use crate::stars::hermite::rows::Rows;

/// The most terms of a path.
const TERMS: usize = 6;

/// Perturbers in a run: as many as the widest register holds.
const RUN: usize = 8;

/// A position as a polynomial in time.
#[derive(Clone, Copy, Default)]
pub struct Path {
    coefficients: [Vector<f64>; TERMS],
    degree: usize,
}

impl Path {
    /// A body's predicted path from `time` on.
    #[inline(always)]
    pub fn of(rows: &Rows, body: u32, time: f64) -> Self {
        const FACTORIALS: [f64; TERMS] = [1.0, 1.0, 2.0, 6.0, 24.0, 120.0];
        let motion = rows.motion_at(body, time);
        let mut path = Self { degree: rows.last_level().min(TERMS - 1), ..Self::default() };
        for term in 0..TERMS {
            path.coefficients[term] = scaled(FACTORIALS[term].recip(), motion[term]);
        }
        path
    }

    /// This path as seen from another.
    #[inline(always)]
    pub fn relative_to(mut self, origin: &Self) -> Self {
        for (coefficient, &other) in self.coefficients.iter_mut().zip(&origin.coefficients) {
            *coefficient = difference(*coefficient, other);
        }
        self
    }

    #[inline(always)]
    pub fn position(&self, time: f64) -> Vector<f64> {
        let [c0, c1, c2, mut rest, c4, c5] = self.coefficients;
        if self.degree > 3 {
            rest = sum(rest, scaled(time, sum(c4, scaled(time, c5))));
        }
        vector(|axis| c0[axis] + time * (c1[axis] + time * (c2[axis] + time * rest[axis])))
    }

    #[inline(always)]
    pub fn velocity(&self, time: f64) -> Vector<f64> {
        let term =
            |rest, power: usize| sum(scaled(time, rest), scaled(power as f64, self.coefficients[power]));
        (1..=self.degree).rev().fold([0.0; 3], term)
    }
}

/// A body near a subsystem.
pub struct Perturber {
    /// Times G.
    pub mass: f64,
    /// Relative to the subsystem's centre of mass.
    pub path: Path,
}

/// Perturbers with mass, across SIMD lanes.
struct Run {
    masses: [f64; RUN],
    coefficients: [Vector<[f64; RUN]>; TERMS],
}

#[derive(Default)]
pub struct Perturbers<'a> {
    /// Massless ones pull on nothing, but the members' motion must suit them too.
    bodies: Vec<Perturber>,
    /// The last is filled up with copies that have no mass.
    runs: Vec<Run>,
    /// Of bodies that are not among the others.
    pub distant: Option<DistantTide>,
    /// `None` if its tide is too weak to matter.
    pub field: Option<&'a ExternalField>,
    /// The centre of mass, if block steps move it. Otherwise it moves with the members.
    pub centre: Option<Path>,
}

impl Run {
    fn of(bodies: &[Perturber]) -> Self {
        let mut run = Self { masses: [0.0; RUN], coefficients: [[[0.0; RUN]; 3]; TERMS] };
        for lane in 0..RUN {
            let body = &bodies[lane.min(bodies.len() - 1)];
            run.masses[lane] = if lane < bodies.len() { body.mass } else { 0.0 };
            let numbers = body.path.coefficients.as_flattened();
            for (lanes, &number) in run.coefficients.as_flattened_mut().iter_mut().zip(numbers) {
                lanes[lane] = number;
            }
        }
        run
    }
}

impl<'a> Perturbers<'a> {
    /// `bodies` with mass must come first.
    pub fn new(bodies: Vec<Perturber>, field: Option<&'a ExternalField>, centre: Option<Path>) -> Self {
        let sources = bodies.partition_point(|body| body.mass > 0.0);
        Self {
            runs: bodies[..sources].chunks(RUN).map(Run::of).collect(),
            bodies,
            distant: None,
            field,
            centre,
        }
    }

    pub fn bodies(&self) -> &[Perturber] {
        &self.bodies
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty() && self.distant.is_none() && self.field.is_none()
    }

    /// Where the centre of mass is in the field, if the subsystem itself has it at `own`.
    pub fn centre_at(&self, time: f64, own: Vector<f64>) -> Vector<f64> {
        self.centre.map_or(own, |path| path.position(time))
    }

    /// The accelerations at `offsets` from the centre of mass.
    #[inline(always)]
    pub fn accelerate(
        &self,
        time: f64,
        own: Vector<f64>,
        offsets: &[Vector<f64>],
        totals: &mut [Vector<f64>],
    ) {
        dispatch!(Level::new(), simd => self.pull(simd, time, offsets, totals));
        if let Some(distant) = &self.distant {
            distant.accelerate(time, offsets, totals);
        }
        if let Some(field) = self.field {
            let centre = self.centre_at(time, own);
            for (total, &offset) in totals.iter_mut().zip(offsets) {
                *total = sum(*total, field.acceleration(sum(centre, offset)));
            }
        }
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "an unoptimised build would call into every `zip`")]
    fn pull<S: Simd>(&self, simd: S, time: f64, offsets: &[Vector<f64>], totals: &mut [Vector<f64>]) {
        let degree = self.bodies.first().map_or(0, |body| body.path.degree);
        let time = Lanes::splat(simd, time);
        let zeros = [Lanes::splat(simd, 0.0); 3];
        // Two members at a time share the work on the paths.
        for (offsets, totals) in offsets.chunks(2).zip(totals.chunks_mut(2)) {
            let mut members = [zeros; 2];
            for axis in 0..3 {
                members[0][axis] = Lanes::splat(simd, offsets[0][axis]);
                members[1][axis] = Lanes::splat(simd, offsets[offsets.len() - 1][axis]);
            }
            let mut sums = [zeros; 2];
            for run in &self.runs {
                for first in (0..RUN).step_by(Lanes::<S, f64>::LEN) {
                    let mut position = zeros;
                    for term in (0..=degree).rev() {
                        for axis in 0..3 {
                            let coefficient = Lanes::load(simd, &run.coefficients[term][axis][first..]);
                            position[axis] = time.mul_add(position[axis], coefficient);
                        }
                    }
                    let mass = Lanes::load(simd, &run.masses[first..]);
                    for member in 0..2 {
                        let r = difference(position, members[member]);
                        let inverse = dot(r, r).rsqrt();
                        sums[member] = scale_add(mass * inverse * (inverse * inverse), r, sums[member]);
                    }
                }
            }
            for (total, [x, y, z]) in totals.iter_mut().zip(sums) {
                *total = [x.sum(), y.sum(), z.sum()];
            }
        }
    }

    /// The potential at an `offset` from the centre of mass.
    pub fn potential(&self, time: f64, own: Vector<f64>, offset: Vector<f64>) -> f64 {
        let depth: f64 =
            self.bodies.iter().map(|body| body.mass / distance(body.path.position(time), offset)).sum();
        self.field.map_or(0.0, |field| field.potential(sum(self.centre_at(time, own), offset))) - depth
    }
}

/// The largest difference of a field's acceleration across a length `size` at `centre`, over that length.
pub fn tide_of(field: &ExternalField, centre: Vector<f64>, size: f64) -> f64 {
    // Across less, the difference would be rounding.
    let span = size.max(1e-8 * length(centre));
    let here = field.acceleration(centre);
    let along =
        |axis| field.acceleration(sum(centre, vector(|other| if other == axis { span } else { 0.0 })));
    (0..3).map(|axis| distance(along(axis), here) / span).fold(0.0, f64::max)
}
