//! Each body's nearest massive neighbours, from a k-d tree.

use std::num::NonZero;

use kernels_gpu::vector::Vector;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;

use crate::Particles;

/// How many are kept. The last one's distance measures the density (Casertano & Hut 1985).
pub const NEIGHBOURS: usize = 6;

/// A search finds the body itself too.
const SOUGHT: NonZero<usize> = NonZero::new(NEIGHBOURS + 1).unwrap();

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
    let sources: Vec<(u32, Vector<f64>)> =
        (0..).zip(position.iter().copied()).filter(|&(row, _)| mass[row as usize] > 0.0).collect();
    let tree = ImmutableKdTree::<f64, 3>::new_from_entries_parallel(&sources).expect("its buckets can grow");
    let around = |(row, position): (usize, &Vector<f64>)| {
        let mut near = tree.query(position).nearest_n::<SquaredEuclidean<f64>>(SOUGHT).execute();
        near.retain(|found| found.item as usize != row);
        let density = near.get(NEIGHBOURS - 1).filter(|_| mass[row] > 0.0).map(|edge| {
            let inside: f64 = near[..NEIGHBOURS - 1].iter().map(|found| mass[found.item as usize]).sum();
            inside / (edge.distance * edge.distance.sqrt())
        });
        Surroundings {
            rows: std::array::from_fn(|place| near.get(place).map_or(0, |found| found.item)),
            count: near.len().min(NEIGHBOURS),
            density: density.filter(|density| density.is_finite()).unwrap_or(0.0),
        }
    };
    position.par_iter().enumerate().with_min_len(TASK).map(around).collect()
}
