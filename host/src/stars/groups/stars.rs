//! The stars by their rows in the input, and what has happened to them.

use super::collisions::merged_radius;
use super::events::{Event, EventKind};
use super::subsystem::Member;
use crate::error::require;
use crate::formats::Sections;
use crate::{Particles, Result};

const MASSES: &str = "groups/masses";
const RADII: &str = "groups/radii";
const DISSIPATED: &str = "groups/dissipated-energy";

/// The stars at one time, without those that others have absorbed.
#[doc(hidden)]
pub struct Snapshot {
    /// The row of the input that each is, ascending.
    pub rows: Vec<u32>,
    pub particles: Particles,
    /// Empty if stars are points.
    pub radii: Vec<f64>,
    /// The energy that all collisions up to this time have taken from the system.
    pub dissipated: f64,
    /// Events up to this time that `take_events` will only give after further steps.
    pub pending: Vec<Event>,
}

#[derive(Clone)]
pub struct Stars {
    g: f64,
    masses: Vec<f64>,
    /// Empty if stars are points.
    radii: Vec<f64>,
    dissipated: f64,
    /// The events that nobody has taken yet.
    pub events: Vec<Event>,
}

impl Stars {
    pub fn new(g: f64, masses: &[f64], radii: &[f64]) -> Self {
        Self { g, masses: masses.to_vec(), radii: radii.to_vec(), dissipated: 0.0, events: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }

    pub fn have_radii(&self) -> bool {
        !self.radii.is_empty()
    }

    pub fn radius(&self, row: u32) -> f64 {
        self.radii.get(row as usize).copied().unwrap_or(0.0)
    }

    /// A star as the first member of a subsystem.
    pub fn member(&self, row: u32, position: [f64; 3], velocity: [f64; 3]) -> Member {
        Member::new(row, self.g * self.masses[row as usize], self.radius(row), position, velocity)
    }

    /// Takes in events of subsystems, whose energies are times G.
    pub fn record(&mut self, events: impl IntoIterator<Item = Event>) {
        for mut event in events {
            if let EventKind::Collision { survivor, absorbed, energy } = &mut event.kind {
                let [survivor, absorbed] = [*survivor as usize, *absorbed as usize];
                *energy /= self.g;
                self.dissipated += *energy;
                self.masses[survivor] += self.masses[absorbed];
                self.radii[survivor] = merged_radius(self.radii[survivor], self.radii[absorbed]);
            }
            self.events.push(event);
        }
    }

    /// With the places of `members`, which are all the stars that are left after the `pending` events.
    pub fn snapshot(&self, members: impl Iterator<Item = Member>, pending: Vec<Event>) -> Snapshot {
        let mut stars = Self { events: Vec::new(), ..self.clone() };
        stars.record(pending);
        let mut places = vec![None; self.len()];
        members.for_each(|member| places[member.row as usize] = Some([member.position, member.velocity]));
        let mut rows = Vec::with_capacity(self.len());
        let mut particles = Particles::default();
        for (row, place) in places.into_iter().enumerate() {
            let Some([position, velocity]) = place else { continue };
            rows.push(row as u32);
            particles.push(stars.masses[row], position, velocity);
        }
        let radii = rows.iter().filter_map(|&row| stars.radii.get(row as usize).copied()).collect();
        Snapshot { rows, particles, radii, dissipated: stars.dissipated, pending: stars.events }
    }

    pub fn save(&self, sections: &mut Sections) {
        sections.put(MASSES, &self.masses);
        sections.put(RADII, &self.radii);
        sections.put(DISSIPATED, &[self.dissipated]);
    }

    pub fn load(g: f64, sections: &Sections) -> Result<Self> {
        let stars = Self::new(g, &sections.array(MASSES)?, &sections.array(RADII)?);
        require!(
            [0, stars.len()].contains(&stars.radii.len()),
            "the saved run has radii for only some stars"
        );
        Ok(Self { dissipated: sections.value(DISSIPATED)?, ..stars })
    }

    /// Whether saved members are these stars, and are linked as a tree.
    pub fn can_be(&self, members: &[Member]) -> bool {
        let is_sound = |(index, member): (usize, &Member)| {
            (member.row as usize) < self.len()
                && member.parent() < index.max(1)
                && (member.radius == 0.0 || !self.radii.is_empty())
        };
        !members.is_empty() && members.iter().enumerate().all(is_sound)
    }
}
