//! Real systems from six builds of GROMACS, against arrays and options that GROMACS gave for them.

use std::fs;
use std::path::{Path, PathBuf};

use approx::assert_relative_eq;
use mote::formats::tpr::{self, RunInput};

use super::lennard_jones;
use super::parameters::check_options;
use crate::common::{npy_array, reference};

fn case(name: &str) -> PathBuf {
    reference("md").join(name)
}

fn array<T: npyz::Deserialize>(folder: &Path, name: &str) -> Vec<T> {
    npy_array(&folder.join(name).with_extension("npy")).1
}

fn check_arrays(input: &RunInput, folder: &Path) {
    // A mixed-precision grompp rounds sigma before it takes the twelfth power.
    let tolerance = if input.double_precision { 1e-12 } else { 2e-6 };
    let close = |found: &[f64], expected: &[f64]| {
        assert_relative_eq!(found, expected, epsilon = 0.0, max_relative = tolerance);
    };
    let expected: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let cell: [[f64; 3]; 3] = serde_json::from_value(expected["box"].clone()).unwrap();
    close(input.box_vectors.as_flattened(), cell.as_flattened());
    close(input.positions.as_flattened(), &array(folder, "positions"));
    close(&input.topology.atoms().map(|atom| atom.charge).collect::<Vec<_>>(), &array(folder, "charges"));
    let exclusions: Vec<i32> = input.topology.exclusions().flatten().map(|atom| atom as i32).collect();
    assert!(exclusions == array::<i32>(folder, "exclusions"));

    // grompp merges types whose parameters are the same, so the numbers differ.
    let ours = input.topology.atoms().map(|atom| atom.type_index as usize);
    let mut types: Vec<_> =
        ours.zip(array::<i32>(folder, "types").into_iter().map(|it| it as usize)).collect();
    types.sort_unstable();
    types.dedup();
    for (found, name) in lennard_jones(input).into_iter().zip(["c6", "c12"]) {
        let expected: Vec<f64> = array(folder, name);
        let our_side = input.topology.force_field.atom_type_count;
        let their_side = expected.len().isqrt();
        for (i, j) in types.iter().flat_map(|i| types.iter().map(move |j| (i, j))) {
            close(&[found[i.0 * our_side + j.0]], &[expected[i.1 * their_side + j.1]]);
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn every_case_has_its_arrays_and_options() {
    let cases = [
        ("argon", 127),
        ("lj_mix_pswitch", 134),
        ("spce_rf", 116),
        ("spce_pme", 138),
        ("tip4p_pme", 127),
        ("amber_dodec_pme", 138),
        ("opls_geom_pme", 127),
        ("charmm_fswitch_pme", 134),
        ("martini_rf", 138),
    ];
    for (name, version) in cases {
        let input = tpr::read(case(name).join("topol.tpr")).unwrap();
        assert_eq!((input.tpx_version, &input.parameters.features[..]), (version, &[][..]), "{name}");
        check_arrays(&input, &case(name));
        // `gmx dump` has some spellings of its own, and leaves out the settings of an unused barostat.
        let mut dump = fs::read_to_string(case(name).join("tpr_inputrec.txt")).unwrap();
        let numbered = "ewald-geometry                 = 0";
        for (theirs, ours) in [("vdw-type", "vdwtype"), ("= inf", "= 0"), (numbered, "ewald-geometry = 3d")] {
            dump = dump.replace(theirs, ours);
        }
        let unset = check_options(&input.parameters, &dump);
        let optional = ["verlet_buffer_pressure_tolerance", "pcoupltype", "nstpcouple", "tau_p"];
        assert!(unset.iter().all(|option| optional.contains(option)), "{name}: {unset:?}");
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn five_more_builds_give_the_same_system() {
    let folder = case("opls_geom_pme");
    let builds = [("2019.6", 116), ("2022.5_double", 127), ("2024.5", 134), ("2025.4", 137), ("2026.3", 138)];
    for (build, version) in builds {
        let input = tpr::read(folder.join(format!("other_versions/{build}.tpr"))).unwrap();
        assert_eq!((input.tpx_version, input.double_precision), (version, build.ends_with("double")));
        check_arrays(&input, &folder);
    }
}
