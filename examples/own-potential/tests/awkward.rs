//! What mote's loop must get right for any potential. It runs on `MOTE_DEVICE`, or else the CPU and the emulator.

#[path = "../examples/check/plain.rs"]
mod plain;

use std::env;

use mote::nonbonded::{Configuration, PairEvaluation, PairForces};
use mote::{Device, Error, Result};
use own_potential::{MORSE, Morse};
use plain::{CUTOFF, alloy, check, parameters};

const WELL: Morse = Morse { depth: 2.0, stiffness: 3.0, distance: 1.0 };
const POISON: Morse = Morse { depth: f32::NAN, ..WELL };

fn devices() -> Vec<Device> {
    let names = env::var("MOTE_DEVICE").map_or(vec!["cpu".into(), "emulator".into()], |name| vec![name]);
    names.iter().map(|name| Device::open(name.parse().unwrap()).unwrap()).collect()
}

fn start(
    device: &Device,
    atoms: &Configuration,
    parameters: impl FnMut(usize, usize) -> Morse,
) -> Result<PairForces<Morse>> {
    let mut forces = PairForces::new(device, &MORSE, CUTOFF, atoms, parameters)?;
    forces.set_cache(None);
    Ok(forces)
}

/// Atoms of one type along x, in a cube of 16.
fn in_a_row(xs: &[f64]) -> Configuration {
    Configuration {
        cell: [[16.0, 0.0, 0.0], [0.0, 16.0, 0.0], [0.0, 0.0, 16.0]],
        positions: xs.iter().map(|&x| [x, 1.0, 1.0]).collect(),
        types: vec![0; xs.len()],
        exclusions: Vec::new(),
    }
}

fn on_every_device(atoms: &Configuration, potential: Morse) -> Vec<Result<PairEvaluation>> {
    devices().iter().map(|device| start(device, atoms, |_, _| potential)?.evaluate()).collect()
}

#[track_caller]
fn assert_refused(atoms: &Configuration, potential: Morse, words: &str) {
    for result in on_every_device(atoms, potential) {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "`{words}` is not in: {message}");
    }
}

#[test]
fn two_atoms_across_a_face_have_the_values_known_on_paper() {
    // At this distance the exponential is 2: no energy, and a repulsion of 4 times depth times stiffness.
    let r = 1.0 - 2_f64.ln() / 3.0;
    for result in on_every_device(&in_a_row(&[0.25, 16.25 - r]), WELL) {
        let PairEvaluation { forces, energy, virial, pairs, .. } = result.unwrap();
        assert!(pairs == 1 && energy.abs() < 1e-4, "{energy}");
        assert!((forces[0][0] - 24.0).abs() < 1e-3 && forces[1][0] == -forces[0][0], "{forces:?}");
        assert!((virial[0][0] + 12.0 * r).abs() < 1e-3, "{virial:?}");
    }
}

#[test]
fn the_potential_never_sees_padding_excluded_pairs_or_those_past_the_cutoff() {
    let excluded =
        Configuration { exclusions: vec![[1, 0], [2, 3], [3, 2]], ..in_a_row(&[1.0, 1.0, 8.0, 9.0]) };
    for atoms in [in_a_row(&[]), in_a_row(&[1.0]), in_a_row(&[1.0, 3.5, 6.01]), excluded] {
        for result in on_every_device(&atoms, POISON) {
            let PairEvaluation { forces, energy, virial, pairs, .. } = result.unwrap();
            assert_eq!((pairs, energy, virial), (0, 0.0, [[0.0; 3]; 3]));
            assert_eq!(forces, vec![[0.0; 3]; atoms.positions.len()]);
        }
    }
    assert_refused(&in_a_row(&[1.0, 3.4999]), POISON, "atoms 0 and 1");
}

