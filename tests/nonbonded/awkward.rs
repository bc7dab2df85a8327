//! The kinds of input that break pair lists, against brute force.

use mote::nonbonded::{CombinationRule, Coulomb, Modifier, PairTable, Settings, System};
use proptest::prelude::*;
use rand::RngExt;

use super::{
    Cell, all_forms, assert_forces, assert_matches_oracle, assert_same, brick, clear_truth, coarse, ewald,
    fluid, load, moved, random, system_at, table, weak_field,
};
use crate::common::{devices, seeded};

/// Tilts of either sign, and up to one and a half lengths: three times what GROMACS allows.
fn cells() -> impl Strategy<Value = Cell> {
    ([1.7..3.2_f64, 1.7..3.2, 1.7..3.2], [-1.5..1.5_f64, -1.5..1.5, -1.5..1.5], any::<bool>()).prop_map(
        |([x, y, z], tilts, skewed)| {
            let [xy, xz, yz] = if skewed { tilts } else { [0.0; 3] };
            [[x, 0.0, 0.0], [xy * x, y, 0.0], [xz * x, yz * y, z]].map(|row| row.map(coarse))
        },
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_box_with_molecules_scattered_over_its_images(
        cell in cells(),
        count in 1..500_usize,
        cutoff in 0.4..0.85,
        buffer in 0.0..1.5,
        reach in prop_oneof![Just(0), Just(1), Just(100_000)],
        seed: u64,
    ) {
        let random = &mut random(seed);
        let mut system = fluid(cell, [1.0; 3], count, random);
        for position in &mut system.positions {
            *position = moved(*position, &cell, [(); 3].map(|()| random.random_range(-reach..=reach).into()));
        }
        let mut settings = weak_field(cutoff);
        settings.search_buffer = buffer;
        settings.deterministic = seed.is_multiple_of(2);
        assert_matches_oracle(settings, &system);
    }

    #[test]
    fn exclusions_may_be_many_repeated_reversed_or_of_an_atom_with_itself(count in 2..200_usize, share in 0.0..1.0, seed: u64) {
        let random = &mut random(seed);
        let mut system = fluid(brick([1.75; 3]), [1.0; 3], count, random);
        let atoms = system.positions.len() as u32;
        let some = (0..(share * share * f64::from(atoms * atoms)) as usize).map(|_| [(); 2].map(|()| random.random_range(0..atoms)));
        system.exclusions.extend(some.chain((0..atoms).map(|other| [other, 0])));
        assert_matches_oracle(Settings::new(0.8, ewald(0.8, 1e-3), Modifier::None), &system);
    }
}

#[test]
fn every_form_holds_in_a_mixture() {
    let mut system =
        fluid([[1.75, 0.0, 0.0], [-0.5, 1.75, 0.0], [0.25, -0.75, 1.75]], [1.0; 3], 150, &mut random(1));
    // Weak charges, or they would drown the Lennard-Jones terms.
    system.charges.iter_mut().for_each(|charge| *charge *= 0.2);
    for settings in all_forms(0.8) {
        for rule in [CombinationRule::LorentzBerthelot, CombinationRule::Geometric] {
            if rule == CombinationRule::LorentzBerthelot || settings.modifier == Modifier::None {
                system.table = table(rule);
                assert_matches_oracle(settings, &system);
            }
        }
    }
}

#[test]
fn a_full_table_may_have_many_types_and_terms_that_no_rule_gives() {
    let random = &mut random(2);
    let mut system = fluid(brick([2.0; 3]), [1.0; 3], 300, random);
    // Type 0 has no terms with itself, and some pairs only repel.
    let coefficients = |a: usize, b: usize| [1e-4 * ((a * b) % 3) as f64, 1e-8 * ((a + b) % 7) as f64];
    system.table = PairTable::from_fn(200, coefficients).unwrap();
    system
        .types
        .iter_mut()
        .for_each(|atom_type| *atom_type = random.random_range(0..200) * random.random_range(0..2));
    assert_matches_oracle(Settings::new(0.9, Coulomb::None, Modifier::None), &system);
}

#[test]
fn a_perfect_lattice_may_sit_on_the_edges_of_the_box_and_its_bins() {
    for (cell, origin) in [
        (brick([2.0; 3]), 0.0),
        (brick([2.0; 3]), 0.25),
        ([[2.0, 0.0, 0.0], [-1.0, 2.0, 0.0], [1.0, 1.0, 2.0]], -1.0),
    ] {
        let sites = (0..512)
            .map(|site| [site / 64, site / 8 % 8, site % 8].map(|index| origin + 0.25 * f64::from(index)));
        let mut system = system_at(cell, sites.collect(), &mut random(3));
        system.exclusions.clear();
        // The shells of a cubic lattice out to 3.5 spacings hold 178 sites.
        assert_eq!(assert_matches_oracle(weak_field(0.875), &system).pairs, 512 * 178 / 2);
    }
}

#[test]
fn positions_may_round_onto_a_face_of_the_box() {
    let mut system =
        fluid([[2.125, 0.0, 0.0], [0.5, 2.125, 0.0], [-0.5, 1.0, 2.125]], [0.9; 3], 200, &mut random(4));
    for (atom, position) in system.positions.iter_mut().enumerate() {
        for coordinate in position.iter_mut().filter(|coordinate| **coordinate < 0.1) {
            *coordinate = [-1e-17, -1e-9, -0.0, 1e-30][atom % 4];
        }
    }
    assert_matches_oracle(weak_field(0.9), &system);
}

#[test]
fn the_cutoff_may_be_half_of_the_box_or_all_of_its_thinnest_side() {
    let dodecahedron = [[2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [1.0, 1.0, coarse(2_f64.sqrt())]];
    let flat = [[3.0, 0.0, 0.0], [1.5, 3.0, 0.0], [1.0, -1.25, 0.75]];
    for (cell, cutoff) in [(brick([2.0; 3]), 1.0), (dodecahedron, 1.0), (flat, 0.75)] {
        let mut settings = weak_field(cutoff);
        settings.search_buffer = 5.0;
        assert_matches_oracle(settings, &fluid(cell, [1.0; 3], 300, &mut random(5)));
    }
}

#[test]
fn gases_slabs_droplets_and_lone_atoms() {
    let random = &mut random(6);
    for (lengths, part, count) in [
        ([12.0; 3], [1.0; 3], 500),
        ([2.5, 2.5, 30.0], [1.0, 1.0, 0.03], 400),
        ([30.0, 2.5, 2.5], [0.03, 1.0, 1.0], 400),
        ([500.0; 3], [0.004; 3], 400),
        ([2.0; 3], [1.0; 3], 1),
        ([2.0; 3], [1.0; 3], 0),
    ] {
        let mut system = fluid(brick(lengths), part, count, random);
        // Across the faces of the box.
        system.positions.iter_mut().flatten().for_each(|coordinate| *coordinate -= 0.5);
        assert_matches_oracle(weak_field(0.9), &system);
    }
}

#[test]
fn pairs_in_a_very_thin_gas_are_not_lost_to_rounding() {
    let random = &mut random(7);
    let dimer = |_| {
        let [x, y, z] = [(); 3].map(|()| coarse(random.random_range(0.0..1000.0)));
        [[x, y, z], [x + 0.5, y + 0.5, z + 0.5]]
    };
    let positions = (0..200).flat_map(dimer).collect();
    let mut system = system_at(brick([1024.0; 3]), positions, random);
    system.exclusions.clear();
    let mut settings = weak_field(0.8661);
    settings.search_buffer = 0.0;
    assert_eq!(assert_matches_oracle(settings, &system).pairs, 200);
}

#[test]
fn atoms_may_share_a_point_if_they_are_excluded_or_do_not_interact() {
    let mut system = fluid(brick([2.0; 3]), [1.0; 3], 100, &mut random(8));
    let mut add_twin = |of: usize, charge: f64, atom_type: u32| {
        system.positions.push(system.positions[of]);
        system.charges.push(charge);
        system.types.push(atom_type);
        [of, system.positions.len() - 1].map(|atom| atom as u32)
    };
    let excluded = [add_twin(0, 0.5, 0), add_twin(9, -1.0, 2)];
    system.exclusions.extend(excluded);
    let with_ghost = System {
        positions: [&system.positions[..], &[system.positions[20]]].concat(),
        charges: [&system.charges[..], &[0.0]].concat(),
        types: [&system.types[..], &[2]].concat(),
        ..system.clone()
    };
    for (coulomb, deterministic) in
        [(ewald(0.9, 1e-5), false), (Coulomb::ReactionField { permittivity: 78.0 }, true)]
    {
        let mut settings = Settings::new(0.9, coulomb, Modifier::ForceSwitch { from: 0.5 });
        settings.deterministic = deterministic;
        assert_matches_oracle(settings, &system);
        assert_matches_oracle(settings, &with_ghost);
    }
}

#[test]
fn a_partly_filled_cluster_is_right_under_every_candidate() {
    for count in [3, 13, 150] {
        let system = fluid(brick([2.0; 3]), [1.0; 3], count, &mut random(9));
        let mut settings = weak_field(0.95);
        let truth = clear_truth(&mut settings, &system);
        for device in devices() {
            let mut nonbonded = load(device, settings, &system);
            while !nonbonded.is_tuned() {
                assert_forces(&nonbonded.forces().unwrap(), &truth);
            }
            assert_same(&nonbonded.evaluate().unwrap(), &truth);
            while !nonbonded.is_tuned() {
                assert_same(&nonbonded.evaluate().unwrap(), &truth);
            }
        }
    }
}

#[test]
fn deterministic_bits_depend_on_neither_the_run_nor_the_candidate() {
    let system = fluid(brick([2.5, 2.5, 3.0]), [1.0; 3], 900, &mut random(10));
    let mut settings = Settings::new(0.9, ewald(0.9, 1e-5), Modifier::PotentialShift);
    settings.deterministic = true;
    for device in devices() {
        let mut first = load(device, settings, &system);
        let expected = (first.forces().unwrap(), first.evaluate().unwrap());
        for threads in [1, 3] {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let mut nonbonded = load(device, settings, &system);
                // There are three candidates.
                for _ in 0..3 {
                    assert!((nonbonded.forces().unwrap(), nonbonded.evaluate().unwrap()) == expected);
                }
            });
        }
    }
}

#[test]
fn units_may_be_any_that_fit_the_cutoff() {
    let nm = fluid(brick([2.0; 3]), [1.0; 3], 200, &mut random(11));
    for (length, energy) in [(1.0 / 64.0, 1e-6), (64.0, 1e6)] {
        let scaled = |a, b| {
            [0, 1].map(|power| energy * nm.table.get(a, b)[power] * f64::powi(length, 6 + 6 * power as i32))
        };
        let system = System {
            cell: brick([2.0 * length; 3]),
            positions: nm.positions.iter().map(|position| position.map(|part| part * length)).collect(),
            table: PairTable::from_fn(4, scaled).unwrap(),
            ..nm.clone()
        };
        let mut settings = Settings::new(
            0.9 * length,
            ewald(0.9 * length, 1e-5),
            Modifier::ForceSwitch { from: 0.8 * length },
        );
        settings.coulomb_constant = 10.0 * energy * length;
        settings.deterministic = true;
        assert_matches_oracle(settings, &system);
    }
}
