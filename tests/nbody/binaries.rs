//! Tight pairs: naming them, merging them, and softening them.

use std::fs;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use proptest::prelude::*;

use super::{bodies, cells, column, nbody, with_file};
use crate::common::{Scratch, assert_mentions, reference, seeded};

/// Rows 1 and 3 are a circular binary 1e-6 wide, on a wide orbit about row 0. Row 2 is far away.
const TRIPLE: &str = "1 0 0 0 0 0 0\n0.5 4 5e-7 0 500 0.6 0\n0.25 0 0 -9 0.3 0 0\n0.5 4 -5e-7 0 -500 0.6 0\n";

/// The option that a message recommends.
fn remedy_in(message: &str) -> String {
    let (_, rest) = message.split_once("--merge-binaries ").unwrap();
    format!("--merge-binaries {}", rest.split([' ', ',']).next().unwrap())
}

#[test]
fn a_hopeless_pair_is_named_before_the_first_step_and_the_remedy_works() {
    let scratch = with_file(TRIPLE);
    let said = nbody(&scratch, "--until 1 --no-regularisation -o run", 1);
    assert_mentions(
        &said,
        &[
            "bodies 1 and 3",
            "1.0e-6 apart",
            "every 6.3e-9",
            "without --no-regularisation",
            "--max-pair-steps",
        ],
    );

    let summary =
        scratch.json(&format!("nbody in.txt --until 1 {} --deterministic -o run", remedy_in(&said)));
    assert_eq!((summary["n"].as_u64(), summary["merged"].as_u64()), (Some(3), Some(1)));
    assert_eq!(cells(&scratch, "run/merged.csv", "output_row"), [0.0, 1.0, 2.0, 1.0].map(Some));
    scratch.write("in.txt", "1 0 0 0 0 0 0\n1 4 0 0 0 0.6 0\n0.25 0 0 -9 0.3 0 0\n");
    nbody(&scratch, "--until 1 --deterministic -o by-hand", 0);
    assert_eq!(bodies(&scratch, "run/final.txt"), bodies(&scratch, "by-hand/final.txt"));
}

#[test]
fn a_hopeless_pair_whose_jerk_overflows_gets_the_same_advice() {
    let scratch = with_file("1 0 0 0 0 0 0\n1 1e-95 0 0 0 1e30 0\n1 1 0 0 0 0 0\n");
    assert_mentions(
        &nbody(&scratch, "--until 1 --no-regularisation -o run", 1),
        &["bodies 0 and 1", "--merge-binaries 2e-95"],
    );
}

#[test]
fn a_slow_pair_is_followed_with_a_warning_and_its_steps_are_foretold() {
    let scratch = with_file(TRIPLE);
    let said =
        nbody(&scratch, "--until 2.8e-8 --every 1 --max-pair-steps 1000 --no-regularisation -o run", 0);
    assert_mentions(&said, &["warning: bodies 1 and 3", "about 2e2 steps"]);
    // Steps are rounded down to powers of two.
    assert!((200.0..420.0).contains(&column(&scratch, "block_steps")[1]));
    assert_mentions(&nbody(&scratch, "--until 1 --resume -o run", 1), &["bodies 1 and 3"]);
    assert!(scratch.path("run/final.txt").exists());
}

#[test]
fn a_massless_body_on_a_hopeless_orbit_is_named_and_joins_its_host() {
    let scratch = with_file("0 1e-6 0 0 0 1000 0\n1 3 0 0 0 0.5 0\n1 0 0 0 0 0 0\n");
    let said = nbody(&scratch, "--until 1 --no-regularisation -o run", 1);
    assert_mentions(&said, &["bodies 0 and 2"]);
    nbody(&scratch, &format!("--until 0 {} -o run", remedy_in(&said)), 0);
    assert_eq!(bodies(&scratch, "run/final.txt").position, [[0.0; 3], [3.0, 0.0, 0.0]]);
}

#[test]
fn a_hopeless_pair_that_shows_later_stops_the_run_with_two_ways_on() {
    // A light body is shooting through the binary, so that at first its members are not each other's neighbours.
    let scratch = with_file("0.5 0.005 0 0 0 5 0\n0.5 -0.005 0 0 0 -5 0\n1e-9 0 0 0 0 0 100\n");
    let said = nbody(&scratch, "--until 100 --max-pair-steps 1e5 --no-regularisation -o run", 1);
    assert_mentions(&said, &["error: at t = ", "bodies 0 and 1", "stopped.txt"]);
    assert!(!scratch.path("run/final.txt").exists());

    let summary =
        scratch.json(&format!("nbody run/stopped.txt --until 1 --every 1 {} -o on", remedy_in(&said)));
    assert_eq!(summary["n"].as_u64(), Some(2));
    let time = said.split_once("error: at t = ").unwrap().1.split(' ').next().unwrap();
    assert_mentions(
        &nbody(&scratch, "--until 100 --max-hours 0 --resume -o run", 0),
        &[&format!("going on from t = {time}\n")],
    );
    assert!(!scratch.path("run/stopped.txt").exists());
}

