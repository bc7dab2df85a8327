//! Terms whose curve is a cubic spline through a user's table.

use core::f32::consts::PI;

use super::angle::by_angle;
use super::bond::by_length;
use super::dihedral::Torsion;
use super::term::{Curve, Term};
use crate::simt::Span;
use crate::vector::Vector;

/// Its first row has the intervals to a unit, and their number. Each further row is one's cubic, from the constant on.
#[derive(Clone, Copy)]
pub struct Table(pub Span<[f32; 4]>);

impl Table {
    /// The curve at `x` from the table's start. More than a rounding error past its end it is NaN.
    #[inline(always)]
    fn at(self, x: f32) -> Curve<f32> {
        let [density, intervals, ..] = self.0.get(0);
        let place = x * density;
        let interval = place.min(intervals - 1.0) as u32;
        let t = if place < intervals + 0.01 { place - interval as f32 } else { f32::NAN };
        let [a, b, c, d] = self.0.get(1 + interval);
        Curve { energy: a + t * (b + t * (c + t * d)), slope: density * (b + t * (2.0 * c + 3.0 * t * d)) }
    }

    /// Of a length, from zero.
    #[inline(always)]
    pub fn bond(self, links: [Vector<f32>; 1]) -> Term<f32, 1> {
        by_length(links, |r| self.at(r))
    }

    /// Of an angle, from zero.
    #[inline(always)]
    pub fn angle(self, links: [Vector<f32>; 2]) -> Term<f32, 2> {
        by_angle(links, |angle| self.at(angle))
    }

    /// Of a torsion, from minus half a turn.
    #[inline(always)]
    pub fn dihedral(self, links: [Vector<f32>; 3]) -> Term<f32, 3> {
        let torsion = Torsion::new(links);
        self.at(torsion.angle_from([1.0, 0.0]) + PI).along(torsion.gradients)
    }
}
