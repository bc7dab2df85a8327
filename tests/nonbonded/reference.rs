//! GROMACS's and NIST's answers, from `MOTE_REFERENCE_DIR`.

use std::fs;
use std::path::Path;

use approx::assert_relative_eq;
use mote::formats::tpr;
use mote::nonbonded::{
    CombinationRule, Coulomb, Evaluation, Modifier, PairTable, Settings, System, from_run_input, oracle,
};
use serde_json::Value;

use super::load;
use crate::common::{devices, npy_array, reference};

pub const CASES: [&str; 9] = [
    "argon",
    "lj_mix_pswitch",
    "spce_rf",
    "spce_pme",
    "tip4p_pme",
    "amber_dodec_pme",
    "opls_geom_pme",
    "charmm_fswitch_pme",
    "martini_rf",
];

fn json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn matrix(value: &Value) -> [[f64; 3]; 3] {
    serde_json::from_value(value.clone()).unwrap()
}

fn assert_is_gromacs_s(case: &Path, file: &Path, deterministic: bool) {
    let (mut settings, system) = from_run_input(&tpr::read(file).unwrap()).unwrap();
    settings.deterministic = deterministic;
    let expected = json(&case.join("expected.json"));
    let (_, forces) = npy_array::<f64>(&case.join("forces_sr.npy"));
    for device in devices() {
        let mut nonbonded = load(device, settings, &system);
        let found = nonbonded.evaluate().unwrap();
        let errors = [&found.forces, &nonbonded.forces().unwrap()]
            .map(|found| oracle::relative_error(found, forces.as_chunks().0));
        let energy_errors =
            [(found.lennard_jones, "LJ (SR)"), (found.coulomb, "Coulomb (SR)")].map(|(energy, term)| {
                let truth = expected["energies"][term].as_f64().unwrap_or(0.0);
                if energy == truth { 0.0 } else { (energy / truth - 1.0).abs() }
            });
        let virial = matrix(&expected["virial_sr"]);
        let largest =
            |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, |most, value| value.abs().max(most));
        let misses = &mut found
            .virial
            .as_flattened()
            .iter()
            .zip(virial.as_flattened())
            .map(|(found, truth)| found - truth);
        let virial_error = largest(misses) / largest(&mut virial.into_iter().flatten());
        println!(
            "{} on {}: forces {:.1e} {:.1e}, energies {:.1e} {:.1e}, virial {virial_error:.1e}",
            file.display(),
            device.info().name,
            errors[0],
            errors[1],
            energy_errors[0],
            energy_errors[1]
        );
        assert!(errors.iter().all(|&error| error <= 2e-5));
        assert!(energy_errors.iter().all(|&error| error <= 5e-5) && virial_error <= 5e-5);

        let counts = &expected["pair_counts"];
        assert_eq!(counts["included_within_rcoulomb"], found.pairs);
        assert_eq!(counts["included_within_rvdw"], found.lennard_jones_pairs);
        assert_eq!(counts["excluded_within_rcoulomb"], found.excluded_pairs);
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn all_nine_cases_give_gromacs_s_answers() {
    for case in CASES.map(|name| reference("md").join(name)) {
        assert_is_gromacs_s(&case, &case.join("topol.tpr"), false);
        assert_is_gromacs_s(&case, &case.join("topol.tpr"), true);
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn files_from_other_versions_give_the_same() {
    let case = reference("md/opls_geom_pme");
    for version in ["2019.6", "2022.5_double", "2024.5", "2025.4", "2026.3"] {
        assert_is_gromacs_s(&case, &case.join(format!("other_versions/{version}.tpr")), false);
    }
}

/// NIST's entries of one kind, each with the positions in its file.
fn nist(kind: &str) -> Vec<(Value, Vec<[f64; 3]>)> {
    let entries = json(&reference("nist/expected.json"))[kind].as_array().unwrap().clone();
    let with_positions = |entry: Value| {
        let text = fs::read_to_string(reference("nist").join(entry["file"].as_str().unwrap())).unwrap();
        let rows = text
            .lines()
            .skip(2)
            .map(|row| row.split_whitespace().collect::<Vec<_>>())
            .filter(|row| !row.is_empty());
        let positions = rows.map(|row| [1, 2, 3].map(|column| row[column].parse().unwrap())).collect();
        (entry, positions)
    };
    entries.into_iter().map(with_positions).collect()
}

fn on_every_device(settings: Settings, system: &System) -> impl Iterator<Item = Evaluation> {
    devices().iter().map(move |device| load(device, settings, system).evaluate().unwrap())
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn lennard_jones_fluids_give_nist_s_energies_and_virials() {
    let entries: Vec<_> =
        nist("lj").into_iter().filter(|(entry, _)| entry["scheme"] == "truncated").collect();
    assert_eq!(entries.len(), 9);
    for (entry, positions) in entries {
        let system = System {
            cell: matrix(&entry["box"]),
            charges: vec![0.0; positions.len()],
            types: vec![0; positions.len()],
            positions,
            table: PairTable::combined(CombinationRule::Geometric, &[[1.0, 1.0]]).unwrap(),
            exclusions: Vec::new(),
        };
        for found in
            on_every_device(Settings::new(number(&entry["cutoff"]), Coulomb::None, Modifier::None), &system)
        {
            let trace: f64 = (0..3).map(|axis| found.virial[axis][axis]).sum();
            assert_relative_eq!(
                found.lennard_jones,
                number(&entry["recomputed"]["U_pair"]),
                max_relative = 5e-6
            );
            assert_relative_eq!(-2.0 * trace, number(&entry["recomputed"]["W_pair"]), max_relative = 5e-5);
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn water_gives_nist_s_real_space_terms() {
    let entries = nist("spce");
    assert_eq!(entries.len(), 10);
    for (entry, positions) in entries {
        let molecules = positions.len() / 3;
        let system = System {
            cell: matrix(&entry["box"]),
            positions,
            charges: [-0.8476, 0.4238, 0.4238].repeat(molecules),
            types: [0, 1, 1].repeat(molecules),
            table: PairTable::combined(CombinationRule::Geometric, &[[3.16555789, 78.19743111], [0.0, 0.0]])
                .unwrap(),
            exclusions: (0..molecules as u32)
                .flat_map(|molecule| {
                    [[0, 1], [0, 2], [1, 2]].map(|pair| pair.map(|atom| 3 * molecule + atom))
                })
                .collect(),
        };
        let coulomb = Coulomb::Ewald { beta: number(&entry["alpha"]), shifted: false };
        let mut settings = Settings::new(number(&entry["cutoff"]), coulomb, Modifier::None);
        settings.coulomb_constant = 167100.95663;
        let term = |name: &str| number(&entry["recomputed"][name]);
        for found in on_every_device(settings, &system) {
            assert_relative_eq!(found.lennard_jones, term("E_disp"), max_relative = 1e-5);
            // Some files have a pair within 1e-6 of the cutoff, where this potential jumps by 50 K.
            assert_relative_eq!(
                found.coulomb,
                term("E_real") + term("E_intra") + term("E_self"),
                max_relative = 5e-5
            );
        }
    }
}
