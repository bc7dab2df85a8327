//! Clusters in which groups form, join and part.

use std::fs;

use approx::assert_abs_diff_eq;
use mote::device::DeviceKind;
use proptest::prelude::*;
use serde_json::Value;

use super::{assert_same_files, binary, column, nbody, rows, table, with_cluster, with_file, words};
use crate::common::{Scratch, kernel_device, reference, seeded};

/// Binaries so wide that they meet each other within a crossing time.
const CROWDED: &str =
    "init plummer -n 48 --masses kroupa --heaviest 3 --binaries 0.5 --a-min 1e-4 --a-max 2e-2";

fn with_binaries(seed: u32) -> Scratch {
    let scratch = Scratch::new();
    scratch.json(&format!("{CROWDED} --seed {seed} --device cpu -o in.txt"));
    scratch
}

/// The option for a card or the emulator.
fn on_kernels() -> &'static str {
    if kernel_device().info().kind == DeviceKind::Gpu { "--device gpu" } else { "--device emulator" }
}

/// Runs `in.txt`, and holds every row's error, over the cluster's own energy, to a `limit`.
#[track_caller]
fn assert_conserves(scratch: &Scratch, flags: &str, limit: f64) -> Value {
    let summary = scratch.json(&format!("nbody in.txt {flags} --deterministic --force -o run"));
    let errors = column(scratch, "cluster_energy_error");
    assert!(errors.iter().all(|error| error.abs() < limit), "{flags}: {errors:?}");
    summary
}

