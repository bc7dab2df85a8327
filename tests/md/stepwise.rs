//! Berendsen's thermostat and electric fields, against each of forty steps of GROMACS in double precision.

use std::fs;
use std::time::Duration;

use approx::assert_abs_diff_eq;
use kernels_gpu::molecules::electric_field::Wave;
use mote::md::{self, Observation, Simulation};
use proptest::prelude::*;

use super::{EVERYTHING, distance, input, observe_at, quickest_device, term};
use crate::common::{Scratch, assert_mentions, devices, in_checkout, kernel_device, seeded, stderr_of};

const CASES: [&str; 3] = ["berendsen", "quench", "field"];
const STEPS: i64 = 40;

/// The rows of a fixture: a name, and its numbers.
fn answers(case: &str) -> Vec<(String, Vec<f64>)> {
    let text = fs::read_to_string(in_checkout(&format!("tests/md/fixtures/{case}.csv"))).unwrap();
    let rows = text.lines().map(|row| row.split_once(',').unwrap());
    rows.map(|(name, numbers)| {
        (name.into(), numbers.split(',').map(|number| number.parse().unwrap()).collect())
    })
    .collect()
}

#[track_caller]
fn assert_ends_as_gromacs(case: &str, end: &Observation) {
    let truths = Vec::from_iter(answers(case).into_iter().filter(|(name, _)| name == "position"));
    assert_eq!(truths.len(), end.positions.len().div_ceil(8));
    for (&found, (_, truth)) in end.positions.iter().step_by(8).zip(truths) {
        let miss = distance(&end.box_vectors, found, [0, 1, 2].map(|axis| truth[axis] as f32));
        assert!(miss < 5e-5, "{case} misses by {miss} nm");
    }
}

#[test]
fn every_step_has_gromacs_s_energies() {
    for case in CASES {
        let mut energies = answers(case);
        energies.retain(|(name, _)| name != "position");
        assert!(energies.len() >= 4 && energies.iter().all(|(_, values)| values.len() == STEPS as usize + 1));
        let mut simulation = Simulation::new(quickest_device(), &input(case), false).unwrap();
        let steps = Vec::from_iter((0..=STEPS).map(|_| simulation.observe(EVERYTHING).unwrap()));
        for (name, truths) in &energies {
            // After a step that removes drift, GROMACS still counts the drift's energy once. Six atoms show that.
            let follows_removal = |step: &Observation| case == "berendsen" && step.step % 10 == 1;
            let compared =
                steps.iter().zip(truths).filter(|(step, _)| name != "T-First" || !follows_removal(step));
            let miss = compared
                .map(|(step, truth)| (term(&simulation, step, name) - truth).abs())
                .fold(0.0, f64::max);
            println!("{case}: {name} within {miss:.1e}");
            let bound = if name == "Pressure" { 1.0 } else { 0.03 };
            assert!(miss < bound, "{case}: {name} misses by {miss}");
        }
        assert_ends_as_gromacs(case, &steps[STEPS as usize]);
    }
}

#[test]
fn steps_that_are_replayed_end_where_gromacs_does() {
    let device = &kernel_device();
    for case in ["berendsen", "field"] {
        let mut input = input(case);
        input.parameters.output.nstenergy = 0;
        let mut simulation = Simulation::new(device, &input, true).unwrap();
        assert_ends_as_gromacs(
            case,
            &observe_at(&mut simulation, input.parameters.init_step + STEPS, EVERYTHING),
        );
    }
}

/// A card records only from step 200 on. The pieces are too short to be recorded.
#[test]
fn a_run_in_pieces_has_the_bits_of_one_that_is_replayed() {
    let device = quickest_device();
    let mut input = input("berendsen");
    let with_field = super::input("field").parameters;
    input.parameters.module_options = with_field.module_options;
    input.parameters.features = with_field.features;
    input.parameters.output.nstenergy = 0;
    input.parameters.nonbonded.verlet_buffer_tolerance = -1.0;
    let truth = observe_at(&mut Simulation::new(device, &input, true).unwrap(), 250, EVERYTHING);
    let mut simulation = Simulation::new(device, &input, true).unwrap();
    // Steps 201 and 231 begin with a factor that is yet to be applied.
    for stop in [195, 201, 213, 225, 231, 245] {
        simulation.advance(stop, Duration::MAX).unwrap();
        simulation = Simulation::resume(device, &input, true, &simulation.state().unwrap()).unwrap();
    }
    assert!(observe_at(&mut simulation, 250, EVERYTHING) == truth);
}

#[test]
fn a_factor_that_is_yet_to_be_applied_is_saved() {
    let input = input("berendsen");
    let mut simulation = Simulation::new(quickest_device(), &input, false).unwrap();
    simulation.advance(6, Duration::MAX).unwrap();
    let mut resumed =
        Simulation::resume(quickest_device(), &input, false, &simulation.state().unwrap()).unwrap();
    assert_ends_as_gromacs("berendsen", &observe_at(&mut resumed, STEPS, EVERYTHING));
}

#[test]
fn a_field_pushes_each_charge_even_without_electrostatics() {
    let mut input = input("berendsen");
    input.parameters.nonbonded.coulombtype = mote::formats::tpr::CoulombType::CutOff;
    input.parameters.nonbonded.epsilon_r = 0.0;
    for device in devices() {
        input.parameters.module_options.clear();
        let (potentials, plain) = md::evaluate(device, &input, true).unwrap();
        input.parameters.module_options.insert("electric-field-y-E0".into(), 2.0);
        let (with_field, pushed) = md::evaluate(device, &input, true).unwrap();
        assert_eq!(with_field, potentials);
        for ((pushed, plain), atom) in pushed.iter().zip(plain).zip(input.topology.atoms()) {
            assert_abs_diff_eq!(
                pushed[..],
                [plain[0], plain[1] + 192.970_66 * atom.charge, plain[2]],
                epsilon = 2e-3
            );
        }
    }
}

#[test]
fn a_run_with_another_field_is_another_run() {
    let scratch = Scratch::new();
    let mut bytes = fs::read(in_checkout("tests/md/fixtures/field.tpr")).unwrap();
    scratch.write("in.tpr", &bytes);
    stderr_of(&mut scratch.mote("md in.tpr --steps 1 -o run"), 0);
    let frequency = bytes.windows(4).rposition(|word| word == 150_f32.to_be_bytes()).unwrap();
    bytes[frequency..][..4].copy_from_slice(&151_f32.to_be_bytes());
    scratch.write("in.tpr", bytes);
    let said = stderr_of(&mut scratch.mote("md in.tpr --steps 2 --resume -o run"), 1);
    assert_mentions(&said, &["electric-field-z-omega 150.0", "151.0"]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_wave_follows_its_formula(time in -50.0..50_f64, frequency in 0.0..20_f64, peak in -5.0..5_f64, width in 0.0..30_f64) {
        let since = time - peak;
        let pulse = (frequency * since).cos() * (-0.5 * (since / width).powi(2)).exp();
        assert_abs_diff_eq!(Wave { amplitude: 3.0, frequency, peak, width }.at(time), 3.0 * pulse, epsilon = 1e-11);
        let steady = Wave { amplitude: 1.0, frequency, peak, width: 0.0 };
        assert_abs_diff_eq!(steady.at(time), (frequency * time).cos(), epsilon = 1e-12);
    }
}
