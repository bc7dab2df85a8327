//! GROMACS's run input files. `fixtures/make.sh` says how each was made.

mod damaged;
mod parameters;
mod reference;
mod topology;

use mote::formats::tpr::{self, PairTable, RunInput};

use crate::common::Scratch;

macro_rules! fixtures {
    ($($name:ident)+) => {
        &[$((stringify!($name), include_bytes!(concat!("fixtures/", stringify!($name), ".tpr")))),+]
    };
}

const FIXTURES: &[(&str, &[u8])] = fixtures! {
    solution cutoff_plain cutoff_shifted reaction_field
    free_energy decoupled lj_pme walls minimisation mts modules multipole group_scheme buckingham subset
    zoo_2019 zoo_2022_double zoo_2024 zoo_2025 zoo_2026
    driven_2019 driven_2022_double driven_2024 driven_2025 driven_2026
    tempered_2019 tempered_2022_double tempered_2024 tempered_2025 tempered_2026
};

/// The builds that wrote `zoo`, `driven` and `tempered`, with their tpx versions.
const RELEASES: [(&str, u32); 5] =
    [("2019", 116), ("2022_double", 127), ("2024", 134), ("2025", 137), ("2026", 138)];

/// The bytes of `fixtures/{name}.tpr`.
pub fn fixture(name: &str) -> &'static [u8] {
    FIXTURES.iter().find(|(known, _)| *known == name).expect("a fixture's name").1
}

/// GROMACS's `LJ (SR)` and `Coulomb (SR)` for a fixture, in double precision.
pub fn gromacs_energies(name: &str) -> [f64; 2] {
    let prefix = format!("{name}.tpr,");
    let row = include_str!("fixtures/energies.csv").lines().find_map(|row| row.strip_prefix(&prefix));
    let energies = row.and_then(|row| row.split_once(',')).expect("a fixture with energies");
    <[&str; 2]>::from(energies).map(|energy| energy.parse().unwrap())
}

fn read(contents: impl AsRef<[u8]>) -> mote::Result<RunInput> {
    tpr::read(Scratch::new().write("topol.tpr", contents))
}

fn load(name: &str) -> RunInput {
    read(fixture(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The c6 and c12 tables.
fn lennard_jones(input: &RunInput) -> [&[f64]; 2] {
    match &input.topology.force_field.pair_table {
        PairTable::LennardJones { c6, c12 } => [c6, c12],
        other => panic!("not Lennard-Jones: {other:?}"),
    }
}
