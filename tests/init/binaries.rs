//! Primordial binaries, by the elements of the orbits that their rows give.

use std::f64::consts::{PI, TAU};

use approx::assert_relative_eq;
use kernels_gpu::vector::{Vector, cross, difference, distance, dot, length, scaled, weighted_mean};
use mote::gravity::{Gravity, Settings};
use mote::init::{Binaries, ClusterSettings, Units};
use mote::{Device, DeviceChoice, Particles};

use super::{assert_uniform, init};
use crate::common::{assert_mentions, message};

struct Elements {
    semi_major_axis: f64,
    eccentricity: f64,
    mean_anomaly: f64,
    normal: Vector<f64>,
    towards_pericentre: Vector<f64>,
    binding_energy: f64,
}

fn elements(stars: &Particles, binary: usize, g: f64) -> Elements {
    let (first, second) = (2 * binary, 2 * binary + 1);
    let r = difference(stars.position[second], stars.position[first]);
    let v = difference(stars.velocity[second], stars.velocity[first]);
    let gm = g * (stars.mass[first] + stars.mass[second]);
    let a = 1.0 / (2.0 / length(r) - dot(v, v) / gm);
    let spin = cross(r, v);
    let runge_lenz = difference(scaled(1.0 / gm, cross(v, spin)), scaled(1.0 / length(r), r));
    let (e_sin, e_cos) = (dot(r, v) / (gm * a).sqrt(), 1.0 - length(r) / a);
    Elements {
        semi_major_axis: a,
        eccentricity: length(runge_lenz),
        mean_anomaly: e_sin.atan2(e_cos) - e_sin,
        normal: scaled(1.0 / length(spin), spin),
        towards_pericentre: scaled(1.0 / length(runge_lenz), runge_lenz),
        binding_energy: g * stars.mass[first] * stars.mass[second] / (2.0 * a),
    }
}

/// Each binary as one body, and the single stars.
fn centres(stars: &Particles, binaries: usize) -> Particles {
    let pairs = (0..binaries).map(|binary| 2 * binary..2 * binary + 2);
    let singles = (2 * binaries..stars.len()).map(|row| row..row + 1);
    let mut centres = Particles::default();
    for rows in pairs.chain(singles) {
        let masses = &stars.mass[rows.clone()];
        let position = weighted_mean(masses, &stars.position[rows.clone()]);
        centres.push(masses.iter().sum(), position, weighted_mean(masses, &stars.velocity[rows]));
    }
    centres
}

#[test]
fn the_orbits_have_their_distributions() {
    const BINARIES: usize = 10_000;
    let (stars, summary) = init("plummer -n 25000 --binaries 0.8 --masses kroupa --seed 1 --unscaled");
    assert_eq!((stars.len(), &summary["binaries"]), (25_000, &BINARIES.into()));
    let orbits = Vec::from_iter((0..BINARIES).map(|binary| elements(&stars, binary, 1.0)));

    let in_au = |orbit: &Elements| orbit.semi_major_axis * 206_264.806;
    assert!(orbits.iter().all(|orbit| (0.0999..50.01).contains(&in_au(orbit))));
    assert_uniform(orbits.iter().map(|orbit| (in_au(orbit) / 0.1).ln() / 500_f64.ln()));
    assert_uniform(orbits.iter().map(|orbit| orbit.eccentricity.powi(2)));
    assert_uniform(orbits.iter().map(|orbit| 0.5 + orbit.mean_anomaly / TAU));
    for axis in 0..3 {
        assert_uniform(orbits.iter().map(|orbit| 0.5 + 0.5 * orbit.normal[axis]));
        assert_uniform(orbits.iter().map(|orbit| 0.5 + 0.5 * orbit.towards_pericentre[axis]));
    }

    // With random pairing, the larger of two members' ranks is distributed as the root of a uniform number.
    let masses = super::sorted(stars.mass.iter().copied());
    let rank = |mass: f64| masses.partition_point(|&other| other < mass) as f64 / masses.len() as f64;
    assert_uniform(stars.mass.chunks(2).take(BINARIES).map(|pair| rank(pair[0].max(pair[1])).powi(2)));

    let centres = centres(&stars, BINARIES);
    // The sample's centre of mass is off the model's, so the median of its places stands in for that.
    let middle = [0, 1, 2]
        .map(|axis| super::sorted(centres.position.iter().map(|place| place[axis]))[centres.len() / 2]);
    let radii = centres.position[..BINARIES].iter().map(|&place| distance(place, middle));
    assert_uniform(radii.map(|r| (r / r.hypot(3.0 * PI / 16.0)).powi(3) / 0.999));
}

