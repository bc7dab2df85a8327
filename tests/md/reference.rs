//! GROMACS's answers for whole force fields, from `MOTE_REFERENCE_DIR`.

use std::fs;

use mote::formats::tpr;
use mote::md;
use mote::nonbonded::oracle;
use serde_json::Value;

use crate::common::{devices, npy_array, reference};
use crate::nonbonded::reference::CASES;

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn all_nine_cases_give_every_term_the_forces_and_the_virial() {
    for (index, name) in CASES.into_iter().enumerate() {
        let case = reference(&format!("md/{name}"));
        let input = tpr::read(case.join("topol.tpr")).unwrap();
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let (_, true_forces) = npy_array::<f64>(&case.join("forces_total.npy"));
        let true_virial: [[f64; 3]; 3] = serde_json::from_value(expected["virial_total"].clone()).unwrap();
        for device in devices() {
            let (found, forces) = md::evaluate(device, &input, index % 2 == 1).unwrap();
            let mut energy_error: f64 = 0.0;
            for (term, truth) in expected["energies"].as_object().unwrap() {
                let energy = found.energies.iter().find(|(name, _)| name == term);
                let truth = truth.as_f64().unwrap();
                let miss = (energy.unwrap_or_else(|| panic!("{name} lacks {term}")).1 - truth).abs();
                assert!(miss <= (5e-5 * truth.abs()).max(0.01), "{name}: {term} misses {truth} by {miss}");
                energy_error = energy_error.max(miss / truth.abs().max(200.0));
            }
            let force_error = oracle::relative_error(&forces, true_forces.as_chunks().0);
            let elements = found.virial.as_flattened().iter().zip(true_virial.as_flattened());
            let (miss, largest) = elements.fold((0.0_f64, 0.0_f64), |(miss, largest), (found, truth)| {
                (miss.max((found - truth).abs()), largest.max(truth.abs()))
            });
            let virial_error = miss / largest;
            println!(
                "{name} on {}: {force_error:.1e}, {energy_error:.1e}, {virial_error:.1e}",
                device.info().name
            );
            assert!(force_error < 5e-5 && virial_error < 5e-5, "{name}: {force_error}, {virial_error}");
        }
    }
}
