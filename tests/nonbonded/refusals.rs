//! Input that has no answer is refused by name.

use mote::Error;
use mote::nonbonded::{CombinationRule, Coulomb, Modifier, Nonbonded, PairTable, Settings, System};

use super::{assert_same, brick, clear_truth, ewald, fluid, load, moved, random, weak_field};
use crate::common::{assert_mentions, devices, message};

fn sample() -> System {
    fluid(brick([2.0; 3]), [1.0; 3], 100, &mut random(1))
}

#[test]
fn a_wrong_system_is_refused() {
    type Change = fn(&mut System);
    let changes: [(Change, &[&str]); 15] = [
        (|system| system.cell[1][1] = 1.7, &["cutoff of 0.9 is too long for the box", "0.85"]),
        (|system| system.cell[2] = [0.0, 1.0, 1.0], &["too long for the box", "0.707"]),
        (
            |system| system.cell = [[9.0, 0.0, 0.0], [0.0, 9.0, 0.0], [3.0, 4.0, 0.8]],
            &["too long for the box", "0.8"],
        ),
        (|system| system.cell[0][2] = 0.1, &["first must lie along x"]),
        (|system| system.cell[2][2] = 0.0, &["above zero"]),
        (|system| system.cell[2][0] = f64::NAN, &["box", "finite"]),
        (|system| system.cell[0][0] = 1e6, &["2000 times the cutoff"]),
        (|system| system.positions[7][1] = f64::NAN, &["atom 7", "NaN", "not finite"]),
        (|system| system.positions[8][2] = f64::NEG_INFINITY, &["atom 8", "-inf"]),
        (|system| system.positions[9][0] = 1e300, &["atom 9", "box lengths away"]),
        (|system| system.charges[3] = f64::INFINITY, &["atom 3", "charge"]),
        (|system| system.charges.truncate(5), &["5 charges"]),
        (|system| system.types[2] = 4, &["atom 2 has type 4"]),
        (|system| system.exclusions.push([1, 1000]), &["1 and 1000"]),
        (
            |system| {
                system.positions = vec![[0.0; 3]; 60_000];
                system.charges = vec![1.0; 60_000];
                system.types = vec![0; 60_000];
            },
            &["60000 atoms crowd", "overlap"],
        ),
    ];
    for (change, parts) in changes {
        let mut system = sample();
        change(&mut system);
        assert_mentions(&message(Nonbonded::new(&devices()[0], weak_field(0.9), &system)), parts);
    }
}

#[test]
fn wrong_settings_are_refused() {
    type Change = fn(&mut Settings);
    let changes: [(Change, &str); 10] = [
        (|settings| settings.cutoff = f64::NAN, "cutoff is NaN"),
        (|settings| settings.cutoff = 1e-9, "use a unit such as nm"),
        (|settings| settings.lennard_jones_cutoff = Some(1.0), "Lennard-Jones cutoff is 1"),
        (|settings| settings.modifier = Modifier::ForceSwitch { from: 0.9 }, "switching starts at 0.9"),
        (|settings| settings.modifier = Modifier::PotentialSwitch { from: -0.1 }, "switching starts at -0.1"),
        (|settings| settings.coulomb = Coulomb::ReactionField { permittivity: 0.0 }, "permittivity is 0"),
        (|settings| settings.coulomb = Coulomb::Ewald { beta: 7.0, shifted: true }, "beta is 7"),
        (|settings| settings.coulomb_constant = -1.0, "Coulomb's constant"),
        (|settings| settings.search_buffer = f64::INFINITY, "search buffer"),
        (|settings| settings.prune_buffer = -0.1, "prune buffer"),
    ];
    for (change, cause) in changes {
        let mut settings = weak_field(0.9);
        change(&mut settings);
        assert_mentions(&message(Nonbonded::new(&devices()[0], settings, &sample())), &[cause]);
    }
}

#[test]
fn a_wrong_table_is_refused() {
    assert_mentions(&message(PairTable::from_fn(2, |a, _| [a as f64, 1.0])), &["not symmetric", "0 and 1"]);
    assert_mentions(&message(PairTable::from_fn(2, |_, _| [1.0, f64::NAN])), &["finite"]);
    assert_mentions(&message(PairTable::from_fn(1 << 40, |_, _| [0.0; 2])), &["limit of 4096"]);
    assert_mentions(
        &message(PairTable::combined(CombinationRule::Geometric, &[[0.3, -1.0]])),
        &["type 0", "epsilon of -1"],
    );
}