#[test]
fn softening_that_unbinds_a_hard_pair_is_pointed_out() {
    let scratch = with_file(TRIPLE);
    let said = nbody(&scratch, "--until 0 --softening 1e-4 -o run", 0);
    assert_mentions(&said, &["unbinds 1 of the 1 hard pairs", "bodies 1 and 3", "--merge-binaries"]);
    for harmless in ["--softening 1e-8", "--softening 1e-4 --merge-binaries 1e-4"] {
        let said = nbody(&scratch, &format!("--until 0 {harmless} -o run --force"), 0);
        assert!(!said.contains("warning"), "{said}");
    }
}

#[test]
fn merging_takes_a_whole_hierarchy_and_leaves_a_passing_body() {
    let scratch = with_file("1 0 0 0 0 0 0\n1 0 1 0 90 0 0\n1 1e-3 0 0 0 0 0\n2 0.1 0 0 0 1 0\n");
    nbody(&scratch, "--until 0 --merge-binaries 2 -o run", 0);
    let merged = bodies(&scratch, "run/final.txt");
    assert_eq!((merged.mass, merged.velocity), (vec![4.0, 1.0], vec![[0.0, 0.5, 0.0], [90.0, 0.0, 0.0]]));
    assert_relative_eq!(merged.position[0][0], 0.05025, max_relative = 1e-14);
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn each_merged_body_is_the_centre_of_mass_of_the_rows_that_name_it(
        rows in prop::collection::vec((0..4, prop::array::uniform6(-1.0..1.0)), 2..40),
        radius in 0.2..1.0,
    ) {
        let row = |(mass, motion): &(i32, [f64; 6])| format!("{mass} {}\n", motion.map(|x| x.to_string()).join(" "));
        let scratch = with_file(&rows.iter().map(row).collect::<String>());
        nbody(&scratch, &format!("--until 0 --merge-binaries {radius} -o run"), 0);
        let places = cells(&scratch, "run/merged.csv", "output_row");
        let merged = bodies(&scratch, "run/final.txt");
        let first_members = (0..merged.len()).map(|place| places.iter().position(|&at| at == Some(place as f64)));
        prop_assert!(first_members.map(Option::unwrap).is_sorted());
        for place in 0..merged.len() {
            let members = || rows.iter().zip(&places).filter(|(_, at)| **at == Some(place as f64)).map(|(row, _)| row);
            prop_assert_eq!(merged.mass[place], members().map(|(mass, _)| f64::from(*mass)).sum::<f64>());
            for (axis, value) in merged.position[place].iter().chain(&merged.velocity[place]).enumerate() {
                let moment: f64 = members().map(|(mass, motion)| f64::from(*mass) * motion[axis]).sum();
                assert_abs_diff_eq!(merged.mass[place] * value, moment, epsilon = 1e-12);
            }
        }
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn unregularised_mcluster_files_are_refused_with_a_remedy_under_which_they_run() {
    for (name, units) in [("mcluster.dat.10", ""), ("mcluster-table.txt", "--G 0.0044985")] {
        let units = format!("{units} --no-regularisation");
        let scratch = Scratch::new();
        fs::copy(reference(&format!("gravity/{name}")), scratch.path("in.txt")).unwrap();
        assert_mentions(&nbody(&scratch, &format!("--until 0.125 {units} -o run"), 1), &["--merge-binaries"]);
        // A lower limit gives a wider remedy, and a shorter test.
        let said = nbody(&scratch, &format!("--until 0.125 {units} --max-pair-steps 3e6 -o run"), 1);
        assert!(!said.contains("units"), "{said}");
        let summary =
            scratch.json(&format!("nbody in.txt --until 0.125 {units} {} -o run", remedy_in(&said)));
        assert!((1..=50).contains(&summary["merged"].as_u64().unwrap()), "{summary}");
        assert!(summary["energy_error"].as_f64().unwrap() < 1e-3, "{summary}");
    }
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn softening_unbinds_22_of_mclusters_binaries() {
    let scratch = Scratch::new();
    fs::copy(reference("gravity/mcluster.dat.10"), scratch.path("in.txt")).unwrap();
    assert_mentions(&nbody(&scratch, "--until 0 --softening 1e-4 -o run", 0), &["unbinds 22 of"]);
}
