//! What the kernel `scan` does, on the host: compares watched bodies with all others.

use kernels_gpu::stars::gravity::Body;
use kernels_gpu::stars::hermite::encounters::Encounters;
use kernels_gpu::stars::hermite::schedule::step_of;
use kernels_gpu::stars::taylor;
use kernels_gpu::vector::{difference, squared_length};

use super::rows::Rows;
use crate::device::threads;

/// Bodies that are predicted together, and then stay in the cache for all the watched.
const BODIES_A_TASK: usize = 512;

/// With fewer pairs, other threads would cost more than they save.
const PAIRS_FOR_THREADS: usize = 1 << 15;

pub struct Found {
    /// For each watched body, the longest step that jumps over no source.
    pub longest: Vec<f64>,
    /// Watched bodies, each with a neighbour, ascending.
    pub sightings: Vec<[u32; 2]>,
}

/// A body as the search sees it at `now`.
#[inline(always)]
pub fn present(rows: &Rows, body: u32, now: f64) -> Body<f64, 2> {
    taylor::predict(rows.mass(body), &rows.motion(body), 3, (now - rows.time(body)) * rows.unit)
}

/// `watched` are bodies that have just reached `now`, each with the level of its next step.
pub fn search(rows: &Rows, encounters: &Encounters, now: f64, watched: &[[u32; 2]]) -> Found {
    let mut found = Found { longest: vec![f64::INFINITY; watched.len()], sightings: Vec::new() };
    if watched.is_empty() {
        return found;
    }
    let present = |body| present(rows, body, now);
    let in_task = |first: usize| {
        let bodies = first as u32..rows.count.min((first + BODIES_A_TASK) as u32);
        let others: Vec<_> =
            bodies.clone().map(|body| (present(body), encounters.weight(rows.mass(body)))).collect();
        let mut shortened = Vec::new();
        let mut sightings = Vec::new();
        for (place, &[body, level]) in watched.iter().enumerate() {
            let own = present(body);
            let step = step_of(level) * rows.unit;
            let [radius, radius_a_weight] = encounters.horizon(own.mass, rows.reach(body));
            for (index, (other, weight)) in bodies.clone().zip(&others) {
                let travel_squared = squared_length(difference(other.rates[0], own.rates[0])) * step * step;
                let horizon_squared = 8.1 * ((radius + radius_a_weight * weight).powi(2) + travel_squared);
                if squared_length(difference(other.position, own.position)) > horizon_squared || index == body
                {
                    continue;
                }
                let sighting = encounters.sight(&own, step, rows.reach(body), other);
                shortened.extend((sighting.longest < step).then_some((place, sighting.longest)));
                sightings.extend(sighting.is_near.then_some([body, index]));
            }
        }
        (shortened, sightings)
    };
    let tasks = (0..rows.count as usize).step_by(BODIES_A_TASK);
    // A prediction costs about as much as four pairs.
    let is_small = (watched.len() + 4) * (rows.count as usize) < PAIRS_FOR_THREADS;
    for (shortened, sightings) in
        if is_small { tasks.map(in_task).collect() } else { threads::map(tasks, in_task) }
    {
        shortened
            .into_iter()
            .for_each(|(place, longest)| found.longest[place] = found.longest[place].min(longest));
        found.sightings.extend(sightings);
    }
    found.sightings.sort_unstable();
    found
}