#[test]
fn every_order_and_precision_follows_binaries_as_unregularised_short_steps_do() {
    let scratch = with_binaries(1);
    nbody(&scratch, "--until 0.25 --no-regularisation --order 8 --eta 0.1 --device cpu -o plain", 0);
    let truth = rows(&scratch, "plain/final.txt");
    for device in ["--device cpu", on_kernels()] {
        for scheme in ["--precision double-single", "--order 6", "--order 8"] {
            assert_conserves(&scratch, &format!("--until 0.25 --no-slow-down {scheme} {device}"), 1e-5);
            for (found, truth) in rows(&scratch, "run/final.txt").iter().zip(&truth) {
                assert_abs_diff_eq!(found[..4], truth[..4], epsilon = 1e-3);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn a_run_with_groups_leaves_the_same_files_in_stages(seed in 0..100_u32, stop in 1..10_u32) {
        let scratch = with_binaries(seed);
        for device in ["--device cpu", on_kernels()] {
            let flags = format!("--every 0.125 --snapshot-every 0.25 --radius 1e-5 --deterministic {device}");
            nbody(&scratch, &format!("--until 0.5 {flags} --force -o whole"), 0);
            nbody(&scratch, &format!("--until {} {flags} --force -o run", f64::from(stop) / 20.0), 0);
            nbody(&scratch, &format!("--until 0.5 {flags} --resume -o run"), 0);
            assert_same_files(&scratch, "run", "whole");
        }
    }
}

#[test]
fn awkward_clusters_neither_hang_nor_lose_their_energy() {
    let stars = rows(&with_cluster(64), "in.txt");
    let with_first = |first: &[[f64; 7]]| [first, &stars[first.len()..]].concat();
    let at_rest = |mass: f64, x: f64| [mass, x, 0.0, 0.0, 0.0, 0.0, 0.0];
    let head_on = with_first(&[at_rest(1.0 / 64.0, -1e-3), at_rest(1.0 / 64.0, 1e-3)]);
    let black_hole = with_first(&[at_rest(0.1, 0.0)]);
    let cold: Vec<_> = stars.iter().map(|&[m, x, y, z, ..]| [m, x, y, z, 0.0, 0.0, 0.0]).collect();
    let all_binaries = stars.iter().flat_map(|&star| binary(star, 0.3, 1e-3, 0.8)).collect();
    let massless = stars.iter().flat_map(|&star| binary(star, 0.0, 3e-3, 0.5)).collect();
    for stars in [head_on, black_hole, all_binaries, massless] {
        assert_conserves(&with_file(&table(&stars)), "--until 2", 1e-4);
    }
    // In the dense core several groups overlap at once. The limit is that of the program's warning.
    assert_conserves(&with_file(&table(&cold)), "--until 2", 1e-3);
}

#[test]
fn a_triple_with_thousands_of_times_the_clusters_energy_does_not_spoil_it() {
    let stars = rows(&with_cluster(128), "in.txt");
    let [inner, third] = binary([0.16, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], 0.97, 6.6e-4, 0.98);
    let triple = [&binary(inner, 0.8, 1.3e-6, 0.4)[..], &[third]].concat();
    // These are a hundred outer orbits, and a million inner ones.
    assert_conserves(&with_file(&table(&[&triple, &stars[3..]].concat())), "--until 0.03", 5e-6);
}

#[test]
fn stars_that_only_pass_each_other_do_not_stay_a_group() {
    let summary = assert_conserves(&with_cluster(256), "--until 12", 2e-5);
    assert!(summary["block_steps"].as_u64() < Some(30_000), "{summary}");
}

#[test]
fn collisions_in_a_cluster_keep_its_mass_and_account_for_its_energy() {
    let scratch = with_cluster(128);
    let summary = assert_conserves(&scratch, "--until 4 --radius 0.004", 1e-4);
    let collisions =
        words(&scratch, "run/events.csv", "kind").iter().filter(|kind| *kind == "collision").count();
    assert!(collisions > 3 && summary["lost"] == collisions, "{summary}");
    column(&scratch, "mass").iter().for_each(|&mass| assert_abs_diff_eq!(mass, 1.0, epsilon = 1e-12));
}

#[test]
fn stars_that_overlap_at_the_start_merge_with_all_their_energy_accounted_for() {
    let scratch = with_cluster(128);
    let galaxy = "--field plummer:mass=10,a=3";
    for (flags, lost) in [("0.1", 10..100), (&format!("0.1 {galaxy}"), 10..100), ("10", 127..128)] {
        for scheme in ["--device cpu", &format!("--neighbour-scheme on {}", on_kernels())] {
            let summary =
                assert_conserves(&scratch, &format!("--until 1e-6 --radius {flags} {scheme}"), 1e-8);
            assert!(lost.contains(&summary["lost"].as_u64().unwrap()), "{summary}");
            assert_abs_diff_eq!(*column(&scratch, "mass").last().unwrap(), 1.0, epsilon = 1e-12);
        }
    }
}

#[test]
fn stars_that_are_all_one_group_fall_together() {
    let on_ring = |number: u32| {
        let (sine, cosine) = (f64::from(number) * std::f64::consts::TAU / 17.0).sin_cos();
        [1.0 + 0.01 * f64::from(number), cosine, sine, 0.0, 0.0, 0.0, 0.0]
    };
    let scratch = with_file(&table(&Vec::from_iter((0..17).map(on_ring))));
    for scheme in ["--device cpu", &format!("--neighbour-scheme on {}", on_kernels())] {
        let summary = assert_conserves(&scratch, &format!("--until 2 --radius 0.17 {scheme}"), 1e-6);
        assert_eq!(summary["n"], 1, "{summary}");
    }
}

#[test]
#[ignore = "takes a minute"]
fn a_small_cluster_goes_through_core_collapse() {
    let scratch = with_cluster(256);
    assert_conserves(&scratch, "--until 200 --every 5 --device cpu", 1e-3);
    assert!(column(&scratch, "hard_pairs").last() > Some(&0.0));
}

#[test]
#[ignore = "needs MOTE_REFERENCE_DIR"]
fn mclusters_files_run_as_they_are() {
    std::thread::scope(|scope| {
        for (name, g) in [("mcluster.dat.10", 1.0), ("mcluster-table.txt", 0.0044985)] {
            let scratch = with_file(&fs::read_to_string(reference("gravity").join(name)).unwrap());
            scope.spawn(move || assert_conserves(&scratch, &format!("--until 3 --G {g}"), 1e-4));
        }
    });
}

#[test]
fn a_dense_core_narrows_what_is_close_and_resumes_so() {
    let mut stars = rows(&with_cluster(256), "in.txt");
    for star in &mut stars[..48] {
        star[1..4].iter_mut().for_each(|position| *position *= 0.02);
        star[4..].iter_mut().for_each(|velocity| *velocity *= 3.0);
    }
    let scratch = with_file(&table(&stars));
    let flags = "--every 0.005 --device cpu";
    assert_conserves(&scratch, &format!("--until 0.02 {flags}"), 2e-4);
    nbody(&scratch, &format!("--until 0.01 {flags} --deterministic -o staged"), 0);
    let checkpoint = fs::read(scratch.path("staged/checkpoint.bin")).unwrap();
    assert!(String::from_utf8_lossy(&checkpoint).contains("groups/crowding"));
    nbody(&scratch, &format!("--until 0.02 {flags} --deterministic --resume -o staged"), 0);
    assert_same_files(&scratch, "run", "staged");
}
