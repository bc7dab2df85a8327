//! Forces, energy and virial against the oracle and a closed form.

use std::f64::consts::PI;

use approx::assert_relative_eq;
use kernels_gpu::molecules::nonbonded::term::tally::VIRIAL_AXES;

use super::oracle::Oracle;
use super::{Case, EMPTY, Found, Layout, TILTED, relative_error};
use crate::common::devices;

const TOLERANCE: f64 = 1e-5;

fn truth(case: &Case) -> Found {
    let oracle = Oracle::new(case);
    let totals = [oracle.energy(&case.cell)].into_iter().chain(VIRIAL_AXES.map(|axes| oracle.virial(axes)));
    Found { forces: oracle.forces(), totals: totals.collect() }
}

#[track_caller]
fn assert_close(found: &Found, truth: &Found, what: &str) {
    let errors = [
        relative_error(found.forces.as_flattened(), truth.forces.as_flattened()),
        relative_error(&found.totals[..1], &truth.totals[..1]),
        relative_error(&found.totals[1..], &truth.totals[1..]),
    ];
    println!("{what}: forces {:.1e}, energy {:.1e}, virial {:.1e}", errors[0], errors[1], errors[2]);
    assert!(errors.iter().all(|&error| error < TOLERANCE), "{what}: {errors:?}");
}

fn assert_matches_oracle(case: &Case, layouts: &[Layout]) {
    let truth = truth(case);
    for device in devices() {
        for &layout in layouts {
            let what = format!("{:?}, {layout:?} on {}", case.grid, device.info().name);
            assert_close(&case.evaluate(device, layout), &truth, &what);
        }
    }
}

/// On the coarse ones the shortest waves matter, and with them the signs that they are given.
#[test]
fn even_and_odd_grids_in_a_tilted_box_with_a_net_charge() {
    for grid in [[4, 4, 4], [6, 6, 6], [5, 7, 9], [8, 15, 10], [9, 12, 7], [22, 13, 26], [25, 28, 32]] {
        let case = Case::scattered(TILTED, grid, 256);
        assert_matches_oracle(&case, &[Layout::Vectors, Layout::Rows, Layout::Fixed]);
    }
}

#[test]
fn lengths_with_large_prime_factors() {
    for grid in [[17, 8, 6], [6, 19, 9], [5, 4, 34], [8, 6, 23]] {
        assert_matches_oracle(&Case::scattered(TILTED, grid, 64), &[Layout::Vectors, Layout::Fixed]);
    }
}

#[test]
fn splines_of_other_orders() {
    for order in [3, 5, 6, 7, 8] {
        for grid in [[8, 10, 12], [15, 14, 9]] {
            let case = Case { order, ..Case::scattered(TILTED, grid, 32) };
            assert_matches_oracle(&case, &[Layout::Vectors, Layout::Fixed]);
        }
    }
}

#[test]
fn long_axes_and_planes_that_take_two_passes() {
    for grid in [[1536, 4, 6], [400, 6, 5], [4, 1024, 12], [4, 10, 1200], [6, 81, 75]] {
        let mut cell = [[0.0; 3]; 3];
        (0..3).for_each(|axis| cell[axis][axis] = f64::from(u32::next_power_of_two(grid[axis])) / 8.0);
        // Far from the origin `f32` is coarse, so the points are where their place in the grid is exact.
        let mut case = Case::scattered(cell, grid, 128);
        case.points.as_flattened_mut().iter_mut().for_each(|x| *x = (*x * 64.0).round() / 64.0);
        // Along so thin a box, lone charges would raise a potential that drowns its own slopes.
        let dipole =
            |&[x, y, z, charge]: &[f32; 4]| [[x, y, z, charge], [x + 0.125, y + 0.125, z + 0.125, -charge]];
        case.points = case.points.iter().flat_map(dipole).collect();
        assert_matches_oracle(&case, &[Layout::Rows]);
    }
}

/// These go through a block's tile, which lies across the box's corner for the first of them.
#[test]
fn points_that_follow_their_neighbours() {
    for grid in [[20, 24, 28], [21, 18, 25]] {
        let mut case = Case::scattered(TILTED, grid, 512);
        for (slot, point) in case.points.iter_mut().enumerate().filter(|(_, point)| point[3] != 0.0) {
            (0..3).for_each(|axis| {
                point[axis] = 0.15 * (point[axis] - 1.0) + 0.3 * (slot / 32 * (axis + 1) % 8) as f32
            });
        }
        assert_matches_oracle(&case, &[Layout::Vectors]);
    }
}

/// So many that the blocks that spread are smaller.
#[test]
fn points_among_very_many_empty_slots() {
    let mut case = Case::scattered(TILTED, [20, 24, 28], 256);
    for point in case.points[..128].iter_mut().filter(|point| point[3] != 0.0) {
        point[..3].iter_mut().for_each(|x| *x *= 0.2);
    }
    case.points.resize(1 << 17, EMPTY);
    assert_matches_oracle(&case, &[Layout::Vectors]);
}

#[test]
fn one_mesh_follows_a_changing_box_and_adds_to_the_sums() {
    let first = Case::scattered(TILTED, [12, 14, 16], 256);
    let second = Case { cell: [[2.25, 0.0, 0.0], [0.0, 2.0, 0.0], [1.0, -0.25, 2.75]], ..first.clone() };
    let mut twice = truth(&second);
    twice.forces.as_flattened_mut().iter_mut().for_each(|force| *force *= 2.0);
    for device in devices() {
        for layout in [Layout::Vectors, Layout::Fixed] {
            let mut mesh = first.mesh(device, layout == Layout::Fixed);
            first.add_forces(device, &mut mesh, layout, &[true]);
            assert_close(&second.add_forces(device, &mut mesh, layout, &[true, false]), &twice, "twice");
        }
    }
}

#[test]
fn one_charge_in_a_cube_has_the_energy_of_a_wigner_crystal() {
    let side = 2.0;
    let beta = 2.0;
    let cell = [[side, 0.0, 0.0], [0.0, side, 0.0], [0.0, 0.0, side]];
    let case = Case { cell, grid: [48; 3], order: 4, beta, points: vec![[0.3, 1.1, 0.7, 1.0]] };
    for device in devices() {
        let totals = case.evaluate(device, Layout::Rows).totals;
        let energy = -2.837_297_479 / (2.0 * side);
        assert_relative_eq!(totals[0] - beta / PI.sqrt(), energy, max_relative = 5e-5);
        assert_relative_eq!(totals[1], -energy / 6.0, max_relative = 5e-4);
    }
}
