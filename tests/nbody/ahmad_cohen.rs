//! The neighbour scheme from the command line.

use super::{assert_same_files, nbody, table, with_cluster, with_file, words};
use crate::common::{Scratch, assert_mentions, kernel_device};
use crate::integrator::ahmad_cohen::with_encounters;

fn on() -> String {
    format!("--neighbour-scheme on --device {}", kernel_device().info().choice)
}

fn encounters() -> Scratch {
    let stars = with_encounters();
    let row = |star: usize| {
        let ([x, y, z], [vx, vy, vz]) = (stars.position[star], stars.velocity[star]);
        [stars.mass[star], x, y, z, vx, vy, vz]
    };
    with_file(&table(&Vec::from_iter((0..stars.len()).map(row))))
}

#[test]
fn a_run_in_stages_leaves_the_same_files_as_one_in_a_piece() {
    let scratch = encounters();
    let flags = format!("{} --every 0.125 --deterministic", on());
    let whole = scratch.json(&format!("nbody in.txt --until 0.2 {flags} -o whole"));
    assert!(whole["neighbour_scheme"] == true && whole["regular_steps"].as_u64().unwrap() > 2, "{whole}");
    assert!((1e-6..=1e-4).contains(&whole["tree_error"].as_f64().unwrap()), "{whole}");
    for stop in [0.0, 0.05, 0.11, 0.125, 0.18, 0.2] {
        nbody(&scratch, &format!("--until {stop} {flags} --resume -o run"), 0);
    }
    assert_same_files(&scratch, "run", "whole");
}

/// Wide binaries of unequal masses, whose groups often join and part again between two regular steps.
fn wide_binaries(seed: u32) -> Scratch {
    let scratch = Scratch::new();
    let model = "plummer -n 100 --masses kroupa --heaviest 10 --binaries 0.4 --a-min 0.001 --a-max 0.02";
    scratch.json(&format!("init {model} --seed {seed} --device cpu -o in.txt"));
    scratch
}

#[test]
fn an_entry_follows_its_own_stars_when_a_group_parts() {
    let summary = wide_binaries(6).json(&format!("nbody in.txt --until 0.75 {} -o run", on()));
    assert!(summary["cluster_energy_error"].as_f64().unwrap() < 1e-3, "{summary}");
}

#[test]
fn the_order_of_the_masses_changes_no_bit_of_a_resumed_run() {
    let scratch = wide_binaries(5);
    let flags = format!("{} --every 0.125 --deterministic", on());
    nbody(&scratch, &format!("--until 0.625 {flags} -o whole"), 0);
    for stop in [0.125, 0.25, 0.375, 0.5, 0.625] {
        nbody(&scratch, &format!("--until {stop} {flags} --resume -o run"), 0);
    }
    assert_same_files(&scratch, "run", "whole");
}

#[test]
fn the_cpu_removes_escapers_from_a_run_that_began_with_lists() {
    let scratch = with_cluster(64);
    let flags =
        "--every 0.125 --remove-escapers --field plummer:mass=100,a=1 --position 5,0,0 --velocity 0,4.3,0";
    let begun = scratch.json(&format!("nbody in.txt --until 0.125 {flags} {} -o run", on()));
    let ended = scratch.json(&format!(
        "nbody in.txt --until 0.5 {flags} --neighbour-scheme on --device cpu --resume -o run"
    ));
    assert!(ended["n"].as_u64() < begun["n"].as_u64(), "{ended}");
    assert_eq!(ended["regular_steps"], begun["regular_steps"]);
}

#[test]
fn a_checkpoint_goes_on_by_direct_sums_on_the_cpu() {
    let scratch = encounters();
    assert_mentions(
        &nbody(&scratch, &format!("--until 0.07 {} -o run", on()), 0),
        &["by the neighbour scheme"],
    );
    let other = "--until 0.2 --neighbour-scheme on --tree-error 1e-3 --resume -o run";
    assert_mentions(&nbody(&scratch, other, 1), &["--tree-error 0.0001, and now has --tree-error 0.001"]);
    let summary = scratch.json("nbody in.txt --until 0.2 --neighbour-scheme on --device cpu --resume -o run");
    assert!(
        summary["neighbour_scheme"] == false && summary["tree_error"].as_f64().unwrap() > 0.0,
        "{summary}"
    );
    assert!(summary["cluster_energy_error"].as_f64().unwrap() < 1e-4, "{summary}");
}

#[test]
fn the_same_stars_collide_as_under_direct_sums() {
    let scratch = encounters();
    let collided = |flags: &str| {
        let summary =
            scratch.json(&format!("nbody in.txt --until 0.2 --radius 2.2e-5 {flags} --force -o run"));
        assert!(summary["cluster_energy_error"].as_f64().unwrap() < 1e-4, "{summary}");
        ["kind", "star", "other"].map(|name| words(&scratch, "run/events.csv", name))
    };
    let direct = collided("--device cpu");
    assert!(direct[0].len() > 2, "{direct:?}");
    assert_eq!(collided(&on()), direct);
}

#[test]
fn a_small_cluster_takes_direct_sums_unless_the_scheme_is_asked_for() {
    let scratch = with_cluster(300);
    assert_eq!(scratch.json("nbody in.txt --until 0.01 -o run")["neighbour_scheme"], false);
    assert_mentions(&nbody(&scratch, "--until 1 --neighbour-scheme on --order 6 -o other", 2), &["order 4"]);
    assert_mentions(&nbody(&scratch, "--until 1 --tree-error 0.1 -o other", 2), &["from 1e-5 to 1e-2"]);
    assert_mentions(
        &nbody(&scratch, "--until 1 --neighbour-scheme on --device cpu -o other", 1),
        &["needs a GPU"],
    );
}

#[test]
fn massless_bodies_count_their_neighbours_as_stars_do() {
    // Each planet has the first star for its only neighbour, and that has them all.
    let planet = |number: u32| {
        let (sine, cosine) = f64::from(number).sin_cos();
        [0.0, cosine, sine, 0.0, -sine, cosine, 0.0]
    };
    let stars = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [1e-6, 0.0, 0.0, 100.0, 0.0, 0.0, 0.0]];
    let bodies = Vec::from_iter(stars.into_iter().chain((0..30).map(planet)));
    let flags = format!("--until 0.1 --no-regularisation {}", on());
    let summary = with_file(&table(&bodies)).json(&format!("nbody in.txt {flags} -o run"));
    assert_eq!(summary["neighbours"], 60.0 / 32.0, "{summary}");
}

#[test]
fn quick_orbits_about_an_external_point_mass_keep_their_energy() {
    let scratch = Scratch::new();
    scratch.json("init plummer -n 512 --seed 3 --device cpu -o in.txt");
    let flags = format!("--until 0.5 --softening 0.01 --field point-mass:mass=0.1 {}", on());
    let summary = scratch.json(&format!("nbody in.txt {flags} -o run"));
    assert!(summary["cluster_energy_error"].as_f64().unwrap() < 8e-4, "{summary}");
}
