//! Going on from a checkpoint.

use std::fs;

use super::{column, md, with_argon, with_oxygens};
use crate::common::{Scratch, assert_mentions};
use crate::long_run::{assert_same_files, cells, contents};
use crate::md_files::{decode, edit, fixture};

#[test]
fn a_run_that_is_extended_again_and_again_equals_an_unbroken_one() {
    let scratch = with_argon();
    md(&scratch, "in.toml --steps 50 --deterministic -o whole", 0);
    for steps in [0, 7, 20, 20, 21] {
        assert_eq!(
            scratch.json(&format!("md in.toml --steps {steps} --deterministic --resume -o run"))["steps"],
            steps
        );
    }
    edit(&scratch, "in.toml", &[("steps = 10000", "steps = 50")]);
    assert_mentions(&md(&scratch, "in.toml --deterministic --resume -o run", 0), &["going on from step 21"]);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn a_tpr_file_from_convert_tpr_extends_the_run() {
    let scratch = with_oxygens();
    fs::copy(fixture("oxygens_extended.tpr"), scratch.path("longer.tpr")).unwrap();
    md(&scratch, "in.tpr --deterministic -o run", 0);
    assert_eq!(scratch.json("md longer.tpr --deterministic --resume -o run")["steps"], 23);
    md(&scratch, "longer.tpr --deterministic -o whole", 0);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn another_run_is_refused_and_changes_nothing() {
    let scratch = with_argon();
    md(&scratch, "in.toml --steps 10 -o run", 0);
    let before = contents(&scratch, "run");
    assert_mentions(&md(&scratch, "in.toml --steps 20 -o run", 1), &["--resume", "--force"]);
    assert_mentions(&md(&scratch, "in.toml --steps 9 --resume -o run", 1), &["has taken 10 steps"]);
    assert_mentions(
        &md(&scratch, "in.toml --steps 20 --resume --deterministic -o run", 1),
        &["no --deterministic"],
    );
    for (name, old, new, said) in [
        ("in.toml", "dt = 0.01", "dt = 0.005", "dt 0.005"),
        ("in.toml", "seed = 0", "seed = 4", "ld-seed 4"),
        ("in.toml", "temperature = 120.0", "temperature = 130.0", "ref-t [130.0]"),
        ("in.toml", "xtc = 4", "xtc = 2", "nstxout-compressed 2"),
        ("in.toml", "epsilon = 0.996", "epsilon = 0.997", "another input"),
        ("in.toml", "mass = 39.948", "mass = 40.0", "another input"),
        ("in.gro", "LJ    1   0.000", "LJ    1   0.001", "another input"),
        ("run/energy.csv", "step,", "stop,", "has changed"),
    ] {
        edit(&scratch, name, &[(old, new)]);
        assert_mentions(&md(&scratch, "in.toml --steps 20 --resume -o run", 1), &[said]);
        edit(&scratch, name, &[(new, old)]);
    }
    assert_eq!(contents(&scratch, "run"), before);
}

#[test]
fn a_trajectory_that_was_moved_away_starts_again_at_the_checkpoint() {
    let scratch = with_argon();
    md(&scratch, "in.toml --steps 10 -o run", 0);
    fs::remove_file(scratch.path("run/traj.xtc")).unwrap();
    assert_mentions(&md(&scratch, "in.toml --steps 20 --resume -o run", 0), &["traj.xtc is gone"]);
    assert!(decode::xtc(&scratch.path("run/traj.xtc")).iter().map(|frame| frame.step).eq([12, 16, 20]));
    assert_eq!(column(&scratch, "step"), [0.0, 5.0, 10.0, 15.0, 20.0]);
}

#[test]
fn max_hours_stops_a_run_without_end() {
    let scratch = with_argon();
    let report = scratch.json("md in.toml --steps -1 --max-hours 0 --deterministic -o run");
    assert!(report["finished"] == false && !scratch.path("run/final.gro").exists());
    let steps = report["steps"].as_i64().unwrap();
    let said = md(&scratch, &format!("in.toml --steps {} --deterministic --resume -o run", steps + 9), 0);
    assert_mentions(&said, &[&format!("going on from step {steps}\n")]);
    md(&scratch, &format!("in.toml --steps {} --deterministic -o whole", steps + 9), 0);
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn a_blow_up_keeps_the_last_good_checkpoint() {
    let scratch = with_argon();
    edit(&scratch, "in.toml", &[("dt = 0.01", "dt = 0.2")]);
    md(&scratch, "in.toml --steps 0 -o run", 0);
    let good = fs::read(scratch.path("run/checkpoint.bin")).unwrap();
    assert_mentions(&md(&scratch, "in.toml --steps 1000 --resume -o run", 1), &["at step"]);
    assert_eq!(fs::read(scratch.path("run/checkpoint.bin")).unwrap(), good);
    assert!(scratch.path("run/energy.svg").exists() && !scratch.path("run/final.gro").exists());
    assert_eq!(column(&scratch, "step")[0], 0.0);
}

/// The fixture is from `mote md gas.tpr --steps 7 --deterministic --device cpu`. It stands for the checkpoints that
/// users have, so it is never made again.
#[test]
fn a_checkpoint_of_version_1_goes_on() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("run")).unwrap();
    scratch.write("gas.tpr", include_bytes!("version_1/gas.tpr"));
    scratch.write("run/checkpoint.bin", include_bytes!("version_1/checkpoint.bin"));
    scratch.write("run/energy.csv", include_bytes!("version_1/energy.csv"));
    scratch.write("run/energy.edr", include_bytes!("version_1/energy.edr"));
    scratch.write("run/traj.trr", include_bytes!("version_1/traj.trr"));
    assert_mentions(&md(&scratch, "gas.tpr --deterministic --resume -o run", 0), &["going on from step 7"]);
    let unbroken = scratch.json("md gas.tpr --deterministic -o whole");
    assert_eq!(column(&scratch, "step"), [0.0, 20.0]);
    for term in ["Temperature", "Conserved En."] {
        let truth = unbroken["energies"][term].as_f64().unwrap();
        approx::assert_relative_eq!(column(&scratch, term)[1], truth, max_relative = 1e-5);
    }
}

/// The fixture is from `mote md clash.tpr --steps 3 --device cpu`, of a release whose minimisations had no pressure.
#[test]
fn energy_files_with_fewer_terms_go_on_with_those() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("run")).unwrap();
    scratch.write("clash.tpr", include_bytes!("../md/fixtures/awkward/clash.tpr"));
    scratch.write("run/checkpoint.bin", include_bytes!("version_1/minimisation/checkpoint.bin"));
    scratch.write("run/energy.csv", include_bytes!("version_1/minimisation/energy.csv"));
    scratch.write("run/energy.edr", include_bytes!("version_1/minimisation/energy.edr"));
    assert_mentions(&md(&scratch, "clash.tpr --resume -o run", 0), &["going on from step 3"]);
    let table = fs::read_to_string(scratch.path("run/energy.csv")).unwrap();
    assert!(table.lines().all(|line| line.split(',').count() == 5), "{table}");
    approx::assert_abs_diff_eq!(*column(&scratch, "Potential").last().unwrap(), -0.97587, epsilon = 1e-4);
}

