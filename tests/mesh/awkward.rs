//! Repeatable bits, runs that blow up, and refusals.

use mote::pme::Mesh;

use super::{Case, EMPTY, Layout, TILTED};
use crate::common::{assert_mentions, devices, message};

#[test]
fn deterministic_bits_do_not_depend_on_the_order_of_points() {
    let case = Case::scattered(TILTED, [12, 15, 14], 1024);
    let order: Vec<usize> = (0..1024).map(|slot| slot * 389 % 1024).collect();
    let shuffled = Case { points: order.iter().map(|&slot| case.points[slot]).collect(), ..case.clone() };
    for device in devices() {
        let mut expected = case.evaluate(device, Layout::Fixed);
        expected.forces = order.iter().map(|&slot| expected.forces[slot]).collect();
        assert_eq!(shuffled.evaluate(device, Layout::Fixed), expected);
    }
}

#[test]
fn wild_positions_stay_in_the_grid_and_leave_nothing_behind() {
    let sane = Case::scattered(TILTED, [14, 12, 15], 256);
    let mut wild = sane.clone();
    let values = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e15, 3e9, -1e-12, 2.5];
    // Each has a block to itself, and so a tile; the scattered points after them have none.
    wild.points = values.iter().flat_map(|&x| [[x, x, x, 5.0]; 32]).chain(sane.points.clone()).collect();
    for (slot, value) in values.into_iter().cycle().take(24).enumerate() {
        wild.points[256 + slot][slot % 3] = value;
    }
    for device in devices() {
        for layout in [Layout::Rows, Layout::Fixed] {
            let mut mesh = sane.mesh(device, layout == Layout::Fixed);
            let before = sane.add_forces(device, &mut mesh, layout, &[true]);
            assert!(wild.add_forces(device, &mut mesh, layout, &[true]).forces[0][0].is_nan());
            let after = sane.add_forces(device, &mut mesh, layout, &[true]);
            approx::assert_relative_eq!(after.totals[0], before.totals[0], max_relative = 1e-6);
        }
    }
}

#[test]
fn without_charges_everything_is_zero() {
    for points in [vec![], vec![EMPTY; 256]] {
        let case = Case { cell: TILTED, grid: [6; 3], order: 4, beta: 3.0, points };
        for device in devices() {
            for layout in [Layout::Vectors, Layout::Fixed] {
                let found = case.evaluate(device, layout);
                assert!(found.forces.as_flattened().iter().chain(&found.totals).all(|&x| x == 0.0));
            }
        }
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    for device in devices() {
        let refusal = |grid, beta, charge| message(Mesh::new(device, grid, 4, beta, &[1.0, charge], false));
        assert_mentions(&refusal([32, 0, 32], 3.0, 1.0), &["fourier-ny is 0"]);
        assert_mentions(&refusal([32, 32, 70000], 3.0, 1.0), &["fourier-nz is 70000", "65536"]);
        assert_mentions(&refusal([1536; 3], 3.0, 1.0), &["fourier-nx", "grid points"]);
        assert_mentions(&refusal([32; 3], f64::NAN, 1.0), &["Ewald coefficient"]);
        assert_mentions(&refusal([32; 3], 3.0, f32::NAN), &["charge of atom 1"]);
    }
}
