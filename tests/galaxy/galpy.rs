//! Against galpy's numbers, which `fixtures/make.py` writes.

use std::array;

use approx::assert_relative_eq;
use kernels_gpu::vector::{Vector, distance, length};
use mote::external::ExternalField;
use mote::formats::read_particles;

use super::{G_KM_S, galaxy};
use crate::common::Scratch;

/// A point of an orbit, in pc and km/s.
pub struct State {
    pub time: f64,
    pub position: Vector<f64>,
    pub velocity: Vector<f64>,
}

/// An eccentric, inclined orbit in MWPotential2014, every 125 Myr from 0 to 1 Gyr.
pub fn orbit() -> Vec<State> {
    let state =
        |[time, x, y, z, vx, vy, vz]: [f64; 7]| State { time, position: [x, y, z], velocity: [vx, vy, vz] };
    rows(include_str!("fixtures/orbit.txt")).map(numbers).map(state).collect()
}

fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.starts_with('#'))
}

fn numbers<const N: usize>(row: &str) -> [f64; N] {
    Vec::from_iter(row.split(' ').map(|word| word.parse().unwrap())).try_into().unwrap()
}

#[test]
fn potentials_and_forces_agree() {
    let table = Vec::from_iter(rows(include_str!("fixtures/fields.txt")));
    assert_eq!(table.len(), 30);
    for row in table {
        let (spec, rest) = row.split_once(' ').unwrap();
        let [g, x, y, z, potential, expected @ ..] = numbers::<8>(rest);
        let field = galaxy(spec, g);
        assert_relative_eq!(field.potential([x, y, z]), potential, max_relative = 1e-13);
        let error = distance(field.acceleration([x, y, z]), expected) / length(expected);
        assert!(error < 1e-13, "{row}: {error:e}");
    }
}

/// One step of the classical Runge-Kutta scheme, on position and velocity.
fn runge_kutta(field: &ExternalField, state: [f64; 6], step: f64) -> [f64; 6] {
    let rate = |[x, y, z, vx, vy, vz]: [f64; 6]| {
        let [ax, ay, az] = field.acceleration([x, y, z]);
        [vx, vy, vz, ax, ay, az]
    };
    let moved = |rate: [f64; 6], time: f64| array::from_fn(|index| state[index] + time * rate[index]);
    let k1 = rate(state);
    let k2 = rate(moved(k1, step / 2.0));
    let k3 = rate(moved(k2, step / 2.0));
    let k4 = rate(moved(k3, step));
    moved(array::from_fn(|index| k1[index] + 2.0 * (k2[index] + k3[index]) + k4[index]), step / 6.0)
}

#[test]
fn an_orbit_of_a_gigayear_agrees() {
    const STEPS: u32 = 8000;
    let field = galaxy("MWPotential2014", G_KM_S);
    let orbit = orbit();
    assert_eq!(orbit.len(), 9);
    let mut state = [orbit[0].position, orbit[0].velocity].concat().try_into().unwrap();
    for (from, to) in orbit.iter().zip(&orbit[1..]) {
        for _ in 0..STEPS {
            state = runge_kutta(&field, state, (to.time - from.time) / f64::from(STEPS));
        }
        let [x, y, z, velocity @ ..] = state;
        let errors = [distance([x, y, z], to.position), distance(velocity, to.velocity)];
        assert!(errors[0] < 1e-5 && errors[1] < 1e-6, "at t = {}: {errors:?}", to.time);
    }
}

#[test]
fn a_star_and_a_cluster_follow_that_orbit() {
    let orbit = orbit();
    let [first, last] = [&orbit[0], &orbit[8]];
    let list = |[x, y, z]: Vector<f64>| format!("{x},{y},{z}");
    let place = format!("--position={} --velocity={}", list(first.position), list(first.velocity));
    let galaxy = format!("--G {G_KM_S} --field MWPotential2014 {place} --until {} --eta 0.03", last.time);
    // Massless stars take block steps, and a single one with mass is a group.
    for stars in ["1 0 0 0 0 0 0\n".into(), "0 0 0 0 0 0 0\n".repeat(20)] {
        let scratch = Scratch::new();
        scratch.write("in.txt", stars);
        scratch.json(&format!("nbody in.txt {galaxy} -o run"));
        let end = read_particles(scratch.path("run/final.txt")).unwrap();
        let errors = [distance(end.position[0], last.position), distance(end.velocity[0], last.velocity)];
        assert!(errors[0] < 1e-2 && errors[1] < 1e-3, "{errors:?}");
    }
}
