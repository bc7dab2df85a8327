//! A few stars, each placed relative to a near one, so that no close pair is a difference of large numbers.
//!
//! The links form a tree, as the chain of Mikkola & Aarseth (1993) does for a line.

use bytemuck::{Pod, Zeroable};
use kernels_gpu::vector::{Vector, difference, distance, length, scaled, squared_length, sum};

use super::kepler::Orbit;

/// In place of a row, for a star that has had no partner.
pub const NO_STAR: u32 = u32::MAX;

/// Checkpoints store it, so its layout must last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Member {
    /// Its row in the input.
    pub row: u32,
    /// The row of the star with which it last was a binary.
    pub partner: u32,
    /// The earlier member that it is linked to.
    pub parent: u64,
    /// Times G.
    pub mass: f64,
    pub radius: f64,
    /// The factor by which its orbit with its parent is slowed down.
    pub slow_down: f64,
    /// The part of a turn by which slow-down has left that orbit behind, from -1/2 to 1/2.
    pub lag: f64,
    /// Relative to its parent. The first member has none, and holds the centre of mass of all instead.
    pub position: Vector<f64>,
    /// Relative to its parent, or for the first member that of the centre of mass.
    pub velocity: Vector<f64>,
}

impl Member {
    pub fn new(row: u32, mass: f64, radius: f64, position: Vector<f64>, velocity: Vector<f64>) -> Self {
        Self { row, partner: NO_STAR, parent: 0, mass, radius, slow_down: 1.0, lag: 0.0, position, velocity }
    }

    #[inline(always)]
    pub fn parent(&self) -> usize {
        self.parent as usize
    }
}

#[derive(Clone)]
pub struct Subsystem {
    pub members: Vec<Member>,
    /// The step to try next, in the transformed time. Zero if none has been taken.
    pub step: f64,
    /// The length of the second shortest link when the members came together, or zero among fewer than three.
    pub first_size: f64,
}

/// Where each member is, or how it moves, from the first. `links` has a vector for each member.
#[inline(always)]
pub fn add_up_links(members: &[Member], links: &[Vector<f64>], offsets: &mut [Vector<f64>]) {
    offsets[0] = [0.0; 3];
    for index in 1..members.len() {
        offsets[index] = sum(offsets[members[index].parent()], links[index]);
    }
}

/// The vector from a member to a later one, from no more than two links where that can be done.
#[inline(always)]
pub fn between(
    members: &[Member],
    links: &[Vector<f64>],
    offsets: &[Vector<f64>],
    [first, second]: [usize; 2],
) -> Vector<f64> {
    let parent = members[second].parent();
    if parent == first {
        links[second]
    } else if parent > 0 && members[parent].parent() == first {
        sum(links[second], links[parent])
    } else if first > 0 && members[first].parent() == parent {
        difference(links[second], links[first])
    } else {
        difference(offsets[second], offsets[first])
    }
}

/// The mean by mass of a vector for each member.
#[inline(always)]
pub fn mean_by_mass(members: &[Member], vectors: &[Vector<f64>]) -> Vector<f64> {
    let mut total = [0.0; 3];
    let mut mass = 0.0;
    for (member, &vector) in members.iter().zip(vectors) {
        total = sum(total, scaled(member.mass, vector));
        mass += member.mass;
    }
    scaled(mass.recip(), total)
}

impl Subsystem {
    /// A star by itself.
    pub fn of(member: Member) -> Self {
        Self { members: vec![member], step: 0.0, first_size: 0.0 }
    }

    /// From members whose positions and velocities are all in one frame. Some must have mass.
    pub fn gather(mut members: Vec<Member>) -> Self {
        let positions: Vec<_> = members.iter().map(|member| member.position).collect();
        let velocities: Vec<_> = members.iter().map(|member| member.velocity).collect();
        let links =
            strongest_links(&members, |[first, second]| distance(positions[first], positions[second]));
        members[0].position = mean_by_mass(&members, &positions);
        members[0].velocity = mean_by_mass(&members, &velocities);
        let mut gathered = Self { members, step: 0.0, first_size: 0.0 };
        gathered.adopt(&links, |[first, second]| {
            [&positions, &velocities].map(|vectors| difference(vectors[second], vectors[first]))
        });
        gathered.restarted()
    }

    pub fn mass(&self) -> f64 {
        self.members.iter().map(|member| member.mass).sum()
    }

    /// The orbit of a member, other than the first, about its parent.
    pub fn link(&self, index: usize) -> Orbit {
        let Member { position, velocity, mass, .. } = self.members[index];
        Orbit { position, velocity, mass: mass + self.members[self.members[index].parent()].mass }
    }

