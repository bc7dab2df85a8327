//! A cluster in a galaxy.

use approx::{assert_abs_diff_eq, assert_relative_eq};

use super::{assert_same_files, cells, column, nbody, rows, table, with_cluster, with_file};
use crate::common::{Scratch, assert_mentions, kernel_device};

/// A circular orbit at one radian in ten units of time, on which a unit mass has a tidal radius of 3.218.
const ORBIT: &str =
    "--field point-mass:mass=4000 --field point-mass:mass=6000 --position -100,0,0 --velocity 0,-10,0";

fn tidal_radius(mass: f64) -> f64 {
    100.0 * (mass / 3e4).cbrt()
}

/// A cluster with two tails, which together are heavier than it is.
fn with_tails() -> Scratch {
    let scratch = with_cluster(60);
    let mut stars = rows(&scratch, "in.txt");
    stars.retain(|star| star[1..4].iter().map(|x| x * x).sum::<f64>() < 4.0);
    scratch.write("core.txt", table(&stars));
    for step in (-10..=20).filter(|step: &i32| step.abs() > 2) {
        let (sin, cos) = (0.05 * f64::from(step)).sin_cos();
        stars.push([0.05, 100.0 - 100.0 * cos, -100.0 * sin, 0.0, 10.0 * sin, 10.0 - 10.0 * cos, 0.0]);
    }
    scratch.write("in.txt", table(&stars));
    scratch
}

#[test]
fn a_cluster_keeps_to_its_orbit_and_its_energy_includes_the_galaxys() {
    let scratch = with_cluster(24);
    let flags = format!("{ORBIT} --every 0.5 --eta 0.07 --deterministic --resume");
    let summary = scratch.json(&format!("nbody in.txt --until 1 {flags} -o run"));
    assert_relative_eq!(summary["energy"].as_f64().unwrap(), -50.25, max_relative = 2e-3);
    assert_relative_eq!(column(&scratch, "external_energy")[0], -100.0, max_relative = 1e-3);
    assert!(summary["cluster_energy_error"].as_f64().unwrap() < 1e-5, "{summary}");
    assert!((-0.3..-0.2).contains(&summary["cluster_energy"].as_f64().unwrap()), "{summary}");
    let end = rows(&scratch, "run/final.txt");
    let centre = [1, 2].map(|axis| end.iter().map(|star| star[0] * star[axis]).sum::<f64>());
    assert_abs_diff_eq!(centre[..], [-100.0 * 0.1_f64.cos(), -100.0 * 0.1_f64.sin()], epsilon = 1e-3);

    for until in [0.5, 0.7, 1.0] {
        nbody(&scratch, &format!("--until {until} {flags} -o stages"), 0);
    }
    assert_same_files(&scratch, "run", "stages");
    for (old, new) in
        [("mass=6000", "mass=6001"), ("-100,0,0", "-100.0,0.0,1.0"), ("0,-10,0", "0.0,10.0,0.0")]
    {
        let changed = flags.replace(old, new);
        assert_mentions(&nbody(&scratch, &format!("--until 2 {changed} -o run"), 1), &["began with", new]);
    }
}

#[test]
fn diagnostics_are_those_of_the_cluster_without_its_tails() {
    let scratch = with_tails();
    let said = nbody(&scratch, &format!("--until 0 {ORBIT} -o run"), 0);
    assert!(!said.contains("warning"), "{said}");
    scratch.json("nbody core.txt --until 0 -o alone");
    let found = |name| column(&scratch, name)[0];
    let alone = |name| cells(&scratch, "alone/diagnostics.csv", name)[0].unwrap();
    for name in ["core_radius", "r10", "r50", "r90"] {
        assert_relative_eq!(found(name), alone(name), max_relative = 1e-9);
    }
    for (name, offset) in [("centre_x", -100.0), ("centre_y", 0.0), ("centre_vx", 0.0), ("centre_vy", -10.0)]
    {
        assert_abs_diff_eq!(found(name), alone(name) + offset, epsilon = 0.03);
    }
    assert_relative_eq!(found("virial_ratio"), alone("virial_ratio"), max_relative = 0.05);
    assert_abs_diff_eq!(found("bound_mass"), alone("bound_mass"), epsilon = 0.02);
    assert_relative_eq!(found("tidal_radius"), tidal_radius(alone("mass")), max_relative = 3e-3);
    assert!(found("angular_momentum_z").abs() < 0.1);
    assert_eq!(found("escapers"), 26.0);
}

