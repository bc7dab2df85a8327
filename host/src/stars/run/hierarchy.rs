//! Binaries and multiples: mutual nearest neighbours that are bound become one body, again and again.

use kernels_gpu::vector::{
    Vector, cross, difference, distance, dot, length, scaled, squared_length, weighted_mean,
};
use rayon::prelude::*;

use super::neighbours::{NEIGHBOURS, Surroundings};
use crate::Particles;
use crate::stars::gravity::{BODIES_A_TASK, Settings};

/// A star, or the centre of mass of several.
#[derive(Clone, Copy)]
pub struct Point {
    pub mass: f64,
    pub position: Vector<f64>,
    pub velocity: Vector<f64>,
}

impl Point {
    pub fn of_star(particles: &Particles, row: usize) -> Self {
        let Particles { mass, position, velocity } = particles;
        Self { mass: mass[row], position: position[row], velocity: velocity[row] }
    }

    fn joined_with(self, other: Self) -> Self {
        let masses = [self.mass, other.mass];
        Self {
            mass: self.mass + other.mass,
            position: weighted_mean(&masses, &[self.position, other.position]),
            velocity: weighted_mean(&masses, &[self.velocity, other.velocity]),
        }
    }
}

/// The orbit of two parts about each other. A part is a star, or an orbit further in.
pub struct Orbit {
    /// Nodes of the hierarchy. The first holds the lowest row.
    pub parts: [usize; 2],
    /// Its stars: the first part's, and then the second's.
    pub rows: Vec<usize>,
    pub centre: Point,
    pub binding_energy: f64,
    /// Kepler's elements, which take no notice of softening.
    pub semi_major_axis: f64,
    pub eccentricity: f64,
}

/// Its nodes are the stars by their rows, and then the orbits.
pub struct Hierarchy {
    /// An orbit comes after those inside it.
    pub orbits: Vec<Orbit>,
    /// The outermost node that each star is part of.
    roots: Vec<usize>,
}

impl Hierarchy {
    pub fn of(particles: &Particles, surroundings: &[Surroundings], gravity: Settings) -> Self {
        let mut hierarchy = Self { orbits: Vec::new(), roots: (0..particles.len()).collect() };
        let is_mutual =
            |&(row, other): &(usize, usize)| row < other && surroundings[other].nearest() == Some(row);
        let rows = (0..particles.len()).into_par_iter().with_min_len(BODIES_A_TASK);
        let nearest = rows.filter_map(|row| Some((row, surroundings[row].nearest()?)));
        let bound = |parts| hierarchy.orbit_if_bound(particles, parts, gravity);
        let mut orbits: Vec<Orbit> = nearest.filter(is_mutual).map(Into::into).filter_map(bound).collect();
        while !orbits.is_empty() {
            orbits.into_iter().for_each(|orbit| hierarchy.add(orbit));
            let couples = hierarchy.couples_with_an_orbit(particles, surroundings).into_iter();
            orbits =
                couples.filter_map(|parts| hierarchy.orbit_if_bound(particles, parts, gravity)).collect();
        }
        hierarchy
    }

    pub fn orbit(&self, node: usize) -> Option<&Orbit> {
        node.checked_sub(self.roots.len()).map(|place| &self.orbits[place])
    }

    pub fn point(&self, particles: &Particles, node: usize) -> Point {
        self.orbit(node).map_or_else(|| Point::of_star(particles, node), |orbit| orbit.centre)
    }

    /// The star itself, or the centre of mass of the whole system that it is in.
    pub fn carrier(&self, particles: &Particles, row: usize) -> Point {
        self.point(particles, self.roots[row])
    }

    /// The orbits that are inside no other.
    pub fn outermost(&self) -> impl Iterator<Item = &Orbit> {
        self.outermost_nodes().filter_map(|node| self.orbit(node))
    }

    /// The stars of a node.
    pub fn rows<'a>(&'a self, node: &'a usize) -> &'a [usize] {
        self.orbit(*node).map_or(std::slice::from_ref(node), |orbit| &orbit.rows)
    }

