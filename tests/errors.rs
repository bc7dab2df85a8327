//! Errors that a program can tell apart.

use std::io::ErrorKind;

use mote::Error;
use mote::formats::tpr::{self, Pbc, RunInput, TemperatureCoupling};
use mote::formats::{read_particles, read_particles_with, read_run_input};
use mote::nonbonded::from_run_input;

use crate::common::{Scratch, in_checkout};

#[test]
fn a_file_that_cannot_be_read_gives_the_system_s_error_and_a_bad_one_its_fault() {
    let scratch = Scratch::new();
    let missing = scratch.path("missing");
    for (path, kind) in [(&missing, ErrorKind::NotFound), (&scratch.path(""), ErrorKind::IsADirectory)] {
        for error in [RunInput::open(path).unwrap_err(), read_particles_with(path, None).unwrap_err()] {
            assert!(
                matches!(&error, Error::Io { path: named, cause, .. } if named == path && cause.kind() == kind)
            );
        }
    }
    let bad = scratch.write("bad", "1 2 x");
    assert!(matches!(RunInput::open(&bad), Err(Error::File { .. })));
    assert!(matches!(read_particles_with(&bad, None), Err(Error::File { .. })));
}

#[test]
fn unsupported_options_are_listed() {
    let mut input = RunInput::open(in_checkout("tests/md/fixtures/rods.tpr")).unwrap();
    input.check_supported().unwrap();
    input.parameters.pbc = Pbc::Screw;
    input.parameters.thermostat.tcoupl = TemperatureCoupling::Andersen;
    let Err(Error::Unsupported { options }) = input.check_supported() else { panic!("another result") };
    assert_eq!(options, ["pbc = screw", "tcoupl = Andersen"]);
    assert!(matches!(from_run_input(&input), Err(Error::Invalid(text)) if text.ends_with("pbc = screw")));
}

#[test]
fn the_functions_that_promise_one_variant_for_any_file_give_that() {
    let missing = Scratch::new().path("missing");
    let errors = [tpr::read(&missing).err(), read_run_input(&missing).err(), read_particles(&missing).err()];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::File { .. }))));
}
