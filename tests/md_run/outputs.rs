//! What a run writes, and at which steps.

use std::fs;

use mote::formats::{gro, single};

use super::{column, md, with_argon, with_oxygens};
use crate::common::assert_mentions;
use crate::long_run::contents;
use crate::md_files::{TO_MINIMISATION, decode, distance, edit, with_liquid};

#[test]
fn each_output_has_its_own_steps_and_all_agree() {
    let scratch = with_argon();
    let report = scratch.json("md in.toml --steps 36 -o run");
    assert_eq!(
        (&report["steps"], &report["time"], &report["finished"]),
        (&36.into(), &0.36.into(), &true.into())
    );
    assert!(report["ns_per_day"].as_f64().unwrap() > 0.0);

    let (terms, energies) = decode::edr(&scratch.path("run/energy.edr"));
    assert_eq!(column(&scratch, "step"), [0, 5, 10, 15, 20, 25, 30, 35, 36].map(f64::from));
    assert_eq!(column(&scratch, "time")[7..], [0.35, 0.36]);
    assert_eq!(Vec::from_iter(energies.iter().map(|frame| frame.interval)), [1, 5, 5, 5, 5, 5, 5, 5, 1]);
    for (index, [name, _]) in terms.iter().enumerate() {
        let rounded = column(&scratch, name).into_iter().map(|value| f64::from(value as f32));
        assert!(rounded.eq(energies.iter().map(|frame| frame.values[index])), "{name}");
    }
    assert_eq!(report["energies"]["Potential"], column(&scratch, "Potential")[8]);

    let full = decode::trr(&scratch.path("run/traj.trr"));
    let compressed = decode::xtc(&scratch.path("run/traj.xtc"));
    let parts = Vec::from_iter(
        full.iter().map(|frame| (frame.step, frame.arrays.each_ref().map(|array| array.len() / 256))),
    );
    assert_eq!(parts, [(0, [1, 1, 1]), (12, [1, 0, 0]), (18, [0, 1, 0]), (24, [1, 0, 1]), (36, [1, 1, 0])]);
    assert!(compressed.iter().map(|frame| frame.step).eq((0..=36).step_by(4)));
    assert!(
        compressed[6]
            .coords()
            .zip(&full[3].arrays[0])
            .all(|(rounded, &exact)| distance(rounded, exact) < 1e-3)
    );

    let last = &decode::trr(&scratch.path("run/final.trr"))[0];
    assert_eq!((last.step, &last.arrays), (36, &full[4].arrays));
    assert_eq!(f64::from(last.time), energies[8].time, "grompp -t -e needs them equal");
    let text = single(&gro::read(&scratch.path("run/final.gro")).unwrap().positions);
    assert!(text.iter().zip(&last.arrays[0]).all(|(&rounded, &exact)| distance(rounded, exact) < 1e-3));
    let plot = fs::read_to_string(scratch.path("run/energy.svg")).unwrap();
    assert_mentions(&plot, &["Temperature (K)", "Pressure (bar)", "Potential (kJ/mol)", "time (ps)"]);
}

#[test]
fn a_tpr_files_first_step_group_and_precision_are_kept_and_its_molecules_end_whole() {
    let scratch = with_oxygens();
    let report = scratch.json("md in.tpr -o run");
    assert_eq!((&report["steps"], &report["time"]), (&13.into(), &100.04.into()));
    assert_eq!(column(&scratch, "step"), [10.0, 15.0, 20.0]);
    assert_eq!(column(&scratch, "time"), [100.02, 100.03, 100.04]);
    let full = decode::trr(&scratch.path("run/traj.trr"));
    let compressed = decode::xtc(&scratch.path("run/traj.xtc"));
    assert!(compressed.iter().map(|frame| frame.step).eq([8, 12, 16, 20]));
    assert_eq!((compressed[3].natoms(), compressed[3].precision), (20, 100.0));
    let oxygens = full[3].arrays[0].iter().step_by(3).skip(1);
    assert!(compressed[3].coords().zip(oxygens).all(|(rounded, &exact)| distance(rounded, exact) < 1e-2));

    for water in single(&gro::read(&scratch.path("run/final.gro")).unwrap().positions).chunks(3) {
        assert!(
            water[1..].iter().all(|&hydrogen| (distance(water[0], hydrogen) - 0.1).abs() < 3e-3),
            "{water:?}"
        );
    }
}

