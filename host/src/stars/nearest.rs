//! The nearest bodies with mass, from a k-d tree.

use std::num::NonZero;

use kernels_gpu::vector::Vector;
use kiddo::{ImmutableKdTree, SquaredEuclidean};

pub struct Neighbour {
    pub body: usize,
    pub squared_distance: f64,
}

pub struct NearestSources(ImmutableKdTree<f64, 3>);

impl NearestSources {
    /// From each body's mass and position.
    pub fn of(bodies: impl Iterator<Item = (f64, Vector<f64>)>) -> Self {
        let source = |(body, (mass, position))| (mass > 0.0).then_some((body, position));
        let sources: Vec<(u32, Vector<f64>)> = (0..).zip(bodies).filter_map(source).collect();
        Self(ImmutableKdTree::new_from_entries_parallel(&sources).expect("its buckets can grow"))
    }

    /// At least so many `others` around a `body` at its `position`, the nearest first, if there are as many.
    pub fn around(
        &self,
        body: usize,
        position: &Vector<f64>,
        others: usize,
    ) -> impl Iterator<Item = Neighbour> + use<> {
        // A search finds the body itself too.
        let sought = NonZero::<usize>::MIN.saturating_add(others);
        let near = self.0.query(position).nearest_n::<SquaredEuclidean<f64>>(sought).execute();
        let near = near
            .into_iter()
            .map(|found| Neighbour { body: found.item as usize, squared_distance: found.distance });
        near.filter(move |other| other.body != body)
    }

    /// All within a `distance` of a `position`, the nearest first.
    pub fn within(&self, position: &Vector<f64>, distance: f64) -> impl Iterator<Item = usize> + use<> {
        let near = self.0.query(position).within::<SquaredEuclidean<f64>>(distance * distance).execute();
        near.into_iter().map(|found| found.item as usize)
    }
}
