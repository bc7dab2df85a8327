//! Run parameters, against the `.mdp` files that grompp was given.

use approx::relative_eq;
use mote::formats::tpr::{Integrator, Pbc, RunParameters, TemperatureGroup, VdwType};

use super::{FIXTURES, RELEASES, load};

/// Every kept option that has one name, with its value as an `.mdp` file has it.
fn options(run: &RunParameters) -> Vec<(&'static str, String)> {
    macro_rules! fields {
        ($($owner:expr => $($field:ident)+;)+) => {
            vec![$($((stringify!($field), $owner.$field.to_string()),)+)+]
        };
    }
    let mut options = fields! {
        run => integrator nsteps init_step tinit dt ld_seed pbc periodic_molecules comm_mode nstcomm emstep
            emtol continuation constraint_algorithm lincs_order lincs_iter lincs_warnangle;
        run.nonbonded => cutoff_scheme nstlist verlet_buffer_tolerance verlet_buffer_pressure_tolerance rlist
            coulombtype coulomb_modifier rcoulomb_switch rcoulomb vdwtype vdw_modifier rvdw_switch rvdw
            epsilon_r epsilon_rf pme_order ewald_rtol ewald_geometry epsilon_surface;
        run.thermostat => tcoupl nsttcouple;
        run.barostat => pcoupl pcoupltype nstpcouple tau_p refcoord_scaling;
        run.output => nstcalcenergy nstlog nstxout nstvout nstfout nstenergy nstxout_compressed
            compressed_x_precision;
    };
    options.push(("DispCorr", run.nonbonded.dispersion_correction.to_string()));
    let grid = run.nonbonded.fourier_grid.map(|points| points.to_string());
    options.extend(["fourier_nx", "fourier_ny", "fourier_nz"].into_iter().zip(grid));
    let by_group = |value: fn(&TemperatureGroup) -> f64| {
        run.thermostat.groups.iter().map(|group| format!("{} ", value(group))).collect()
    };
    options.push(("ref_t", by_group(|group| group.ref_t)));
    options.push(("tau_t", by_group(|group| group.tau_t)));
    options.push(("nrdf", by_group(|group| group.degrees_of_freedom)));
    options
}

/// Checks each kept option that `text` sets in a line of `name = value`. Returns those that it does not set.
#[track_caller]
pub fn check_options(run: &RunParameters, text: &str) -> Vec<&'static str> {
    let agree = |(found, stated): (&str, &str)| match (found.parse::<f64>(), stated.parse()) {
        (Ok(found), Ok(stated)) => relative_eq!(found, stated, max_relative = 5e-6),
        _ => found == stated || (found, stated) == ("true", "yes"),
    };
    let mut unset = Vec::new();
    for (name, found) in options(run) {
        let mut settings = text.lines().filter_map(|line| line.split_once(['=', ':']));
        let Some((_, stated)) = settings.find(|(key, _)| key.trim().replace('-', "_") == name) else {
            unset.push(name);
            continue;
        };
        let [ours, theirs] = [&found, stated].map(|value| value.split_whitespace().collect::<Vec<_>>());
        let same = ours.len() == theirs.len() && ours.into_iter().zip(theirs).all(agree);
        assert!(same, "{name} is {found}, not {stated}");
    }
    unset
}

#[test]
fn every_release_gives_every_option() {
    for (release, _) in RELEASES {
        let run = load(&format!("zoo_{release}")).parameters;
        let unset = check_options(&run, include_str!("fixtures/zoo.mdp"));
        assert_eq!(unset, ["periodic_molecules", "verlet_buffer_pressure_tolerance", "nrdf"]);
        assert_eq!((run.nsteps, run.ld_seed), (5_000_000_000, 6_000_000_000));
        assert_eq!(run.barostat.ref_p, [[2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]]);
        let compressibility = [0, 1, 2].map(|axis| run.barostat.compressibility[axis][axis] as f32);
        assert_eq!(compressibility, [4e-5, 4e-5, 5e-5]);
    }
}

#[test]
fn what_grompp_works_out_is_read() {
    let run = load("solution").parameters;
    check_options(&run, include_str!("fixtures/solution.mdp"));
    // Each solvent molecule has three constraints, and the centre of mass is held.
    assert_eq!(run.thermostat.groups[0].degrees_of_freedom, f64::from(3 * 536 - 3 * 168 - 3));
    assert_eq!(run.nonbonded.fourier_grid, [16; 3]);
    assert_eq!(run.nonbonded.verlet_buffer_pressure_tolerance, 0.5);
}

#[test]
fn the_ensemble_temperature_is_the_same_before_files_stated_it() {
    for (release, _) in RELEASES {
        let temperature =
            |name| load(&format!("{name}_{release}")).parameters.thermostat.ensemble_temperature;
        assert_eq!(["zoo", "driven", "tempered"].map(temperature), [Some(290.0), Some(300.0), None]);
    }
    assert_eq!(
        ["buckingham", "walls"].map(|name| load(name).parameters.thermostat.ensemble_temperature),
        [None; 2]
    );
}

#[test]
fn each_fixture_has_just_the_features_that_it_switches_on() {
    for &(name, _) in FIXTURES {
        let expected = match name.split("_20").next().unwrap() {
            "driven" => "pull, awh, rotation, IMD-group, freezegrps, acc-grps, swapcoords, electric-field",
            "tempered" => {
                "free-energy, simulated-tempering, free-energy = expanded, annealing, electric-field"
            }
            "free_energy" | "decoupled" => "free-energy",
            "walls" => "nwall",
            "mts" => "mts, deform",
            "modules" => "colvars-active, density-guided-simulation-active, qmmm-cp2k-active",
            "multipole" => "cos-acceleration, fmm-backend",
            "group_scheme" => "energygrp-excl, energygrp-table, QMMM",
            _ => "",
        };
        let found: Vec<_> = load(name).parameters.features.iter().map(ToString::to_string).collect();
        assert_eq!(found.join(", "), expected, "{name}");
    }
}

#[test]
fn physics_that_mote_lacks_is_reported_and_not_refused() {
    assert_eq!(load("walls").parameters.pbc, Pbc::Xy);
    assert_eq!(load("lj_pme").parameters.nonbonded.vdwtype, VdwType::Pme);
    assert_eq!(load("minimisation").parameters.integrator, Integrator::Steep);
    check_options(&load("mts").parameters, "periodic-molecules = yes");
    check_options(&load("multipole").parameters, "coulombtype = FMM");
    check_options(&load("group_scheme").parameters, "cutoff-scheme = Group\nvdwtype = User");
}
