//! The catalogue of binaries and multiples, and the energy of a cluster without theirs.

use std::fs;

use approx::{assert_abs_diff_eq, assert_relative_eq};

use super::{CIRCLE, binary, cells, column, nbody, rows, table, with_cluster, with_file, words};
use crate::common::assert_mentions;

/// Three stars whose centre of mass is `centre`: an outer pair of axis `outer`, one part of which is a pair too.
fn triple(centre: [f64; 7], inner: f64, outer: f64) -> [[f64; 7]; 3] {
    let [pair, third] = binary(centre, 0.75, outer, 0.25);
    let [first, second] = binary(pair, 1.0 / 3.0, inner, 0.5);
    [first, second, third]
}

#[test]
fn a_triple_is_listed_as_its_two_orbits_at_each_row_and_snapshot() {
    let [first, second, third] = triple([4.0, 1.0, 2.0, 3.0, 0.1, 0.2, 0.3], 0.01, 1.0);
    let passing = [1.0, 90.0, 0.0, 0.0, 5.0, 0.0, 0.0];
    let scratch = with_file(&table(&[third, passing, first, second]));
    nbody(&scratch, "--until 3e-4 --every 2e-4 --snapshot-every 1e-4 -o run", 0);
    let listed = |name| Vec::from_iter(cells(&scratch, "run/binaries.csv", name).into_iter().flatten());
    assert_eq!(listed("time"), [0.0, 0.0, 1e-4, 1e-4, 2e-4, 2e-4, 3e-4, 3e-4]);
    assert_eq!(words(&scratch, "run/binaries.csv", "hierarchy"), ["(2 3)", "(0 (2 3))"].repeat(4));
    for (name, expected) in [
        ("id_1", [2.0, 0.0]),
        ("id_2", [3.0, 2.0]),
        ("stars_1", [1.0, 1.0]),
        ("stars_2", [1.0, 2.0]),
        ("mass_1", [1.0, 1.0]),
        ("mass_2", [2.0, 3.0]),
        ("semi_major_axis", [0.01, 1.0]),
        ("eccentricity", [0.5, 0.25]),
        ("binding_energy", [100.0, 1.5]),
    ] {
        assert_relative_eq!(listed(name)[..2], expected[..], max_relative = 1e-11);
    }
    assert_eq!(column(&scratch, "multiples"), [1.0; 3]);
}

#[test]
fn elements_hold_anywhere_on_an_orbit() {
    let scratch = with_file(&table(&binary([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], 0.3, 1.0, 0.7)));
    nbody(&scratch, "--until 6 --every 1 --eta 0.02 -o run", 0);
    for (name, expected) in [("semi_major_axis", 1.0), ("eccentricity", 0.7), ("binding_energy", 0.105)] {
        let listed = Vec::from_iter(cells(&scratch, "run/binaries.csv", name).into_iter().flatten());
        assert_abs_diff_eq!(listed[..], [expected; 7], epsilon = 1e-6);
    }
}

#[test]
fn a_cold_cluster_is_not_one_great_multiple() {
    let lattice = (0..216).map(|star| {
        let [x, y, z] = [star % 6, star / 6 % 6, star / 36].map(|cell| f64::from(cell).powf(1.1));
        [1.0 / 216.0, x, 1.01 * y, 1.02 * z, 0.0, 0.0, 0.0]
    });
    let scratch = with_file(&table(&Vec::from_iter(lattice)));
    let summary = scratch.json("nbody in.txt --until 0 -o run");
    let [own, whole] = ["cluster_energy", "energy"].map(|name| summary[name].as_f64().unwrap());
    assert!((0.9..=1.0).contains(&(own / whole)), "{summary}");
    let sizes =
        words(&scratch, "run/binaries.csv", "hierarchy").into_iter().map(|ids| ids.split(' ').count());
    assert!((2..=12).contains(&sizes.max().unwrap()));
}

#[test]
fn the_clusters_energy_counts_a_hard_binary_and_a_tight_triple_as_single_bodies() {
    let scratch = with_cluster(40);
    let mut stars = rows(&scratch, "in.txt");
    let centres = stars.split_off(38);
    stars.extend(binary(centres[0], 0.4, 1e-8, 0.3));
    // The triple is so compact that the energies of its two orbits are far from its own.
    stars.extend(triple(centres[1], 1e-7, 5e-7));
    scratch.write("in.txt", table(&stars));
    let summary = scratch.json("nbody in.txt --until 0 --velocity 30,0,0 -o run");
    assert!(summary["energy"].as_f64().unwrap() < -5000.0, "{summary}");
    assert_abs_diff_eq!(summary["cluster_energy"].as_f64().unwrap(), -0.25, epsilon = 1e-8);
}

#[test]
fn an_error_that_a_binarys_energy_hides_is_reported_and_pointed_out() {
    let scratch = with_cluster(20);
    let mut stars = rows(&scratch, "in.txt");
    let centre = stars.pop().unwrap();
    stars.extend(binary(centre, 0.5, 1e-6, 0.5));
    scratch.write("in.txt", table(&stars));
    // Leapfrog's error is greatest at the pericentre, where this ends.
    let flags = "--until 1.4e-8 --every 1 --order 2 --step 4e-11 --force -o run";
    let summary = scratch.json(&format!("nbody in.txt {flags}"));
    let number = |name: &str| summary[name].as_f64().unwrap();
    let change = (number("energy") - number("starting_energy")).abs();
    assert_relative_eq!(
        number("cluster_energy_error"),
        change / number("cluster_energy").abs(),
        max_relative = 1e-6
    );
    assert_eq!(column(&scratch, "cluster_energy_error"), [0.0, number("cluster_energy_error")]);
    assert!(number("energy_error") < 1e-3 && number("cluster_energy_error") > 1e-3, "{summary}");
    assert_mentions(&nbody(&scratch, flags, 0), &["of the cluster's own", "without --order 2 regularises"]);
}

#[test]
fn a_few_bodies_or_a_sun_with_its_planets_are_measured_by_their_whole_energy() {
    let scattering = [
        &binary([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], 0.5, 1e-3, 0.0)[..],
        &[[1.5, 50.0, 0.0, 0.0, -0.3, 0.0, 0.0]],
    ];
    let mut planets = binary([1.001, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], 0.999, 1.0, 0.0).to_vec();
    planets.extend((3..20).map(f64::from).map(|r| [1e-12, 0.0, 0.0, r, r.powf(-0.5), 0.0, 0.0]));
    for stars in [CIRCLE.into(), table(&scattering.concat()), table(&planets)] {
        let scratch = with_file(&stars);
        let summary = scratch.json("nbody in.txt --until 0 -o run");
        let [own, whole] = ["cluster_energy", "energy"].map(|name| summary[name].as_f64().unwrap());
        assert_relative_eq!(own, whole, max_relative = 1e-3);
    }
}

#[test]
fn an_edited_catalogue_or_log_is_refused() {
    for name in ["run/binaries.csv", "run/events.csv"] {
        let scratch = with_file(CIRCLE);
        nbody(&scratch, "--until 1 -o run", 0);
        scratch.write(name, fs::read_to_string(scratch.path(name)).unwrap().replace(',', ";"));
        assert_mentions(&nbody(&scratch, "--until 2 --resume -o run", 1), &[name, "has changed"]);
    }
}
