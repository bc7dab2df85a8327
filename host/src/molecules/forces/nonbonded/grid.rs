//! Chooses the bins that atoms are sorted into, so that clusters come out about as wide as they are high.

use std::array;

use kernels_gpu::molecules::nonbonded::layout::{CLUSTER, CLUSTER_MULTIPLE, Point};
use rayon::prelude::*;

use super::lattice::Lattice;
use crate::Result;
use crate::error::require;

/// The most atoms in a cube of one cutoff. Lists grow with the square of that, and water has a hundred.
const MAX_CROWD: usize = 50_000;

/// Few enough that ranking them is cheap, and that a search reads little past what it needs.
const ATOMS_IN_A_BIN: f64 = 2.0;

pub struct GridShape {
    /// Bins along each axis.
    pub counts: [u32; 3],
    /// As many clusters as the atoms can need, wherever they move.
    pub clusters: u32,
    /// Atoms in a unit of volume around a typical atom.
    density: f64,
}

impl GridShape {
    pub fn new(lattice: &Lattice, cutoff: f64, points: &[Point]) -> Result<Self> {
        let lengths = lattice.lengths();
        let atoms = points.len();
        let density = local_density(lengths, cutoff, points)?;
        // A droplet in a large box would otherwise get far more columns and bins than it has atoms.
        let most_columns = (atoms / 16).max(atoms.clamp(1, 4096));
        let most_bins = (2 * atoms).max(64 * atoms.clamp(1, 4096));
        let width =
            (f64::from(CLUSTER) / density).cbrt().max((lengths[0] * lengths[1] / most_columns as f64).sqrt());
        let [x, y] = [0, 1].map(|axis| ((lengths[axis] / width).round() as usize).clamp(1, most_columns));
        let z = (density * lengths.iter().product::<f64>() / ATOMS_IN_A_BIN) as usize / (x * y);
        let counts = [x, y, z.min(most_bins / (x * y)).max(1)].map(|count| count as u32);

        let slots = atoms as u32 + (CLUSTER - 1) * (x * y).min(atoms) as u32;
        Ok(Self { counts, clusters: (slots / CLUSTER).max(1).next_multiple_of(CLUSTER_MULTIPLE), density })
    }

    /// A guess at the longest list: half of a sphere around a cluster, and some more.
    pub fn longest_list(&self, radius: f64) -> u32 {
        let reach = radius + 0.6 * (f64::from(CLUSTER) / self.density).cbrt();
        (1.25 * self.density * std::f64::consts::TAU / 3.0 * reach.powi(3)) as u32
    }
}

/// The density of other atoms in an atom's cube. That of the whole box would be too low for a slab or a droplet.
fn local_density(lengths: [f64; 3], cutoff: f64, points: &[Point]) -> Result<f64> {
    let counts = lengths.map(|length| (length / cutoff).floor().max(1.0));
    let cube_of = |point: &Point| -> [u16; 3] {
        array::from_fn(|axis| {
            (f64::from(point[axis]) / lengths[axis] * counts[axis]).min(counts[axis] - 1.0) as u16
        })
    };
    let mut cubes: Vec<[u16; 3]> = points.par_iter().map(cube_of).collect();
    cubes.par_sort_unstable();
    let mut pairs = 0.0;
    for crowd in cubes.chunk_by(|a, b| a == b) {
        require!(
            crowd.len() <= MAX_CROWD,
            "{} atoms crowd within about one cutoff of atom {} (counted from 0), and the limit is {MAX_CROWD}: do \
             they overlap, or are the units mixed?",
            crowd.len(),
            points.iter().position(|point| cube_of(point) == crowd[0]).unwrap_or(0)
        );
        pairs += (crowd.len() * (crowd.len() - 1)) as f64;
    }
    let atoms = points.len().max(1) as f64;
    let volume = lengths.iter().product::<f64>();
    Ok((pairs / atoms * counts.iter().product::<f64>()).max(atoms) / volume)
}