#[test]
fn padding_has_no_effect_in_a_dense_system() {
    // Empty slots have type 0, which here no atom has.
    let mut atoms = alloy(5);
    atoms.types.iter_mut().for_each(|atom_type| *atom_type += 1);
    for device in devices() {
        let parameters = |a, b| if a == 0 { POISON } else { parameters(a, b) };
        check(&start(&device, &atoms, parameters).unwrap().evaluate().unwrap(), &atoms);
    }
}

#[test]
fn an_atom_may_be_excluded_from_all_others() {
    let mut atoms = alloy(6);
    atoms.exclusions.extend((0..216).map(|other| [100, other]));
    for device in devices() {
        let result = start(&device, &atoms, parameters).unwrap().evaluate().unwrap();
        check(&result, &atoms);
        assert_eq!(result.forces[100], [0.0; 3]);
    }
}

#[test]
fn the_lists_follow_the_atoms_whatever_the_autotuner_tries() {
    for device in devices() {
        let mut atoms = alloy(6);
        let mut forces = start(&device, &atoms, parameters).unwrap();
        for step in 0..12 {
            for (atom, position) in atoms.positions.iter_mut().enumerate() {
                position[atom % 3] += if step == 8 { 100.0 * atoms.cell[0][0] } else { 0.04 };
            }
            forces.set_positions(&atoms.positions).unwrap();
            check(&forces.evaluate().unwrap(), &atoms);
        }
    }
}

#[test]
fn atoms_overlap_only_if_they_push_each_other() {
    for gap in [0.0, 1e-4] {
        let atoms = in_a_row(&[8.0, 1.0, 1.0 + gap]);
        for result in on_every_device(&atoms, WELL) {
            assert!(matches!(result, Err(Error::Overlap { first: 1, second: 2, .. })), "{result:?}");
        }
        for result in on_every_device(&atoms, Morse { stiffness: 0.0, ..WELL }) {
            let result = result.unwrap();
            assert_eq!((result.energy, result.forces), (-2.0, vec![[0.0; 3]; 3]));
        }
    }
}

#[test]
fn a_result_that_is_not_finite_is_an_error() {
    let pair = in_a_row(&[8.0, 1.0, 1.5]);
    let steep = Morse { stiffness: 200.0, ..WELL };
    assert_refused(&pair, POISON, "atoms 1 and 2 (counted from 0) are 5.000e-1 apart");
    assert_refused(&pair, steep, "a force of inf");
    // A flat well has no force. Each energy is just finite, and the sum of three is not.
    let deep = Morse { depth: 1.6e38, stiffness: 0.0, ..WELL };
    assert_refused(&in_a_row(&[1.0, 1.25, 1.5, 1.75]), deep, "the energy or the virial overflows");
}

#[test]
fn an_error_leaves_nothing_behind() {
    for device in devices() {
        let atoms = alloy(5);
        let mut crowded = atoms.clone();
        crowded.positions[7] = crowded.positions[70];
        let mut forces = start(&device, &crowded, parameters).unwrap();
        assert!(matches!(forces.evaluate(), Err(Error::Overlap { first: 7, second: 70, .. })));
        forces.set_positions(&atoms.positions).unwrap();
        check(&forces.evaluate().unwrap(), &atoms);
    }
}

#[test]
fn bad_input_is_named() {
    let pair = || in_a_row(&[1.0, 2.0]);
    let narrow = [[4.0, 0.0, 0.0], [0.0, 16.0, 0.0], [0.0, 0.0, 16.0]];
    for (atoms, words) in [
        (in_a_row(&[1.0, f64::NAN]), "atom 1"),
        (Configuration { types: vec![0], ..pair() }, "2 positions but 1 types"),
        (Configuration { types: vec![0, u32::MAX], ..pair() }, "type 4294967295"),
        (Configuration { exclusions: vec![[0, 2]], ..pair() }, "atoms 0 and 2 are excluded"),
        (Configuration { cell: narrow, ..pair() }, "too long for the box"),
    ] {
        assert_refused(&atoms, WELL, words);
    }
}