    fn outermost_nodes(&self) -> impl Iterator<Item = usize> {
        let nodes = (self.roots.len()..).zip(&self.orbits);
        nodes.filter(|(node, orbit)| self.roots[orbit.rows[0]] == *node).map(|(node, _)| node)
    }

    /// Mutual nearest neighbours, of which one at least is no longer a single star.
    fn couples_with_an_orbit(&self, particles: &Particles, surroundings: &[Surroundings]) -> Vec<[usize; 2]> {
        let nearest = |node| self.nearest(particles, surroundings, node);
        let couple = |node| {
            let other = nearest(node).filter(|&other| other < node)?;
            (nearest(other) == Some(node)).then_some([other, node])
        };
        self.outermost_nodes().filter_map(couple).collect()
    }

    /// It is sought among the members' neighbours, so a system that could fill their lists grows no further.
    fn nearest(&self, particles: &Particles, surroundings: &[Surroundings], node: usize) -> Option<usize> {
        let rows = Some(self.rows(&node)).filter(|rows| rows.len() <= NEIGHBOURS)?;
        let here = self.point(particles, node).position;
        let near = rows.iter().flat_map(|&row| surroundings[row].neighbours()).map(|row| self.roots[row]);
        let away = |other| (distance(self.point(particles, other).position, here), other);
        near.filter(|&other| other != node).map(away).min_by(|a, b| a.0.total_cmp(&b.0)).map(|found| found.1)
    }

    fn orbit_if_bound(
        &self,
        particles: &Particles,
        mut parts: [usize; 2],
        gravity: Settings,
    ) -> Option<Orbit> {
        parts.sort_by_key(|part| self.rows(part)[0]);
        let [first, second] = parts.map(|part| self.point(particles, part));
        let offset = difference(second.position, first.position);
        let velocity = difference(second.velocity, first.velocity);
        let separation = length(offset);
        let attraction = gravity.g * (first.mass + second.mass);
        let speed_squared = squared_length(velocity);
        let specific_binding = attraction / separation.hypot(gravity.softening) - 0.5 * speed_squared;
        if !(specific_binding > 0.0 && specific_binding.is_finite()) {
            return None;
        }
        // In units of the separation and of the circular speed there, which keeps coincident bodies finite.
        let direction = scaled(1.0 / separation.max(f64::MIN_POSITIVE), offset);
        let pace = scaled((separation / attraction).sqrt(), velocity);
        let latus = squared_length(cross(direction, pace));
        let centre = first.joined_with(second);
        Some(Orbit {
            parts,
            rows: [self.rows(&parts[0]), self.rows(&parts[1])].concat(),
            centre,
            binding_energy: first.mass * (second.mass / centre.mass) * specific_binding,
            semi_major_axis: separation / (2.0 - squared_length(pace)),
            eccentricity: (latus - 1.0).hypot(latus.sqrt() * dot(direction, pace)),
        })
    }

    fn add(&mut self, orbit: Orbit) {
        let node = self.roots.len() + self.orbits.len();
        orbit.rows.iter().for_each(|&row| self.roots[row] = node);
        self.orbits.push(orbit);
    }
}

impl Orbit {
    /// The kinetic energy of its stars about their centre of mass.
    pub fn kinetic_energy(&self, particles: &Particles) -> f64 {
        let speed_squared =
            |row: usize| squared_length(difference(particles.velocity[row], self.centre.velocity));
        self.rows.iter().map(|&row| 0.5 * particles.mass[row] * speed_squared(row)).sum()
    }

    /// The potential energy of its stars among themselves.
    pub fn potential_energy(&self, particles: &Particles, gravity: Settings) -> f64 {
        let Particles { mass, position, .. } = particles;
        let mut energy = 0.0;
        for (place, &a) in self.rows.iter().enumerate() {
            for &b in &self.rows[..place] {
                let reach = distance(position[a], position[b]).hypot(gravity.softening);
                energy -= gravity.g * mass[a] * mass[b] / reach;
            }
        }
        energy
    }
}
