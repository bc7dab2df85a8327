//! Files that are cut, altered or something else altogether.

use mote::formats::tpr::{self, Feature, InteractionKind, InteractionList, PairTable, RunInput};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{FIXTURES, fixture, load, read};
use crate::common::{Scratch, assert_mentions, message, seeded};

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A fixture with `new` written over the first occurrence of `old`.
#[track_caller]
fn altered(name: &str, old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut bytes = fixture(name).to_vec();
    let start = bytes.windows(old.len()).position(|window| window == old).expect("the bytes to alter");
    bytes[start..start + new.len()].copy_from_slice(new);
    bytes
}

#[track_caller]
fn refusal(name: &str, old: &[i32], new: &[i32]) -> String {
    message(read(altered(name, &ints(old), &ints(new))))
}

#[test]
fn other_files_are_named() {
    let cases: [(&[u8], &str); 10] = [
        (include_bytes!("fixtures/droplet.gro"), "not a .tpr file but text, such as a .gro"),
        (include_bytes!("fixtures/droplet.top"), "gmx grompp"),
        (include_bytes!("fixtures/droplet.mdp"), ".mdp"),
        (&ints(&[171_817, 7, 6]), "checkpoint"),
        (&ints(&[1993, 13, 12]), ".trr"),
        (&ints(&[1995, 33, 0]), ".xtc"),
        (&ints(&[-55_555, 5, 30]), ".edr"),
        (&[0x1f, 0x8b, 8, 0], "gzip"),
        (&[0; 100], "some other kind of file"),
        (&[], "empty"),
    ];
    for (contents, cause) in cases {
        assert_mentions(&message(read(contents)), &["topol.tpr: ", cause]);
    }
    let missing = tpr::read(Scratch::new().path("missing.tpr"));
    assert!(matches!(missing, Err(mote::Error::File { path, .. }) if path.ends_with("missing.tpr")));
}

#[test]
fn other_formats_are_named() {
    assert_mentions(&refusal("walls", &[4, 138], &[4, 139]), &["too new", "139", "2026.3", "4.6 to 2026"]);
    assert_mentions(&refusal("buckingham", &[4, 116], &[4, 73]), &["too old", "73", "convert-tpr"]);
    assert_mentions(&refusal("walls", &[4, 138], &[16, 138]), &["16 bytes each"]);
    assert_mentions(
        &message(read(altered("walls", b"release", b"feature"))),
        &["modified GROMACS", "feature"],
    );
    assert_mentions(&refusal("walls", &[1, 1, 1, 1, 0, 1], &[1, 1, 0]), &["holds no coordinates"]);
}

#[test]
fn bytes_after_the_end_are_refused() {
    assert_mentions(&message(read(fixture("walls").repeat(2))), &["should have"]);
    assert_mentions(&message(read([fixture("buckingham"), &[0; 4]].concat())), &["4 bytes follow"]);
}

#[test]
fn false_counts_offsets_and_indices_are_named() {
    // The header counts 33 atoms and 1 group. A block is its molecule type, copies and atoms. The solvent's
    // exclusions are 3 rows of 3.
    let cases: [(&[i32], &[i32], &str); 10] = [
        (&[33, 1], &[2_000_000_000], "2000000000 atoms do not fit"),
        (&[33, 1], &[-33], "-33 atoms"),
        (&[33, 1], &[30], "its molecules have 33 atoms, its topology 33 and its header 30"),
        (&[1, 8, 3], &[1, 9], "its molecules have 36 atoms"),
        (&[1, 8, 3], &[1, i32::MAX], "2147483647 molecules do not fit"),
        (&[1, 8, 3], &[1, -8], "-8 molecules"),
        (&[1, 8, 3], &[4], "molecule type 4 (counted from 0), and there are 4"),
        (&[3, 9, 0, 3, 6, 9], &[3, 9, 0, 7], "offsets of a molecule's exclusions do not rise"),
        (&[3, 9, 0, 3, 6, 9], &[3, 9, 0, 3, 6, 9, 3], "atom 3 (counted from 0), and there are 3"),
        (&[3, 9, 0, 3, 6, 9], &[3, i32::MAX], "2147483647 exclusions do not fit"),
    ];
    for name in ["driven_2019", "driven_2026"] {
        for (old, new, cause) in cases {
            assert_mentions(&refusal(name, old, new), &["damaged", cause]);
        }
    }
}

