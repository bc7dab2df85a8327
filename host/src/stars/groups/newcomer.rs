//! Stars and groups outside the block scheme, where they can be put together and taken apart.

use kernels_gpu::vector::{Vector, scaled, sum};

use super::cluster::Occupant;
use super::group::Group;
use super::membership::Scales;
use super::review::orbit_between;
use super::subsystem::Subsystem;
use crate::stars::hermite::rows::Point;

/// A body that is about to enter the block scheme.
pub(super) struct Newcomer {
    pub subsystem: Subsystem,
    pub position: Vector<f64>,
    pub velocity: Vector<f64>,
    /// The bodies that it is made of, or that it was a part of.
    pub origins: Vec<u32>,
}

impl Newcomer {
    pub(super) fn point(&self) -> Point {
        let rates = [self.velocity, [0.0; 3], [0.0; 3]];
        Point { position: self.position, position_low: [0.0; 3], mass: self.subsystem.mass(), rates }
    }

    pub(super) fn joined(&self, other: &Self) -> Self {
        let orbit = orbit_between(&self.point(), &other.point());
        let share = other.subsystem.mass() / orbit.mass;
        Self {
            subsystem: self.subsystem.joined(&other.subsystem, orbit),
            position: sum(self.position, scaled(share, orbit.position)),
            velocity: sum(self.velocity, scaled(share, orbit.velocity)),
            origins: [&self.origins[..], &other.origins].concat(),
        }
    }

    /// A subsystem at rest at the origin.
    pub(super) fn at_origin(subsystem: Subsystem) -> Self {
        Self { subsystem, position: [0.0; 3], velocity: [0.0; 3], origins: Vec::new() }
    }

    /// The pieces into which it falls under a `tide`.
    pub(super) fn split(self, scales: &Scales, tide: f64) -> Vec<Self> {
        // Near the origin, the members' places lose no digits.
        let placed = |piece: Self| Self {
            position: sum(self.position, piece.position),
            velocity: sum(self.velocity, piece.velocity),
            origins: self.origins.clone(),
            ..piece
        };
        Self::at_origin(self.subsystem.clone()).pieces(scales, tide).into_iter().map(placed).collect()
    }

    /// The pieces of a group near the origin, found from the inside out. Otherwise stars that only pass each other
    /// would hold it together by its very size.
    pub(super) fn pieces(self, scales: &Scales, tide: f64) -> Vec<Self> {
        if self.subsystem.members.len() == 1 {
            return vec![self];
        }
        let mut pieces: Vec<Self> =
            self.halves().into_iter().flat_map(|half| half.pieces(scales, tide)).collect();
        while let Some([first, second]) = kept_pair(&pieces, scales, tide) {
            if pieces.len() == 2 {
                return vec![self];
            }
            let other = pieces.remove(second);
            pieces[first] = pieces[first].joined(&other);
        }
        pieces
    }

    fn halves(&self) -> Vec<Self> {
        let ([first, second], orbit) = self.subsystem.halves();
        let shares = [-second.mass() / orbit.mass, first.mass() / orbit.mass];
        let half = |(subsystem, share)| Self {
            subsystem,
            position: sum(self.position, scaled(share, orbit.position)),
            velocity: sum(self.velocity, scaled(share, orbit.velocity)),
            origins: self.origins.clone(),
        };
        [first, second].into_iter().zip(shares).map(half).collect()
    }

    pub(super) fn into_occupant(self, now: f64) -> Occupant {
        match self.subsystem.members[..] {
            [star] => Occupant::Star(star.row),
            _ => Occupant::Group(Box::new(Group::new(self.subsystem, now))),
        }
    }
}

/// Two pieces that stay together, the earlier first.
fn kept_pair(pieces: &[Newcomer], scales: &Scales, tide: f64) -> Option<[usize; 2]> {
    let clumps: Vec<_> = pieces.iter().map(|piece| scales.clump(&piece.subsystem)).collect();
    let parts: Vec<_> = pieces.iter().map(|piece| scales.parts(&piece.subsystem)).collect();
    let mut pairs = (1..pieces.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    pairs.find(|&[first, second]| {
        let orbit = orbit_between(&pieces[first].point(), &pieces[second].point());
        (orbit.mass > 0.0 && scales.keeps([clumps[first], clumps[second]], orbit, tide))
            || scales.parts_keep([&parts[first], &parts[second]], orbit)
    })
}