#[test]
fn overlapping_atoms_that_interact_are_named_and_nothing_is_lost() {
    // By charges alone and by Lennard-Jones alone; at one point, in another image, and all but at one point.
    for (charge, atom_type) in [(0.5, 2), (0.0, 0)] {
        for (turns, gap, deterministic) in
            [(0.0, 0.0, false), (3.0, 0.0, true), (0.0, 1e-6, false), (-1.0, 1e-6, true)]
        {
            let mut system = sample();
            for atom in [11, 60] {
                system.charges[atom] = charge;
                system.types[atom] = atom_type;
            }
            let mut settings = Settings::new(0.9, ewald(0.9, 1e-5), Modifier::PotentialShift);
            settings.deterministic = deterministic;
            let truth = clear_truth(&mut settings, &system);
            let mut overlapping = system.positions.clone();
            overlapping[60] = moved(overlapping[11], &system.cell, [turns, 0.0, turns + gap]);

            for device in devices() {
                let mut nonbonded = load(device, settings, &system);
                nonbonded.set_positions(&overlapping).unwrap();
                assert!(matches!(nonbonded.forces(), Err(Error::Overlap { first: 11, second: 60, .. })));
                assert_mentions(&message(nonbonded.evaluate()), &["atoms 11 and 60", "overlap"]);

                nonbonded.set_positions(&system.positions).unwrap();
                assert_mentions(
                    &message(nonbonded.set_positions(&vec![[f64::NAN; 3]; overlapping.len()])),
                    &["atom 0"],
                );
                assert_mentions(&message(nonbonded.set_positions(&overlapping[1..])), &["positions for"]);
                assert_same(&nonbonded.evaluate().unwrap(), &truth);
            }
        }
    }
}

#[test]
fn a_force_too_large_for_fixed_point_is_refused_and_never_wraps() {
    let mut system = sample();
    system.types[11] = 0;
    system.types[60] = 0;
    system.positions[60] = moved(system.positions[11], &brick([1.0; 3]), [1.0 / 128.0, 0.0, 0.0]);
    let mut settings = weak_field(0.9);
    super::assert_matches_oracle(settings, &system);
    settings.deterministic = true;
    for device in devices() {
        assert_mentions(
            &message(load(device, settings, &system).forces()),
            &["atoms 11 and 60", "7.8e-3", "the limit of deterministic"],
        );
    }
}

#[test]
fn many_terms_that_each_fit_in_fixed_point_never_wrap_together() {
    const CROWD: usize = 1500;
    let mut settings = Settings::new(1.0, Coulomb::None, Modifier::None);
    settings.deterministic = true;
    for device in devices() {
        let mut refusals = 0;
        // The crowd's atoms share a point, and each repels only the first atom.
        for gap in [0.25, 0.2, 0.17, 0.15, 0.14, 0.13, 0.12] {
            let system = System {
                cell: brick([4.0; 3]),
                positions: [vec![[1.0 + gap, 1.0, 1.0]], vec![[1.0; 3]; CROWD]].concat(),
                charges: vec![0.0; 1 + CROWD],
                types: [vec![0], vec![1; CROWD]].concat(),
                table: PairTable::from_fn(2, |a, b| [0.0, if a == b { 0.0 } else { 1e-6 }]).unwrap(),
                exclusions: Vec::new(),
            };
            match load(device, settings, &system).forces() {
                Ok(forces) => {
                    let truth = CROWD as f64 * 12e-6 / f64::powi(gap, 13);
                    approx::assert_relative_eq!(forces[0][0], truth, max_relative = 1e-4);
                }
                Err(error) => {
                    assert_mentions(&error.to_string(), &["the limit of deterministic"]);
                    refusals += 1;
                }
            }
        }
        assert!((1..7).contains(&refusals));
    }
}

#[test]
fn bare_repulsion_far_inside_a_long_cutoff_fits_in_fixed_point() {
    let system = System {
        cell: brick([5.0; 3]),
        positions: vec![[1.0; 3], [1.34375, 1.0, 1.0]],
        charges: vec![0.0; 2],
        types: vec![0; 2],
        table: PairTable::from_fn(1, |_, _| [0.0, 1e-6]).unwrap(),
        exclusions: Vec::new(),
    };
    let mut settings = Settings::new(2.0, Coulomb::None, Modifier::None);
    settings.deterministic = true;
    super::assert_matches_oracle(settings, &system);
}
