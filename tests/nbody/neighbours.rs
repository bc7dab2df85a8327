//! The diagnostics that rest on a search for neighbours, against plain loops.

use approx::assert_abs_diff_eq;
use proptest::prelude::*;

use super::{column, nbody, with_file};
use crate::common::seeded;

/// A mass, a position and a velocity.
type Body = (f64, [f64; 3], [f64; 3]);

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

/// For each body, all the others from the nearest on.
fn by_distance(bodies: &[Body]) -> Vec<Vec<usize>> {
    let others = |row: usize| {
        let mut others: Vec<usize> = (0..bodies.len()).filter(|&other| other != row).collect();
        let away = |other: &usize| distance(bodies[row].1, bodies[*other].1);
        others.sort_by(|a, b| away(a).total_cmp(&away(b)));
        others
    };
    (0..bodies.len()).map(others).collect()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_core_and_the_pairs_are_those_of_the_massive_bodies_in_space_a_plane_or_a_line(
        mut bodies in prop::collection::vec((0.1..1.0, prop::array::uniform3(-1.0..1.0), prop::array::uniform3(-3.0..3.0)), 7..200),
        flat_axes in 0..3_usize,
    ) {
        bodies.iter_mut().for_each(|body: &mut Body| body.1[..flat_axes].fill(0.0));
        // Each body has a massless one beside it, nearer than any other.
        let rows = |(m, [x, y, z], [u, v, w]): &Body| format!("0 {x} {y} {} 0 0 0\n{m} {x} {y} {z} {u} {v} {w}\n", z + 1e-7);
        let scratch = with_file(&bodies.iter().map(rows).collect::<String>());
        nbody(&scratch, "--until 0 --order 2 -o run", 0);

        let near = by_distance(&bodies);
        let density = |(body, near): (&Body, &Vec<usize>)| {
            near[..5].iter().map(|&other| bodies[other].0).sum::<f64>() / distance(body.1, bodies[near[5]].1).powi(3)
        };
        let densities: Vec<f64> = bodies.iter().zip(&near).map(density).collect();
        let mean = |power: i32, value: &dyn Fn(&Body) -> f64| {
            let weights = || densities.iter().map(|density| density.powi(power));
            weights().zip(&bodies).map(|(weight, body)| weight * value(body)).sum::<f64>() / weights().sum::<f64>()
        };
        let centre = [0, 1, 2].map(|axis| mean(1, &|body| body.1[axis]));
        let core_radius = mean(2, &|body| distance(body.1, centre).powi(2)).sqrt();
        let found = ["centre_x", "centre_y", "centre_z", "core_radius"].map(|name| column(&scratch, name)[0]);
        assert_abs_diff_eq!(found[..], [centre[0], centre[1], centre[2], core_radius], epsilon = 1e-12);

        let is_in_pair = |&row: &usize| {
            let a = bodies[row];
            let b = bodies[near[row][0]];
            near[near[row][0]][0] == row && 0.5 * distance(a.2, b.2).powi(2) < (a.0 + b.0) / distance(a.1, b.1)
        };
        prop_assert_eq!(2.0 * column(&scratch, "bound_pairs")[0], (0..bodies.len()).filter(is_in_pair).count() as f64);
    }
}
