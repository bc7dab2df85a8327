//! Replaces tight pairs by their centres of mass.

use super::neighbours::surroundings;
use super::pairs::bound_pairs;
use super::stars::Stars;
use crate::Particles;

/// Merges every body that is bound to its nearest massive neighbour and closer to it than `radius`, the closest
/// first, until none is left. The merged body takes the place of its first member, and has their volume.
///
/// Returns the row that each of the given bodies has become, or has become part of.
pub fn merge_binaries(stars: &mut Stars, radius: f64, g: f64) -> Vec<usize> {
    let Stars { ids, particles, radii } = stars;
    let mut rows: Vec<usize> = (0..particles.len()).collect();
    while let Some(moved) = merge_once(particles, radius, g) {
        rows.iter_mut().for_each(|row| *row = moved[*row]);
    }
    ids.truncate(particles.len());
    if !radii.is_empty() {
        let mut merged = vec![0.0_f64; particles.len()];
        for (&row, &radius) in rows.iter().zip(radii.iter()) {
            merged[row] =
                if merged[row] > 0.0 { libm::cbrt(merged[row].powi(3) + radius.powi(3)) } else { radius };
        }
        *radii = merged;
    }
    rows
}

/// The outer body of a triple waits for the next round, in which it meets the inner pair as one body.
fn merge_once(particles: &mut Particles, radius: f64, g: f64) -> Option<Vec<usize>> {
    let mut pairs = bound_pairs(particles, &surroundings(particles), g);
    pairs.retain(|pair| pair.separation < radius);
    if pairs.is_empty() {
        return None;
    }
    pairs.sort_by(|a, b| a.separation.total_cmp(&b.separation));

    let mut hosts: Vec<usize> = (0..particles.len()).collect();
    let mut changed = vec![false; particles.len()];
    for pair in pairs.iter() {
        let [first, second] = pair.rows;
        if changed[first] || changed[second] {
            continue;
        }
        match pair.rows.map(|row| particles.mass[row] > 0.0) {
            // A massless body leaves its host as it was, so any number can join in one round.
            [false, _] => hosts[first] = second,
            [_, false] => hosts[second] = first,
            _ => {
                particles.position[first] = pair.centre(particles, &particles.position);
                particles.velocity[first] = pair.centre(particles, &particles.velocity);
                particles.mass[first] += particles.mass[second];
                hosts[second] = first;
                changed[first] = true;
                changed[second] = true;
            }
        }
    }

    let mut merged = Particles::default();
    let mut places = vec![None; hosts.len()];
    let place_of = |row: usize| {
        // A massless body's host may itself have joined another.
        let host = hosts[hosts[row]];
        *places[host].get_or_insert_with(|| {
            merged.push(particles.mass[host], particles.position[host], particles.velocity[host]);
            merged.len() - 1
        })
    };
    let moved = (0..hosts.len()).map(place_of).collect();
    *particles = merged;
    Some(moved)
}
