//! Short-range forces by brute force in `f64`, from the formulae and nothing else in this crate. It is there to
//! check the kernels, and is no part of the lasting interface.

use std::array;
use std::collections::HashSet;
use std::f64::consts::PI;

use rayon::prelude::*;

use super::{Coulomb, Evaluation, Modifier, Settings, System};

/// Everything, over all pairs.
pub fn evaluate(settings: &Settings, system: &System) -> Evaluation {
    let (mut all, _) = shares(settings, system, &(0..system.positions.len()).collect::<Vec<_>>());
    all.pairs /= 2;
    all.lennard_jones_pairs /= 2;
    all.excluded_pairs /= 2;
    all
}

/// The forces on some of the atoms, and the sum of the squares of their pairs' forces.
pub fn forces(settings: &Settings, system: &System, atoms: &[usize]) -> (Vec<[f64; 3]>, f64) {
    let (sum, squares) = shares(settings, system, atoms);
    (sum.forces, squares)
}

/// The root of the mean square of the error, over that of the truth.
pub fn relative_error(found: &[[f64; 3]], truth: &[[f64; 3]]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let pairs = found.as_flattened().iter().zip(truth.as_flattened());
    let (error, size) =
        pairs.fold((0.0, 0.0), |(error, size), (a, b)| (error + (a - b) * (a - b), size + b * b));
    if error == 0.0 { 0.0 } else { (error / size).sqrt() }
}

/// The sum of some atoms' halves of their pairs. Counts are whole for each end.
fn shares(settings: &Settings, system: &System, atoms: &[usize]) -> (Evaluation, f64) {
    let wanted: HashSet<usize> = atoms.iter().copied().collect();
    let both_ways =
        system.exclusions.iter().flat_map(|&[a, b]| [(a as usize, b as usize), (b as usize, a as usize)]);
    let excluded: HashSet<(usize, usize)> = both_ways.filter(|(atom, _)| wanted.contains(atom)).collect();
    let (shares, squares): (Vec<Evaluation>, Vec<f64>) =
        atoms.par_iter().map(|&atom| share(settings, system, atom, &excluded)).unzip();
    let sum = shares.into_iter().fold(Evaluation::default(), |mut sum, share| {
        sum.forces.extend(share.forces);
        sum.lennard_jones += share.lennard_jones;
        sum.coulomb += share.coulomb;
        sum.virial = array::from_fn(|row| {
            array::from_fn(|column| sum.virial[row][column] + share.virial[row][column])
        });
        sum.pairs += share.pairs;
        sum.lennard_jones_pairs += share.lennard_jones_pairs;
        sum.excluded_pairs += share.excluded_pairs;
        sum
    });
    (sum, squares.iter().sum())
}

fn share(
    settings: &Settings,
    system: &System,
    atom: usize,
    excluded: &HashSet<(usize, usize)>,
) -> (Evaluation, f64) {
    let charges = |other: usize| settings.coulomb_constant * system.charges[atom] * system.charges[other];
    let mut share =
        Evaluation { coulomb: 0.5 * charges(atom) * coulomb(settings, 0.0, false).0, ..Default::default() };
    let mut total = [0.0; 3];
    let mut squares = 0.0;
    for other in (0..system.positions.len()).filter(|&other| other != atom) {
        let direct = array::from_fn(|axis| system.positions[atom][axis] - system.positions[other][axis]);
        let Some(separation) = image_within(&system.cell, direct, 3, settings.cutoff) else { continue };
        let r = length(separation);
        let included = !excluded.contains(&(atom, other));
        let mut force = 0.0;
        if charges(other) != 0.0 {
            let (energy, push) = coulomb(settings, r, included);
            share.coulomb += 0.5 * charges(other) * energy;
            force += charges(other) * push;
        }
        let in_range = included && r < settings.short_cutoff();
        let [c6, c12] = system.table.get(system.types[atom] as usize, system.types[other] as usize);
        if in_range && [c6, c12] != [0.0; 2] {
            let sixth = inverse_power(settings, 6.0, r);
            let twelfth = inverse_power(settings, 12.0, r);
            share.lennard_jones += 0.5 * (c12 * twelfth.0 - c6 * sixth.0);
            force += c12 * twelfth.1 - c6 * sixth.1;
        }
        squares += force * force;
        share.pairs += u64::from(included);
        share.lennard_jones_pairs += u64::from(in_range);
        share.excluded_pairs += u64::from(!included);
        for row in (0..3).filter(|_| r > 0.0) {
            total[row] += force * separation[row] / r;
            (0..3).for_each(|column| {
                share.virial[row][column] -= 0.25 * force * separation[row] * separation[column] / r
            });
        }
    }
    share.forces.push(total);
    (share, squares)
}

