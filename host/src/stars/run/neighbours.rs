//! Each body's nearest massive neighbours, and the density that they give.

use kernels_gpu::vector::Vector;
use rayon::prelude::*;

use crate::Particles;
use crate::stars::nearest::NearestSources;

/// How many are kept. The last one's distance measures the density (Casertano & Hut 1985).
pub const NEIGHBOURS: usize = 6;

/// Bodies for one task. Smaller systems are not worth waking threads for.
const TASK: usize = 256;

pub struct Surroundings {
    /// The rows of the nearest other bodies with mass, in order. Only the first `count` are found.
    rows: [u32; NEIGHBOURS],
    count: usize,
    /// The mass inside the sixth neighbour over the cube of its distance. Zero for a massless body, and where
    /// there is no such neighbour or no such distance.
    pub density: f64,
}

impl Surroundings {
    pub fn neighbours(&self) -> impl Iterator<Item = usize> {
        self.rows[..self.count].iter().map(|&row| row as usize)
    }

    pub fn nearest(&self) -> Option<usize> {
        self.neighbours().next()
    }
}

pub fn surroundings(particles: &Particles) -> Vec<Surroundings> {
    let Particles { mass, position, .. } = particles;
    let sources = NearestSources::of(mass.iter().copied().zip(position.iter().copied()));
    let around = |(row, position): (usize, &Vector<f64>)| {
        let near = Vec::from_iter(sources.around(row, position, NEIGHBOURS));
        let density = near.get(NEIGHBOURS - 1).filter(|_| mass[row] > 0.0).map(|edge| {
            let inside: f64 = near[..NEIGHBOURS - 1].iter().map(|found| mass[found.body]).sum();
            inside / (edge.squared_distance * edge.squared_distance.sqrt())
        });
        Surroundings {
            rows: std::array::from_fn(|place| near.get(place).map_or(0, |found| found.body as u32)),
            count: near.len().min(NEIGHBOURS),
            density: density.filter(|density| density.is_finite()).unwrap_or(0.0),
        }
    };
    position.par_iter().enumerate().with_min_len(TASK).map(around).collect()
}
