//! Runs that cannot be done, or cannot go on.

use std::time::Duration;

use mote::Error;
use mote::formats::tpr::{CommMode, Integrator, PressureCoupling, RunInput, TemperatureCoupling};
use mote::formats::{Frame, gro};
use mote::md::{self, Simulation};

use super::{
    EVERYTHING, awkward, couple_pressure, couple_temperature, input, observe_at, quickest_device, read,
};
use crate::common::{Scratch, assert_mentions, devices, message};
use crate::tpr::fixture;

fn failure(device: &mote::Device, input: &RunInput, steps: i64) -> Error {
    let run = || {
        let mut simulation = Simulation::new(device, input, false)?;
        simulation.advance(steps, Duration::MAX)?;
        simulation.state()
    };
    run().expect_err("a failure")
}

#[test]
fn every_unsupported_option_is_named_in_one_message() {
    let mut input = input("rods");
    couple_pressure(&mut input, PressureCoupling::Mttk, 1.0, 1e-5, 1.0);
    let parameters = &mut input.parameters;
    parameters.integrator = Integrator::MdVvAvek;
    parameters.comm_mode = CommMode::LinearAccelerationCorrection;
    parameters.thermostat.tcoupl = TemperatureCoupling::Andersen;
    parameters.barostat.compressibility[1][0] = 1e-5;
    parameters.lincs_order = 101;
    parameters.nonbonded.pme_order = 9;
    parameters.nonbonded.epsilon_surface = -2.0;
    let options = "integrator = md-vv-avek; comm-mode = Linear-acceleration-correction; tcoupl = Andersen; pcoupl = MTTK; \
                   compressibility off the diagonal; lincs-order = 101; pme-order = 9; epsilon-surface = -2";
    assert_mentions(&message(input.check_supported()), &options.split("; ").collect::<Vec<_>>());

    for (name, options) in [
        ("driven_2026", &["pull", "awh", "rotation", "swapcoords"][..]),
        ("tempered_2019", &["free-energy", "simulated-tempering"]),
        ("mts", &["mts", "deform"]),
        ("zoo_2026", &["[ bonds ] function 7", "[ orientation_restraints ]", "-tableb"]),
    ] {
        assert_mentions(&message(Simulation::new(quickest_device(), &read(fixture(name)), false)), options);
    }
    assert_mentions(
        &message(md::evaluate(quickest_device(), &read(fixture("driven_2026")), false)),
        &["pull"],
    );
}

#[test]
fn a_clash_is_named_with_its_step_and_both_atoms() {
    let mut input = input("swinging");
    input.positions[535] = input.positions[528].map(|part| part + 0.03);
    for device in devices() {
        let error = failure(device, &input, 3);
        assert!(matches!(error, Error::BlowUp { step: 0, .. }));
        assert_mentions(&error.to_string(), &["atom 536 (M of ANI ", "atom 529", "0.052 nm", "minimise"]);
    }
    input.positions[535] = input.positions[528];
    assert_mentions(
        &message(md::evaluate(quickest_device(), &input, false)),
        &["atom 529", "atom 536", "overlap"],
    );
}

#[test]
fn a_minimisation_undoes_that_clash() {
    let mut input = input("descent");
    input.positions[535] = input.positions[528].map(|part| part + 0.03);
    let mut simulation = Simulation::new(quickest_device(), &input, false).unwrap();
    assert!(simulation.minimum().unwrap().potential > 1e8);
    simulation.advance(60, Duration::MAX).unwrap();
    assert!(simulation.minimum().unwrap().potential < -5000.0);
}

#[test]
fn too_long_a_step_blows_up_and_does_not_hang() {
    for name in ["rods", "sites"] {
        let mut input = input(name);
        input.parameters.dt = 0.012;
        input.parameters.continuation = true;
        let error = failure(quickest_device(), &input, 2000);
        assert!(matches!(error, Error::BlowUp { step: 0..2000, .. }), "{error}");
        assert_mentions(&error.to_string(), &["atom "]);
    }
}

#[test]
fn a_barostat_that_runs_away_is_stopped() {
    let mut input = input("gas");
    couple_temperature(&mut input, 300.0, 0.1);
    couple_pressure(&mut input, PressureCoupling::CRescale, 1e6, 1e-2, 1.0);
    assert_mentions(&failure(quickest_device(), &input, 10).to_string(), &["step 0", "barostat", "tau-p"]);
    couple_pressure(&mut input, PressureCoupling::CRescale, 1e3, 1e-3, 1.0);
    assert_mentions(&failure(quickest_device(), &input, 5000).to_string(), &["shrunk the box", "cutoff"]);
}

#[test]
fn a_box_that_is_too_small_stops_the_run_at_that_step_and_no_sooner() {
    let input = awkward("shrinking_box");
    for device in devices() {
        for steps in [12, 19, 500] {
            assert_mentions(
                &failure(device, &input, steps).to_string(),
                &["at step 12 ", "shrunk the box", "cutoff"],
            );
        }
        let mut simulation = Simulation::new(device, &input, false).unwrap();
        assert!(observe_at(&mut simulation, 11, EVERYTHING).box_vectors[0][0] > 2.0);
        assert_mentions(&message(simulation.observe(EVERYTHING)), &["at step 12 "]);
    }
}

#[test]
fn a_box_that_outgrows_the_limit_is_not_said_to_have_shrunk() {
    let mut input = input("gas");
    couple_temperature(&mut input, 300.0, 0.1);
    couple_pressure(&mut input, PressureCoupling::CRescale, -5e4, 1e-3, 1.0);
    assert_mentions(
        &failure(quickest_device(), &input, 500).to_string(),
        &["stretched the box", "2000 times"],
    );
}

#[test]
fn a_force_past_the_fixed_point_range_stops_a_run_with_that_limit() {
    let mut input = awkward("clash");
    input.parameters.integrator = Integrator::Md;
    input.parameters.dt = 1e-12;
    for device in devices() {
        let mut simulation = Simulation::new(device, &input, true).unwrap();
        assert_mentions(
            &message(simulation.observe(EVERYTHING)),
            &["step 0", "2.7e11 kJ/mol/nm", "deterministic"],
        );
    }
}

#[test]
fn residues_have_the_numbers_of_a_gro_file() {
    let sound = input("swinging");
    let scratch = Scratch::new();
    let positions = vec![[0.0; 3]; sound.positions.len()];
    gro::write(
        &scratch.path("out.gro"),
        &sound.topology,
        &Frame { positions: &positions, ..Frame::default() },
    )
    .unwrap();
    let file = std::fs::read_to_string(scratch.path("out.gro")).unwrap();
    for atom in [3, 17, 24, 300, 524, 535] {
        let mut input = sound.clone();
        input.positions[atom] = input.positions[528];
        let line = file.lines().nth(2 + atom).unwrap();
        let [number, residue, name] = [0, 5, 10].map(|start| line[start..start + 5].trim());
        let expected = format!("atom {} ({name} of {residue} {number},", atom + 1);
        assert_mentions(&message(md::evaluate(quickest_device(), &input, false)), &[&expected]);
    }
}
