//! The list of a cluster's binaries and multiples.

use std::fmt::Write;

use super::hierarchy::{Hierarchy, Orbit};
use super::stars::Stars;

pub(super) const HEADER: &str =
    "time,id_1,id_2,stars_1,stars_2,mass_1,mass_2,semi_major_axis,eccentricity,binding_energy,hierarchy\n";

/// The orbit of two parts, each of which is a star or a binary further in.
pub struct Binary {
    /// The lowest id in each part.
    pub ids: [u64; 2],
    /// How many stars each part has.
    pub stars: [usize; 2],
    /// Each part's mass.
    pub masses: [f64; 2],
    /// Of the osculating orbit, without softening.
    pub semi_major_axis: f64,
    /// Of the osculating orbit, without softening.
    pub eccentricity: f64,
    /// With the run's softening.
    pub binding_energy: f64,
    /// All its ids, as in `((0 1) 5)`.
    pub hierarchy: String,
}

/// Binaries of two stars come first, and every orbit after those inside it.
pub(super) fn binaries(stars: &Stars, hierarchy: &Hierarchy) -> Vec<Binary> {
    let binary = |orbit: &Orbit| {
        let rows = orbit.parts.each_ref().map(|part| hierarchy.rows(part));
        Binary {
            ids: rows.map(|rows| stars.ids[rows[0]]),
            stars: rows.map(<[usize]>::len),
            masses: orbit.parts.map(|part| hierarchy.point(&stars.particles, part).mass),
            semi_major_axis: orbit.semi_major_axis,
            eccentricity: orbit.eccentricity,
            binding_energy: orbit.binding_energy,
            hierarchy: brackets(orbit, hierarchy, &stars.ids),
        }
    };
    hierarchy.orbits.iter().map(binary).collect()
}

fn brackets(orbit: &Orbit, hierarchy: &Hierarchy, ids: &[u64]) -> String {
    let [first, second] = orbit.parts.map(|part| match hierarchy.orbit(part) {
        Some(inner) => brackets(inner, hierarchy, ids),
        None => ids[part].to_string(),
    });
    format!("({first} {second})")
}

pub(super) fn lines(time: f64, binaries: &[Binary]) -> String {
    let mut text = String::new();
    for Binary { ids, stars, masses, semi_major_axis, eccentricity, binding_energy, hierarchy } in binaries {
        let parts =
            format!("{},{},{},{},{:?},{:?}", ids[0], ids[1], stars[0], stars[1], masses[0], masses[1]);
        writeln!(
            text,
            "{time:?},{parts},{semi_major_axis:?},{eccentricity:?},{binding_energy:?},{hierarchy}"
        )
        .expect("a string can grow");
    }
    text
}