#[test]
fn a_false_interaction_is_named() {
    let force_field = load("walls").topology.force_field;
    let listed = force_field.types.iter().position(|found| found.kind == InteractionKind::Settle).unwrap();
    let settle = (force_field.atom_type_count.pow(2) + listed) as i32;
    let list = [4, settle, 0, 1, 2];
    assert_mentions(&refusal("walls", &list, &[3]), &["SETTLE list has 3 entries"]);
    assert_mentions(&refusal("walls", &list, &[4, 999]), &["interaction type 999", "there are"]);
    assert_mentions(&refusal("walls", &list, &[4, settle - 1]), &["SETTLE", "of another kind"]);
    assert_mentions(&refusal("walls", &list, &[4, settle, 0, -1]), &["atom -1"]);
    // The zoo's one position restraint has type 40, and its kinds 52 to 54 follow each other.
    assert_mentions(&refusal("zoo_2026", &[2, 40, 0], &[2, 0]), &["POSRES", "convert-tpr"]);
    assert_mentions(&refusal("zoo_2026", &[52, 53, 54], &[28]), &["implicit solvent"]);
}

#[test]
fn a_number_that_is_not_finite_is_named() {
    let bits = |value: f64| (value as f32).to_bits() as i32;
    let position = load("walls").positions[7].map(bits);
    assert_mentions(&refusal("walls", &position, &[bits(f64::NAN)]), &["row 7", "coordinates", "NaN"]);
    let atom = [bits(15.0), bits(0.65)];
    assert_mentions(&refusal("walls", &atom, &[atom[0], bits(f64::INFINITY)]), &["topology", "inf"]);
}

#[test]
fn any_active_module_is_reported() {
    let switched_on = altered("walls", b"\x06activeb\0\0\0\0\0\0\0\0\x09modelfile", b"\x06activeb\x01");
    assert_eq!(read(switched_on).unwrap().parameters.features, [Feature::Walls, Feature::NeuralNetwork]);
    let renamed = read(altered("modules", b"\x07colvarsO", b"\x07unknown")).unwrap();
    assert_eq!(renamed.parameters.features.last().unwrap().to_string(), "unknown-active");
}

#[test]
fn endless_nesting_is_refused() {
    let file = fixture("buckingham");
    let start = file.windows(14).position(|window| window == b"applied-forces").unwrap() + 16;
    let nested = [&file[..start], &ints(&[b'A'.into(), 1]).repeat(100_000)].concat();
    assert_mentions(&message(read(nested)), &["nested"]);
}

/// Follows every index, as a consumer would.
fn assert_consistent(input: &RunInput) {
    let topology = &input.topology;
    let atoms = input.positions.len();
    let force_field = &topology.force_field;
    let check_lists = |lists: &[InteractionList], atoms: usize| {
        for list in lists {
            for (index, members) in list.iter() {
                assert_eq!(force_field.types[index].kind, list.kind());
                assert!(members.iter().all(|&atom| (atom as usize) < atoms));
                if list.kind() == InteractionKind::Cmap {
                    let grid = &force_field.cmap.grids[force_field.types[index].values[0] as usize];
                    assert_eq!(grid.len(), force_field.cmap.side.pow(2));
                }
            }
        }
    };
    assert_eq!(topology.atoms().count(), atoms);
    assert!(input.velocities.as_ref().is_none_or(|velocities| velocities.len() == atoms));
    assert!(input.positions.as_flattened().iter().all(|value| value.is_finite()));
    assert!(topology.exclusions().all(|[i, j]| i < j && (j as usize) < atoms));
    if let PairTable::LennardJones { c6, c12 } = &force_field.pair_table {
        assert_eq!([c6.len(), c12.len()], [force_field.atom_type_count.pow(2); 2]);
    }
    check_lists(&topology.intermolecular_interactions, atoms);
    for molecule in &topology.molecule_types {
        check_lists(&molecule.interactions, molecule.atoms.len());
        for atom in &molecule.atoms {
            assert!((atom.type_index as usize) < force_field.atom_type_count);
            assert!((atom.residue as usize) < molecule.residues.len());
        }
    }
    for atom in 0..atoms {
        assert!(
            topology.groups.temperature.group_of(atom).unwrap() < input.parameters.thermostat.groups.len()
        );
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_cut_file_says_so(which in 0..FIXTURES.len(), place: Index, in_header: bool) {
        let bytes = FIXTURES[which].1;
        let kept = 1 + place.index(if in_header { 120 } else { bytes.len() - 1 });
        assert_mentions(&message(read(&bytes[..kept])), &["cut short"]);
    }

    #[test]
    fn an_altered_file_is_refused_or_consistent(
        which in 0..FIXTURES.len(),
        changes in prop::collection::vec(
            (any::<Index>(), prop_oneof![-2..100, any::<i32>(), select(&[i32::MIN, i32::MAX, 1 << 16][..])]),
            1..4,
        ),
    ) {
        let mut bytes = FIXTURES[which].1.to_vec();
        for (place, value) in changes {
            let start = place.index(bytes.len() - 3);
            bytes[start..start + 4].copy_from_slice(&ints(&[value]));
        }
        match read(bytes) {
            Ok(input) => assert_consistent(&input),
            Err(error) => assert!(matches!(error, mote::Error::File { .. }), "{error}"),
        }
    }
}
