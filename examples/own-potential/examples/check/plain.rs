//! A system, and what a plain `f64` loop over all its pairs makes of it.

use std::array;
use std::collections::HashSet;

use mote::nonbonded::{Configuration, PairEvaluation};
use own_potential::Morse;

pub const CUTOFF: f64 = 2.5;

/// Different for each pair of types.
pub fn parameters(a: usize, b: usize) -> Morse {
    let sum = (a + b) as f32;
    let product = (a * b) as f32;
    Morse { depth: 1.0 + 0.25 * sum, stiffness: 2.0 + 0.5 * product, distance: 1.0 + 0.0625 * sum }
}

/// A shaken lattice of `side^3` atoms of three types, in a tilted box. Some neighbours are excluded.
pub fn alloy(side: u32) -> Configuration {
    let count = side.pow(3);
    let length = 1.1 * f64::from(side);
    let position = |atom: u32| {
        let site = [atom % side, atom / side % side, atom / side / side];
        array::from_fn(|axis| {
            1.1 * f64::from(site[axis]) + 0.2 * f64::from(3 * atom + axis as u32).powi(2).sin()
        })
    };
    Configuration {
        cell: [[length, 0.0, 0.0], [1.1, length, 0.0], [-2.2, 1.1, length]],
        positions: (0..count).map(position).collect(),
        types: (0..count).map(|atom| atom % 7 % 3).collect(),
        exclusions: (1..count).step_by(2).map(|atom| [atom, atom - 1]).collect(),
    }
}

/// From `a` to the nearest image of `b`, if that is nearer than half of the box.
fn separation(cell: &[[f64; 3]; 3], a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    (0..3).rev().fold(array::from_fn(|axis| b[axis] - a[axis]), |between: [f64; 3], row| {
        let turns = (between[row] / cell[row][row]).round();
        array::from_fn(|axis| between[axis] - turns * cell[row][axis])
    })
}

fn evaluate(Configuration { cell, positions, types, exclusions }: &Configuration) -> PairEvaluation {
    let excluded: HashSet<_> =
        exclusions.iter().map(|&[a, b]| [a.min(b) as usize, a.max(b) as usize]).collect();
    let mut sums = PairEvaluation::default();
    sums.forces = vec![[0.0; 3]; positions.len()];
    for [a, b] in (0..positions.len()).flat_map(|b| (0..b).map(move |a| [a, b])) {
        let between = separation(cell, positions[a], positions[b]);
        let r = between.iter().map(|part| part * part).sum::<f64>().sqrt();
        assert!((r - CUTOFF).abs() > 2e-6, "`f32` cannot tell if atoms {a} and {b} are inside the cutoff");
        if r >= CUTOFF || excluded.contains(&[a, b]) {
            continue;
        }
        let Morse { depth, stiffness, distance } = parameters(types[a] as usize, types[b] as usize);
        let [depth, stiffness, distance] = [depth, stiffness, distance].map(f64::from);
        let decay = (-stiffness * (r - distance)).exp();
        sums.energy += depth * ((1.0 - decay).powi(2) - 1.0);
        sums.pairs += 1;
        let on_b = between.map(|part| -2.0 * depth * stiffness * (1.0 - decay) * decay * part / r);
        for (axis, force) in on_b.into_iter().enumerate() {
            sums.forces[a][axis] -= force;
            sums.forces[b][axis] += force;
            sums.virial[axis] =
                array::from_fn(|other| sums.virial[axis][other] - 0.5 * force * between[other]);
        }
    }
    sums
}

/// Panics unless `found` is right. Returns the relative errors of its forces, energy and virial.
#[track_caller]
pub fn check(found: &PairEvaluation, atoms: &Configuration) -> [f64; 3] {
    let error = |found: &[f64], exact: &[f64]| {
        assert_eq!(found.len(), exact.len());
        let misses: f64 = found.iter().zip(exact).map(|(a, b)| (a - b).powi(2)).sum();
        (misses / exact.iter().map(|value| value * value).sum::<f64>()).sqrt()
    };
    let exact = evaluate(atoms);
    let errors = [
        error(found.forces.as_flattened(), exact.forces.as_flattened()),
        error(&[found.energy], &[exact.energy]),
        error(found.virial.as_flattened(), exact.virial.as_flattened()),
    ];
    assert_eq!(found.pairs, exact.pairs);
    assert!(errors.iter().all(|&error| error < 1e-5), "forces, energy and virial are off by {errors:?}");
    errors
}
