//! GROMACS's answers for real systems, from `MOTE_REFERENCE_DIR`.

use std::fs;

use mote::formats::tpr;
use mote::nonbonded::oracle;
use serde_json::Value;

use super::rig::{LAYOUTS, Step, is_ours};
use crate::common::{devices, npy_array, reference};
use crate::nonbonded::reference::CASES;

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn all_nine_cases_give_gromacs_s_answers() {
    for name in CASES {
        let case = reference("md").join(name);
        let has_mesh = name.ends_with("pme");
        let input = &tpr::read(case.join("topol.tpr")).unwrap();
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let matrix = |name: &str| serde_json::from_value(expected[name].clone()).unwrap();
        let forces = |name: &str| npy_array::<f64>(&case.join(format!("forces_{name}.npy"))).1;
        let total = forces("total");
        let mut other = forces("sr");
        if has_mesh {
            other.iter_mut().zip(forces("recip")).for_each(|(sum, mesh)| *sum += mesh);
        }
        let energies = expected["energies"].as_object().unwrap().iter().filter(|(name, _)| is_ours(name));
        let energies: Vec<_> =
            energies.map(|(name, value)| (name.as_str(), value.as_f64().unwrap())).collect();

        let cell = input.box_vectors;
        let positions = &input.positions;
        let step = Step { input, cell, positions, other_forces: other.as_chunks().0 };
        for (device, layout) in devices().iter().flat_map(|device| LAYOUTS.map(|layout| (device, layout))) {
            let [plain, found] = [false, true].map(|with_totals| step.run(device, layout, with_totals));
            let errors =
                [&plain, &found].map(|found| oracle::relative_error(&found.forces, total.as_chunks().0));
            // The data do not say what the mesh adds to the virial.
            let virial = (!has_mesh).then(|| found.virial_error(matrix("virial_sr"), matrix("virial_total")));
            println!("{name}, {layout:?}: forces {:.1e}, virial {virial:?}, {:?}", errors[0], found.energies);
            assert!(errors.into_iter().chain(virial).all(|error| error <= 5e-5));
            assert_eq!(found.energies.len(), energies.len());
            for ((term, energy), (true_term, truth)) in found.energies.iter().zip(&energies) {
                assert_eq!(term, true_term);
                assert!(
                    (energy - truth).abs() <= (5e-5 * truth.abs()).max(0.01),
                    "{term}: {energy}, not {truth}"
                );
            }
        }
    }
}
