//! King's (1966) lowered isothermal sphere.
//!
//! It is solved in units of the King radius and of the velocity parameter, with G = 1. The depth `W` of the
//! potential below its value at the edge then obeys dW/dr = -M/r² and dM/dr = 9 r² density(W)/density(W0).

use std::ops::RangeInclusive;

use libm::{exp, expm1};

use crate::Result;
use crate::error::require;

const CENTRAL_DEPTHS: RangeInclusive<f64> = 0.1..=16.0;

/// Inside this radius the density is taken to be uniform.
const INNERMOST: f64 = 1e-4;

/// In the logarithm of the radius.
const STEP: f64 = 1.0 / 1024.0;

#[derive(Clone, Copy)]
struct Shell {
    radius: f64,
    depth: f64,
    /// Enclosed.
    mass: f64,
}

impl Shell {
    fn towards(self, other: Self, share: f64) -> Self {
        let mix = |from: f64, to: f64| from + share * (to - from);
        Self {
            radius: mix(self.radius, other.radius),
            depth: mix(self.depth, other.depth),
            mass: mix(self.mass, other.mass),
        }
    }
}

/// A King (1966) model, solved once for all its stars.
pub struct King {
    /// From the centre to the edge.
    shells: Vec<Shell>,
    edge: Shell,
    virial_radius: f64,
}

impl King {
    /// `central_depth` is W0, from 0.1 to 16.
    pub fn new(central_depth: f64) -> Result<Self> {
        let (shallowest, deepest) = CENTRAL_DEPTHS.into_inner();
        require!(
            CENTRAL_DEPTHS.contains(&central_depth),
            "W0 is {central_depth:?}, not between {shallowest} and {deepest}"
        );
        let central_density = density(central_depth);
        // Moves `from` along the slopes at `at`.
        let moved = |from: Shell, at: Shell, step: f64| Shell {
            radius: from.radius * exp(step),
            depth: from.depth - step * at.mass / at.radius,
            mass: from.mass
                + step * 9.0 * at.radius * at.radius * at.radius * density(at.depth) / central_density,
        };
        let mut shells = vec![Shell { radius: 0.0, depth: central_depth, mass: 0.0 }];
        let area = INNERMOST * INNERMOST;
        let mut shell =
            Shell { radius: INNERMOST, depth: central_depth - 1.5 * area, mass: 3.0 * area * INNERMOST };
        let mut binding = 0.0;
        let edge = loop {
            shells.push(shell);
            let middle = moved(shell, shell, 0.5 * STEP);
            let next = moved(shell, middle, STEP);
            binding += middle.mass * (next.mass - shell.mass) / middle.radius;
            if next.depth <= 0.0 {
                break shell.towards(next, shell.depth / (shell.depth - next.depth));
            }
            shell = next;
        };
        shells.push(edge);
        Ok(Self { shells, edge, virial_radius: 0.5 * edge.mass * edge.mass / binding })
    }

    /// In virial radii.
    pub fn tidal_radius(&self) -> f64 {
        self.edge.radius / self.virial_radius
    }

    /// The decimal logarithm of the tidal radius over the King radius.
    pub fn concentration(&self) -> f64 {
        self.edge.radius.log10()
    }

    /// In Henon units, the radius that encloses a share of the mass, and a speed there.
    pub(super) fn radius_and_speed(
        &self,
        enclosed: f64,
        trials: impl Iterator<Item = [f64; 2]>,
    ) -> (f64, f64) {
        let mass = enclosed * self.edge.mass;
        let outer = self.shells.partition_point(|shell| shell.mass < mass).max(1);
        let inner = self.shells[outer - 1];
        let outer = self.shells[outer];
        let Shell { radius, depth, .. } =
            inner.towards(outer, (mass - inner.mass) / (outer.mass - inner.mass));
        let depth = depth.max(0.0);

        // The weight of a speed v is v² (exp(W - v²/2) - 1), which exceeds neither of these.
        let envelope = (2.0 * exp(depth - 1.0)).min(2.0 * depth * expm1(depth));
        let mut speeds = trials.map(|[share, height]| (share * (2.0 * depth).sqrt(), height * envelope));
        let (speed, _) =
            speeds.find(|&(v, height)| height <= v * v * expm1(depth - 0.5 * v * v)).expect("endless trials");
        (radius / self.virial_radius, speed * (self.virial_radius / self.edge.mass).sqrt())
    }
}

/// Up to a factor, exp(W) erf(√W) - √(4W/π) (1 + 2W/3), as a series in which nothing cancels.
fn density(depth: f64) -> f64 {
    let depth = depth.max(0.0);
    let mut sum = 0.0;
    let mut term = depth * depth * depth.sqrt();
    let mut divisor = 3.5;
    while term > f64::EPSILON * sum {
        sum += term;
        term = term * depth / divisor;
        divisor += 1.0;
    }
    sum
}
