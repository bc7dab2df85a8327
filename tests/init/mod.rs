//! `mote init`, against the closed forms and published tables of its models.

mod binaries;

use std::f64::consts::PI;
use std::fs;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use mote::Particles;
use mote::formats::read_particles;
use serde_json::Value;

use crate::common::{Scratch, assert_mentions, stderr_of};

const SAMPLE: usize = 50_000;

fn init(arguments: &str) -> (Particles, Value) {
    let scratch = Scratch::new();
    let summary = scratch.json(&format!("init {arguments} -o cluster.npy"));
    (read_particles(scratch.path("cluster.npy")).unwrap(), summary)
}

fn norm(vector: &[f64; 3]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// Kolmogorov and Smirnov's test at the level of 0.1%, on values that should be uniform in [0, 1].
#[track_caller]
fn assert_uniform(values: impl Iterator<Item = f64>) {
    let values = sorted(values);
    let count = values.len() as f64;
    let gaps = values.iter().enumerate().map(|(rank, value)| (value - (rank as f64 + 0.5) / count).abs());
    let statistic = gaps.fold(0.0, f64::max) * count.sqrt();
    assert!(statistic < 1.95, "{statistic}");
}

/// The potential energy of equal masses that add up to 1, as if each were a shell.
fn energy_of_shells(radii: &[f64]) -> f64 {
    -radii.iter().enumerate().map(|(inside, radius)| inside as f64 / radius).sum::<f64>()
        / (radii.len() as f64).powi(2)
}

#[test]
fn a_plummer_sphere_has_its_profile_and_its_speeds_and_no_direction() {
    let (cluster, _) = init(&format!("plummer -n {SAMPLE} --seed 3 --unscaled"));
    let scale = 3.0 * PI / 16.0;
    let radii = || cluster.position.iter().map(norm);
    assert_uniform(radii().map(|r| (r / r.hypot(scale)).powi(3) / 0.999));

    // With q = sin t the speed over that of escape, the weight q² (1 - q²)^3.5 dq is sin² t cos⁸ t dt.
    let integral = |t: f64| {
        let sines = [(2.0, 7.0), (4.0, -2.0), (6.0, -13.0 / 6.0), (8.0, -0.75), (10.0, -0.1)];
        14.0 * t + sines.iter().map(|(k, weight)| weight * (k * t).sin()).sum::<f64>()
    };
    let fractions = radii().zip(&cluster.velocity).map(|(r, v)| norm(v) / (2.0 / r.hypot(scale)).sqrt());
    assert_uniform(fractions.map(|q| integral(q.asin()) / integral(PI / 2.0)));

    for vectors in [&cluster.position, &cluster.velocity] {
        (0..3).for_each(|axis| assert_uniform(vectors.iter().map(|v| 0.5 + 0.5 * v[axis] / norm(v))));
    }
    let cosine =
        |(x, v): (&[f64; 3], &[f64; 3])| (0..3).map(|k| x[k] * v[k]).sum::<f64>() / (norm(x) * norm(v));
    assert_uniform(cluster.position.iter().zip(&cluster.velocity).map(|body| 0.5 + 0.5 * cosine(body)));
}

#[test]
fn king_models_have_their_known_radii_and_are_in_equilibrium() {
    // W0, the concentration, and the tidal and half-mass radii in virial radii.
    for (w0, concentration, tidal, half_mass) in
        [(3, 0.672, 3.13, 0.839), (6, 1.255, 5.46, 0.804), (9, 2.118, 8.35, 0.980)]
    {
        let (cluster, summary) = init(&format!("king --w0 {w0} -n {SAMPLE} --unscaled"));
        assert_abs_diff_eq!(summary["concentration"].as_f64().unwrap(), concentration, epsilon = 1e-3);
        assert_abs_diff_eq!(summary["tidal_radius"].as_f64().unwrap(), tidal, epsilon = 1e-2);

        let radii = sorted(cluster.position.iter().map(norm));
        assert_relative_eq!(radii[SAMPLE / 2], half_mass, max_relative = 0.02);
        assert!((0.9 * tidal..1.01 * tidal).contains(&radii[SAMPLE - 1]), "{}", radii[SAMPLE - 1]);
        assert_relative_eq!(energy_of_shells(&radii), -0.5, max_relative = 0.015);
        assert_relative_eq!(cluster.kinetic_energy(), 0.25, max_relative = 0.015);
    }
}

#[test]
fn kroupa_masses_follow_the_broken_power_law() {
    for (flags, lightest, heaviest) in [("", 0.08, 100.0), ("--lightest 0.01 --heaviest 2", 0.01, 2.0)] {
        let (cluster, summary) = init(&format!("plummer -n {SAMPLE} --masses kroupa {flags} --unscaled"));
        let stars_below = |mass: f64| {
            let stretch = |from: f64, to: f64, power: f64| {
                (mass.clamp(from, to).powf(power) - from.powf(power)) / power
            };
            stretch(0.01, 0.08, 0.7) + 0.08 * stretch(0.08, 0.5, -0.3) + 0.04 * stretch(0.5, 1e3, -1.3)
        };
        let masses = sorted(cluster.mass.iter().map(|mass| mass * summary["solar_masses"].as_f64().unwrap()));
        assert!(masses[0] >= lightest && masses[SAMPLE - 1] <= heaviest);
        let none = stars_below(lightest);
        let all = stars_below(heaviest);
        assert_uniform(masses.iter().map(|&mass| (stars_below(mass) - none) / (all - none)));
    }
}

#[test]
fn a_cluster_is_scaled_exactly_to_its_units() {
    let scratch = Scratch::new();
    for (flags, g, mass, radius) in [
        ("plummer -n 2", 1.0, 1.0, 1.0),
        ("plummer -n 300 --masses kroupa", 1.0, 1.0, 1.0),
        ("king -n 300 --w0 16 --G 0.0043 --total-mass 600 --virial-radius 2", 0.0043, 600.0, 2.0),
    ] {
        scratch.json(&format!("init {flags} -o cluster.txt"));
        let sums = scratch.json(&format!("gravity cluster.txt --G {g}"));
        let unit = g * mass * mass / radius;
        for (name, expected) in [("mass", mass), ("kinetic", 0.25 * unit), ("potential", -0.5 * unit)] {
            assert_relative_eq!(sums[name].as_f64().unwrap(), expected, max_relative = 1e-13);
        }
        let cluster = read_particles(scratch.path("cluster.txt")).unwrap();
        for vectors in [&cluster.position, &cluster.velocity] {
            let moment =
                [0, 1, 2].map(|axis| vectors.iter().zip(&cluster.mass).map(|(v, m)| m * v[axis]).sum());
            assert!(norm(&moment) < 1e-13 * mass);
        }
    }
}

#[test]
fn the_seed_decides_the_cluster_and_every_format_holds_the_same_numbers() {
    let scratch = Scratch::new();
    let make = |flags: &str, name: &str| {
        scratch.json(&format!("init king -n 700 {flags} -o {name}"));
        read_particles(scratch.path(name)).unwrap()
    };
    let first = make("--seed 1", "a.txt");
    assert_eq!(first, make("--seed 1", "b.csv"));
    assert_eq!(first, make("--seed 1", "c.npy"));
    assert_ne!(first.position[0], make("--seed 2", "d.txt").position[0]);
    assert!(fs::read_to_string(scratch.path("b.csv")).unwrap().starts_with("m,x,y,z,vx,vy,vz\n"));
}

#[test]
fn options_out_of_range_are_refused_by_name() {
    let scratch = Scratch::new();
    for (flags, status, part) in [
        ("plummer -n 1 -o a", 2, "--bodies"),
        ("plummer --total-mass 0 -o a", 2, "--total-mass"),
        ("plummer --virial-radius nan -o a", 2, "--virial-radius"),
        ("plummer --heaviest 10 -o a", 2, "--masses kroupa"),
        ("plummer --masses kroupa --lightest 200 -o a", 2, "must rise"),
        ("plummer --binaries 10 -o a", 2, "from 0 to 1"),
        ("plummer --binaries nan -o a", 2, "from 0 to 1"),
        ("plummer --a-min 1e-5 -o a", 2, "--binaries"),
        ("plummer --binaries 0.1 --a-min 0.1 --a-max 50 -o a", 2, "cluster's unit of length"),
        ("plummer --binaries 0.1 --a-min 1e-3 -o a", 2, "must rise"),
        ("plummer --binaries 0.1 --a-min 1e-13 -o a", 2, "within 1e-12"),
        ("king --w0 -1 -o a", 2, "W0"),
        ("king -o missing/a", 1, "no folder"),
    ] {
        assert_mentions(&stderr_of(&mut scratch.mote(&format!("init {flags}")), status), &[part]);
    }
    assert!(!scratch.path("a").exists());
}
