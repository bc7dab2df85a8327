//! What a system's atoms amount to for the estimate: how they move, how they couple, and how dense they are.

use std::array;
use std::collections::BTreeMap;
use std::f64::consts::FRAC_2_SQRT_PI;

use super::motion::Motion;
use crate::molecules::forces::power::Power;
use crate::molecules::system::MolecularSystem;
use crate::molecules::system::pair_settings::{Coulomb, Settings};
use crate::molecules::system::topology::{PairTable, Topology};

/// Cells of the density's grid that are this many apart share a count, which can only raise the estimate.
const GRID: usize = 128;

/// The sizes of the potentials' first three derivatives at their cutoffs, summed over some pairs of atoms.
#[derive(Clone, Copy, Default)]
pub struct Coupling {
    pub lennard_jones: [f64; 3],
    pub coulomb: [f64; 3],
}

/// The atoms that move alike.
#[derive(Default)]
struct Class {
    motion: Motion,
    /// The sum of the charges' sizes.
    charge: f64,
    /// How many there are of each type.
    types: BTreeMap<usize, f64>,
}

/// The ways in which atoms move, and for each pair of those the coupling of all its pairs of atoms.
pub fn census(system: &MolecularSystem) -> (Vec<Motion>, Vec<([usize; 2], Coupling)>) {
    let settings = &system.pairs;
    let force_field = &system.topology.force_field;
    let [sixth, twelfth] = [6, 12].map(|n| Power::new(n, settings).derivatives());
    let unit_charges = coulomb(settings);
    let classes = classes(system.topology);
    let mut couplings = Vec::new();
    for (first, a) in classes.iter().enumerate() {
        for (second, b) in classes.iter().enumerate().skip(first) {
            let once = if first == second { 0.5 } else { 1.0 };
            let coulomb = unit_charges.map(|derivative| once * a.charge * b.charge * derivative.abs());
            let mut lennard_jones = [0.0; 3];
            if let PairTable::LennardJones { c6, c12 } = &force_field.pair_table {
                for ((row, m), (column, n)) in
                    a.types.iter().flat_map(|a| b.types.iter().map(move |b| (a, b)))
                {
                    let pair = row * force_field.atom_type_count + column;
                    for order in 0..3 {
                        let derivative = c12[pair] * twelfth[order] - c6[pair] * sixth[order];
                        lennard_jones[order] += once * m * n * derivative.abs();
                    }
                }
            }
            couplings.push(([first, second], Coupling { lennard_jones, coulomb }));
        }
    }
    (classes.iter().map(|class| class.motion).collect(), couplings)
}

fn classes(topology: &Topology) -> Vec<Class> {
    let mut copies = vec![0.0; topology.molecule_types.len()];
    topology.blocks.iter().for_each(|block| copies[block.molecule_type] += block.count as f64);
    let mut classes = BTreeMap::<_, Class>::new();
    for (molecule, copies) in topology.molecule_types.iter().zip(copies).filter(|(_, copies)| *copies > 0.0) {
        for (atom, motion) in molecule.atoms.iter().zip(Motion::of_atoms(&topology.force_field, molecule)) {
            let class = classes.entry(motion.key()).or_default();
            class.motion = class.motion.covering(motion);
            class.charge += copies * atom.charge.abs();
            *class.types.entry(atom.type_index as usize).or_default() += copies;
        }
    }
    classes.into_values().collect()
}

/// The first three derivatives for two unit charges, by the distance inwards from the cutoff.
fn coulomb(settings: &Settings) -> [f64; 3] {
    let r = settings.cutoff;
    let times_powers = match settings.coulomb {
        Coulomb::None => [0.0; 3],
        Coulomb::Ewald { beta, .. } => {
            let z = beta * r;
            let gaussian = FRAC_2_SQRT_PI * z * (-z * z).exp();
            let first = libm::erfc(z) + gaussian;
            let second = 2.0 * (first + z * z * gaussian);
            [first, second, 3.0 * second + 2.0 * z * z * (2.0 * z * z - 1.0) * gaussian]
        }
        Coulomb::Cutoff { .. } => [1.0, 2.0, 6.0],
        Coulomb::ReactionField { permittivity } => {
            let field = (1.0 - permittivity.recip()) / (2.0 + permittivity.recip());
            [1.0 - 2.0 * field, 2.0 + 2.0 * field, 6.0]
        }
    };
    array::from_fn(|order| settings.coulomb_constant * times_powers[order] / r.powi(order as i32 + 2))
}

/// The number density around the average atom, in cells as wide as `cutoff`.
pub fn local_density(system: &MolecularSystem, cutoff: f64) -> f64 {
    let [a, b, c] = system.box_vectors;
    let cells = [a[0], b[1], c[2]].map(|length| (length / cutoff).round().max(1.0));
    let inverse = [a[0], b[1], c[2]].map(f64::recip);
    let mut counts = vec![0_u32; GRID.pow(3)];
    let mut squares = 0_u64;
    for &[x, y, z] in system.positions {
        let w = z * inverse[2];
        let v = (y - w * c[1]) * inverse[1];
        let u = (x - w * c[0] - v * b[0]) * inverse[0];
        let along = |fraction: f64, axis: usize| {
            // Truncation, since `floor` is a library call on a plain x86-64.
            let part = fraction - fraction as i64 as f64;
            ((if part < 0.0 { part + 1.0 } else { part }) * cells[axis]) as usize % GRID
        };
        let count = &mut counts[(along(w, 2) * GRID + along(v, 1)) * GRID + along(u, 0)];
        squares += 2 * u64::from(*count) + 1;
        *count += 1;
    }
    let cells_per_volume: f64 = cells.iter().chain(&inverse).product();
    squares as f64 / system.positions.len().max(1) as f64 * cells_per_volume
}