#[test]
fn the_tails_are_removed_with_their_energy_in_the_galaxy() {
    let scratch = with_tails();
    let flags = format!("--until 0.1 {ORBIT} --remove-escapers --eta 0.07 -o run");
    let summary = scratch.json(&format!("nbody in.txt {flags}"));
    assert_eq!(summary["lost"], 26);
    assert_eq!(rows(&scratch, "run/final.txt").len(), rows(&scratch, "core.txt").len());
    assert_relative_eq!(*column(&scratch, "removed_energy").last().unwrap(), -65.0, max_relative = 5e-3);
    assert!(summary["cluster_energy_error"].as_f64().unwrap() < 1e-5, "{summary}");
}

#[test]
fn a_cluster_around_the_galaxys_centre_has_no_tidal_radius_and_loses_nothing() {
    let scratch = with_cluster(40);
    let summary =
        scratch.json("nbody in.txt --until 0.1 --field plummer:mass=0.1,a=0.01 --remove-escapers -o run");
    assert_eq!(summary["lost"], 0);
    assert!(cells(&scratch, "run/diagnostics.csv", "tidal_radius").iter().all(Option::is_none));
}

#[test]
fn one_star_or_one_binary_goes_round_the_galaxy_without_a_false_alarm() {
    for stars in
        ["1e-9 0 0 0 0 0 0\n", "0 0 0 0 0 0 0\n", "5e-7 0.005 0 0 0 0.005 0\n5e-7 -0.005 0 0 0 -0.005 0\n"]
    {
        let scratch = with_file(stars);
        let said = nbody(&scratch, &format!("--until 20 --every 5 {ORBIT} --remove-escapers -o run"), 0);
        assert!(!said.contains("warning"), "{said}");
        let end = rows(&scratch, "run/final.txt");
        assert_eq!(end.len(), stars.lines().count());
        assert_abs_diff_eq!(end[0][1..3], [-100.0 * 2_f64.cos(), -100.0 * 2_f64.sin()], epsilon = 0.01);
    }
}

/// The galaxy pulls 60 times as hard as the stars do, and must not lengthen their steps.
#[test]
fn a_pair_without_regularisation_keeps_its_phase() {
    let scratch = with_file("1 0.1 0 0 0 0.106 0\n1 -0.1 0 0 0 -0.106 0\n");
    let separation = |flags: &str| {
        let orbit = "--G 0.0044985 --field MWPotential2014 --position 8000,0,0 --velocity 0,225,0";
        scratch.json(&format!("nbody in.txt --until 30 {orbit} {flags} --force -o run"));
        let stars = rows(&scratch, "run/final.txt");
        [1, 2].map(|axis| stars[0][axis] - stars[1][axis])
    };
    let regularised = separation("--device cpu");
    let kernels = format!("--device {}", kernel_device().info().choice);
    for flags in ["--device cpu", &kernels, &format!("{kernels} --precision double-single")] {
        let found = separation(&format!("--no-regularisation {flags}"));
        assert_abs_diff_eq!(found[..], regularised[..], epsilon = 2e-3);
    }
}