fn length(vector: [f64; 3]) -> f64 {
    (vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]).sqrt()
}

/// Tries every image along the first `axes` vectors that could be inside the cutoff.
fn image_within(cell: &[[f64; 3]; 3], separation: [f64; 3], axes: usize, cutoff: f64) -> Option<[f64; 3]> {
    let Some(axis) = axes.checked_sub(1) else { return (length(separation) < cutoff).then_some(separation) };
    let [low, high] = [-cutoff, cutoff].map(|end| (end - separation[axis]) / cell[axis][axis]);
    (low.ceil() as i64..=high.floor() as i64).find_map(|turns| {
        image_within(
            cell,
            array::from_fn(|part| separation[part] + turns as f64 * cell[axis][part]),
            axis,
            cutoff,
        )
    })
}

/// The energy and the repulsion of two unit charges.
fn coulomb(settings: &Settings, r: f64, included: bool) -> (f64, f64) {
    let cutoff = settings.cutoff;
    let bare = if included { (1.0 / r, 1.0 / (r * r)) } else { (0.0, 0.0) };
    match settings.coulomb {
        Coulomb::None => (0.0, 0.0),
        Coulomb::Cutoff { shifted } => (bare.0 - if shifted { 1.0 / cutoff } else { 0.0 }, bare.1),
        Coulomb::ReactionField { permittivity } => {
            let ratio = if permittivity.is_finite() {
                (permittivity - 1.0) / (2.0 * permittivity + 1.0)
            } else {
                0.5
            };
            let k = ratio / cutoff.powi(3);
            (bare.0 + k * (r * r - cutoff * cutoff) - 1.0 / cutoff, bare.1 - 2.0 * k * r)
        }
        Coulomb::Ewald { beta, .. } if beta * r < 1e-5 && !included => (-2.0 * beta / PI.sqrt(), 0.0),
        Coulomb::Ewald { beta, shifted } => {
            let screened = if included { libm::erfc(beta * r) } else { -libm::erf(beta * r) } / r;
            let shift = if shifted && included { libm::erfc(beta * cutoff) / cutoff } else { 0.0 };
            (screened - shift, (screened + 2.0 * beta / PI.sqrt() * (-beta * beta * r * r).exp()) / r)
        }
    }
}

/// The energy and the repulsion of `1/r^a` under the modifier.
fn inverse_power(settings: &Settings, a: f64, r: f64) -> (f64, f64) {
    let rc = settings.short_cutoff();
    let energy = r.powf(-a);
    let force = a * r.powf(-a - 1.0);
    match settings.modifier {
        Modifier::None => (energy, force),
        Modifier::PotentialShift => (energy - rc.powf(-a), force),
        Modifier::ForceSwitch { from } => {
            let s = (r - from).max(0.0);
            let d = rc - from;
            let second = -a * ((a + 4.0) * rc - (a + 1.0) * from) / (rc.powf(a + 2.0) * d.powi(2));
            let third = a * ((a + 3.0) * rc - (a + 1.0) * from) / (rc.powf(a + 2.0) * d.powi(3));
            let integral = |s: f64| second * s.powi(3) / 3.0 + third * s.powi(4) / 4.0;
            (energy - integral(s) - rc.powf(-a) + integral(d), force + second * s.powi(2) + third * s.powi(3))
        }
        Modifier::PotentialSwitch { from } => {
            let t = (r - from).max(0.0) / (rc - from);
            let switch = 1.0 - 10.0 * t.powi(3) + 15.0 * t.powi(4) - 6.0 * t.powi(5);
            let slope = (-30.0 * t.powi(2) + 60.0 * t.powi(3) - 30.0 * t.powi(4)) / (rc - from);
            (energy * switch, force * switch - energy * slope)
        }
    }
}