    /// Each member's position or velocity relative to the centre of mass, from that of its link.
    pub fn about_centre(&self, link: impl Fn(&Member) -> Vector<f64>) -> Vec<Vector<f64>> {
        self.about_centre_by_index(|index| link(&self.members[index]))
    }

    /// Each member's vector relative to the centre of mass, from that of the link with each index.
    pub fn about_centre_by_index(&self, link: impl Fn(usize) -> Vector<f64>) -> Vec<Vector<f64>> {
        let mut offsets = vec![[0.0; 3]; self.members.len()];
        for (index, member) in self.members.iter().enumerate().skip(1) {
            offsets[index] = sum(offsets[member.parent()], link(index));
        }
        let centre = if self.members.len() > 1 { mean_by_mass(&self.members, &offsets) } else { [0.0; 3] };
        offsets.iter_mut().for_each(|offset| *offset = difference(*offset, centre));
        offsets
    }

    /// The members with positions and velocities in the frame of the centre of mass's own.
    pub fn scatter(&self) -> Vec<Member> {
        let centre = self.members[0];
        let positions = self.about_centre(|member| member.position);
        let velocities = self.about_centre(|member| member.velocity);
        let placed = |(index, member): (usize, &Member)| Member {
            position: sum(centre.position, positions[index]),
            velocity: sum(centre.velocity, velocities[index]),
            ..*member
        };
        self.members.iter().enumerate().map(placed).collect()
    }

    /// The orbit of the later member of any pair about the earlier, as if they were alone.
    pub fn orbits(&self) -> impl Fn([usize; 2]) -> Orbit + use<> {
        let members = self.members.clone();
        let positions: Vec<_> = members.iter().map(|member| member.position).collect();
        let velocities: Vec<_> = members.iter().map(|member| member.velocity).collect();
        let [places, speeds] = [&positions, &velocities].map(|links| {
            let mut offsets = links.clone();
            add_up_links(&members, links, &mut offsets);
            offsets
        });
        move |pair| Orbit {
            position: between(&members, &positions, &places, pair),
            velocity: between(&members, &velocities, &speeds, pair),
            mass: members[pair[0]].mass + members[pair[1]].mass,
        }
    }

