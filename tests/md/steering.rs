//! A run that is changed and evaluated between its steps, and runs that share a device.

use std::thread;
use std::time::Duration;

use approx::assert_relative_eq;
use mote::Device;
use mote::device::DeviceKind;
use mote::formats::tpr::{Integrator, PressureCoupling, RunInput};
use mote::md::{self, Observation, Simulation};

use super::{
    ENERGIES, EVERYTHING, couple_pressure, couple_temperature, input, observe_at, quickest_device, term,
};
use crate::common::{assert_mentions, devices, kernel_device, message};

fn at_constant_pressure(name: &str) -> RunInput {
    let mut input = input(name);
    couple_temperature(&mut input, 300.0, 0.1);
    couple_pressure(&mut input, PressureCoupling::CRescale, 1.0, 4.5e-5, 2.0);
    input
}

/// Twelve atoms, whose steps are all replayed, with lists of five steps.
fn gas() -> RunInput {
    let mut input = input("gas");
    input.parameters.output.nstenergy = 0;
    input.parameters.nonbonded.verlet_buffer_tolerance = -1.0;
    input.parameters.nonbonded.nstlist = 5;
    input
}

/// A step by which those steps are being replayed. A card records none until the run has been steady for a while.
fn replaying_by(device: &Device) -> i64 {
    if device.info().kind == DeviceKind::Gpu { 240 } else { 30 }
}

#[test]
fn an_evaluation_finds_what_the_next_step_does_and_changes_nothing() {
    let input = at_constant_pressure("sites");
    for device in devices() {
        let mut watched = Simulation::new(device, &input, true).unwrap();
        let mut alone = Simulation::new(device, &input, true).unwrap();
        watched.advance(3, Duration::MAX).unwrap();
        watched.dynamics().unwrap().evaluate().unwrap();
        watched.advance(7, Duration::MAX).unwrap();
        let (potentials, forces) = watched.dynamics().unwrap().evaluate().unwrap();
        assert_eq!(watched.step(), 7);

        let found = watched.observe(EVERYTHING).unwrap();
        assert!(found == observe_at(&mut alone, 7, EVERYTHING));
        assert_eq!(potentials.total(), term(&watched, &found, "Potential"));
        assert_eq!(Vec::from_iter(forces.iter().map(|force| force.map(|part| part as f32))), found.forces);
    }
}

#[test]
fn a_state_that_is_set_is_evaluated_and_followed_as_its_own_run_does() {
    let input = at_constant_pressure("rods");
    let device = quickest_device();
    let mut other = Simulation::new(device, &input, true).unwrap();
    let Observation { box_vectors, positions, velocities, .. } = observe_at(&mut other, 11, EVERYTHING);
    assert_ne!(box_vectors, input.box_vectors);

    let mut steered = Simulation::new(device, &input, true).unwrap();
    steered.advance(1, Duration::MAX).unwrap();
    let dynamics = steered.dynamics().unwrap();
    dynamics.set_positions(box_vectors, &positions).unwrap();
    dynamics.set_velocities(&velocities).unwrap();
    let mut moved = input.clone();
    moved.box_vectors = box_vectors;
    moved.positions = positions.iter().map(|position| position.map(f64::from)).collect();
    let (truth, _) = md::evaluate(device, &moved, true).unwrap();
    assert_relative_eq!(dynamics.evaluate().unwrap().0.total(), truth.total(), max_relative = 1e-6);

    // No coupling is due in these steps, so their numbers do not matter.
    let found = observe_at(&mut steered, 4, ENERGIES);
    let expected = observe_at(&mut other, 14, ENERGIES);
    for name in ["Potential", "Kinetic En.", "Volume"] {
        assert_relative_eq!(term(&steered, &found, name), term(&other, &expected, name), max_relative = 1e-5);
    }
}

