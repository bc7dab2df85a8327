//! Which sources are a body's neighbours.
//!
//! The pull of any other must change slowly during a regular step. So a neighbour is a source that is fast for its
//! distance, or heavy enough to bend the body's path, or within the reach of a group.

use bytemuck::{Pod, Zeroable};

use super::TreeArgs;
use super::cells::{Cell, Source};
use crate::real::Real;
use crate::stars::hermite::encounters::{Reach, rough_cube_root};
use crate::vector::{difference, dot_add, vector};

/// The most that a body's own weight counts for in the time that it looks ahead.
const MOST_OWN_WEIGHT: f32 = 4.0;

/// Covers the rounding of a cell's radius and speed, and how far a group's neighbours travel in a step.
const MARGIN: f32 = 1.1;

/// More than the relative rounding of a box, over all levels of the tree.
const ROUNDING: f32 = 1e-5;

/// All in the frame. A source of weight `w` at a relative speed `v` is a neighbour of a body of weight `u` within `r`:
///
/// ```text
/// r² = w u horizon² (v² + least_speed²) + w² (u² (bending² + pairing²) + reach²)
/// ```
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Criterion {
    /// A few regular steps.
    pub horizon: f32,
    /// Stands for the changes of speed within a step.
    pub least_speed: f32,
    /// Within this, two bodies of the mean mass bend each other's paths during a regular step.
    pub bending: f32,
    /// Within this, they may be a pair that is to be regularised.
    pub pairing: f32,
    /// Of the bodies that have mass.
    pub mean_mass: f32,
    /// The square of the softening length, which every squared distance includes.
    pub softening_squared: f32,
    /// The most that a cell's octupole may add, over an acceleration that is typical where the body is.
    pub tolerance: f32,
    /// Zero.
    pub padding: f32,
}

impl Criterion {
    #[inline(always)]
    pub(super) fn weight(&self, mass: f64) -> f32 {
        let ratio = mass / f64::from(self.mean_mass);
        if ratio > 1.5 { rough_cube_root(ratio) as f32 } else { 1.0 }
    }
}

/// A body that walks the tree.
pub struct Sink {
    pub own: Source,
    horizon_squared: f32,
    least_speed_squared: f32,
    softening_squared: f32,
    /// The square of the radius for a light source at rest, as far as that shrinks with the regular step.
    bending_squared: f32,
    /// The square of the whole of that radius.
    radius_squared: f32,
}

/// Where a source is, and how it moves.
#[derive(Clone, Copy)]
pub struct Approach {
    pub distance_squared: f32,
    /// With the least speed.
    speed_squared: f32,
    weight: f32,
}

impl Sink {
    /// Idle lanes work on a copy of the last body.
    #[inline(always)]
    pub fn at(args: &TreeArgs, place: u32) -> Self {
        let Criterion { horizon, least_speed, bending, pairing, mean_mass, softening_squared, .. } =
            args.criterion;
        let own = args.source(place.min(args.count - 1));
        let Reach { radius, tidal } = Reach::among(args.reaches, own.body);
        let tidal_radius = rough_cube_root(tidal * f64::from(mean_mass) / args.frame.mass_scale);
        let reach = MARGIN * (radius.max(tidal_radius) * args.frame.length_scale) as f32;
        let bending_squared = (own.weight * bending) * (own.weight * bending);
        let pairing_squared = (own.weight * pairing) * (own.weight * pairing);
        Self {
            own,
            horizon_squared: own.weight.min(MOST_OWN_WEIGHT) * horizon * horizon,
            least_speed_squared: least_speed * least_speed,
            softening_squared,
            bending_squared,
            radius_squared: Real::mul_add(reach, reach, bending_squared + pairing_squared),
        }
    }

    #[inline(always)]
    pub fn approach(&self, source: &Source) -> Approach {
        let r = self.own.separation(source);
        let v = difference(source.velocity, self.own.velocity);
        Approach {
            distance_squared: dot_add(r, r, self.softening_squared),
            speed_squared: dot_add(v, v, self.least_speed_squared),
            weight: source.weight,
        }
    }

    #[inline(always)]
    pub fn is_neighbour(&self, approach: Approach) -> bool {
        self.is_within(approach, self.radius_squared)
    }

    /// Whether it is a neighbour that a shorter regular step could do without.
    #[inline(always)]
    pub fn is_neighbour_by_step(&self, approach: Approach) -> bool {
        self.is_within(approach, self.bending_squared)
    }

    #[inline(always)]
    fn is_within(
        &self,
        Approach { distance_squared, speed_squared, weight }: Approach,
        at_rest: f32,
    ) -> bool {
        distance_squared < weight * Real::mul_add(speed_squared, self.horizon_squared, weight * at_rest)
    }

    /// False only if no neighbour is in the sphere around a cell.
    #[inline(always)]
    pub fn may_have_neighbour_in_sphere(&self, cell: &Cell) -> bool {
        let gap = rough_root(self.approach(&cell.centre).distance_squared) - MARGIN * cell.radius;
        (gap <= 0.0) | self.may_have_neighbour_at(cell, gap * gap)
    }

    /// False only if no neighbour is in the box around a cell. That takes longer to test than the sphere, but the
    /// large cells of a halo do not then cover the core.
    #[inline(always)]
    pub fn may_have_neighbour_in_box(&self, cell: &Cell) -> bool {
        let r = self.own.separation(&cell.centre);
        let [down, up] = cell.extents;
        let outside = |axis: usize| (r[axis] - down[axis]).max(-r[axis] - up[axis]);
        let gap = vector(|axis| Real::mul_add(-ROUNDING, cell.radius, outside(axis)).max(0.0));
        self.may_have_neighbour_at(cell, dot_add(gap, gap, self.softening_squared) * (1.0 - ROUNDING))
    }

    #[inline(always)]
    fn may_have_neighbour_at(&self, cell: &Cell, distance_squared: f32) -> bool {
        let centre = self.approach(&cell.centre);
        let speed = rough_root(centre.speed_squared) + cell.speed;
        self.is_neighbour(Approach { distance_squared, speed_squared: MARGIN * speed * speed, ..centre })
    }
}

#[inline(always)]
fn rough_root(square: f32) -> f32 {
    square * Real::rsqrt(square.max(f32::MIN_POSITIVE))
}
