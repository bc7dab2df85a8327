//! Stars and groups outside the block scheme, where they can be put together and taken apart.

use kernels_gpu::vector::{Vector, distance, scaled, sum};

use super::cluster::Occupant;
use super::group::Group;
use super::membership::Scales;
use super::review::orbit_between;
use super::subsystem::{Member, Subsystem};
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

    /// The pieces of a group at the origin, under a `tide` from outside.
    pub(super) fn pieces(self, scales: &Scales, tide: f64) -> Vec<Self> {
        let mut members = self.subsystem.members.clone();
        let positions = self.subsystem.about_centre(|member| member.position);
        members.iter_mut().zip(positions).for_each(|(member, position)| member.position = position);
        self.pieces_within(scales, &Surroundings { tide, members })
    }

    /// Works from the inside out. Otherwise stars that only pass each other would hold a group together by its size.
    fn pieces_within(self, scales: &Scales, around: &Surroundings) -> Vec<Self> {
        if self.subsystem.members.len() == 1 {
            return vec![self];
        }
        let mut pieces: Vec<Self> =
            self.halves().into_iter().flat_map(|half| half.pieces_within(scales, around)).collect();
        while let Some([first, second]) = kept_pair(&pieces, scales, around) {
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

/// What perturbs the pieces of a group.
struct Surroundings {
    /// From outside.
    tide: f64,
    /// Of the whole group, with positions about its centre of mass.
    members: Vec<Member>,
}

impl Surroundings {
    fn tide_on(&self, [first, second]: [&Newcomer; 2]) -> f64 {
        let share = second.subsystem.mass() / (first.subsystem.mass() + second.subsystem.mass());
        let centre = sum(scaled(1.0 - share, first.position), scaled(share, second.position));
        let own = || first.subsystem.members.iter().chain(&second.subsystem.members);
        let others = self.members.iter().filter(|member| own().all(|own| own.row != member.row));
        self.tide
            + others.map(|other| 2.0 * other.mass / distance(other.position, centre).powi(3)).sum::<f64>()
    }
}

/// Two pieces that stay together, the earlier first.
fn kept_pair(pieces: &[Newcomer], scales: &Scales, around: &Surroundings) -> Option<[usize; 2]> {
    let clumps: Vec<_> = pieces.iter().map(|piece| scales.clump(&piece.subsystem)).collect();
    let parts: Vec<_> = pieces.iter().map(|piece| scales.parts(&piece.subsystem)).collect();
    let mut pairs = (1..pieces.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    pairs.find(|&[first, second]| {
        let orbit = orbit_between(&pieces[first].point(), &pieces[second].point());
        let tide = || around.tide_on([&pieces[first], &pieces[second]]);
        (orbit.mass > 0.0 && scales.keeps([clumps[first], clumps[second]], orbit, tide()))
            || scales.parts_keep([&parts[first], &parts[second]], orbit)
    })
}
