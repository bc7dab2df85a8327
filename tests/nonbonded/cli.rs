//! `mote energy` and `mote bench nonbonded`, on files that GROMACS wrote.

use std::fs;

use approx::assert_relative_eq;
use mote::formats::tpr;
use mote::nonbonded::{from_run_input, oracle};
use mote::{Device, DeviceChoice};

use crate::common::{Scratch, assert_mentions, npy_array, stderr_of};
use crate::tpr::{fixture, gromacs_energies};

fn with_fixture(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("topol.tpr", fixture(name));
    scratch
}

#[test]
fn energies_are_gromacs_s_and_forces_come_in_input_order() {
    for name in ["solution", "cutoff_plain", "cutoff_shifted", "reaction_field"] {
        let scratch = with_fixture(name);
        let report = scratch.json("energy topol.tpr --terms short-range --forces forces.npy");
        for (term, energy) in ["LJ (SR)", "Coulomb (SR)"].into_iter().zip(gromacs_energies(name)) {
            assert_relative_eq!(report["energies"][term].as_f64().unwrap(), energy, max_relative = 1e-5);
        }
        let (settings, system) = from_run_input(&tpr::read(scratch.path("topol.tpr")).unwrap()).unwrap();
        let truth = oracle::evaluate(&settings, &system);
        let (shape, forces) = npy_array::<f64>(&scratch.path("forces.npy"));
        assert_eq!(shape, [system.positions.len() as u64, 3]);
        assert!(oracle::relative_error(forces.as_chunks().0, &truth.forces) < 1e-5);
        assert_relative_eq!(
            report["virial"][1][1].as_f64().unwrap(),
            truth.virial[1][1],
            max_relative = 5e-5
        );
        assert_eq!(report["pair_counts"]["included_within_rcoulomb"], truth.pairs);
    }
}

#[test]
fn by_default_every_term_is_given() {
    let scratch = with_fixture("solution");
    let report = scratch.json("energy topol.tpr --forces forces.npy");
    let energies = report["energies"].as_object().unwrap();
    let names = "Bond, Angle, Proper Dih., LJ-14, Coulomb-14, LJ (SR), Coulomb (SR), Coul. recip., Potential";
    assert_eq!(energies.keys().cloned().collect::<Vec<_>>().join(", "), names);
    let sum: f64 = energies.values().map(|energy| energy.as_f64().unwrap()).sum();
    assert_relative_eq!(sum, 2.0 * energies["Potential"].as_f64().unwrap(), max_relative = 1e-12);
    assert_relative_eq!(
        energies["LJ (SR)"].as_f64().unwrap(),
        gromacs_energies("solution")[0],
        max_relative = 1e-5
    );
    assert_eq!(npy_array::<f64>(&scratch.path("forces.npy")).0, [536, 3]);
}

#[test]
fn deterministic_runs_write_the_same_bytes() {
    let scratch = with_fixture("solution");
    let [first, second] = ["a.npy", "b.npy"].map(|name| {
        let report =
            scratch.json(&format!("energy topol.tpr --terms short-range --deterministic --forces {name}"));
        (report, fs::read(scratch.path(name)).unwrap())
    });
    assert!(first == second);
}

#[test]
fn physics_that_mote_lacks_is_refused_by_its_mdp_name() {
    let cases: [(&str, &[&str]); 7] = [
        ("decoupled", &["pairs_nb", "ewald-rtol = 1e-30"]),
        ("free_energy", &["free-energy"]),
        ("lj_pme", &["vdwtype = PME"]),
        ("walls", &["pbc = xy", "nwall"]),
        ("buckingham", &["Buckingham", "cutoff-scheme = Group"]),
        ("modules", &["-active"]),
        ("multipole", &["fmm-backend"]),
    ];
    for (name, parts) in cases {
        let complaint = stderr_of(&mut with_fixture(name).mote("energy topol.tpr --terms short-range"), 1);
        assert_mentions(&complaint, &[&["topol.tpr", "does not support"], parts].concat());
    }
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_old_forces() {
    let scratch = with_fixture("solution");
    scratch.write("conf.gro", "water\n1\n    1SOL     OW    1   0.100   0.100   0.100\n 2.0 2.0 2.0\n");
    scratch.write("cut.tpr", &fixture("solution")[..5000]);
    scratch.write("old.npy", "old");
    for (arguments, status, cause) in [
        ("conf.gro --terms short-range --forces old.npy", 1, "grompp"),
        ("cut.tpr --terms short-range --forces old.npy", 1, "cut short"),
        ("topol.tpr --terms short-range --forces nowhere/f.npy", 1, "no folder nowhere"),
        ("topol.tpr --terms short-range --forces f.txt", 2, ".npy"),
        ("topol.tpr --terms bonded", 2, "short-range"),
    ] {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("energy {arguments}")), status), &[cause]);
        assert_eq!(fs::read(scratch.path("old.npy")).unwrap(), b"old");
    }
}

#[test]
fn the_benchmark_times_every_system_in_a_folder() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("systems/brine")).unwrap();
    assert_mentions(
        &stderr_of(&mut scratch.mote("bench nonbonded --systems systems"), 1),
        &["NAME/topol.tpr"],
    );
    scratch.write("systems/brine/topol.tpr", fixture("solution"));
    let [forces, steps] =
        ["nonbonded", "md"].map(|family| scratch.json(&format!("bench {family} --systems systems")));
    for (report, name) in
        [(&forces, "nonbonded/force/brine"), (&forces, "nonbonded/search/brine"), (&steps, "md/step/brine")]
    {
        let row = report["rows"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
        assert!(row["unit"] == "us" && row["value"].as_f64() > Some(0.0));
    }
}

/// The benchmark takes this size only on a GPU.
#[test]
fn a_million_atoms_of_argon_pass_the_check() {
    let error = mote::cli::argon_error(&Device::open(DeviceChoice::Cpu).unwrap(), 64).unwrap();
    assert!(error < 1.0, "{error}");
}
