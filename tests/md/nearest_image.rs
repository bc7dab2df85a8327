//! Terms that reach far in a skewed box.

use approx::assert_abs_diff_eq;
use kernels_gpu::molecules::nonbonded::layout::Cell;
use kernels_gpu::molecules::periodic::{longest_cutoff, shortest_image};
use kernels_gpu::vector::{difference, dot, scale_add};
use mote::md;
use proptest::prelude::*;

use super::awkward;
use crate::common::{devices, seeded};

type Vectors = [[f64; 3]; 3];

/// Any box that GROMACS takes, with sides from 1 to 8 times `unit`. Many tilt as far as they may.
fn boxes(unit: f64) -> impl Strategy<Value = Vectors> {
    let tilt = || prop_oneof![-0.5..0.5, Just(0.5), Just(-0.5), Just(0.0)];
    let sides = prop::array::uniform3(unit..8.0 * unit);
    (sides, [tilt(), tilt(), tilt()])
        .prop_map(|([x, y, z], [yx, zx, zy])| [[x, 0.0, 0.0], [yx * x, y, 0.0], [zx * x, zy * y, z]])
}

fn moved([a, b, c]: Vectors, offset: [f64; 3], turns: [f64; 3]) -> [f64; 3] {
    scale_add(turns[0], a, scale_add(turns[1], b, scale_add(turns[2], c, offset)))
}

/// The lengths of every image that could be the nearest.
fn image_lengths(vectors: Vectors, offset: [f64; 3]) -> impl Iterator<Item = f64> {
    let range = || (-14..=14).map(f64::from);
    let turns = range().flat_map(move |a| range().flat_map(move |b| range().map(move |c| [a, b, c])));
    turns.map(move |turns| length(moved(vectors, offset, turns)))
}

fn least_length(vectors: Vectors, offset: [f64; 3]) -> f64 {
    image_lengths(vectors, offset).fold(f64::INFINITY, f64::min)
}

fn length(vector: [f64; 3]) -> f64 {
    dot(vector, vector).sqrt()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_nearest_image_is_that_of_a_brute_force_search(
        vectors in boxes(1.0),
        fractions in prop::array::uniform3(-2.0..2.0),
    ) {
        let offset = moved(vectors, [0.0; 3], fractions);
        let least = least_length(vectors, offset);
        let in_single = Cell::rounded(vectors).nearest_image(offset.map(|part| part as f32)).map(f64::from);
        for (found, bound) in [(shortest_image(&vectors, offset), 1e-12), (in_single, 1e-5)] {
            prop_assert!((length(found) - least).abs() < bound, "{found:?} is not {least} long");
            prop_assert!(least_length(vectors, difference(found, offset)) < bound, "{found:?} is no image");
        }
    }

    #[test]
    fn the_longest_cutoff_is_that_of_a_brute_force_search(vectors in boxes(1.0)) {
        let between_images = image_lengths(vectors, [0.0; 3]).filter(|&length| length > 0.0);
        let sides = (0..3).map(|axis| vectors[axis][axis]);
        let truth = between_images.map(|length| 0.5 * length).chain(sides).fold(f64::INFINITY, f64::min);
        prop_assert!((longest_cutoff(&vectors) - truth).abs() < 1e-12);
    }
}

#[test]
fn an_offset_that_is_absurd_or_not_finite_does_not_hang() {
    let cell = Cell::rounded([[5.0, 0.0, 0.0], [0.0, 5.0, 0.0], [2.5, 2.5, 3.5]]);
    assert!(cell.nearest_image([3e30, -7e33, 1.1e35]).iter().all(|part| part.is_finite()));
    for part in [f32::NAN, f32::INFINITY] {
        assert!(cell.nearest_image([0.0, 0.0, part])[2].is_nan());
    }
}

#[test]
fn long_restraints_in_a_dodecahedron_are_gromacs_s() {
    for name in ["long_restraint", "long_flat_bottom", "long_intermolecular"] {
        for device in devices() {
            let (potentials, forces) = md::evaluate(device, &awkward(name), false).unwrap();
            assert_abs_diff_eq!(potentials.total(), 5.0, epsilon = 1e-3);
            assert_abs_diff_eq!(forces.last().unwrap()[..], [0.0, 0.0, -100.0], epsilon = 1e-2);
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn bonds_and_sites_take_the_nearest_image_on_every_device(
        vectors in boxes(1.7),
        fractions in prop::array::uniform3(0.0..1.0),
    ) {
        let offset = moved(vectors, [0.0; 3], fractions);
        let least = least_length(vectors, offset);
        // A spring of 1000 kJ/mol/nm^2 and 0.75 nm, and a site half way between two atoms.
        let [mut bond, mut site] = ["far_exclusion", "site_velocity"].map(awkward);
        for input in [&mut bond, &mut site] {
            input.box_vectors = vectors;
            input.positions[0] = [0.0; 3];
            input.positions[1] = offset;
        }
        for device in devices() {
            let (potentials, forces) = md::evaluate(device, &bond, false).unwrap();
            let truth = 500.0 * (least - 0.75).powi(2);
            prop_assert!((potentials.energies[0].1 - truth).abs() < 1e-4 * (1.0 + truth));
            prop_assert!((length(forces[0]) / 1000.0 - (least - 0.75).abs()).abs() < 1e-4);

            let positions = md::Simulation::new(device, &site, false).unwrap().observe(super::EVERYTHING).unwrap().positions;
            for atom in 0..2 {
                let arm = difference(positions[2].map(f64::from), positions[atom].map(f64::from));
                prop_assert!((least_length(vectors, arm) - 0.5 * least).abs() < 1e-4);
            }
        }
    }
}
