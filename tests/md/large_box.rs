//! A few atoms in a box that is nearly empty.

use approx::assert_relative_eq;
use mote::formats::read_run_input;
use mote::md::Simulation;

use super::{ENERGIES, observe_at, term};
use crate::common::{Scratch, assert_mentions, fresh_devices, in_checkout, stderr_of};

/// The work of a search follows the size of its grid, and so does the memory.
#[test]
fn a_large_box_takes_no_more_memory_than_a_small_one() {
    let mut input = read_run_input(in_checkout("tests/md/fixtures/awkward/vacuum.toml")).unwrap();
    for device in fresh_devices() {
        let [small, large] = [5.0, 50.0].map(|side| {
            input.box_vectors = [[side, 0.0, 0.0], [0.0, side, 0.0], [0.0, 0.0, side]];
            let mut simulation = Simulation::new(&device, &input, true).unwrap();
            let last = observe_at(&mut simulation, 10, ENERGIES);
            (device.bytes_in_use(), term(&simulation, &last, "Potential"))
        });
        assert!(large.0 < small.0 + small.0 / 10, "{} bytes against {}", large.0, small.0);
        assert_relative_eq!(large.1, small.1, max_relative = 1e-3);
    }
}

#[test]
fn a_box_so_long_that_rounding_shows_gets_a_warning() {
    let scratch = Scratch::new();
    scratch.write("in.toml", include_str!("fixtures/awkward/vacuum.toml"));
    let atoms = include_str!("fixtures/awkward/vacuum.gro");
    scratch.write("vacuum.gro", atoms);
    assert!(!stderr_of(&mut scratch.mote("energy in.toml"), 0).contains("cutoffs long"));
    scratch.write("vacuum.gro", atoms.replace("50 50 50", "50 500 50"));
    assert_mentions(
        &stderr_of(&mut scratch.mote("energy in.toml"), 0),
        &["500 cutoffs long", "single precision"],
    );
}
