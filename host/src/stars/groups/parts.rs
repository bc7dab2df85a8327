//! Encounters with the members of a loose group, whose centre of mass says little about where those are.

use kernels_gpu::vector::{Vector, difference, scaled, sum};

use super::kepler::{Orbit, dynamical_time};
use super::membership::{Clump, Scales, may_touch, will_touch};
use super::subsystem::Subsystem;

/// A star or a tight group within a loose one, relative to the centre of that.
pub struct Part {
    clump: Clump,
    mass: f64,
    position: Vector<f64>,
    velocity: Vector<f64>,
}

impl Scales {
    /// A quick test, which fails for most neighbours.
    pub fn parts_can_be_close(&self, [first, second]: [Clump; 2], orbit: Orbit) -> bool {
        let gap = orbit.distance() - 2.0 * (first.size + second.size);
        gap < 0.0 || dynamical_time(gap, orbit.mass) < self.tight_time()
    }

    /// Whether two bodies on this orbit, with these parts, are to be one group for the sake of a pair of those.
    pub fn parts_join(&self, parts: [&[Part]; 2], orbit: Orbit, step: f64) -> bool {
        any_pair(parts, orbit, |clumps, orbit| {
            will_touch(clumps, orbit, step) || self.is_close(clumps, orbit, 1.0)
        })
    }

    /// Whether the halves of a group stay together for the sake of a pair of their parts.
    pub fn parts_keep(&self, parts: [&[Part]; 2], orbit: Orbit) -> bool {
        any_pair(parts, orbit, |clumps, orbit| may_touch(clumps, orbit) || self.is_close(clumps, orbit, 1.0))
    }

    /// The stars and tight groups that a subsystem is made of.
    pub fn parts(&self, subsystem: &Subsystem) -> Vec<Part> {
        let mass = subsystem.mass();
        let clump = self.clump(subsystem);
        if clump.members == 1 || clump.is_tight {
            return vec![Part { clump, mass, position: [0.0; 3], velocity: [0.0; 3] }];
        }
        let (halves, orbit) = subsystem.halves();
        let shares = [-halves[1].mass() / mass, halves[0].mass() / mass];
        let mut parts = Vec::new();
        for (half, share) in halves.iter().zip(shares) {
            parts.extend(self.parts(half).into_iter().map(|part| Part {
                position: sum(part.position, scaled(share, orbit.position)),
                velocity: sum(part.velocity, scaled(share, orbit.velocity)),
                ..part
            }));
        }
        parts
    }
}

/// Whether it `holds` for a part of the first body and one of the second, which is on this `orbit` about the first.
fn any_pair([first, second]: [&[Part]; 2], orbit: Orbit, holds: impl Fn([Clump; 2], Orbit) -> bool) -> bool {
    let mut pairs = first.iter().flat_map(|first| second.iter().map(move |second| [first, second]));
    pairs.any(|[first, second]| {
        let position = sum(orbit.position, difference(second.position, first.position));
        let velocity = sum(orbit.velocity, difference(second.velocity, first.velocity));
        let mass = first.mass + second.mass;
        mass > 0.0 && holds([first.clump, second.clump], Orbit { position, velocity, mass })
    })
}