    /// Every pair of members, the earlier first.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        (1..self.members.len()).flat_map(|second| (0..second).map(move |first| [first, second]))
    }

    /// The largest distance between two members.
    pub fn extent(&self) -> f64 {
        if let [_, second] = self.members[..] {
            return length(second.position);
        }
        let orbits = self.orbits();
        self.pairs().map(|pair| orbits(pair).distance()).fold(0.0, f64::max)
    }

    /// Changes the links, if other pairs have come to matter more.
    pub fn relink(&mut self) {
        if self.members.len() < 3 {
            return;
        }
        let orbits = self.orbits();
        let links = strongest_links(&self.members, |pair| orbits(pair).distance());
        let is_kept = |&[a, b]: &[usize; 2]| self.members[a.max(b)].parent() == a.min(b);
        if !links.iter().all(is_kept) {
            self.adopt(&links, |pair| [orbits(pair).position, orbits(pair).velocity]);
        }
    }

    /// Puts the members in the order of `links`. `relative` gives the position and velocity of a pair's later member.
    fn adopt(&mut self, links: &[[usize; 2]], relative: impl Fn([usize; 2]) -> [Vector<f64>; 2]) {
        let mut members = vec![self.members[0]];
        let mut places = vec![0; self.members.len()];
        for &[parent, child] in links {
            let sign = if parent < child { 1.0 } else { -1.0 };
            let [position, velocity] =
                relative([parent.min(child), parent.max(child)]).map(|vector| scaled(sign, vector));
            places[child] = members.len() as u64;
            let later = self.members[parent.max(child)];
            members.push(Member {
                parent: places[parent],
                slow_down: 1.0,
                lag: if later.parent() == parent.min(child) { later.lag } else { 0.0 },
                position,
                velocity,
                ..self.members[child]
            });
        }
        self.members = members;
    }

    /// The length of the second shortest link between stars with mass, or zero if there is none.
    pub fn second_shortest_link(&self) -> f64 {
        let links = self.members[1..].iter().filter(|member| member.mass > 0.0);
        let mut lengths: Vec<f64> = links.map(|member| length(member.position)).collect();
        lengths.sort_by(f64::total_cmp);
        lengths.get(1).copied().unwrap_or(0.0)
    }

    fn restarted(mut self) -> Self {
        self.members.iter_mut().for_each(|member| member.slow_down = 1.0);
        self.relink();
        Self { step: 0.0, first_size: self.second_shortest_link(), ..self }
    }

    /// Both as one, at rest at the origin. `orbit` is that of the other's centre of mass about this one's.
    pub fn joined(&self, other: &Self, orbit: Orbit) -> Self {
        let link = |centre, of: fn(&Member) -> Vector<f64>| {
            sum(centre, difference(other.about_centre(of)[0], self.about_centre(of)[0]))
        };
        let shift = self.members.len() as u64;
        let mut members = self.members.clone();
        members
            .extend(other.members.iter().map(|member| Member { parent: member.parent + shift, ..*member }));
        let root = &mut members[shift as usize];
        root.parent = 0;
        root.position = link(orbit.position, |member| member.position);
        root.velocity = link(orbit.velocity, |member| member.velocity);
        Self { members, ..*self }.at_rest().restarted()
    }

    /// The two sides of the weakest link, each at rest at the origin, and the second's orbit about the first.
    pub fn halves(&self) -> ([Self; 2], Orbit) {
        let strength = |&index: &usize| self.link(index).mass / self.link(index).distance().powi(3);
        let cut = (1..self.members.len())
            .min_by(|a, b| strength(a).total_cmp(&strength(b)))
            .expect("it has a link");
        let mut sides = [Vec::new(), Vec::new()];
        // For each member, its side and its place there.
        let mut places: Vec<(usize, usize)> = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            let (side, parent) = if index == 0 || index == cut {
                (usize::from(index > 0), 0)
            } else {
                places[member.parent()]
            };
            places.push((side, sides[side].len()));
            sides[side].push(Member { parent: parent as u64, ..*member });
        }
        let halves = sides.map(|members| Self { members, ..*self }.at_rest());
        let anchor = places[self.members[cut].parent()].1;
        let centres = |of: fn(&Member) -> Vector<f64>| {
            sum(
                of(&self.members[cut]),
                difference(halves[0].about_centre(of)[anchor], halves[1].about_centre(of)[0]),
            )
        };
        let position = centres(|member| member.position);
        let velocity = centres(|member| member.velocity);
        (halves.map(Self::restarted), Orbit { position, velocity, mass: self.mass() })
    }

    /// The orbit of its halves.
    pub fn outer_orbit(&self) -> Orbit {
        if self.members.len() == 2 { self.link(1) } else { self.halves().1 }
    }

    fn at_rest(mut self) -> Self {
        self.members[0].position = [0.0; 3];
        self.members[0].velocity = [0.0; 3];
        self.members[0].lag = 0.0;
        self
    }

    /// Adds `change` to the vector from a member's parent to it, about their centre of mass, in all the links that
    /// end at either.
    #[inline(always)]
    pub fn share_out(members: &[Member], child: usize, change: Vector<f64>, links: &mut [Vector<f64>]) {
        let parent = members[child].parent();
        let child_share = members[parent].mass / (members[parent].mass + members[child].mass);
        let share = |index| match index {
            _ if index == child => child_share,
            _ if index == parent => child_share - 1.0,
            _ => 0.0,
        };
        for index in 1..members.len() {
            links[index] = sum(links[index], scaled(share(index) - share(members[index].parent()), change));
        }
    }

    /// Whether every number is finite.
    pub fn is_finite(&self) -> bool {
        self.members
            .iter()
            .all(|member| (squared_length(member.position) + squared_length(member.velocity)).is_finite())
    }
}

/// The tree of the pairs with the shortest dynamical times, grown from the first member, as parents and children.
fn strongest_links(members: &[Member], distance: impl Fn([usize; 2]) -> f64) -> Vec<[usize; 2]> {
    let strength = |a: usize, b: usize| {
        let mass = members[a].mass + members[b].mass;
        if mass > 0.0 { mass / distance([a.min(b), a.max(b)]).powi(3) } else { 0.0 }
    };
    let mut outside: Vec<([usize; 2], f64)> =
        (1..members.len()).map(|child| ([0, child], strength(0, child))).collect();
    let mut links = Vec::with_capacity(outside.len());
    while let Some(best) = (0..outside.len()).max_by(|&a, &b| outside[a].1.total_cmp(&outside[b].1)) {
        let (link @ [_, joined], _) = outside.swap_remove(best);
        links.push(link);
        for (link, best) in &mut outside {
            let other = strength(joined, link[1]);
            if other > *best {
                link[0] = joined;
                *best = other;
            }
        }
    }
    links
}