/// The fixture is from `mote md swinging.tpr --steps 13 --deterministic --device cpu`, and is never made again.
#[test]
fn a_barostat_goes_on_with_its_state_from_version_1_and_then_from_version_2() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("run")).unwrap();
    scratch.write("in.tpr", include_bytes!("../md/fixtures/swinging.tpr"));
    scratch.write("run/checkpoint.bin", include_bytes!("version_1/barostat/checkpoint.bin"));
    assert_mentions(&md(&scratch, "in.tpr --steps 16 --deterministic --resume -o run", 0), &["from step 13"]);
    assert_eq!(fs::read(scratch.path("run/checkpoint.bin")).unwrap()[8], 2);
    md(&scratch, "in.tpr --deterministic --resume -o run", 0);
    md(&scratch, "in.tpr --deterministic -o whole", 0);
    for term in ["Box-Vel-ZZ", "Volume", "Conserved En.", "Temperature"] {
        let last = |file| cells(&scratch, file, term).pop().flatten().unwrap();
        approx::assert_relative_eq!(last("run/energy.csv"), last("whole/energy.csv"), max_relative = 1e-3);
    }
    // The fixture's release left out the shear in a tilted box, so along x only what follows it can be the same.
    md(&scratch, "in.tpr --steps 14 --deterministic -o part", 0);
    fs::create_dir(scratch.path("short")).unwrap();
    scratch.write("short/checkpoint.bin", include_bytes!("version_1/barostat/checkpoint.bin"));
    md(&scratch, "in.tpr --steps 14 --deterministic --resume -o short", 0);
    let velocity = |run| cells(&scratch, &format!("{run}/energy.csv"), "Box-Vel-XX").pop().flatten().unwrap();
    let gain = velocity("run") - velocity("short");
    approx::assert_relative_eq!(gain, velocity("whole") - velocity("part"), max_relative = 1e-3);
}

#[test]
fn a_checkpoint_names_no_option_at_its_default_and_may_have_further_sections() {
    let scratch = with_argon();
    md(&scratch, "in.toml --steps 5 -o run", 0);
    let mut bytes = fs::read(scratch.path("run/checkpoint.bin")).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    assert_mentions(&text, &["identity", r#""dt":"0.01""#, "positions", "velocities"]);
    assert!(!text.contains("lincs-order") && !text.contains("pcoupl") && !text.contains("barostat"));

    bytes.truncate(bytes.len() - size_of::<u32>());
    for field in [&b"of-a-later-release"[..], &[1, 2, 3]] {
        bytes.extend((field.len() as u64).to_le_bytes());
        bytes.extend(field);
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    scratch.write("run/checkpoint.bin", bytes);
    assert_mentions(&md(&scratch, "in.toml --steps 9 --resume -o run", 0), &["going on from step 5"]);
}
