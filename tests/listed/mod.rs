//! Listed interactions, virtual sites, the dispersion correction and the buffers of pair lists.

mod buffers;
mod gromacs;
mod physics;
mod reference;
mod refusals;
mod rig;

use std::fs;
use std::path::PathBuf;

use mote::formats::tpr::{self, RunInput};
use mote::md::MolecularSystem;

use crate::common::in_checkout;

fn fixture_path(name: &str) -> PathBuf {
    in_checkout("tests/listed/fixtures").join(name)
}

fn fixture(name: &str) -> RunInput {
    tpr::read(fixture_path(&format!("{name}.tpr"))).unwrap()
}

/// The lines of a table, each as a name and its numbers.
fn rows(name: &str, skip: usize) -> Vec<(String, Vec<f64>)> {
    let text = fs::read_to_string(fixture_path(&format!("{name}.csv"))).unwrap();
    let row = |line: &str| {
        let (name, numbers) = line.split_once(',').unwrap();
        (name.into(), numbers.split(',').map(|number| number.parse().unwrap()).collect())
    };
    text.lines().skip(skip).map(row).collect()
}

/// Numbers from -1 to 1, always the same.
fn numbers() -> impl FnMut() -> f64 {
    let mut state = 2026_u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / 2_f64.powi(52) - 1.0
    }
}

fn system(input: &RunInput) -> MolecularSystem<'_> {
    MolecularSystem::of(input).unwrap()
}
