//! The errors that come of keeping pair lists. The drift is among coarse-grained beads, whose errors all have one sign.

use std::time::Duration;

use mote::formats::tpr::RunInput;
use mote::md::{Simulation, Wanted};
use mote::nonbonded::oracle;

use super::{Series, awkward, input};
use crate::common::kernel_device;

/// In kJ/mol/ps an atom, over 16 ps after the first lists' cautious start.
fn drift(input: &RunInput) -> f64 {
    let energies = Series::of(input, 20, 50).column("Total Energy");
    (energies[19] - energies[3]) / (800.0 * input.parameters.dt * input.positions.len() as f64)
}

#[test]
fn a_hot_liquid_meets_its_tolerance() {
    for tolerance in [5e-3, 2e-2] {
        let mut input = awkward("list_drift");
        input.parameters.nonbonded.verlet_buffer_tolerance = tolerance;
        input.parameters.nonbonded.verlet_buffer_pressure_tolerance = -1.0;
        let drift = drift(&input);
        assert!(drift.abs() < tolerance, "{drift} is past {tolerance}");
    }
    assert!(drift(&awkward("list_drift")).abs() < 5e-3);
}

/// Beads that seldom collide fly as far as the estimate says, in the life of the searched list too.
#[test]
fn a_hot_gas_meets_its_tolerance() {
    let mut input = awkward("list_drift");
    input.box_vectors = input.box_vectors.map(|row| row.map(|part| 1.6 * part));
    input.positions = input.positions.iter().map(|position| position.map(|part| 1.6 * part)).collect();
    input.parameters.dt = 0.01;
    input.parameters.nonbonded.verlet_buffer_pressure_tolerance = -1.0;
    let drift = drift(&input);
    assert!(drift.abs() < 5e-3, "{drift}");
}

/// Kernels take a shorter formula for the far entries of a list, but not in a step with energies.
#[test]
fn a_list_that_is_set_by_hand_without_a_buffer_keeps_close_pairs_exact() {
    let mut input = input("berendsen");
    let lists = &mut input.parameters.nonbonded;
    lists.verlet_buffer_tolerance = -1.0;
    lists.rlist = lists.rcoulomb;
    lists.nstlist = 40;
    input.parameters.output.nstenergy = 0;
    let mut simulation = Simulation::new(&kernel_device(), &input, false).unwrap();
    simulation.advance(39, Duration::MAX).unwrap();
    let (_, truth) = simulation.dynamics().unwrap().evaluate().unwrap();
    let wanted = Wanted { energies: false, positions: false, velocities: false, forces: true };
    let found =
        Vec::from_iter(simulation.observe(wanted).unwrap().forces.iter().map(|force| force.map(f64::from)));
    let error = oracle::relative_error(&found, &truth);
    assert!(error < 4e-6, "the forces are off by {error:e}");
}