#[test]
fn new_set_points_reach_steps_that_are_replayed() {
    let device = &kernel_device();
    let step = replaying_by(device);
    for integrator in [Integrator::Md, Integrator::Sd] {
        let mut input = gas();
        input.parameters.integrator = integrator;
        let mut simulation = Simulation::new(device, &input, true).unwrap();
        simulation.advance(step, Duration::MAX).unwrap();
        let replays = device.replays();
        simulation.dynamics().unwrap().set_temperatures(&[0.0, 0.0]).unwrap();
        // Both groups relax within a few steps.
        let cold = observe_at(&mut simulation, step + 30, ENERGIES);
        assert!(term(&simulation, &cold, "Temperature") < 1.0);
        assert!(device.replays() > replays);
    }

    let mut input = gas();
    couple_pressure(&mut input, PressureCoupling::ParrinelloRahman, 0.0, 1e-3, 1.0);
    let mut simulation = Simulation::new(device, &input, true).unwrap();
    let before = observe_at(&mut simulation, step - 1, ENERGIES);
    simulation.dynamics().unwrap().set_pressure([100.0; 3]).unwrap();
    let after = observe_at(&mut simulation, step + 30, ENERGIES);
    assert!(term(&simulation, &before, "Box-Vel-XX") > 0.0 && term(&simulation, &after, "Box-Vel-XX") < -1.0);
}

#[test]
fn a_steered_run_resumes_with_its_bits_and_its_set_points() {
    let input = at_constant_pressure("rods");
    let device = quickest_device();
    let mut unbroken = Simulation::new(device, &input, true).unwrap();
    unbroken.advance(3, Duration::MAX).unwrap();
    unbroken.dynamics().unwrap().set_temperatures(&[350.0]).unwrap();
    unbroken.dynamics().unwrap().set_pressure([500.0; 3]).unwrap();
    let at_once = unbroken.state().unwrap();
    unbroken.advance(8, Duration::MAX).unwrap();
    let later = unbroken.state().unwrap();
    let truth = observe_at(&mut unbroken, 22, EVERYTHING);
    for state in [at_once, later] {
        assert!(
            observe_at(&mut Simulation::resume(device, &input, true, &state).unwrap(), 22, EVERYTHING)
                == truth
        );
    }
}

#[test]
fn a_change_that_is_refused_leaves_a_run_that_goes_on() {
    let input = at_constant_pressure("rods");
    let mut simulation = Simulation::new(quickest_device(), &input, true).unwrap();
    let start = observe_at(&mut simulation, 0, EVERYTHING);
    let mut skewed = start.box_vectors;
    skewed[1][0] = 0.9 * skewed[0][0];
    let tiny = start.box_vectors.map(|row| row.map(|part| 0.1 * part));
    let dynamics = simulation.dynamics().unwrap();
    for (result, said) in [
        (dynamics.set_positions(start.box_vectors, &start.positions[1..]), "536 atoms"),
        (dynamics.set_positions(skewed, &start.positions), "too skewed"),
        (dynamics.set_positions(tiny, &start.positions), "cutoff"),
        (dynamics.set_velocities(&vec![[f32::NAN; 3]; 536]), "finite"),
        (dynamics.set_temperatures(&[300.0, 300.0]), "for 1 groups"),
        (dynamics.set_temperatures(&[-1.0]), "zero or more"),
        (dynamics.set_pressure([1.0, 1.0, 2.0]), "scaled together"),
        (dynamics.set_lambda(f64::NAN), "finite"),
    ] {
        assert_mentions(&message(result), &[said]);
    }
    let mut alone = Simulation::new(quickest_device(), &input, true).unwrap();
    let [found, truth] = [&mut simulation, &mut alone].map(|run| {
        let observation = observe_at(run, 6, ENERGIES);
        term(run, &observation, "Total Energy")
    });
    assert_relative_eq!(found, truth, max_relative = 1e-5);
}

#[test]
fn runs_that_share_a_device_have_the_bits_that_they_have_alone() {
    let device = &kernel_device();
    let end = replaying_by(device);
    let mut langevin = gas();
    langevin.parameters.integrator = Integrator::Sd;
    let inputs = [gas(), langevin];
    let start = |input| Simulation::new(device, input, true).unwrap();
    let alone = inputs.each_ref().map(|input| observe_at(&mut start(input), end, EVERYTHING));

    let mut in_turn = inputs.each_ref().map(start);
    for step in (0..end).step_by(10) {
        in_turn.iter_mut().for_each(|run| assert!(run.advance(step, Duration::MAX).unwrap()));
    }
    assert!(in_turn.map(|mut run| observe_at(&mut run, end, EVERYTHING)) == alone);

    let at_once = thread::scope(|scope| {
        let threads = inputs
            .each_ref()
            .map(|input| scope.spawn(move || observe_at(&mut start(input), end, EVERYTHING)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert!(at_once == alone);
}