#[test]
fn the_centres_of_mass_are_in_equilibrium_in_the_units_that_were_asked_for() {
    let (g, mass, radius) = (0.0043, 600.0, 2.0);
    let units = format!("--G {g} --total-mass {mass} --virial-radius {radius}");
    let (stars, summary) =
        init(&format!("king -n 301 --masses kroupa --binaries 0.5 --a-min 1e-4 --a-max 1e-4 {units}"));
    assert_eq!(summary["binaries"], 75);
    let orbits = Vec::from_iter((0..75).map(|binary| elements(&stars, binary, g)));
    for orbit in &orbits {
        assert_relative_eq!(orbit.semi_major_axis, 1e-4, max_relative = 1e-7);
    }
    let binding_energy: f64 = orbits.iter().map(|orbit| orbit.binding_energy).sum();
    assert_relative_eq!(summary["binding_energy"].as_f64().unwrap(), binding_energy, max_relative = 1e-8);

    let centres = centres(&stars, 75);
    let device = Device::open(DeviceChoice::Cpu).unwrap();
    let mut settings = Settings::default();
    settings.g = g;
    let fields = Gravity::of_particles(&device, settings, &centres).unwrap().fields().unwrap();
    let unit = g * mass * mass / radius;
    assert_relative_eq!(stars.total_mass(), mass, max_relative = 1e-13);
    assert_relative_eq!(centres.kinetic_energy(), 0.25 * unit, max_relative = 1e-12);
    assert_relative_eq!(centres.potential_energy(&fields.potential), -0.5 * unit, max_relative = 1e-12);
    assert!(length(weighted_mean(&stars.mass, &stars.position)) < 1e-13);
    assert!(length(weighted_mean(&stars.mass, &stars.velocity)) < 1e-13);
}

#[test]
fn the_default_axes_scale_with_the_virial_radius() {
    let (_, summary) = init("plummer -n 8 --binaries 1 --virial-radius 206264.806");
    assert_relative_eq!(summary["a_min"].as_f64().unwrap(), 0.1, max_relative = 1e-8);
    assert_relative_eq!(summary["a_max"].as_f64().unwrap(), 50.0, max_relative = 1e-8);
}

#[test]
fn no_binaries_all_binaries_and_a_lone_binary_can_be_made() {
    assert_eq!(init("plummer -n 50 --binaries 0").0, init("plummer -n 50").0);
    assert_eq!(init("plummer -n 51 --binaries 1").1["binaries"], 25);
    let (pair, _) = init("plummer -n 2 --binaries 1 --a-min 1 --a-max 1");
    assert_relative_eq!(elements(&pair, 0, 1.0).semi_major_axis, 1.0, max_relative = 1e-12);
    assert!(length(centres(&pair, 1).velocity[0]) < 1e-15);
}

#[test]
fn the_library_draws_what_the_command_does_and_checks_its_settings() {
    let binaries = Binaries { fraction: 0.2, ..Binaries::default() };
    let settings = ClusterSettings { binaries, ..ClusterSettings::plummer(100, 7) };
    assert_eq!(
        settings.draw(None).unwrap().particles,
        init("plummer -n 100 --seed 7 --binaries 0.2 --unscaled").0
    );

    assert_mentions(&message(ClusterSettings::plummer(1, 0).draw(None)), &["from 2 to"]);
    let units = Units { total_mass: f64::NAN, ..Units::HENON };
    assert_mentions(&message(ClusterSettings { units, ..settings }.draw(None)), &["total mass"]);
}
