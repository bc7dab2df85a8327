//! GROMACS's answers, from `MOTE_REFERENCE_DIR`.

use std::fs;

use serde_json::{Value, from_value};

use super::{Case, Layout, relative_error};
use crate::common::{devices, npy_array, reference};

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn the_five_pme_cases_give_gromacs_s_answers() {
    for name in ["spce_pme", "tip4p_pme", "amber_dodec_pme", "opls_geom_pme", "charmm_fswitch_pme"] {
        let folder = reference("md").join(name);
        let expected: Value =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let parameter = |name: &str| expected["params"][name].as_f64().unwrap();
        let [positions, charges, forces] = ["positions.npy", "charges.npy", "forces_recip.npy"]
            .map(|file| npy_array::<f64>(&folder.join(file)).1);
        let unit = (parameter("one_4pi_eps0") / parameter("epsilon_r")).sqrt();
        let point = |(r, charge): (&[f64], f64)| [r[0], r[1], r[2], charge * unit].map(|x| x as f32);
        let case = Case {
            order: 4,
            cell: from_value(expected["box"].clone()).unwrap(),
            grid: from_value(expected["params"]["pme_grid"].clone()).unwrap(),
            beta: parameter("ewald_beta"),
            points: positions.chunks(3).zip(charges).map(point).collect(),
        };
        let energy = expected["energies"]["Coul. recip."].as_f64().unwrap();
        for device in devices() {
            for layout in [Layout::Vectors, Layout::Fixed] {
                let found = case.evaluate(device, layout);
                let errors = [
                    relative_error(found.forces.as_flattened(), &forces),
                    (found.totals[0] / energy - 1.0).abs(),
                ];
                println!(
                    "{name} on {}: forces {:.1e}, energy {:.1e}",
                    device.info().name,
                    errors[0],
                    errors[1]
                );
                assert!(errors.iter().all(|&error| error <= 5e-5));
            }
        }
    }
}
