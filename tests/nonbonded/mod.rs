//! Molecular forces against the oracle, closed forms and GROMACS.

mod awkward;
mod cli;
mod moving;
mod own;
pub mod reference;
mod refusals;
mod tail;
mod two_atoms;

use std::array;

use mote::Device;
use mote::nonbonded::{
    CombinationRule, Coulomb, Evaluation, Modifier, Nonbonded, PairTable, Settings, System, ewald_beta,
    oracle,
};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use crate::common::devices;

type Cell = [[f64; 3]; 3];

const TOLERANCE: f64 = 1e-5;

/// Without the user's tuning cache, so that repeated calls go through every candidate.
fn load(device: &Device, settings: Settings, system: &System) -> Nonbonded {
    let mut nonbonded = Nonbonded::new(device, settings, system).unwrap();
    nonbonded.set_cache(None);
    nonbonded
}

fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// With few enough bits that an `f32` holds it, and its sums with other such lengths.
fn coarse(length: f64) -> f64 {
    (length * 4096.0).round() / 4096.0
}

fn brick([x, y, z]: [f64; 3]) -> Cell {
    [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]]
}

fn moved(position: [f64; 3], cell: &Cell, turns: [f64; 3]) -> [f64; 3] {
    array::from_fn(|axis| position[axis] + (0..3).map(|row| turns[row] * cell[row][axis]).sum::<f64>())
}

/// Three types with Lennard-Jones terms, and one without.
fn table(rule: CombinationRule) -> PairTable {
    PairTable::combined(rule, &[[0.2, 0.6], [0.17, 1.0], [0.0, 0.0], [0.22, 0.2]]).unwrap()
}

/// Atoms of random charges and types at these positions, in chains of four.
fn system_at(cell: Cell, positions: Vec<[f64; 3]>, random: &mut Random) -> System {
    let count = positions.len() as u32;
    let neighbours = (0..count).flat_map(|atom| [[atom, atom + 1], [atom, atom + 2]]);
    System {
        cell,
        positions,
        charges: (0..count).map(|_| random.random_range(-1.0..1.0)).collect(),
        types: (0..count).map(|_| random.random_range(0..4)).collect(),
        table: table(CombinationRule::LorentzBerthelot),
        exclusions: neighbours.filter(|[a, b]| a / 4 == b / 4 && *b < count).collect(),
    }
}

/// `count` atoms on random sites of a shaken lattice that fills `part` of each side, no two nearer than 0.18.
/// Atoms that follow each other are mostly close.
fn fluid(cell: Cell, part: [f64; 3], count: usize, random: &mut Random) -> System {
    let sides: [usize; 3] = array::from_fn(|axis| (cell[axis][axis] * part[axis] / 0.28) as usize);
    let sites = sides.iter().product::<usize>();
    let mut chosen: Vec<usize> = (0..count).map(|_| random.random_range(0..sites)).collect();
    chosen.sort();
    chosen.dedup();
    let positions = chosen.into_iter().map(|site| {
        let index = [site / (sides[1] * sides[2]), site / sides[2] % sides[1], site % sides[2]];
        index.map(|index| coarse(0.28 * index as f64 + random.random_range(0.0..0.1)))
    });
    let positions = positions.collect();
    system_at(cell, positions, random)
}

fn ewald(cutoff: f64, tolerance: f64) -> Coulomb {
    Coulomb::Ewald { beta: ewald_beta(cutoff, tolerance), shifted: true }
}

/// A reaction field whose force is far from zero at the cutoff, so that any lost pair shows.
fn weak_field(cutoff: f64) -> Settings {
    Settings::new(cutoff, Coulomb::ReactionField { permittivity: 2.0 }, Modifier::PotentialShift)
}

/// Every electrostatics with every end of the Lennard-Jones terms.
fn all_forms(cutoff: f64) -> Vec<Settings> {
    let coulombs = [
        Coulomb::None,
        Coulomb::Cutoff { shifted: false },
        Coulomb::Cutoff { shifted: true },
        Coulomb::ReactionField { permittivity: 5.0 },
        Coulomb::ReactionField { permittivity: f64::INFINITY },
        Coulomb::Ewald { beta: ewald_beta(cutoff, 1e-3), shifted: false },
        ewald(cutoff, 1e-5),
        ewald(cutoff, 1e-6),
        ewald(cutoff, 1e-12),
    ];
    let short = Some(0.85 * cutoff);
    let from = 0.45 * cutoff;
    let ends = [
        (Modifier::None, None),
        (Modifier::PotentialShift, None),
        (Modifier::PotentialShift, short),
        (Modifier::ForceSwitch { from }, None),
        (Modifier::ForceSwitch { from: 0.0 }, short),
        (Modifier::PotentialSwitch { from }, None),
        (Modifier::PotentialSwitch { from }, short),
    ];
    let form = |coulomb, (modifier, short)| {
        let mut settings = Settings::new(cutoff, coulomb, modifier);
        settings.lennard_jones_cutoff = short;
        settings
    };
    coulombs.into_iter().flat_map(|coulomb| ends.map(|end| form(coulomb, end))).collect()
}

/// The oracle's answer, after shortening the cutoffs until no pair is so near them that rounding could decide.
fn clear_truth(settings: &mut Settings, system: &System) -> Evaluation {
    let scaled = |settings: &Settings, factor: f64| {
        let mut scaled = *settings;
        scaled.cutoff *= factor;
        scaled.lennard_jones_cutoff = settings.lennard_jones_cutoff.map(|short| short * factor);
        scaled
    };
    let counts = |truth: Evaluation| (truth.pairs, truth.lennard_jones_pairs, truth.excluded_pairs);
    loop {
        let [inside, outside] = [1.0 - 1e-6, 1.0 + 1e-6]
            .map(|factor| counts(oracle::evaluate(&scaled(settings, factor), system)));
        if inside == outside {
            return oracle::evaluate(settings, system);
        }
        *settings = scaled(settings, 1.0 - 3e-6);
    }
}

#[track_caller]
fn assert_forces(found: &[[f64; 3]], truth: &Evaluation) {
    let error = oracle::relative_error(found, &truth.forces);
    assert!(error <= TOLERANCE, "the forces are off by {error:e}");
}

#[track_caller]
fn assert_same(found: &Evaluation, truth: &Evaluation) {
    assert_eq!(
        (found.pairs, found.lennard_jones_pairs, found.excluded_pairs),
        (truth.pairs, truth.lennard_jones_pairs, truth.excluded_pairs)
    );
    assert_forces(&found.forces, truth);
    let sums = |all: &Evaluation| [&[all.lennard_jones, all.coulomb], all.virial.as_flattened()].concat();
    // Any one of these may cancel by chance, but not all.
    let scale = sums(truth).iter().fold(0.0, |most, sum| sum.abs().max(most));
    for (which, (found, truth)) in sums(found).into_iter().zip(sums(truth)).enumerate() {
        assert!((found - truth).abs() <= TOLERANCE * scale, "sum {which} is {found}, not {truth}");
    }
}

/// Both ways of evaluating, on every device.
#[track_caller]
fn assert_matches_oracle(mut settings: Settings, system: &System) -> Evaluation {
    let truth = clear_truth(&mut settings, system);
    for device in devices() {
        let mut nonbonded = load(device, settings, system);
        assert_same(&nonbonded.evaluate().unwrap(), &truth);
        assert_forces(&nonbonded.forces().unwrap(), &truth);
    }
    truth
}