#[test]
fn a_run_of_no_steps_has_one_frame_and_its_end_can_start_another() {
    let scratch = with_liquid("water -n 648 --electrostatics reaction-field");
    edit(&scratch, "in.toml", &[("energies = 100\nxtc = 500", "energies = 0")]);
    assert!(scratch.json("md in.toml --steps 0 -o run")["ns_per_day"].is_null());
    let files = contents(&scratch, "run");
    let names = "checkpoint.bin energy.csv energy.edr energy.svg final.gro final.trr";
    assert!(files.keys().skip(1).eq(names.split(' ')));
    assert_eq!(column(&scratch, "step"), [0.0]);

    edit(&scratch, "in.toml", &[("in.gro", "run/final.gro")]);
    assert_mentions(&md(&scratch, "in.toml --steps 0 -o run --force", 1), &["final.gro", "would replace"]);
    assert_eq!(contents(&scratch, "run"), files);
    md(&scratch, "in.toml --steps 0 -o next", 0);
}

#[test]
fn the_plot_does_not_grow_with_the_run() {
    let scratch = with_liquid("lj-fluid -n 256 --density 0.01");
    edit(&scratch, "in.toml", &[("energies = 100", "energies = 1")]);
    md(&scratch, "in.toml --steps 900 -o run", 0);
    let plot = fs::read_to_string(scratch.path("run/energy.svg")).unwrap();
    let points =
        plot.lines().filter(|line| line.starts_with("<polyline")).map(|line| line.matches(',').count());
    assert_eq!((column(&scratch, "step").len(), points.max()), (901, Some(451)));
}

#[test]
fn a_minimisation_says_whether_it_has_converged() {
    let scratch = with_argon();
    md(&scratch, "in.toml --steps 20 -o warm", 0);
    edit(&scratch, "in.toml", &TO_MINIMISATION);
    edit(&scratch, "in.toml", &[("in.gro", "warm/final.gro"), ("velocities = 18", "")]);
    let short = scratch.json("md in.toml --steps 3 -o run");
    assert_eq!((&short["steps"], &short["minimum"]["converged"]), (&3.into(), &false.into()));

    let report = scratch.json("md in.toml --resume -o run");
    let steps = report["steps"].as_u64().unwrap();
    let potentials = column(&scratch, "Potential");
    assert!(
        report["minimum"]["converged"] == true && report["minimum"]["largest_force"].as_f64().unwrap() < 10.0
    );
    assert!(steps < 10_000 && report["ns_per_day"].is_null());
    assert!(column(&scratch, "step").into_iter().eq((0..=steps).map(|step| step as f64)));
    assert!(
        potentials.is_sorted_by(|earlier, later| later <= earlier) && potentials.last() < potentials.first()
    );
    assert_eq!(gro::read(&scratch.path("run/final.gro")).unwrap().velocities[0], None);
    let again = scratch.mote("md in.toml --resume -o run").output().unwrap().stdout;
    assert_mentions(
        &String::from_utf8(again).unwrap(),
        &[&format!("converged to Fmax < 10 in {steps} steps"), "Maximum force"],
    );
}

#[test]
fn what_cannot_be_run_is_refused_before_a_folder_is_made() {
    let scratch = with_argon();
    fs::copy(crate::common::in_checkout("tests/tpr/fixtures/mts.tpr"), scratch.path("mts.tpr")).unwrap();
    assert_mentions(&md(&scratch, "mts.tpr -o run", 1), &["mts.tpr", "deform"]);
    assert_mentions(&md(&scratch, "in.toml --steps -2 -o run", 2), &["--steps"]);
    assert_mentions(&md(&scratch, "in.gro -o run", 1), &["in.gro"]);
    edit(&scratch, "in.toml", &[("xtc = 4", "xtc = 4\nxtc-precision = 1e7")]);
    assert_mentions(&md(&scratch, "in.toml -o run", 1), &["compressed-x-precision", "too fine"]);
    assert!(!scratch.path("run").exists());
}

#[test]
fn steps_past_the_range_of_trajectory_files_get_a_warning() {
    let said = md(&with_argon(), "in.toml --steps 3000000000 --max-hours 0 -o run", 0);
    assert_mentions(&said, &["xtc and trr", "32 bits"]);
}