/// The galaxy's jerk is greater than these pairs' own, and a host does not feel a light companion.
#[test]
fn wide_pairs_and_light_companions_keep_their_orbits() {
    const G: f64 = 0.0044985;
    let kernels = format!("--device {}", kernel_device().info().choice);
    for [host, companion, apart] in [[0.1, 0.1, 0.2], [1e-3, 1e-3, 0.04], [1.0, 0.0, 0.03], [1.0, 1e-6, 0.1]]
    {
        let speed = (G * (host + companion) / apart).sqrt();
        let scratch = with_file(&format!("{host} 0 0 0 0 0 0\n{companion} {apart} 0 0 0 {speed} 0\n"));
        let until = 3.0 * std::f64::consts::TAU * apart / speed;
        let separation = |flags: &str| {
            let orbit = format!("--G {G} --field MWPotential2014 --position 8000,0,0 --velocity 0,225,0");
            scratch.json(&format!("nbody in.txt --until {until} {orbit} {flags} --force -o run"));
            let stars = rows(&scratch, "run/final.txt");
            [1, 2].map(|axis| (stars[1][axis] - stars[0][axis]) / apart)
        };
        let regularised = separation("--device cpu");
        let lists = format!("{kernels} --neighbour-scheme on");
        for flags in ["--device cpu", "--device cpu --order 8", &kernels, &lists] {
            let found = separation(&format!("--no-regularisation {flags}"));
            assert_abs_diff_eq!(found[..], regularised[..], epsilon = 2e-3);
        }
    }
}

#[test]
fn a_body_that_falls_straight_through_a_cusp_keeps_its_energy() {
    let scratch = with_file("0 1 0 0.5 0 0 0\n1e-9 500 0 250 0 0 0\n");
    let potential = |radius: f64| -5.0 * radius.ln_1p() / radius;
    let on_kernels = format!("--no-regularisation --device {}", kernel_device().info().choice);
    for flags in ["", "--no-regularisation --device cpu", &on_kernels] {
        nbody(&scratch, &format!("--until 10 --field nfw:mass=5,a=1 {flags} --force -o run"), 0);
        let [_, x, y, z, vx, vy, vz] = rows(&scratch, "run/final.txt")[0];
        let energy = 0.5 * (vx * vx + vy * vy + vz * vz) + potential((x * x + y * y + z * z).sqrt());
        assert_relative_eq!(energy, potential(1.25_f64.sqrt()), max_relative = 1e-4);
    }
    scratch.write("in.txt", "1 1 0 0 0 1 0\n0 0 0 0 1 0 0\n");
    assert_mentions(
        &nbody(&scratch, "--until 1 --field nfw:mass=5,a=1 --force -o run", 1),
        &["body 1", "very centre"],
    );
}

#[test]
fn a_body_that_outweighs_a_dense_clump_is_no_escaper() {
    let scratch = with_cluster(24);
    let mut stars = rows(&scratch, "in.txt");
    stars.push([50.0, 0.0, 0.0, 40.0, 0.0, 0.0, 0.0]);
    scratch.write("in.txt", table(&stars));
    nbody(&scratch, &format!("--until 0.02 --every 0.01 {ORBIT} --remove-escapers -o run"), 0);
    assert_eq!(column(&scratch, "mass").last(), Some(&50.0));
}

#[test]
fn a_close_passage_at_the_start_does_not_shorten_every_later_step() {
    let steps = |apart: f64| {
        let star = |number: u32| [1.0, 0.0, 0.0, 30.0 * f64::from(number), 0.0, 0.0, 0.0];
        let mut stars = Vec::from_iter((0..20).map(star));
        stars.push([1.0, apart, 0.0, 0.0, 0.0, 50.0, 0.0]);
        let orbit = "--G 0.0044985 --field MWPotential2014 --position 8000,0,0 --velocity 0,225,0";
        let summary = with_file(&table(&stars)).json(&format!("nbody in.txt --until 100 {orbit} -o run"));
        summary["particle_steps"].as_u64().unwrap()
    };
    assert!(steps(1e-4) < 2 * steps(10.0));
}

#[test]
fn a_fall_into_a_point_mass_is_named_as_that() {
    for (bodies, named) in [("1 1 0 0 0 0 0\n", "body 0"), ("0 9 0 0 0 0.3 0\n1 1 0 0 0 0 0\n", "body 1")] {
        for flags in ["", "--no-regularisation"] {
            let said =
                nbody(&with_file(bodies), &format!("--until 3 --field point-mass:mass=1 {flags} -o run"), 1);
            assert_mentions(&said, &["t = 1.11", named, "into the centre"]);
        }
    }
}
