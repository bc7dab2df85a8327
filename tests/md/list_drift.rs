//! The drift that pair lists cause among coarse-grained beads, whose errors all have one sign.

use mote::formats::tpr::RunInput;

use super::{Series, awkward};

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
