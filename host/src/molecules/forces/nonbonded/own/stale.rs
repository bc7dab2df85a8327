//! Finds PTX that is older than its potential, by comparing the kernel with the host's code on lone pairs.

use kernels_gpu::pair::{Interaction, PairKernel, PairPotential};

use super::table::Table;
use super::{Configuration, PairForces};
use crate::error::require;
use crate::{Device, Error, Result};

/// The distances that are tried, evenly spaced within the cutoff.
const DISTANCES: usize = 16;

/// The most pairs of types that are tried.
const MAX_PAIRS: usize = 64;

/// The width of the cell that each pair has to itself, in cutoffs.
const SPACING: f64 = 4.0;

/// Sums of larger terms could overflow.
const LARGEST_TERM: f32 = 1e25;

/// What the host's code gives, and how far the rounding of a GPU may take the kernel from that.
#[derive(Clone, Copy, Default)]
struct Expected {
    energy: f64,
    force: f64,
    energy_tolerance: f64,
    force_tolerance: f64,
}

impl Expected {
    /// `None` where the potential is not finite, or nearly so.
    fn of(potential: impl PairPotential, r: f64) -> Option<Self> {
        let samples = [1.0, 0.999, 1.001, 0.5].map(|factor| potential.at((factor * r) as f32));
        let energies = samples.map(|Interaction { energy, .. }| energy);
        let forces = samples.map(|Interaction { force, .. }| force);
        // The slope covers zeros and steps, and the value farther in covers a tail whose terms cancel.
        let tolerance = |[here, nearer, farther, halfway]: [f32; 4]| {
            f64::from(1e-3 * here.abs() + (nearer - farther).abs() + 1e-6 * halfway.abs() + 1e-30)
        };
        energies.iter().chain(&forces).all(|term| term.abs() < LARGEST_TERM).then(|| Self {
            energy: energies[0].into(),
            force: forces[0].into(),
            energy_tolerance: tolerance(energies),
            force_tolerance: tolerance(forces),
        })
    }
}

/// Refuses a kernel that disagrees with [`PairPotential::at`] between atoms of these `types`.
pub fn check<P: PairPotential>(
    device: &Device,
    kernel: &'static PairKernel<P>,
    cutoff: f64,
    types: &[u32],
    table: &Table<P>,
) -> Result<()> {
    let potentials: Vec<P> = pairs_of(types).into_iter().map(|[a, b]| table.get(a, b)).collect();
    if potentials.is_empty() {
        return Ok(());
    }
    let side = (potentials.len() as f64).sqrt().ceil() as usize;
    let width = SPACING * cutoff;
    let pair_at = |pair: usize, r: f64| {
        [cutoff, cutoff + r].map(|x| [x, width * (pair % side) as f64, width * (pair / side) as f64])
    };
    let beyond_cutoff = 1.5 * cutoff;
    let atoms = Configuration {
        cell: [[width, 0.0, 0.0], [0.0, width * side as f64, 0.0], [0.0, 0.0, width * side as f64]],
        positions: (0..potentials.len()).flat_map(|pair| pair_at(pair, beyond_cutoff)).collect(),
        types: (0..potentials.len() as u32).flat_map(|pair| [pair; 2]).collect(),
        exclusions: Vec::new(),
    };
    let mut lone_pairs = PairForces::unchecked(device, kernel, cutoff, &atoms, |a, _| potentials[a])?;
    lone_pairs.set_cache(None);

    for step in 1..=DISTANCES {
        let r = cutoff * step as f64 / (DISTANCES + 1) as f64;
        let expected: Vec<_> = potentials.iter().map(|&potential| Expected::of(potential, r)).collect();
        let placed = |(pair, expected): (usize, &Option<Expected>)| {
            pair_at(pair, expected.map_or(beyond_cutoff, |_| r))
        };
        lone_pairs.set_positions(&expected.iter().enumerate().flat_map(placed).collect::<Vec<_>>())?;
        let expected: Vec<Expected> = expected.into_iter().map(Option::unwrap_or_default).collect();
        let agrees = match lone_pairs.evaluate() {
            Ok(found) => agree(&expected, &found.forces, found.energy),
            // The kernel's force is not finite, though the host's is.
            Err(Error::Invalid(_)) => false,
            Err(error) => return Err(error),
        };
        require!(
            agrees,
            "{}.ptx disagrees with its potential's code at a distance of {r:.3e}, so it is stale: run `cargo xtask \
             build-ptx` on its crate",
            kernel.entry().name
        );
    }
    Ok(())
}

/// Pairs of the types that atoms have: all of them, or an even selection.
fn pairs_of(types: &[u32]) -> Vec<[u32; 2]> {
    let mut present = types.to_vec();
    present.sort_unstable();
    present.dedup();
    let count = present.len() * (present.len() + 1) / 2;
    let pairs =
        present.iter().enumerate().flat_map(|(place, &a)| present[place..].iter().map(move |&b| [a, b]));
    pairs.step_by(count.div_ceil(MAX_PAIRS).max(1)).collect()
}

/// The second atom of each pair lies along x from the first, so repulsion is its force's x.
fn agree(expected: &[Expected], forces: &[[f64; 3]], energy: f64) -> bool {
    let energy_error = energy - expected.iter().map(|pair| pair.energy).sum::<f64>();
    let force_agrees =
        |(pair, atoms): (&Expected, &[[f64; 3]])| (atoms[1][0] - pair.force).abs() <= pair.force_tolerance;
    energy_error.abs() <= expected.iter().map(|pair| pair.energy_tolerance).sum()
        && expected.iter().zip(forces.chunks(2)).all(force_agrees)
}
